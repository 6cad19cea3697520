"""Subgraphs, local functions, declarations and versions."""

from random import Random

import onnx
import pytest
from support import text_model
from transforms.oracle import assert_cured, assert_same, ints, listed

SIZES = [{"n": 1}, {"n": 3}]


def test_nodes_in_nested_bodies_and_in_a_branch_that_no_run_takes(run_fixer, tmp_path):
    path = text_model(
        tmp_path,
        """(float[n,2,2,3,3] x, float[1] level) => (y) <int64 three={3}, bool go={1}, float[1] high={1000}> {
        y = Loop(three, go, x) <body = body (int64 i, bool on, float[n,2,2,3,3] m)
            => (bool still, float[] next) {
            still = Identity(on) square = MatMul(m, x) half = Abs(level) rare = Greater(half, high)
            next = If(rare) <then_branch = a () => (float[] upper) { upper = Trilu(square) },
                else_branch = b () => (float[] small) { small = Tanh(square) }> }> }""",
    )
    result, out = run_fixer(path)
    assert_cured(result, "matmul-rank")
    assert_cured(result, "trilu-rank")
    assert_same(path, out, *SIZES)
    assert_same(path, out, *SIZES, level=[2000])


@pytest.mark.parametrize("opset", [17, 23])
def test_each_call_of_a_function_gets_its_own_rewrite(run_fixer, tmp_path, opset):
    path = text_model(
        tmp_path,
        f"""(float[n,2,2,3,3] x, float[3,3] flat, float[2,n,2,2,3,3] deep) => (a, b, c) {{
        a = local.Square<slope=0.5>(x) b = local.Square<slope=0.1>(flat) c = local.Square<slope=0.2>(deep) }}
        <domain: "local", opset_import: ["": {opset}]> Square<slope>(m) => (out) {{
        two = Constant<value_float=2.0>() product = MatMul(m, m) twice = Mul(product, two)
        out = LeakyRelu<alpha: float = @slope>(twice) }}""",
        opset,
        domains=', "local": 1',
    )
    result, out = run_fixer(path)
    assert_cured(result, "matmul-rank")
    assert all(finding.severity == "note" for finding in result.final.findings)
    assert_same(path, out, *SIZES)


def test_a_stale_declaration_is_not_built_into_a_rewrite(run_fixer, tmp_path):
    graph = """(float[n,2,2,3,3] x) => (float[1,2,2,3,3] y) <float[1,2,2,3,3] h> {
        h = Relu(x) y = MatMul(h, h) }"""
    path = text_model(tmp_path, graph)
    result, out = run_fixer(path, dims={"n": 1})
    assert_cured(result, "matmul-rank")
    assert_same(path, out, *SIZES)


def test_only_the_contradicted_sizes_are_freed(run_fixer, tmp_path):
    graph = """(float[n,3] x) => (float[2,1,3] y)
        <float[1,3] h, int64[2] twice={2,1}, int64[3] shape={2,-1,3}> {
        h = Relu(x) more = Tile(h, twice) y = Reshape(more, shape) }"""
    result, out = run_fixer(text_model(tmp_path, graph))
    assert_cured(result, "declared-shape")
    fixed = onnx.load(out).graph
    declared = [onnx.helper.printable_type(info.type) for info in (*fixed.value_info, *fixed.output)]
    assert declared == ["FLOAT, nx3", "FLOAT, 2x?x3"]


def test_a_node_that_a_lower_opset_brings_to_directml_is_fixed_too(run_fixer, tmp_path):
    graph = (
        "(float[n,2,5] x, float[2,2,3] w) => (y) { y = ConvTranspose<strides=[2], output_padding=[1]>(x, w) }"
    )
    path = text_model(tmp_path, graph, 22, ir=10)
    result, out = run_fixer(path)
    assert [applied.edit.subject for applied in result.applied] == ["opset 21", "ConvTranspose(y)"]
    assert_same(path, out, *SIZES)


def test_the_opset_stays_where_a_lower_one_would_bring_an_error(run_fixer, tmp_path):
    graph = "(float[1,1,3,3,3,3] x, float[1,1,2,2,2,2] w) => (y) { y = Conv(x, w) }"
    result, _ = run_fixer(text_model(tmp_path, graph, 22, ir=10))
    assert not result.applied
    assert "operator-rank" in result.dropped[0][1]


def test_the_opset_stays_where_a_lower_one_means_something_else(run_fixer, tmp_path):
    graph = "(float[1,1,3,3,3] x, float[1,2,2,2,3] grid) => (y) { y = GridSample(x, grid) }"
    result, _ = run_fixer(text_model(tmp_path, graph, 20))
    assert not result.applied
    assert "no GridSample at this rank" in result.refusals["cpu-fallback", "GridSample(y)"]


def test_onnxs_own_defaults_become_loadable(run_fixer, tmp_path):
    graph = "(float[n,3] x, float[3,3] w) => (y) { h = Gemm(x, w) y = ReduceMean(h) }"
    newest = text_model(tmp_path, graph, onnx.defs.onnx_opset_version(), ir=onnx.IR_VERSION)
    result, out = run_fixer(newest, ort="1.13")
    assert_cured(result, "opset-version")
    assert result.converted_opset < onnx.defs.onnx_opset_version()
    assert (onnx.load(out).ir_version, onnx.load(out).opset_import[0].version) == (8, 17)
    assert_same(text_model(tmp_path, graph, 21, name="older"), out, *SIZES)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
@pytest.mark.parametrize(("build", "opset", "ir"), [(26100, 20, 9), (22000, 12, 7), (17763, 7, 3)])
def test_lowering_keeps_the_meaning(run_fixer, tmp_path, seed, build, opset, ir):
    rng = Random(seed)
    axis = rng.randrange(-3, 3)
    steps = [
        f"Softmax<axis={axis}>(@)",
        "ReduceMean(@, axes)",
        "ReduceSum<keepdims=1>(@, axes)",
        "Pad(@, pads, fill, axes)",
        "Clip(@, fill)",
        "Slice(@, start, end, axes)",
        "HardSwish(@)",
        "Reshape<allowzero=1>(@, shape)",
    ]
    chain = [step.replace("@", f"v{i}") for i, step in enumerate(rng.sample(steps, 4))]
    nodes = " ".join(f"v{i + 1} = {step}" for i, step in enumerate(chain))
    if opset > 7:
        nodes += f" a, b = Split<axis=1, num_outputs=2>(v0) sizes = Shape<start={axis}>(a) c = Gelu(b)"
    constants = {"axes": [axis], "pads": [1, 2], "start": [0], "end": [2], "shape": [1, -1, 1]}
    initializers = listed(ints(*item) for item in constants.items())
    length = 7 if opset == 12 else "n"  # Split-11 takes its sizes as an attribute.
    outputs = "v4, sizes, c" if opset > 7 else "v4"
    graph = f"(float[4,{length},5] v0) => ({outputs}) <{initializers}, float fill={{0.25}}> {{ {nodes} }}"
    path = text_model(tmp_path, graph, 21, ir=10)
    result, out = run_fixer(path, target=f"winml-{build}")
    assert_cured(result, "winml-version")
    fixed = onnx.load(out)
    assert (fixed.ir_version, [value.name for value in fixed.graph.input]) == (ir, ["v0"])
    assert fixed.opset_import[0].version <= opset
    assert_same(path, out, {"n": 4}, {"n": 7})


def test_a_gelu_that_the_runtime_would_fuse_stays_on_directml(run_fixer, tmp_path):
    graph = """(float[n,4] x) => (y, z) <float root={1.4142135}, float one={1}, float half={0.5}> {
        a = Div(x, root) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)
        z = Gelu<approximate="tanh">(x) }"""
    path = text_model(tmp_path, graph, 20, ir=9)
    result, out = run_fixer(path)
    assert_cured(result, "cpu-fallback")
    assert_same(path, out, *SIZES)
