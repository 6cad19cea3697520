"""The flags, output and exit code of `dmlcheck fix`."""

from pathlib import Path
from typing import Any

import click

from dmlcheck.cli import streams
from dmlcheck.cli.check import check
from dmlcheck.cli.flags import flag, user_path
from dmlcheck.cli.progress import progress_bar
from dmlcheck.errors import ProviderUnavailable, UnreadableModel, UsageError
from dmlcheck.gate import config as configuration

EPILOG = """\b
Examples:
  dmlcheck fix model.onnx -o fixed.onnx
  dmlcheck fix model.onnx --dry-run
  dmlcheck fix model.onnx -o fixed.onnx --ort 1.17 --inputs real.npz
  dmlcheck fix model.onnx -o npu.onnx --target npu --float16 --freeze --dim batch=1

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
@click.option("--freeze", is_flag=True, help="Write the sizes of --dim and --shape into the model.")
@click.option("--float16", is_flag=True, help="Convert what is safe to float16, and mend overflow.")
@click.option("--dry-run", is_flag=True, help="Only print what would change.")
@click.option("--allow-unproved", is_flag=True, help="Write OUT even if it could not be loaded or compared.")
@click.pass_context
def fix(
    ctx: click.Context,
    /,
    *,
    path: str,
    output: Path | None,
    freeze: bool,
    float16: bool,
    dry_run: bool,
    allow_unproved: bool,
    **flags: Any,
) -> None:
    """Rewrite a model so that DirectML can run it.

    Each rewrite is compared with the original on the CPU, and dropped if it changes a result. MODEL is
    never changed, and OUT appears whole or not at all.
    """
    if output is None and not dry_run:
        raise UsageError("pass -o OUT to name the fixed model, or pass --dry-run")
    configured = configuration.load(None)
    streams.warn(*configured.warnings)
    options = configured.settings_for([path], flags)[path].options

    from dmlcheck.commands.fix import summary
    from dmlcheck.commands.fix.command import fix_model

    in_use = [configured.file] if configured.file else []
    try:
        with progress_bar(Path(path).name, quiet=False) as progress:
            result = fix_model(
                path,
                output,
                options,
                progress,
                dry_run=dry_run,
                allow_unproved=allow_unproved,
                freeze=freeze,
                float16=float16,
                in_use=in_use,
            )
    except UnreadableModel as error:
        raise UnreadableModel(f"{path}: {error}") from None
    except ProviderUnavailable as error:
        raise UsageError(f"`dmlcheck fix` needs onnxruntime to compare the models: {error}") from None

    streams.print_lines(summary.lines(result, path))
    is_accepted = result.is_verified or allow_unproved
    if not is_accepted and result.loads:
        streams.complain("a rewritten node was not compared; pass --inputs that run it, or --allow-unproved")
    elif not is_accepted:
        streams.complain("the fixed model does not load; pass --allow-unproved to write it anyway")
    has_errors = any(finding.severity == "error" for finding in result.final.findings)
    ctx.exit(1 if has_errors or not is_accepted else 0)


fix.params += [param for param in check.params if param.name in _AS_IN_CHECK]
