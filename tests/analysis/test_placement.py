import pytest
from support import check_json, findings, named, placements, text_model

import dmlcheck

CONV = "(float[1,1,4,4] x, float[1,1,2,2] w) => (y) { [n] y = Conv(x, w) }"
SHAPE_ARITHMETIC = """({0}[n,4] x) => (y) <int64[1] zero={{0}}, int64[1] rest={{-1}}> {{
    [shape] s = Shape(x) [gather] n = Gather(s, zero) [concat] t = Concat<axis=0>(n, rest) [reshape] y = Reshape(x, t) }}"""


def static(tmp_path, graph, opset=17, ort=None, **kwargs):
    return dmlcheck.check(text_model(tmp_path, graph, opset, **kwargs), static=True, ort=ort)


@pytest.mark.parametrize(
    ("graph", "opset", "ort", "expected"),
    [
        (CONV, 21, None, "dml"),
        (CONV, 22, None, "cpu"),
        ("(int64[2] s) => (y) { [n] y = ConstantOfShape(s) }", 20, None, "cpu"),
        ("(int64[2] s) => (y) { [n] y = ConstantOfShape(s) }", 21, None, "dml"),
        ("(double[2] x) => (y) { [n] y = Sqrt(x) }", 17, None, "cpu"),
        ("(string[2] x) => (y) { [n] y = Shape(x) z = Identity(y) }", 17, None, "folded"),
        ("(string[k] x) => (y) { [n] y = Identity(x) }", 17, None, "cpu"),
        ("(optional(float[2]) x) => (y) { [n] y = OptionalHasElement(x) }", 18, None, "cpu"),
        ("(seq(float[2]) x) => (y) { [n] y = SequenceLength(x) }", 17, None, "dml"),
        ("(seq(float[2]) x) => (y) { [n] y = Identity(x) }", 17, None, "cpu"),
        ("(float[1,1,4,4] x) => (y) { [n] y = MaxPool<kernel_shape=[2,2], storage_order=1>(x) }", 17, None, "cpu"),
        ("(float[2,4] x, float[4] s) => (y, m) { [n] y, m = LayerNormalization(x, s) }", 17, None, "cpu"),
        ("(float[2,4] x, float[4] s) => (y) { [n] y = LayerNormalization(x, s) }", 17, "1.13", "dml"),
        ("(float[2,4] x, float[4] s) => (y) { [n] y = LayerNormalization(x, s) }", 17, "1.14", "dml"),
        ('(float[1,1,2,2] x, float[4] s) => (y) { [n] y = Resize<mode="cubic">(x, "", s) }', 17, None, "cpu"),
        ('(float[4] x, int64[1,1] i, float[1] u) => (y) { [n] y = ScatterND<reduction="add">(x, i, u) }', 17, None, "cpu"),
        ("(float[4] x, int64[1,1] i, float[1] u) => (y) { [n] y = ScatterND(x, i, u) }", 17, None, "dml"),
        ('(float[2,2,2] x) => (y) { [n] y = Einsum<equation="...ij->...ji">(x) }', 17, None, "cpu"),
        ('(float[2,2,2] x) => (y) { [n] y = Einsum<equation="z p q, z r q -> z p r">(x, x) }', 17, "1.18", "dml"),
        ('(float[2] x) => (y) { [n] y = Einsum<equation="a,b">(x, x) }', 17, "1.15", "dml"),
        ('(float[2] x) => (y) { [n] y = Einsum<equation="a,b">(x, x) }', 17, "1.14", "cpu"),
        ("(float[2] x) => (y) { [n] y = HardSwish(x) }", 17, None, "dml"),
        ("(float[2] x) => (y) { [n] y = HardSwish(x) }", 22, None, "cpu"),
        ("(float[2] x) => (y) { [n] y = Gelu(x) }", 20, None, "cpu"),
        ("(float16[2] x) => (y) { [n] y = Gelu(x) }", 20, None, "dml"),
        ("(float16[2,2] x) => (y) { [n] y = Det(x) }", 17, None, "cpu"),
        ("(bfloat16[2] x) => (y) { [n] y = Tanh(x) }", 17, None, "none"),
        ("(float[2] x) => (y) <float[2] c={1,2}> { [n] d = Neg(c) y = Add(x, d) }", 17, None, "folded"),
        ("(float[2] x, float[2] c = {1,2}) => (y) { [n] d = Neg(c) y = Add(x, d) }", 17, None, "dml"),
        ("(float[2] x) => (y) <int8[2] c={1,2}, float s={2}> { [n] d = DequantizeLinear(c, s) y = Add(x, d) }", 17, None, "dml"),
        ("(float[2] x) => (y) <float[2] c={1,2}> { [n] d = RandomNormalLike(c) y = Add(x, d) }", 17, None, "cpu"),
        ("(float[2] x) => (y) { [n] d = Dropout(x) y = Neg(d) }", 17, None, "folded"),
    ],
)  # fmt: skip
def test_one_node(tmp_path, graph, opset, ort, expected):
    assert placements(static(tmp_path, graph, opset, ort))["n"] == expected


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("com.microsoft.nchwc.Conv", "cpu"),
        ("com.microsoft.dml.DmlFusedConv", "dml"),
        ("ai.onnx.contrib.Decode", "cpu"),
    ],
)
def test_operators_of_optimised_models_and_of_the_extensions_have_a_kernel(tmp_path, op, expected):
    report = static(tmp_path, CONV.replace("Conv", op), domains=f', "{op.rpartition(".")[0]}": 1')
    assert placements(report)["n"] == expected


def test_a_fallback_says_what_would_avoid_it(tmp_path):
    (conv,) = findings(static(tmp_path, CONV, 22), "cpu-fallback")
    assert conv.details == ("Conv runs on DirectML up to opset 21",)
    assert "export at opset 21" in conv.help
    divide = static(tmp_path, "(int64[2] x) => (y) { y = Div(x, x) }", ort="1.15")
    assert "onnxruntime 1.16" in findings(divide, "cpu-fallback")[0].help


def test_shape_arithmetic_stays_on_the_cpu_and_is_no_finding(tmp_path):
    report = static(tmp_path, SHAPE_ARITHMETIC.format("float"))
    assert list(placements(report).values()) == ["dml", "cpu-shape", "cpu-shape", "dml"]
    assert (report.verdict, report.partitions, report.crossings) == ("no-known-issue", 1, 0)


def test_shape_arithmetic_on_a_static_tensor_is_folded(tmp_path):
    report = static(tmp_path, SHAPE_ARITHMETIC.format("float").replace("[n,4]", "[3,4]"))
    assert list(placements(report).values()) == ["folded", "folded", "folded", "dml"]


def test_a_fallback_in_the_middle_splits_the_graph_and_costs_two_copies(tmp_path):
    report = static(tmp_path, "(float[3,2,2] x) => (y) { a = Neg(x) b = Det(a) c = Abs(b) y = Add(b, c) }")
    assert (report.partitions, report.crossings) == (2, 2)


@pytest.mark.parametrize(
    ("opset", "ort", "expected"), [(20, "1.24", "cpu"), (19, "1.24", "dml"), (20, "1.19", "dml")]
)
def test_the_gelu_pattern_becomes_a_cpu_node_at_opset_20(tmp_path, opset, ort, expected):
    graph = """(float[4] x) => (y) <float root={1.4142135}, float one={1}, float half={0.5}> {
        d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = Mul(m, half) }"""
    assert {node.placement for node in static(tmp_path, graph, opset, ort).nodes} == {expected}


def test_nodes_in_bodies_and_functions_are_placed_on_their_own(tmp_path):
    graph = """(float[2,2] x, int64 n) => (y, z) {
        [loop] y = Loop(n, "") <body = b (int64 i, bool go) => (bool more, float[2,2] row) { more = Not(go) [in] row = Neg(x) }>
        [first] d = local.F(x) [second] z = local.F(x) }
        <domain: "local", opset_import: ["": 17]> F (p) => (r) { [abs] q = Abs(p) [det] r = Det(q) }"""
    places = {node.path: node.placement for node in static(tmp_path, graph, domains=', "local": 1').nodes}
    assert (places["loop"], places["loop/body/in"], places["first/abs"], places["second/det"]) == (
        "cpu",
        "dml",
        "dml",
        "cpu",
    )


def test_a_constant_condition_leaves_only_one_branch(tmp_path):
    graph = """(float[2,2] x) => (y) <bool no={0}> { [if] y = If(no) <
        then_branch = t () => (u) { [dead] u = Det(x) }, else_branch = e () => (v) { [live] v = Neg(x) }> }"""
    assert placements(static(tmp_path, graph)) == {"if": "folded", "dead": "folded", "live": "dml"}


def test_an_unknown_operator_has_no_kernel_and_what_follows_it_is_unknown(tmp_path):
    report = static(
        tmp_path, "(float[2] x) => (y) { [own] a = acme.Foo(x) [next] y = Neg(a) }", domains=', "acme": 1'
    )
    assert (placements(report), named(report, "no-kernel"), report.undecided) == (
        {"own": "none", "next": "unknown"},
        {"own"},
        1,
    )


@pytest.mark.parametrize(
    ("opset", "ir", "ort", "rules"),
    [
        (25, 13, "1.24", []),
        (26, 13, "1.24", ["opset-version"]),
        (17, 14, "1.24.4", ["ir-version"]),
        (21, 10, "1.17", ["ir-version", "opset-version"]),
    ],
)
def test_versions_that_the_runtime_refuses(tmp_path, opset, ir, ort, rules):
    report = static(tmp_path, "(float[2] x) => (y) { y = Neg(x) }", opset, ort, ir=ir)
    assert [finding.rule for finding in report.findings if finding.severity == "error"] == rules


@pytest.mark.slow
def test_the_limits_of_an_installed_release_that_is_not_in_the_table_are_not_taken_as_known(inject, tmp_path):
    inject(pretend="1.99.0")
    _, report = check_json(text_model(tmp_path, "(float[2] x) => (y) { y = Neg(x) }", ir=14))
    assert [f["severity"] for f in report["findings"] if f["rule"] == "ir-version"] == ["warning"]


@pytest.mark.parametrize(
    "options", [{"ort": "1.8"}, {"ort": "1.99"}, {"ort": "new"}, {"target": "tpu"}, {"target": "winml-10240"}]
)
def test_an_unknown_release_or_target_is_a_usage_error(tmp_path, options):
    with pytest.raises(dmlcheck.UsageError, match=next(iter(options.values()))):
        dmlcheck.check(text_model(tmp_path, CONV), static=True, **options)
