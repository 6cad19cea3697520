"""Snapshots of the real command on `examples/`. After a rewording, run pytest with --snapshot-update."""

import re
import shutil

import pytest
from gate.kit import model, run
from support import ROOT

from dmlcheck.cli import streams

EXAMPLES = sorted(file.name for file in (ROOT / "examples").glob("*.onnxtxt"))


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples"))


def transcript(arguments):
    result = run("--ort=1.24", "--provider=none", *arguments.split())
    printed = re.sub(r"cost: .* on this CPU", "cost: TIME on this CPU", result.stdout)
    return f"{printed}{result.stderr}exit code {result.exit_code}"


@pytest.mark.parametrize(
    "arguments",
    [
        *EXAMPLES,
        "--static . absent.onnx",
        "--static . --quiet",
        "--static falls-back.onnxtxt --verbose --ignore cpu-fallback",
        "--static throws.onnxtxt --ignore matmul-rank",
        "--static falls-back.onnxtxt --max-cpu-nodes 0 --require trace -o report.json",
        "--static healthy.onnxtxt --target npu",
        "--static throws.onnxtxt falls-back.onnxtxt --format markdown",
        "--static throws.onnxtxt --format github",
        "--static throws.onnxtxt --format junit",
    ],
)
def test_what_the_command_prints(arguments, snapshot):
    assert transcript(arguments) == snapshot


def test_the_table_is_aligned_around_wide_characters():
    shutil.copy("healthy.onnxtxt", "모델.onnxtxt")
    healthy, wide = transcript("--static healthy.onnxtxt 모델.onnxtxt").splitlines()[-6:-4]
    assert wide.replace("모델", "1234").index("no-known-issue") == healthy.index("no-known-issue")


@pytest.mark.parametrize("width", [20, 40, 80])
def test_a_narrow_window_wraps_and_loses_nothing(width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(streams, "is_terminal", lambda stream: True)
    name = "/encoder" * 20
    model("long.onnx", "float[2,3,3] x", {name: "Det(x)"})
    lines = transcript("--static long.onnx healthy.onnxtxt").splitlines()
    assert max(map(len, lines)) <= width
    assert name in "".join(line.strip() for line in lines)


def test_a_narrow_window_keeps_the_columns_that_differ_and_a_command_in_one_piece(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(streams, "is_terminal", lambda stream: True)
    for size in (256, 512):
        model(f"models/{size}.onnx", f"float[n,{size}] x", {"negate": "Neg(x)"})
    lines = transcript("--static models --dim n=1").splitlines()
    assert lines[lines.index("model     peak") + 1 :][:2] == ["256.onnx  2.0 KiB", "512.onnx  4.0 KiB"]
    assert any(line.startswith("For all: DirectML: no-known-issue;") for line in lines)
    assert any(line.startswith("    dmlcheck fix ") and line.endswith("n=1 --ort 1.24") for line in lines)
