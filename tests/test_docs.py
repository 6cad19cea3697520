"""The manual is the promise to users: its commands and snippets run, and its links and flags exist."""

import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
import yaml
from markdown_it import MarkdownIt
from support import ROOT, dmlcheck

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MODEL = """<ir_version: 8, opset_import: ["": 17]>
attention (float[batch,4,2,9,8] x) => (float[batch,4,2,9,9] y) {
  [keys] k = Transpose <perm = [0,1,2,4,3]> (x)
  [scores] y = MatMul (x, k)
}"""
LOG = (
    "Non-zero status code returned while running MatMul node. Name:'scores' Status Message: "
    "MLOperatorAuthorImpl.cpp(2816) Exception(1) tid(1a2c) 80070057 The parameter is incorrect.\n"
)
NEEDS_DIRECTML = re.compile(r"--provider dml|--adapter|--selftest|--require device|--runtime|--app\b")


def blocks(*languages):
    for page in PAGES:
        for token in MarkdownIt().parse(page.read_text("utf-8")):
            if token.type == "fence" and token.info in languages:
                yield pytest.param(token.content, id=f"{page.name}:{token.map[0] + 1}")


def having(pattern, *languages):
    return [block for block in blocks(*languages) if re.search(pattern, block.values[0], re.MULTILINE)]


@pytest.fixture
def project(tmp_path):
    """A folder with the files that the manual's examples name."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "models").mkdir()
    for name in ("model.onnx", "other.onnx", "models/encoder.onnx"):
        onnx.save(onnx.parser.parse_model(MODEL), tmp_path / name)
    x = np.random.default_rng(0).random((2, 4, 2, 9, 8), np.float32)
    np.savez(tmp_path / "inputs.npz", x=x)
    np.savez(tmp_path / "expected.npz", y=x @ x.swapaxes(3, 4))
    (tmp_path / "error.log").write_text(LOG)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize("block", having("^dmlcheck ", "sh"))
def test_each_command_runs(project, block):
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("dmlcheck ") and not NEEDS_DIRECTML.search(line):
            result = dmlcheck(*shlex.split(line, comments=True)[1:], cwd=project)
            assert result.returncode in (0, 1), f"{line}\n{result.stderr}"


@pytest.mark.parametrize("block", having(r"^\$ dmlcheck .*examples/", "console"))
def test_each_transcript_is_what_the_command_prints(project, block):
    for command, expected in re.findall(r"^\$ dmlcheck (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        assert dmlcheck(*shlex.split(command), cwd=project).stdout.strip() == expected.strip()


@pytest.mark.slow
@pytest.mark.parametrize("block", having("^import ", "python"))
def test_each_program_runs(project, block):
    """An example may assert that the model passes, so here it gets one that does."""
    healthy = MODEL.replace("4,2,9", "8,9").replace("0,1,2,4,3", "0,1,3,2")
    onnx.save(onnx.parser.parse_model(healthy), project / "model.onnx")
    np.savez(project / "inputs.npz", x=np.ones((2, 8, 9, 8), np.float32))
    result = subprocess.run([sys.executable, "-c", block], cwd=project, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("block", list(blocks("toml")))
def test_each_configuration_is_accepted(project, block):
    (project / ("pyproject.toml" if "[tool." in block else "dmlcheck.toml")).write_text(block)
    result = dmlcheck("--static", "examples/healthy.onnxtxt", cwd=project)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("block", list(blocks("yaml")))
def test_each_yaml_snippet_parses(block):
    assert isinstance(yaml.safe_load(block), dict | list)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_each_source_file_that_the_architecture_page_names_exists():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`([\w/]+(?:/|\.py|\.yaml))`", text)
    assert paths
    assert [p for p in paths if not (ROOT / p).exists() and not (ROOT / "src/dmlcheck" / p).exists()] == []


def test_every_flag_is_in_the_manual():
    from dmlcheck.cli.main import main

    manual = "".join(page.read_text("utf-8") for page in PAGES[2:])
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    flags = {opt for command in commands for param in command.params for opt in param.opts if opt[0] == "-"}
    assert flags
    assert [flag for flag in sorted(flags) if not re.search(rf"{flag}\b", manual)] == []
