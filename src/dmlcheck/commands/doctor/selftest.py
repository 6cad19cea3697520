"""Tests each rule on a device, with an example that breaks it (trigger) and one that does not (twin)."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, Literal, NamedTuple

from dmlcheck.analysis.releases import parse_version
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.explain.parse import read_log
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.options import Options
from dmlcheck.results import AdapterReport, Report
from dmlcheck.rules import catalogue
from dmlcheck.rules.hardware import DEPEND_ON_THE_ADAPTER
from dmlcheck.rules.rule import Rule

Behaviour = Literal["passes", "throws", "crash", "hang", "wrong-result", "cpu-fallback", "not-run"]
Outcome = Literal["held", "refuted", "undecided", "other-release", "other-adapter"]
_TESTABLE = ("throws", "wrong-result", "cpu-fallback")
_FAULTS: Final = ("throws", "crash", "hang", "wrong-result")
# How DirectML refuses a node: with E_INVALIDARG, while it builds a kernel or a fused group.
_REFUSAL = 0x80070057
_REFUSING_FILES = {"MLOperatorAuthorImpl.cpp", "AbiCustomRegistry.cpp", "DmlGraphFusionHelper.cpp"}


class Seen(NamedTuple):
    """What the device did with one example."""

    behaviour: Behaviour
    detail: str = ""


class RuleTest(NamedTuple):
    """One prediction, and what the device did."""

    rule: str
    predicted: str  # What the trigger should do on DirectML in this release. The twin should pass.
    trigger: Seen
    twin: Seen
    outcome: Outcome


@dataclass(frozen=True)
class Selftest:
    """The result of `doctor --selftest` on one adapter."""

    provider: str  # The predictions are for DirectML. On another provider, the outcomes mean nothing.
    environment: Mapping[str, str]
    adapters: tuple[AdapterReport, ...]  # The one that was tested comes first.
    rows: tuple[RuleTest, ...]

    @property
    def outcomes(self) -> Counter[Outcome]:
        return Counter(row.outcome for row in self.rows)


def testable_rules() -> list[Rule]:
    """Those whose example needs no other target, and is small enough to run."""
    rules = (rule for rule in catalogue().values() if rule.effect in _TESTABLE)
    return [rule for rule in rules if rule.example and not rule.example.options.keys() & {"static", "target"}]


def selftest(options: Options, rules: Sequence[Rule] | None = None) -> list[Selftest]:
    """One result for each adapter that `options` name. Raises ProviderUnavailable if one does not work."""
    options = replace(options, provider="dml" if options.provider == "auto" else options.provider)
    rules = sorted(rules or testable_rules(), key=_may_lose_the_device)
    with Checker() as checker:
        if options.wanted_adapter != "all":
            return [_on_adapter(checker, options, rules)]
        results = [_on_adapter(checker, replace(options, adapter=None), rules)]
        for gpu in results[0].adapters[1:]:
            results.append(
                _on_adapter(checker, replace(options, adapter=None, device_id=gpu.device_id), rules)
            )
        return results


def _may_lose_the_device(rule: Rule) -> bool:
    """These go last. The other triggers are refused before they reach the GPU."""
    return rule.effect == "wrong-result" or rule.slug in DEPEND_ON_THE_ADAPTER


def _on_adapter(checker: Checker, options: Options, rules: Sequence[Rule]) -> Selftest:
    reports: list[tuple[Report, Report]] = []
    with tempfile.TemporaryDirectory(prefix="dmlcheck-") as folder:

        def check(rule: Rule, which: Literal["trigger", "twin"]) -> Report:
            assert rule.example
            path = Path(folder, f"{which}.onnxtxt")
            path.write_text(getattr(rule.example, which))
            return checker.check(str(path), replace(options, **rule.example.options))

        for rule in rules:
            trigger = check(rule, "trigger")
            if not reports and trigger.provider_error:
                raise ProviderUnavailable(trigger.provider_error)
            reports.append((trigger, check(rule, "twin")))
    rows = tuple(_row(rule, *pair) for rule, pair in zip(rules, reports, strict=True))
    return Selftest(options.provider, reports[0][0].environment, reports[0][0].adapters, rows)


def _row(rule: Rule, *reports: Report) -> RuleTest:
    trigger, twin = map(_seen, reports)
    applies = rule.releases.covers(parse_version(reports[0].ort or ""))
    outcome: Outcome = "undecided"
    # Another fault, or a twin that fails too, may have nothing to do with the rule.
    if twin.behaviour == "passes" and _shows(rule, trigger):
        outcome = "held" if applies else "refuted"
    elif trigger.behaviour == "passes" and not applies:
        outcome = "other-release"
    elif trigger.behaviour == "passes":
        outcome = "other-adapter" if rule.slug in DEPEND_ON_THE_ADAPTER else "refuted"
    return RuleTest(rule.slug, rule.effect if applies else "passes", trigger, twin, outcome)


def _shows(rule: Rule, seen: Seen) -> bool:
    """Whether this is the fault that the rule is about."""
    if seen.behaviour != "throws":
        return seen.behaviour == rule.effect
    refusals = (error for error in read_log(seen.detail).errors if error.code == _REFUSAL)
    return rule.effect == "throws" and any(_REFUSING_FILES & set(error.files[:1]) for error in refusals)


def _seen(report: Report) -> Seen:
    on_device = [finding for finding in report.findings if finding.stage == "device"]
    for finding in on_device:
        if finding.effect in _FAULTS:
            return Seen(finding.effect, "; ".join(finding.details))
    states = {node.device for node in report.nodes if node.placement not in ("folded", "cpu-shape")}
    if report.stages["device"] != "done" or "not-run" in states or not states:
        reasons = [finding.message for finding in on_device if finding.effect == "unchecked"]
        return Seen("not-run", report.stage_reasons.get("device") or "; ".join(reasons))
    return Seen("cpu-fallback" if "on-cpu" in states else "passes")
