"""The flags of `dmlcheck check`. One that is left out is None, so that the configuration can supply it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dmlcheck.cli.outputs import Output
from dmlcheck.errors import unknown
from dmlcheck.gate.policy import FAIL_ON, Ignore
from dmlcheck.gate.settings import parse_shape, parse_size
from dmlcheck.options import DEFAULT_TIMEOUT, PROVIDERS
from dmlcheck.report.formats import FORMATS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_PATH = click.Path(path_type=Path, readable=False)


def _flag(names: str, metavar: str | None, help: str, **details: Any) -> Decorator:
    return click.option(*names.split(), metavar=metavar, help=help, **details)


def _switch(names: str, help: str) -> Decorator:
    return _flag(names, None, help, is_flag=True)


def _choice(names: str, choices: tuple[str, ...], help: str) -> Decorator:
    return _flag(names, "|".join(choices), help, type=click.Choice(choices))


def _repeated(names: str, metavar: str, help: str, read: Callable[[tuple[str, ...]], object]) -> Decorator:
    def callback(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> object:
        try:
            for text in texts:
                if "=" in metavar and "=" not in text:
                    raise ValueError(f"expected {metavar}, not '{text}'")
            return read(texts)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return _flag(names, metavar, help, multiple=True, callback=callback)


def _dims(texts: tuple[str, ...]) -> dict[str, int]:
    return {name: parse_size(size) for name, size in (text.rsplit("=", 1) for text in texts)}


def _shapes(texts: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
    return {name: parse_shape(shape) for name, shape in (text.rsplit("=", 1) for text in texts)}


def _values(texts: tuple[str, ...]) -> dict[str, str]:
    return dict(text.split("=", 1) for text in texts)


def _ignores(texts: tuple[str, ...]) -> list[Ignore]:
    return [ignore for text in texts for ignore in Ignore.parse(text)]


def _outputs(texts: tuple[str, ...]) -> list[Output]:
    outputs = [Output(name, Path(file)) for name, file in (text.split("=", 1) for text in texts)]
    for output in outputs:
        if output.format not in FORMATS:
            raise unknown("format", output.format, FORMATS)
    return outputs


SECTIONS = {
    "What to run": [
        _switch("--static", "Only read the file; run nothing."),
        _choice("--provider", PROVIDERS, "The device. auto (default): DirectML where it works, else none."),
        _choice("--require", ("trace", "device"), "Exit 3 unless that stage ran to its end."),
        _flag("--device-id", "N", "The adapter to use.", type=int),
        _flag("--python", "EXE", "The interpreter whose onnxruntime to test."),
        _flag(
            "--ort", "VERSION", "The release to predict for. Default: the DirectML build in use, else 1.24."
        ),
        _flag("--target", "gpu|npu|winml-BUILD", "What the model will run on. Default: gpu."),
        _flag(
            "--timeout", "SECONDS", f"When a run counts as hung. Default: {DEFAULT_TIMEOUT:g}.", type=float
        ),
    ],
    "Inputs and tolerances": [
        _repeated("--dim dims", "NAME=N", "The size of a named dimension. Repeatable.", _dims),
        _repeated("--shape shapes", "INPUT=1x3x224x224", "The shape of an input. Repeatable.", _shapes),
        _repeated("--value values", "INPUT=16000", "The contents of an input. Repeatable.", _values),
        _flag(
            "--inputs", "PATH", "Real inputs: an .npz, a folder of .npy, or a test_data_set_N.", type=_PATH
        ),
        _flag("--seed", "N", "The seed of the inputs that are made up. Default: 0.", type=int),
        _flag("--atol", "X", "The absolute tolerance. Default: by type.", type=float),
        _flag("--rtol", "X", "The relative tolerance. Default: by type.", type=float),
    ],
    "Output": [
        _choice("--format format_name", FORMATS, "Default: by the suffix of --output, else text."),
        _flag("-o --output", "FILE", "Write the report here, not to stdout.", type=_PATH),
        _repeated("--also", "FORMAT=FILE", "Write one more format to a file. Repeatable.", _outputs),
        _flag("--repro", "DIR", "Write a small reproduction of each device finding.", type=_PATH),
        _switch("-q --quiet", "Print only what fails the gate."),
        _switch("-v --verbose", "Also print every node's placement, and the waived findings."),
    ],
    "Gate": [
        _choice("--fail-on", FAIL_ON, "The lowest severity that exits 1. Default: error."),
        _repeated(
            "--ignore", "RULE[:NODE]", "Do not fail on this rule, or only not at NODE. Repeatable.", _ignores
        ),
        _flag("--baseline", "FILE", "Fail only on findings that are not in this file.", type=_PATH),
        _switch("--update-baseline", "Record today's findings in the baseline."),
        _flag("--max-cpu-nodes", "N", "Exit 1 if more nodes fall back to the CPU.", type=click.IntRange(0)),
        _flag("--config", "FILE", "Default: the nearest dmlcheck.toml or pyproject.toml.", type=_PATH),
    ],
}


def all_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    for flag in reversed([flag for flags in SECTIONS.values() for flag in flags]):
        command = flag(command)
    return command


class SectionedCommand(click.Command):
    """Lists its flags under the headings of `SECTIONS`."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = filter(
            None, (param.get_help_record(ctx) for param in self.params if param.name != "models")
        )
        for heading, flags in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([next(records) for _ in flags], col_max=24)
