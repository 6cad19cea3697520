"""Models whose sample runs and declarations suggest more than is true, through the real command."""

import numpy as np
import onnx
import pytest
from support import dmlcheck, text_model
from transforms.oracle import assert_same, feeds_for, read, session

from dmlcheck.model.load import load
from dmlcheck.transforms.invariants import Invariants

# By name: the opset, the graph, the flags, and the sizes and values that the sample runs do not have.
MISLEADING = {
    "rank that depends on the number of axes": (
        13,
        """(float[2,3] x, int64[k] axes) => (y) {
        r = ReduceSum<keepdims=0, noop_with_empty_axes=1>(x, axes) y = Transpose(r) }""",
        [],
        [({"k": 0}, {"axes": []}), ({"k": 1}, {"axes": [1]}), ({"k": 2}, {"axes": [0, 1]})],
    ),
    "declared size of a slice": (
        14,
        """(float[4,1,1,2,2] x, int64[1] keep) => (y) <int64[1] zero={0}, float[2,1,1,2,2] t> {
        t = Slice(x, zero, keep, zero) y = Trilu(t) }""",
        ["--value", "keep=2"],
        [({}, {"keep": [keep]}) for keep in (0, 1, 3)],
    ),
    "declared shape of the first round": (
        14,
        """(float[1,1,1,2,2] x, bool stop) => (y) <int64 most={2}, bool go={1}> {
        y = Loop(most, go, x) <body = body (int64 i, bool c, float[1,1,1,2,2] v) => (bool d, w) {
            d = Not(stop) t = Trilu(v) w = Concat<axis=0>(t, t) }> }""",
        [],
        [({}, {"stop": False}), ({}, {"stop": True})],
    ),
    "rank that grows with each round": (
        14,
        """(float[1,1,1,2,2] x, int64 rounds) => (y) <bool go={1}, int64[1] front={0}> {
        y = Loop(rounds, go, x) <body = body (int64 i, bool c, v) => (bool d, w) {
            d = Identity(c) t = Trilu(v) w = Unsqueeze(t, front) }> }""",
        ["--value", "rounds=1"],
        [({}, {"rounds": rounds}) for rounds in (0, 1, 3)],
    ),
    "rank behind a reshape": (
        14,
        """(float[24] x, int64[k] shape, float[2,3] w) => (y) <float[1,2,3,2,2] r> {
        r = Reshape(x, shape) y = MatMul(r, w) }""",
        ["--value", "shape=1,2,3,2,2"],
        [({"k": 2}, {"shape": [12, 2]}), ({"k": 6}, {"shape": [3, 1, 2, 1, 2, 2]})],
    ),
    "several empty axes before opset 14": (
        13,
        "(float[2,n,2,m,4] x, float[4,5] w) => (y) { y = MatMul(x, w) }",
        [],
        [({"n": n, "m": m}, {}) for n in (0, 1, 3) for m in (0, 1, 3)],
    ),
    "squeeze to a declared rank": (
        11,
        "(float[1,n,1] x) => (float[n] y) { y = Squeeze(x) }",
        ["--ort", "1.20"],
        [({"n": n}, {}) for n in (0, 1, 3)],
    ),
    "nothing misleading": (
        14,
        "(float[n,2,2,3,4] a, float[4,5] b) => (y) { y = MatMul(a, b) }",
        [],
        [({"n": n}, {}) for n in (0, 1, 3)],
    ),
}


def fix(path, *flags):
    out = path.with_name("fixed.onnx")
    result = dmlcheck("fix", path, "-o", out, *flags)
    assert out.exists(), result.stdout + result.stderr
    return result, out


def is_rewritten(path):
    return "/dmlcheck/" in str(onnx.load(path).graph)


@pytest.mark.parametrize("name", MISLEADING)
@pytest.mark.slow
def test_the_node_is_cured_for_every_input(name, tmp_path):
    opset, graph, flags, inputs = MISLEADING[name]
    path = text_model(tmp_path, graph, opset)
    result, out = fix(path, *flags)
    assert result.returncode == 0, result.stdout
    assert is_rewritten(out), result.stdout
    for sizes, values in inputs:
        assert_same(path, out, sizes, **values)


@pytest.mark.slow
def test_a_node_stays_where_its_rank_is_needed_and_not_proved(tmp_path):
    graph = "(float[24] x, int64[k] shape) => (y) { r = Reshape(x, shape) y = Softmax<axis=1>(r) }"
    path = text_model(tmp_path, graph, 13)
    result, out = fix(path, "--target", "winml-22000", "--value", "shape=4,6")
    assert is_rewritten(out) or "the rank of 'r' is not known" in " ".join(result.stdout.split())
    assert_same(path, out, {"k": 3}, shape=[2, 3, 4])


@pytest.mark.slow
def test_inputs_that_share_a_dimension_name_still_broadcast(tmp_path):
    path = text_model(tmp_path, "(float[n,m,1,2,2] a, float[n,m,1,2,2] b) => (y) { y = MatMul(a, b) }", 13)
    result, out = fix(path)
    assert result.returncode == 0
    assert is_rewritten(out)
    for a, b in (((2, 1), (1, 2)), ((3, 2), (1, 2)), ((1, 1), (2, 3))):
        rng = np.random.default_rng(0)
        assert_same(path, out, {"n": 1, "m": 1}, a=rng.random((*a, 1, 2, 2)), b=rng.random((*b, 1, 2, 2)))


@pytest.mark.slow
def test_a_constant_stays_while_a_call_names_it(tmp_path):
    graph = """(float[102] x, int64[2] parts) => (a, b, z) <int64[2] pads={-1,-1}> {
        cropped = Pad(x, pads) a, b = Split(cropped, parts) z = local.negate(x, pads) }
        <domain: "local", opset_import: ["": 13]> negate (v, unused) => (w) { w = Neg(v) }"""
    path = text_model(tmp_path, graph, 13, domains=', "local": 1')
    _, out = fix(path)
    assert is_rewritten(out)
    assert_same(path, out, parts=[60, 40])


@pytest.mark.slow
def test_a_declared_rank_that_varies_is_dropped_once(tmp_path):
    path = text_model(tmp_path, "(float[n,3] x) => (float[n,3] y) { y = Squeeze(x) }", 13)
    result, out = fix(path)
    assert result.stdout.count("fixed[") == 1
    assert "warning[declared-shape]" not in result.stdout
    assert not read(out).graph.output[0].type.tensor_type.HasField("shape")
    assert_same(path, out, {"n": 1}, {"n": 2})


@pytest.mark.parametrize(
    ("graph", "are_equal"),
    [
        ("(float[n] x) => (a, b) { a = Neg(x) b = Abs(x) }", True),
        ("(float[n] x, float[n] z) => (a, b) { a = Neg(x) b = Abs(z) }", False),
        ("(float[n] x, float[m] z) => (a, b) { a = Neg(x) s = Shape(x) b = Reshape(z, s) }", False),
        ('(float[n] x, float[m] z) => (a, b) { a = Neg(x) b = Einsum<equation="i,i->i">(x, z) }', False),
    ],
)
def test_sizes_are_equal_only_if_one_follows_from_the_other(graph, are_equal, tmp_path):
    invariants = Invariants(load(text_model(tmp_path, graph)))
    a, b = (invariants[value].shape for value in invariants.model.graph.outputs)
    assert (a == b) == are_equal


@pytest.mark.parametrize(
    "node",
    [
        "MaxPool<kernel_shape=[2], strides=[2], pads=[1,1], ceil_mode=1>(x)",
        "Slice(x, last, most, last, last)",
    ],
)
def test_a_size_is_not_proved_where_the_runtime_differs_from_onnx(node, tmp_path):
    graph = f"(float[1,1,5] x) => (y) <int64[1] last={{-1}}, int64[1] most={{{2**63 - 1}}}> {{ y = {node} }}"
    path = text_model(tmp_path, graph)
    invariants, (real,) = Invariants(load(path)), session(path).run(None, feeds_for(path, {}, {}))
    proved = invariants[invariants.model.graph.outputs[0]].shape[-1]
    assert isinstance(proved, str) or proved == real.shape[-1]
