"""What a real device does beyond failing: it stays broken, compiles slowly, is lost, and has its own kernels.

All of it is injected into the real worker. None of this ran on DirectML.
"""

import json
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from support import check_json, dmlcheck, findings, named, text_model

from dmlcheck import check
from dmlcheck.runtime import resets

pytestmark = pytest.mark.slow  # Each test starts workers of its own.

INVALID = "MLOperatorAuthorImpl.cpp(2482) 80070057 The parameter is incorrect."
NO_MEMORY = "DmlCommandRecorder.cpp(342) 8007000E Not enough memory resources are available."
STUCK = "DmlCommandRecorder.cpp(342) 80004005 Unspecified error"
HUNG = "DmlCommandRecorder.cpp(371) 887A0006 The GPU will not respond to more commands."
CHAIN = "(float[2,8] x) => (y) { [a] p = Tanh(x) [b] q = Exp(p) [c] r = Sqrt(q) [d] y = Neg(r) }"
ONLY_C_FAILS = {"a": "passed", "b": "passed", "c": "failed", "d": "passed"}
CONTRIB = ', "com.microsoft": 1'


@pytest.fixture
def chain(tmp_path):
    return text_model(tmp_path, CHAIN)


@pytest.fixture
def losses(tmp_path):
    """A fault that loses the device, and a function that counts how often it did."""
    log = tmp_path / "losses"
    return {"at": "run", "error": HUNG, "log": str(log)}, lambda: len(log.read_text().split())


def states(report):
    return {node.name: node.device for node in report.nodes}


def errors(report):
    """Of a report in JSON."""
    found = [finding for finding in report["findings"] if finding["severity"] == "error"]
    return [(finding["rule"], [node["name"] for node in finding["nodes"]]) for finding in found]


@pytest.mark.parametrize(("own", "shown"), [({"error": NO_MEMORY}, "8007000E"), ({}, "80004005")])
def test_a_device_that_stays_broken_is_replaced_and_only_the_node_that_broke_it_is_blamed(
    inject, chain, own, shown
):
    sessions = inject({"nodes": ["c"], "at": "run", "breaks": STUCK, **own})
    report = check(chain)
    (finding,) = report.findings
    assert (states(report), finding.rule, finding.severity) == (ONLY_C_FAILS, "device-run-error", "error")
    assert shown in finding.details[1]
    assert len({session["pid"] for session in sessions()}) == 3


def test_an_error_that_leaves_the_device_sound_costs_no_new_worker(inject, chain):
    sessions = inject({"nodes": ["c"], "at": "run", "error": INVALID})
    assert states(check(chain)) == ONLY_C_FAILS
    assert len({session["pid"] for session in sessions()}) == 1


def test_the_workarounds_and_the_reduction_get_a_sound_device(inject, chain):
    inject({"nodes": ["b", "c"], "fused": True, "at": "run", "error": NO_MEMORY, "breaks": STUCK})
    (finding,) = check(chain).findings
    assert [node.name for node in finding.nodes] == ["b", "c"]
    assert "graph fusion off" in finding.help


def test_the_whole_models_error_is_shown_when_a_node_fails_with_another(inject, chain):
    inject(
        {"nodes": ["a", "d"], "at": "create", "error": NO_MEMORY},
        {"nodes": ["c"], "at": "run", "error": INVALID},
    )
    (finding,) = check(chain).findings
    assert all(code in " ".join(finding.details) for code in ("8007000E", "80070057"))


def only_on_device(folder, op):
    """The CPU has no kernel for BiasAdd, which has a reference, nor for GemmFastGelu, which has none."""
    inputs = {"BiasAdd": "p, bias, p", "GemmFastGelu": "p, p"}[op]
    graph = f"""(float[1,320,320] x, float[320] bias) => (y) <float[1,320,320] q> {{
        [a] p = Tanh(x) [own] q = com.microsoft.{op}({inputs}) [d] y = Neg(q) }}"""
    return text_model(folder, graph, domains=CONTRIB)


@pytest.mark.parametrize("op", ["BiasAdd", "GemmFastGelu"])
def test_an_error_of_a_kernel_that_the_cpu_lacks_is_an_error(inject, tmp_path, op):
    inject({"nodes": [op], "at": "create", "error": INVALID})
    code, report = check_json(only_on_device(tmp_path, op))
    (finding,) = [f for f in report["findings"] if f["rule"] == "device-create-error"]
    assert (code, finding["severity"], finding["nodes"][0]["name"]) == (1, "error", "own")
    assert "80070057" in finding["details"][1]
    assert not any("--inputs" in f["help"] for f in report["findings"])


def test_a_node_that_only_the_device_runs_is_not_compared_and_later_nodes_are(inject, tmp_path):
    inject({"nodes": ["GemmFastGelu"], "has_kernel": True})
    report = check(only_on_device(tmp_path, "GemmFastGelu"))
    assert states(report) == {"a": "passed", "own": "not-run", "d": "passed"}
    (finding,) = findings(report, "not-compared")
    assert ([node.name for node in finding.nodes], "--inputs" in finding.help) == (["own"], False)
    assert (report.stages["trace"], report.stages["device"]) == ("partial", "done")


def test_a_node_with_a_reference_is_compared_with_it_also_in_the_repro(inject, tmp_path):
    inject({"nodes": ["BiasAdd"], "has_kernel": True})  # It adds nothing.
    code, report = check_json(only_on_device(tmp_path, "BiasAdd"), "--repro", tmp_path / "repro")
    assert (code, errors(report)) == (1, [("device-wrong-values", ["own"])])
    reference = onnx.load(tmp_path / "repro" / "device-wrong-values-BiasAdd" / "reference.onnx")
    assert {node.op_type for node in reference.graph.node} == {"Add"}


def test_an_invalid_model_excuses_the_device_and_its_error_is_still_shown(inject, tmp_path):
    inject({"nodes": ["Add"], "at": "create", "error": INVALID})
    report = check(text_model(tmp_path, "(float[2] x, float[3] z) => (y) { y = Add(x, z) }"))
    (finding,) = [finding for finding in report.findings if finding.stage == "device"]
    assert (finding.rule, "80070057" in finding.details[1]) == ("not-compared", True)


ATTENTION = """(float[1,{new},32] q, float[1,{new},16] k, float[1,{new},16] v,
        float[1,1,{room},16] past_key, float[1,1,{room},16] past_value) => (y, key, value)
    <int32[1] last={{{last}}}, int32 total={{{total}}}> {{
    [attend] a, key, value = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(
        q, k, v, past_key, past_value, last, total) [after] y = Neg(a) }}"""


def attention(folder, new, past, room):
    graph = ATTENTION.format(new=new, room=room, last=past + new - 1, total=past + new)
    return text_model(folder, graph, domains=CONTRIB)


def test_attention_to_a_past_is_not_compared(inject, tmp_path):
    inject({"nodes": ["attend"], "zeroes": ["past"]})
    report = check(attention(tmp_path, new=1, past=3, room=3))
    (finding,) = [finding for finding in report.findings if finding.stage == "device"]
    assert (finding.rule, "one buffer" in finding.help) == ("not-compared", True)
    assert states(report) == {"attend": "not-run", "after": "passed"}
    assert (report.verdict, named(report, "attention-past-buffer")) == ("at-risk", {"attend"})


@pytest.mark.parametrize(("scale", "state"), [(1, "passed"), (2, "failed")])
def test_attention_without_a_past_is_compared(inject, tmp_path, scale, state):
    inject({"nodes": ["attend"], "zeroes": ["past"], "scale": scale})
    assert states(check(attention(tmp_path, new=4, past=0, room=8)))["attend"] == state


def test_a_cpu_that_saturates_is_not_the_reference(inject, tmp_path):
    weights = ",".join(map(str, np.random.default_rng(0).integers(-128, 128, 64)))
    graph = (
        f"(uint8[4,8] x) => (y) <int8[8,8] w={{{weights}}}> {{ [mul] p = MatMulInteger(x, w) y = Neg(p) }}"
    )
    inject({"nodes": ["none"], "saturates": True})
    assert check(text_model(tmp_path, graph)).verdict == "verified"


def test_compiling_for_longer_than_the_timeout_is_no_hang(inject, chain):
    inject({"nodes": ["a", "d"], "at": "create", "hang": 5})
    code, report = check_json(chain, "--timeout", 3)
    assert (code, report["verdict"]) == (0, "verified")


def test_compiling_that_does_not_end_is_a_warning_and_fusion_off_is_tried(inject, chain):
    inject({"nodes": ["a", "d"], "fused": True, "at": "create", "hang": 600})
    report = check(chain, timeout=2)
    (finding,) = report.findings
    assert (finding.rule, finding.severity) == ("device-slow-compilation", "warning")
    assert (set(states(report).values()), "graph fusion off" in finding.help) == ({"passed"}, True)


@pytest.mark.parametrize("late", [False, True], ids=["at once", "after the run"])
def test_a_lost_device_ends_with_a_named_node_after_two_losses(inject, chain, tmp_path, losses, late):
    fault, count = losses
    if late:
        fault["breaks"] = fault.pop("error")
    inject({"nodes": ["b"], **fault})
    result = dmlcheck(chain, text_model(tmp_path, CHAIN, name="second"), "--format", "json")
    first, second = json.loads(result.stdout)["models"]
    assert (errors(first), count()) == ([("device-lost", ["b"])], 2)
    assert [node["device"] for node in first["nodes"]] == ["passed", "failed", "not-run", "not-run"]
    assert (first["stages"]["device"], second["stages"]["device"]) == ("partial", "skipped")


def test_after_one_loss_the_next_model_has_its_nodes_run_first(inject, chain, tmp_path, losses):
    fault, count = losses
    inject({"nodes": ["a", "d"], **fault}, {"nodes": ["late"], **fault})
    healthy = text_model(tmp_path, "(float[2] x) => (y) { y = Abs(x) }", name="healthy")
    faulty = text_model(tmp_path, "(float[2] x) => (y) { p = Abs(x) [late] y = Neg(p) }", name="faulty")
    reports = json.loads(dmlcheck(chain, healthy, faulty, "--format", "json").stdout)["models"]
    assert [errors(report) for report in reports] == [[("device-lost", [])], [], [("device-lost", ["late"])]]
    assert (reports[1]["verdict"], count()) == ("verified", 2)


def test_a_hang_counts_as_a_loss(inject, chain):
    sessions = inject(
        {"nodes": ["b"], "alone": True, "at": "run", "hang": 600},
        {"nodes": ["c"], "alone": True, "at": "run", "error": HUNG},
    )
    report = check(chain, timeout=2)
    assert (named(report, "device-hang", severity="error"), named(report, "device-lost")) == ({"b"}, {"c"})
    assert sessions()[-1]["names"] == ["Sqrt", "c"]


def test_calls_from_python_wait_before_a_fifth_loss_in_a_minute(inject, chain, losses, monkeypatch):
    fault, count = losses
    inject({"nodes": ["c"], **fault})
    waits = []
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda seconds: waits.append((count(), seconds)))
    monkeypatch.setattr(resets, "time", clock)
    for _ in range(3):
        assert named(check(chain), "device-lost") == {"c"}
    assert waits[0] == (4, 60)
