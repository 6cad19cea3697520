"""The faults read in the provider's code and in reports hold for other sizes and spellings, and only there."""

import pytest
from support import findings, text_model

CONTRIB = ', "com.microsoft": 1'
INT_MIN = -(2**63)
SLICE = "(float[{}] x) => (y) <int64[1] a={{{}}}, int64[1] b={{{}}}, int64[1] c={{0}}, int64[1] d={{{}}}> {{ y = Slice(x, a, b, c, d) }}"
PAST = """(float[1,1,8] q, int32[1,{}] m, float[1,2,{},4] p) => (y, k, v) {{
    y, k, v = com.microsoft.MultiHeadAttention<num_heads=2>(q, q, q, "", m, "", p, p) }}"""
GRID = "(float16[n,3,4,4] x, float16[{}] g) => (y) {{ y = GridSample(x, g) }}"
TRANSPOSED = "(float[{}] x, float[{}] w) => (y) {{ y = ConvTranspose{}(x, w) }}"
EMPTY_BIAS = '(float[{},1,3,3] x, float[1,1,2,2] w) => (y) {{ y = ConvTranspose(x, w, "") }}'
EINSUM = '(float[2,2,2,2,2] x) => (y) {{ y = Einsum<equation="{}">(x, x) }}'
NBITS = """(float16[{}] x, uint8[4096,32,64] w, float16[131072] s) => (y) {{
    y = com.microsoft.MatMulNBits<K=4096, N=4096, bits=4, block_size=128>(x, w, s) }}"""
SCATTER = "(float[2,4] x, int64[2,{0}] i, float[2,{0}] u) => (y) {{ y = {1}<axis=-1>(x, i, u) }}"
ONE_SCALE = "(int8[{}] x) => (y) <float s={{2}}, int8[1] z={{0}}> {{ y = DequantizeLinear{}(x, s, z) }}"
SQUEEZE = "(float[{}] x) => (y) {{ y = Squeeze(x) }}"
IN_LOOP = """(float[6] x, int64 n) => (y) <int64[1] a={-2147483648}, int64[1] b={-1}> { y = Loop(n, "") <body =
    b (int64 i, bool go) => (bool on, float[?] part) { on = Identity(go) part = Slice(x, a, b) }> }"""


@pytest.mark.parametrize(
    ("rule", "graph", "opset", "options", "severity"),
    [
        ("output-shape", SLICE.format(6, INT_MIN, -1, 1), 13, {}, "error"),
        ("output-shape", SLICE.format("n", INT_MIN, -1, 1), 13, {}, "error"),
        ("output-shape", SLICE.format("n", INT_MIN, -1, 1), 13, {"dims": {"n": 1}}, None),
        ("output-shape", SLICE.format(2, 3, INT_MIN, 1), 13, {}, "warning"),
        ("output-shape", SLICE.format(0, -1, INT_MIN, -1), 13, {}, "warning"),
        ("output-shape", SLICE.format("n", -1, INT_MIN, -1), 13, {}, None),
        ("output-shape", SLICE.format("n", -1, INT_MIN + 1, -1), 13, {}, None),
        ("output-shape", SLICE.format("n", -3, 2**63 - 1, 1), 13, {}, None),
        ("output-shape", IN_LOOP, 13, {}, "error"),
        ("output-shape", "(float[2,3] x) => (y) { d, unused = Dropout(x) y = Neg(d) }", 9, {}, None),
        ("attention-mask-with-past", PAST.format("total", "past"), 17, {}, "warning"),
        ("attention-mask-with-past", PAST.format("total", "past"), 17, {"dims": {"past": 3, "total": 4}}, "error"),
        ("attention-mask-with-past", PAST.format("total", "past"), 17, {"dims": {"past": 0, "total": 1}}, "warning"),
        ("attention-mask-with-past", PAST.format(1, 0), 17, {}, None),
        ("gridsample-large-grid", GRID.format("n,2048,4097,2"), 16, {}, "error"),
        ("gridsample-large-grid", GRID.format("n,2048,4096,2"), 16, {}, None),
        ("gridsample-large-grid", GRID.format("n,2048,4096,2"), 16, {"dims": {"n": 2}}, "error"),
        ("gridsample-large-grid", GRID.format("n,2048,4097,2"), 20, {}, None),
        ("convtranspose-large-kernel", TRANSPOSED.format("1,2050,1,t", "2050,1,1,2048", ""), 17, {}, "warning"),
        ("convtranspose-large-kernel", TRANSPOSED.format("1,2050,t", "2050,1,2048", "<group=2050>"), 17, {}, None),
        ("convtranspose-large-kernel", TRANSPOSED.format("1,768,7,7", "768,3,32,32", "<strides=[32,32]>"), 17, {}, None),
        ("conv-empty-bias", EMPTY_BIAS.format(1), 17, {}, "error"),
        ("conv-empty-bias", EMPTY_BIAS.format("n"), 17, {}, "warning"),
        ("conv-empty-bias", EMPTY_BIAS.format(0), 17, {}, None),
        ("einsum-expanded-product", EINSUM.format("ABCID, ABCJD"), 17, {}, "warning"),
        ("einsum-expanded-product", EINSUM.format("abcid,abcjd->abcij"), 17, {"ort": "1.18"}, None),
        ("einsum-expanded-product", EINSUM.format("abcid,abcjd->abcijd"), 17, {}, None),
        ("matmulnbits-batch-size", NBITS.format("16,16,n,4096"), 17, {}, "warning"),
        ("matmulnbits-batch-size", NBITS.format("255,n,4096"), 17, {}, None),
        ("scatter-more-indices", SCATTER.format(5, "Scatter"), 9, {}, "warning"),
        ("scatter-more-indices", SCATTER.format(4, "ScatterElements"), 13, {}, None),
        ("scatter-more-indices", SCATTER.format(5, "ScatterElements"), 18, {}, None),
        ("quantize-one-element-scale", ONE_SCALE.format("n", ""), 13, {}, "warning"),
        ("quantize-one-element-scale", ONE_SCALE.format(3, "<axis=-1>"), 13, {}, None),
        ("quantize-one-element-scale", ONE_SCALE.format(3, ""), 10, {}, None),
        ("quantize-one-element-scale", ONE_SCALE.format(3, ""), 21, {}, None),
        ("quantize-one-element-scale", ONE_SCALE.format(3, ""), 21, {"ort": "1.30"}, "warning"),
        ("squeeze-without-axes", SQUEEZE.format("n,1"), 11, {"ort": "1.12"}, "error"),
        ("squeeze-without-axes", SQUEEZE.format("2,3"), 11, {"ort": "1.12"}, None),
        ("squeeze-without-axes", SQUEEZE.format("2,1"), 11, {"ort": "1.13"}, None),
        ("operator-rank", "(uint8[0,1,2,2,2,2] x, uint8[1,1,1,1,1,1] w) => (y) { y = ConvInteger(x, w) }", 17, {}, "error"),
        ("operator-rank", "(uint8[0,1,2,2,2] x, uint8[1,1,1,1,1] w) => (y) { y = ConvInteger(x, w) }", 17, {}, None),
    ],
)  # fmt: skip
def test_severity(check, tmp_path, rule, graph, opset, options, severity):
    path = text_model(tmp_path, graph, opset, domains=CONTRIB)
    report = check(path, static=True, **options)
    assert [finding.severity for finding in findings(report, rule)] == [severity] * bool(severity)
    assert findings(report, "invalid-node") == []


def test_an_attribute_of_the_wrong_type_outside_onnx_breaks_no_rule(check, tmp_path):
    graph = NBITS.format("256,1,4096").replace("K=4096", "K=[4096]")
    assert findings(check(text_model(tmp_path, graph, domains=CONTRIB), static=True), "rule-error") == []


def test_a_shape_finding_gives_both_sizes(check, tmp_path):
    (finding,) = check(text_model(tmp_path, SLICE.format(6, INT_MIN, -1, 1)), static=True).findings
    assert "axis 0 is 0 on DirectML and 5 on the CPU" in finding.details[0]
