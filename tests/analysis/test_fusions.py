"""Predicted fusions, against the model that the runtime saves where the same optimizer runs on the CPU."""

import itertools
import re
from collections import Counter

import onnx
import onnxruntime as ort
import pytest
from support import missing, text_model

from dmlcheck.analysis.analyze import analyze
from dmlcheck.analysis.releases import release
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import UserInputs

# These run for the CPU only, or make operators that hide what the test looks for.
CPU_ONLY = (
    "ClipQuantRewrite ReluQuantRewrite QDQS8ToU8Transformer ConvActivationFusion GemmActivationFusion".split()
)
QUANTIZED = """({t}[1,2,2,2] x) => ({outputs}) <{t}[2,2,1,1] w={{1,2,3,4}}, int32[2] i={{1,2}}, float[2] f={{1,2}},
    float[2,2,1,1] fw={{1,2,3,4}}, float s={{0.5}}, float[1] s1={{0.5}}, {t} z={{{zero}}}, {t}[1] z1={{{zero}}},
    float low={{0}}, float six={{6}}, float top={{200}}, int64[1] flat={{-1}}> {{
    a = DequantizeLinear(x, s, z) {nodes} y = QuantizeLinear(r, {last}) }}"""
WEIGHT = "b = DequantizeLinear(w, s, z) "
MIDDLES = [
    WEIGHT + "r = Conv(a, b)",
    WEIGHT + "k = DequantizeLinear(i, s) r = Conv(a, b, k)",
    WEIGHT + "r = Conv(a, b, f)",
    "r = Conv(a, fw, f)",
    WEIGHT + "r = ConvTranspose(a, b)",
    WEIGHT + "c = Conv(a, b) r = Identity(c)",
    WEIGHT + "c = Conv(a, b) r = Relu(c)",
    WEIGHT + "c = Conv(a, b, f) r = Relu(c)",
    WEIGHT + "c = Conv(a, b) r = Clip(c, low, six)",
    WEIGHT + "c = Conv(a, b) r = Clip(c, low, top)",
    WEIGHT + "c = Conv(a, b) r = Clip(c, low)",
    WEIGHT + 'c = Conv(a, b) d = Relu(c) r = Clip(d, "", top)',
    WEIGHT + "c = Conv(a, b) d = Relu(c) r = MaxPool<kernel_shape=[1,2]>(d)",
    WEIGHT + "c = Conv(a, b) r = Reshape(c, flat)",
    WEIGHT + "m = MaxPool<kernel_shape=[1,2]>(a) r = Conv(m, b)",
    WEIGHT + "m = Abs(a) r = Conv(m, b)",
    "r = MatMul(a, a)",
    "t = Transpose<perm=[0,1,3,2]>(a) r = MatMul(a, t)",
    "c = Add(a, a) r = Relu(c)",
    "r = Add(a, f)",
    "r = Concat<axis=0>(a, a)",
    "r = Sigmoid(a)",
    "r = Softmax(a)",
    "r = LeakyRelu(a)",
    "r = GlobalAveragePool(a)",
    "r = Tanh(a)",
]


def analysis_of(path, version="1.24"):
    return analyze(load(path), release(version), "gpu", UserInputs())


def saved_operators(path):
    """None if the optimizer leaves a broken graph."""
    if ort.__version__ != "1.24.4":
        missing(f"the predictions are for onnxruntime 1.24.4, and this is {ort.__version__}")
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path.with_suffix(".saved.onnx"))
    options.add_session_config_entry("session.qdqisint8allowed", "0")
    source = onnx.parser.parse_model(path.read_text()) if path.suffix == ".onnxtxt" else onnx.load(path)
    try:
        ort.InferenceSession(source.SerializeToString(), options, disabled_optimizers=CPU_ONLY)
    except Exception as error:
        if "two nodes with same node name" in str(error) or "is not a graph input" in str(error):
            return None
        raise
    return Counter(node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node)


@pytest.mark.parametrize("nodes", MIDDLES)
def test_the_groups_are_the_quantized_operators_that_the_runtime_makes(tmp_path, nodes):
    forms = (("uint8", 0), ("uint8", 100), ("int8", -128))
    for (type_, zero), last, outputs in itertools.product(forms, ("s, z", "s1, z1"), ("y", "y, r", "y, a")):
        graph = QUANTIZED.format(t=type_, zero=zero, last=last, outputs=outputs, nodes=nodes)
        path = text_model(tmp_path, graph)
        groups = analysis_of(path, "1.23").fusions.groups  # The last release that has all of the CPU's.
        saved = saved_operators(path)
        assert (saved is None) == any(group.clip for group in groups), graph
        if saved:
            made = [op.removeprefix("QLinear") for op in saved.elements() if op.startswith("QLinear")]
            assert made == [group.node.op for group in groups], graph


@pytest.mark.parametrize(
    "nodes", ["r = LeakyRelu(a)", "c = Add(a, a) r = Relu(c)", WEIGHT + "r = Conv(a, b)"]
)
def test_the_quantizers_of_com_microsoft_form_groups_too(tmp_path, nodes):
    graph = QUANTIZED.format(t="uint8", zero=0, last="s, z", outputs="y", nodes=nodes)
    graph = re.sub(r"\w*[Qq]uantizeLinear", r"com.microsoft.\g<0>", graph)
    path = text_model(tmp_path, graph, domains=', "com.microsoft": 1')
    (group,), saved = analysis_of(path, "1.23").fusions.groups, saved_operators(path)
    assert saved is None if group.clip else saved[f"QLinear{group.node.op}"] == 1


@pytest.mark.parametrize("shape", ["2,5,2", "n,5,2", "2", "5,2"])
@pytest.mark.parametrize("bias", ["3", "1,3"])
def test_a_reshape_that_the_runtime_adds_keeps_a_bias_from_its_activation(tmp_path, shape, bias):
    nodes = "m = MatMul(x, w) p = Add(b, m) y = Relu(p)"
    path = text_model(tmp_path, f"(float[{shape}] x, float[2,3] w, float[{bias}] b) => (p, y) {{ {nodes} }}")
    assert bool(analysis_of(path).fusions.pairs) == (not saved_operators(path)["Reshape"])
    assert analysis_of(path, "1.20").fusions.pairs


@pytest.mark.parametrize(
    "nodes",
    [
        "p = MatMul(q, k)",
        "m = MatMul(q, k) p = Div(m, two)",
        "m = MatMul(q, k) p = Mul(two, m)",
        "m = MatMul(q, k) p = Div(two, m)",
        "m = MatMul(q, k) p = Mul(m, one)",
        "m = MatMul(q, k) p = Mul(m, free)",
        "m = MatMul(q, k) p = Mul(m, row)",
        "m = MatMul(q, k) d = Div(m, two) p = Mul(d, two)",
        "m = MatMul(q, k) d = Div(m, two) p = Add(d, row)",
        "r = Sqrt(two) m = MatMul(q, k) p = Div(m, r)",
        "a = Mul(q, two) p = MatMul(a, k)",
        "a = Div(k, two) p = MatMul(q, a)",
        *(
            f"t = Transpose<perm={list(perm)}>(k) p = MatMul(q, t)"
            for perm in itertools.permutations(range(3))
        ),
        "t = Transpose<perm=[0,2,1]>(k) c = Cast<to=1>(t) p = MatMul(q, c)",
    ],
)
def test_a_softmax_is_absorbed_where_the_runtime_leaves_a_fusedmatmul_before_it(tmp_path, nodes):
    graph = f"""(float[2,2,2] q, float[2,2,2] k, float free) => (y)
        <float one={{1}}, float two={{2}}, float[2] row={{1,2}}> {{ {nodes} y = Softmax(p) }}"""
    path = text_model(tmp_path, graph)
    is_adjacent = saved_operators(path).keys() == {"FusedMatMul", "Softmax"}
    assert bool(analysis_of(path).fusions.softmax_products) == is_adjacent


@pytest.mark.parametrize(
    "nodes",
    [
        "p = MatMul(m, m) r = Add(p, row)",
        "p = MatMul(m, m) r = Add(m, p)",
        "p = MatMul(m, m) r = Add(p, two)",
        "p = MatMul(x, m) r = Add(p, row)",
        "p = Gemm(m, m) r = Transpose(p)",
        "p = Gemm(m, m, row) r = Transpose(p)",
        "p = Conv(x, w) r = Add(p, k)",
        "p = Conv(x, w) r = Add(p, row)",
        "p = Conv(x, w) r = Add(p, two)",
        "p = Conv(x, w) r = Mul(p, two)",
        "p = Conv(x, w) s = Mul(p, k) r = Add(s, k)",
        "p = Conv(x, x) r = Mul(p, two)",
        "p = Conv(x, w) r = BatchNormalization(p, row, row, row, row)",
    ],
)
def test_a_pair_starts_at_the_node_that_the_runtime_leaves_before_the_activation(tmp_path, nodes):
    graph = f"""(float[1,2,2,2] x, float[2,2] m) => (y) <float two={{2}}, float[2] row={{1,2}},
        float[2,1,1] k={{1,2}}, float[2,2,1,1] w={{1,2,3,4}}> {{ {nodes} y = Sigmoid(r) }}"""
    path = text_model(tmp_path, graph)
    assert bool(analysis_of(path).fusions.pairs) == (saved_operators(path).total() == 2)


@pytest.mark.parametrize(
    ("graph", "share"),
    [
        ("(float[2] x) => (y) { a = Neg(x) y = Abs(a) }", 1),
        ("(float[n] x) => (y) { a = Neg(x) y = Abs(a) }", 0),
        ("(float[0] x) => (y) { a = Neg(x) y = Abs(a) }", 0),
        ("(float[2] x) => (y) { a = Neg(x) y = Max(a, x, x) }", 0.5),
        ("(float[2] x, int64[1] n) => (float[4] y) { a = Neg(x) y = Tile(a, n) }", 0.5),
        ("(string[2] x) => (y) { y = Identity(x) }", None),
    ],
)
def test_the_share_that_graph_fusion_takes(tmp_path, graph, share):
    assert analysis_of(text_model(tmp_path, graph)).graph_fusion.share == share
