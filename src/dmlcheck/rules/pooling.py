"""Pooling windows that do not fit their input."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.output_shapes import shape_mismatch
from dmlcheck.rules.rule import HELPER, Example, Hit, node_rule
from dmlcheck.rules.windows import POOLS, fixed_axes_first, pads_to_same


@node_rule(
    *POOLS,
    slug="pool-window-too-large",
    message="DirectML rejects a pooling window that is larger than its padded input",
    why="The CPU pools the part of the window that lies on the input. The DirectML execution provider "
    "rejects the node, with or without ceil_mode.",
    advice="reduce kernel_shape to the size of the input, or use a global pooling operator",
    effect="throws",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        13,
        "(float[1,1,2,2] x) => (y) { y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x) }",
        {"[3,3]": "[2,2]"},
    ),
)
def pool_window_too_large(ctx: NodeContext) -> str | None:
    for w in () if pads_to_same(ctx) else fixed_axes_first(ctx):
        if w.length > w.begin + w.end + 1 and w.length > ctx.input().size(w.axis) + w.begin + w.end:
            return f"the window has size {w.length} on axis {w.axis}"
    return None


@node_rule(
    *POOLS,
    slug="pool-ceil-window-in-padding",
    message="DirectML keeps a last pooling window that lies completely in the padding",
    why="With ceil_mode=1, the CPU drops a window that starts after the end of the input. DirectML keeps it. "
    "An input of 5 with kernel 2, stride 2 and pads 1 gives 4 outputs, not 3.",
    advice="set ceil_mode=0, or reduce the padding at the end",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=HELPER,
    releases="1.21+",
    example=Example(
        13,
        """(float[1,1,5,5] x) => (y) {
        y = MaxPool<kernel_shape=[2,2], strides=[2,2], pads=[1,1,1,1], ceil_mode=1>(x) }""",
        {"ceil_mode=1": "ceil_mode=0"},
    ),
)
def pool_ceil_window_in_padding(ctx: NodeContext) -> Hit | None:
    return None if pads_to_same(ctx) else shape_mismatch(ctx)
