"""The flags of `dmlcheck check`. One that is left out is None, so that the configuration can supply it."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from dmlcheck.cli.outputs import Output
from dmlcheck.cli.repeat import ARGUMENTS
from dmlcheck.errors import unknown
from dmlcheck.gate.policy import FAIL_ON, Ignore
from dmlcheck.gate.settings import parse_shape, parse_size
from dmlcheck.options import DEFAULT_TIMEOUT, PROVIDERS
from dmlcheck.report.formats import FORMATS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# One NAME=SIZES of a list. Polygraphy and trtexec write a colon for the equals sign.
_NAMED_SIZES = re.compile(r"(.+?)[=:]([\d\sxX\N{MULTIPLICATION SIGN},\[\]()]*)(?:,(?=.+[=:])|\Z)", re.DOTALL)


def user_path(text: str) -> Path:
    """A shell leaves `~` alone after an equals sign, and cmd.exe does everywhere."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on a file such as ~old.json)


def flag(names: str, metavar: str, help: str, **details: Any) -> Decorator:
    """A flag that takes one value. Left to itself, click would drop all but the last without a word."""

    def only_value(ctx: click.Context, param: click.Parameter, values: tuple[object, ...]) -> object:
        if len(set(values)) > 1:
            raise click.BadParameter(f"it takes one value, and was given {' and '.join(map(str, values))}")
        return values[0] if values else None

    return click.option(
        *names.split(), metavar=metavar, help=help, multiple=True, callback=only_value, **details
    )


def _switch(names: str, help: str) -> Decorator:
    return click.option(*names.split(), help=help, is_flag=True)


def choice(names: str, choices: tuple[str, ...], help: str) -> Decorator:
    return flag(names, "|".join(choices), help, type=click.Choice(choices, case_sensitive=False))


def _repeated(names: str, metavar: str, help: str, read: Callable[[tuple[str, ...]], object]) -> Decorator:
    def callback(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> object:
        try:
            return read(texts)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return click.option(*names.split(), metavar=metavar, help=help, multiple=True, callback=callback)


def _named_sizes(texts: tuple[str, ...], form: str) -> Iterator[tuple[str, str]]:
    for text in texts:
        items = list(_NAMED_SIZES.finditer(text))
        if items and items[-1].end() == len(text):
            yield from ((item[1].strip(), item[2]) for item in items)
        else:  # Whatever follows the sign is no size, and its parser says so.
            yield _pair(text, form, text.rpartition)


def _pair(text: str, form: str, partition: Callable[[str], tuple[str, str, str]]) -> tuple[str, str]:
    if "=" not in text:
        raise ValueError(f"expected {form}, not '{text}'")
    return partition("=")[::2]


def _dims(texts: tuple[str, ...]) -> dict[str, int]:
    return {name: parse_size(size) for name, size in _named_sizes(texts, "NAME=N")}


def _shapes(texts: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
    return {name: parse_shape(shape) for name, shape in _named_sizes(texts, "INPUT=1x3x224x224")}


def _values(texts: tuple[str, ...]) -> dict[str, str]:
    return dict(_pair(text, "INPUT=16000", text.partition) for text in texts)


def _ignores(texts: tuple[str, ...]) -> list[Ignore]:
    return [ignore for text in texts for ignore in Ignore.parse(text)]


def _outputs(texts: tuple[str, ...]) -> list[Output]:
    pairs = (_pair(text, "FORMAT=FILE", text.partition) for text in texts)
    outputs = [Output(name.lower(), user_path(file)) for name, file in pairs]
    for output in outputs:
        if output.format not in FORMATS:
            raise unknown("format", output.format, FORMATS)
    return outputs


ADAPTER = flag("--adapter", "NAME|all|npu|warp", "The adapter, by part of its name. warp needs no GPU.")
RUNTIME = flag(
    "--runtime",
    "PATH|system",
    "Load and run this onnxruntime library, the one in this application's folder, or the one of Windows.",
    type=os.path.expanduser,
)
SECTIONS = {
    "What to run": [
        _switch("--static", "Only read the model. Do not run it."),
        choice("--provider", PROVIDERS, "The execution provider. Default: auto (dml, if available)."),
        choice("--require", ("trace", "device"), "Exit with 3 if this stage did not finish."),
        ADAPTER,
        flag("--device-id", "N", "The adapter, by its number.", type=int),
        flag("--python", "EXE", "Test the onnxruntime of this Python.", type=os.path.expanduser),
        RUNTIME,
        _repeated(
            "--ort",
            "RELEASES",
            "The onnxruntime to predict for: 1.22, or 1.17,1.22, or 1.17-1.24, or all. Repeatable. "
            "Default: your DirectML build, or 1.24.",
            lambda texts: ",".join(texts) if texts else None,
        ),
        flag("--target", "gpu|npu|winml-BUILD", "The platform to predict for. Default: gpu."),
        flag("--timeout", "SECONDS", f"The time limit of a run. Default: {DEFAULT_TIMEOUT:g}.", type=float),
        _switch("--skip-other-files", "Skip a file that is not a model and holds no model's weights."),
    ],
    "Inputs and tolerances": [
        _repeated("--dim dims", "NAME=N", "The size of a dynamic dimension. Repeatable.", _dims),
        _repeated("--shape shapes", "INPUT=1x3x224x224", "The shape of an input. Repeatable.", _shapes),
        _repeated("--value values", "INPUT=16000", "The values of an input. Repeatable.", _values),
        flag("--inputs", "PATH", "Real inputs: an .npz, or a folder of .npy or .pb.", type=user_path),
        flag("--seed", "N", "The seed of the generated inputs. Default: 0.", type=int),
        flag("--atol", "X", "The absolute tolerance. Default: depends on the type.", type=float),
        flag("--rtol", "X", "The relative tolerance. Default: depends on the type.", type=float),
    ],
    "Output": [
        choice("--format format_name", FORMATS, "Default: from the suffix of --output, or text."),
        flag("-o --output", "FILE", "Write the report to this file.", type=user_path),
        _repeated("--also", "FORMAT=FILE", "Write one more format to a file. Repeatable.", _outputs),
        flag("--repro", "DIR", "Save a reproduction of each device failure.", type=user_path),
        _switch("-q --quiet", "Print only failures, and what could not be checked."),
        _switch("-v --verbose", "Also print every node, and the ignored and baseline findings."),
    ],
    "The gate (what makes the exit code 1)": [
        choice("--fail-on", FAIL_ON, "The lowest severity that fails. Default: error."),
        _repeated("--ignore", "RULE[:NODE]", "Ignore a rule (only at NODE, if given). Repeatable.", _ignores),
        flag("--baseline", "FILE", "Fail only on findings that are not in this file.", type=user_path),
        _switch("--update-baseline", "Record the current findings in the baseline."),
        _switch("--prune-baseline", "Drop the entries that no longer match. Add none."),
        flag("--max-cpu-nodes", "N", "Fail if more nodes fall back to the CPU.", type=click.IntRange(0)),
        flag("--config", "FILE", "Default: the nearest dmlcheck.toml or pyproject.toml.", type=user_path),
    ],
}


def all_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    for add_flag in reversed([each for section in SECTIONS.values() for each in section]):
        command = add_flag(command)
    return command


class SectionedCommand(click.Command):
    """Lists its flags under the headings of `SECTIONS`, and remembers how they were typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = tuple(args)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = filter(
            None, (param.get_help_record(ctx) for param in self.params if param.name != "models")
        )
        for heading, flags in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([next(records) for _ in flags], col_max=24)
