"""Decides which findings count, and the exit code. It never touches a verdict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from dmlcheck.gate.accepted import AcceptedFindings, Comparison
from dmlcheck.gate.patterns import PatternIndex
from dmlcheck.report import wording
from dmlcheck.report.gated import GatedFinding, GatedReport, Problem, Waiver
from dmlcheck.results import SEVERITIES, Finding, NodeRef, Report, Stage

FAIL_ON = (*SEVERITIES, "never")
_EXIT_CODES = {"unreadable": 2, "provider": 3, "require": 3, "max-cpu-nodes": 1}
_RENUMBERED = "the baseline has fewer such nodes, under other numbers, so the new one may be any of them"


class Ignore(NamedTuple):
    """One entry of `--ignore`."""

    rule: str
    node: str | None = None  # A name or a path, in which `*` and `?` are wildcards.

    @classmethod
    def parse(cls, text: str) -> list["Ignore"]:
        """`RULE`, `RULE,RULE` or `RULE:NODE`."""
        rules, colon, node = text.partition(":")
        return [cls(rule.strip(), node.strip() if colon else None) for rule in rules.split(",")]


class IgnoreList:
    """Many ignores, indexed so that a node is compared only with those that may name it."""

    def __init__(self, ignores: Iterable[Ignore]) -> None:
        unique = set(ignores)
        self._whole_rules = {rule for rule, pattern in unique if pattern is None}
        # To the index a bracket is a wildcard, which would hide the text between two of them.
        self._by_node = PatternIndex(
            (pattern.replace("[", "?"), (rule, pattern)) for rule, pattern in unique if pattern is not None
        )

    def covers(self, rule: str, node: NodeRef | None) -> bool:
        names = {node.path, node.name} - {""} if node else ()  # `RULE:` does not mean every unnamed node.
        return rule in self._whole_rules or any(
            fnmatchcase(name, pattern.replace("[", "[[]"))  # Brackets are common in names, and literal.
            for name in names
            for ignored, pattern in self._by_node.candidates(name)
            if ignored == rule
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Policy:
    """The gate's settings for one model."""

    fail_on: str = "error"
    ignore: tuple[IgnoreList, ...] = ()
    require: Stage | None = None
    max_cpu_nodes: int | None = None

    def apply(self, report: Report, accepted: AcceptedFindings | None = None) -> GatedReport:
        baseline = Comparison(accepted, report, self._ignores) if accepted else None
        findings = tuple(self._decide(finding, baseline) for finding in report.findings)
        return GatedReport(report, findings, tuple(self._problems(report)))

    def _ignores(self, rule: str, node: NodeRef | None) -> bool:
        return any(ignore.covers(rule, node) for ignore in self.ignore)

    def _decide(self, finding: Finding, baseline: Comparison | None) -> GatedFinding:
        def waiver(node: NodeRef | None) -> Waiver | None:
            if self._ignores(finding.rule, node):
                return "ignore"
            return "baseline" if baseline and baseline.covers(finding, node) else None

        waivers = [waiver(node) for node in finding.nodes or [None]]
        if all(waivers):
            return GatedFinding(finding, "baseline" if "baseline" in waivers else "ignore", blocks=False)
        new = [node for node, waived in zip(finding.nodes, waivers, strict=False) if not waived]
        notes = [f"ignored or in the baseline, except for {wording.location(new)}"] if any(waivers) else []
        if baseline and any(baseline.was_counted(finding, node) for node in new):
            notes.append(_RENUMBERED)
        # The new nodes' code comes first, since annotations go to the first line.
        lines = finding.locations
        locations = {**{node.path: lines[node.path] for node in new if node.path in lines}, **lines}
        finding = replace(finding, details=(*finding.details, *notes), locations=locations)
        blocks = self.fail_on != "never" and FAIL_ON.index(finding.severity) <= FAIL_ON.index(self.fail_on)
        return GatedFinding(finding, None, blocks)

    def _problems(self, report: Report) -> Iterator[Problem]:
        if report.error:
            yield Problem("unreadable", report.error)
            return
        if report.provider_error:
            yield Problem("provider", report.provider_error)
        if self.require and (state := report.stages[self.require]) != "done":
            what = f"the required {self.require} stage did not {'run' if state == 'skipped' else 'finish'}"
            why = report.stage_reasons.get(self.require)
            yield Problem("require", f"{what}: {why}" if why else what)
        if self.max_cpu_nodes is None:
            return
        worst = max(report.releases, key=lambda release: release.cpu_nodes)
        if worst.cpu_nodes > self.max_cpu_nodes:
            where = f" in onnxruntime {worst.ort}" if len(report.releases) > 1 else ""
            message = f"{wording.count(worst.cpu_nodes, 'node')} would fall back to the CPU{where}"
            yield Problem("max-cpu-nodes", f"{message}; --max-cpu-nodes allows {self.max_cpu_nodes}")


def exit_code(gated_reports: Sequence[GatedReport]) -> int:
    codes = {_EXIT_CODES[problem.kind] for gated in gated_reports for problem in gated.problems}
    codes |= {1 for gated in gated_reports if not gated.passed}
    return next((code for code in (2, 3, 1) if code in codes), 0)
