"""Element-wise operators, quantisation and normalisation."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.optimized_away import joins_quantised_operator
from dmlcheck.rules.rule import ISSUES, PULLS, Example, kernel_source, node_rule


@node_rule(
    "Clip",
    slug="clip-int64-without-max",
    message="DirectML miscomputes an int64 Clip that has no upper bound",
    why="The default bound went through a double and wrapped round to a negative number, and every value "
    "was clamped to it.",
    advice="use onnxruntime 1.20 or later, or give Clip both bounds",
    effect="wrong-result",
    severity="error",
    evidence="reported",
    source=f"{PULLS}/22251",
    releases="1.12-1.19",
    example=Example(
        13,
        "(int64[4] x) => (y) <int64 low={1}, int64 high={9}> { y = Clip(x, low) }",
        {"low) }": "low, high) }"},
    ),
)
def clip_int64_without_max(ctx: NodeContext) -> bool:
    return not ctx.has(2) and ctx.input().type == "int64"


@node_rule(
    "IsInf",
    slug="isinf-detects-nothing",
    message="DirectML's IsInf detects both signs when it is told to detect neither",
    why="The provider has no mode for that, and falls through to the one for both.",
    advice="replace the node with a constant false",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=kernel_source("ElementWise"),
    example=Example(
        13,
        """(float[4] x) => (y) <float zero={0}> {
        infinite = Div(x, zero) y = IsInf<detect_negative=0, detect_positive=0>(infinite) }""",
        {"positive=0": "positive=1"},
    ),
)
def isinf_detects_nothing(ctx: NodeContext) -> bool:
    return not ctx.attribute("detect_negative") and not ctx.attribute("detect_positive")


@node_rule(
    "QuantizeLinear",
    "DequantizeLinear",
    slug="quantize-axis",
    message="DirectML does not align this scale with its axis",
    why="At opset 21 the provider never reads axis, and aligns the scale with the last one. Scales for "
    "another axis throw or are misapplied. Above rank 4, any scale of lower rank throws.",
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
    if ctx.node.since != 21 or ctx.attribute("block_size") or joins_quantised_operator(ctx.node):
        return None
    rank, scale, axis = ctx.input().rank, ctx.input(1), ctx.attribute("axis")
    if rank > 4 and scale.rank < rank:
        return f"the scale has rank {scale.rank}"
    return f"axis={axis}" if scale.rank == 1 and scale.size(0) > 1 and axis not in (-1, rank - 1) else None


@node_rule(
    "InstanceNormalization",
    slug="instancenorm-rank",
    message="DirectML rejects InstanceNormalization at any rank but 4",
    why="The provider handled images only. PyTorch exports GroupNorm as this operator at rank 3.",
    advice="use onnxruntime 1.13 or later, or normalise a rank-4 view",
    effect="throws",
    severity="error",
    evidence="reported",
    source=f"{ISSUES}/12677",
    releases="1.12",
    example=Example(
        13,
        "(float[1,2,6] x, float[2] s, float[2] b) => (y) { y = InstanceNormalization(x, s, b) }",
        {"[1,2,6]": "[1,2,6,1]"},
    ),
)
def instancenorm_rank(ctx: NodeContext) -> bool:
    return ctx.input().rank != 4
