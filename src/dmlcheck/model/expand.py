"""The body of an operator that ONNX defines as a function, as a small model of its own."""

from collections.abc import Mapping
from typing import Any

from onnx import FunctionProto, ModelProto, NodeProto, TypeProto

from dmlcheck.errors import UnreadableModel
from dmlcheck.model.build import build
from dmlcheck.model.functions import instantiate
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.schemas import since_version, standard_opsets
from dmlcheck.model.tensor_info import TensorInfo, type_proto


def function_body(model: Model, node: Node, infos: Mapping[Value, TensorInfo]) -> Model | None:
    if not node.schema or not node.schema.onnx or node.bodies:
        return None
    call = NodeProto()
    call.CopyFrom(node.proto)
    for name, (_, default) in node.schema.attributes.items():
        if default is not None and not node.has_attribute(name):
            call.attribute.append(default)
    types = [type_proto(infos[v].type, infos[v].shape) if v else TypeProto() for v in node.inputs]
    function = _definition(node.schema.onnx, model.opsets.get("", 0), call, types)
    if function is None:
        return None

    proto = ModelProto(ir_version=model.proto.ir_version)
    for domain, version in standard_opsets(model.opsets).items():
        proto.opset_import.add(domain=domain, version=version)
    proto.graph.node.extend(instantiate(function, call, f"{node.path}/"))
    for value in dict.fromkeys(node.reads):
        proto.graph.input.add(name=value.name, type=type_proto(infos[value].type, infos[value].shape))
    for value in node.writes:
        proto.graph.output.add(name=value.name)
    try:
        return build(proto, model.path)
    except UnreadableModel:
        return None


def _definition(found: Any, opset: int, call: NodeProto, types: list[TypeProto]) -> FunctionProto | None:
    if versions := [v for v in found.function_opset_versions if v <= opset]:
        data = found.get_function_with_opset_version(max(versions))
        # The runtime drops a fixed body if one of its operators has been revised since it was written.
        ops = {node.op_type for node in FunctionProto.FromString(data).node}
        if any(since_version(op, max(versions)) != since_version(op, opset) for op in ops):
            return None
    elif versions := [v for v in found.context_dependent_function_opset_versions if v <= opset]:
        try:
            data = found.get_context_dependent_function_with_opset_version(
                max(versions), call.SerializeToString(), [type_.SerializeToString() for type_ in types]
            )
        except Exception:  # The builder refuses this node, in whatever words C++ chose.
            return None
    else:
        return None
    function = FunctionProto.FromString(data)
    return function if function.node else None
