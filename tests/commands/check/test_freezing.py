"""The share of graph fusion with fixed sizes, and the command that gives it."""

import shlex

import numpy as np
import pytest
from gate.kit import run
from support import findings, text_model

from dmlcheck.options import Options

RESHAPE = "(float[n,4] x) => (y) { a = Neg(x) s = Shape(x) b = Reshape(a, s) y = Abs(b) }"
HALF = "(float[n] x) => (y) { a = Neg(x) i = NonZero(a) y = Cast<to=1>(i) }"
MODELS = {
    "named": (RESHAPE, {}, 1),
    "unnamed": (RESHAPE.replace("[n,", "[?,"), {}, 1),
    "given": (RESHAPE, {"static": True, "dims": {"n": 7}, "ort": "1.20,1.24"}, 1),
    "with values": (RESHAPE, {"values": {"x": [[1, 2, 3, 4]]}}, 1),
    "partly by the data": (HALF, {}, 1 / 3),
}


@pytest.mark.parametrize(("graph", "options", "share"), MODELS.values(), ids=MODELS)
def test_the_command_runs_as_printed_and_gives_that_share(
    check, tmp_path, monkeypatch, graph, options, share
):
    monkeypatch.chdir(tmp_path)
    report = check(text_model(tmp_path, graph, name="my model"), **options)
    assert (report.resources.fused_share, report.freezing.fused_share) == (0, share)
    assert report.freezing.command in findings(report, "dynamic-shapes")[0].help
    result = run(*shlex.split(report.freezing.command)[1:])
    assert result.exit_code == 0, result.output
    frozen = check("my model-frozen.onnx", static=True)
    assert (frozen.resources.fused_share, frozen.freezing) == (share, None)


def test_the_command_has_the_sizes_and_the_file_of_the_users_inputs(check, tmp_path):
    np.savez(tmp_path / "x.npz", x=np.ones((5, 4), np.float32))
    command = check(text_model(tmp_path, RESHAPE), inputs=tmp_path / "x.npz").freezing.command
    assert shlex.split(command)[-4:] == ["--dim", "n=5", "--inputs", str(tmp_path / "x.npz")]


def test_no_command_names_a_temporary_file(checker, tmp_path):
    options = Options(static=True, dims={"n": 2})
    assert checker.check(str(text_model(tmp_path, RESHAPE)), options, name="<model>").freezing is None


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (RESHAPE.replace("[n,", "[3,"), {}),
        (RESHAPE, {"static": True}),
        (RESHAPE, {"dims": {"n": 0}, "static": True}),
        ("(float[n] x) => (y) { i = NonZero(x) y = Cast<to=1>(i) }", {}),
    ],
)
def test_no_command_is_offered_without_a_gain_or_without_sizes(check, tmp_path, graph, options):
    assert check(text_model(tmp_path, graph), **options).freezing is None
