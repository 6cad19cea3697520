"""`dmlcheck fix`: rewrites a model so that DirectML can run it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dmlcheck.cli import streams
from dmlcheck.cli.check import check
from dmlcheck.cli.flags import flag, user_path
from dmlcheck.cli.progress import progress_bar
from dmlcheck.errors import ProviderUnavailable, UnreadableModel, UsageError
from dmlcheck.gate import config as configuration
from dmlcheck.gate.settings import Layer, plan
from dmlcheck.text import plain

EPILOG = """\b
Examples:
  dmlcheck fix model.onnx -o fixed.onnx
  dmlcheck fix model.onnx --dry-run
  dmlcheck fix model.onnx -o fixed.onnx --ort 1.17 --inputs real.npz

\b
Exit codes:
  0  no error is left
  1  errors are left, or the result could not be loaded or compared and was not written
  2  bad usage, or the model could not be read
"""
_AS_IN_CHECK = ("ort", "target", "timeout", "dims", "shapes", "values", "inputs", "seed")


@click.command(epilog=EPILOG)
@click.argument("path", metavar="MODEL")
@flag("-o --output", "OUT", "The file to write.", type=user_path)
@click.option("--dry-run", is_flag=True, help="Only print what would change.")
@click.option("--allow-unproved", is_flag=True, help="Write OUT even if it could not be loaded or compared.")
@click.pass_context
def fix(
    ctx: click.Context,
    /,
    *,
    path: str,
    output: Path | None,
    dry_run: bool,
    allow_unproved: bool,
    **flags: Any,
) -> None:
    """Rewrite a model so that DirectML can run it.

    Each rewrite is compared with the original on the CPU, and dropped if it changes a result. MODEL is
    never changed, and OUT appears whole or not at all.
    """
    if output is None and not dry_run:
        raise UsageError("say where to write the fixed model with -o OUT, or pass --dry-run")
    configured = configuration.load(None)
    for message in configured.warnings:
        streams.warn(message)
    job = plan([path], [*configured.layers, Layer.of_flags(flags)])[path]
    # Tolerances in the configuration are for a GPU. A rewrite has to do better.
    options = replace(job.options, provider="none", atol=None, rtol=None)

    from dmlcheck.commands.check.checker import Checker
    from dmlcheck.commands.fix import save, summary
    from dmlcheck.commands.fix.driver import Fixer
    from dmlcheck.commands.fix.look import Bench
    from dmlcheck.model.load import load

    try:
        model = load(path)
        in_use = [file for file in (options.inputs, configured.file) if file]
        if output:
            save.check_output(output, model, in_use)
        with save.staging(None if dry_run else output) as staged:
            with Checker() as checker, progress_bar(Path(path).name, quiet=False) as progress:
                cpu = checker.pool.cpu(options)
                bench = Bench(checker.release(options), options, cpu, progress or (lambda *_: None))
                result = Fixer(model, bench).run(staged)
            is_accepted = allow_unproved or (result.loads and not result.unproved)
            if is_written := output is not None and is_accepted and not dry_run:
                assert output
                save.check_output(output, model, in_use)  # Again: minutes may have passed.
                save.publish(staged, output)
    except UnreadableModel as error:
        raise UnreadableModel(f"{path}: {error}") from None
    except ProviderUnavailable as error:
        raise UsageError(f"nothing can be compared without the runtime: {error}") from None

    for line in summary.lines(result, path, output, is_written=is_written):
        click.echo(plain(line))
    if not is_accepted and result.loads:
        streams.complain("a rewrite was not compared; pass --inputs that reach it, or --allow-unproved")
    elif not is_accepted:
        streams.complain("the result does not load here; pass --allow-unproved to write it anyway")
    has_errors = any(finding.severity == "error" for finding in result.final.findings)
    ctx.exit(1 if has_errors or not is_accepted else 0)


fix.params += [param for param in check.params if param.name in _AS_IN_CHECK]
