"""The flags, output and exit code of `dmlcheck fix`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dmlcheck.cli import streams
from dmlcheck.cli.check import check
from dmlcheck.cli.flags import choice, flag, user_path
from dmlcheck.cli.progress import progress_bar
from dmlcheck.errors import UnreadableModel, UsageError
from dmlcheck.gate import config as configuration

EPILOG = """\b
Examples:
  dmlcheck fix model.onnx -o fixed.onnx
  dmlcheck fix model.onnx --dry-run
  dmlcheck fix model.onnx -o fixed.onnx --provider dml
  dmlcheck fix model.onnx -o fixed.onnx --on-cpu /decoder/Resize
  dmlcheck fix model.onnx -o fixed.onnx --ort 1.17 --inputs real.npz
  dmlcheck fix model.onnx -o npu.onnx --target npu --float16 --freeze --dim batch=1

\b
Exit codes:
  0  no error is left
  1  errors are left, the result did not pass on --provider, or it was not written
  2  bad usage, or the model could not be read
  3  --provider could not be used
"""
_AS_IN_CHECK = ("ort", "target", "timeout", "dims", "shapes", "values", "inputs", "seed")
_FOR_A_DEVICE = ("adapter", "device_id", "python", "runtime", "atol", "rtol")


@click.command(epilog=EPILOG)
@click.argument("path", metavar="MODEL")
@flag("-o --output", "OUT", "The file to write.", type=user_path)
@choice("--format format_name", ("text", "json"), "How to print the changes. Default: text.")
@choice(
    "--provider", ("dml", "webgpu"), "Also cure the faults that this device shows, and run the result on it."
)
@click.option("--on-cpu", metavar="NODE", multiple=True, help="Keep this node off DirectML. Repeatable.")
@click.option("--freeze", is_flag=True, help="Write the sizes of --dim and --shape into the model.")
@click.option("--float16", is_flag=True, help="Convert what is safe to float16, and repair overflow.")
@click.option("--dry-run", is_flag=True, help="Only print what would change.")
@click.option("--allow-unproved", is_flag=True, help="Write OUT even if it could not be loaded or compared.")
@click.pass_context
def fix(
    ctx: click.Context,
    /,
    *,
    path: str,
    output: Path | None,
    format_name: str | None,
    on_cpu: tuple[str, ...],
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
    # --freeze checks these names itself: a model that is frozen already has lost them.
    dims = freeze and flags.pop("dims")
    options = configured.settings_for([path], flags)[path].options
    options = replace(options, dims={**options.dims, **(dims or {})})
    if all(
        flags[name] is None for name in ("provider", "adapter", "device_id")
    ):  # Only flags ask for a device.
        options = replace(options, provider="none", adapter=None, device_id=None, static=False)
    else:
        options = replace(options, provider=flags["provider"] or "dml", static=False)

    from dmlcheck.commands.fix import document, summary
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
                on_cpu=on_cpu,
                in_use=in_use,
            )
    except UnreadableModel as error:
        raise UnreadableModel(f"{path}: {error}") from None

    obstacles = list(result.obstacles(allow_unproved=allow_unproved))
    if format_name == "json":
        click.echo(document.render(result, path, obstacles), nl=False)
    else:
        streams.print_lines(summary.lines(result, path))
    streams.complain(*obstacles)
    ctx.exit(0 if result.passed and not obstacles else 1)


fix.params += [param for param in check.params if param.name in _AS_IN_CHECK + _FOR_A_DEVICE]
