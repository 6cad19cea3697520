"""Resize, Upsample and RoiAlign."""

from dmlcheck.rules.context import NodeContext, paired
from dmlcheck.rules.rule import HELPER, Example, kernel_source, node_rule

_KERNEL = kernel_source("Resize")


def _resized_axes(ctx: NodeContext) -> list[tuple[int, int]]:
    """The size before and after, for each axis that is not known to keep its size."""
    before, after = ctx.input(), ctx.output()
    kept = [old is not None and old == new for old, new in paired(before.shape, after.shape)]
    return [(before.size(axis), after.size(axis)) for axis, same in enumerate(kept) if not same]


@node_rule(
    "Resize",
    "Upsample",
    slug="resize-rank",
    message="DirectML may reject a Resize with more than four dimensions above 1",
    why="DirectML resamples tensors up to rank 4. The provider first drops the dimensions that are 1 in "
    "both input and output, so a 5-D Resize fits at batch 1 and not at batch 2.",
    advice="fold the batch into the channels with Reshape, and unfold the result",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=_KERNEL,
    example=Example(
        13,
        '(float[2,2,2,2,2] x) => (y) <float[5] scales={1,1,2,2,2}> { y = Resize(x, "", scales) }',
        {"[2,2,2,2,2]": "[1,2,2,2,2]"},
    ),
)
def resize_rank(ctx: NodeContext) -> bool:
    before, after = ctx.input(), ctx.output()
    ones = sum(old == 1 == new for old, new in paired(before.shape, after.shape))
    return before.rank - ones > 4 and sum(max(pair) > 1 for pair in paired(before.sizes, after.sizes)) > 4


@node_rule(
    "Resize",
    slug="resize-keep-aspect-ratio",
    message="DirectML ignores keep_aspect_ratio_policy",
    why="The provider resizes to `sizes` exactly. That throws where the size is known at load, and is a "
    "wrong shape elsewhere.",
    advice="work out the final sizes in the graph, and use the policy stretch",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=HELPER,
    releases="1.19+",
    example=Example(
        18,
        """(float[1,1,4,8] x) => (y) <int64[2] sizes={4,4}> {
        y = Resize<axes=[2,3], keep_aspect_ratio_policy="not_larger">(x, "", "", sizes) }""",
        {"not_larger": "stretch"},
    ),
)
def resize_keep_aspect_ratio(ctx: NodeContext) -> bool:
    if ctx.attribute("keep_aspect_ratio_policy", "stretch") == "stretch" or not ctx.has(3):
        return False
    axes = ctx.attribute("axes") or range(ctx.input().rank)
    return tuple(ctx.output().size(axis) for axis in axes) != ctx.input(3).numbers


@node_rule(
    "Resize",
    slug="resize-roi-with-axes",
    message="DirectML mishandles a Resize that has both roi and axes",
    why="The provider indexes out of bounds while it widens the roi to all axes, and then drops the result.",
    advice="give roi and the scales or sizes for all axes, and drop axes",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=HELPER,
    releases="1.19+",
    example=Example(
        18,
        """(float[1,1,4,4] x) => (y) <float[4] roi={0,0,1,1}, float[2] scales={2,2}> {
        y = Resize<axes=[2,3]>(x, roi, scales) }""",
        {"x, roi": 'x, ""'},
    ),
)
def resize_roi_with_axes(ctx: NodeContext) -> bool:
    return bool(ctx.attribute("axes")) and ctx.has(1) and 0 not in ctx.input(1).sizes


@node_rule(
    "Resize",
    "Upsample",
    slug="resize-legacy-coordinates",
    message="DirectML samples Upsample and Resize-10 at other points than the CPU",
    why="The provider uses half-pixel coordinates, and the CPU asymmetric ones. Linear mode always differs; "
    "nearest mode can where a scale is not a whole number.",
    advice="convert to opset 11 or later, where coordinate_transformation_mode says which is meant",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=_KERNEL,
    example=Example(
        10,
        '(float[1,1,4,4] x) => (y) <float[4] scales={1,1,2,2}> { y = Resize<mode="linear">(x, scales) }',
        {"linear": "nearest"},
    ),
)
def resize_legacy_coordinates(ctx: NodeContext) -> bool:
    if ctx.node.since > 10:
        return False
    nearest = ctx.attribute("mode").lower() == "nearest"
    if not nearest and ctx.has(1) and ctx.input(1).info.numbers is None:
        return True
    return any(
        scale % 1 if nearest else scale != 1 for scale in ctx.attribute("scales") or ctx.input(1).numbers
    )


@node_rule(
    "Resize",
    slug="resize-to-one-pixel",
    message="DirectML samples the centre, not the first element, of an axis resized to 1",
    why="pytorch_half_pixel has a special case for an output length of 1. The provider tests the input "
    "length for it.",
    advice="Slice the first element, or use half_pixel if the centre is what you want",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=_KERNEL,
    example=Example(
        13,
        """(float[1,1,4,4] x) => (y) <int64[4] sizes={1,1,1,2}> {
        y = Resize<mode="linear", coordinate_transformation_mode="pytorch_half_pixel">(x, "", "", sizes) }""",
        {"{1,1,1,2}": "{1,1,2,2}"},
    ),
)
def resize_to_one_pixel(ctx: NodeContext) -> bool:
    if ctx.attribute("coordinate_transformation_mode") != "pytorch_half_pixel":
        return False
    if ctx.has(2) and min(ctx.input(2).info.numbers or (0,)) >= 1:
        return False
    return any(before > 1 == after for before, after in _resized_axes(ctx))


@node_rule(
    "Resize",
    slug="resize-crop-outside",
    message="DirectML repeats the border where tf_crop_and_resize reaches outside the input",
    why="The CPU fills those points with 0.",
    advice="pad the input with zeros, so that roi stays within 0 to 1",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=_KERNEL,
    example=Example(
        13,
        """(float[1,1,4,4] x) => (y) <float[8] roi={0,0,0,0,1,1,1.5,1}, int64[4] sizes={1,1,3,3}> {
        y = Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize">
        (x, roi, "", sizes) }""",
        {"1.5": "1"},
    ),
)
def resize_crop_outside(ctx: NodeContext) -> bool:
    crops = ctx.attribute("coordinate_transformation_mode") == "tf_crop_and_resize"
    return crops and not all(0 <= edge <= 1 for edge in ctx.input(1).numbers)


@node_rule(
    "Resize",
    slug="resize-antialias",
    message="DirectML's antialiased Resize gives other values than the CPU's",
    why="Upstream's tests of antialiasing exclude DirectML. The filter only applies when an axis shrinks.",
    advice="resize before the model, or check that the difference does not matter",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=_KERNEL,
    example=Example(
        18,
        """(float[1,1,8,8] x) => (y) <float[4] scales={1,1,0.5,0.5}> {
        y = Resize<mode="linear", antialias=1>(x, "", scales) }""",
        {"antialias=1": "antialias=0"},
    ),
)
def resize_antialias(ctx: NodeContext) -> bool:
    if not ctx.attribute("antialias") or ctx.attribute("mode") == "nearest":
        return False
    if ctx.has(2) and (scales := ctx.input(2).info.numbers):
        return min(scales) < 1
    return any(after < before for before, after in _resized_axes(ctx))


@node_rule(
    "RoiAlign",
    slug="roialign-legacy-coordinates",
    message="DirectML computes RoiAlign-10 half a pixel off",
    why="Version 10 means output_half_pixel. The provider applies version 16's default, half_pixel.",
    advice='convert to opset 16 or later, with coordinate_transformation_mode="output_half_pixel"',
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=kernel_source("RoiAlign"),
    releases="1.15+",
    example=Example(
        13,
        """(float[1,1,8,8] x) => (y) <float[1,4] boxes={1,1,6,6}, int64[1] batch={0}> {
        y = RoiAlign<output_height=2, output_width=2>(x, boxes, batch) }""",
        {'"": 13': '"": 16'},
    ),
)
def roialign_legacy_coordinates(ctx: NodeContext) -> bool:
    return ctx.node.since == 10
