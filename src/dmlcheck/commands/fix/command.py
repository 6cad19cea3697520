"""`dmlcheck fix` as one function, from the model's file to the output file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix import save
from dmlcheck.commands.fix.convert import convert
from dmlcheck.commands.fix.driver import Fixer
from dmlcheck.commands.fix.on_cpu import paths_after, paths_named
from dmlcheck.commands.fix.result import FixResult
from dmlcheck.errors import ProviderUnavailable, UsageError
from dmlcheck.model.graph import Model
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.trace.stage import Progress


def fix_model(
    source: str | Model,
    output: Path | None,
    options: Options,
    progress: Progress | None = None,
    *,
    dry_run: bool = False,
    allow_unproved: bool = False,
    freeze: bool = False,
    float16: bool = False,
    on_cpu: Sequence[str] = (),
    in_use: Sequence[Path] = (),
) -> FixResult:
    """Writes `output` only if the result has no `obstacles`, and never over `in_use`.

    It uses a device only if `options` name a provider or an adapter.
    """
    if options.wanted_adapter == "all":
        raise UsageError(
            "`dmlcheck fix` uses one adapter at a time; name one, and fix the result for the next"
        )
    model = load(source) if isinstance(source, str) else source
    in_use = [*in_use, *([options.inputs] if isinstance(options.inputs, Path) else [])]
    cpu_paths, progress = paths_named(model, on_cpu), progress or (lambda *_: None)
    if output:
        save.check_output(output, model, in_use)
    with save.staging(None if dry_run else output) as staged:
        with Checker() as checker:
            _open_providers(checker, options)
            wanted = {"freeze": freeze, "float16": float16, "allow_unproved": allow_unproved}
            converted = convert(model, checker, options, progress, staged.parent, **wanted)
            cpu_paths = paths_after(model, cpu_paths, converted.model)
            result = Fixer(converted.model, checker, converted.options, progress, cpu_paths).run(staged)
        result = replace(result, conversions=converted.conversions)
        if dry_run or not output or any(result.obstacles(allow_unproved=allow_unproved)):
            return result
        save.check_output(output, model, in_use)  # Again: minutes may have passed.
        save.publish(staged, output)
    return replace(result, written=output)


def _open_providers(checker: Checker, options: Options) -> None:
    """Before any work is done that would be lost without them."""
    if options.names_provider:
        checker.device(options)
    try:
        checker.cpu(options)
    except ProviderUnavailable as error:
        raise UsageError(f"`dmlcheck fix` needs onnxruntime to compare the models: {error}") from None
