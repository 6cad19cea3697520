"""Our predictions of the runtime's optimizer, against the model that the runtime saves after it."""

import onnx
import onnxruntime as ort
import pytest
from support import missing, named, placements, text_model

import dmlcheck

GELU = """(float[4] x) => (y) <float root={1.4142135}, float one={1}, float half={0.5}> {
    [div] d = Div(x, root) [erf] e = Erf(d) [add] a = Add(e, one) [mul] m = Mul(x, a) [half] y = Mul(m, half) }"""
SHAPE = """(float[{},4] x) => (y) <int64[1] zero={{0}}, int64[1] rest={{-1}}> {{ [shape] s = Shape(x)
    [gather] n = Gather(s, zero) [concat] t = Concat<axis=0>(n, rest) [tile] y = Tile(x, t) }}"""
SLICE = "(float[4] x) => (y) <int64[1] s={{{}}}, int64[1] e={{9223372036854775807}}> {{ [n] a = Slice(x, s, e) [abs] y = Abs(a) }}"
LINEAR = "(float[{},2,2,2,4] x, float[4,3] w, float[{}] b) => (y) {{ [n] p = MatMul(x, w) y = Add(p, b) }}"
CHAIN = "(float[512] x) => (y) <int64[9] a={2,2,2,2,2,2,2,2,2}, int64[2] b={2,256}> { [n] u = Reshape(x, a) y = Reshape(u, b) }"
TURNED = "(float[{}] x) => (y) <int64[{}}}> {{ r = Neg(x) a = Transpose<perm=[2,1,0]>(r) [n] b = Reshape<allowzero=1>(a, t) y = Abs(b) }}"
QDQ = """(uint8[1,1,2,2,2] x) => (y) <uint8[1,1,1,1,1] w={{1}}, float s={{0.5}}, uint8 z={{0}}> {{
    [n] a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) c = {} y = QuantizeLinear(c, s, z) }}"""


def optimized(path, level="ORT_ENABLE_BASIC"):
    """The nodes that the runtime keeps. The basic level runs before any provider takes nodes."""
    if ort.__version__ != "1.24.4":
        missing(f"the predictions are for onnxruntime 1.24.4, and this is {ort.__version__}")
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
    options.optimized_model_filepath = str(path.with_suffix(".onnx"))
    model = onnx.parser.parse_model(path.read_text())
    ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return onnx.load(options.optimized_model_filepath).graph.node


@pytest.mark.parametrize(
    "graph",
    [
        "(float[2] x) => (y) <float[2] c={1,2}> { [n] d = Neg(c) [add] y = Add(x, d) }",
        "(float[2] x, float[2] c = {1,2}) => (y) { [n] d = Neg(c) [add] y = Add(x, d) }",
        "(float[2] x) => (y) <int8[2] c={1,2}, float s={2}> { [n] d = DequantizeLinear(c, s) [add] y = Add(x, d) }",
        "(float[2] x) => (y) <float[2] c={1,2}> { [n] d = RandomNormalLike(c) [add] y = Add(x, d) }",
        "(float[2] x) => (y) { [n] d = Dropout(x) [neg] y = Neg(d) }",
        "(float[2] x) => (y, mask) { [n] d, mask = Dropout(x) [neg] y = Neg(d) }",
        "(float[2] x) => (y) { [n] d = Cast<to=1>(x) [neg] y = Neg(d) }",
        "(int32[2] x) => (y) { [n] d = Cast<to=1>(x) [neg] y = Neg(d) }",
        "(float[2] x) => (y) { [n] y = Identity(x) }",
        "(float[2] x) => (y) { [neg] d = Neg(x) [n] y = Identity(d) }",
        "(float[2] x) => (y, z) { [neg] d = Neg(x) [n] y = Identity(d) [abs] z = Abs(d) }",
        "(float[2] x) => (y) <float c={0}> { [neg] a = Neg(x) [n] d = Add(c, a) [abs] y = Abs(d) }",
        "(float[2] x) => (y) <float c={0}> { [neg] a = Neg(x) [n] d = Sub(c, a) [abs] y = Abs(d) }",
        "(float[2] x) => (y) <float c={1}> { [neg] a = Neg(x) [n] d = Div(a, c) [abs] y = Abs(d) }",
        "(float[2] x) => (y) <float[1,1] c={1}> { [neg] a = Neg(x) [n] d = Mul(a, c) [abs] y = Abs(d) }",
        "(float[2] x) => (y) <float c={1}> { [n] d = Mul(x, c) [abs] y = Abs(d) }",
        "(float[2] x) => (y) <int64[1] c={2}> { [neg] a = Neg(x) [n] d = Expand(a, c) [abs] y = Abs(d) }",
        "(float[1] x) => (y) <int64[1] c={2}> { [neg] a = Neg(x) [n] d = Expand(a, c) [abs] y = Abs(d) }",
        SLICE.format(0),
        SLICE.format(0).replace("[n] a = Slice(x", "[neg] b = Neg(x) [n] a = Slice(b"),
        SLICE.format(1).replace("[n] a = Slice(x", "[neg] b = Neg(x) [n] a = Slice(b"),
        "(float[2] x) => (y) <float ratio={0.5}> { [n] d = Dropout(x, ratio) [neg] y = Neg(d) }",
        SHAPE.format(3).replace("-1", "2"),
        SHAPE.format("n").replace("-1", "2"),
    ],
)  # fmt: skip
def test_the_nodes_that_we_call_folded_are_those_that_the_runtime_removes(tmp_path, graph):
    path = text_model(tmp_path, graph)
    kept = {
        name for name, where in placements(dmlcheck.check(path, static=True)).items() if where != "folded"
    }
    assert kept == {node.name for node in optimized(path)}


@pytest.mark.parametrize(("graph", "opset"), [(GELU, 20), (GELU, 19), (GELU.replace("{0.5}", "{0.25}"), 20)])
def test_the_gelu_pattern_falls_back_where_the_runtime_fuses_it(tmp_path, graph, opset):
    path = text_model(tmp_path, graph, opset)
    is_fused = [node.op_type for node in optimized(path)] == ["Gelu"]
    assert set(placements(dmlcheck.check(path, static=True)).values()) == {"cpu" if is_fused else "dml"}


@pytest.mark.parametrize(
    ("rule", "graph", "opset", "is_kept"),
    [
        ("matmul-rank", LINEAR.format(2, 3), 17, False),
        ("matmul-rank", LINEAR.format("n", 3), 17, True),
        ("matmul-rank", LINEAR.format(2, "2,3"), 17, True),
        ("matmul-rank", LINEAR.format(2, 3).replace("=> (y)", "=> (y, p)"), 17, True),
        ("reshape-allowzero", TURNED.format("1,4,3", "3] t={1,3,-1"), 17, False),
        ("reshape-allowzero", TURNED.format("2,4,3", "3] t={2,3,-1"), 17, True),
        ("reshape-allowzero", TURNED.format("1,4,3", "1] t={-1"), 17, True),
        ("tensor-rank", CHAIN, 18, False),
        ("tensor-rank", CHAIN, 19, True),
        ("quantize-axis", QDQ.format("Conv(a, b)"), 21, False),
        ("quantize-axis", QDQ.format("Sub(a, b)"), 21, True),
    ],
)
def test_a_rule_names_a_node_only_if_the_runtime_keeps_it(tmp_path, rule, graph, opset, is_kept):
    path = text_model(tmp_path, graph, opset, ir=10)
    level = "ORT_ENABLE_EXTENDED" if rule == "quantize-axis" else "ORT_ENABLE_BASIC"
    assert ("n" in {node.name for node in optimized(path, level)}) == is_kept
    sure = {"severity": "error"} if rule == "reshape-allowzero" else {}
    assert ("n" in named(dmlcheck.check(path, static=True), rule, **sure)) == is_kept
