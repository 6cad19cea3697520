"""The device stage on a real provider with real faults. These are WebGPU's faults, not DirectML's."""

import subprocess

import onnx
import pytest
import yaml
from real_models import real_model
from support import DATA, check_json, dmlcheck, named, text_model

import dmlcheck as api

pytestmark = pytest.mark.webgpu

FOLDER = DATA / "provider-faults"
EXPECTED = yaml.safe_load((FOLDER / "expected.yaml").read_text())["models"]
RULES = {
    "create_error": "device-create-error",
    "run_error": "device-run-error",
    "crash": "device-crash",
    "wrong_shape": "device-wrong-shape",
    "wrong_values": "device-wrong-values",
    "non_finite": "device-non-finite",
}
SMALL = {"batch_size": 2, "sequence_length": 8}


def flags(webgpu):
    return [word for key, value in webgpu.items() for word in (f"--{key}", value)]


def on_device(report):
    return [finding for finding in report.findings if finding.stage == "device"]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_faulty_model_gets_exactly_its_culprits_and_a_repro_that_shows_them(webgpu, tmp_path, name):
    code, report = check_json(FOLDER / name, *flags(webgpu), "--repro", tmp_path)
    seen = [
        (f["rule"], node["name"]) for f in report["findings"] if f["stage"] == "device" for node in f["nodes"]
    ]
    culprits = EXPECTED[name]["culprits"]
    assert seen == [(RULES[culprit["outcome"]], culprit["node"]) for culprit in culprits]
    assert (code, report["provider"]) == (1 if culprits else 0, "webgpu")
    assert report["verdict"] != "verified"
    assert [n["name"] for n in report["nodes"] if n["device"] == "on-cpu"] == EXPECTED[name].get("on_cpu", [])

    assert len(list(tmp_path.iterdir())) == len(culprits)
    for folder in tmp_path.iterdir():
        assert len(onnx.load(folder / "model.onnx").graph.node) == 1
        assert all(word in (folder / "report.md").read_text() for word in ("weights", "adapter", "driver"))
        shown = subprocess.run([webgpu["python"], "-I", folder / "repro.py"], capture_output=True, text=True)
        assert (shown.returncode, "FAULT" in shown.stdout + shown.stderr) == (1, True)
        # On a provider without the fault, the same script passes.
        script = (folder / "repro.py").read_text().replace("WebGpuExecutionProvider", "CPUExecutionProvider")
        (folder / "repro.py").write_text(script.replace("session.disable_cpu_ep_fallback", "unused"))
        assert subprocess.run([webgpu["python"], "-I", folder / "repro.py"]).returncode == 0


def test_a_repro_never_overwrites(webgpu, tmp_path):
    (tmp_path / "device-wrong-values-Slice").mkdir()
    (mine := tmp_path / "device-wrong-values-Slice" / "model.onnx").write_text("mine")
    result = dmlcheck(FOLDER / "slice-backwards.onnxtxt", *flags(webgpu), "--repro", tmp_path)
    assert (mine.read_text(), "contains weights" in result.stdout) == ("mine", True)
    assert (tmp_path / "device-wrong-values-Slice-2" / "repro.py").exists()


def test_a_webgpu_run_changes_nothing_that_is_said_of_directml(check, webgpu):
    for name in ("einsum-broadcast.onnxtxt", "slice-backwards.onnxtxt", "healthy.onnxtxt"):
        with_device, without = check(FOLDER / name, **webgpu), check(FOLDER / name)
        assert [f for f in with_device.findings if f.stage != "device"] == list(without.findings)
        assert with_device.directml_verdict == without.verdict
        assert [n.placement for n in with_device.nodes] == [n.placement for n in without.nodes]


def test_faults_in_a_loop_a_function_and_after_a_crash_are_all_found(check, webgpu, tmp_path):
    graph = """(float[3,0] a, float[0,4] b, float[4,5] x, float[2,1] g, float[2,3] h) => (y, z, w)
        <int64 n={3}, int64[1] zero={0}, int64[1] one={1}, int64[1] three={3}, int64[1] back={-1}> {
        [crash] y = MatMul(a, b)
        z = Loop(n, "") <body = body (int64 i, bool go) => (bool more, float[4,3] part) {
            more = Identity(go) [backwards] part = Slice(x, three, zero, one, back) }>
        [call] w = local.Gain(g, h) }
        <domain: "local", opset_import: ["": 17]>
        Gain (p, q) => (r) { [inner] r = Einsum<equation="ij,ij->ij">(p, q) }"""
    report = check(text_model(tmp_path, graph, domains=', "local": 1'), **webgpu)
    assert {(f.rule, f.nodes[0].path) for f in on_device(report)} == {
        ("device-crash", "crash"),
        ("device-wrong-values", "Loop(z)/body/backwards"),
        ("device-wrong-shape", "call/inner"),
    }


def test_ties_cancellation_and_quantisation_raise_no_finding(check, webgpu, tmp_path):
    graph = """(float[16,512] x) => (mean, best, top, where, q) <int64[1] k={8}, float scale={0.5}> {
        m = ReduceMean<axes=[1]>(x) centred = Sub(x, m) [cancels] mean = ReduceMean<axes=[1]>(centred)
        ties = Floor(x) best = ArgMax<axis=1>(ties) top, where = TopK(ties, k) q = QuantizeLinear(x, scale) }"""
    report = check(text_model(tmp_path, graph), **webgpu)
    assert on_device(report) == []
    assert [node.device for node in report.nodes if node.name == "cancels"] == ["passed"]


@pytest.mark.download
@pytest.mark.parametrize("name", ["minilm", "minilm-float16"])
def test_minilm_raises_no_false_finding(check, webgpu, name):
    report = check(real_model(name), **webgpu)
    assert (on_device(report), report.stages["device"]) == ([], "done")
    assert sum(node.device == "passed" for node in report.nodes) > 350


@pytest.mark.download
@pytest.mark.parametrize("name", ["minilm", "minilm-float16"])
def test_nodes_of_minilm_that_are_one_percent_off_are_caught(inject, webgpu, name):
    planted = {
        "/encoder/layer.1/attention/self/Add",  # Holds the mask, so its largest value says nothing.
        "/encoder/layer.2/attention/self/Softmax",
        "/encoder/layer.3/intermediate/intermediate_act_fn/Erf",
        "/encoder/layer.4/output/dense/MatMul",
        "/encoder/layer.5/output/LayerNorm/Sqrt",
    }
    inject(*({"nodes": [node], "alone": True, "scale": 1.01} for node in planted), pretend=None)
    report = api.check(real_model(name), dims=SMALL, **webgpu)
    assert named(report, stage="device") == named(report, "device-wrong-values", severity="error") == planted
