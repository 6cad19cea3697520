"""The sentences that the formats share, so that none of them claims more than another.

Nothing here is escaped: each format does that in its own way.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from dmlcheck.report.gated import GatedReport
from dmlcheck.results import PROVIDER_TITLES, SEVERITIES, Finding, NodeRef, Report, Stage, Verdict
from dmlcheck.text import clip

VERDICTS: dict[Verdict, str] = {
    "fails": "fails on DirectML",
    "at-risk": "is at risk on DirectML",
    "no-known-issue": "has no known issue on DirectML",
    "verified": "is verified on DirectML",
    "unreadable": "could not be read",
}
LONGEST_LINE = 2000
WAIVERS = {"ignore": "ignored", "baseline": "in the baseline"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(findings: Iterable[Finding]) -> str:
    """Such as "1 error, 2 warnings"; empty when there are none."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(count(counts[severity], severity) for severity in SEVERITIES if counts[severity])


def device_title(report: Report) -> str | None:
    return PROVIDER_TITLES[report.provider] if report.provider else None


def provider_of(report: Report, finding: Finding) -> str:
    """The provider that a finding is about. Whatever ran, the first two stages predict for DirectML."""
    return report.provider if finding.stage == "device" and report.provider else "dml"


def other_provider(report: Report, finding: Finding) -> str | None:
    """The title of the provider that the finding is about, unless that is DirectML."""
    return None if provider_of(report, finding) == "dml" else device_title(report)


def title(report: Report, finding: Finding) -> str:
    provider = other_provider(report, finding)
    return f"{finding.severity}[{finding.rule}]" + (f" on {provider}" if provider else "")


def message(report: Report, finding: Finding) -> str:
    provider = other_provider(report, finding)
    if not provider:
        return finding.message
    where = "" if provider in finding.message else f"on {provider}, "
    return f"{finding.message} ({where}not a DirectML result)"


def location(nodes: Sequence[NodeRef]) -> str:
    if not nodes:
        return "the model"
    return clip(nodes[0].path) + (f", and {len(nodes) - 1:,} more" if len(nodes) > 1 else "")


def notes(finding: Finding) -> list[str]:
    """What follows a finding's message and location."""
    return [*finding.details, *([f"help: {finding.help}"] if finding.help else [])]


def paragraph(report: Report, finding: Finding) -> list[str]:
    """A whole finding, for the formats that have one field for it."""
    lines = [message(report, finding), f"at {location(finding.nodes)}", *notes(finding)]
    return [clip(line, LONGEST_LINE) for line in lines]


def headline(report: Report) -> str:
    return f"{report.path} {verdict(report)}"


def verdict(report: Report) -> str:
    """What follows the model's path in the closing line."""
    if report.error:
        return f"{VERDICTS['unreadable']}: {report.error}"
    own = tally(finding for finding in report.findings if not other_provider(report, finding))
    sentence = VERDICTS[report.directml_verdict] + (f": {own}." if own else ".")
    if report.provider not in (None, "dml"):
        others = tally(finding for finding in report.findings if other_provider(report, finding))
        sentence += f" On {device_title(report)}: {others or 'no finding'}."
    return sentence


def stages(report: Report) -> str:
    """Which stages ran, and why the others did not."""
    ran, missed = ["Checked statically"], []
    words: dict[Stage, tuple[str, str]] = {
        "trace": ("traced on the CPU", "not traced"),
        "device": (f"run on {device_title(report) or 'a device'}", "not run on a device"),
    }
    why = {stage: report.stage_reasons.get(stage, "").rstrip(".") for stage in words}
    if why["trace"] == why["device"] and report.stages["trace"] == report.stages["device"]:
        why["trace"] = ""  # Say it once.
    for stage, (done, skipped) in words.items():
        reason = f" ({clip(why[stage], 500)})" if why[stage] else ""
        if report.stages[stage] == "skipped":
            missed.append(skipped + reason)
        else:
            ran.append(done if report.stages[stage] == "done" else f"partly {done}{reason}")
    if report.provider not in (None, "dml"):
        missed.append("not run on DirectML")
    return "; ".join(_listed(part) for part in (ran, missed) if part) + "."


def placement(report: Report) -> str:
    placed = Counter[str](node.placement for node in report.nodes)
    elsewhere = [
        f"{placed[where]:,} {words}"
        for where, words in (
            ("cpu", "falling back to the CPU"),
            ("none", "with no kernel"),
            ("cpu-shape", "of shape arithmetic"),
            ("folded", "folded"),
        )
        if placed[where]
    ]
    return (
        f"Predicted for onnxruntime {report.ort} ({report.target}): "
        f"{placed['dml']:,} of {count(len(report.nodes), 'node')} on DirectML, "
        f"in {count(report.partitions, 'partition')} with {count(report.crossings, 'CPU/GPU crossing')}; "
        + ", ".join([*elsewhere, f"{report.undecided:,} undecided."])
    )


def device(report: Report) -> str | None:
    if not report.provider:
        return None
    results = Counter[str](node.device for node in report.nodes)
    parts = [f"{count(results['passed'], 'node')} passed"] + [
        f"{results[result]:,} {words}"
        for result, words in (("failed", "failed"), ("on-cpu", "ran on the CPU"), ("not-run", "not run"))
        if results[result]
    ]
    return f"Measured on {device_title(report)}: {', '.join(parts)}."


def waived(gated: GatedReport) -> list[str]:
    lines = []
    for waiver, words in WAIVERS.items():
        if findings := [ruling.finding for ruling in gated.rulings if ruling.waiver == waiver]:
            rules = ", ".join(dict.fromkeys(finding.rule for finding in findings))
            lines.append(f"{words.capitalize()}: {tally(findings)} ({rules}).")
    return lines


def coverage(gated: GatedReport) -> list[str]:
    """The sentences after the verdict: what was checked, and what was not."""
    report = gated.report
    if report.error:
        return []
    return list(filter(None, [stages(report), placement(report), device(report), *waived(gated)]))


def summary_table(gated_reports: Sequence[GatedReport]) -> list[list[str]]:
    """A heading, and a row for each model."""
    others = {gated.report.provider for gated in gated_reports} - {None, "dml"}
    titles = [f"on {PROVIDER_TITLES[str(provider)]}" for provider in others]
    rows = [["model", "DirectML", "findings", *titles, "last stage", "gate"]]
    for gated in gated_reports:
        report = gated.report
        own = tally(finding for finding in report.findings if not other_provider(report, finding))
        row = [report.path, report.directml_verdict, own or "-"]
        if others:
            row.append(tally(f for f in report.findings if other_provider(report, f)) or "-")
        rows.append([*row, _last_stage(report), "pass" if gated.passed else "FAIL"])
    return rows


def _last_stage(report: Report) -> str:
    for stage in reversed(get_args(Stage)):
        if (state := report.stages[stage]) != "skipped":
            name: str = (device_title(report) or stage) if stage == "device" else stage
            return name if state == "done" else f"{name} (partial)"
    return "-"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
