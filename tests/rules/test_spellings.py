"""Rules follow what a graph implies, and hold only where the node really reaches DirectML."""

import numpy as np
import pytest
from support import findings, text_model

COMPUTED_MINUS_ONE = """(float[n,4,3] x) => (y) <int64[1] zero={0}> {
    rest = Constant<value_ints=[-1]>() s = Shape(x) n = Gather(s, zero) t = Concat<axis=0>(n, rest)
    y = Reshape<allowzero=1>(x, t) }"""
LINEAR = "(float[{},2,2,2,4] x, float[4,3] w, float[3] b) => (y) {{ p = MatMul(x, w) y = Add(p, b) }}"
LINEAR_THEN_VIEW = """(float[2,3,4] x, float[4,6] w, float[6] b) => (y) <int64[4] heads={2,3,-1,2}> {
    p = MatMul(x, w) q = Add(p, b) y = Reshape<allowzero=1>(q, heads) }"""
IN_BRANCH = """(float[2,2,2,2,2] x, bool go) => (y) { y = If(go) <
    then_branch = t () => (u) { u = MatMul(x, x) }, else_branch = e () => (v) { v = Neg(x) }> }"""
STALE = "(float[n,4] x) => (y) <float[1,4] a> { a = Neg(x) y = Abs(a) }"
POOL = "(float[1,1,h,h] x) => (y) { y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x) }"
STATIC = {"static": True}


@pytest.mark.parametrize(
    ("rule", "graph", "opset", "options", "severity"),
    [
        ("reshape-allowzero", COMPUTED_MINUS_ONE, 17, STATIC, "error"),
        ("reshape-allowzero", COMPUTED_MINUS_ONE.replace("[-1]", "[12]"), 17, {}, None),
        ("reshape-allowzero", COMPUTED_MINUS_ONE, 23, {}, None),
        ("reshape-allowzero", "(float[n,4] x) => (y) <int64[2] t={-7,2}, int64 m={-6}> { u = Mod<fmod=1>(t, m) y = Reshape<allowzero=1>(x, u) }", 17, {}, "error"),
        ("reshape-allowzero", "(float[1,4] x) => (y) <int64[2] t={1,-1}> { a = Transpose(x) y = Reshape<allowzero=1>(a, t) }", 17, {}, "warning"),
        ("reshape-allowzero", "(float[4] x) => (y) <int64[1] t={-1}, float[2,2] c={1,2,3,4}> { a = Reshape<allowzero=1>(c, t) y = Add(x, a) }", 17, {}, None),
        ("reshape-allowzero", LINEAR_THEN_VIEW, 18, {}, "warning"),
        ("reshape-allowzero", LINEAR_THEN_VIEW, 19, {}, "error"),
        ("matmul-rank", "(float[n,2,2,2] x) => (y) <int64[1] a={0}> { u = Unsqueeze(x, a) y = MatMul(x, u) }", 17, STATIC, "error"),
        ("matmul-rank", LINEAR.format(2), 17, {}, None),
        ("matmul-rank", LINEAR.format(2), 17, {"ort": "1.20"}, "error"),
        ("matmul-rank", LINEAR.format("n"), 17, {}, "error"),
        ("matmul-rank", LINEAR.format(2).replace("=> (y)", "=> (y, p)"), 17, {}, "error"),
        ("matmul-rank", "(double[2,2,2,2,2] x) => (y) { y = MatMul(x, x) }", 17, {}, None),
        ("matmul-rank", IN_BRANCH, 17, {}, "warning"),
        ("matmul-rank", IN_BRANCH, 17, {"values": {"go": True}}, "error"),
        ("matmul-rank", "(float[3,2,2,2,2,2] x) => (y) { y = Scan<num_scan_inputs=1, body = b (float[2,2,2,2,2] r) => (float[2,2,2,2,2] o) { o = MatMul(r, r) }>(x) }", 17, STATIC, "error"),
        ("matmul-rank", "(float[] x) => (y) { y = MatMul(x, x) }", 17, {"shapes": {"x": [2] * 5}, **STATIC}, "error"),
        ("tensor-rank", "(float[512] x) => (y) <int64[9] a={2,2,2,2,2,2,2,2,2}, int64[1] b={512}> { u = Reshape(x, a) y = Reshape(u, b) }", 17, {}, None),
        ("tensor-rank", "(float[512] x) => (y) <int64[9] a={2,2,2,2,2,2,2,2,2}, int64[1] b={512}> { u = Reshape(x, a) y = Reshape(u, b) }", 19, {}, "error"),
        ("tensor-rank", "(double[1,1,1,1,1,1,1,1,2] x) => (y) { y = Transpose(x) }", 17, {}, "warning"),
        ("operator-rank", "(uint8[2,2] a, uint8[2,2,2,2,2] b) => (y) { y = MatMulInteger(a, b) }", 17, {}, "error"),
        ("convtranspose-1d-output-padding", "(float[1,1,4] x, float[1,1,2] w) => (y) { y = ConvTranspose<output_padding=[0]>(x, w) }", 17, {}, "error"),
        ("convtranspose-1d-output-padding", "(float[1,1,4] x, float[1,1,2] w) => (y) { y = ConvTranspose<output_padding=[0]>(x, w) }", 22, {}, None),
        ("convtranspose-output-shape", "(float[1,1,4,4] x, float[1,1,3,3] w) => (y) { y = ConvTranspose<output_shape=[3,3]>(x, w) }", 17, {}, "error"),
        ("slice-steps-without-axes", '(float[4] x) => (y) <int64[1] z={0}, int64[1] e={9223372036854775807}, int64[1] s={1}> { b = Abs(x) a = Slice(b, z, e, "", s) y = Neg(a) }', 17, {}, None),
        ("slice-steps-without-axes", '(float[4] x) => (y) <int64[1] z={0}, int64[1] e={9223372036854775807}, int64[1] s={1}> { a = Slice(x, z, e, "", s) y = Neg(a) }', 17, {}, "error"),
        ("pad-negative", "(float[n] x) => (y) <int64[1] one={1}> { s = Shape(x) m = Neg(one) p = Concat<axis=0>(s, m) y = Pad(x, p) }", 17, STATIC, "warning"),
        ("pad-negative", "(float[2,6] x) => (y) <int64[4] pads={0,-1,0,-1}> { y = Pad(x, pads) }", 13, {}, "error"),
        ("pad-negative", "(float[2,6] x) => (y) <int64[4] pads={0,-1,0,2}> { y = Pad(x, pads) }", 13, {}, "warning"),
        ("reshape-allowzero", "(float[2,3,4] x, int64[2] shape={2,-1}) => (y) { y = Reshape<allowzero=1>(x, shape) }", 14, {}, "error"),
        ("float16-sum-overflow", "(float16[1,400,400] x) => (y) { size = Abs(x) y = ReduceMean<axes=[1,2,-1]>(size) }", 13, {}, "warning"),
        ("pool-window-too-large", POOL, 17, {}, None),
        ("pool-window-too-large", POOL, 17, {"dims": {"h": 2}}, "error"),
        ("rnn-activation", '(float[3,1,2] x, float[1,6,2] w) => (y) { y = GRU<hidden_size=2, activations=["sigmoid","tanh"]>(x, w, w) }', 17, {"ort": "1.20"}, "error"),
        ("rnn-activation", '(float[3,1,2] x, float[1,6,2] w) => (y) { y = GRU<hidden_size=2, activations=["sigmoid","tanh"]>(x, w, w) }', 17, {}, None),
        ("declared-shape", STALE, 17, STATIC, "warning"),
        ("declared-shape", STALE, 17, {}, "warning"),
        ("declared-shape", "(float[n,4] x) => (float[1,4] y) { a = Neg(x) y = Identity(a) }", 17, {"dims": {"n": 2}}, "error"),
        ("declared-shape", STALE, 17, {"dims": {"n": 2}}, "error"),
        ("declared-shape", STALE, 17, {"dims": {"n": 1}}, None),
        ("declared-shape", STALE.replace("[n,4]", "[2,4]"), 17, {}, None),
        ("declared-shape", STALE.replace("[1,4]", "[1,5]"), 17, {"dims": {"n": 2}}, None),
        ("declared-shape", "(float[8] x) => (int64[1,3] y) { r = Relu(x) y = NonZero(r) }", 17, {"values": {"x": 1}}, "error"),
        ("empty-tensor", "(float[2,0] past, float[2,3] x) => (y) { y = Concat<axis=1>(past, x) }", 17, {}, None),
        ("empty-tensor", "(float[2,0] x) => (y) { y = Neg(x) }", 17, {}, None),
        ("empty-tensor", "(float[4] x) => (y) <float big={99}> { m = Greater(x, big) i = NonZero(m) f = Cast<to=1>(i) y = ReduceSum(f) }", 17, {}, "warning"),
        ("float16-overflow", "(float16[4] x) => (y) { z = Sub(x, x) y = Reciprocal(z) }", 17, {}, None),
        ("float16-overflow", "(float[4] x) => (y) <float mask={-3.4028235e38}> { m = Min(x, mask) y = Cast<to=10>(m) }", 17, {}, None),
        ("float16-sum-overflow", "(float[2,64] x, float16[64] s) => (y) <float k={200}> { b = Mul(x, k) h = Cast<to=10>(b) y = LayerNormalization(h, s) }", 17, {}, "warning"),
        ("exp-overflow", "(float[4] x) => (y) { y = ReduceLogSumExp(x) }", 17, {"values": {"x": -200}}, "warning"),
        ("exp-overflow", "(float16[4] x) => (y) { y = Softplus(x) }", 17, {"values": {"x": 12}}, "warning"),
        ("exp-overflow", "(float[4] x) => (y) { y = Softplus(x) }", 17, {"values": {"x": 12}}, None),
        ("winml-version", "(float[2] x) => (y) { y = Neg(x) }", 9, {"target": "winml-19041"}, "error"),
        ("winml-version", "(float[2] x) => (y) { y = Neg(x) }", 17, {"target": "winml-26100"}, None),
    ],
)  # fmt: skip
def test_severity(check, tmp_path, rule, graph, opset, options, severity):
    report = check(text_model(tmp_path, graph, opset), **options)
    assert [finding.severity for finding in findings(report, rule)] == [severity] * bool(severity)
    assert report.stages["trace"] == ("skipped" if options.get("static") else "done")


def test_what_inference_leaves_undecided_the_trace_settles(check, tmp_path):
    path = text_model(tmp_path, "(float[n,2,2,2,2] x) => (y) { s = Squeeze(x) y = MatMul(s, s) }")
    static, traced = check(path, static=True), check(path, dims={"n": 3})
    assert (static.undecided, findings(static, "matmul-rank")) == (1, [])
    assert (traced.undecided, findings(traced, "matmul-rank")[0].severity) == (0, "error")


def test_a_declared_size_that_inference_cannot_follow_is_undecided(check, tmp_path):
    graph = "(float[1,1,h,h] x, float[1,1,3,3] w) => (float[1,1,6,6] y) { y = Conv(x, w) }"
    path = text_model(tmp_path, graph)
    assert [check(path, static=True, dims=dims).undecided for dims in ({}, {"h": 8})] == [1, 0]
    assert check(path).undecided == 0


def test_inputs_at_batch_1_still_show_what_breaks_at_batch_2(check, tmp_path):
    np.savez(tmp_path / "inputs.npz", x=np.ones((1, 4), np.float32))
    report = check(text_model(tmp_path, STALE), inputs=tmp_path / "inputs.npz")
    (finding,) = findings(report, "declared-shape")
    assert (finding.severity, "actual shape is [2,4]" in finding.details[0]) == ("warning", True)


def test_after_an_overflow_the_trace_goes_on_from_finite_values(check, tmp_path):
    graph = "(float16[4] x) => (y) { [first] a = Mul(x, x) [root] b = Sqrt(a) [fine] c = Add(b, b) [again] y = Mul(c, c) }"
    (finding,) = findings(check(text_model(tmp_path, graph), values={"x": 300}), "float16-overflow")
    assert [node.name for node in finding.nodes] == ["first", "again"]


def test_many_nodes_with_one_cause_are_one_finding(check, tmp_path):
    nodes = " ".join(f"v{i + 1} = MatMul(v{i}, v{i})" for i in range(40))
    (finding,) = check(
        text_model(tmp_path, f"(float[1,1,1,2,2] v0) => (v40) {{ {nodes} }}"), static=True
    ).findings
    assert len({node.path for node in finding.nodes}) == 40
