"""`fix --freeze`, with the plain runtime as the oracle."""

import numpy as np
import onnx
import onnxruntime
import pytest
from support import dmlcheck, text_model

from dmlcheck.commands.fix.convert import convert
from dmlcheck.errors import UsageError
from dmlcheck.model.load import load
from dmlcheck.options import Options

NUMBERS = "<int64[1] zero={0}, int64[1] one={1}, int64[1] four={4}, int64[1] rest={-1}>"
PADDED = f"""(float[n,m] x) => (float[?,?] y) {NUMBERS} {{
  size = Shape(x)  m = Gather(size, one)  over = Mod(m, four)  gap = Sub(four, over)
  pads = Concat<axis=0>(zero, zero, zero, gap)  [pad] padded = Pad(x, pads)
  now = Shape(padded)  all = ReduceProd(now)  rows = Div(all, four)  target = Concat<axis=0>(rows, rest)
  [split] y = Reshape(padded, target) }}"""
BY_DATA = f"""(float[n,m] x) => (float[?] y) {NUMBERS} {{
  r = Relu(x)  [where] at = NonZero(r)  [count] size = Shape(at)  y = Cast<to=1>(size) }}"""
GROWING = f"""(float[n,m] x) => (float[?,?] y, int64[?,?] sizes) {NUMBERS} {{
  all = Shape(x)  two = Gather(all, zero)  trips = Squeeze(two)
  y, sizes = Loop(trips, "", x) <body = b (int64 i, bool c, float[?,?] h) => (bool d, float[?,?] o, int64[2] s) {{
    d = Identity(c)  s = Shape(h)  o = Concat<axis=0>(h, x) }}> }}"""
SQUEEZES_IF_ONE = f"""(float[n,m] x) => (y) {NUMBERS} {{
  size = Shape(x)  n = Gather(size, zero)  single = Equal(n, one)
  y = If(single) <
    then_branch = t () => (float[?] p) {{ p = Squeeze(x, zero) }},
    else_branch = e () => (float[?,?] q) <float w={{3}}> {{ [mul] later = Mul(x, w)  q = Neg(later) }}>
  z = If(single) <then_branch = t () => (float[?,?] p) {{ p = Abs(x) }},
    else_branch = e () => (float[?,?] q) {{ [mul] q = Mul(x, x) }}> }}""".replace("(y)", "(y, z)")


@pytest.fixture
def frozen(checker, tmp_path):
    def freeze(path, **options):
        return convert(load(path), checker, Options(**options), lambda *_: None, tmp_path, freeze=True).model

    return freeze


@pytest.mark.parametrize(
    ("graph", "ops"),
    [
        (PADDED, "Pad Reshape"),
        (BY_DATA, "Relu NonZero Shape Cast"),
        (GROWING, "Loop Identity Shape Concat"),
        (SQUEEZES_IF_ONE, "Mul Neg Identity Mul Identity"),
    ],
    ids=["sizes that only a run gives", "sizes from data", "sizes in a loop", "a branch on a size"],
)
def test_only_what_follows_from_the_sizes_is_folded(tmp_path, frozen, graph, ops):
    path = text_model(tmp_path, graph)
    model = frozen(path, dims={"n": 2, "m": 7})
    assert [node.op for node in model.nodes] == ops.split()
    assert model.inputs[0].declared.shape == (2, 7)
    original = onnx.parser.parse_model(path.read_text()).SerializeToString()
    for seed in range(3):
        feeds = {"x": np.random.default_rng(seed).normal(size=(2, 7)).astype("f")}
        results = (onnxruntime.InferenceSession(each).run(None, feeds) for each in (original, model.path))
        for expected, actual in zip(*results, strict=True):
            np.testing.assert_array_equal(actual, expected, strict=True)
    assert frozen(model.path).path == model.path


def test_names_stay_and_outputs_get_their_sizes(tmp_path, frozen):
    model = frozen(text_model(tmp_path, PADDED), shapes={"x": (2, 7)})
    assert [node.name for node in model.nodes] == ["pad", "split"]
    assert model.graph.outputs[0].declared.shape == (4, 4)


def test_a_dimension_without_a_size_is_named_and_nothing_is_written(tmp_path):
    path = text_model(tmp_path, PADDED)
    result = dmlcheck("fix", path, "-o", tmp_path / "out.onnx", "--freeze", "--dim", "n=2")
    assert result.returncode == 2
    assert "--dim m=SIZE" in result.stderr
    assert list(tmp_path.iterdir()) == [path]


def test_sizes_that_the_model_cannot_run_are_refused(tmp_path, frozen):
    path = text_model(tmp_path, "(float[n] x, float[m] z) => (y) { [add] y = Add(x, z) }")
    with pytest.raises(UsageError, match="at these sizes, but it stops at add"):
        frozen(path, dims={"n": 2, "m": 3})
