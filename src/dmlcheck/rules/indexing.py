"""Operators that pick, pad or count out elements."""

from dmlcheck.rules.context import NodeContext, paired
from dmlcheck.rules.optimized_away import follows_transpose
from dmlcheck.rules.output_shapes import INT_MAXIMA
from dmlcheck.rules.rule import HELPER, PULLS, Example, Hit, kernel_source, node_rule


@node_rule(
    "Slice",
    slug="slice-steps-without-axes",
    message="DirectML rejects a Slice that has steps but no axes",
    why="The execution provider requires as many axes as steps. It checks this before it adds the default "
    "axes.",
    advice="add the axes input, with the values 0, 1, 2 and so on",
    effect="throws",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        13,
        """(float[6] x) => (y) <int64[1] zero={0}, int64[1] end={6}, int64[1] step={2}> {
        y = Slice(x, zero, end, "", step) }""",
        {'"", step': "zero, step"},
    ),
)
def slice_steps_without_axes(ctx: NodeContext) -> Hit | None:
    if not ctx.has(4) or ctx.has(3) or ctx.input(4).info.count == 0:
        return None
    return Hit(caveat="onnxruntime's optimizer may add the axes" if follows_transpose(ctx) else "")


@node_rule(
    "Slice",
    slug="slice-backwards-to-int-max",
    message="DirectML gives an empty result for a backward Slice that ends at the largest integer",
    why="The CPU reads this end as the start of the axis, and reverses the axis. DirectML clamps it to the "
    "last element, as the ONNX specification says.",
    advice="set ends to the smallest integer, -9223372036854775808",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=HELPER,
    example=Example(
        13,
        """(float[6] x) => (y) <int64[1] back={-1}, int64[1] end={9223372036854775807}, int64[1] axes={0}> {
        y = Slice(x, back, end, axes, back) }""",
        {"{9223": "{-9223"},
    ),
)
def slice_backwards_to_int_max(ctx: NodeContext) -> bool:
    if not ctx.has(4) or not ctx.input(4).holds(lambda step: step < 0):
        return False
    pairs = paired(ctx.input(2).numbers, ctx.input(4).numbers)
    return any(step < 0 and end in INT_MAXIMA for end, step in pairs)


@node_rule(
    "Pad",
    slug="pad-negative",
    message="DirectML gives wrong values for a Pad with negative pads",
    why="DirectML supports only pads of 0 or more. From opset 11 the pads are an input, so the execution "
    "provider sees them too late for a CPU fallback. A Pad that only crops is known to be wrong, and is an "
    "error. A Pad that also adds elements is a warning.",
    advice="keep the positive pads in Pad, and crop with Slice",
    effect="wrong-result",
    severity="error",
    evidence="source",
    source=f"{PULLS}/11974",
    example=Example(
        13, "(float[2,6] x) => (y) <int64[4] pads={0,-1,0,-1}> { y = Pad(x, pads) }", {"-1": "1"}
    ),
)
def pad_negative(ctx: NodeContext) -> Hit | None:
    if not ctx.has(1) or not ctx.input(1).holds(lambda pad: pad < 0):
        return None
    pads = ctx.input(1).info
    only_crops = pads.numbers is not None and max(ctx.input(1).numbers) <= 0
    return Hit(f"pads={list(pads.items or ())}", severity=None if only_crops else "warning")


@node_rule(
    "GatherND",
    slug="gathernd-scalar",
    message="DirectML rejects a GatherND whose result is a scalar",
    why="The execution provider requires at least one dimension in the result.",
    advice="give the indices a leading dimension of 1, and Squeeze the result",
    effect="throws",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        13, "(float[2,3] x) => (y) <int64[2] at={1,2}> { y = GatherND(x, at) }", {"[2] at": "[1,2] at"}
    ),
)
def gathernd_scalar(ctx: NodeContext) -> bool:
    return ctx.input(1).rank == 1 and ctx.output().rank == 0


@node_rule(
    "Scatter",
    "ScatterElements",
    slug="scatter-more-indices",
    message="DirectML may reject a scatter that has more indices than places along its axis",
    why="A user reported this for a model that sends unwanted writes to one spare place. The limit is not "
    "documented. Such a node writes some place twice, and DirectML does not say which write wins.",
    advice="give the data a place for every index, and take the wanted part of the result with Slice",
    effect="throws",
    severity="warning",
    evidence="reported",
    source="https://github.com/greggg230/zero-core/blob/HEAD/python/zero/onnx_export.py",
    by_value=True,
    example=Example(
        13,
        "(float[2] x, float[3] new) => (y) <int64[3] at={0,1,1}> { y = ScatterElements(x, at, new) }",
        {"[2]": "[3]"},
    ),
)
def scatter_more_indices(ctx: NodeContext) -> Hit | None:
    axis, indices = ctx.attribute("axis"), ctx.input(1)
    if indices.size(axis) <= ctx.input().size(axis) or indices.info.count == 0:
        return None
    return Hit(f"indices {indices}, axis={axis}", caveat="this limit is known from one report only")


@node_rule(
    "ReverseSequence",
    slug="reversesequence-extra-axes",
    message="DirectML gives wrong values for a ReverseSequence with more axes than batch and time",
    why="The execution provider does not broadcast sequence_lens over other axes that are larger than 1.",
    advice="merge the other axes into the batch axis, and repeat sequence_lens to match",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=kernel_source("ReverseSequence"),
    example=Example(
        13,
        "(float[4,2,3] x) => (y) <int64[2] lengths={3,4}> { y = ReverseSequence(x, lengths) }",
        {",3]": ",1]"},
    ),
)
def reversesequence_extra_axes(ctx: NodeContext) -> bool:
    return any(ctx.input().size(axis) > 1 for axis in range(2, ctx.input().rank))


@node_rule(
    "ReverseSequence",
    slug="reversesequence-empty",
    message="DirectML rejects a ReverseSequence that is empty along another axis than time",
    why="The execution provider checks the size before it skips empty tensors.",
    advice="make sure that the tensor is never empty, or skip the node with If",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("ReverseSequence"),
    by_value=True,
    example=Example(
        13,
        "(float[4,2,0] x) => (y) <int64[2] lengths={3,4}> { y = ReverseSequence(x, lengths) }",
        {",0]": ",1]"},
    ),
)
def reversesequence_empty(ctx: NodeContext) -> bool:
    data, time = ctx.input(), ctx.attribute("time_axis")
    return any(dim == 0 == data.size(axis) for axis, dim in enumerate(data.shape) if axis != time)


@node_rule(
    "Range",
    slug="range-nearly-empty",
    message="DirectML gives one element for this empty integer Range",
    why="The range is empty, because the limit is on the wrong side of the start. If the distance is less "
    "than one step, the execution provider still counts one element. An example is start 0, limit -1 and "
    "delta 2.",
    advice="clamp the limit to the start with Max or Min",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=HELPER,
    example=Example(
        13,
        "(int64 limit) => (y) <int64 start={1000}, int64 delta={2000}> { y = Range(start, limit, delta) }",
        {"{2000}": "{1}"},
    ),
)
def range_nearly_empty(ctx: NodeContext) -> bool:
    if "int" not in ctx.input().type or abs(delta := ctx.input(2).scalar) == 1:
        return False
    distance = ctx.input(1).scalar - ctx.input(0).scalar
    return bool(distance * delta < 0 and abs(distance) < abs(delta))
