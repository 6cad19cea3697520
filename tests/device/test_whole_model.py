"""When the whole model fails and every node passes."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from real_models import real_model
from support import findings, text_model

from dmlcheck import check
from dmlcheck.device.reduce import shrink

ERROR = "DmlGraphFusionHelper.cpp(576) 80070057 The parameter is incorrect."
CHAIN = (
    "(float[n,8] x) => (y) { [a] p = Tanh(x) [b] q = Exp(p) [c] r = Sqrt(q) [d] s = Sin(r) [e] y = Neg(s) }"
)


def the_finding(report):
    (finding,) = [finding for finding in report.findings if finding.severity != "note"]
    assert finding.rule == "device-whole-model"
    return finding, [node.name for node in finding.nodes], "\n".join(finding.details)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "spellings"),
    [
        (
            "fused",
            [
                "add_session_config_entry(",
                "AddSessionConfigEntry(",
                'AddConfigEntry("ep.dml.disable_graph_fusion',
            ],
        ),
        (
            "optimised",
            ["ort.GraphOptimizationLevel", "options.GraphOptimizationLevel", "SetGraphOptimizationLevel"],
        ),
        ("metacommands", ["Python: providers=", "C#: ", "C++: ", '"disable_metacommands": "true"']),
    ],
)
def test_the_setting_that_helps_is_spelled_for_each_language(inject, tmp_path, condition, spellings):
    inject({"nodes": ["b", "c"], condition: True, "at": "create", "error": ERROR})
    finding, names, details = the_finding(check(text_model(tmp_path, CHAIN)))
    assert (finding.severity, finding.effect, names) == ("error", "throws", ["b", "c"])
    assert all(spelling in details for spelling in spellings)


@pytest.mark.slow
def test_metacommands_off_keeps_the_adapter_that_was_tried(inject, tmp_path):
    inject({"nodes": ["b", "c"], "metacommands": True, "at": "create", "error": ERROR})
    _, _, details = the_finding(check(text_model(tmp_path, CHAIN), device_id=1))
    assert '{"device_id": "1", "disable_metacommands": "true"}' in details
    assert '{ ["device_id"] = "1", ["disable_metacommands"] = "true" }' in details
    assert '{{"device_id", "1"}, {"disable_metacommands", "true"}}' in details


@pytest.mark.slow
def test_a_setting_that_the_runtime_lacks_is_not_said_to_have_been_tried(inject, tmp_path):
    inject({"nodes": ["b", "c"], "at": "create", "error": ERROR}, pretend="1.16.3")
    _, _, details = the_finding(check(text_model(tmp_path, CHAIN)))
    assert "did not help: graph fusion off, graph optimisations off" in details
    assert "metacommands" not in details


@pytest.mark.slow
def test_a_fault_on_the_second_run_at_other_sizes_is_named_as_such(inject, tmp_path):
    inject({"nodes": ["d"], "at": "run", "after_runs": 1, "error": ERROR})
    finding, names, details = the_finding(check(text_model(tmp_path, CHAIN)))
    assert names == ["d"]
    assert "only on a later run" in details
    assert "new session" in finding.help


@pytest.mark.slow
def test_a_crash_of_a_group_is_reduced_through_new_workers(inject, tmp_path):
    inject({"nodes": ["b", "d"], "at": "run", "crash": True})
    finding, names, _ = the_finding(check(text_model(tmp_path, CHAIN)))
    assert (finding.effect, names) == ("crash", ["b", "d"])


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "severity"), [("1.5", "warning"), ("nan", "error")])
def test_drift_is_a_warning_and_new_nans_are_an_error(inject, tmp_path, scale, severity):
    inject({"nodes": ["a", "b"], "scale": scale})
    finding, names, _ = the_finding(check(text_model(tmp_path, CHAIN)))
    assert (finding.severity, finding.effect, names) == (severity, "wrong-result", ["a", "b"])


@pytest.mark.slow
def test_the_run_with_the_worst_difference_need_not_have_the_largest(inject, tmp_path):
    inject({"nodes": ["a", "b"], "scale": 1.5})
    for index, data in enumerate([np.full(8, 100, "f"), np.logspace(-3, 0, 8, dtype="f")]):
        (folder := tmp_path / "sets" / f"test_data_set_{index}").mkdir(parents=True)
        onnx.save_tensor(onnx.numpy_helper.from_array(data, "x"), folder / "input_0.pb")
    path = text_model(tmp_path, "(float[8] x) => (y) { [a] p = Abs(x) [b] y = Neg(p) }")
    assert the_finding(check(path, inputs=tmp_path / "sets"))[1] == ["a", "b"]


def test_a_reduction_keeps_to_the_same_failure(inject, tmp_path):
    inject(
        {"nodes": ["d", "e"], "at": "create", "error": ERROR},
        {"nodes": ["a", "b"], "at": "create", "error": "8007000E Not enough memory resources"},
    )
    assert the_finding(check(text_model(tmp_path, CHAIN)))[1] == ["d", "e"]


def test_a_group_inside_a_branch_is_found_there(inject, tmp_path):
    inject({"nodes": ["b", "c"], "at": "create", "error": ERROR})
    graph = """(float[8] x, bool go) => (y) { y = If(go) <
        then_branch = t () => (u) { [a] p = Tanh(x) [b] q = Exp(p) [c] r = Sqrt(q) [d] u = Neg(r) },
        else_branch = e () => (v) { v = Abs(x) }> }"""
    assert the_finding(check(text_model(tmp_path, graph)))[1] == ["b", "c"]


def test_shrinking_returns_its_best_so_far_when_time_runs_out():
    budget = iter([True, True, False])
    assert shrink(list(range(64)), lambda rest: 3 in rest, lambda: next(budget)) == (list(range(32)), False)


@pytest.mark.download
def test_a_fault_of_three_nodes_in_minilm_is_reduced_to_those_three(inject, tmp_path, monkeypatch):
    three = [f"/encoder/layer.3/attention/self/{name}" for name in ("Softmax", "MatMul_1", "Transpose_3")]
    inject({"nodes": three, "at": "create", "error": ERROR})
    from dmlcheck.commands.check.checker import Checker
    from dmlcheck.options import Options

    with Checker() as checker:
        options = Options(dims={"batch_size": 1, "sequence_length": 8}, repro=tmp_path / "repro", timeout=600)
        report = checker.check(str(real_model("minilm")), options)
    assert the_finding(report)[1] == three
    assert findings(report, "device-whole-model")[0].severity == "error"
    (folder,) = (tmp_path / "repro").iterdir()
    assert [node.name for node in onnx.load(folder / "model.onnx").graph.node] == three
    # There is no DirectML for the script to use, and it must not take that for the fault or for its absence.
    monkeypatch.delenv("PYTHONPATH")
    assert subprocess.run([sys.executable, folder / "repro.py"], capture_output=True).returncode == 2
