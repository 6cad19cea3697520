"""Expands calls of functions, as the runtime does before it places nodes.

onnx.inliner would lose which call each node came from, and does not bound the expansion.
"""

from collections.abc import Iterable, Iterator

from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, helper

from dmlcheck import limits
from dmlcheck.errors import UnreadableModel


class Functions:
    """A model's local functions."""

    def __init__(self, model: ModelProto) -> None:
        self._by_name = {(f.domain, f.name, f.overload): f for f in model.functions}
        self._sizes: dict[int, int] = {}
        if self._count(model.graph.node, ()) > limits.NODES:
            raise UnreadableModel(f"its local functions expand to more than {limits.NODES:,} nodes")

    def called_by(self, node: NodeProto) -> FunctionProto | None:
        return self._by_name.get((node.domain, node.op_type, node.overload))

    def _count(self, nodes: Iterable[NodeProto], callers: tuple[FunctionProto, ...]) -> int:
        total = 0
        for node in nodes:
            total += 1 + sum(self._count(a.g.node, callers) for a in node.attribute if a.HasField("g"))
            if (function := self.called_by(node)) is None:
                continue
            if any(function is caller for caller in callers):
                raise UnreadableModel(f"local function '{function.name}' calls itself")
            if len(callers) == limits.NESTING:
                raise UnreadableModel(f"local functions are nested more than {limits.NESTING} deep")
            if id(function) not in self._sizes:
                self._sizes[id(function)] = self._count(function.node, (*callers, function))
            total += self._sizes[id(function)]
        return total


def instantiate(function: FunctionProto, call: NodeProto, prefix: str) -> Iterator[NodeProto]:
    """The function's nodes, wired to the call's values. Its own values get `prefix`."""
    names = dict.fromkeys(["", *function.input], "") | dict(zip(function.input, call.input, strict=False))
    passed_through = []
    for formal, actual in zip(function.output, call.output, strict=False):
        if actual and formal in names:
            passed_through.append(helper.make_node("Identity", [names[formal]], [actual]))
        elif actual:
            names[formal] = actual
    attributes = {a.name: a for a in (*function.attribute_proto, *call.attribute)}
    for template in function.node:
        node = NodeProto()
        node.CopyFrom(template)
        _bind(node, names, prefix, attributes)
        yield node
    yield from passed_through


def _bind(node: NodeProto, names: dict[str, str], prefix: str, given: dict[str, AttributeProto]) -> None:
    for values in (node.input, node.output):
        values[:] = [names.get(name, prefix + name) for name in values]
    for index, attribute in reversed(list(enumerate(node.attribute))):
        if attribute.ref_attr_name in given:
            name = attribute.name
            attribute.CopyFrom(given[attribute.ref_attr_name])
            attribute.name = name
        elif attribute.ref_attr_name:
            del node.attribute[index]
        elif attribute.HasField("g"):
            _bind_graph(attribute.g, names, prefix, given)


def _bind_graph(
    graph: GraphProto, names: dict[str, str], prefix: str, given: dict[str, AttributeProto]
) -> None:
    for values in (graph.input, graph.output, graph.value_info, graph.initializer):
        for value in values:
            value.name = names.get(value.name, prefix + value.name)
    for node in graph.node:
        _bind(node, names, prefix, given)
