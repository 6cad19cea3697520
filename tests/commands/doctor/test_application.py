"""`doctor --app` on output folders that the tests build."""

import pytest
from commands.doctor.pe_files import binary

WITH_DML = ("OrtGetApiBase", "OrtSessionOptionsAppendExecutionProvider_DML")
HEALTHY = {
    "app.exe": binary(),
    "onnxruntime.dll": binary("x64", "1.20.1", exports=WITH_DML),
    "DirectML.dll": binary("x64", "1.15.2"),
}
ANY_CPU, PREFER_32_BIT = binary("x86", dotnet_flags=0x1), binary("x86", dotnet_flags=0x20003)
X86_DLLS = {"onnxruntime.dll": binary("x86", "1.20.1"), "DirectML.dll": binary("x86", "1.15.2")}
NESTED_RUNTIME = {
    "onnxruntime.dll": None,
    "runtimes/win-arm64/native/onnxruntime.dll": binary("arm64", "1.20.1"),
    "runtimes/win-x64/native/onnxruntime.dll": HEALTHY["onnxruntime.dll"],
}
NATIVE = "runtimes/win-x64/native"
NEW, OLD = binary("x64", "1.15.4"), binary("x64", "1.8.0")


def packaged(release, *, beside_runtime, beside_program):
    """A .NET build whose runtime is under runtimes/, with a DirectML.dll in either place."""
    return {
        "onnxruntime.dll": None,
        "app.deps.json": b"{}",
        f"{NATIVE}/onnxruntime.dll": binary("x64", release, exports=WITH_DML),
        f"{NATIVE}/DirectML.dll": beside_runtime,
        "DirectML.dll": beside_program,
    }


@pytest.fixture
def doctor(run, tmp_path):
    """Examines a healthy folder with some files replaced, or removed by None."""

    def invoke(changes, target=""):
        for name, contents in (HEALTHY | changes).items():
            if contents is not None:
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_bytes(contents)
        return run("doctor", "--app", tmp_path / target)

    return invoke


# fmt: off
FINE = {
    "healthy": ({}, "ok onnxruntime.dll 1.20.1, x64 ok DirectML.dll 1.15.2, x64 No problem found."),
    "newer DirectML": ({"DirectML.dll": binary("x64", "1.15.4")}, "ok DirectML.dll 1.15.4"),
    "a patch behind": ({"DirectML.dll": binary("x64", "1.15.1")}, "note DirectML.dll 1.15.1"),
    "an old pair": ({"onnxruntime.dll": binary("x64", "1.12.1"), "DirectML.dll": binary("x64", "1.9.0")},
                    "1.9.0"),
    "other case": ({"DirectML.dll": None, "directml.DLL": HEALTHY["DirectML.dll"]}, "ok DirectML.dll"),
    "Any CPU with the DLLs copied": ({"app.exe": ANY_CPU}, "app.exe (Any CPU)"),
    "all 32-bit": ({"app.exe": binary("x86"), **X86_DLLS}, "1.15.2, x86"),
    "a 32-bit uninstaller": ({"a_uninstall.exe": binary("x86")}, "No problem"),
    "a plug-in without a program": ({"app.exe": None}, "no .exe here"),
    ".NET finds the runtime itself": ({**NESTED_RUNTIME, "app.deps.json": b"{}"}, "at runtimes/win-x64"),
    "1.21 looks beside itself": (packaged("1.21.0", beside_runtime=NEW, beside_program=None),
                                 f"ok DirectML.dll 1.15.4, x64, at {NATIVE}"),
    "1.21 looks beside the program next": (packaged("1.21.0", beside_runtime=None, beside_program=NEW),
                                           "ok DirectML.dll 1.15.4, x64 No problem"),
    "1.20 ignores an old copy beside itself": (packaged("1.20.1", beside_runtime=OLD, beside_program=NEW),
                                               f"note DirectML.dll 1.8.0, at {NATIVE}"),
    "the runtime that .deps.json lists wins": (
        {**NESTED_RUNTIME, "onnxruntime.dll": binary("x64", "1.17.1", exports=WITH_DML[:1]),
         "app.deps.json": f'{{"{NATIVE}/onnxruntime.dll": {{}}}}'.encode()},
        "note onnxruntime.dll 1.17.1, at onnxruntime.dll; the program does not load"),
    "the C# package finds the runtime itself": (
        {**NESTED_RUNTIME, "Microsoft.ML.OnnxRuntime.dll": b"SetDllImportResolver"}, f"at {NATIVE}"),
    "a date for a patch": ({"onnxruntime.dll": binary("x64", "1.20.24", text="1.20.20241119.4")},
                           "1.20, x64"),
    "a version in text": ({"DirectML.dll": binary("x64", "1.15.0", text="1.15.4+241025")}, "1.15.4, x64"),
    "no version": ({"DirectML.dll": binary("x64")}, "1 item could not be checked"),
    "a runtime older than the table": ({"onnxruntime.dll": binary("x64", "1.8.0")}, "unknown DirectML.dll"),
}
BROKEN = {
    "missing": ({"DirectML.dll": None}, "DirectML.dll missing", "Microsoft.AI.DirectML 1.15.2"),
    "no runtime": ({"onnxruntime.dll": None}, "onnxruntime.dll missing"),
    "too old": ({"DirectML.dll": binary("x64", "1.9.0")}, "too old: onnxruntime 1.20 needs 1.15.2",
                "80070057"),
    "too old to start": ({"DirectML.dll": binary("x64", "1.6.0")}, "too old", "887A0004"),
    "1.12 starts with any": (
        {"onnxruntime.dll": binary("x64", "1.12.1"), "DirectML.dll": binary("x64", "1.5.1")}, "Nodes can fail"),
    "1.14 does not": (
        {"onnxruntime.dll": binary("x64", "1.14.1"), "DirectML.dll": binary("x64", "1.5.1")}, "cannot start"),
    "1.21 prefers an old copy beside itself": (
        packaged("1.21.0", beside_runtime=OLD, beside_program=NEW), f"1.8.0, x64, at {NATIVE}", "too old",
        f"to {NATIVE}.", "1.15.4, at DirectML.dll; the program does not load"),
    "too old for a runtime newer than the table": (
        {"onnxruntime.dll": binary("x64", "1.40.0"), "DirectML.dll": binary("x64", "1.13.1")},
                                                   "needs 1.15.4"),
    "copied from Windows": ({"DirectML.dll": binary("x64", "10.0.18362")}, "Windows' own copy"),
    "arm64 beside x64": ({"DirectML.dll": binary("arm64", "1.15.2")},
                         "DirectML.dll wrong architecture: it is arm64"),
    "x86 runtime": ({"onnxruntime.dll": binary("x86", "1.20.1")}, "it is x86, and app.exe is x64"),
    "mismatch without a program": ({"app.exe": None, "DirectML.dll": binary("x86", "1.15.2")},
                                   "wrong architecture"),
    "Prefer 32-bit": ({"app.exe": PREFER_32_BIT}, 'turn off "Prefer 32-bit"'),
    "Any CPU with 32-bit DLLs": ({"app.exe": ANY_CPU, **X86_DLLS}, "app.exe is x64"),
    "left under runtimes": (
        {**NESTED_RUNTIME, "app.deps.json": b"{}", "DirectML.dll": None,
         "runtimes/win-x64/native/DirectML.dll": HEALTHY["DirectML.dll"]},
        "only at runtimes/win-x64/native/DirectML.dll", "instead of Any CPU", "1 problem found"),
    "runtime left under runtimes": (NESTED_RUNTIME, "only at runtimes/win-x64/native/onnxruntime.dll"),
    "in a subfolder": ({"DirectML.dll": None, "lib/x/DirectML.dll": b"."},
                       "There is one at lib/x/DirectML.dll"),
    "the CPU build": ({"onnxruntime.dll": binary("x64", "1.20.1", exports=WITH_DML[:1])}, "without DirectML"),
    "empty": ({"DirectML.dll": b""}, "is empty"),
    "cut short": ({"DirectML.dll": HEALTHY["DirectML.dll"][:-100]}, "is truncated"),
    "a web page": ({"onnxruntime.dll": b"<html>" * 40}, "is not a Windows binary"),
    "an LFS pointer": ({"DirectML.dll": b"version https://git-lfs.github.com/spec/v1\n"}, "Git LFS pointer"),
}
# fmt: on


@pytest.mark.parametrize("case", FINE)
def test_a_folder_that_works_has_no_problem(doctor, case):
    changes, words = FINE[case]
    shown = doctor(changes)
    assert shown.code == 0, shown
    assert words in shown


@pytest.mark.parametrize("case", BROKEN)
def test_a_fault_is_named_and_has_a_remedy(doctor, case):
    changes, *expected = BROKEN[case]
    shown = doctor(changes)
    assert shown.code == 1, shown
    assert [words for words in (*expected, "help:") if words not in shown] == [], shown


def test_naming_the_executable_leaves_the_others_out(doctor):
    assert doctor({"tool.exe": binary("x86")}, "tool.exe").code == 1


@pytest.mark.parametrize(
    ("target", "cause"), [("gone", "does not exist"), ("DirectML.dll", "is not a folder")]
)
def test_a_path_that_is_no_folder_is_a_usage_error(doctor, target, cause):
    shown = doctor({}, target)
    assert shown.code == 2
    assert cause in shown.stderr
