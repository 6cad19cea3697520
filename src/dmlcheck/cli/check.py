"""`dmlcheck check`: reads the flags, runs the gate, and prints what it decided."""

import itertools
from pathlib import Path
from typing import Any

import click

from dmlcheck.cli import flags, outputs, streams
from dmlcheck.cli.progress import progress_bar
from dmlcheck.cli.repeat import checking_flags
from dmlcheck.errors import UsageError
from dmlcheck.gate import config as configuration
from dmlcheck.gate.baseline import Baseline
from dmlcheck.gate.policy import exit_code
from dmlcheck.gate.run import Gate
from dmlcheck.gate.stale import prune, stale_warnings
from dmlcheck.options import Options
from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.report.text import Detail
from dmlcheck.results import Report
from dmlcheck.text import plain

EPILOG = """\b
Examples:
  dmlcheck model.onnx
  dmlcheck --static "models/**/*.onnx"
  dmlcheck model.onnx --dim batch=2 --shape image=1x3x224x224
  dmlcheck model.onnx --require device --repro repro
  dmlcheck models --also sarif=out.sarif --also html=report.html
  dmlcheck models --baseline baseline.json --update-baseline

\b
Exit codes:
  0  no finding is as severe as --fail-on
  1  a finding is that severe, or --max-cpu-nodes is exceeded
  2  bad usage, or a file could not be read or written
  3  --provider could not be used, or --require was not met
"""


@click.command(cls=flags.SectionedCommand, epilog=EPILOG)
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@flags.all_flags
@click.pass_context
def check(
    ctx: click.Context,
    /,
    *,
    models: tuple[str, ...],
    format_name: str | None,
    output: Path | None,
    also: list[outputs.Output],
    quiet: bool,
    verbose: bool,
    config: Path | None,
    baseline: Path | None,
    update_baseline: bool,
    prune_baseline: bool,
    skip_other_files: bool,
    **settings: Any,
) -> None:
    """Find the nodes of a model that fail on DirectML.

    MODEL is a file, a folder or a glob. A weights file stands for the models that use it. dmlcheck reads
    each model (static stage) and runs it on the CPU (trace stage). If DirectML is available, it also runs
    the model there and compares each node with the CPU (device stage).
    """
    if quiet and verbose:
        raise UsageError("--quiet cannot go with --verbose")
    if update_baseline and prune_baseline:
        raise UsageError("--prune-baseline cannot go with --update-baseline")
    detail: Detail = "quiet" if quiet else "verbose" if verbose else "normal"
    configured = configuration.load(config)
    streams.warn(*configured.warnings)
    baseline = baseline or configured.baseline
    if (update_baseline or prune_baseline) and not baseline:
        flag = "--update-baseline" if update_baseline else "--prune-baseline"
        raise UsageError(f"{flag} needs --baseline FILE, or `baseline` in the configuration")
    accepted = Baseline.read(baseline, for_update=update_baseline) if baseline else None
    gate = Gate(models, settings, configured, skip_other_files=skip_other_files)
    destinations = outputs.choose(format_name, output, also)
    in_use = [*gate.models, configured.file, baseline, settings["inputs"]]
    outputs.check_destinations(destinations, filter(None, in_use))
    streams.warn(*gate.warnings)

    from dmlcheck.commands.check.checker import Checker  # Late: it imports onnx and numpy.

    def check_model(path: str, options: Options) -> Report:
        progress.start(Path(path).name, f"{next(numbers)} of {total}" if total > 1 else "")
        return checker.check(path, options, progress)

    numbers, total = itertools.count(1), len(gate.models)
    lists_values = any(each.format == "html" for each in destinations)
    with Checker(lists_values=lists_values) as checker, progress_bar("", quiet=quiet) as progress:
        gated_reports = gate.run(check_model, accepted, prunes=prune_baseline)
    delivered = outputs.deliver(destinations, gated_reports, detail)
    _conclude(gated_reports, in_files=all(file for _, file in destinations), quiet=quiet)
    if baseline and update_baseline:
        streams.warn(*Baseline.update(baseline, [gated.report for gated in gated_reports], gate.missing))
    elif baseline and prune_baseline:
        streams.warn(*prune(baseline, [gated.report for gated in gated_reports], gate.missing))
    elif accepted:
        streams.warn(*stale_warnings(accepted, gated_reports, models, list(checking_flags(ctx))))
    ctx.exit(exit_code(gated_reports) if delivered else 2)


def _conclude(gated_reports: list[GatedReport], *, in_files: bool, quiet: bool) -> None:
    """Says on stderr why the exit code is not 0, and what was found if the report went to a file."""
    for gated in gated_reports:
        report = gated.report
        if in_files and not report.error and (not quiet or gated.needs_attention):
            click.echo(plain(f"{wording.headline(report)} {wording.stages(report)}"), err=True)
    messages = [
        problem.message if problem.kind == "provider" else f"{gated.report.path}: {problem.message}"
        for gated in gated_reports
        for problem in gated.problems
    ]
    streams.complain(*messages)
