"""Seeded random shapes and attributes for reshaping and indexing."""

import pytest
from support import text_model
from transforms.oracle import WITH_EMPTY, assert_same, cases_for, ints, listed, some_dims

pytestmark = pytest.mark.slow  # test_catalogue.py runs each rewrite once in the quick set.


@cases_for("trilu-rank")
def test_trilu(rng, holds):
    shape, k = listed([*some_dims(rng, rng.randint(3, 6)), "m", 4]), rng.choice(["", ", k"])
    holds(
        "trilu-rank",
        f"""(float[{shape}] x) => (y) <int64 k={{{rng.randint(-2, 2)}}}> {{
        y = Trilu<upper={rng.randint(0, 1)}>(x{k}) }}""",
        WITH_EMPTY,
    )


@cases_for("reshape-allowzero")
def test_reshape_with_a_computed_shape(rng, holds):
    parts = ["first", "open", "last"]
    rng.shuffle(parts)
    holds(
        "reshape-allowzero",
        f"""(float[n,m,6] x) => (y) <{ints("open", [-1])}, {ints("last", [rng.choice([1, 2, 3])])}> {{
        first = Shape<end=1>(x) shape = Concat<axis=0>({listed(parts)})
        y = Reshape<allowzero=1>(x, shape) }}""",
    )


@pytest.mark.parametrize("length", ["2", "k"])
def test_reshape_keeps_a_real_zero(holds, length):
    graph = f"(float[n,6] x, int64[{length}] shape) => (y) {{ y = Reshape<allowzero=1>(x, shape) }}"
    sizes = {"n": 5, "k": 2}
    path, out = holds("reshape-allowzero", graph, [sizes], given={"shape": [-1, 2]}, values={"shape": "3,-1"})
    assert_same(path, out, sizes, shape=[10, 3])
    assert_same(path, out, {"n": 0, "k": 2}, shape=[4, 0])


@cases_for("squeeze-without-axes", "squeeze-inferred-scalar")
def test_squeeze_also_drops_a_free_size_of_one(rng, holds):
    shape = listed([*some_dims(rng, rng.randint(2, 5), "nm"), 1])
    holds(
        "squeeze-without-axes", f"(float[{shape}] x) => (y) {{ y = Squeeze(x) }}", WITH_EMPTY, 13, ort="1.13"
    )
    shape = some_dims(rng, rng.randint(0, 4), "")
    shape.insert(rng.randint(0, len(shape)), "n")
    graph = f"(float[{listed(shape)}] x) => (y) {{ y = Squeeze(x) }}"
    holds("squeeze-inferred-scalar", graph, WITH_EMPTY, rng.choice([11, 12]), ort="1.20")


@cases_for("slice-steps-without-axes")
def test_slice(rng, holds):
    count, element = rng.randint(1, 3), rng.choice(["int32", "int64"])
    steps = [rng.choice([-2, -1, 2, 3]) for _ in range(count)]
    bounds = {"starts": [-1 if s < 0 else 0 for s in steps], "ends": [99 * s for s in steps], "steps": steps}
    constants = listed(ints(name, numbers).replace("int64", element) for name, numbers in bounds.items())
    graph = f'(float[n,5,m] x) => (y) <{constants}> {{ y = Slice(x, starts, ends, "", steps) }}'
    holds("slice-steps-without-axes", graph, opset=rng.choice([10, 13]))


@cases_for("cpu-fallback:Pad", "pad-negative:Pad")
def test_negative_pad(rng, holds):
    for form in ("attribute", "constant", "computed", "axes"):
        _negative_pad(rng, holds, form)


def _negative_pad(rng, holds, form):
    pads = [rng.randint(-2, 2) for _ in range(4)]
    pads[rng.randrange(4)] = -1
    if form == "attribute" and pads[1] == -pads[3]:  # That is refused, since the axis may be empty.
        pads[1] = pads[3] = -1
    full, mode = [0, *pads[:2], 0, *pads[2:]], f'mode="{rng.choice(["constant", "edge", "reflect"])}"'
    node, constant, opset = {
        "attribute": (f"Pad<{mode}, pads={full}, value=7.0>(x)", full, rng.choice([9, 10])),
        "constant": (f"Pad<{mode}>(x, pads, fill)", full, 11),
        "computed": (f"Pad<{mode}>(x, given, fill)", full, rng.choice([11, 18])),
        "axes": (f"Pad<{mode}>(x, {rng.choice(['pads', 'given'])}, fill, axes)", pads, 18),
    }[form]
    holds(
        "cpu-fallback" if form == "attribute" else "pad-negative",
        f"""(float[n,8,m] x, int64[{len(constant)}] given) => (y)
        <{ints("pads", constant)}, float fill={{7}}, {ints("axes", [-2, -1])}> {{ y = {node} }}""",
        [{"n": 1, "m": 7}, {"n": 3, "m": 9}],
        opset,
        given={"given": constant[::-1] if form == "axes" else constant},
        # The other modes read outside an axis that is too short to copy from.
        only=lambda feeds: "constant" in mode or min(feeds["x"].shape[-2:], default=0) >= 5,
        values={"given": constant},
    )


@cases_for("instancenorm-rank", "gathernd-scalar", "reversesequence-extra-axes")
def test_operators_that_only_need_another_rank(rng, holds):
    space = listed(some_dims(rng, rng.choice([1, 3, 4]), "m"))
    graph = f"(float[n,2,{space}] x, float[2] s) => (y) {{ y = InstanceNormalization(x, s, s) }}"
    holds("instancenorm-rank", graph, opset=13, ort="1.12")
    at = [rng.choice([0, -1]) for _ in range(rng.randint(1, 3))]
    graph = (
        f"(float[{listed(some_dims(rng, len(at)))}] x) => (y) <{ints('at', at)}> {{ y = GatherND(x, at) }}"
    )
    holds("gathernd-scalar", graph)
    time = rng.randint(0, 1)
    holds(
        "reversesequence-extra-axes",
        f"""(float[3,3,2,{listed(some_dims(rng, 2))}] x) => (y) <{ints("lengths", [1, 3, 2])}> {{
        y = ReverseSequence<time_axis={time}, batch_axis={1 - time}>(x, lengths) }}""",
    )


@cases_for("clip-int64-without-max", "gemm-without-bias", "exp-overflow:Softplus", "col2im-uneven-pads")
def test_small_rewrites(rng, holds):
    shape, flip = listed(some_dims(rng, rng.randint(1, 4))), rng.randint(0, 1)
    graph = f"(int64[{shape}] x) => (y) <int64 low={{{rng.randint(-3, 3)}}}> {{ y = Clip(x, low) }}"
    holds("clip-int64-without-max", graph, ort="1.19")
    a = "3,n" if flip else "n,3"
    graph = f"(float[{a}] a, float[m,3] b) => (y) {{ y = Gemm<transA={flip}, transB=1>(a, b) }}"
    holds("gemm-without-bias", graph, ort="1.12")
    graph = f"(float[{shape},9] x) => (y) <float gain={{1e3}}> {{ h = Mul(x, gain) y = Softplus(h) }}"
    holds("exp-overflow", graph)
    pads = [rng.randint(0, 1), 0, rng.randint(0, 2), rng.randint(1, 2)]
    blocks = (3 + pads[0] + pads[2]) * (2 + pads[3])
    holds(
        "col2im-uneven-pads",
        f"""(float[n,4,{blocks}] x) => (y) <{ints("image", [4, 3])}, {ints("block", [2, 2])}> {{
        y = Col2Im<pads={pads}>(x, image, block) }}""",
        opset=18,
        hide=(),  # The CPU does not check the shape, and reads outside the input.
    )


@cases_for("slice-backwards-to-int-max", "range-nearly-empty")
def test_bounds_of_slice_and_range(rng, holds):
    step, axis = -rng.randint(1, 3), rng.randint(-2, 1)
    bounds = {"start": [-1], "end": [2**63 - 1], "axis": [axis], "step": [step]}
    constants = listed(ints(*item) for item in bounds.items())
    graph = f"(float[n,m] x) => (y) <{constants}> {{ y = Slice(x, start, end, axis, step) }}"
    holds("slice-backwards-to-int-max", graph)
    delta = rng.choice([-5, -2, 2, 5])
    graph = (
        f"(int64 end) => (y) <int64 start={{0}}, int64 delta={{{delta}}}> {{ y = Range(start, end, delta) }}"
    )
    path, out = holds("range-nearly-empty", graph, values={"end": -delta // abs(delta)})
    for end in range(-7, 8):
        assert_same(path, out, end=end)


@cases_for("isinf-detects-nothing", "transpose-scalar")
def test_nodes_that_do_nothing(rng, holds):
    graph = f"""(float[{listed(some_dims(rng, rng.randint(1, 4)))}] x) => (y) <float zero={{0}}> {{
        infinite = Div(x, zero) y = IsInf<detect_negative=0, detect_positive=0>(infinite) }}"""
    holds("isinf-detects-nothing", graph)
    graph = f"""(float[{listed(some_dims(rng, 2))}] x) => (y) <{ints("axes", [0, 1])}> {{
        sum = ReduceSum<keepdims=0>(x, axes) y = Transpose(sum) }}"""
    holds("transpose-scalar", graph)


@pytest.mark.parametrize("mode", ["edge", "reflect"])
@pytest.mark.parametrize("pads", ["pads", "given"])
def test_a_pad_that_shifts_an_empty_axis(mode, pads, holds):
    graph = f"""(float[n,m] x, int64[4] given) => (y) <{ints("pads", [0, 1, 0, -1])}> {{
        y = Pad<mode="{mode}">(x, {pads}) }}"""
    sizes, given = [{"n": 2, "m": 4}, {"n": 2, "m": 0}, {"n": 0, "m": 0}], {"given": [0, 1, 0, -1]}
    holds(
        "pad-negative",
        graph,
        sizes,
        given=given,
        values=given,
        hide=(),
        only=lambda feeds: feeds["x"].shape[1] not in (1, 2),
    )


def test_a_pad_with_attributes_stays_if_it_shifts_an_axis_that_may_be_empty(run_fixer, tmp_path):
    graph = '(float[n,m] x) => (y) { y = Pad<mode="edge", pads=[0,1,0,-1]>(x) }'
    result, _ = run_fixer(text_model(tmp_path, graph, 10))
    assert not result.applied
    assert "may be empty" in result.refusals["cpu-fallback", "Pad(y)"]


@cases_for("output-shape:Slice")
def test_slice_with_far_bounds(rng, holds):
    low, high = -(2**63), 2**63 - 1
    for size in (4, "m"):
        start, end, step = rng.choice(
            [(low, -1, 1), (low + 1, -2, 2), (3, low, 1), (low, low + 1, -2), (high, -(2**31), 1)][
                : 3 if size == "m" else 4
            ]
        )
        bounds = ints("s", [low, start]), ints("e", [-1, end]), ints("a", [0, -1]), ints("by", [1, step])
        graph = f"(float[3,n,{size}] x) => (y) <{listed(bounds)}> {{ y = Slice(x, s, e, a, by) }}"
        holds("output-shape", graph, opset=rng.choice([11, 17]), hide=["sizes"])
    graph = f"(float[m,n] x) => (y) {{ y = Slice<starts=[{low + 1}], ends=[-1]>(x) }}"
    holds("output-shape", graph, opset=9, hide=["sizes"])


@cases_for("output-shape:Dropout", "reversesequence-empty")
def test_nodes_that_become_an_identity(rng, holds):
    graph = "(float[n,m] x) => (y, mask) { y, mask = Dropout(x) }"
    holds("output-shape", graph, opset=rng.randint(7, 9), hide=["sizes"])
    graph = "(float[m,0] x, int64[0] lengths) => (y) { y = ReverseSequence(x, lengths) }"
    holds("reversesequence-empty", graph, hide=())


@cases_for("empty-output")
def test_an_empty_output_comes_from_the_cpu(rng, holds):
    rows = rng.choice(["0,2", "2,0"])
    outputs = listed(rng.sample(["y", "z"], 2))
    branch = (
        "() => (y1, z1) { y1 = Neg(a) z1 = %s(b) }"
        if outputs == "y,z"
        else "() => (z1, y1) { y1 = Neg(a) z1 = %s(b) }"
    )
    graph = f"""(float[{rows}] a, float[n,3] b, bool c) => (float[{rows}] y, float[n,3] z) {{
        {outputs} = If(c) <then_branch = t {branch % "Sin"}, else_branch = e {branch % "Cos"}> }}"""
    holds("empty-output", graph, hide=())


def test_an_if_with_an_empty_output_keeps_the_rewrites_inside_it(run_fixer, tmp_path):
    branch = "() => (p, q) { p = Neg(a) q = MatMul(b, b) }"
    graph = f"""(float[0,2] a, float[2,2,2,3,3] b, bool c) => (float[0,2] y, float[2,2,2,3,3] z) {{
        y, z = If(c) <then_branch = t {branch}, else_branch = e {branch}> }}"""
    result, out = run_fixer(path := text_model(tmp_path, graph))
    assert [change.rule for change in result.changes] == ["matmul-rank", "matmul-rank", "empty-output"]
    assert_same(path, out, {})
