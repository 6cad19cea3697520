"""Rewrites of the nodes that DirectML has no kernel for."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.references import needs_reference, reference
from dmlcheck.transforms.references.diffusion import attributes_of, sum_with_skip
from dmlcheck.transforms.rewrites.rewrite import rewrite


def _cross_attention(g: NodeBuilder) -> str:
    if any(g.inputs[3:]) or len(g.node.writes) > 1 or g.rank(g.input(1)) != 4:
        raise NoRewrite("the rewrite needs a 4-D key, and no mask, bias or past")
    g.description = "a MultiHeadAttention"
    given = {name: g.node.attribute(name) for name in ("num_heads", "scale")}
    return g.op("com.microsoft::MultiHeadAttention", *g.inputs[:3], **given)


rewrite("cpu-fallback", "a GridSample and a Conv", "DeformConv")(reference)


@rewrite("no-kernel", "operators that have a kernel")
def with_kernels(g: NodeBuilder) -> str:
    if g.node.op == "com.microsoft::DecoderMaskedMultiHeadAttention":
        return _cross_attention(g)
    if not needs_reference(g.node, {value: g.invariants[value] for value in g.node.reads + g.node.writes}):
        raise NoRewrite("no equivalent form is known that an execution provider supports")
    if g.node.op != "com.microsoft::SkipGroupNorm":
        return reference(g)
    g.description = "an Add and a GroupNorm"
    data, gamma, beta, *others = g.inputs
    return g.op("com.microsoft::GroupNorm", sum_with_skip(g, data, *others), gamma, beta, **attributes_of(g))
