"""Applies edits to a copy of a model. What no edit names stays as it is, and weights stay on disk."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from dmlcheck.model.build import build
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.schemas import canonical
from dmlcheck.model.tensor_info import ELEMENT_CODES, dtype_of, type_proto
from dmlcheck.transforms.edit import Edit

# In the metadata of a weight on disk: the type that it is to be saved in. Such a model runs only once saved.
SAVE_AS = "dmlcheck.save_as"

_IR_WITH_CONSTANT_INITIALIZERS, _IR_WITH_FUNCTIONS = 4, 8
_OPSET_WITH_SHORT_CONSTANTS = 12  # Such as value_ints.


def apply_edits(model: Model, edits: Sequence[Edit]) -> Model:
    proto = deepcopy(model.proto)
    proto.ir_version = next((edit.ir for edit in edits if edit.ir), proto.ir_version)
    opsets = {domain: version for edit in edits for domain, version in edit.opsets.items()}
    editor = _Editor(edits, proto.ir_version)

    # A function's node may need another rewrite in each call, so calls are expanded, as the runtime does.
    calls = tuple(f"{call.path}/" for call in model.calls)
    expands = bool(proto.functions) and (
        bool(opsets)
        or proto.ir_version < min(model.proto.ir_version, _IR_WITH_FUNCTIONS)
        or any(node.path.startswith(calls) for node in editor.patches)
        or any(value.graph.prefix.startswith(calls) for value in editor.shapes)
    )
    editor.rebuilds = expands or opsets.get("", _OPSET_WITH_SHORT_CONSTANTS) < _OPSET_WITH_SHORT_CONSTANTS
    editor.edit(proto.graph, model.graph)

    if expands:
        _drop_functions(proto, model)
    for entry in proto.opset_import:
        entry.version = opsets.get(canonical(entry.domain), entry.version)
    return build(proto, model.path)


def _drop_functions(proto: ModelProto, model: Model) -> None:
    imported = {canonical(entry.domain) for entry in proto.opset_import}
    for domain in sorted(model.opsets.keys() - imported):
        proto.opset_import.add(domain=domain, version=model.opsets[domain])
    del proto.functions[:]


class _Editor:
    """Writes the patches and the new declarations into a graph and its subgraphs."""

    def __init__(self, edits: Sequence[Edit], ir_version: int) -> None:
        self.patches = {node: patch for edit in edits for node, patch in edit.patches.items()}
        self.shapes = {value: shape for edit in edits for value, shape in edit.shapes.items()}
        self.types = {value: type_ for edit in edits for value, type_ in edit.types.items()}
        self.rebuilds = False  # Write the nodes as the Model has them, not as the file has.
        self._ir_version = ir_version

    def edit(self, proto: GraphProto, graph: Graph) -> None:
        """`proto` is a copy of the one that `graph` was built from."""
        declared_inputs = {info.name for info in proto.input}
        nodes: list[NodeProto] = []
        for source, node in self._sources(proto, graph):
            if node and node.bodies:
                for attribute in source.attribute:
                    if attribute.name in node.bodies:
                        self.edit(attribute.g, node.bodies[attribute.name])
            is_patched = node and self.patches.get(node, [node.proto]) != [node.proto]
            nodes += self.patches[node] if node and is_patched else [source]
        unused = self._constants_of_patched_nodes(graph) - declared_inputs - set(_names_read(nodes))
        nodes[:0] = self._initializers_as_nodes(proto, declared_inputs)
        kept = [
            deepcopy(node) for node in nodes if node.op_type != "Constant" or node.output[0] not in unused
        ]
        del proto.node[:]
        proto.node.extend(kept)
        _remove(proto.initializer, unused)
        written = {name for node in kept for name in node.output}
        _remove(proto.value_info, unused | ({v.name for node in graph.nodes for v in node.writes} - written))
        _retype(proto, {value: type_ for value, type_ in self.types.items() if value.graph is graph})

        shapes = {value.name: shape for value, shape in self.shapes.items() if value.graph is graph}
        for info in (*proto.input, *proto.value_info, *proto.output):
            if info.name in shapes and info.type.HasField("tensor_type"):
                info.type.tensor_type.ClearField("shape")
                if (shape := shapes[info.name]) is not None:
                    info.type.tensor_type.shape.CopyFrom(type_proto("float", shape).tensor_type.shape)

    def _sources(self, proto: GraphProto, graph: Graph) -> Iterator[tuple[NodeProto, Node | None]]:
        if not self.rebuilds:
            by_outputs = {tuple(node.proto.output): node for node in graph.nodes}
            for source in proto.node:
                node = by_outputs.get(tuple(source.output))
                yield source, node if node and node.proto == source else None  # Else it is a call.
            return
        stored = {
            tensor.name for tensor in (*proto.initializer, *(s.values for s in proto.sparse_initializer))
        }
        for value in graph.initializers:
            if value.name not in stored:
                yield helper.make_node("Constant", [], [value.name], value=value.initializer), None
        for node in graph.nodes:
            source = deepcopy(node.proto)
            if node.name or not node.label.startswith(f"{node.op_type}("):  # Every node keeps its path.
                source.name = node.label
            yield source, node

    def _constants_of_patched_nodes(self, graph: Graph) -> set[str]:
        """They may be left without a reader, and the runtime warns of each that is."""
        return {
            value.name
            for value in graph.initializers
            if not value.is_output and any(node in self.patches for node in value.consumers)
        }

    def _initializers_as_nodes(self, proto: GraphProto, declared_inputs: set[str]) -> Iterator[NodeProto]:
        """An old IR version would have each of them listed among the inputs."""
        if self._ir_version >= _IR_WITH_CONSTANT_INITIALIZERS:
            return
        for index in reversed(range(len(proto.initializer))):
            if (tensor := proto.initializer[index]).name not in declared_inputs:
                yield helper.make_node("Constant", [], [tensor.name], value=tensor)
                del proto.initializer[index]


def _retype(proto: GraphProto, types: Mapping[Value, str]) -> None:
    codes = {value.name: ELEMENT_CODES[type_] for value, type_ in types.items()}
    for info in (*proto.input, *proto.value_info):
        if info.name in codes and info.type.HasField("tensor_type"):
            info.type.tensor_type.elem_type = codes[info.name]
    weights = {
        v.name: _converted(v.initializer, v.name, type_) for v, type_ in types.items() if v.initializer
    }
    for tensor in proto.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(weights[tensor.name])
    for node in proto.node:
        if node.op_type == "Constant" and node.output[0] in weights:
            node.attribute[0].CopyFrom(helper.make_attribute("value", weights[node.output[0]]))
    for index in reversed(range(len(proto.sparse_initializer))):
        if (name := proto.sparse_initializer[index].values.name) in weights:
            proto.initializer.append(weights[name])
            del proto.sparse_initializer[index]


def _converted(tensor: TensorProto, name: str, type_: str) -> TensorProto:
    if tensor.data_location != TensorProto.EXTERNAL:
        return numpy_helper.from_array(numpy_helper.to_array(tensor).astype(dtype_of(type_)), name)
    marked = deepcopy(tensor)
    marked.metadata_props.add(key=SAVE_AS, value=type_)
    return marked


def _names_read(nodes: Iterable[NodeProto]) -> Iterator[str]:
    """As the file has them: a call names its arguments even if its function ignores them."""
    for node in nodes:
        yield from node.input
        for attribute in node.attribute:
            for body in (attribute.g, *attribute.graphs):
                yield from (output.name for output in body.output)
                yield from _names_read(body.node)


def _remove(field: Any, names: set[str]) -> None:
    for index in reversed([index for index, item in enumerate(field) if item.name in names]):
        del field[index]
