"""Single nodes share sessions, and every fault is still found. The faults are injected."""

import pytest
from real_models import real_model
from support import findings, named, text_model

from dmlcheck import check

pytestmark = pytest.mark.slow  # Each test starts workers of its own.

INVALID = "MLOperatorAuthorImpl.cpp(2482) 80070057 The parameter is incorrect."
HUNG = "DmlCommandRecorder.cpp(371) 887A0006 The GPU will not respond to more commands."
COUNT = 40
LAST = f"add{COUNT - 1}"


@pytest.fixture
def alike(tmp_path):
    """Additions that differ only in their weights. Every other one takes an input in place of a weight."""
    weights = ", ".join(f"float[2] w{i}={{{i + 1}, 1}}" for i in range(1, COUNT, 2))
    nodes = " ".join(f"[add{i}] v{i + 1} = Add(v{i}, {f'w{i}' if i % 2 else 'v0'})" for i in range(COUNT))
    return text_model(tmp_path, f"(float[n,2] v0) => (v{COUNT}) <{weights}> {{ {nodes} }}")


def on_device(report):
    return [finding.rule for finding in report.findings if finding.stage == "device"]


def not_passed(report):
    return {node.name: node.device for node in report.nodes if node.device != "passed"}


def test_alike_nodes_share_sessions_in_which_none_reads_another_or_may_use_the_cpu(inject, alike):
    sessions = inject()
    assert check(alike).verdict == "verified"
    assert len(sessions()) <= COUNT / 4
    (whole,) = [session for session in sessions() if not session["alone"]]
    assert [session for session in sessions() if session["connected"] or session["optimised"]][1:] == [whole]


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ({"at": "create", "error": INVALID}, "device-create-error"),
        ({"at": "create", "error": INVALID, "constant": True}, "device-create-error"),
        ({"scale": 1.01, "constant": True}, "device-wrong-values"),
        ({"at": "run", "crash": True}, "device-crash"),
        ({"at": "run", "breaks": INVALID}, "device-run-error"),
    ],
    ids=["error", "error with a constant", "values with a constant", "crash", "broken device"],
)
def test_a_fault_in_the_last_of_many_alike_nodes_is_found(inject, alike, fault, rule):
    inject({"nodes": [LAST], **fault})
    report = check(alike, dims={"n": 3})
    assert (on_device(report), not_passed(report)) == ([rule], {LAST: "failed"})


def test_identical_nodes_that_go_to_the_cpu_are_refused_once(inject, tmp_path):
    refusal = "fallback to CPU EP has been explicitly disabled"
    refused = {"alone": True, "at": "create", "error": refusal}
    sessions = inject(*({"nodes": [f"add{i}"], **refused} for i in range(COUNT)))
    nodes = " ".join(f"[add{i}] v{i + 1} = Add(v{i}, v0)" for i in range(COUNT))
    graph = f"(float[2] v0) => (y) <float[2] w={{1, 2}}> {{ {nodes} [with_weight] y = Add(v{COUNT}, w) }}"
    assert not_passed(check(text_model(tmp_path, graph))) == {f"add{i}": "on-cpu" for i in range(COUNT)}
    assert len(sessions()) <= 5


def test_a_node_that_goes_to_the_cpu_takes_no_other_with_it(inject, alike):
    refusal = "fallback to CPU EP has been explicitly disabled"
    inject({"nodes": ["add17"], "alone": True, "at": "create", "error": refusal})
    assert not_passed(check(alike)) == {"add17": "on-cpu"}


@pytest.mark.parametrize(
    "where", [{}, {"alone": True}], ids=["first in the model", "first in a shared session"]
)
def test_a_lost_device_still_names_its_node(inject, alike, tmp_path, where):
    log = tmp_path / "losses"
    inject({"nodes": ["add30"], "at": "run", "error": HUNG, "log": str(log), **where})
    report = check(alike)
    assert (named(report, "device-lost"), len(on_device(report)), len(log.read_text().split())) == (
        {"add30"},
        1,
        2,
    )


@pytest.mark.parametrize(
    ("fault", "severity", "shown"),
    [
        ({"at": "run", "error": INVALID}, "note", "80070057"),
        ({"at": "run", "error": HUNG}, "warning", "887A0006"),
        ({"scale": 2}, "note", "add9"),
    ],
)
def test_what_only_a_shared_session_does_is_shown_and_blamed_on_no_node(
    inject, alike, fault, severity, shown
):
    inject({"nodes": ["add9"], "shared": True, **fault})
    report = check(alike, dims={"n": 3})
    (finding,) = findings(report, "device-shared-session")
    assert (not_passed(report), finding.severity, shown in finding.details[0]) == ({}, severity, True)


@pytest.mark.download
def test_minilm_takes_a_session_for_four_nodes_at_most(inject):
    sessions = inject()
    report = check(real_model("minilm"))
    assert report.verdict == "verified"
    assert len(sessions()) <= sum(node.device == "passed" for node in report.nodes) / 4
