"""Rewrites of the nodes that no execution provider has a kernel for."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.references import needs_reference, reference
from dmlcheck.transforms.references.diffusion import attributes_of, sum_with_skip
from dmlcheck.transforms.rewrites.rewrite import rewrite


@rewrite("no-kernel", "operators that have a kernel")
def with_kernels(g: NodeBuilder) -> str:
    if not needs_reference(g.node, {value: g.invariants[value] for value in g.node.reads + g.node.writes}):
        raise NoRewrite("no equivalent form is known that an execution provider supports")
    if g.node.op != "com.microsoft::SkipGroupNorm":
        return reference(g)
    g.description = "an Add and a GroupNorm"
    data, gamma, beta, *others = g.inputs
    return g.op("com.microsoft::GroupNorm", sum_with_skip(g, data, *others), gamma, beta, **attributes_of(g))
