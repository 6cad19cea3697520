"""Scales and zero points, and the quantized matrix products."""

import math

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import ISSUES, Example, Hit, kernel_source, node_rule

_NBITS = "com.microsoft::MatMulNBits"


def _has_one_element_vector(ctx: NodeContext) -> bool:
    """Whether a scale or zero point has the shape [1]. The provider takes that to be one for each index."""
    return any(ctx.infos[value].shape == (1,) for value in ctx.node.reads[1:])


@node_rule(
    "QuantizeLinear",
    "DequantizeLinear",
    slug="quantize-axis",
    message="DirectML does not apply this scale along the given axis",
    why="At opset 21, the execution provider ignores axis and applies the scale along the last axis. A scale "
    "for another axis fails or gives wrong values. Above rank 4, every scale of lower rank fails.",
    advice="export at opset 20 or lower",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=kernel_source("ElementWise"),
    releases="1.20-1.24",
    example=Example(
        21,
        "(int8[3,3] x) => (y) <float[3] scale={1,2,4}> { y = DequantizeLinear<axis=0>(x, scale) }",
        {"axis=0": "axis=1"},
        ir=10,
    ),
)
def quantize_axis(ctx: NodeContext) -> str | None:
    if ctx.node.since != 21 or ctx.attribute("block_size") or ctx.node in ctx.analysis.fusions.absorbed:
        return None
    rank, scale, axis = ctx.input().rank, ctx.input(1), ctx.attribute("axis")
    if rank > 4 and scale.rank < rank:
        return f"the scale has rank {scale.rank}"
    return f"axis={axis}" if scale.rank == 1 and scale.size(0) > 1 and axis not in (-1, rank - 1) else None


@node_rule(
    "QuantizeLinear",
    "DequantizeLinear",
    "com.microsoft::QuantizeLinear",
    "com.microsoft::DequantizeLinear",
    slug="quantize-one-element-scale",
    message="DirectML may reject a scale or zero point of shape [1] on an input of low rank",
    why="The execution provider applies a 1-D scale along axis, even if it has only one element. It fails if "
    "the input has no such axis. The default axis is 1, so this affects a 1-D input. quantize_static writes "
    "the bias of each Conv and Gemm in this way. No run on a device has confirmed the failure.",
    advice="make the scale and the zero point scalars, or set axis=0",
    effect="throws",
    severity="warning",
    evidence="source",
    source=kernel_source("ElementWise"),
    example=Example(
        13,
        "(int8[3] x) => (y) <float[1] scale={2}> { y = DequantizeLinear(x, scale) }",
        {"float[1]": "float"},
    ),
)
def quantize_one_element_scale(ctx: NodeContext) -> str | None:
    if not _has_one_element_vector(ctx) or (ctx.node.since >= 21 and ctx.analysis.release.version <= (1, 24)):
        return None
    data, axis = ctx.input(), ctx.attribute("axis", 0)
    if -data.rank <= axis < data.rank or data.shape == (1,) or ctx.node in ctx.analysis.fusions.absorbed:
        return None
    is_constant = ctx.analysis.optimizations.constants.issuperset(ctx.node.reads)
    is_folded = is_constant and ctx.analysis.release.version in ((1, 15), (1, 16))
    return None if is_folded else f"axis={axis}"


@node_rule(
    "com.microsoft::QLinearSigmoid",
    slug="qlinearsigmoid-one-element-scale",
    message="DirectML rejects a QLinearSigmoid whose scale or zero point has the shape [1]",
    why="The execution provider requires a 1-D scale to be as long as the input's first dimension.",
    advice="make the scales and the zero points scalars",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("QLinearSigmoid"),
    example=Example(
        17,
        """(uint8[2,3] x) => (y) <float[1] scale={0.5}, uint8 zero={0}> {
        y = com.microsoft.QLinearSigmoid(x, scale, zero, scale, zero) }""",
        {"float[1]": "float"},
    ),
)
def qlinearsigmoid_one_element_scale(ctx: NodeContext) -> bool:
    return _has_one_element_vector(ctx) and (ctx.input().rank == 0 or ctx.input().size(0) != 1)


@node_rule(
    _NBITS,
    slug="matmulnbits-extra-inputs",
    message="DirectML rejects a MatMulNBits that has g_idx or a bias",
    why="The execution provider accepts the node, and then fails if input 4 or 5 is present.",
    advice="add the bias with a separate Add; to remove g_idx, quantize without reordering",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("MatMulNBits"),
    releases="1.18+",
    example=Example(
        17,
        """(float[1,32] a, uint8[2,1,16] b, float[2] scales, float[2] bias) => (y) {
        y = com.microsoft.MatMulNBits<K=32, N=2, bits=4, block_size=32>(a, b, scales, "", "", bias) }""",
        {', "", "", bias': ""},
    ),
)
def matmulnbits_extra_inputs(ctx: NodeContext) -> bool:
    return ctx.has(4) or ctx.has(5)


@node_rule(
    _NBITS,
    slug="matmulnbits-batch-size",
    message="DirectML may reject a MatMulNBits of this many matrices",
    why="The execution provider dequantizes the weights once for each index of the input's leading "
    "dimensions. That tensor can exceed DirectML's 32-bit sizes, although every tensor of the model is "
    "small. This is likely if the sequence comes before the batch. The one report does not confirm it.",
    advice="merge the leading dimensions into the rows with Reshape, multiply, and reshape the result back",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=f"{ISSUES}/25445",
    releases="1.18+",
    by_value=True,
    example=Example(
        17,
        """(float[256,1,4096] x, uint8[4096,32,64] w, float[131072] scales) => (y) {
        y = com.microsoft.MatMulNBits<K=4096, N=4096, bits=4, block_size=128>(x, w, scales) }""",
        {"[256,1,": "[1,256,"},
        options={"static": True},
    ),
)
def matmulnbits_batch_size(ctx: NodeContext) -> Hit | None:
    data = ctx.input()
    # A dynamic size is at least 1, so the others can settle it.
    known = [data.size(axis) for axis in range(data.rank - 2) if isinstance(data.dim(axis), int)]
    count = math.prod(known) * ctx.attribute("N", 0) * ctx.attribute("K", 0)
    if count < 2**32:
        return None
    return Hit(f"the dequantized weights have {count:,} elements", caveat="the real limit may be lower")


@node_rule(
    _NBITS,
    "com.microsoft::DynamicQuantizeMatMul",
    slug="matmul-quantized-vector",
    message="DirectML rejects a 1-D input of this quantized matrix product",
    why="The execution provider requires at least two dimensions.",
    advice="make the vector a matrix with Unsqueeze, and Squeeze the result",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("MatMulNBits"),
    example=Example(
        17,
        """(float[32] a, uint8[2,1,16] b, float[2] scales) => (y) {
        y = com.microsoft.MatMulNBits<K=32, N=2, bits=4, block_size=32>(a, b, scales) }""",
        {"[32]": "[1,32]"},
    ),
)
def matmul_quantized_vector(ctx: NodeContext) -> bool:
    return (ctx.node.op != _NBITS and ctx.input(1).rank == 1) or ctx.input().rank == 1
