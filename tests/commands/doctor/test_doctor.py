"""`doctor` on this machine, and on a simulated Windows PC. The simulation shows nothing about DirectML."""

import sys

import pytest
from commands.doctor.hardware import LAPTOP, SOFTWARE
from commands.explain.logs import FACTORY, core

BARE = {"has_provider": False}
not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="describes a machine without DirectML")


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
@pytest.mark.parametrize("flags", [["--provider", "dml"], ["--selftest"], ["--adapter", "warp"]])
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
    assert "--adapter warp: Basic Render Driver; a software adapter" in shown
    assert "--device-id 1: Big GPU, 8.0 GiB, driver 31.0.1.2" in shown
    assert "ok DirectML.dll 1.15.4" in shown
    assert "a trivial model ran correctly on Big GPU" in shown


@pytest.mark.parametrize(
    ("machine", "flags", "expected"),
    [
        ({"dll": "1.8.0"}, [], ["DirectML.dll 1.8.0", "too old", "--force-reinstall"]),
        ({"dll": "1.8.0", "machine": "ARM64"}, [], ["--force-reinstall onnxruntime-windowsml"]),
        ({"adapters": [SOFTWARE]}, [], ["there is no hardware GPU", "--adapter warp"]),
        ({"has_provider": False}, [], ["built without DirectML", "pip install onnxruntime-directml"]),
        ({**BARE, "machine": "ARM64"}, [], ["for win-amd64", "pip install onnxruntime-windowsml"]),
        ({**BARE, "machine": "ARM64", "interpreter": "win-arm64"}, [], ["pip install onnxruntime-windowsml"]),
        ({**BARE, "interpreter": "win32"}, [], ["Pass a 64-bit Python"]),
        ({}, ["--device-id", "2"], ["adapter 2 is a software adapter; pass --adapter warp"]),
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


@pytest.mark.slow
def test_an_old_dll_of_windows_explains_why_nothing_runs(run, pc):
    pc({"nodes": [], "at": "create", "error": core("887A0004", "", FACTORY)}, dll="1.6.0", folder="System32")
    shown = run("doctor")
    assert shown.code == 1, shown
    assert "DirectML.dll 1.6.0" in shown
    assert "System32" in shown
    assert "fails, with 887A0004 DXGI_ERROR_UNSUPPORTED" in shown


@pytest.mark.slow
def test_with_all_each_gpu_has_to_work(run, pc):
    pc(
        {"nodes": [], "device_id": "0", "at": "create", "error": core("887A0004", "", FACTORY)},
        adapters=LAPTOP,
    )
    shown = run("doctor", "--adapter", "all")
    assert shown.code == 3, shown
    assert "Big GPU, 8.0 GiB, driver 31.0.1.2; the fastest" in shown
    assert "Small GPU, 8.0 GiB, driver 31.0.1.2; C#, C++ and Node.js programs usually get this one" in shown
    assert "--adapter npu: Neural Unit" in shown
    assert "ran correctly on Big GPU (--device-id 1)" in shown
    assert "problem DirectML on Acme(R) Small GPU, even a trivial model fails" in shown


@pytest.mark.slow
def test_with_warp_a_missing_gpu_is_no_problem(run, pc):
    pc(adapters=[SOFTWARE])
    shown = run("doctor", "--adapter", "warp")
    assert shown.code == 0, shown
    assert "ran correctly on WARP (--adapter warp)" in shown


@pytest.mark.webgpu
def test_webgpu_is_never_shown_as_directml(run, webgpu):
    shown = run("doctor", "--provider", "webgpu", "--python", webgpu["python"])
    assert shown.code == 0, shown
    assert "ok WebGPU a trivial model ran correctly" in shown
    assert "says nothing about DirectML" in shown
