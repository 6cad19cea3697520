"""`dmlcheck fix` as one function, from the model's file to the output file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix import save
from dmlcheck.commands.fix.convert import convert
from dmlcheck.commands.fix.driver import Fixer, FixResult
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.trace.stage import Progress


def fix_model(
    path: str,
    output: Path | None,
    options: Options,
    progress: Progress | None = None,
    *,
    dry_run: bool = False,
    allow_unproved: bool = False,
    freeze: bool = False,
    float16: bool = False,
    in_use: Sequence[Path] = (),
) -> FixResult:
    """Writes `output` only if the result is verified or `allow_unproved` is set, and never over `in_use`."""
    model, in_use = load(path), [*in_use, *filter(None, [options.inputs])]
    if output:
        save.check_output(output, model, in_use)
    progress = progress or (lambda *_: None)
    with save.staging(None if dry_run else output) as staged:
        with Checker() as checker:
            wanted = {"freeze": freeze, "float16": float16, "allow_unproved": allow_unproved}
            converted = convert(model, checker, options, progress, staged.parent, **wanted)
            result = Fixer(converted.model, checker, converted.options, progress).run(staged)
        result = replace(result, conversions=converted.conversions)
        if dry_run or not output or not (result.is_verified or allow_unproved):
            return result
        save.check_output(output, model, in_use)  # Again: minutes may have passed.
        save.publish(staged, output)
    return replace(result, written=output)
