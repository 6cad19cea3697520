"""Optional inputs that the execution provider cannot do without."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import PROVIDER, Example, Hit, kernel_source, node_rule

_SIGMOID, _ATTENTION = "com.microsoft::QLinearSigmoid", "com.microsoft::QAttention"
_ZERO_POINTS = {
    _ATTENTION: (6, 7),
    _SIGMOID: (2, 4),
    "com.microsoft::QLinearAdd": (7,),
    "com.microsoft::QLinearAveragePool": (4,),
}


def _null_description(ctx: NodeContext, detail: str = "") -> Hit | None:
    """The kernel passes on an input that has no description. Graph fusion follows that null pointer."""
    operands = ctx.gpu_inputs + ctx.outputs
    if any(0 in (operand.info.shape or ()) for operand in operands):  # The provider then builds no operator.
        return None
    is_fused = all(ctx.analysis.is_static(operand.value) for operand in operands)
    if is_fused and not any(node.bodies for node in ctx.node.graph.nodes):
        return Hit(detail)
    return Hit(detail, caveat="outside graph fusion, it is not known what DirectML does with the node")


@node_rule(
    "Conv",
    "ConvTranspose",
    "com.microsoft::NhwcConv",
    slug="conv-empty-bias",
    message="DirectML crashes on a convolution whose bias input has an empty name",
    why="In ONNX, an empty name means that the input is left out. The execution provider only counts the "
    "inputs, so it uses a bias that does not exist.",
    advice="remove the empty name from the node's inputs",
    effect="crash",
    severity="error",
    evidence="source",
    source=kernel_source("Convolution"),
    example=Example(13, '(float[1,1,3,3] x, float[1,1,2,2] w) => (y) { y = Conv(x, w, "") }', {', ""': ""}),
)
def conv_empty_bias(ctx: NodeContext) -> Hit | None:
    return _null_description(ctx) if len(ctx.node.inputs) > 2 and not ctx.has(2) else None


@node_rule(
    "DFT",
    slug="dft-without-axis",
    message="DirectML rejects a DFT that has no axis input at opset 20 or later",
    why="Without that input, the execution provider takes the node for a DFT of opset 17. It then fails to "
    "read the axis attribute.",
    advice="add the axis input, with the value -2",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{PROVIDER}/Operators/DmlDFT.h",
    example=Example(
        20, "(float[1,8,1] x) => (y) <int64 axis={-2}> { y = DFT(x) }", {"DFT(x)": 'DFT(x, "", axis)'}, ir=9
    ),
)
def dft_without_axis(ctx: NodeContext) -> bool:
    return ctx.node.since >= 20 and not ctx.has(2)


@node_rule(
    *_ZERO_POINTS,
    slug="zero-point-omitted",
    message="DirectML fails on this quantized operator without its zero points",
    why="The zero points are optional, but the execution provider uses them without checking. The node "
    "fails, or the process crashes.",
    advice="add each missing zero point, with the value 0",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("QLinearAdd"),
    example=Example(
        17,
        """(uint8[4] x) => (y) <float scale={0.5}, uint8 zero={0}> {
        y = com.microsoft.QLinearAdd(x, scale, zero, x, scale, zero, scale) }""",
        {"scale) }": "scale, zero) }"},
    ),
)
def zero_point_omitted(ctx: NodeContext) -> Hit | None:
    op = ctx.node.op
    if not (missing := [index for index in _ZERO_POINTS[op] if not ctx.has(index)]):
        return None
    detail = f"input {missing[-1]} is missing"
    if op == _SIGMOID or missing[-1] >= len(ctx.node.inputs):
        return Hit(detail)
    return _null_description(ctx, detail) if op == _ATTENTION else None  # The others accept an empty name.
