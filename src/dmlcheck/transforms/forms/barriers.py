"""Nodes that change no value, and that keep the runtime from fusing the node before them with the next."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.forms.form import Form
from dmlcheck.transforms.keep_on_cpu import always, through_cpu


def barrier(g: NodeBuilder, name: str, type_: str) -> str:
    """The optimizer would remove an Identity, or a product with 1."""
    if type_ == "bool":
        return g.op("And", name, name)
    if type_ not in ("float16", "float", "double") and g.opset < 12:
        raise NoRewrite(f"opset {g.opset} has no Max of integers")
    return g.op("Max", name, name)


def _with_barrier(g: NodeBuilder) -> str:
    return barrier(g, g.copy(*g.inputs), str(g.invariants[g.node.writes[0]].type))


def _with_detour(g: NodeBuilder) -> str:
    """DirectML compiles neighbouring nodes into one graph, whatever they are. Only a CPU node ends that."""
    return through_cpu(g, g.copy(*g.inputs), always(g))


BARRIER = Form("the same node, followed by one that prevents a fusion", (), _with_barrier)
DETOUR = Form("the same node, with its result passed through the CPU to prevent a fusion", (), _with_detour)
