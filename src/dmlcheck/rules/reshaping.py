"""Operators that change a tensor's shape and leave its elements alone."""

from dmlcheck.model.dependence import DATA
from dmlcheck.rules.context import NodeContext, Undecided
from dmlcheck.rules.optimized_away import joins_reshape_chain, joins_transpose
from dmlcheck.rules.rule import ISSUES, PULLS, Example, Hit, kernel_source, node_rule


@node_rule(
    "Reshape",
    slug="reshape-allowzero",
    message="DirectML rejects a Reshape with allowzero=1 and a -1 in its shape",
    why="With allowzero=1, the execution provider uses the shape unchanged and reads -1 as 4294967295. "
    "PyTorch's dynamo exporter writes such nodes for view() and reshape().",
    advice="set allowzero=0; it has the same meaning when the shape contains -1",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{ISSUES}/26826",
    example=Example(
        14,
        "(float[2,3,4] x) => (y) <int64[2] shape={2,-1}> { y = Reshape<allowzero=1>(x, shape) }",
        {"allowzero=1": "allowzero=0"},
    ),
)
def reshape_allowzero(ctx: NodeContext) -> Hit | None:
    if not ctx.attribute("allowzero") or not ctx.input(1).holds(lambda size: size == -1):
        return None
    ctx.rests_on &= DATA  # No choice of sizes puts a -1 there.
    replaceable = joins_transpose(ctx) or joins_reshape_chain(ctx.analysis, ctx.node)
    if replaceable and ctx.analysis.is_static(ctx.output().value):
        return Hit(caveat="onnxruntime's optimizer may replace this node")
    return Hit()


@node_rule(
    "Squeeze",
    slug="squeeze-without-axes",
    message="DirectML rejects a Squeeze that has no axes",
    why="The axes input is optional from opset 13, but the execution provider requires it. Below opset 13, "
    "onnxruntime 1.12 removes no dimension if the axes attribute is missing, and the node then fails.",
    advice="use onnxruntime 1.14 or later, or give the axes",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{PULLS}/13635",
    releases="1.12-1.13",
    example=Example(
        13, "(float[1,3] x) => (y) <int64[1] axes={0}> { y = Squeeze(x) }", {"(x) }": "(x, axes) }"}
    ),
)
def squeeze_without_axes(ctx: NodeContext) -> bool:
    if ctx.node.since >= 13:
        return not ctx.has(1)
    if ctx.analysis.release.version > (1, 12) or ctx.attribute("axes"):
        return False
    return 1 in (ctx.analysis.infos[ctx.input().value].shape or ()) or 1 in ctx.input().sizes


@node_rule(
    "Squeeze",
    slug="squeeze-inferred-scalar",
    message="onnxruntime expects a scalar from this Squeeze, and DirectML rejects any other shape",
    why="Below opset 13, onnxruntime infers a scalar for a Squeeze that has a dynamic dimension and no axes. "
    "If the result is not a scalar, the CPU only logs a warning. DirectML rejects the node.",
    advice="set the axes of the Squeeze, or use onnxruntime 1.23 or later",
    effect="throws",
    severity="warning",
    evidence="inferred",
    source=f"{ISSUES}/21875",
    releases="1.19-1.22",
    example=Example(12, "(float[n,1] x) => (y) { y = Squeeze(x) }", {"Squeeze": "Squeeze<axes=[1]>"}),
)
def squeeze_inferred_scalar(ctx: NodeContext) -> bool:
    source = ctx.input().value
    if ctx.node.since >= 13 or ctx.attribute("axes") or ctx.analysis.is_static(source):
        return False
    if ctx.analysis.assumed.infos[source].shape is None and not ctx.is_traced:
        raise Undecided
    return True


@node_rule(
    "Transpose",
    slug="transpose-scalar",
    message="DirectML rejects a Transpose of a scalar",
    why="The execution provider requires at least one dimension.",
    advice="remove the node: it changes nothing",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("Transpose"),
    example=Example(13, "(float x) => (y) { y = Transpose(x) }", {"float x": "float[1] x"}),
)
def transpose_scalar(ctx: NodeContext) -> bool:
    return not ctx.attribute("perm") and ctx.input().rank == 0
