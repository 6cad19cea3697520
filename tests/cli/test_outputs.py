"""A report replaces an earlier report, and nothing else."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from gate.kit import LFS_POINTER, broken, good, refusal, run, slow, write
from support import ROOT

from dmlcheck.commands.check.checker import Checker
from dmlcheck.report.formats import FORMATS

FROZEN_REPORT = ROOT / "tests" / "report" / "frozen" / "report-v1.json"


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "arguments",
    ["good.onnx", "broken.onnx", "slow.onnx -v", "good.onnx -q", "lfs.onnx", "lfs.onnx no.onnx", "*.onnx"],
)
def test_every_report_can_be_written_again(name, arguments):
    good(dimension=2), broken(), slow(), write("lfs.onnx", LFS_POINTER)
    run("--static", *arguments.split(), "--format", name, "-o", "out")
    assert run("--static", good("later.onnx"), "--format", name, "-o", "out").exit_code == 0
    assert "later.onnx" in Path("out").read_text("utf-8")


@pytest.mark.parametrize("name", FORMATS)
def test_a_report_that_powershell_redirected_is_replaced(name):
    write("out", run("--static", broken(), "--format", name).stdout.replace("\n", "\r\n"), "utf-16")
    assert run("--static", good(), "--also", f"{name}=out").exit_code == 0


@pytest.mark.parametrize("flags", ["-o q.data", "--also json=q.data", "--baseline q.data --update-baseline"])
@pytest.mark.parametrize("byte", [128, 65, 32, 26, 10, 0])
def test_weights_are_kept_whatever_they_look_like(flags, byte):
    proto = onnx.load(good("q.onnx"))
    proto.graph.initializer.append(onnx.numpy_helper.from_array(np.full(4096, byte, np.uint8), "w"))
    onnx.save(proto, "q.onnx", save_as_external_data=True, location="q.data")
    assert "q.data" in refusal("--static", "q.onnx", *flags.split())
    assert Path("q.data").read_bytes() == bytes([byte]) * 4096


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("other.onnxtext", "<ir_version: 9> g () => () {}"),
        ("model.json", '{"irVersion": "9", "graph": {}}'),
        ("baseline.json", '{"version": 1, "models": {}}'),
        ("README.md", "## dmlcheck\n\n### How we use it\n"),
        ("notes.txt", "Our model fails on DirectML. Why?\n"),
        ("lint.txt", "warning[unpinned-uses]: unpinned action reference\n  --> ci.yml\n"),
        ("index.html", "<!doctype html>\n<html>\n<title>Our models</title>"),
        ("tests.xml", '<?xml version="1.0"?>\n<testsuites name="pytest"/>'),
        ("ruff.sarif", '{"$schema": "sarif", "runs": [{"tool": {"driver": {"name": "ruff"}}}]}'),
    ],
)
def test_no_other_text_is_replaced(name, text):
    write(name, text)
    assert f"will not write {name}" in refusal("--static", good(), "-o", name)
    assert Path(name).read_text() == text


def test_a_file_that_appears_during_the_check_is_kept(monkeypatch):
    real = Checker.check
    monkeypatch.setattr(Checker, "check", lambda *args: write("out", "notes") and real(*args))
    assert run("--static", good(), "-o", "out").exit_code == 2
    assert Path("out").read_text() == "notes"


def test_quiet_with_a_report_file_still_names_what_fails():
    result = run("--static", "--quiet", good(), broken(), "-o", "out.json")
    assert [line.split()[0] for line in result.stderr.splitlines()] == ["broken.onnx"]


def assert_has_all_of(now, then):
    """Keys may be added, and none is removed or changes its type."""
    assert type(now) is type(then)
    if isinstance(then, dict):
        for key in then:
            assert_has_all_of(now[key], then[key])
    elif isinstance(then, list) and then:
        assert_has_all_of(now[0], then[0])


def test_todays_json_has_all_that_the_first_release_wrote_and_replaces_it():
    shutil.copy(FROZEN_REPORT, "report.json")
    assert run("--static", broken(), "--max-cpu-nodes", "0", "-o", "report.json").exit_code == 1
    now, then = json.loads(Path("report.json").read_text()), json.loads(FROZEN_REPORT.read_text())
    assert_has_all_of(now, then)
    assert now["schema"] == then["schema"]
    for key in ("rule", "severity", "stage", "provider", "effect"):
        assert now["models"][0]["findings"][0][key] == then["models"][0]["findings"][0][key]
    for key in ("path", "verdict", "directml_verdict", "stages", "passed"):
        assert now["models"][0][key] == then["models"][0][key]
