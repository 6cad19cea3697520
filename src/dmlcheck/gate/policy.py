"""Decides which findings count, and the exit code. It never touches a verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from dmlcheck.gate.baseline import AcceptedFindings
from dmlcheck.gate.patterns import PatternIndex
from dmlcheck.report import wording
from dmlcheck.report.gated import GatedFinding, GatedReport, Problem, Waiver
from dmlcheck.results import SEVERITIES, Finding, NodeRef, Report, Stage

FAIL_ON = (*SEVERITIES, "never")
_EXIT_CODES = {"unreadable": 2, "provider": 3, "require": 3, "max-cpu-nodes": 1}


class Ignore(NamedTuple):
    rule: str
    node: str | None = None  # A name or a path, in which `*` and `?` are wildcards.

    @classmethod
    def parse(cls, text: str) -> list["Ignore"]:
        """`RULE`, `RULE,RULE` or `RULE:NODE`."""
        rules, colon, node = text.partition(":")
        return [cls(rule.strip(), node.strip() if colon else None) for rule in rules.split(",")]

    def covers(self, rule: str, node: NodeRef | None) -> bool:
        if rule != self.rule or self.node is None:
            return rule == self.rule
        pattern = self.node.replace("[", "[[]")  # Brackets are common in names, so they are literal.
        return any(name == self.node or fnmatchcase(name, pattern) for name in _names(node))


class IgnoreList:
    """Many ignores, indexed so that a node is compared only with those that may name it."""

    def __init__(self, ignores: Iterable[Ignore]) -> None:
        unique = set(ignores)
        self._whole_rules = {ignore.rule for ignore in unique if ignore.node is None}
        # To the index a bracket is a wildcard, which would hide the text between two of them.
        self._by_node = PatternIndex(
            (ignore.node.replace("[", "?"), ignore) for ignore in unique if ignore.node is not None
        )

    def covers(self, rule: str, node: NodeRef | None) -> bool:
        return rule in self._whole_rules or any(
            ignore.covers(rule, node) for name in _names(node) for ignore in self._by_node.candidates(name)
        )


def _names(node: NodeRef | None) -> set[str]:
    """What an ignore may call the node. `RULE:` does not mean every node without a name."""
    return {node.path, node.name} - {""} if node else set()


@dataclass(frozen=True, kw_only=True)
class Policy:
    fail_on: str = "error"
    ignore: tuple[Ignore | IgnoreList, ...] = ()
    require: Stage | None = None
    max_cpu_nodes: int | None = None

    def judge(self, report: Report, known: AcceptedFindings | None = None) -> GatedReport:
        rulings = tuple(self._rule_on(report, finding, known) for finding in report.findings)
        return GatedReport(report, rulings, tuple(self._problems(report)))

    def _rule_on(self, report: Report, finding: Finding, known: AcceptedFindings | None) -> GatedFinding:
        def waiver(node: NodeRef | None) -> Waiver | None:
            if any(ignore.covers(finding.rule, node) for ignore in self.ignore):
                return "ignore"
            return "baseline" if known and known.covers(report, finding, node) else None

        waivers = [waiver(node) for node in finding.nodes or [None]]
        if all(waivers):
            return GatedFinding(finding, "baseline" if "baseline" in waivers else "ignore", blocks=False)
        if any(waivers):
            new = [node for node, waived in zip(finding.nodes, waivers, strict=True) if not waived]
            note = f"ignored or in the baseline, except for {wording.location(new)}"
            finding = replace(finding, details=(*finding.details, note))
        blocks = self.fail_on != "never" and FAIL_ON.index(finding.severity) <= FAIL_ON.index(self.fail_on)
        return GatedFinding(finding, None, blocks)

    def _problems(self, report: Report) -> Iterator[Problem]:
        if report.error:
            yield Problem("unreadable", report.error)
            return
        if report.provider_error:
            yield Problem("provider", report.provider_error)
        if self.require and (state := report.stages[self.require]) != "done":
            what = "did not run" if state == "skipped" else "did not finish"
            why = report.stage_reasons.get(self.require)
            yield Problem(
                "require", f"the required {self.require} stage {what}" + (f": {why}" if why else "")
            )
        on_cpu = sum(node.placement == "cpu" for node in report.nodes)
        if self.max_cpu_nodes is not None and on_cpu > self.max_cpu_nodes:
            nodes = wording.count(on_cpu, "node")
            yield Problem(
                "max-cpu-nodes", f"{nodes} would fall back to the CPU; max-cpu-nodes is {self.max_cpu_nodes}"
            )


def exit_code(gated_reports: Iterable[GatedReport]) -> int:
    codes = set()
    for gated in gated_reports:
        codes |= {_EXIT_CODES[problem.kind] for problem in gated.problems}
        codes |= {1 for each in gated.findings if each.blocks}
    return next((code for code in (2, 3, 1) if code in codes), 0)
