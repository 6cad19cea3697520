"""`dmlcheck check`: finds the models, checks each, and reports what the gate decides."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from dmlcheck import files
from dmlcheck.cli import flags, outputs, streams
from dmlcheck.cli.progress import progress_bar
from dmlcheck.errors import UnreadableModel, UsageError
from dmlcheck.gate import config as configuration
from dmlcheck.gate.baseline import Baseline
from dmlcheck.gate.discover import ModelFinder
from dmlcheck.gate.policy import exit_code
from dmlcheck.gate.settings import Job, Layer, plan, unused_sections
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
  0  nothing at or above --fail-on
  1  such findings exist, or --max-cpu-nodes is exceeded
  2  bad usage, or a model could not be read
  3  a named provider does not work, or a required stage did not finish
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
    **settings: Any,
) -> None:
    """Check models for what breaks on DirectML.

    A MODEL is a file, a folder or a glob. It is checked statically, traced on the CPU and, where DirectML
    works, run on the device: whole, and then each node alone against the CPU.
    """
    if quiet and verbose:
        raise UsageError("--quiet cannot go with --verbose")
    detail: Detail = "quiet" if quiet else "verbose" if verbose else "normal"
    configured = configuration.load(config)
    _warn(configured.warnings)
    accepted = _open_baseline(baseline or configured.baseline, update_baseline)
    finder = ModelFinder()
    found = finder.find(models)
    destinations = outputs.choose(format_name, output, also)
    in_use = [*map(Path, found), configured.file, accepted.file if accepted else None, settings["inputs"]]
    outputs.check_destinations(destinations, filter(None, in_use))
    jobs = plan(list(found), [*configured.layers, Layer.of_flags(settings)])
    _warn([*finder.warnings, *unused_sections(list(found), configured.layers)])

    draws_graph = any(destination.format == "html" for destination in destinations)
    reports = _check_each(jobs, found, quiet=quiet, lists_values=draws_graph)
    if accepted and update_baseline:
        accepted.record(reports)
    gated_reports = [
        jobs[r.path].policy.judge(r, accepted.known(r.path) if accepted else None) for r in reports
    ]

    delivered = outputs.deliver(destinations, gated_reports, detail)
    _conclude(gated_reports, in_files=all(file for _, file in destinations), quiet=quiet)
    if accepted and update_baseline:
        _warn(Baseline.update(accepted.file, reports))
    ctx.exit(exit_code(gated_reports) if delivered else 2)


def _warn(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        streams.warn(message)


def _open_baseline(file: Path | None, update: bool) -> Baseline | None:
    if file is None:
        if update:
            raise UsageError("--update-baseline needs --baseline FILE, or `baseline` in the configuration")
        return None
    if update:
        files.check_text_destination(file)
    return Baseline.read(file, for_update=update)


def _check_each(
    jobs: Mapping[str, Job], absent: Mapping[str, str | None], *, quiet: bool, lists_values: bool
) -> list[Report]:
    """Whatever goes wrong with one model, the others are still checked."""
    from dmlcheck.commands.check.checker import Checker  # Late: it imports onnx and numpy.

    reports, misuses = [], []
    with Checker(lists_values=lists_values) as checker:
        for path, job in jobs.items():
            try:
                if reason := absent[path]:
                    raise UnreadableModel(reason)
                with progress_bar(Path(path).name, quiet=quiet) as progress:
                    reports.append(checker.check(path, job.options, progress))
            except UnreadableModel as error:
                reports.append(Report.unreadable(path, str(error)))
            except UsageError as error:  # Such as --inputs that fit only some of the models.
                misuses.append(error)
                reports.append(Report.unreadable(path, str(error)))
            except Exception as error:
                reports.append(Report.unreadable(path, streams.describe_bug(error)))
    if len(misuses) == len(jobs):
        raise misuses[0]  # The fault is in the command, not in any model.
    return reports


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
    for message in dict.fromkeys(messages):
        streams.complain(message)
