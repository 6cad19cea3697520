"""`doctor` on this machine, and on a simulated Windows PC. The simulation shows nothing about DirectML."""

import json
import os
import sys
from pathlib import Path

import pytest
from commands.doctor.pe_files import binary
from commands.explain.logs import FACTORY, core
from support import missing

from dmlcheck.rules import catalogue

GPU = {
    "device_id": 1,
    "name": "Big GPU",
    "vendor_id": 1,
    "memory": 2**33,
    "software": False,
    "driver": "31.0.1.2",
}
SOFTWARE = {**GPU, "device_id": 0, "name": "Basic Render Driver", "software": True}
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="describes a machine without DirectML")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder that the worker's Python searches first."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return tmp_path


@pytest.fixture
def pc(site):
    def simulate(*, dll="1.15.4", folder="capi", adapters=(SOFTWARE, GPU), has_provider=True, error=None):
        library = site / folder / "DirectML.dll"
        library.parent.mkdir()
        library.write_bytes(binary("x64", dll))
        facts = {"dll": str(library), "adapters": adapters, "has_provider": has_provider, "error": error}
        (site / "pc.json").write_text(json.dumps(facts))
        (site / "sitecustomize.py").write_bytes(Path(__file__).with_name("simulated_pc.py").read_bytes())

    return simulate


def install(site, name):
    metadata = site / f"{name.replace('-', '_')}-1.20.1.dist-info" / "METADATA"
    metadata.parent.mkdir()
    metadata.write_text(f"Name: {name}\nVersion: 1.20.1\n")


@not_on_windows
def test_a_machine_without_directml_has_no_problem(run, site):
    install(site, "onnxruntime-genai")
    shown = run("doctor")
    assert shown.code == 0, shown
    assert "note DirectML exists only on Windows" in shown
    assert "CPUExecutionProvider" in shown
    assert "onnxruntime-genai 1.20.1" in shown


@not_on_windows
@pytest.mark.parametrize("flags", [["--provider", "dml"], ["--selftest"]])
@pytest.mark.slow
def test_asking_for_directml_where_there_is_none_exits_3(run, flags):
    shown = run("doctor", *flags)
    assert shown.code == 3
    assert "Windows" in shown


def test_two_runtimes_are_a_problem(run, site):
    install(site, "onnxruntime-gpu")
    shown = run("doctor")
    assert shown.code == 1
    assert "overwrite each other's files" in shown
    assert "pip uninstall onnxruntime" in shown


def test_a_runtime_that_does_not_load_is_a_problem(run, site):
    (site / "onnxruntime.py").write_text("raise ImportError('DLL load failed while importing x')")
    shown = run("doctor")
    assert shown.code == 1
    assert "DLL load failed" in shown
    assert "Visual C++" in shown


def test_a_healthy_pc_shows_its_adapters_and_its_dll(run, pc):
    pc()
    shown = run("doctor")
    assert shown.code == 0, shown
    assert "--device-id 0: Basic Render Driver; a software adapter" in shown
    assert "--device-id 1: Big GPU, 8.0 GiB, driver 31.0.1.2" in shown
    assert "ok DirectML.dll 1.15.4" in shown
    assert "a trivial model ran correctly on Big GPU" in shown


@pytest.mark.parametrize(
    ("machine", "flags", "expected"),
    [
        ({"dll": "1.8.0"}, [], ["DirectML.dll 1.8.0", "too old", "--force-reinstall"]),
        (
            {"dll": "1.6.0", "folder": "System32", "error": core("887A0004", "", FACTORY)},
            [],
            ["DirectML.dll 1.6.0", "System32", "fails, with 887A0004 DXGI_ERROR_UNSUPPORTED"],
        ),
        ({"adapters": [SOFTWARE]}, [], ["there is no hardware GPU"]),
        ({"has_provider": False}, [], ["built without DirectML", "pip install onnxruntime-directml"]),
        ({}, ["--device-id", "7"], ["there is no adapter 7"]),
    ],
)
@pytest.mark.slow
def test_a_fault_of_the_pc_is_named_and_has_a_remedy(run, pc, machine, flags, expected):
    pc(**machine)
    shown = run("doctor", *flags)
    assert shown.code == 1, shown
    assert [words for words in (*expected, "help:") if words not in shown] == [], shown


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--python", "no-such-python"], "cannot start no-such-python"),
        (["--device-id", "-1"], "zero or more"),
        (["--app", ".", "--selftest"], "no other flag"),
    ],
)
def test_bad_usage_exits_2(run, flags, cause):
    shown = run("doctor", *flags)
    assert shown.code == 2
    assert cause in shown.stderr


@pytest.fixture
def only_rules(monkeypatch):
    """Shortens the selftest."""

    def choose(*slugs):
        monkeypatch.setattr(
            "dmlcheck.commands.doctor.selftest.testable_rules", lambda: [catalogue()[s] for s in slugs]
        )

    return choose


@pytest.mark.slow
def test_a_selftest_whose_predictions_hold_exits_0(run, pc, only_rules):
    pc()
    only_rules("gemm-without-bias")  # Fixed long ago, so it is predicted to pass.
    shown = run("doctor", "--selftest")
    assert shown.code == 0, shown
    assert "| gemm-without-bias | passes | passes | passes | yes |" in shown
    assert "Big GPU" in shown
    assert "31.0.1.2" in shown


@pytest.mark.slow
def test_a_prediction_that_does_not_hold_exits_1(run, pc, only_rules):
    pc()
    only_rules("gemm-without-bias", "matmul-rank")  # The simulated device has no faults.
    shown = run("doctor", "--selftest")
    assert shown.code == 1, shown
    assert "| matmul-rank | throws | passes | passes | NO |" in shown
    assert "1 of 2 predictions held, 1 did not" in shown


@pytest.fixture
def webgpu():
    python = os.environ.get("DMLCHECK_TEST_WEBGPU_PYTHON") or missing("no WebGPU rig")
    return "--provider", "webgpu", "--python", python


@pytest.mark.webgpu
def test_a_selftest_on_webgpu_tests_no_prediction(run, webgpu, only_rules):
    only_rules("matmul-rank")
    shown = run("doctor", "--selftest", *webgpu)
    assert shown.code == 0, shown
    assert "bad model on WebGPU" in shown
    assert "neither confirms nor refutes" in shown
    assert "held" not in shown


@pytest.mark.webgpu
def test_webgpu_is_never_shown_as_directml(run, webgpu):
    shown = run("doctor", *webgpu)
    assert shown.code == 0, shown
    assert "ok WebGPU a trivial model ran correctly" in shown
    assert "says nothing about DirectML" in shown
