"""Faults of several nodes: the cases with their twins, and other spellings of each."""

import pytest
import yaml
from support import DATA, findings, named, text_model

CASES = sorted((DATA / "fusion-cases").iterdir())
CONTRIB = ', "com.microsoft": 1'
LINEAR = "(float[2,4] x, float[4,3] w, float[3] b, bool c) => ({}) {{ {} }}"
CONV = """(float[1,2,4,4] x) => (a, y) <float[2,2,1,1] w={{1,2,3,4}}, float[2,1,1] k={{1,2}}, float[4] row={{1,2,3,4}}>
    {{ c = Conv(x, w) [n] a = {} y = Sigmoid(a) }}"""
GROUP = """(uint8[1,1,2,2] x, uint8[1,1,1,1] w, bool go) => (y) <float s={{0.5}}, uint8 z={{0}}, float low={{0}},
    float six={{6}}, float top={{127.5}}> {{ {} }}"""
QAT = "a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) c = Conv(a, b) [n] r = {} y = QuantizeLinear(r, s, z)"
SPLIT = "(float[{},9] x) => (y) {{ [n] a, b, c = Split<axis=1>(x) g = Sigmoid(b) y = Mul({}) }}"
UNUSED = "(float[{},3] x, bool c) => (y) <int8[3] q={{1,2,3}}, float s={{2}}> {{ {} }}"
CACHE = """(float[1,1,16] q, float[1,1,p,16] past, int32[1] last, int32 total) => (y, float[1,1,t,16] k, v) {
    [n] y, k, v = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(q, q, q, past, past, last, total) }"""


def branch(nodes, condition="c"):
    body = nodes.replace(" y = ", " inner = ")
    return f"y = If({condition})<then_branch=t () => (inner) {{ {body} }}, else_branch=e () => (o) {{ o = Identity(x) }}>"


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_a_case_names_its_culprit_and_its_twins_are_clean(check, folder):
    case = yaml.safe_load((folder / "case.yaml").read_text())
    report = check(folder / "model.onnxtxt", ort=case["ort"], static=True)
    (finding,) = (f for f in report.findings if f.severity != "note")
    assert finding.effect == case["outcome"]
    assert finding.nodes[0].name == case["culprit"]
    assert {node.name for node in finding.nodes[1:]} <= set(case.get("also_at_fault", ()))
    for twin in folder.glob("ok*.onnxtxt"):
        assert check(twin, ort=case["ort"], static=True).verdict == "no-known-issue", twin.name


@pytest.mark.parametrize(
    ("rule", "graph", "is_found"),
    [
        ("fused-gemm-without-bias", LINEAR.format("y", '[n] p = Gemm(x, w, "") y = Elu(p)'), True),
        ("fused-gemm-without-bias", LINEAR.format("y", "[n] p = Gemm(x, w) i = Identity(p) d = Dropout(i) y = Tanh(d)"), True),
        ("fused-gemm-without-bias", LINEAR.format("y", "[n] p = Gemm(x, w) t = Transpose(p) y = Tanh(t)"), True),
        ("fused-gemm-without-bias", LINEAR.format("y, s", "[n] p = Gemm(x, w) s = Shape(p) y = Tanh(p)"), True),
        ("fused-gemm-without-bias", LINEAR.format("y", "[n] p = Gemm(x, w) s = Sigmoid(p) y = Mul(p, s)"), False),
        ("fused-gemm-without-bias", LINEAR.format("y", "[n] p = Gemm(x, w) r = Relu(p) y = Clip(r)"), False),
        ("fused-gemm-without-bias", LINEAR.format("y", "[n] p = Gemm(x, w) y = Softmax(p)"), False),
        ("fused-gemm-without-bias", LINEAR.format("y", branch("[n] p = Gemm(x, w) y = Relu(p)")), False),
        ("fused-gemm-without-bias", LINEAR.format("y", "[n] p = Gemm(x, w) " + branch(" y = Relu(p)")), False),
        ("fused-gemm-without-bias", LINEAR.format("y", "k = Constant<value=bool {1}>() " + branch("[n] p = Gemm(x, w) y = Relu(p)", "k")), True),
        ("fused-integer-add", "(int32[2] x) => (y) { [n] s = Add(x, x) y = Relu(s) }", True),
        ("fused-integer-add", "(int32[2] x) => (y) <int32 z={0}> { a = Abs(x) [n] s = Add(a, z) y = Relu(s) }", False),
        ("fused-integer-add", "(int32[2] x) => (y) { [n] s = Mul(x, x) y = Relu(s) }", False),
        ("fused-output-lost", LINEAR.format("a, y", "p = MatMul(x, w) [n] a = Add(b, p) y = Sigmoid(a)"), True),
        ("fused-output-lost", LINEAR.format("a, y", "[n] a = Add(x, x) y = Sigmoid(a)"), False),
        ("fused-output-lost", LINEAR.format("a, y", "[n] a = Sum(x, x) y = LeakyRelu(a)"), True),
        ("fused-output-lost", LINEAR.format("a, y", "[n] a = Sum(x, x, x) y = Relu(a)"), False),
        ("fused-output-lost", LINEAR.format("a, y", "t = Transpose(x) [n] a = MatMul(t, x) y = Relu(a)"), False),
        ("fused-output-lost", CONV.format("Add(c, k)"), True),
        ("fused-output-lost", CONV.format("Mul(c, k)"), True),
        ("fused-output-lost", CONV.format("Add(c, row)"), False),
        ("qdq-redundant-activation", GROUP.format(QAT.format("Clip(c, low, top)")), True),
        ("qdq-redundant-activation", GROUP.format(QAT.format("Clip(c, low, six)")), False),
        ("qdq-redundant-activation", GROUP.format(branch(QAT.format("Relu(c)"), "go")), True),
        ("fused-glu", SPLIT.format(2, "g, c"), True),
        ("fused-glu", SPLIT.format(2, "g, b"), False),
        ("fused-glu", SPLIT.format("n", "g, c"), False),
        ("unused-nodes", UNUSED.format(2, "y = Relu(x) [n] u = Neg(x) v = Identity(u)"), True),
        ("unused-nodes", UNUSED.format("n", "y = Relu(x) [n] u = Neg(x)"), False),
        ("unused-nodes", UNUSED.format(2, "y = Relu(x) [n] u = Neg(x) v = Add(u, y)"), False),
        ("unused-nodes", UNUSED.format(2, "y = Relu(x) [n] u = Neg(x) v = NonZero(u)"), False),
        ("unused-nodes", UNUSED.format(2, "y = Relu(x) [n] u = Neg(x) v = Shape(u)"), False),
        ("unused-nodes", UNUSED.format(2, "y = Sum(x, x, x) [n] u = Neg(y)"), True),
        ("unused-nodes", UNUSED.format(2, "a = Neg(x) y = Relu(a) [n] u = Neg(x)"), False),
        ("unused-nodes", UNUSED.format(2, "w = DequantizeLinear(q, s) y = Add(x, w) [n] u = Neg(w)"), True),
        ("unused-nodes", UNUSED.format(2, "[n] u = Neg(x) " + branch(" y = Relu(x)")), False),
        ("unused-nodes", UNUSED.format(2, branch("[n] u = Neg(x) y = Relu(x)")), True),
    ],
)  # fmt: skip
def test_another_spelling_or_a_near_miss(check, tmp_path, rule, graph, is_found):
    report = check(text_model(tmp_path, graph), static=True)
    assert not findings(report, "invalid-node")
    assert ("n" in named(report, rule)) == is_found


def test_on_an_npu_a_node_absorbs_only_a_relu(check, tmp_path):
    for activation, is_found in (("Relu", True), ("Tanh", False)):
        path = text_model(tmp_path, LINEAR.format("y", f"p = Gemm(x, w) y = {activation}(p)"))
        assert bool(findings(check(path, static=True, target="npu"), "fused-gemm-without-bias")) == is_found


@pytest.mark.parametrize(
    ("inputs", "severity"),
    [
        ({}, "note"),
        ({"dims": {"p": 3}, "values": {"total": 4}}, "warning"),
        ({"dims": {"p": 0}, "values": {"total": 1}}, "note"),
        ({"dims": {"p": 8}, "values": {"total": 4}}, "note"),
    ],
)
def test_a_past_is_a_warning_only_if_it_is_known_to_grow(check, tmp_path, inputs, severity):
    report = check(text_model(tmp_path, CACHE, domains=CONTRIB), static=True, **inputs)
    assert [finding.severity for finding in findings(report, "attention-past-buffer")] == [severity]
