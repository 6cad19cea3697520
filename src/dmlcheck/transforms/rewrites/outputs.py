"""Rewrites that change where a model's outputs come from."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.keep_on_cpu import always
from dmlcheck.transforms.rewrites.rewrite import rewrite


@rewrite("empty-output", "the same node, with each output that may be empty passed through the CPU")
def empty_outputs_on_cpu(g: NodeBuilder) -> str:
    """An output that is on the CPU already is not in the batch of copies that an empty tensor ends.

    DirectML has no kernel for Compress, and this one keeps everything.
    """
    node = g.node
    shapes = {v: [info.shape or () for info in (g.invariants[v], *g.invariants.seen(v))] for v in node.writes}
    empty = [value for value in node.writes if value.is_output and any(0 in each for each in shapes[value])]
    if not empty or not all(g.invariants[value].shape or value.declared.shape for value in empty):
        raise NoRewrite("its output is not known to have an axis for all inputs")
    result, proto = g.copy(*g.inputs), g.nodes[-1]
    proto.name = node.label  # The nodes in its bodies keep their paths.
    for value in sorted(empty, key=node.outputs.index, reverse=True):
        if index := node.outputs.index(value):
            proto.output[index] = node.path + g.fresh(node.op_type)
        rows = g.dimensions(proto.output[index], 0, 1)
        kept = g.op("Compress", proto.output[index], g.op("Expand", always(g), rows), axis=0)
        if index:
            g.nodes[-1].output[0] = value.name
        else:
            result = kept
    return result
