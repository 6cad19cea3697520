"""Each rewrite of a fusion fault keeps the results, and still holds after the runtime's basic optimizations."""

import onnxruntime
import pytest
from support import findings
from transforms.oracle import WITH_EMPTY, cases_for, listed, read

FIXED = [{"n": 2}]


@pytest.fixture
def stops(holds, check):
    """Like `holds`. The rule must also be silent on what the optimizer makes of the fixed model."""

    def run(rule, graph, *arguments, **settings):
        _, fixed = holds(rule, graph, *arguments, **settings)
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(fixed.with_name("optimized.onnx"))
        onnxruntime.InferenceSession(read(fixed).SerializeToString(), options)
        assert not findings(check(options.optimized_model_filepath, static=True), rule)

    return run


def activation(rng):
    return rng.choice(["Relu", "LeakyRelu", "Sigmoid", "Tanh", "Elu"])


def conv_group(rng, type_="float", spatial=2, between="Identity(c)", zero=None):
    scale, ones = "14336" if type_ == "float16" else "0.5", listed([1] * spatial)
    zero = rng.randrange(256) if zero is None else zero
    return f"""({type_}[n,2,{listed([3] * spatial)}] x) => (y)
        <{type_} s={{{scale}}}, uint8 z={{{zero}}}, int8[2,2,{ones}] w={{{listed(rng.sample(range(-9, 9), 4))}}},
        int8 wz={{0}}, float low={{-1}}, float top={{200}}> {{
        q = QuantizeLinear(x, s, z) a = DequantizeLinear(q, s, z) b = DequantizeLinear(w, s, wz)
        c = Conv(a, b) r = {between} o = QuantizeLinear(r, s, z) y = DequantizeLinear(o, s, z) }}"""


@cases_for("fused-gemm-without-bias:Gemm")
def test_gemm_before_an_activation(stops, rng):
    gemm = f"Gemm<alpha={rng.choice([0.5, 2.0])}, transB=1>(x, w{rng.choice(['', ', ' + chr(34) * 2])})"
    stops(
        "fused-gemm-without-bias",
        f"(float[n,4] x, float[m,4] w) => (y) {{ p = {gemm} y = {activation(rng)}(p) }}",
    )


@cases_for("fused-meanvariance:MeanVarianceNormalization")
def test_mean_variance(stops, rng):
    axes = rng.choice(["", "<axes=[2,3]>", "<axes=[0,1,2,3]>", "<axes=[-1]>"])
    graph = f"(float[n,2,m,4] x) => (y) {{ p = MeanVarianceNormalization{axes}(x) y = {activation(rng)}(p) }}"
    stops("fused-meanvariance", graph, opset=rng.choice([13, 17, 18]))


@cases_for("fused-integer-add:Relu")
def test_integer_add(stops, rng):
    graph = f"(int32[n,m] a, int32[{rng.choice(['m', '1', 'n,1'])}] b) => (y) {{ s = Add(a, b) y = Relu(s) }}"
    stops("fused-integer-add", graph, WITH_EMPTY, opset=rng.choice([14, 18]))


@cases_for("fused-output-lost:Conv")
def test_lost_output(stops, rng):
    first = rng.choice(["p = MatMul(x, w)", "p = Gemm(x, w, b)", "t = MatMul(x, w) p = Add(t, b)"])
    graph = f"(float[n,4] x, float[4,3] w, float[3] b) => (p, y) {{ {first} y = {activation(rng)}(p) }}"
    stops("fused-output-lost", graph)


@cases_for("fused-softmax-axes")
def test_softmax_over_later_axes(stops, rng):
    graph = f"""(float[n,2,m,4] q, float[4,3] k) => (y) <float two={{2}}> {{
        p = MatMul(q, k) s = Div(p, two) y = Softmax<axis={rng.choice([0, 1, 2, -2, -3])}>(s) }}"""
    stops("fused-softmax-axes", graph, WITH_EMPTY, opset=rng.choice([11, 12]))


@cases_for("fused-softmax-rank:MatMul")
def test_operand_of_lower_rank(stops, rng):
    graph = f"""(float[{rng.choice(["4", "m,4", "2,m,4"])}] q, float[n,2,4,3] k) => (y) <float two={{2}}> {{
        p = MatMul(q, k) s = Mul(p, two) y = Softmax<axis=-1>(s) }}"""
    stops("fused-softmax-rank", graph, opset=rng.choice([11, 17]))


@cases_for("fused-glu:Split")
def test_gated_linear_unit(stops, rng):
    opset, split = rng.choice(
        [
            (11, "Split<axis=-1, split=[3,3,2]>(x)"),
            (13, "Split<axis=1>(x, sizes)"),
            (18, "Split<axis=1, num_outputs=3>(x)"),
        ]
    )
    graph = f"""(float[2,8] x) => (y, c) <int64[3] sizes={{3,3,2}}> {{
        a, b, c = {split} g = Sigmoid(b) y = Mul({rng.choice(["a, g", "g, a"])}) }}"""
    stops("fused-glu", graph, FIXED, opset=opset)


@cases_for("unused-nodes")
def test_unused_nodes(stops, rng):
    unused = rng.choice(
        [
            "u = Neg(x)",
            "u = Neg(x) v = Add(u, x) t = Abs(u)",
            "u = DequantizeLinear(q, s, z) v = Transpose(u)",
            "u = Neg(x) v = Identity(u)",
        ]
    )
    graph = (
        f"(float[2,3] x) => (y) <int8[1,2] q={{1,2}}, int8 z={{0}}, float s={{2}}> {{ y = Relu(x) {unused} }}"
    )
    stops("unused-nodes", graph, FIXED)


@cases_for("qdq-redundant-activation:Relu")
def test_redundant_activation(stops, rng):
    stops(
        "qdq-redundant-activation",
        conv_group(rng, between=rng.choice(["Relu(c)", "Clip(c, low, top)"]), zero=0),
    )


@cases_for("qdq-conv-3d")
def test_quantized_3d_conv(stops, rng):
    stops("qdq-conv-3d", conv_group(rng, spatial=3))


@cases_for("qdq-float16-scale")
def test_float16_scales(stops, rng):
    stops("qdq-float16-scale", conv_group(rng, "float16"), opset=rng.choice([19, 20]))
