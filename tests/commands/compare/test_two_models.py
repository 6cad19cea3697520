"""Pairs of small models, whose true relation is known. A wrong model must never be called equal."""

import pytest
from support import text_model

from dmlcheck.commands.compare.bench import Bench
from dmlcheck.commands.compare.command import ModelFile, analyzed
from dmlcheck.commands.compare.two_models import TwoModels
from dmlcheck.device.tolerances import Tolerances
from dmlcheck.errors import UsageError
from dmlcheck.options import Options

F = "(float[n,6] x) => (float[n,6] y)"
INT = "(int64[n,6] x) => (int64[n,6] y)"
W = "float[6,6] w = {" + ",".join(f"{(i * 7 % 11 - 5) / 4}" for i in range(36)) + "}"
BIAS = "float[6] b = {1,2,3,4,5,6}"


@pytest.fixture
def compare(checker, tmp_path):
    def run(a, b, **settings):
        options = Options(**settings)
        bench = Bench(checker.cpu(options), None, Tolerances(options.atol, options.rtol), lambda *_: None)
        files = (ModelFile(text_model(tmp_path, g, name=name), name) for name, g in (("a", a), ("b", b)))
        return TwoModels(analyzed(next(files), options), analyzed(next(files), Options()), bench).compare("b")

    return run


def branch(otherwise, condition="<float k = {1e9}> { s = ReduceSum<keepdims=0>(x) c = Less(s, k)"):
    return f"""{F} {condition} y = If(c) <then_branch = t () => (float[n,6] p) {{ [used] p = Relu(x) }},
        else_branch = e () => (float[n,6] q) {{ {otherwise} }}> }}"""


def loop(op):
    return f"""{F} <int64 k = {{3}}> {{ y = Loop(k, , x) <body = b (int64 i, bool c, float[n,6] s)
        => (bool d, float[n,6] u) {{ d = Identity(c) t = Sin(s) [step] u = {op}(t, x) }}> }}"""


def noisy(op, scale=1.0):
    return f"{F} {{ r = RandomNormalLike<scale={scale}>(x) t = Tanh(x) [mix] y = {op}(t, r) }}"


def chain(middle, weights=W):
    return f"{F} <{weights}> {{ [in] s = MatMul(x, w) [mid] t = {middle} [out] y = MatMul(t, w) }}"


def rarely(node, constant=2):
    """The node's result is used only for inputs above a million."""
    return f"""{F} <float big = {{1e6}}, float k = {{{constant}}}>
        {{ c = Greater(x, big) [rare] r = {node} s = Tanh(r) y = Where(c, s, x) }}"""


def bounded(node):
    return chain(node, f"{W}, float h = {{1e5}}, float z = {{0}}, float one = {{1}}")


EQUAL = {
    "float16-between-casts": (
        f"{F} {{ e = Abs(x) y = Relu(e) }}",
        f"{F} {{ h = Cast<to=10>(x) e = Abs(h) r = Relu(e) y = Cast<to=1>(r) }}",
    ),
    "split-for-slices": (
        """(float[n,6] x) => (float[n,3] y) <int64[1] z = {0}, int64[1] h = {3}, int64[1] e = {6}, int64[1] a = {1}>
        { l = Slice(x, z, h, a) r = Slice(x, h, e, a) y = Sub(l, r) }""",
        "(float[n,6] x) => (float[n,3] y) { l, r = Split<axis=1>(x) y = Sub(l, r) }",
    ),
    "clip-in-two-nodes": tuple(
        f"{F} <float z = {{0}}, float k = {{6}}> {{ {nodes} }}"
        for nodes in ("y = Clip(x, z, k)", "t = Max(x, z) y = Min(t, k)")
    ),
    "other-spelling": (bounded("Relu(s)"), bounded("Max(s, z)")),
    "node-that-does-nothing": (bounded("Identity(s)"), bounded("Mul(s, one)")),
    "added-barrier": (chain("Relu(s)"), chain("Relu(s) u = Max(t, t)").replace("MatMul(t", "MatMul(u")),
    "swapped-summands": tuple(
        f"{F} {{ s = Sin(x) c = Cos(x) y = Add({operands}) }}" for operands in ("s, c", "c, s")
    ),
    "factor-moved": tuple(
        f"{F} <float j = {{{j}}}, float k = {{{k}}}> {{ s = Mul(x, j) t = Mul(x, k) y = Mul(s, t) }}"
        for j, k in ((1, 4), (2, 2))
    ),
    "renamed": (
        chain("Relu(s)"),
        f"(float[m,6] i) => (float[m,6] o) <{W}> {{ a = MatMul(i, w) c = Relu(a) o = MatMul(c, w) }}",
    ),
    "fused": (
        f"{F} <{W}, {BIAS}> {{ s = MatMul(x, w) y = Add(s, b) }}",
        f"{F} <{W}, {BIAS}> {{ y = Gemm(x, w, b) }}",
    ),
    "frozen": (f"{F} {{ y = Tanh(x) }}", "(float[5,6] x) => (float[5,6] y) { y = Tanh(x) }"),
    "float16": (f"{F} {{ y = Tanh(x) }}", "(float16[n,6] x) => (float16[n,6] y) { y = Tanh(x) }"),
    "random": (noisy("Add"), noisy("Sum")),
    "same-unused-branch": (branch("q = Neg(x)"), branch("[other] q = Neg(x)")),
    "label-without-softmax": tuple(
        f"(float[1,6] x) => (int64[1,1] y) {{ t = {op}(x) y = ArgMax<axis=1>(t) }}"
        for op in ("Softmax", "Identity")
    ),
    "loop": (loop("Add"), loop("Sum")),
    "outputs-in-another-order": (
        "(float[3] x) => (float[3] y, float[3] z) { y = Neg(x) z = Sin(x) }",
        "(float[3] x) => (float[3] z, float[3] y) { y = Neg(x) z = Sin(x) }",
    ),
    "sequence": ("(float[2,3] x) => (seq(float) y) { y = SplitToSequence(x) }",) * 2,
    "text": ("(string[3] x) => (string[3] y) { y = Identity(x) }",) * 2,
    "scalar": ("(int32 x, float z) => (int32 y, float w) { y = Neg(x) w = Neg(z) }",) * 2,
}
# With the operators at which they part.
DIFFERENT = {
    "operator": (chain("Relu(s)"), chain("Tanh(s)"), "Relu", "Tanh"),
    "operator-that-does-nothing": (chain("Relu(s)"), chain("Identity(s)"), "Relu", "Identity"),
    "operator-that-did-nothing": (chain("Identity(s)"), chain("Relu(s)"), "Identity", "Relu"),
    "attribute": (chain("Elu<alpha=0.5>(s)"), chain("Elu(s)"), "Elu", "Elu"),
    "weight": (chain("Relu(s)"), chain("Relu(s)", W.replace("{-1.25", "{-1.0")), "MatMul", "MatMul"),
    "swapped-operands": (chain("Sub(s, x)"), chain("Sub(x, s)"), "Sub", "Sub"),
    "after-a-fusion": (
        f"{F} <{W}, {BIAS}> {{ s = MatMul(x, w) t = Add(s, b) u = Sin(t) y = Neg(u) }}",
        f"{F} <{W}, {BIAS}> {{ t = Gemm(x, w, b) u = Cos(t) y = Neg(u) }}",
        "Sin",
        "Cos",
    ),
    "partly-hidden-by-rounding": (
        *(f"{F} {{ s = {op}(x) e = Exp(s) n = Neg(e) g = Sign(s) y = Add(n, g) }}" for op in ("Tanh", "Erf")),
        "Tanh",
        "Erf",
    ),
    "reordered": (
        f"{F} {{ s = Sin(x) t = Abs(x) u = Tanh(t) y = Add(s, u) }}",
        f"{F} {{ t = Abs(x) u = Erf(t) s = Sin(x) y = Add(s, u) }}",
        "Tanh",
        "Erf",
    ),
    "constant-part": (
        f"{F} <{BIAS}> {{ c = Sin(b) y = Add(x, c) }}",
        f"{F} <{BIAS}> {{ c = Cos(b) y = Add(x, c) }}",
        "Sin",
        "Cos",
    ),
    "in-a-branch": (branch("q = Neg(x)"), branch("q = Neg(x)").replace("Relu", "Abs"), "Relu", "Abs"),
    "in-the-other-branch": (
        *(branch(f"q = {op}(x)", "{").replace("x) =>", "x, bool c) =>", 1) for op in ("Neg", "Sin")),
        "Neg",
        "Sin",
    ),
    "in-a-loop": (loop("Add"), loop("Mul"), "Add", "Mul"),
    "behind-chance": (noisy("Add"), noisy("Sub"), "Add", "Sub"),
    "nan-in-one": (f"{F} {{ t = Neg(x) y = Sqrt(t) }}", f"{F} {{ t = Neg(x) y = Abs(t) }}", "Sqrt", "Abs"),
    "tiny-outputs": (
        *(f"{F} <float k = {{1e-7}}> {{ t = {op}(x) y = Mul(t, k) }}" for op in ("Sin", "Cos")),
        "Sin",
        "Cos",
    ),
    "negative-integers": (
        f"{INT} {{ y = Identity(x) }}",
        f"{INT} {{ t = Identity(x) y = Abs(t) }}",
        "Identity",
        "Abs",
    ),
    "large-integers": (
        f"{INT} {{ y = Identity(x) }}",
        f"{INT} {{ t = Cast<to=6>(x) y = Cast<to=7>(t) }}",
        "Identity",
        "Cast",
    ),
    "one-integer": (
        *(f"(int64[n,6] x) => (bool[n,6] y) <int64 k = {{{k}}}> {{ y = Equal(x, k) }}" for k in (777, 778)),
        "Equal",
        "Equal",
    ),
    "bytes-off-by-one": (
        *(f"(uint8[8] x) => (uint8[8] y) <uint8 k = {{{k}}}> {{ y = Min(x, k) }}" for k in (9, 10)),
        "Min",
        "Min",
    ),
    "boundary": (
        *(
            f"(int64 x) => (bool y) <int64 k = {{500}}> {{ t = Neg(x) u = Neg(t) y = {op}(u, k) }}"
            for op in ("Less", "LessOrEqual")
        ),
        "Less",
        "LessOrEqual",
    ),
    "large-floats": (
        f"{F} {{ y = Relu(x) }}",
        f"{F} <float l = {{0}}, float h = {{6}}> {{ y = Clip(x, l, h) }}",
        "Relu",
        "Clip",
    ),
    "shape": (
        "(float[2,3] x) => (float[] y) { y = Flatten<axis=1>(x) }",
        "(float[2,3] x) => (float[] y) { y = Flatten<axis=0>(x) }",
        "Flatten",
        "Flatten",
    ),
}
TABLE = "(int64[1] x) => (float[1] y) <float[300] t = {%s}> { y = Gather(t, x) }"
# With words that the reason must have.
UNKNOWN = {
    "all-nan": (*(f"{F} {{ e = {op}(x) t = Neg(e) y = Sqrt(t) }}" for op in ("Exp", "Cosh")), "all NaN"),
    "empty": (*(f"(float[0] x) => (float[0] y) {{ y = {op}(x) }}" for op in ("Sin", "Cos")), "empty"),
    "same-label": (
        *(
            f"(float[1,6] x) => (int64[1,1] y) {{ t = {op}(x) y = ArgMax<axis=1>(t) }}"
            for op in ("Softsign", "Atan")
        ),
        "hides that",
    ),
    "unused-branch": (branch("q = Neg(x)"), branch("q = Sin(x)"), "no input ran it"),
    "unused-constant-branch": (
        *(branch(f"q = Constant<value = float[1,6] {{{k},0,0,0,0,0}}>()") for k in (1, 2)),
        "no input ran it",
    ),
    "unused-row": (*(TABLE % ",".join([k] + ["1"] * 299) for k in "23"), "No input showed"),
    "unreached-bound": (
        *(f"{F} <float h = {{{h}}}> {{ y = Min(x, h) }}" for h in (1e3, 2e3)),
        "No input showed",
    ),
    "operator-that-where-drops": (rarely("Sin(x)"), rarely("Cos(x)"), "the operator is Sin in A, and Cos"),
    "nodes-that-where-drops": (
        rarely("Sin(x)"),
        rarely("Neg(x) q = Cos(r)").replace("Tanh(r", "Tanh(q"),
        "Sin",
    ),
    "constant-that-where-drops": (rarely("Mul(x, k)"), rarely("Mul(x, k)", 3), "at rare in A and rare in B"),
    "operator-with-the-same-results": (
        bounded("Identity(s)"),
        bounded("Min(s, h)"),
        "Identity in A, and Min",
    ),
    "bound-that-is-not-reached": (bounded("Relu(s)"), bounded("Clip(s, z, h)"), "Relu in A, and Clip"),
    "added-node": (
        bounded("Relu(s)"),
        bounded("Relu(s) [cap] u = Min(t, h)").replace("MatMul(t", "MatMul(u"),
        "at cap in B, the other model has no such node",
    ),
    "removed-node": (
        f"{F} <float h = {{1e5}}> {{ [cap] u = Min(x, h) y = Sin(u) }}",
        f"{F} {{ y = Sin(x) }}",
        "at cap in A",
    ),
    "float-boundary": (
        *(
            f"{F} <float k = {{0.3}}> {{ c = {op}(x, k) n = Neg(x) y = Where(c, x, n) }}"
            for op in ("Less", "LessOrEqual")
        ),
        "Less in A, and LessOrEqual",
    ),
    "guard-against-nan": (
        *(f"{F} <float z = {{0}}> {{ c = {op}(x) y = Where(c, z, x) }}" for op in ("IsNaN", "IsInf")),
        "IsNaN in A, and IsInf",
    ),
    "ties": (
        *(
            f"(float[n,6] x) => (int64[n,1] y) {{ y = ArgMax<axis=1, select_last_index={last}>(x) }}"
            for last in (0, 1)
        ),
        "select_last_index",
    ),
    "other-distribution": (noisy("Add"), noisy("Add", 2.0), "random"),
    "no-inputs-found": (
        *("(float[3] x) => (float y) <int64 i = {9}> { y = Gather(x, i) }",) * 2,
        "does not run",
    ),
    "overflow-on-a-gpu": (
        f"{F} {{ y = Identity(x) }}",
        f"{F} <float k = {{60000}}> {{ h = Cast<to=10>(x) c = Cast<to=10>(k) m = Mul(h, c) d = Div(m, c) y = Cast<to=1>(d) }}",
        "overflows",
    ),
}


@pytest.mark.parametrize("case", EQUAL)
def test_models_that_compute_the_same_are_equal(compare, case):
    result = compare(*EQUAL[case])
    assert (result.verdict, result.first_difference) == ("equal", None), result


@pytest.mark.parametrize("case", DIFFERENT)
def test_a_change_is_found_and_located(compare, case):
    a, b, *operators = DIFFERENT[case]
    result = compare(a, b)
    assert result.verdict == "different", result
    assert [node and node.op for node in result.first_difference[:2]] == operators


@pytest.mark.parametrize("case", UNKNOWN)
def test_what_was_not_tested_is_not_equal(compare, case):
    a, b, words = UNKNOWN[case]
    result = compare(a, b)
    assert (result.verdict, result.equal) == ("unknown", False), result
    assert words in " ".join([*result.untested, *(output.detail for output in result.outputs)])


def test_an_output_that_one_model_lacks_is_a_difference(compare):
    one, two = (
        f"{F} {{ y = Neg(x) }}",
        "(float[n,6] x) => (float[n,6] y, float[n,6] z) { y = Neg(x) z = Sin(x) }",
    )
    for pair, side in (((one, two), "B"), ((two, one), "A")):
        verdicts = [(output.name, output.verdict, output.detail) for output in compare(*pair).outputs]
        assert verdicts == [("y", "equal", ""), ("z", "different", f"only {side} has this output")]


def test_a_model_that_fails_at_other_sizes_differs(compare):
    result = compare(
        f"{F} {{ y = Neg(x) }}", f"{F} <int64[2] s = {{2,6}}> {{ [fixed] t = Reshape(x, s) y = Neg(t) }}"
    )
    assert (result.verdict, result.first_difference.b.name) == ("different", "fixed")


def test_nan_in_both_and_a_harmless_change_are_said(compare):
    partly = f"{F} {{ t = Sin(x) y = Sqrt(t) }}"
    assert "NaN or infinity in both" in compare(partly, partly).outputs[0].detail
    a, b = (f"{F} <float k = {{{k}}}> {{ y = Mul(x, k) }}" for k in (2, 2.001))
    assert "within the tolerance" in compare(a, b).notes[0]
    assert compare(a, b, atol=0, rtol=1e-5).first_difference.details == (
        "constant 'k' (2) in A differs from 'k' (2.001) in B",
    )


@pytest.mark.parametrize(
    "inputs", ["float[n,5] x", "float[n] x", "int64[n,6] x", "float[n,6] x, float[2] z", ""]
)
def test_inputs_that_do_not_match_are_refused(compare, inputs):
    with pytest.raises(UsageError, match="the inputs do not match"):
        compare(f"{F} {{ y = Neg(x) }}", f"({inputs}) => (float y) {{ y = Constant<value_float=1.0>() }}")


def test_a_changed_operator_within_the_tolerance_is_named(compare):
    a, b = (
        f"{F} <float k = {{0.002}}> {{ [f] s = {op}(x) t = Mul(s, k) y = Add(x, t) }}"
        for op in ("Sin", "Cos")
    )
    result = compare(a, b, atol=0.1)
    assert result.equal
    assert "the models part at f in A and f in B" in result.notes[-1]


def test_a_change_within_the_tolerance_of_float16_is_named(compare):
    graph = "(float[n,6] x) => (float[n,6] y) <float k = {%s}> { h = Cast<to=10>(x) s = Cast<to=1>(h) y = Mul(s, k) }"
    result = compare(graph % 2, graph % 2.02)
    assert result.equal
    assert "(2) in A differs from 'k' (2.02) in B. The effect" in result.notes[-1]


def test_a_size_that_one_model_refuses_is_refused(compare):
    with pytest.raises(UsageError, match=r"is float32\[5,6\] in B, and cannot be \[3,6\]"):
        compare(*EQUAL["frozen"], dims={"n": 3})
