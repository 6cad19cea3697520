import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import onnx
import pytest
from gate.kit import broken, good, model, refusal, run, run_json, write
from report.samples import finding, report, webgpu_report

from dmlcheck import files
from dmlcheck.commands.check.checker import Checker
from dmlcheck.gate.baseline import Baseline
from dmlcheck.gate.policy import Policy

FROZEN = Path(__file__).parent / "frozen" / "baseline-v1.json"
FLAGS = ("--static", "--baseline", "baseline.json")


def record(*models):
    assert run(*FLAGS, "--update-baseline", *models).exit_code == 0
    return json.loads(Path("baseline.json").read_text())


def passes(baseline, one):
    return Policy().apply(one, baseline.accepted(one.path)).passed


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
    (seen,) = webgpu_report().findings
    assert passes(baseline, webgpu_report())
    assert not passes(baseline, report(replace(seen, provider="dml"), provider="dml"))


def test_a_warning_that_became_an_error_is_new():
    baseline = Baseline(Path("baseline.json"), {})
    baseline.record([report(finding("a", severity="warning"))])
    assert not passes(baseline, report(finding("a")))


def test_an_accepted_wrong_result_does_not_excuse_a_crash():
    wrong = finding("a", rule="device-whole-model", effect="wrong-result")
    Baseline.update(Path("baseline.json"), [report(wrong)])
    baseline = Baseline.read(Path("baseline.json"))
    assert passes(baseline, report(wrong))
    assert not passes(baseline, report(replace(wrong, effect="crash")))


def test_what_was_accepted_at_a_node_is_new_for_the_whole_model():
    file = Path("baseline.json")
    Baseline.update(file, [report(finding("a"))])
    assert not passes(Baseline.read(file), report(finding()))
    Baseline.update(file, [report(finding("a"), finding())])
    assert passes(Baseline.read(file), report(finding("a"), finding()))


def test_an_update_keeps_the_entries_of_another_release():
    path = model("gemm.onnx", "float[2,2] a", {"gemm": "Gemm(a, a)"})
    proto = onnx.load(path)
    proto.ir_version, proto.opset_import[0].version = 7, 13
    onnx.save(proto, path)
    assert run("--static", path, "--ort", "1.12").exit_code == 1
    recorded = record(path, "--ort", "1.12")
    assert record(path) == recorded
    assert run(*FLAGS, path, "--ort", "1.12").exit_code == 0
    proto.graph.node[0].op_type = "MatMul"
    onnx.save(proto, path)
    assert not record(path, "--ort", "1.12")["models"]


def test_an_update_keeps_the_entries_of_another_target():
    path = good()
    recorded = record(path, "--target", "npu")
    assert recorded["models"][path]
    assert all(entry in record(path)["models"][path] for entry in recorded["models"][path])


def test_an_entry_without_a_release_is_kept_or_named_when_it_is_dropped():
    shutil.copy(FROZEN, "baseline.json")
    assert record(good(dimension=2)) == json.loads(FROZEN.read_text())
    assert run(*FLAGS, "--update-baseline", broken("models/broken.onnx")).stderr == ""
    shutil.copy(FROZEN, "baseline.json")
    result = run(*FLAGS, "--update-baseline", good("models/broken.onnx"))
    assert "dropped entries of models/broken.onnx (matmul-rank)" in result.stderr


@pytest.mark.parametrize(("key", "name"), [("\u00e8", "e\u0300"), ("e\u0300", "\u00e8")])
def test_an_accent_matches_however_it_is_stored(key, name):
    write("baseline.json", FROZEN.read_text().replace("broken", key))
    assert run(*FLAGS, broken(f"models/{name}.onnx")).exit_code == 0
    assert list(record(f"models/{name}.onnx")["models"]) == ["models/\u00e8.onnx"]


@pytest.mark.parametrize("before", ['"version"', '"rule"'])
def test_an_update_does_not_erase_a_comment(before):
    text = FROZEN.read_text().replace(before, f'"why": "ticket 12", {before}')
    write("baseline.json", text)
    assert run(*FLAGS, broken("models/broken.onnx")).exit_code == 0
    assert "would delete your key 'why'" in refusal(*FLAGS, "--update-baseline", broken())
    assert Path("baseline.json").read_text() == text


def test_a_code_page_is_not_guessed():
    write("baseline.json", FROZEN.read_text().replace("broken", "mod\u00e8le"), "cp1252")
    assert "save the file as UTF-8" in refusal(*FLAGS, "--update-baseline", broken())


def test_an_update_keeps_what_another_run_recorded_meanwhile(monkeypatch):
    real = Checker.check

    def check(self, path, *rest):
        if path == "a.onnx":
            record(broken("b.onnx"))
        return real(self, path, *rest)

    monkeypatch.setattr(Checker, "check", check)
    assert list(record(broken("a.onnx"))["models"]) == ["a.onnx", "b.onnx"]


@pytest.mark.slow
def test_updates_at_the_same_time_lose_nothing_and_leave_no_litter(project):
    paths = [broken(f"m{index}.onnx") for index in range(3)]
    command = [sys.executable, "-m", "dmlcheck", *FLAGS, "--update-baseline", "--quiet"]
    processes = [subprocess.Popen([*command, path]) for path in paths]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert list(json.loads(Path("baseline.json").read_text())["models"]) == paths
    assert sorted(path.name for path in project.iterdir()) == ["baseline.json", *paths]


def test_an_update_that_cannot_get_the_lock_fails_and_names_it(monkeypatch):
    monkeypatch.setattr(files, "_LOCK_SECONDS", 0.1)
    with files.locked(Path("baseline.json")):
        result = run(*FLAGS, "--update-baseline", broken())
    assert (result.exit_code, ".baseline.json.lock" in result.stderr) == (2, True)
    assert not Path("baseline.json").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"version": 2}', "needs a newer dmlcheck"),
        ('{"schema": 1, "models": []}', "not a file that --update-baseline wrote"),
        (
            '{"version": 1, "models": {"a.onnx": [{"rule": 3}]}}',
            "an entry of 'a.onnx' needs a valid rule, not 3",
        ),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ("notes", "invalid JSON"),
        (" " * 64, "invalid JSON"),  # Quantised weights can be all 32.
    ],
)
@pytest.mark.parametrize("update", [[], ["--update-baseline"]])
def test_a_file_that_is_no_baseline_is_refused_and_kept(text, words, update):
    write("baseline.json", text)
    assert words in refusal(*FLAGS, *update, broken())
    assert Path("baseline.json").read_text() == text


def test_a_missing_file_says_how_to_make_one():
    assert "--update-baseline" in refusal(*FLAGS, broken())
