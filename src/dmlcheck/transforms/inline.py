"""Replaces an If whose condition is a constant by the branch that it takes.

DirectML fuses nothing across an If. And at fixed sizes, the runtime's shape inference may refuse the branch
that is not taken, such as a Squeeze of an axis that is no longer dynamic.
"""

from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from onnx import GraphProto, helper

from dmlcheck.model.graph import Graph, Model, Node
from dmlcheck.transforms.edit import MARK, Edit, Patch


def inlined(model: Model) -> Edit:
    """Only the outermost of nested Ifs, so it is to be repeated until it has no patches."""
    patches: dict[Node, Patch] = {}
    names = _names(model.graph)
    for node in () if model.proto.functions else model.nodes:  # A branch may hold calls.
        condition = node.input(0)
        if node.op == "If" and node not in patches and condition and condition.is_constant:
            taken = "then_branch" if any(condition.stored.numbers or ()) else "else_branch"
            branch = next((each.g for each in node.proto.attribute if each.name == taken), None)
            if branch and not branch.sparse_initializer and len(branch.output) == len(node.outputs):
                elsewhere = names - sum(map(_names, node.bodies.values()), Counter[str]())
                clashes = _names(node.bodies[taken]).keys() & elsewhere.keys() - {""}
                patches[node] = _branch(node, branch, {name: f"{name}{MARK}{node.path}" for name in clashes})
                patches.update((inner, []) for body in node.bodies.values() for inner in body.walk())
    return Edit(rule="freeze", description="the branch that is taken", patches=patches)


def _names(graph: Graph) -> Counter[str]:
    """Of the nodes and values that a graph and its subgraphs define."""
    names = Counter(value.name for value in (*graph.inputs, *graph.initializers))
    for node in graph.nodes:
        names.update([node.name, *(value.name for value in node.writes)])
        for body in node.bodies.values():
            names.update(_names(body))
    return names


def _branch(node: Node, original: GraphProto, new_names: Mapping[str, str]) -> Patch:
    branch = deepcopy(original)
    _rename(branch, new_names)
    weights = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in branch.initializer]
    results = [
        helper.make_node("Identity", [result.name], [output.name], f"{node.label}{MARK}Identity_{index}")
        for index, (result, output) in enumerate(zip(branch.output, node.outputs, strict=True))
        if output
    ]
    return [*weights, *branch.node, *results]


def _rename(graph: GraphProto, new_names: Mapping[str, str]) -> None:
    named: list[Any] = [*graph.input, *graph.output, *graph.value_info, *graph.initializer, *graph.node]
    for item in named:
        item.name = new_names.get(item.name, item.name)
    for node in graph.node:
        if node.op_type == "Constant":  # Its name is not among those that were compared.
            node.ClearField("name")
        for names in (node.input, node.output):
            names[:] = [new_names.get(name, name) for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename(attribute.g, new_names)
