"""Rewrites by the runtime's optimizers that take a node away before DirectML can fail on it."""

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.graph import Node
from dmlcheck.rules.context import NodeContext

_RESHAPES = ("Reshape", "Squeeze", "Unsqueeze")
_LONGEST_CHAIN = 32  # Each node looks back this far. Real chains have two or three.


def becomes_gemm(ctx: NodeContext) -> bool:
    """A MatMul of static shape and its bias Add become Reshape, a 2-D Gemm, and Reshape."""
    analysis, product = ctx.analysis, ctx.output().value
    add = product.sole_consumer
    if analysis.release.version < (1, 21) or not add or add.op != "Add" or add.graph is not ctx.node.graph:
        return False
    if ctx.input(0).type not in ("float", "float16") or ctx.input(1).rank != 2:
        return False
    bias = next((analysis.assumed.infos[value].shape for value in add.reads if value is not product), ())
    fits = bias is None or bias == ctx.input(1).shape[1:]
    return fits and all(analysis.is_static(value) for value in ctx.node.reads)


def joins_reshape_chain(analysis: Analysis, node: Node | None) -> bool:
    """Whether the node is merged, with those before it, into one Reshape to a fixed shape."""
    if analysis.release.version < (1, 21) or analysis.model.opsets.get("", 0) > 18:
        return False
    for _ in range(_LONGEST_CHAIN):
        if not (node and node.op in _RESHAPES and analysis.is_static(node.writes[0])):
            return False
        if node.reads[0].sole_consumer is not node:
            return False
        node = analysis.optimizations.source(node.reads[0]).producer
        if node and _starts_reshape_chain(analysis, node):
            return True
    return True  # If nothing starts it, the nodes near its start are reported.


def _starts_reshape_chain(analysis: Analysis, node: Node) -> bool:
    if node.op != "Add":
        return node.op == "Reshape" and not node.attribute("allowzero")
    # The Reshape that follows the Gemm is one, too.
    products = [
        NodeContext(analysis, v.producer) for v in node.reads if v.producer and v.producer.op == "MatMul"
    ]
    return any(len(ctx.input().info.shape or ()) != 2 and becomes_gemm(ctx) for ctx in products)


def follows_transpose(ctx: NodeContext) -> bool:
    """The transpose optimizer may rewrite the node while it pushes the Transpose through it."""
    producer = ctx.analysis.optimizations.source(ctx.input().value).producer
    return producer is not None and producer.op == "Transpose"


def joins_transpose(ctx: NodeContext) -> bool:
    """A Reshape that only moves axes of size 1 is a Transpose itself, and is merged with one before it."""
    if not follows_transpose(ctx):
        return False
    before, after = ctx.input().info, ctx.output().info
    if before.shape is not None and after.shape is not None and len(before.shape) != len(after.shape):
        return False
    if before.sizes is None or after.sizes is None:
        return True
    return [size for size in before.sizes if size != 1] == [size for size in after.sizes if size != 1]
