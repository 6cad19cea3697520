"""The package as users get it: its API, its examples, and installs away from the checkout."""

import inspect
import os
import shlex
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from support import ROOT, check_json, missing

import dmlcheck

EXAMPLES = {
    "healthy": (0, []),
    "throws": (1, ["matmul-rank"]),
    "falls-back": (0, ["cpu-fallback"]),
    "stale-shape": (0, ["declared-shape"]),
    "overflows": (0, ["float16-overflow"]),
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.onnxtxt")), ids=lambda path: path.stem)
def test_each_example_shows_its_one_outcome(path):
    code, report = check_json(path, "--provider", "none")
    assert (code, [f["rule"] for f in report["findings"] if f["severity"] != "note"]) == EXAMPLES[path.stem]


def test_the_api_keeps_its_names():
    assert set(dmlcheck.__all__) >= {
        "check",
        "Report",
        "Finding",
        "UnreadableModel",
        "UsageError",
        "ProviderUnavailable",
    }
    arguments = (
        "path static provider device_id python ort target dims shapes values inputs seed atol rtol timeout"
    )
    assert set(inspect.signature(dmlcheck.check).parameters) >= set(arguments.split())
    report = dmlcheck.check(ROOT / "examples" / "throws.onnxtxt", static=True)
    (finding,) = report.findings
    assert (report.verdict, finding.rule, finding.nodes[0].name, finding.fixable) == (
        "fails",
        "matmul-rank",
        "scores",
        True,
    )


def install(tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    elif not (ROOT / ".git").exists():
        missing("not a git checkout")
    requirement = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", requirement], check=True)


def run_installed(tmp_path, program):
    command = [sys.executable, "-c", program, ROOT / "examples" / "falls-back.onnxtxt"]
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True, text=True)
    return result.stdout.splitlines()


@pytest.mark.download
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_works_outside_the_checkout(tmp_path, source):
    install(tmp_path, source)
    program = (
        "import sys, dmlcheck, dmlcheck.tables as t\n"
        "report = dmlcheck.check(sys.argv[1], provider='none')\n"
        "print(t.FOLDER, report.stages['trace'], report.findings[0].rule, sep='\\n')"
    )
    opsets = tmp_path / "site" / "dmlcheck" / "opsets"
    assert run_installed(tmp_path, program) == [str(opsets), "done", "cpu-fallback"]


def test_the_install_beside_another_runtime_lists_every_dependency_but_the_runtime():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    needed = {Requirement(text).name for text in project["dependencies"]}
    page = (ROOT / "docs" / "python-api.md").read_text("utf-8")
    command = page.split("pip install --no-deps .\n")[1].splitlines()[0]
    listed = {Requirement(word).name for word in shlex.split(command)[2:]}
    assert listed == {name for name in needed if not name.startswith("onnxruntime")}
