"""`check`, `fix` and `compare`. Each imports its command late, since those import onnx and NumPy."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Unpack

from dmlcheck.api import arguments
from dmlcheck.api.arguments import Arrays, FixKeywords, PathLike, RunKeywords, options_from
from dmlcheck.api.results import Fixed, Report
from dmlcheck.commands.compare.result import Comparison
from dmlcheck.errors import FixRefused, ProviderUnavailable
from dmlcheck.options import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from onnx import ModelProto

AnyModel: TypeAlias = "PathLike | bytes | bytearray | memoryview | ModelProto"


def check(
    path: AnyModel,
    *,
    static: bool = False,
    provider: str = "auto",
    device_id: int | None = None,
    adapter: str | None = None,
    python: PathLike | None = None,
    runtime: PathLike | None = None,
    ort: str | Sequence[str] | None = None,
    target: str = "gpu",
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    values: Mapping[str, object] | None = None,
    inputs: Arrays | None = None,
    seed: int = 0,
    atol: float | None = None,
    rtol: float | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Report:
    """Check one model: a path, bytes or an `onnx.ModelProto`. Each keyword does what its flag does.

    `inputs` is a dict of arrays by name, a list of such dicts, or a path. No argument is changed.
    Raises `UnreadableModel`, `UsageError`, or `ProviderUnavailable` if a named provider does not work.
    """
    options = options_from({name: value for name, value in locals().items() if name != "path"})
    from dmlcheck.api.in_memory import as_file, label
    from dmlcheck.commands.check.checker import Checker

    with as_file(path, "the model") as file, Checker() as checker:
        report = checker.check(file, options, name=label(path, "model"))
    if report.provider_error:
        raise ProviderUnavailable(report.provider_error)
    return Report.of(report)


def fix(
    model: AnyModel,
    output: PathLike | None = None,
    *,
    on_cpu: str | Sequence[str] = (),
    freeze: bool = False,
    float16: bool = False,
    dry_run: bool = False,
    allow_unproved: bool = False,
    **keywords: Unpack[FixKeywords],
) -> Fixed:
    """Rewrite a model so that DirectML can run it. Without `output`, the result is in `Fixed.model`.

    It takes the keywords of `check`, except `static`. It uses a device only if they name one.
    Raises what `check` raises, and `FixRefused` where the command would write nothing.
    """
    options = options_from(keywords, FixKeywords.__optional_keys__)
    if not options.names_provider:
        options = replace(options, provider="none" if options.device_id is None else "dml")
    switches = {"freeze": freeze, "float16": float16, "dry_run": dry_run, "allow_unproved": allow_unproved}
    for name, value in switches.items():
        arguments.switch(name, value)
    nodes = arguments.texts("on_cpu", on_cpu)
    destination = None if output is None else Path(arguments.path("output", output))

    import onnx

    from dmlcheck.api.in_memory import as_file, label
    from dmlcheck.commands.check.assemble import assemble
    from dmlcheck.commands.fix import summary
    from dmlcheck.commands.fix.command import fix_model
    from dmlcheck.report.text import render

    scratch = tempfile.TemporaryDirectory(prefix="dmlcheck-", ignore_cleanup_errors=True)
    with scratch as folder, as_file(model, "the model") as file:
        result = fix_model(
            file,
            destination or Path(folder, "fixed.onnx"),
            options,
            None,
            on_cpu=nodes,
            in_use=(),
            **switches,
        )
        if not dry_run and (obstacles := list(result.obstacles(allow_unproved=allow_unproved))):
            raise FixRefused(". ".join(obstacles))
        in_memory = onnx.load(result.written) if result.written and not destination else None
        written = result.written if destination else None
        name = str(written or "<fixed model>")
        shown = replace(result, written=result.written and Path(name))
        return Fixed(
            changes=result.changes,
            report=Report.of(assemble(name, result.final)),
            passed=result.passed,
            output=written,
            summary=render(summary.lines(shown, label(model, "model"))),
            _in_memory=in_memory,
        )


def compare(
    a: AnyModel, *others: AnyModel, expect: Arrays | None = None, **keywords: Unpack[RunKeywords]
) -> Comparison:
    """Say whether each other model gives the outputs of `a`, or whether the models give those in `expect`.

    It takes the keywords of `check`, except `static`, `ort` and `target`, and raises what `check` raises.
    """
    options = options_from(keywords, RunKeywords.__optional_keys__)
    saved = None if expect is None else arguments.arrays("expect", expect)
    from dmlcheck.api.in_memory import as_file, label
    from dmlcheck.commands.compare.command import ModelFile, compare_models

    with ExitStack() as stack:
        models = {f"model {number}": model for number, model in enumerate((a, *others), 1)}
        files = [
            ModelFile(stack.enter_context(as_file(m, name)), label(m, name)) for name, m in models.items()
        ]
        return compare_models(files, saved, options)
