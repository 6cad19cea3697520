"""What the text format shortens, and what it never does."""

import pytest
from report.samples import finding, gated, node, report

from dmlcheck.report import resources
from dmlcheck.report.formats import render
from dmlcheck.results import Cost, ReleaseReport


def fallback(path, cost=None, **changes):
    fields = {"rule": "cpu-fallback", "effect": "cpu-fallback", "severity": "warning"}
    return finding(path, message=f"{path} falls back", cost=cost, **fields, **changes)


def note(rule, effect, evidence="source"):
    return finding(rule=rule, severity="note", effect=effect, evidence=evidence)


def text(one, detail="normal", **policy):
    return render("text", gated(one, **policy), detail)


COSTLY = report(
    fallback("a", Cost(0.25, 3 * 2**20)), fallback("b", Cost(1e-5, 1024)), fallback("c", Cost(1e-5, 1024))
)


def test_trivial_fallbacks_share_one_line_after_the_costly_one():
    titles = [line for line in text(COSTLY).splitlines() if line.startswith("warning") or "cost:" in line]
    assert titles == [
        "warning[cpu-fallback]: a falls back",
        "   = cost: 250 ms on this CPU, and 3.0 MiB to copy between the CPU and the GPU",
        "warning[cpu-fallback]: 2 trivial fallbacks (MatMul): under 1 ms on this CPU, and 2.0 KiB to copy "
        "between the CPU and the GPU",
    ]


def test_verbose_and_a_failing_gate_show_each_fallback():
    for shown in (text(COSTLY, "verbose"), text(COSTLY, fail_on="warning")):
        assert "c falls back" in shown
        assert "trivial" not in shown


def test_the_fallbacks_of_other_releases_share_one_line():
    nodes = {"1.21": 2, "1.22": 2, "1.23": 3, "1.24": 1}
    one = report(
        fallback("a", releases=("1.21", "1.22")),
        fallback("b", releases=("1.23",)),
        fallback("c"),
        releases=tuple(ReleaseReport(ort, "at-risk", count, False) for ort, count in nodes.items()),
    )
    assert [line for line in text(one).splitlines() if line.startswith("warning")] == [
        "warning[cpu-fallback]: c falls back",
        "warning[cpu-fallback]: the nodes that fall back differ by release: 2 in 1.21-1.22, 3 in 1.23, 1 in 1.24",
    ]


def test_only_general_advice_is_counted_and_not_if_it_fails_the_gate():
    kept = note("gap", "unchecked"), note("seen", "advice", "observed"), note("risk", "wrong-result")
    one = report(note("general", "advice"), *kept)
    assert "-v also shows 1 note (general)." in text(one)
    assert "note[general]" not in text(one)
    assert all(f"note[{each.rule}]" in text(one) for each in kept)
    assert "note[general]" in text(one, "verbose")
    assert "note[general]" in text(one, fail_on="note")


def test_the_placement_is_left_out_only_where_it_needs_no_action():
    on_directml = (node("a"), node("b", 1, placement="cpu-shape"))
    healthy = report(note("general", "advice"), nodes=on_directml, inputs=("x float32[1]", "x float32[2]"))
    assert text(healthy).splitlines()[2:] == [
        "  Inputs: x float32[1]. -v also shows 1 note (general); the inputs of 1 more run."
    ]
    assert "Predicted placement" in text(healthy, "verbose")
    assert "Predicted placement" in text(report(finding("a"), nodes=on_directml))
    assert "1 unknown" in text(report(nodes=(node("a", placement="unknown"),)))


@pytest.mark.parametrize(("share", "shown"), [(0, "0%"), (0.001, "1%"), (0.999, "99%"), (1, "100%")])
def test_a_share_is_never_rounded_to_none_or_all(share, shown):
    assert resources.percent(share) == shown
