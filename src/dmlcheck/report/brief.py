"""Which findings a report for people shows in full, and the few lines that stand for the others."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from dmlcheck.analysis.releases import abbreviate
from dmlcheck.report import resources, wording
from dmlcheck.report.gated import GatedFinding, GatedReport
from dmlcheck.results import Cost, Finding, Report

_NAMED_OPERATORS = 6


class Brief(NamedTuple):
    """The findings of one model, by how much room each deserves. What fails the gate is always in full."""

    in_full: list[GatedFinding]
    trivial: list[GatedFinding]  # Fallbacks that cost next to nothing.
    in_other_releases: list[GatedFinding]  # Fallbacks that are not in the release of the placement.
    need_no_action: list[GatedFinding]

    @classmethod
    def of(cls, gated: GatedReport) -> "Brief":
        brief = cls([], [], [], [])
        fallbacks = sum(_is_fallback(finding) for finding in gated.unwaived)
        for each in gated.findings:
            finding, may_shrink = each.finding, not each.blocks and not each.waiver
            is_one_of_several = may_shrink and _is_fallback(finding) and fallbacks > 1
            if may_shrink and _needs_no_action(finding):
                brief.need_no_action.append(each)
            elif is_one_of_several and gated.report.ort not in finding.releases:
                brief.in_other_releases.append(each)
            elif is_one_of_several and finding.cost and finding.cost.is_trivial:
                brief.trivial.append(each)
            else:
                brief.in_full.append(each)
        return brief

    def fallback_lines(self, report: Report) -> Iterator[str]:
        """Each completes "warning[cpu-fallback]: "."""
        if self.trivial:
            yield _trivial([each.finding for each in self.trivial])
        if self.in_other_releases:
            yield _by_release(report)


def is_healthy(report: Report) -> bool:
    """No error, no warning, and every node is where it belongs. Such a model gets the fewest lines."""
    is_clean = all(finding.severity == "note" for finding in report.findings)
    return is_clean and all(node.placement in ("dml", "cpu-shape", "folded") for node in report.nodes)


def _is_fallback(finding: Finding) -> bool:
    return finding.effect == "cpu-fallback" and finding.severity == "warning"


def _needs_no_action(finding: Finding) -> bool:
    """General advice, which most models get. What a run showed, or left unchecked, is not."""
    is_advice = finding.effect in ("advice", "cpu-fallback") and finding.evidence != "observed"
    return is_advice and finding.severity == "note"


def _trivial(findings: Sequence[Finding]) -> str:
    costs = [finding.cost for finding in findings if finding.cost]
    total = Cost(sum(cost.cpu_seconds for cost in costs), sum(cost.bytes_crossed for cost in costs))
    nodes = {node.path: node.op for finding in findings for node in finding.nodes}
    ops = sorted(set(nodes.values()))
    listed = ", ".join(ops[:_NAMED_OPERATORS] + ["..."] * (len(ops) > _NAMED_OPERATORS))
    return f"{wording.count(len(nodes), 'trivial fallback')} ({listed}): {resources.cost(total)}"


def _by_release(report: Report) -> str:
    counts = (
        f"{count:,} in {abbreviate(release.ort for release in alike)}"
        for count, alike in groupby(report.releases, lambda release: release.cpu_nodes)
    )
    return f"the nodes that fall back differ by release: {', '.join(counts)}"
