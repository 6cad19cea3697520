"""`--adapter` in a check, on the simulated PC. The simulation shows nothing about DirectML."""

import json

import pytest
from commands.doctor.hardware import GPU, INTEGRATED, LAPTOP, SOFTWARE, adapter
from commands.explain.logs import core
from support import named, text_model

import dmlcheck
from dmlcheck.rules import catalogue
from dmlcheck.runtime.worker import adapters, windows
from dmlcheck.runtime.worker.protocol import WorkerError

slow = pytest.mark.slow
BIGGER = adapter("Big GPU Ti", "gpu", 3)


@pytest.fixture
def model(tmp_path):
    return text_model(tmp_path, "(float[4] x) => (float[4] y) { [first] a = Tanh(x) [second] y = Neg(a) }")


@pytest.fixture
def choose(monkeypatch):
    def among(listed, wanted):
        monkeypatch.setattr(windows, "adapters", lambda with_npus: list(listed))
        return adapters.choose(wanted)

    return among


@pytest.mark.parametrize(
    ("wanted", "name", "not_tried"),
    [
        (None, "Big GPU", [0, 3]),
        (0, "Acme(R) Small GPU", [1, 3]),
        ("ACME  small", "Acme(R) Small GPU", [1, 3]),
        ("big gpu", "Big GPU", [0, 3]),
        ("ti", "Big GPU Ti", [1, 0]),
        ("npu", "Neural Unit", [1, 0, 3]),
        ("warp", "WARP", [1, 0, 3]),
    ],
)
def test_an_adapter_is_chosen_and_each_other_gpu_is_listed_once(choose, wanted, name, not_tried):
    chosen = choose([*LAPTOP, BIGGER, {**INTEGRATED, "device_id": 4}], wanted)
    assert (chosen["name"], [gpu["device_id"] for gpu in chosen["not_tried"]]) == (name, not_tried)


@pytest.mark.parametrize("wanted", [None, "all", 2, "basic", "npu"])
def test_only_its_own_name_chooses_warp(choose, wanted):
    with pytest.raises(WorkerError):
        choose([SOFTWARE], wanted)


@slow
def test_the_verdict_names_the_gpu_and_those_that_were_not_tried(run, pc, model):
    pc(adapters=LAPTOP)
    shown = run(model)
    assert "is verified on DirectML (onnxruntime 1.24.4, Big GPU)" in shown
    assert "Not tried: Acme(R) Small GPU (device 0). C#, C++ and Node.js programs usually get Acme" in shown


@slow
def test_with_all_each_finding_says_where_it_was_seen(run, pc, model, tmp_path):
    pc({"nodes": ["Neg"], "device_id": "0", "at": "run", "error": core()}, adapters=LAPTOP)
    shown = run(model, "--adapter", "ALL", "--also", f"json={tmp_path / 'out.json'}")
    assert shown.code == 1, shown
    assert "fails on DirectML (onnxruntime 1.24.4, Big GPU and Acme(R) Small GPU)" in shown
    assert "seen on Acme(R) Small GPU (device 0); it passes on Big GPU (device 1)" in shown
    assert "Not tried" not in shown
    (report,) = json.loads((tmp_path / "out.json").read_text())["models"]
    assert [node["device"] for node in report["nodes"]] == ["passed", "failed"]
    assert [(gpu["device_id"], gpu["tried"]) for gpu in report["adapters"]] == [(1, True), (0, True)]


@slow
def test_a_fault_of_both_gpus_is_one_finding_with_a_repro_for_each(run, pc, model, tmp_path):
    pc({"nodes": ["Neg"], "at": "run", "error": core()}, adapters=LAPTOP)
    shown = run(model, "--adapter", "all", "--repro", tmp_path / "repro")
    assert "seen on Big GPU (device 1) and Acme(R) Small GPU (device 0)" in shown
    assert (shown.flat.count("error["), shown.flat.count("repro: ")) == (1, 2), shown
    reports = [file.read_text() for file in sorted(tmp_path.glob("repro/*/report.md"))]
    assert sorted("Big GPU" in report for report in reports) == [False, True]


@slow
def test_with_all_a_gpu_that_does_not_open_prevents_verified(run, pc, model):
    pc({"nodes": [], "device_id": "0", "at": "create", "error": core("887A0004", "")}, adapters=LAPTOP)
    shown = run(model, "--adapter", "all")
    assert shown.code == 3, shown
    assert "verified" not in shown
    assert "on Acme(R) Small GPU (device 0), DirectML cannot be used" in shown


@slow
def test_the_limit_on_lost_devices_is_for_all_gpus_together(run, pc, model):
    sessions = pc({"nodes": ["Neg"], "at": "run", "error": core("887A0006", "")}, adapters=LAPTOP)
    shown = run(model, "--adapter", "all")
    assert shown.code == 1, shown
    assert {session["options"]["device_id"] for session in sessions()} == {"1"}
    assert "Not tried: Acme(R) Small GPU" in shown


@slow
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gpu", "matches several adapters: Big GPU (--device-id 1), Acme(R) Small GPU (--device-id 0);"),
        ("other", "matches no adapter; this machine has Big GPU (--device-id 1), Acme"),
    ],
)
def test_a_name_that_fits_no_single_adapter_gets_one_message(run, pc, model, tmp_path, name, message):
    pc(adapters=[GPU, INTEGRATED])
    second = text_model(tmp_path, "(float[4] x) => (float[4] y) { y = Neg(x) }", name="second")
    shown = run(model, second, "--adapter", name)
    assert (shown.code, shown.flat.count(message)) == (2, 1), shown


@slow
def test_without_a_gpu_warp_is_suggested_and_runs_only_on_request(run, pc, model):
    pc(adapters=[SOFTWARE])
    shown = run(model)
    assert shown.code == 0, shown
    assert "It was not run on a device" in shown
    assert "pass --adapter warp" in shown
    shown = run(model, "--adapter", "warp")
    assert "is verified on DirectML (onnxruntime 1.24.4, WARP)" in shown
    assert "It cannot show those of a GPU" in shown


@slow
@pytest.mark.parametrize(("element", "verdict"), [("float", "fails"), ("float16", "no-known-issue")])
def test_on_warp_wrong_values_count_only_outside_float16(pc, tmp_path, element, verdict):
    pc({"nodes": ["Tanh"], "scale": 2})
    path = text_model(tmp_path, f"({element}[4] x) => ({element}[4] y) {{ [bad] y = Tanh(x) }}")
    report = dmlcheck.check(path, adapter="warp")
    assert report.verdict == verdict
    assert named(report, "not-compared" if element == "float16" else "device-wrong-values") == {"bad"}


@slow
def test_on_warp_a_timeout_is_no_hang(pc, model):
    pc({"nodes": ["Neg"], "alone": True, "at": "run", "hang": 60})
    report = dmlcheck.check(model, adapter="warp", timeout=3)
    assert (report.verdict, report.stages["device"]) == ("no-known-issue", "partial")
    assert named(report, "not-compared") == {"second"}


@slow
@pytest.mark.parametrize(
    ("wanted", "rule"), [("warp", "float16-sum-overflow"), ("big", "prediction-overruled")]
)
def test_only_a_gpu_overrules_a_prediction_about_its_arithmetic(pc, tmp_path, wanted, rule):
    pc()
    path = tmp_path / "sum.onnxtxt"
    path.write_text(catalogue()["float16-sum-overflow"].example.trigger)
    assert [finding.rule for finding in dmlcheck.check(path, adapter=wanted).findings] == [rule]


@slow
def test_an_update_on_warp_keeps_what_a_gpu_recorded_in_the_baseline(run, pc, model, tmp_path):
    pc({"nodes": ["Neg"], "device_id": "1", "at": "run", "error": core()})
    baseline = "--baseline", tmp_path / "baseline.json"
    assert run(model).code == 1
    run(model, *baseline, "--update-baseline")
    run(model, *baseline, "--update-baseline", "--adapter", "warp")
    assert run(model, *baseline).code == 0
