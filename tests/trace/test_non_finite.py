"""NaN, infinity and float16 overflow: the first node is named, and masks are left alone."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser
from support import check_json, findings, text_model

RULES = ("non-finite-values", "nan-weights", "float16-overflow")
NAN, WEIGHTS, OVERFLOW = RULES
# T5's normalisation. The square overflows, and the output is a finite, wrong 0.
RMS_NORM = """(float16[1,4] x) => (y) <float t={2}> { two = Cast<to=10>(t) [first] p = Pow(x, two)
    m = ReduceMean<axes=[-1]>(p) r = Sqrt(m) y = Div(x, r) }"""
MASKED = """(float16[2] x) => (y) <float[2] low={{{}}}> {{
    mask = Cast<to=10>(low) s = Add(x, mask) [first] y = Softmax(s) }}"""
IN_BRANCH = """(float[2] x) => (y) <float zero={0}> { s = ReduceSum<keepdims=0>(x) c = Less(s, zero)
    z = If(c) <then_branch = t () => (u) { [first] u = Sqrt(x) }, else_branch = e () => (v) { v = Neg(x) }>
    y = Abs(z) }"""
LOOP = """({0}[1] x) => (y) <int64 n={{{1}}}> {{ [loop] z = Loop(n, "", x) <body =
    b (int64 i, bool go, {0}[1] a) => (bool more, {0}[1] next) {{ more = Identity(go) {2} }}> y = Abs(z) }}"""
SCAN = """(float[1] x) => (y) <float[3,1] rows={9,9,-9}> { y = Scan<num_scan_inputs=1, body =
    b (float[1] a, float[1] row) => (float[1] next) { s = Add(a, row) [first] next = Sqrt(s) }>(x, rows) }"""
DOUBLING = "[first] next = Add(a, a)"


def numbers(report):
    return [(f.rule, f.severity, [n.name for n in f.nodes]) for f in report.findings if f.rule in RULES]


@pytest.mark.parametrize(
    ("graph", "x", "rule", "severity"),
    [
        ("(float[2] x) => (y) { [first] a = Sqrt(x) b = Neg(a) y = Add(a, b) }", -1, NAN, "error"),
        ("(double[2] x) => (y) { [first] a = Sqrt(x) y = Neg(a) }", -1, NAN, "error"),
        ("(float[2] x) => (y) { [first] a = Sqrt(x) y = Neg(a) }", [-1, 1], NAN, "warning"),
        ("(float[n] x) => (y) { [first] y = Sqrt(x) }", [1, 4], None, None),
        ("(float[2] x) => (y) { [first] a = Exp(x) y = Div(a, a) }", 100, NAN, "error"),
        ("(float[2] x) => (y) { [first] a = Log(x) y = Neg(a) }", 0, NAN, "warning"),
        ("(float16[2] x) => (y) { [first] a = Reciprocal(x) y = Add(a, a) }", 0, NAN, "warning"),
        ("(float[2] x) => (y) { [first] a = Sqrt(x) y = ArgMax(a) }", -1, NAN, "warning"),
        ("(float[2] x) => (y) { [first] a = Sqrt(x) s = SequenceConstruct(a) y = ConcatFromSequence<axis=0>(s) }", -1, NAN, "error"),
        ("(float[2] x) => (y) { [first] a = Neg(x) y = Abs(a) }", np.nan, NAN, "error"),
        ("(float[2] x) => (y) { a = Sqrt(x) bad = IsNaN(a) y = Where(bad, x, a) }", -1, None, None),
        ("(float[2] x) => (y) { a = Reciprocal(x) y = Atan(a) }", 0, None, None),
        ("(float[2] x) => (y) <float[2] mask={0,-inf}> { y = Add(x, mask) }", 1, None, None),
        ("(float[2] x) => (y) <float[2] mask={0,-3.4028235e38}> { a = Add(x, mask) y = Add(a, mask) }", 1, None, None),
        ("(float[2] x) => (y) { s = Shape(x) y = ConstantOfShape<value=float[1]{-inf}>(s) }", 1, None, None),
        ("(float[2] x) => (y) <float[2] w={1,nan}> { [first] a = Mul(x, w) y = ReduceSum(a) }", 1, WEIGHTS, "error"),
        ("(int64[1] x) => (y) <float[2] w={1,nan}> { [first] y = Gather(w, x) }", 0, WEIGHTS, "warning"),
        ("(float[2] x) => (y) <float fill={nan}> { c = Equal(x, x) y = Where(c, x, fill) }", 1, None, None),
        (MASKED.format("0,-3.4028235e38"), 1, None, None),
        (MASKED.format("0,-1e9"), 1, None, None),
        (MASKED.format("0,-1e5"), 1, None, None),
        (MASKED.format("-1e9,-1e9"), 1, NAN, "error"),
        (RMS_NORM, 300, OVERFLOW, "error"),
        (RMS_NORM, 30, None, None),
        ("(float16[2] x) => (y) { [first] y = Mul(x, x) }", [1, 300], OVERFLOW, "error"),
        ("(float[2] x) => (y) { [first] y = Cast<to=10>(x) }", -1e6, OVERFLOW, "error"),
        ("(float16[2] x) => (y) { [first] a = Mul(x, x) y = Sub(a, a) }", 300, OVERFLOW, "error"),
        ("(float16[2] x) => (y) { [first] a = Mul(x, x) y = Tanh(a) }", 300, OVERFLOW, "warning"),
        (IN_BRANCH, -1, NAN, "error"),
        (SCAN, 1, NAN, "error"),
        (LOOP.format("float", 3, "n1 = Neg(a) [first] next = Sqrt(n1)"), 4, NAN, "error"),
        (LOOP.format("float16", 10, DOUBLING), 1000, OVERFLOW, "error"),
        (LOOP.format("float16", 30, DOUBLING), 1000, OVERFLOW, "error"),
        (LOOP.format("float16", 2, "[first] p = Mul(a, a) next = Sqrt(p)"), 300, OVERFLOW, "error"),
    ],
)  # fmt: skip
def test_on_the_users_inputs(check, tmp_path, graph, x, rule, severity):
    report = check(text_model(tmp_path, graph), values={"x": x})
    assert numbers(report) == [(rule, severity, ["first"])] * bool(rule)
    assert report.stages["trace"] == "done"


@pytest.mark.parametrize(
    ("flags", "code", "severity"), [([], 0, "warning"), (["--value", "x=1"], 1, "error")]
)
def test_only_the_users_own_inputs_fail_the_gate(tmp_path, flags, code, severity):
    path = text_model(tmp_path, "(float[2] x) => (y) { z = Sub(x, x) [first] y = Div(z, z) }")
    exit_code, report = check_json(path, "--provider", "none", *flags)
    assert (exit_code, [(f["rule"], f["severity"]) for f in report["findings"]]) == (code, [(NAN, severity)])


def test_each_set_of_inputs_counts_and_the_finding_names_the_set(check, tmp_path):
    path = text_model(
        tmp_path, "(float[2] x, int64[1] i) => (y, z) { [first] y = Sqrt(x) [pick] z = Gather(x, i) }"
    )
    for number, (x, i) in enumerate([(1, 0), (-1, 0), (1, 5)]):
        (folder := tmp_path / "sets" / f"test_data_set_{number}").mkdir(parents=True)
        for index, data in enumerate([np.full(2, x, np.float32), np.int64([i])]):
            onnx.save_tensor(numpy_helper.from_array(data), folder / f"input_{index}.pb")
    report = check(path, inputs=tmp_path / "sets")
    assert (numbers(report), report.stages["trace"]) == ([(NAN, "error", ["first"])], "partial")
    assert "test_data_set_1" in str(findings(report, NAN)[0].details)
    assert "test_data_set_2" in str(findings(report, "trace-incomplete")[0].details)


def test_generated_values_add_no_warning_where_the_users_own_went(check, tmp_path):
    np.savez(tmp_path / "in.npz", x=np.ones((1, 8), np.float32))
    report = check(
        text_model(tmp_path, "(float[n,8] x) => (y) { a = Neg(x) b = Neg(a) y = Log(b) }"),
        inputs=tmp_path / "in.npz",
    )
    assert (len(report.inputs), numbers(report)) == (2, [])


def test_an_overflow_has_no_echo_in_the_sum_after_it(check, tmp_path):
    report = check(text_model(tmp_path, RMS_NORM), values={"x": 300})
    assert [finding.rule for finding in report.findings] == [OVERFLOW]


def test_a_node_that_falls_back_to_the_cpu_is_named_too(check, tmp_path):
    path = text_model(tmp_path, "(float16[2] x) => (y) { [first] y = Sinh(x) }", opset=22)
    report = check(path, values={"x": 12})
    assert [node.placement for node in report.nodes] == ["cpu"]
    assert numbers(report) == [(OVERFLOW, "error", ["first"])]


def test_an_overflow_that_changes_no_output_is_not_blamed_for_one_that_does(check, tmp_path):
    graph = """(float16[2] x) => (y) {
        [harmless] a = Mul(x, x) t = Tanh(a) b = Mul(t, x) [first] c = Mul(b, b) y = Div(x, c) }"""
    report = check(text_model(tmp_path, graph), values={"x": 300})
    assert numbers(report) == [(OVERFLOW, "error", ["first"]), (OVERFLOW, "warning", ["harmless"])]


@pytest.mark.parametrize("external", [False, True])
def test_one_nan_at_the_end_of_a_large_weight_is_found(check, tmp_path, external):
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (int64[1] x) => (float[1] y) { [first] y = Gather(w, x) }'
    )
    weight = np.ones(2**20 + 3, np.float32)
    weight[-1] = np.nan
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=external, location="m.data")
    assert numbers(check(tmp_path / "m.onnx", values={"x": 0})) == [(WEIGHTS, "warning", ["first"])]


def test_an_overflow_after_the_rounds_that_are_traced_shows_in_the_loops_output(check, tmp_path):
    report = check(text_model(tmp_path, LOOP.format("float16", 30, DOUBLING)), values={"x": 0.01})
    assert numbers(report) == [(OVERFLOW, "error", ["loop"])]
    assert "first 16 iterations" in findings(report, "rounds-not-traced")[0].message
    whole = check(text_model(tmp_path, LOOP.format("float16", 16, DOUBLING)), values={"x": 0.01})
    assert findings(whole, "rounds-not-traced") == []


@pytest.mark.parametrize(
    ("type_", "static", "count"), [("float16", True, 1), ("float16", False, 0), ("float", True, 0)]
)
def test_a_static_check_says_that_overflow_was_not_checked(check, tmp_path, type_, static, count):
    report = check(text_model(tmp_path, f"({type_}[2] x) => (y) {{ y = Neg(x) }}"), static=static)
    assert [f.severity for f in findings(report, "float16-not-checked")] == ["note"] * count
