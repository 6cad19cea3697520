"""--runtime under Wine: the real CPU build, and stand-ins that we compile. DirectML is never loaded here."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from commands.doctor.pe_files import binary
from support import ROOT, missing

pytestmark = pytest.mark.wine
SOURCES = Path(__file__).with_name("pretend_runtime")
COMPILER, RESOURCE_COMPILER = "x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-windres"
NATIVE = "app/runtimes/win-x64/native"


def compile_dll(path, source, *more, version="1,0,0"):
    path.parent.mkdir(parents=True, exist_ok=True)
    resource = path.with_suffix(".o")
    script = f"1 VERSIONINFO FILEVERSION {version},0 BEGIN END"
    subprocess.run([RESOURCE_COMPILER, "-O", "coff", "-o", resource], input=script, text=True, check=True)
    command = COMPILER, "-w", "-shared", "-o", path, "-x", "c", "-", "-x", "none", resource, *more
    subprocess.run(command, input=source, text=True, check=True)


def saying(text):
    return f'__declspec(dllexport) const char *which(void) {{ return "{text}"; }}'


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """The outcomes of one run of drive.py."""
    python = os.environ.get("DMLCHECK_TEST_WINDOWS_PYTHON") or missing("no Wine rig: see docs/testing.md")
    if not shutil.which(COMPILER):
        missing("no mingw-w64: see docs/testing.md")
    folder = tmp_path_factory.mktemp("libraries")
    for name in ("모델 é", "앱 é", "empty", "bare"):
        (folder / name).mkdir()
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[900] x) => (y) { y = Mul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(900, np.float32), "w"))
    onnx.save(model, folder / "모델 é/模型.onnx", save_as_external_data=True, location="重み.bin")
    real = Path(python).with_name("windows") / "Lib/site-packages/onnxruntime/capi/onnxruntime.dll"
    shutil.copy(real, folder / "앱 é")

    # A .NET build of 1.20, which loads the DirectML.dll beside the program, and not the one beside itself.
    compile_dll(folder / NATIVE / "onnxruntime.dll", (SOURCES / "runtime.c").read_text(), version="1,20,1")
    compile_dll(folder / NATIVE / "DirectML.dll", saying("beside the runtime"), version="1,8,0")
    compile_dll(folder / "app/DirectML.dll", saying("beside the program"), version="1,15,2")
    (folder / "app/app.deps.json").write_text("{}")
    shutil.copy(folder / NATIVE / "onnxruntime.dll", folder / "bare")

    (folder / "text.dll").write_text("<html>" * 40)
    (folder / "arm64.dll").write_bytes(binary("arm64", "1.24.4"))
    compile_dll(needed := folder / "elsewhere/needed.dll", saying("unused"))
    compile_dll(folder / "needy.dll", "char *which(void); char *f(void) { return which(); }", needed)

    env = {**os.environ, "PYTHONPATH": f"Z:{ROOT / 'src'}"}
    command = python, f"Z:{SOURCES / 'drive.py'}"
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    return json.loads(result.stdout.splitlines()[-1])


def test_the_cpu_build_runs_a_model_from_paths_outside_the_code_page(said):
    assert (said["앱 é"]["trace"], said["앱 é"]["onnxruntime"]) == ("done", "1.24.4")
    assert said["앱 é"]["runtime"].endswith("\\앱 é\\onnxruntime.dll")


def test_the_directml_dll_of_the_application_is_loaded_and_named(said):
    assert (said["app"]["device"], said["app"]["DirectML"]) == ("done", "1.15.2")
    assert said["app"]["DirectML.dll"].endswith("\\app\\DirectML.dll")
    assert {call.partition(":")[0] for call in said["calls"]} == {"beside the program"}


def test_directml_is_added_by_index_by_name_or_on_our_device(said):
    assert [call.partition(": ")[2] for call in said["calls"][-3:]] == [
        "by index 1",
        "by name DML device_id=1 disable_metacommands=true",
        "on device 7, queue 8",
    ]
    assert said["of the package"].endswith("\\package\\capi\\DirectML.dll")
    assert said["removed"].endswith("; it was removed")


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("text.dll", "text.dll is not a Windows binary"),
        ("arm64.dll", "arm64.dll is for arm64, and this Python is for x64; pass --python"),
        ("needy.dll", "needy.dll needs needed.dll, which Windows did not find"),
        ("app/DirectML.dll", "is a library, but not onnxruntime"),
        ("empty", "holds no onnxruntime library"),
        ("system", "this Windows has no onnxruntime.dll of its own"),
        ("no provider", "onnxruntime.dll is built without DirectML"),
        ("no DirectML.dll", "there is no DirectML.dll for"),
    ],
)
def test_each_refusal_has_its_message(said, case, words):
    assert words in said[case]
