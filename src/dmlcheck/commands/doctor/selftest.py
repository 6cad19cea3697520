"""Tests each rule on a device, with an example that breaks it (trigger) and one that does not (twin)."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, Literal, NamedTuple

from dmlcheck.analysis.releases import parse_version
from dmlcheck.commands.check.checker import Checker
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.options import Options
from dmlcheck.results import Report
from dmlcheck.rules import catalogue
from dmlcheck.rules.rule import Rule

Behaviour = Literal["passes", "throws", "crash", "hang", "wrong-result", "cpu-fallback", "not-run"]
_TESTABLE = ("throws", "wrong-result", "cpu-fallback")
_FAULTS: Final = ("throws", "crash", "hang", "wrong-result")


class RuleTest(NamedTuple):
    """One prediction, and what the device did."""

    rule: str
    predicted: str  # What the trigger should do on DirectML in this release. The twin should pass.
    trigger: Behaviour
    twin: Behaviour
    held: bool | None  # None if the device could not tell.
    detail: str


@dataclass(frozen=True)
class Selftest:
    """The result of `doctor --selftest`."""

    provider: str  # The predictions are for DirectML. On another provider, `held` says nothing of them.
    environment: Mapping[str, str]
    rows: tuple[RuleTest, ...]

    @property
    def refutes_a_rule(self) -> bool:
        return self.provider == "dml" and any(row.held is False for row in self.rows)


def testable_rules() -> list[Rule]:
    """Those whose example needs no other target, and is small enough to run."""
    rules = (rule for rule in catalogue().values() if rule.effect in _TESTABLE)
    return [rule for rule in rules if rule.example and not rule.example.options.keys() & {"static", "target"}]


def selftest(options: Options, rules: list[Rule] | None = None) -> Selftest:
    """Raises ProviderUnavailable if there is no device."""
    options = replace(options, provider="dml" if options.provider == "auto" else options.provider)
    rows: list[RuleTest] = []
    environment: Mapping[str, str] = {}
    with Checker() as checker, tempfile.TemporaryDirectory(prefix="dmlcheck-") as folder:
        for rule in rules or testable_rules():
            assert rule.example
            reports = []
            for name, text in (("trigger", rule.example.trigger), ("twin", rule.example.twin)):
                path = Path(folder, f"{name}.onnxtxt")
                path.write_text(text)
                reports.append(checker.check(str(path), replace(options, **rule.example.options)))
            if not rows and reports[0].provider_error:
                raise ProviderUnavailable(reports[0].provider_error)
            environment = environment or reports[0].environment
            applies = rule.releases.covers(parse_version(reports[0].ort or ""))
            rows.append(_row(rule, rule.effect if applies else "passes", *reports))
    return Selftest(options.provider, environment, tuple(rows))


def _row(rule: Rule, predicted: str, trigger: Report, twin: Report) -> RuleTest:
    (first, detail), (second, twin_detail) = _behaviour(trigger), _behaviour(twin)
    # Where a rule expects a fault, which kind it is often depends on what is known at load.
    matches = first == predicted or (first in _FAULTS and predicted in _FAULTS)
    fell_back = predicted != "cpu-fallback" and "cpu-fallback" in (first, second)
    held = None if fell_back or "not-run" in (first, second) else matches and second == "passes"
    return RuleTest(rule.slug, predicted, first, second, held, detail or twin_detail)


def _behaviour(report: Report) -> tuple[Behaviour, str]:
    for finding in report.findings:
        if finding.stage == "device" and finding.effect in _FAULTS:
            return finding.effect, "; ".join(finding.details)
    states = {node.device for node in report.nodes if node.placement != "folded"}
    if report.stages["device"] != "done" or "not-run" in states:
        return "not-run", report.stage_reasons.get("device", "")
    return ("cpu-fallback" if "on-cpu" in states else "passes"), ""
