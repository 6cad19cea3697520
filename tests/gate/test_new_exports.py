"""A baseline, across exports that renumber the nodes or lose a fault."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from gate.kit import broken, good, model, run, write
from gate.test_baseline import FLAGS, FROZEN, passes, record
from report.samples import finding, report

from dmlcheck.gate.baseline import Baseline


def check(*names, flags=()):
    return run(*FLAGS, *flags, broken(names=names))


def run_as_printed(stderr):
    command = stderr.splitlines()[-1].partition("run: ")[2]
    program, *words = (word.strip('"') for word in shlex.split(command, posix=sys.platform != "win32"))
    assert program == "dmlcheck"
    return run(*words)


@pytest.mark.parametrize(
    ("before", "after", "one_more"),
    [
        (["node_linear", "node_linear_1"], ["node_linear_1", "node_linear_2"], "node_linear"),
        (["MatMul_7", "MatMul_19"], ["MatMul_9", "MatMul_21"], "MatMul_33"),
        (["/net/net.0/fc1/MatMul"], ["/net/net.2/fc1/MatMul_1"], "/net/net.4/fc1/MatMul"),
        (["n0"], ["n3_2"], "n4"),
    ],
)
def test_renumbered_nodes_pass_and_one_more_fails(before, after, one_more):
    record(broken(names=before))
    result = check(*after)
    assert (result.exit_code, result.stderr) == (0, "")
    assert check(*after, one_more).exit_code == check(one_more, *before, "other").exit_code == 1


@pytest.mark.parametrize("name", ["baseline-v1.json", "baseline-v1-ops.json"])
def test_a_stored_file_survives_renumbering(name):
    shutil.copy(FROZEN.with_name(name), "baseline.json")
    assert run(*FLAGS, broken("models/broken.onnx", ["linear_4"])).exit_code == 0
    assert run(*FLAGS, broken("models/broken.onnx", ["linear_4", "linear_5"])).exit_code == 1


def test_a_fixed_node_does_not_excuse_one_in_another_module():
    record(broken(names=["/fc1/MatMul"]))
    assert check("/fc2/MatMul").exit_code == 1


def test_a_fixed_node_does_not_excuse_another_operator():
    record(model("m.onnx", "float[3,3] x", {"n0": "Det(x)"}))
    assert run(*FLAGS, "--fail-on=warning", model("m.onnx", "float[3,3] x", {"n1": "Det(x)"})).exit_code == 0
    assert (
        run(*FLAGS, "--fail-on=warning", model("m.onnx", "float[3,3] x", {"n1": "Unique(x)"})).exit_code == 1
    )


def test_the_new_node_is_named_only_where_it_is_known():
    record(broken(names=["m_1", "m_2"]))
    same, renumbered = check("m_0", "m_1", "m_2").stdout, check("m_3", "m_4", "m_5").stdout
    assert "except for m_0" in same
    assert ("may be any of them" in same, "may be any of them" in renumbered) == (False, True)


def test_old_numbers_of_another_release_make_no_room():
    record(broken(names=["m_1"]), "--ort", "1.20")
    assert check("m_2").exit_code == 0
    record(broken(names=["m_2"]))
    assert check("m_1", "m_2").exit_code == 1
    assert check("m_3", "m_4", flags=["--ort", "1.22"]).exit_code == 1
    assert check("m_3", flags=["--ort", "1.19-1.24"]).exit_code == 0


def test_old_numbers_of_a_stage_that_did_not_run_make_no_room():
    baseline = Baseline(Path("baseline.json"), {})
    stages = {"static": "done", "trace": "done", "device": "done"}
    baseline.record([report(finding("m_1", stage="device"), provider="dml", stages=stages)])
    assert passes(baseline, report(finding("m_2")))
    baseline.record([report(finding("m_2"))])
    assert not passes(baseline, report(finding("m_1", "m_3")))
    assert not passes(baseline, report(finding("m_2", "m_3")))


def test_a_warning_and_an_error_keep_their_places_when_their_numbers_shift():
    baseline = Baseline(Path("baseline.json"), {})
    baseline.record([report(finding("m_2"), finding("m_1", severity="warning"))])
    assert passes(baseline, report(finding("m_3"), finding("m_2", severity="warning")))
    assert not passes(baseline, report(finding("m_3", "m_2")))


def test_an_ignored_node_takes_no_place():
    record(broken(names=["m_1"]))
    assert check("m_2", "m_3", flags=["--ignore", "matmul-rank:m_2"]).exit_code == 0


def test_what_no_longer_matches_is_named_and_the_command_drops_it():
    path, flags = "my models/a.onnx", ["--ort", "1.20", "--ort=1.22"]
    record(broken(path, ["kept", "fixed"]), *flags)
    result = run(*FLAGS, *flags, "-q", "--also", "json=out.json", broken(path, ["kept_1"]))
    assert result.exit_code == 0
    assert f"entries of {path} no longer match: matmul-rank at fixed\n" in result.stderr
    assert "out.json" not in result.stderr
    assert run_as_printed(result.stderr).exit_code == 0
    assert "fixed" not in Path("baseline.json").read_text()
    assert run(*FLAGS, *flags, path).stderr == ""


def test_the_printed_command_accepts_no_new_finding():
    record(broken(names=["kept", "fixed"]))
    pruned = run_as_printed(check("kept", "new").stderr)
    assert (pruned.exit_code, "matmul-rank at fixed" in pruned.stderr) == (1, True)
    assert [check(*names).exit_code for names in (["kept"], ["kept", "new"], ["fixed"])] == [0, 1, 1]
    assert check("kept").stderr == ""


def test_pruning_keeps_one_entry_for_each_renumbered_node():
    record(broken(names=["m_1", "m_2", "m_3"]))
    assert check("m_7", "m_8", flags=["--prune-baseline"]).exit_code == 0
    assert [check(*names).exit_code for names in (["m_7", "m_8"], ["m_7", "m_8", "m_9"])] == [0, 1]


def test_pruning_leaves_what_this_run_cannot_judge():
    record(broken(), broken("other.onnx"), "--ort", "1.20")
    before = Path("baseline.json").read_bytes()
    run(*FLAGS, "--prune-baseline", good("broken.onnx", 2))
    run(*FLAGS, "--prune-baseline", "--ort", "1.20", write("broken.onnx", ""))
    assert Path("baseline.json").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--static"], "--prune-baseline needs --baseline"),
        (FLAGS, "does not exist"),
        ([*FLAGS, "--update-baseline"], "cannot go with"),
    ],
)
def test_pruning_needs_a_baseline_and_makes_none(flags, cause):
    result = run(*flags, "--prune-baseline", broken())
    assert (result.exit_code, cause in result.stderr, Path("baseline.json").exists()) == (2, True, False)


def test_what_this_run_cannot_judge_is_not_named():
    record(broken(), broken("other.onnx"), "--ort", "1.20")
    assert run(*FLAGS, good("broken.onnx", 2)).stderr == ""
    assert "no longer" not in run(*FLAGS, "--ort", "1.20", write("broken.onnx", "")).stderr


def test_an_entry_without_a_release_is_named_with_that_doubt():
    shutil.copy(FROZEN, "baseline.json")
    assert "may be for another --ort" in run(*FLAGS, good("models/broken.onnx", 2)).stderr


def test_an_entry_about_a_check_that_was_left_out_is_not_named():
    path = good()
    Baseline.update(Path("baseline.json"), [report(finding(effect="unchecked"), path=path)])
    assert "no longer match" not in run(*FLAGS, path).stderr


def test_a_deleted_model_is_named_and_dropped_only_on_request():
    record(broken("models/a.onnx"), broken("models/gone.onnx"))
    Path("models/gone.onnx").unlink()
    assert "models/gone.onnx" in record("models")["models"]
    assert run(*FLAGS, "models/a.onnx").stderr == ""
    result = run(*FLAGS, "models")
    assert "entries of models/gone.onnx, which does not exist" in result.stderr
    assert run_as_printed(result.stderr).exit_code == 0
    assert list(json.loads(Path("baseline.json").read_text())["models"]) == ["models/a.onnx"]
    assert run(*FLAGS, "--update-baseline", "models/mistyped.onnx").exit_code == 2


def test_a_model_whose_accent_is_stored_apart_is_not_called_missing():
    broken("models/e\u0301.onnx")
    run(*FLAGS, "--update-baseline", "models")
    result = run(*FLAGS, "models")
    assert (result.exit_code, result.stderr) == (0, "")
