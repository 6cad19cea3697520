"""Every rule against its own trigger and twin."""

import subprocess
import sys

import pytest
from support import ROOT, findings

from dmlcheck.analysis.releases import LAST_WHEEL, OLDEST, releases, spell
from dmlcheck.rules import catalogue

WITH_EXAMPLES = [rule for rule in catalogue().values() if rule.check_node or rule.check_model or rule.example]
# onnxruntime 1.24 cannot run these triggers on the CPU either.
CPU_FAILS_TOO = {"dft-inverse-onesided"}


def run(check, folder, rule, text, version=None):
    (folder / "example.onnxtxt").write_text(text)
    version = version or min(rule.releases.last or LAST_WHEEL, LAST_WHEEL)
    return check(folder / "example.onnxtxt", ort=spell(version), **rule.example.options)


@pytest.mark.parametrize("rule", WITH_EXAMPLES, ids=lambda rule: rule.slug)
def test_the_trigger_draws_the_finding_and_the_twin_does_not(check, tmp_path, rule):
    trigger, twin = (run(check, tmp_path, rule, text) for text in (rule.example.trigger, rule.example.twin))
    assert [(f.severity, f.effect) for f in findings(trigger, rule.slug)] == [(rule.severity, rule.effect)]
    assert [f.rule for f in twin.findings if f.severity != "note" or f.rule == rule.slug] == []
    if not rule.example.options.get("static"):
        assert twin.stages["trace"] == "done"
        assert trigger.stages["trace"] == "done" or rule.slug in CPU_FAILS_TOO


@pytest.mark.parametrize(
    "rule", [r for r in WITH_EXAMPLES if r.releases != (OLDEST, None)], ids=lambda r: r.slug
)
def test_a_rule_is_silent_outside_its_releases(check, tmp_path, rule):
    first, last = rule.releases
    outside = [(1, first[1] - 1)] * (first > OLDEST) + (
        [(1, last[1] + 1)] if last and last < releases()[-1].version else []
    )
    for version in outside:
        assert findings(run(check, tmp_path, rule, rule.example.trigger, version), rule.slug) == []


def test_the_rules_page_is_current():
    page = subprocess.run(
        [sys.executable, ROOT / "scripts" / "rules_page.py"], capture_output=True, check=True
    )
    current = (ROOT / "docs" / "rules.md").read_text("utf-8")
    assert page.stdout.decode().splitlines() == current.splitlines(), (
        "run: python scripts/rules_page.py > docs/rules.md"
    )
