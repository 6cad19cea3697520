"""Expands calls of functions, as the runtime does before it places nodes.

onnx.inliner would lose which call each node came from, and does not bound the expansion.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
    ValueInfoProto,
    helper,
)

from dmlcheck import limits
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.memory_budget import MemoryBudget

_EXPANDING = "expanding the model's local functions"


class _Size(NamedTuple):
    """How large some nodes are once their calls are expanded."""

    nodes: int
    copied: int  # Bytes of function bodies.


class Functions:
    """A model's local functions."""

    def __init__(self, model: ModelProto, budget: MemoryBudget) -> None:
        self._budget = budget
        self._by_name = {(f.domain, f.name, f.overload): f for f in model.functions}
        self._places = {id(function): _places(function.node) for function in self._by_name.values()}
        self._sizes: dict[int, _Size] = {}
        size = self._measure(model.graph.node, ())
        if size.nodes > limits.NODES:
            raise UnreadableModel(f"the model's local functions expand to more than {limits.NODES:,} nodes")
        budget.spend(size.copied, _EXPANDING)

    def called_by(self, node: NodeProto) -> FunctionProto | None:
        return self._by_name.get((node.domain, node.op_type, node.overload))

    def expand(self, function: FunctionProto, call: NodeProto, prefix: str) -> Iterator[NodeProto]:
        """A call's names and attributes are copied to wherever its function uses them."""
        longest = max(map(len, (prefix, *call.input, *call.output)))
        largest = max((a.ByteSize() for a in (*call.attribute, *function.attribute_proto)), default=0)
        names, references = self._places[id(function)]
        self._budget.spend(names * longest + references * largest, _EXPANDING)
        return instantiate(function, call, prefix)

    def _measure(self, nodes: Iterable[NodeProto], callers: tuple[FunctionProto, ...]) -> _Size:
        parts = []
        for node in nodes:
            parts.append(_Size(1, 0))
            parts += [self._measure(a.g.node, callers) for a in node.attribute if a.HasField("g")]
            if (function := self.called_by(node)) is None:
                continue
            if any(function is caller for caller in callers):
                raise UnreadableModel(f"local function '{function.name}' calls itself")
            if len(callers) == limits.NESTING:
                raise UnreadableModel(f"local functions are nested more than {limits.NESTING} deep")
            if id(function) not in self._sizes:
                body = self._measure(function.node, (*callers, function))
                self._sizes[id(function)] = _Size(body.nodes, body.copied + function.ByteSize())
            parts.append(self._sizes[id(function)])
        return _Size(sum(part.nodes for part in parts), sum(part.copied for part in parts))


def _places(nodes: Iterable[NodeProto]) -> tuple[int, int]:
    """How many names `_bind` rewrites in these nodes, and how many attributes it fills in."""
    names = references = 0
    for node in nodes:
        names += 1 + len(node.input) + len(node.output)
        references += sum(bool(attribute.ref_attr_name) for attribute in node.attribute)
        for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            inner = _places(graph.node)
            names, references = names + inner[0] + sum(map(len, _named(graph))), references + inner[1]
    return names, references


def _named(graph: GraphProto) -> tuple[Sequence[ValueInfoProto | TensorProto], ...]:
    return graph.input, graph.output, graph.value_info, graph.initializer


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
    for values in _named(graph):
        for value in values:
            value.name = names.get(value.name, prefix + value.name)
    for node in graph.node:
        _bind(node, names, prefix, given)
