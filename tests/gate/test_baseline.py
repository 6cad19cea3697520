import json
import shutil
from dataclasses import replace
from pathlib import Path

import onnx
import pytest
from gate.kit import broken, good, model, refusal, run, run_json, write
from report.samples import finding, report, webgpu_report

from dmlcheck.gate.baseline import Baseline
from dmlcheck.gate.policy import Policy

FROZEN = Path(__file__).parent / "frozen" / "baseline-v1.json"
FLAGS = ("--static", "--baseline", "baseline.json")


def record(*models):
    assert run(*FLAGS, "--update-baseline", *models).exit_code == 0
    return json.loads(Path("baseline.json").read_text())


def passes(baseline, one):
    return Policy().judge(one, baseline.known(one.path)).passed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_is_still_read(encoding):
    write("baseline.json", FROZEN.read_text().replace("\n", "\r\n"), encoding)
    code, (checked,) = run_json(*FLAGS, broken("models/broken.onnx"))
    assert (code, checked["verdict"], checked["findings"][0]["waived"]) == (0, "fails", "baseline")


def test_reordered_nodes_pass_and_a_new_one_fails():
    recorded = record(broken(names="ab"))
    assert run(*FLAGS, broken(names="ba")).exit_code == 0
    assert record(broken(names="ba")) == recorded
    result = run(*FLAGS, broken(names="abc"))
    assert result.exit_code == 1
    assert "except for c" in result.stdout


def test_nodes_without_names_may_be_reordered_too():
    inputs = "float[2,3,4,5,5] a"
    proto = onnx.load(model("model.onnx", inputs, {"one": "MatMul(a, a)", "two": "Relu(a)"}))
    for node in proto.graph.node:
        node.name = ""
    assert record(write("model.onnx", proto.SerializeToString()))["models"]
    proto.graph.node.reverse()
    assert run(*FLAGS, write("model.onnx", proto.SerializeToString())).exit_code == 0


def test_it_excuses_no_other_model():
    record(broken())
    assert run(*FLAGS, broken("copy.onnx")).exit_code == 1


def test_it_works_from_any_folder_of_any_checkout(project, monkeypatch):
    write("one/dmlcheck.toml", 'baseline = "ci/baseline.json"')
    monkeypatch.chdir("one")
    run("--static", broken("models/a.onnx"), "--update-baseline")
    shutil.copytree(project / "one", project / "two")
    monkeypatch.chdir(project / "two" / "models")
    assert run("--static", "a.onnx").exit_code == 0


def test_updating_drops_what_was_fixed_and_keeps_what_was_not_checked():
    record(broken("fixed.onnx"), broken("unchecked.onnx"), broken("unreadable.onnx"))
    run(*FLAGS, "--update-baseline", good("fixed.onnx", dimension=2), write("unreadable.onnx", ""))
    assert list(json.loads(Path("baseline.json").read_text())["models"]) == [
        "unchecked.onnx",
        "unreadable.onnx",
    ]


def test_a_run_without_a_device_keeps_the_devices_findings():
    baseline = Baseline(Path("baseline.json"), {})
    baseline.record([webgpu_report()])
    baseline.record([report()])
    assert passes(baseline, webgpu_report())


def test_what_was_accepted_of_webgpu_is_new_on_directml():
    baseline = Baseline(Path("baseline.json"), {})
    baseline.record([webgpu_report()])
    assert not passes(baseline, replace(webgpu_report(), provider="dml"))


def test_a_warning_that_became_an_error_is_new():
    baseline = Baseline(Path("baseline.json"), {})
    baseline.record([report(finding("a", severity="warning"))])
    assert not passes(baseline, report(finding("a")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"version": 2}', "needs a newer dmlcheck"),
        ('{"schema": 1, "models": []}', "not a file that --update-baseline wrote"),
        ('{"version": 1, "models": {"a.onnx": [{"rule": 3}]}}', "an entry of 'a.onnx'"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ("notes", "invalid JSON"),
    ],
)
@pytest.mark.parametrize("update", [[], ["--update-baseline"]])
def test_a_file_that_is_no_baseline_is_refused_and_kept(text, words, update):
    write("baseline.json", text)
    assert words in refusal(*FLAGS, *update, broken())
    assert Path("baseline.json").read_text() == text


def test_a_missing_file_says_how_to_make_one():
    assert "--update-baseline" in refusal(*FLAGS, broken())
