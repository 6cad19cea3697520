"""What CI services need of a report: paths from the repository's root, and their limits kept."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest
from gate.kit import broken, run, run_json, write
from report.samples import finding, gated, report

from dmlcheck.report.formats import render
from dmlcheck.results import Report

RELEASED_FINGERPRINT = "513a46a01ca42515e3dd627b7d01b211:1"  # Of the first release, run in the root.


@pytest.fixture(autouse=True)
def repository(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    write(".git/HEAD", "")
    write("nets/block.py", "")


def exported(*files, path="models/m.onnx"):
    """A node for each file, from line 11, 12 and so on."""
    proto = onnx.load(broken(path, [f"linear_{index}" for index in range(len(files))]))
    for line, (node, file) in enumerate(zip(proto.graph.node, files, strict=True), 11):
        node.metadata_props.add(key="pkg.torch.onnx.stack_trace", value=f'File "{file}", line {line}, in f')
    return write(path, proto.SerializeToString())


def sarif_result(*args):
    return json.loads(run("--static", *args, "--format", "sarif").stdout)["runs"][0]["results"][0]


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def annotation(*args):
    return run("--static", *args, "--format", "github").stdout.splitlines()[0]


@pytest.mark.parametrize("root_by", ["git", "workspace", "git in the workspace", "both, with a submodule"])
@pytest.mark.parametrize(("folder", "path"), [(".", "models/"), ("models", ""), ("nets", "../models/")])
def test_paths_and_fingerprints_are_the_same_from_any_folder(project, monkeypatch, root_by, folder, path):
    broken("models/m.onnx")
    if root_by != "git":
        monkeypatch.setenv("GITHUB_WORKSPACE", str(project.parent if "in the" in root_by else project))
    if root_by == "workspace":
        shutil.rmtree(".git")
    if "submodule" in root_by:
        write("models/.git", "gitdir: ../.git/modules/models")
    monkeypatch.chdir(folder)
    result = sarif_result(f"{path}m.onnx")
    assert place(result["locations"][0]) == ("models/m.onnx", 1)
    assert set(result["partialFingerprints"].values()) == {RELEASED_FINGERPRINT}
    assert annotation(f"{path}m.onnx").startswith("::error file=models/m.onnx,")


@pytest.mark.parametrize(
    "recorded", ["nets/block.py", r".\nets\block.py", "/home/me/work/nets/block.py", r"D:\work\nets\block.py"]
)
def test_a_line_in_the_repository_is_linked(recorded):
    model = exported(recorded)
    result = sarif_result(model)
    assert place(result["locations"][0]) == ("nets/block.py", 11)
    assert place(result["relatedLocations"][0]) == (model, 1)
    assert annotation(model).startswith("::error file=nets/block.py,title=error[matmul-rank],line=11::")
    assert f"model: {model}" in annotation(model)
    assert f"= code: {recorded}:11\n" in run("--static", model).stdout
    (node,) = run_json("--static", model)[1][0]["findings"][0]["nodes"]
    assert node["location"] == {"file": recorded, "line": 11}


def test_a_line_changes_no_fingerprint():
    without = sarif_result(broken("models/m.onnx", ["linear_0"]))["partialFingerprints"]
    assert sarif_result(exported("nets/block.py"))["partialFingerprints"] == without


def test_a_project_in_a_subfolder_is_found():
    write("vision/net.py", "")
    model = exported("/home/me/vision/net.py", path="vision/out/m.onnx")
    assert place(sarif_result(model)["locations"][0]) == ("vision/net.py", 11)


@pytest.mark.parametrize(
    "recorded",
    [
        "nets/gone.py",
        "nets",
        "/etc/passwd",
        "../x/nets/block.py",
        ".git/HEAD",
        "/other/model.py",
        "a\0b",
        "/",
    ],
)
def test_any_other_path_is_only_text(recorded):
    write("model.py", "")
    model = exported(recorded)
    assert place(sarif_result(model)["locations"][0]) == (model, 1)
    assert annotation(model).startswith(f"::error file={model},")
    assert "%0Acode: " in annotation(model)


def test_a_link_out_of_the_repository_is_not_followed(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    write(outside / "block.py", "")
    try:
        Path("linked").symlink_to(outside)
    except OSError:
        pytest.skip("this account cannot make links")
    assert annotation(exported("linked/block.py")).startswith("::error file=models/m.onnx,")


def test_the_annotation_is_at_the_node_that_the_baseline_lacks():
    run("--static", exported("nets/block.py"), "--baseline", "b.json", "--update-baseline")
    assert ",line=12::" in annotation(exported("nets/block.py", "nets/block.py"), "--baseline", "b.json")


def test_no_junit_result_is_empty():
    reports = gated(Report.unreadable("a.onnx", "a Git LFS pointer"), report(), max_cpu_nodes=0)
    root = ElementTree.fromstring(render("junit", reports))
    results = [element for element in root.iter() if element.tag in ("error", "failure", "skipped")]
    assert len(results) == 3
    assert all(element.text == element.get("message") != "" for element in results)


def test_the_gates_errors_are_among_the_annotations_that_github_shows():
    reports = gated(report(*map(finding, "abcdefghijk")), report(), require="device")
    *lines, last = render("github", reports).splitlines()
    assert all("title=dmlcheck%3A require::" in line for line in lines[:2])
    assert last.endswith("Only this log has 3 more errors.")
    assert "Only this log" not in render("github", gated(report(*map(finding, "abcdefghij"))))


def test_a_summary_stays_under_githubs_limit_and_starts_with_what_fails():
    passing = report(finding("노드" * 90, severity="warning"), path="모델" * 100)
    page = render("markdown", gated(*[passing] * 1500, report(finding("a"), path="last.onnx")))
    assert 900_000 < len(page.encode()) < 2**20
    assert page.splitlines()[4].startswith("| last.onnx |")
    assert page.partition("\n### ")[2].startswith("last.onnx")
    assert "1,501 models checked; 1 failed the gate" in page.splitlines()[-1]
