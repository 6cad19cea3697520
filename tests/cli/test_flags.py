"""Flags as people really type them, and names that must stay text."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
import tomllib

import pytest
from gate.kit import run
from packaging.requirements import Requirement
from support import ROOT, text_model

from dmlcheck.text import shell_word

HEALTHY = ROOT / "examples" / "healthy.onnxtxt"
TWO_INPUTS = '(float[a,b] x, float[c] "k:0") => (y, z) { y = Neg(x) z = Neg("k:0") }'


@pytest.mark.parametrize(
    "flags",
    [
        ["--shape", "x=3x4,k:0=5"],
        ["--shape", "x:3x4,k:0:5"],
        ["--shape", "x:[3,4]", "--shape", "k:0=5"],
        ["--shape", "k:0=5,x=3,4"],
        ["--dim", "a=3,b=4, c=5"],
    ],
)
def test_sizes_are_read_as_trtexec_and_polygraphy_write_them(tmp_path, flags):
    page = run(text_model(tmp_path, TWO_INPUTS), "--static", "--format=html", *flags).stdout
    assert set(re.findall(r'"float32\[(.*?)\]"', page)) == {"3,4", "5"}


@pytest.mark.parametrize("version", ["V1.20", "1.20.0-dev", "1.20.1"])
def test_letter_case_and_version_suffixes_do_not_matter(version):
    flags = ["--provider", "NONE", "--target", "NPU", "--format", "JSON", "--ort", version]
    (report,) = json.loads(run(HEALTHY, "--static", *flags).stdout)["models"]
    assert (report["ort"], report["target"]) == ("1.20", "npu")


@pytest.mark.parametrize("version", ["1.240", "1.10", "2.0"])
def test_an_unknown_release_is_refused_with_the_known_range(version):
    result = run(HEALTHY, "--static", "--ort", version)
    assert result.exit_code == 2
    assert "1.12 to 1.30" in result.stderr


def test_a_flag_with_one_value_never_drops_another():
    result = run(HEALTHY, "--static", "--target", "npu", "--target", "gpu")
    assert result.exit_code == 2
    assert "--target" in result.stderr
    assert run(HEALTHY, "--static", "--target", "gpu", "--target", "gpu").exit_code == 0


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    run(HEALTHY, "--static", "--also", "json=~/r.json", "--output=~/r.txt")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["home", "r.json", "r.txt"]


@pytest.mark.slow
def test_quiet_still_says_that_the_trace_did_not_run(tmp_path):
    graph = "(float[2] x, int64[1] i) => (y) { y = Gather(x, i) }"
    result = run(text_model(tmp_path, graph), "-q", "--provider", "none", "--value", "i=9")
    assert "warning[trace-incomplete]" in result.stdout
    assert run(HEALTHY, "-q", "--provider", "none").stdout == ""


def test_explain_says_when_words_are_no_file(tmp_path):
    (tmp_path / "My App").mkdir()
    assert "there is no file 'error log'" in run("explain", "error log").stderr
    result = run("explain", "My App")
    assert (result.exit_code, "is a folder" in result.stderr) == (2, True)


@pytest.mark.skipif(sys.platform == "win32", reason="a POSIX shell's quotes")
def test_a_printed_command_can_be_pasted(tmp_path):
    name = "my model (1);$(id).onnx"
    (tmp_path / name).touch()
    command = run("explain", name).stderr.split("`")[1]
    assert shlex.split(command) == ["dmlcheck", name]


@pytest.mark.parametrize(
    ("text", "word"), [("a\\b.onnx", "a\\b.onnx"), ("a b&c", '"a b&c"'), ("%PATH%", "..."), ("$(id)", "...")]
)
def test_on_windows_a_word_is_safe_in_both_shells(monkeypatch, text, word):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_word(text) == word


@pytest.mark.parametrize("backslashes", range(3))
def test_a_name_is_no_link_in_sarif(tmp_path, backslashes):
    name = "[ZZ" + "\\\\" * backslashes + "](http://e.test)"
    model = text_model(tmp_path, f'(double[2] x) => (y) {{ ["{name}"] y = Acosh(x) }}')
    (log,) = json.loads(run(model, "--static", "--format", "sarif").stdout)["runs"]
    assert "[ZZ" + "\\" * (2 * backslashes + 1) + "](" in log["results"][0]["message"]["text"]


@pytest.mark.parametrize(("format_name", "shown"), [("markdown", "a\\`b\\`c"), ("html", "a`b`c")])
def test_backticks_in_a_name_stay_in_the_advice(tmp_path, format_name, shown):
    graph = '(int64[2] "a`b`c") => (y) { i = Constant<value_ints=[99991]>() y = Gather("a`b`c", i) }'
    page = run(text_model(tmp_path, graph), "--provider=none", "--format", format_name).stdout
    advice = [line for line in page.splitlines() if line.startswith(("- help:", '<p class="help">'))]
    assert any(shown in line for line in advice)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.slow
def test_sigterm_leaves_nothing_behind(tmp_path):
    graph = """(float[2,2,2,2,2] x) => (y, z) {
        y = MatMul(x, x)
        n = Constant<value = int64 {900000}>()
        w = Constant<value_ints = [500, 500]>()
        a = ConstantOfShape(w)
        z = Loop(n, , a) <body = b (int64 i, bool c, float[500,500] s) => (bool d, float[500,500] t) {
            d = Identity(c) t = MatMul(s, s) }> }"""
    model = text_model(tmp_path, graph)
    command = [sys.executable, "-m", "dmlcheck", "fix", model, "-o", tmp_path / "out.onnx"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while len(os.listdir(tmp_path)) == 1 and process.poll() is None:  # noqa: PTH208
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), process.stderr.read()) == (143, "error: terminated\n")
    assert list(tmp_path.iterdir()) == [model]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14", "3.15"])
@pytest.mark.parametrize(
    ("platform", "machine", "runtime"),
    [
        ("win32", "AMD64", "onnxruntime-directml"),
        ("win32", "ARM64", "onnxruntime-windowsml"),
        ("linux", "x86_64", "onnxruntime"),
        ("darwin", "arm64", "onnxruntime"),
    ],
)
def test_each_platform_requires_one_runtime_that_has_a_wheel(python, platform, machine, runtime):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    system = {"sys_platform": platform, "platform_machine": machine, "python_version": python}
    runtimes = [r for r in map(Requirement, project["dependencies"]) if r.name.startswith("onnxruntime")]
    assert [r.name for r in runtimes if r.marker.evaluate(system)] == ([] if python == "3.15" else [runtime])
