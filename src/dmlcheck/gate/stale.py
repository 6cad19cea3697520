"""Names the entries of a baseline that no longer match, and drops them on request."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dmlcheck import files
from dmlcheck.gate.accepted import AcceptedFindings, Comparison
from dmlcheck.gate.baseline import Baseline
from dmlcheck.report.gated import GatedReport
from dmlcheck.results import Report
from dmlcheck.text import clip, first_few, shell_word

_MOST_NODES = 3


def stale_warnings(
    baseline: Baseline, gated_reports: Sequence[GatedReport], arguments: Sequence[str], flags: Sequence[str]
) -> Iterator[str]:
    """`arguments` and `flags` are those of this run. Only the same check can tell what is gone."""
    reports = [gated.report for gated in gated_reports if not gated.report.error]
    unmatched = {report.path: left for report in reports if (left := _unmatched(baseline, report))}
    missing = baseline.missing_under(filter(os.path.isdir, arguments), (report.path for report in reports))
    for model, left in unmatched.items():
        yield f"{baseline.file}: these entries of {model} no longer match: {_listed(left)}"
    for model in missing:
        yield f"{baseline.file}: it has entries of {model}, which does not exist"
    if unmatched or missing:
        models = [f"./{model}" if model.startswith("-") else model for model in (*arguments, *missing)]
        command = " ".join(map(shell_word, ["dmlcheck", "check", *models, *flags, "--prune-baseline"]))
        if any(not entry.ort for left in unmatched.values() for entry in left):
            yield "some of the entries name no release, and may be for another --ort or --target"
        yield f"to drop the entries, run: {command}"


def prune(file: Path, reports: Iterable[Report], deleted: Iterable[str]) -> list[str]:
    """Drops those entries from the file as it is now, and adds none. Says what it dropped."""
    with files.locked(file):
        baseline, dropped = Baseline.read(file, for_update=True), []
        for report in reports:
            if not report.error and (left := _unmatched(baseline, report)):
                baseline.drop(report.path, left)
                dropped.append(f"{file}: dropped these entries of {report.path}: {_listed(left)}")
        dropped += baseline.forget(deleted)
        if dropped:
            baseline.write()
    return dropped


def _unmatched(baseline: Baseline, report: Report) -> AcceptedFindings:
    """Without what says that a check was left out: a run with --static still needs those entries."""
    accepted = baseline.accepted(report.path)
    left = Comparison(accepted, report).unmatched() if accepted else accepted
    return AcceptedFindings((entry, paths) for entry, paths in left.items() if entry.effect != "unchecked")


def _listed(entries: AcceptedFindings) -> str:
    places: dict[str, set[str]] = {}
    for entry, paths in sorted(entries.items()):
        places.setdefault(entry.rule, set()).update(clip(path) if path else "the model" for path in paths)
    return "; ".join(f"{rule} at {first_few(sorted(paths), _MOST_NODES)}" for rule, paths in places.items())
