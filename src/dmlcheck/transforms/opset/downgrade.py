"""Writes one node for a lower opset, or says why that would change its meaning.

onnx.version_converter is not used in this direction: it has no way down for GridSample-20 or Split-18,
and it relabels a Softmax-13 on an inner axis, which then computes something else.

A node goes down one version of its operator at a time. Each version must be known to mean the same as the
one before (`unchanged.py`), or have an adapter (`adapters.py`).
"""

from functools import cache

from onnx import defs, helper

from dmlcheck.model.expand import function_body
from dmlcheck.model.graph import Node, attribute_value
from dmlcheck.model.schemas import schema
from dmlcheck.model.tensor_info import type_name
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite, Patch
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.opset.adapters import (
    DOWNGRADE_ADAPTERS,
    Attributes,
    converted,
    count_axes_from_the_front,
)
from dmlcheck.transforms.opset.decompositions import DECOMPOSITIONS, EXACT_BODIES
from dmlcheck.transforms.opset.unchanged import check_same_meaning, versions_between

_SINGLE = defs.OpSchema.FormalParameterOption.Single


def downgrade_node(node: Node, invariants: Invariants, opset: int) -> Patch:
    """For a node whose operator has changed since `opset`."""
    old = schema(node.op, opset)
    g, attrs, epilogue = NodeBuilder(node, invariants, opset), Attributes(), None
    if not old or not old.onnx or node.op == "GroupNormalization":
        if node.op in DECOMPOSITIONS:
            return g.finish(DECOMPOSITIONS[node.op](g))
        return expanded(node, invariants, opset)
    for version in reversed(versions_between(node.op, old.since, node.since)):
        if adapter := DOWNGRADE_ADAPTERS.get((node.op, version)):
            epilogue = adapter(g, attrs) or epilogue
        else:
            check_same_meaning(node.op, version)
        if version == 11:
            count_axes_from_the_front(g, attrs)
    for attribute in node.proto.attribute:
        if attribute.name not in old.attributes and attribute.name not in attrs:
            default = node.schema.attribute(attribute.name)[1] if node.schema else None
            value = attribute_value(attribute)
            is_neutral = attribute.name == "dilations" and set(value) == {1}
            if not is_neutral and (default is None or attribute_value(default) != value):
                raise NoRewrite(f"opset {opset} has no {node.op} with {attribute.name}={value}")
            attrs[attribute.name] = None
    _check_signature(g, old.onnx)
    return converted(g, attrs, epilogue)


def expanded(node: Node, invariants: Invariants, opset: int) -> Patch:
    """The nodes by which ONNX defines an operator that the opset lacks."""
    infos = {value: invariants[value] for value in node.reads}
    body = function_body(invariants.model, node, infos) if node.op in EXACT_BODIES else None
    if body is None:
        raise NoRewrite(f"opset {opset} has no {node.op}")
    inner, g = Invariants(body), NodeBuilder(node, invariants, opset)
    patch = [
        helper.make_node("Constant", [], [value.name], value=value.initializer)
        for value in body.graph.initializers
    ]
    for part in body.graph.nodes:
        if part.bodies:
            raise NoRewrite(f"opset {opset} has no {node.op}")
        patch += downgrade_node(part, inner, opset) if part.since > opset else [part.proto]
    for proto in patch:
        proto.name = node.label + g.fresh(proto.op_type)
    return patch


def _check_signature(g: NodeBuilder, old: defs.OpSchema) -> None:
    outputs = [g.invariants.type(value) if value else "" for value in g.node.outputs]
    inputs = [g.known_type(name) if name else "" for name in g.inputs]
    if len(inputs) < old.min_input:
        raise NoRewrite(f"opset {g.opset} has no {g.node.op} with so few inputs")
    bound: dict[str, str] = {}
    for formal, types, most in ((old.inputs, inputs, old.max_input), (old.outputs, outputs, old.max_output)):
        required = [index for index, parameter in enumerate(formal) if parameter.option == _SINGLE]
        if set(types[most:]) - {""} or any(types[index : index + 1] in ([], [""]) for index in required):
            raise NoRewrite(f"opset {g.opset} has no {g.node.op} with these inputs and outputs")
        for index, type_ in enumerate(types[:most]):
            parameter = formal[min(index, len(formal) - 1)]
            if type_ and _bare(type_) not in map(_bare, parameter.types):
                raise NoRewrite(f"opset {g.opset} has no {g.node.op} for {type_name(type_)}")
            if type_ and parameter.is_homogeneous and bound.setdefault(parameter.type_str, type_) != type_:
                raise NoRewrite(f"opset {g.opset} has no {g.node.op} for mixed types")


@cache
def _bare(type_: str) -> str:
    return type_.replace("tensor(", "").replace(")", "").replace(" ", "")
