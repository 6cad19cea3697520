"""The sentences that the formats share, so that none of them claims more than another.

Nothing here is escaped: each format does that in its own way.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from dmlcheck.report import adapters, code, releases, resources
from dmlcheck.report.gated import GatedReport
from dmlcheck.results import PROVIDER_TITLES, SEVERITIES, Finding, NodeRef, Report, Stage
from dmlcheck.text import clip, first_few

LONGEST_LINE = 2000
WAIVERS = {"ignore": "ignored", "baseline": "in the baseline"}
_PREDICTED = {"fails": "is expected to fail", "at-risk": "is at risk", "no-known-issue": "has no known issue"}
_MEASURED = {"fails": "fails", "verified": "is verified"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(findings: Iterable[Finding]) -> str:
    """Such as "1 error, 2 warnings"; empty when there are none."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(count(counts[severity], severity) for severity in SEVERITIES if counts[severity])


def device_title(report: Report) -> str | None:
    return PROVIDER_TITLES[report.provider] if report.provider else None


def title(finding: Finding) -> str:
    where = "" if finding.provider == "dml" else f" on {PROVIDER_TITLES[finding.provider]}"
    return f"{finding.severity}[{finding.rule}]{where}"


def message(finding: Finding) -> str:
    if finding.provider == "dml":
        return finding.message
    return f"{finding.message} (on {PROVIDER_TITLES[finding.provider]}, not a DirectML result)"


def location(nodes: Sequence[NodeRef]) -> str:
    return first_few([node.path for node in nodes]) if nodes else "the model"


def notes(finding: Finding) -> list[str]:
    """What follows a finding's message and location."""
    return [*details(finding), *([f"help: {finding.help}"] if finding.help else [])]


def details(finding: Finding) -> list[str]:
    cost = [f"cost: {resources.cost(finding.cost)}"] if finding.cost else []
    return [*code.details(finding), *finding.details, *cost]


def paragraph(finding: Finding) -> list[str]:
    """A whole finding, for the formats that have one field for it."""
    lines = [message(finding), f"at {location(finding.nodes)}", *notes(finding)]
    return [clip(line, LONGEST_LINE) for line in lines]


def headline(report: Report) -> str:
    return f"{report.path} {verdict(report)}"


def verdict(report: Report) -> str:
    """What follows the model's path in the headline. Only what DirectML itself did is stated as a fact."""
    if report.error:
        return f"could not be checked: {report.error}"
    if _is_measured(report):
        claim = f"{_MEASURED[report.directml_verdict]} on DirectML"
        runtime = f"onnxruntime {report.environment.get('onnxruntime', report.ort)}"
        runtime += f", {adapters.names(report)}" if report.adapters else ""
    else:
        claim = f"{_PREDICTED[report.directml_verdict]} on DirectML"
        runtime = _predicted_for(report, releases.in_headline(report))
    found = _tally_on(report, "dml")
    sentence = f"{claim} ({runtime})" + (f": {found}." if found else ".")
    if report.provider not in (None, "dml"):
        sentence += f" On {device_title(report)}: {_tally_on(report, report.provider) or 'no finding'}."
    return sentence


def stages(report: Report) -> str:
    """Where the model was run, and why it was not run elsewhere."""
    reasons = {stage: clip(reason.rstrip("."), 500) for stage, reason in report.stage_reasons.items()}
    trace, device = (f" ({reasons[stage]})" if reasons.get(stage) else "" for stage in ("trace", "device"))
    if report.stages["trace"] == report.stages["device"] == "skipped" and device in (trace, ""):
        return f"The model was not run{trace}."
    was = {"done": "was run", "partial": "was only partly run", "skipped": "was not run"}
    return (
        f"The model {was[report.stages['trace']]} on the CPU{trace}. "
        f"It {was[report.stages['device']]} on {device_title(report) or 'a device'}{device}."
    ) + ("" if report.provider in (None, "dml") else " It was not run on DirectML.")


def coverage(gated: GatedReport, *, with_placement: bool = True) -> list[str]:
    """The lines after the headline: what was checked, and what was not."""
    report = gated.report
    if report.error:
        return []
    undecided = f" {count(report.undecided, 'node')} could not be fully checked." if report.undecided else ""
    return [
        stages(report) + undecided,
        *releases.coverage(report),
        *(_placement(report) if with_placement else ()),
        *_measured(report),
        *_runtime(report.environment),
        *adapters.coverage(report),
        *_waived(gated),
        *resources.coverage(report),  # Last: it may end in a command.
    ]


def summary_table(gated_reports: Sequence[GatedReport]) -> list[list[str]]:
    """A heading, and a row for each model."""
    others = sorted({gated.report.provider or "dml" for gated in gated_reports} - {"dml"})
    titles = [f"on {PROVIDER_TITLES[provider]}" for provider in others]
    several = any(len(gated.report.releases) > 1 for gated in gated_reports)
    titles += ["clean releases"] if several else []
    rows = [["model", "DirectML", "findings", *titles, *resources.COLUMNS, "last stage", "gate"]]
    for gated in gated_reports:
        report = gated.report
        is_predicted = report.directml_verdict == "fails" and not _is_measured(report)
        word = "expected-to-fail" if is_predicted else report.directml_verdict
        cells = [_tally_on(report, provider) or "-" for provider in ("dml", *others)]
        cells += [releases.clean(report) or "none"] if several else []
        cells += resources.cells(report)
        rows.append([report.path, word, *cells, _last_stage(report), "pass" if gated.passed else "FAIL"])
    return rows


def _is_measured(report: Report) -> bool:
    """Whether the verdict rests on a run on DirectML, and not on a prediction."""
    return report.directml_verdict == "verified" or any(
        (finding.severity, finding.stage, finding.provider) == ("error", "device", "dml")
        for finding in report.findings
    )


def _predicted_for(report: Report, ort: str | None) -> str:
    target = report.target.upper() if report.target in ("gpu", "npu") else report.target
    return f"onnxruntime {ort}, {target}"


def _tally_on(report: Report, provider: str | None) -> str:
    return tally(finding for finding in report.findings if finding.provider == provider)


def _placement(report: Report) -> Iterator[str]:
    placed = Counter(node.placement for node in report.nodes)
    is_in_headline = not _is_measured(report) and len(report.releases) < 2
    basis = "" if is_in_headline else f" ({_predicted_for(report, report.ort)})"
    places = {
        "dml": f"{placed['dml']:,} on DirectML",
        "cpu": count(placed["cpu"], "CPU fallback"),
        "none": f"{placed['none']:,} with no kernel",
        "cpu-shape": count(placed["cpu-shape"], "shape computation") + " (on the CPU by design)",
        "folded": f"{placed['folded']:,} optimized away",
        "unknown": f"{placed['unknown']:,} unknown",
    }
    listed = ", ".join(words for where, words in places.items() if where in placed or where == "dml")
    yield f"Predicted placement of {count(len(report.nodes), 'node')}{basis}: {listed}."
    if placed["cpu"] and placed["dml"]:  # Without a fallback, only a few shapes are copied.
        yield (
            f"Expect {count(report.partitions, 'DirectML partition')} and "
            f"{count(report.crossings, 'data transfer')} between the CPU and the device."
        )


def _measured(report: Report) -> Iterator[str]:
    if report.provider:
        results = Counter[str](
            node.device
            for node in report.nodes
            if node.device in ("passed", "failed") or node.placement not in ("cpu-shape", "folded")
        )
        others = {"failed": "failed", "on-cpu": "ran on the CPU", "not-run": "not run"}
        listed = "".join(f", {results[key]:,} {words}" for key, words in others.items() if results[key])
        yield f"Measured on {device_title(report)}: {count(results['passed'], 'node')} passed{listed}."


def _runtime(facts: Mapping[str, str]) -> Iterator[str]:
    """The libraries that --runtime led to."""
    if "runtime" in facts:
        directml = f", with {facts['DirectML.dll']} ({facts['DirectML']})" if "DirectML" in facts else ""
        yield f"Runtime: {facts['runtime']} ({facts['onnxruntime']}){directml}."


def _waived(gated: GatedReport) -> Iterator[str]:
    for waiver, words in WAIVERS.items():
        if findings := [each.finding for each in gated.findings if each.waiver == waiver]:
            rules = ", ".join(dict.fromkeys(finding.rule for finding in findings))
            yield f"{words.capitalize()}: {tally(findings)} ({rules})."


def _last_stage(report: Report) -> str:
    for stage in reversed(get_args(Stage)):
        if (state := report.stages[stage]) != "skipped":
            name: str = (device_title(report) or stage) if stage == "device" else stage
            return name if state == "done" else f"{name} (partial)"
    return "-"
