"""Resize and Upsample."""

from dmlcheck.rules.context import NodeContext, paired
from dmlcheck.rules.output_shapes import shape_mismatch
from dmlcheck.rules.rule import HELPER, Example, Hit, kernel_source, node_rule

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
    message="DirectML may reject a Resize with more than four dimensions larger than 1",
    why="DirectML resizes tensors up to rank 4. The execution provider first removes dimensions that are 1 "
    "in both input and output. So a 5-D Resize works with batch size 1, but not with batch size 2.",
    advice="merge the batch into the channels with Reshape, and reshape the result back",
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
    why="The execution provider resizes to exactly `sizes`. If the size is known at load time, the node "
    "fails. Otherwise its shape is wrong.",
    advice="compute the final sizes in the graph, and set keep_aspect_ratio_policy to stretch",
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
def resize_keep_aspect_ratio(ctx: NodeContext) -> Hit | None:
    return shape_mismatch(ctx)


@node_rule(
    "Resize",
    slug="resize-roi-with-axes",
    message="DirectML may fail on a Resize that has both roi and axes",
    why="The execution provider reads out of bounds when it extends roi to all axes.",
    advice="give roi, scales and sizes for all axes, and remove the axes attribute",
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
    message="DirectML and the CPU sample different points for Upsample, and for Resize at opset 10",
    why="DirectML uses half_pixel coordinates, and the CPU uses asymmetric ones. Linear mode always differs. "
    "Nearest mode can differ if a scale is not an integer.",
    advice="convert to opset 11 or later, and set coordinate_transformation_mode",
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
    message="DirectML samples the center, not the first element, of an axis that is resized to 1",
    why="pytorch_half_pixel has a special case for an output length of 1. The execution provider tests the "
    "input length instead.",
    advice="take the first element with Slice, or use half_pixel if you want the center",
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
    message="DirectML and the CPU give different values for a Resize with antialias",
    why="The antialias tests of onnxruntime skip DirectML. The filter is used only when an axis shrinks.",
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
