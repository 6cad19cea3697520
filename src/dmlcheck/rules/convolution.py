"""Transposed convolution, pooling, and the other operators that slide a window."""

from collections.abc import Iterator
from typing import NamedTuple

from dmlcheck.rules.context import NodeContext, Undecided, paired
from dmlcheck.rules.rule import HELPER, Example, kernel_source, node_rule

POOLS = ("AveragePool", "LpPool", "MaxPool", "com.microsoft::QLinearAveragePool")


class Window(NamedTuple):
    """The sliding window of a convolution or a pooling, along one axis."""

    axis: int
    length: int  # With dilation.
    stride: int
    begin: int  # Padding.
    end: int


def _windows(ctx: NodeContext) -> Iterator[Window]:
    kernel = ctx.attribute("kernel_shape") or ctx.input(1).sizes[2:]
    count, first = len(kernel), 1 if ctx.attribute("channels_last") else 2
    strides, dilations = (ctx.attribute(name) or [1] * count for name in ("strides", "dilations"))
    explicit = ctx.attribute("auto_pad", "NOTSET") == "NOTSET"
    pads = (explicit and ctx.attribute("pads")) or [0] * 2 * count
    if min(len(strides), len(dilations), len(pads) // 2) < count or min(strides, default=1) < 1:
        raise Undecided
    for i in range(count):
        yield Window(first + i, (kernel[i] - 1) * dilations[i] + 1, strides[i], pads[i], pads[count + i])


def _pads_to_same(ctx: NodeContext) -> bool:
    return bool(ctx.attribute("auto_pad", "").startswith("SAME"))


@node_rule(
    "ConvTranspose",
    slug="convtranspose-1d-output-padding",
    message="DirectML rejects a 1-D ConvTranspose that has output_padding",
    why="The execution provider requires at least two entries in output_padding, and a 1-D operator has only "
    "one. Even [0] fails. The Kokoro speech model fails for this reason.",
    advice="remove output_padding if it is zero; otherwise use a 2-D ConvTranspose with a height of 1",
    effect="throws",
    severity="error",
    evidence="reported",
    source="https://github.com/hexgrad/kokoro/issues/79",
    releases="1.12-1.29",
    example=Example(
        13,
        """(float[1,2,5] x, float[2,2,3] w) => (y) {
        y = ConvTranspose<strides=[2], output_padding=[1]>(x, w) }""",
        {", output_padding=[1]": ""},
    ),
)
def convtranspose_1d_output_padding(ctx: NodeContext) -> str | None:
    padding = ctx.attribute("output_padding") or []
    return f"output_padding={padding}" if len(padding) == 1 else None


@node_rule(
    "ConvTranspose",
    slug="convtranspose-output-shape",
    message="DirectML rejects this output_shape of ConvTranspose",
    why="If output_shape has three entries, the execution provider reads one of them as the number of "
    "channels. It fails if that number is wrong. It also rejects an entry that is smaller than the input.",
    advice="replace output_shape with the pads and output_padding that give the same size",
    effect="throws",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        13,
        """(float[1,1,3,3,3] x, float[1,2,2,2,2] w) => (y) {
        y = ConvTranspose<output_shape=[4,4,4]>(x, w) }""",
        {"<output_shape=[4,4,4]>": ""},
    ),
)
def convtranspose_output_shape(ctx: NodeContext) -> str | None:
    if not (shape := ctx.attribute("output_shape")):
        return None
    if len(shape) == 3 == ctx.input(1).rank - 2:
        misread = shape[0 if ctx.analysis.release.version <= (1, 17) else 1]
        if misread != (channels := ctx.input(1).size(1) * ctx.attribute("group")):
            return f"output_shape={shape}: {misread} is read as the number of channels, which is {channels}"
    axes = range(2 - ctx.input(1).rank, 0)  # The shape may leave out the batch and the channels.
    if any(size < ctx.input().size(axis) for axis, size in paired(axes, shape[axes.start :])):
        return f"output_shape={shape} is smaller than the input"
    return None


@node_rule(
    "ConvTranspose",
    slug="convtranspose-same-padding",
    message="DirectML and the CPU compute different output sizes for this ConvTranspose with auto_pad",
    why="The execution provider computes the padding as for a normal Conv. An input of 3 with kernel 3 and "
    "stride 2 gives 5, not 6. If the size is known at load time, the node fails. Otherwise its shape is "
    "wrong.",
    advice="replace auto_pad with explicit pads",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=HELPER,
    example=Example(
        13,
        """(float[1,1,3,3] x, float[1,1,3,3] w) => (y) {
        y = ConvTranspose<strides=[2,2], auto_pad="SAME_UPPER">(x, w) }""",
        {'auto_pad="SAME_UPPER"': "pads=[0,0,1,1]"},
    ),
)
def convtranspose_same_padding(ctx: NodeContext) -> bool:
    if not _pads_to_same(ctx) or ctx.attribute("output_shape") or any(ctx.attribute("output_padding", ())):
        return False
    return any(w.stride > 1 and 0 < ctx.input().size(w.axis) % w.stride < w.length for w in _windows(ctx))


@node_rule(
    "ConvTranspose",
    slug="convtranspose-dilated-output-shape",
    message="DirectML ignores dilations when it computes the padding of ConvTranspose from output_shape",
    why="The execution provider uses the kernel size without dilation, so the result is shifted.",
    advice="replace output_shape with explicit pads",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=HELPER,
    example=Example(
        13,
        """(float[1,1,4,4] x, float[1,1,3,3] w) => (y) {
        y = ConvTranspose<dilations=[2,2], output_shape=[6,6]>(x, w) }""",
        {"output_shape=[6,6]": "pads=[1,1,1,1]"},
    ),
)
def convtranspose_dilated_output_shape(ctx: NodeContext) -> bool:
    shape = ctx.attribute("output_shape")
    if not shape or max(ctx.attribute("dilations") or [1]) == 1:
        return False
    return any(
        w.length > ctx.input(1).size(w.axis) and (ctx.input().size(w.axis) - 1) * w.stride + w.length > size
        for w, size in paired([*_windows(ctx)], shape[2 - ctx.input(1).rank :])
    )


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
    for w in () if _pads_to_same(ctx) else _windows(ctx):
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
def pool_ceil_window_in_padding(ctx: NodeContext) -> bool:
    if not ctx.attribute("ceil_mode") or _pads_to_same(ctx):
        return False
    for w in _windows(ctx):
        if w.end + w.stride > w.length:
            data_end = w.begin + ctx.input().size(w.axis)
            last_start = -(-(data_end + w.end - w.length) // w.stride) * w.stride
            if last_start >= data_end:
                return True
    return False


@node_rule(
    "Col2Im",
    slug="col2im-uneven-pads",
    message="DirectML uses the begin pads of Col2Im at both ends",
    why="The execution provider ignores the end pads. If they differ, the node fails or gives wrong values.",
    advice="use the same pads at both ends, and crop the result with Slice",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=kernel_source("Col2Im"),
    releases="1.19+",
    example=Example(
        18,
        """(float[1,4,12] x) => (y) <int64[2] image={4,3}, int64[2] block={2,2}> {
        y = Col2Im<pads=[0,0,0,2]>(x, image, block) }""",
        {"[0,0,0,2]": "[0,1,0,1]"},
    ),
)
def col2im_uneven_pads(ctx: NodeContext) -> str | None:
    pads = ctx.attribute("pads") or []
    return f"pads={pads}" if pads[: len(pads) // 2] != pads[len(pads) // 2 :] else None
