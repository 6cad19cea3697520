import json
import os
from pathlib import Path

import pytest
from gate.kit import LFS_POINTER, broken, good, refusal, run, run_json, slow, write


@pytest.mark.parametrize(
    ("make", "flags", "code"),
    [
        (good, "", 0),
        (good, "--fail-on warning", 0),
        (broken, "", 1),
        (broken, "--fail-on never", 0),
        (broken, "--ignore matmul-rank", 0),
        (slow, "", 0),
        (slow, "--fail-on warning", 1),
        (slow, "--fail-on note", 1),
        (slow, "--max-cpu-nodes 1", 0),
        (slow, "--max-cpu-nodes 0", 1),
        (good, "--require trace", 3),
        (broken, "--require device", 3),
    ],
)
def test_the_exit_code(make, flags, code):
    assert run("--static", make(), *flags.split()).exit_code == code


def test_a_required_stage_that_ran_is_satisfied():
    assert run(good(), "--provider", "none", "--require", "trace").exit_code == 0


@pytest.mark.slow
def test_a_named_provider_that_does_not_work_exits_3_and_still_reports():
    result = run(broken(), good(), "--provider", "dml", "--device-id", "99")
    assert result.exit_code == 3
    assert "error[matmul-rank]" in result.stdout
    assert len(result.stderr.splitlines()) == 1


def test_an_unreadable_model_wins_and_the_others_are_still_checked():
    code, models = run_json("--static", "--require", "trace", write("lfs.onnx", LFS_POINTER), broken())
    assert code == 2
    assert [model["verdict"] for model in models] == ["unreadable", "fails"]


def test_an_unreadable_model_is_one_line():
    assert "Git LFS" in refusal(write("lfs.onnx", LFS_POINTER))


def test_ignoring_changes_no_verdict():
    code, (model,) = run_json("--static", broken(), "--ignore", "matmul-rank")
    assert (code, model["verdict"], model["findings"][0]["waived"]) == (0, "fails", "ignore")


def test_ignoring_one_node_leaves_the_others():
    path = broken(names=["/enc/a[0]", "/dec/b"])
    result = run("--static", path, "--ignore", "matmul-rank:/enc/*")
    assert result.exit_code == 1
    assert "except for /dec/b" in result.stdout
    assert (
        run("--static", path, "--ignore", "matmul-rank:/enc/a[0]", "--ignore", "matmul-rank:*b").exit_code
        == 0
    )


@pytest.mark.parametrize(
    ("node", "code"),
    [("/a[0]/b[1]/mul", 0), ("/a[?]/*", 0), ("*b[1]*", 0), ("*", 0), ("/a0/*", 1), ("/A*", 1), ("mul", 1)],
)
def test_which_nodes_an_ignore_names(node, code):
    ignores = f"--ignore=matmul-rank:{node}", "--ignore=matmul-rank:/a[0]/c*", "--ignore=cpu-fallback:*"
    assert run("--static", broken(names=["/a[0]/b[1]/mul"]), *ignores).exit_code == code


def test_an_ignore_with_an_empty_name_does_not_cover_the_nodes_without_one():
    assert run("--static", broken(names=[""]), "--ignore", "matmul-rank:").exit_code != 0


def test_folders_and_globs_give_each_model_once():
    for path in ("m/a.onnx", "m/sub/B.ONNX", "m/.venv/c.onnx", "m/env/site-packages/d.onnx", "m/x[1].onnx"):
        good(path)
    write("m/README.md", "not a model")

    def found(*arguments):
        return [Path(model["path"]).as_posix() for model in run_json("--static", *arguments)[1]]

    assert found("m") == ["m/a.onnx", "m/x[1].onnx", "m/sub/B.ONNX"]
    assert found("m/*.onnx", "./m/a.onnx") == ["m/a.onnx", "m/x[1].onnx"]
    assert found("m/x[1].onnx") == ["m/x[1].onnx"]
    assert sorted(found("m/**")) == sorted(found("m/*")) == sorted(found("m"))


@pytest.mark.parametrize(("argument", "cause"), [(".", "contains no .onnx"), ("*.onnx", "no model matches")])
def test_finding_no_model_is_not_a_pass(argument, cause):
    assert cause in refusal(argument)


def test_a_size_goes_to_the_models_that_have_its_name():
    code, (one, other) = run_json(good(), good("other.onnx", "time"), "--provider=none", "--dim", "time=37")
    assert code == 0
    assert ("37" in str(one["inputs"]), "37" in str(other["inputs"])) == (False, True)


@pytest.mark.parametrize("shape", ["37x4", "37,4", "[37, 4]", "(37, 4)"])
def test_a_shape_may_be_pasted_from_other_tools(shape):
    assert "float32[37,4]" in run(good(), "--static", "--shape", f"x={shape}", "--format=html").stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--dim btach=2", "did you mean 'batch'?"),
        ("--shape X=2x4", "did you mean 'x'?"),
        ("--ignore matmul-rnak", "did you mean 'matmul-rank'?"),
        ("--also serif=out", "did you mean 'sarif'?"),
        ("--also json=-", "needs a file"),
        ("--dim batch", "expected NAME=N"),
        ("--dim batch=-1", "not a size"),
        ("--shape x=1xx4", "not a shape"),
        ("--timeout nan", "--timeout"),
        ("--ort 0.1", "0.1"),
        ("--quiet --verbose", "cannot go with"),
        ("--update-baseline", "needs --baseline"),
    ],
)
def test_bad_usage_names_the_cause_once(flags, words):
    result = run("--static", good(), good("twin.onnx"), *flags.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.count(words) == 1


def test_a_misspelt_command_is_not_taken_for_a_model():
    assert refusal("docter") == "error: unknown command 'docter'; did you mean 'doctor'?"


def test_one_run_prints_text_and_writes_other_formats():
    result = run("--static", broken(), "--also", "sarif=out/a.sarif", "--also", "markdown=summary")
    assert "error[matmul-rank]" in result.stdout
    assert json.loads(Path("out/a.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "matmul-rank"
    assert Path("summary").read_text().startswith("## dmlcheck")


def test_a_page_written_beside_another_format_has_the_graphs_values():
    run("--static", good(dimension=7), "--format", "json", "--also", "html=report.html")
    assert "float32[7,4]" in Path("report.html").read_text("utf-8")


def test_a_report_file_gets_the_format_of_its_suffix_unless_one_is_named():
    result = run("--static", broken(), "-o", "report.html")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "is expected to fail on DirectML" in result.stderr
    assert Path("report.html").read_text().startswith("<!doctype html>")
    run("--static", broken(), "-o", "report.html", "--format", "json")
    assert json.loads(Path("report.html").read_text())["schema"] == 1


@pytest.mark.parametrize("name", ["model.bin", "other.onnx", "weights", "link", "dmlcheck.toml", "."])
def test_a_report_never_replaces_what_the_user_needs(name):
    good("other.onnx")
    write("weights", bytes(range(256)))
    write("dmlcheck.toml", "seed = 1")
    os.link(good("model.bin"), "link")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert f"write {name}" in refusal("--static", "model.bin", "-o", name)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_two_reports_cannot_share_a_file():
    assert "also uses" in refusal("--static", good(), "-o", "out", "--also", "json=./out")
