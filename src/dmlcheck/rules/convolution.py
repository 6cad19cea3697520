"""Convolution, transposed convolution and Col2Im."""

import math

from dmlcheck.rules.context import NodeContext, paired
from dmlcheck.rules.output_shapes import shape_mismatch
from dmlcheck.rules.rule import HELPER, Example, Hit, kernel_source, node_rule
from dmlcheck.rules.windows import windows

# An inverse STFT of 1024 points exceeds both. The layers of image and speech decoders stay far below one.
LONG_KERNEL = 256
MANY_WEIGHTS = 2**19  # For each output channel.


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
    "stride 2 gives 5, not 6. With output_padding, ONNX's shape inference disagrees too. If the size is "
    "known at load time, the node fails. Otherwise its shape is wrong.",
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
def convtranspose_same_padding(ctx: NodeContext) -> Hit | None:
    return shape_mismatch(ctx)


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
        for w, size in paired([*windows(ctx)], shape[2 - ctx.input(1).rank :])
    )


@node_rule(
    "ConvTranspose",
    slug="convtranspose-large-kernel",
    message="DirectML may run out of memory on a ConvTranspose with a very large kernel",
    why="An inverse STFT with 2049 channels and a kernel of 4096 failed with 8007000E on a GPU that had "
    "memory to spare. On another GPU, such a node was slow enough to reset the driver. The cause is in "
    "DirectML or in the driver, and the limit is not known. dmlcheck warns from the size of an inverse STFT "
    "of 1024 points.",
    advice="multiply the frames by the weights with MatMul, and add the parts that overlap",
    effect="throws",
    severity="warning",
    evidence="reported",
    source="https://github.com/edperch/anystemdeck/blob/HEAD/docs/plan.md",
    by_value=True,
    example=Example(
        13,
        "(float[8,2049,340] x, float[2049,1,4096] w) => (y) { y = ConvTranspose<strides=[1024]>(x, w) }",
        {"4096": "16", "1024": "8"},
        options={"static": True},
    ),
)
def convtranspose_large_kernel(ctx: NodeContext) -> Hit | None:
    weights = ctx.input(1)
    kernel, most = weights.sizes[2:], MANY_WEIGHTS * ctx.attribute("group", 1)
    if max(kernel, default=0) < LONG_KERNEL or weights.size(0) * math.prod(kernel) < most:
        return None
    return Hit(f"weights {weights}", caveat="the limit is not known; the reported error was 8007000E")


@node_rule(
    "com.microsoft::ConvTransposeWithDynamicPads",
    slug="convtranspose-dynamic-pads",
    message="DirectML rejects a ConvTransposeWithDynamicPads that has a bias or is not 2-D",
    why="The execution provider requires exactly four pads. With a bias input, even an empty one, it writes "
    "out of bounds.",
    advice="use ConvTranspose, and crop the result with Slice if the pads are not constant",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("Convolution"),
    example=Example(
        17,
        """(float[1,1,3,3] x, float[1,1,2,2] w, float[1] bias) => (y) <int64[4] pads={0,0,1,1}> {
        y = com.microsoft.ConvTransposeWithDynamicPads(x, w, pads, bias) }""",
        {"pads, bias": "pads"},
    ),
)
def convtranspose_dynamic_pads(ctx: NodeContext) -> bool:
    return len(ctx.node.inputs) > 3 or ctx.input(1).rank != 4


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
