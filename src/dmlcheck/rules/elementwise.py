"""Element-wise operators and normalization."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import ISSUES, PULLS, Example, kernel_source, node_rule


@node_rule(
    "Clip",
    slug="clip-int64-without-max",
    message="DirectML gives wrong values for an int64 Clip without max",
    why="The default for max overflows to a negative number. Every value is then clipped to that number.",
    advice="use onnxruntime 1.20 or later, or give Clip both min and max",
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
    message="DirectML detects both infinities when both detect attributes of IsInf are 0",
    why="The execution provider has no mode that detects nothing. It uses the mode that detects both signs.",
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
    "InstanceNormalization",
    slug="instancenorm-rank",
    message="DirectML rejects an InstanceNormalization whose rank is not 4",
    why="The execution provider supports only images. PyTorch exports GroupNorm as this operator at rank 3.",
    advice="use onnxruntime 1.13 or later, or reshape the input to rank 4",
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
