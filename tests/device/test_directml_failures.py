"""Failures that only DirectML gives, injected into the real worker. None of this ran on DirectML."""

import pytest
from support import check_json, dmlcheck, findings, named, placements, text_model

from dmlcheck import ProviderUnavailable, check

pytestmark = pytest.mark.slow  # Each test starts workers of its own.

CORE = (
    r"D:\a\_work\1\s\onnxruntime\core\providers\dml\DmlExecutionProvider\src\MLOperatorAuthorImpl.cpp(2482)"
    r"\onnxruntime_pybind11_state.pyd!00007FF800001000: (caller: 00007FF800002000) Exception(3) tid(1a2b) "
)
INVALID = f"[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : Exception during initialization: {CORE}80070057 "
ENGLISH = INVALID + "The parameter is incorrect.\r\n"
REMOVED = f"[ONNXRuntimeError] : 1 : FAIL : {CORE}887A0005 The GPU device instance has been suspended."
CHAIN = "(float[n,8] x) => (y) { [a] p = Tanh(x) [b] q = Exp(p) [c] r = Sqrt(q) [d] y = Neg(r) }"


@pytest.fixture
def chain(tmp_path):
    return text_model(tmp_path, CHAIN)


def states(report):
    return {node.name: node.device for node in report.nodes}


def test_a_model_that_passes_whole_and_node_by_node_is_verified(inject, chain):
    sessions = inject()
    report = check(chain, device_id=1)
    assert (report.verdict, report.provider, report.stages["device"]) == ("verified", "dml", "done")
    assert set(states(report).values()) == {"passed"}
    assert {(s["mem_pattern"], s["options"]["device_id"]) for s in sessions()} == {(False, "1")}
    assert {(s["alone"], s["optimised"]) for s in sessions() if "b" in s["names"]} == {
        (True, False),
        (False, True),
    }


def test_the_adapter_is_always_named(inject, chain):
    sessions = inject()
    check(chain)
    assert all("device_id" in session["options"] for session in sessions())


def test_every_independent_fault_is_found_in_one_run_and_told_apart(inject, chain):
    inject(
        {"nodes": ["a"], "at": "create", "error": ENGLISH},
        {"nodes": ["b"], "at": "run", "crash": True},
        {"nodes": ["c"], "at": "run", "error": ENGLISH},
        {"nodes": ["d"], "scale": "nan"},
    )
    report = check(chain, provider="dml")
    assert {f.nodes[0].name: (f.rule, f.effect) for f in report.findings if f.severity == "error"} == {
        "a": ("device-create-error", "throws"),
        "b": ("device-crash", "crash"),
        "c": ("device-run-error", "throws"),
        "d": ("device-non-finite", "wrong-result"),
    }
    (refusal,) = findings(report, "device-create-error")
    assert "MLOperatorAuthorImpl.cpp(2482) 80070057 The parameter is incorrect." in refusal.details


@pytest.mark.parametrize("version", ["1.24.4", "1.20.1"])
@pytest.mark.parametrize(
    "fault",
    [
        {"error": INVALID + "参数错误。", "encoding": "gbk"},
        {"error": INVALID + "Paramètre incorrect.", "encoding": "cp1252"},
        {"error": ENGLISH, "plain": True},
    ],
    ids=["chinese", "french", "RuntimeError"],
)
def test_errors_that_make_the_constructor_retry_on_the_cpu_are_reported_with_their_code(
    inject, chain, version, fault
):
    inject({"nodes": ["b"], "at": "create", **fault}, pretend=version)
    report = check(chain)
    (finding,) = findings(report, "device-create-error")
    assert (finding.severity, named(report, severity="error")) == ("error", {"b"})
    assert "80070057" in finding.details[1]
    assert report.ort == version[:4]


def test_a_device_lost_on_the_whole_model_is_never_reduced(inject, chain):
    sessions = inject({"nodes": ["a", "d"], "at": "run", "error": REMOVED})
    report = check(chain)
    (finding,) = findings(report, "device-lost")
    assert (finding.nodes, set(states(report).values())) == ((), {"passed"})
    assert sum(not session["alone"] for session in sessions()) == 1


def test_a_broken_installation_is_not_blamed_on_a_node(inject, chain):
    inject({"nodes": [], "at": "create", "plain": True, "error": "dml_provider_factory.cc(1) 887A0004"})
    with pytest.raises(ProviderUnavailable, match=r"even a trivial model fails.*887A0004"):
        check(chain, provider="dml")
    report = check(chain)
    assert (report.verdict, report.provider, report.stages["device"]) == ("no-known-issue", None, "skipped")
    assert "887A0004" in report.stage_reasons["device"]


def test_a_node_that_throws_only_alone_is_a_warning(inject, chain):
    inject({"nodes": ["b"], "alone": True, "at": "run", "error": ENGLISH})
    report = check(chain)
    assert (report.verdict, named(report, "device-run-error", severity="warning")) == ("at-risk", {"b"})


def test_a_node_that_went_to_the_cpu_is_no_pass_and_corrects_the_prediction(inject, chain):
    refusal = (
        "assigned to the default CPU EP, but fallback to CPU EP has been explicitly disabled by the user."
    )
    inject({"nodes": ["c"], "alone": True, "at": "create", "error": refusal})
    report = check(chain)
    assert (states(report)["c"], placements(report)["c"], named(report, "cpu-fallback")) == (
        "on-cpu",
        "cpu",
        {"c"},
    )


def test_before_1_16_placement_is_proved_by_a_profile(inject, chain):
    inject(pretend="1.15.1")  # The profile tells the truth: the CPU did the work.
    with pytest.raises(ProviderUnavailable, match="trivial model"):
        check(chain, provider="dml")


RANK_5 = "(float[2,2,2,2,2] x) => (y) { [mix] y = MatMul(x, x) }"


def test_a_pass_on_directml_overrules_a_rule(inject, tmp_path):
    inject()
    report = check(text_model(tmp_path, RANK_5))
    assert (report.verdict, [f.rule for f in report.findings]) == ("verified", ["prediction-overruled"])


@pytest.mark.parametrize("options", [{"ort": "1.18"}, {"target": "npu"}])
def test_a_run_verifies_nothing_of_another_release_or_target(inject, chain, options):
    inject()
    assert check(chain, **options).verdict != "verified"


def test_a_prediction_that_comes_true_is_one_finding(inject, tmp_path):
    inject({"nodes": ["mix"], "at": "create", "error": ENGLISH})
    (finding,) = check(text_model(tmp_path, RANK_5)).findings
    assert (finding.rule, finding.stage, finding.evidence) == ("matmul-rank", "device", "observed")


def test_waiving_a_wrong_result_does_not_hide_a_crash_at_the_same_node(inject, tmp_path):
    inject({"nodes": ["ReverseSequence"], "at": "run", "crash": True})
    path = text_model(
        tmp_path, "(float[4,2,3] x) => (y) <int64[2] n={3,4}> { y = ReverseSequence(x, n) }", 13
    )
    code, report = check_json(path, "--provider", "dml", "--ignore", "reversesequence-extra-axes")
    assert (code, [f["rule"] for f in report["findings"] if f["effect"] == "crash"]) == (1, ["device-crash"])


def test_a_node_that_throws_only_alone_does_not_hide_a_wrong_result_of_the_whole_model(inject, chain):
    inject(
        {"nodes": ["b"], "alone": True, "at": "run", "error": ENGLISH}, {"nodes": ["a", "d"], "scale": "nan"}
    )
    (finding,) = findings(check(chain), "device-whole-model")
    assert (finding.severity, finding.effect) == ("error", "wrong-result")


@pytest.mark.parametrize(
    "where",
    [
        {"nodes": ["a", "d"], "at": "create"},
        {"nodes": ["a", "d"], "at": "run", "after_runs": 1},
        {"nodes": ["b"], "alone": True, "at": "run"},
        {"nodes": ["Max"], "at": "run"},
    ],
    ids=["whole model", "second run", "one node", "probe"],
)
def test_a_worker_that_is_killed_once_is_tried_again(inject, chain, tmp_path, where):
    inject({**where, "kill": True, "once": str(tmp_path / "struck")})
    code, report = check_json(chain, "--provider", "dml")
    assert (code, report["verdict"], (tmp_path / "struck").exists()) == (0, "verified", True)


def test_a_kill_that_repeats_is_an_error(inject, chain):
    inject({"nodes": ["b"], "at": "run", "kill": True})
    assert named(check(chain), "device-crash", severity="error") == {"b"}


def test_a_crash_that_does_not_repeat_gets_no_workaround(inject, chain, tmp_path):
    inject({"nodes": ["a", "d"], "at": "run", "crash": True, "once": str(tmp_path / "struck")})
    (finding,) = findings(check(chain), "device-whole-model")
    assert (finding.severity, finding.effect, len(finding.details)) == ("warning", "crash", 1)


def test_nodes_that_never_reach_directml_are_not_tried(inject, tmp_path):
    inject({"nodes": ["Sqrt"], "alone": True, "at": "create", "error": ENGLISH})
    graph = "(float[2] x) => (y) <float c={4}> { [folded] s = Sqrt(c) [use] y = Mul(x, s) }"
    report = check(text_model(tmp_path, graph))
    assert (report.verdict, states(report)) == ("verified", {"folded": "not-run", "use": "passed"})


def test_a_branch_that_never_ran_keeps_a_model_from_being_verified(inject, tmp_path):
    sessions = inject()
    graph = """(float[4] x) => (y) <float least={-1}> {
        [size] a = Abs(x) m = ReduceMax<keepdims=0>(a) c = Greater(m, least)
        y = If(c) <then_branch = t () => (u) { [taken] u = Neg(x) }, else_branch = e () => (v) { [not] v = Exp(x) }> }"""
    report = check(text_model(tmp_path, graph))
    assert (report.verdict, named(report, "not-reached")) == ("no-known-issue", {"not"})
    # The runtime does not fuse a graph that holds control flow, so its nodes are tried unfused.
    alone = {name: s["fused"] for s in sessions() if s["alone"] for name in s["names"]}
    assert (alone["size"], alone["taken"]) == (False, True)


def test_nan_against_nan_is_not_a_pass(inject, tmp_path):
    inject()
    report = check(text_model(tmp_path, "(float[4] x) => (y) { a = Abs(x) n = Neg(a) [root] y = Sqrt(n) }"))
    assert (report.verdict, states(report)["root"], named(report, "not-compared")) == (
        "at-risk",
        "not-run",
        {"root"},
    )


def test_without_directml_the_report_says_so_and_naming_it_exits_3(chain):
    import onnxruntime

    if "DmlExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this machine has DirectML")
    code, report = check_json(chain)
    assert (code, report["provider"], report["stages"]["device"]) == (0, None, "skipped")
    assert "not run on a device" in dmlcheck(chain).stdout
    result = dmlcheck(chain, "--provider", "dml")
    assert result.returncode == 3
    assert "has no DmlExecutionProvider" in result.stderr
