"""The flags, output and exit code of `dmlcheck compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dmlcheck.cli import streams
from dmlcheck.cli.check import check
from dmlcheck.cli.flags import choice, flag, user_path
from dmlcheck.cli.progress import progress_bar
from dmlcheck.gate import config as configuration
from dmlcheck.options import PROVIDERS

EPILOG = """\b
Examples:
  dmlcheck compare model.onnx fixed.onnx
  dmlcheck compare model.onnx fixed.onnx --provider dml
  dmlcheck compare model.onnx --inputs inputs.npz --expect expected.npz

\b
Exit codes:
  0  every model agrees
  1  a model differs
  2  bad usage, a file could not be read, or the models take different inputs
  3  no difference was seen, but one could be hidden; or --provider could not be used
"""
_AS_IN_CHECK = "adapter device_id python runtime timeout dims shapes values inputs seed atol rtol".split()
_EXIT_CODES = {"equal": 0, "different": 1, "unknown": 3}


@click.command(epilog=EPILOG)
@click.argument("paths", metavar="A [B...]", nargs=-1, required=True)
@flag("--expect", "PATH", "Compare with these saved outputs, in any form of --inputs.", type=user_path)
@choice("--format format_name", ("text", "json"), "Default: text.")
@choice("--provider", PROVIDERS, "Run B on this execution provider. Default: on the CPU, as A.")
@click.pass_context
def compare(
    ctx: click.Context,
    /,
    *,
    paths: tuple[str, ...],
    expect: Path | None,
    format_name: str | None,
    **flags: Any,
) -> None:
    """Say whether models give the same outputs, and where they differ.

    Each model after A is compared with A, on the same inputs. Nodes are paired by their values, so their
    names and their order do not matter.
    """
    configured = configuration.load(None)
    streams.warn(*configured.warnings)
    options = configured.settings_for(paths[:1], flags)[paths[0]].options
    options = replace(options, atol=flags["atol"], rtol=flags["rtol"])  # The configured ones are for a GPU.

    from dmlcheck.commands.compare import summary
    from dmlcheck.commands.compare.command import ModelFile, compare_models
    from dmlcheck.report.json import dumps

    with progress_bar(Path(paths[0]).name, quiet=False) as progress:
        comparison = compare_models([ModelFile(path, path) for path in paths], expect, options, progress)
    if format_name == "json":
        print(dumps(summary.document(comparison)), end="")
    else:
        streams.print_lines(summary.lines(comparison))
    ctx.exit(_EXIT_CODES[comparison.verdict])


compare.params += [param for param in check.params if param.name in _AS_IN_CHECK]
