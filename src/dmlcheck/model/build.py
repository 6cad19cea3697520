"""Turns a ModelProto into a Model, and refuses what the runtime refuses for its structure."""

import heapq
from collections import ChainMap
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto, numpy_helper

from dmlcheck import limits
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.facts import fact_of
from dmlcheck.model.functions import Functions, instantiate
from dmlcheck.model.graph import Call, Graph, Model, Node, Value, attribute_value
from dmlcheck.model.schemas import qualified, schema
from dmlcheck.model.weights import Weights

_CONSTANT_TYPES: dict[int, type] = {
    **dict.fromkeys((AttributeProto.INT, AttributeProto.INTS), np.int64),
    **dict.fromkeys((AttributeProto.FLOAT, AttributeProto.FLOATS), np.float32),
    **dict.fromkeys((AttributeProto.STRING, AttributeProto.STRINGS), object),
}


def build(proto: ModelProto, path: Path, *, runs_from_file: bool = False) -> Model:
    builder = _Builder(proto, Weights(path))
    graph, _ = builder.graph(proto.graph, Graph("", None), ChainMap())
    return Model(path, proto, builder.weights, builder.opsets, graph, builder.calls, runs_from_file)


class _Builder:
    def __init__(self, proto: ModelProto, weights: Weights) -> None:
        self.weights = weights
        self.calls: list[Call] = []
        imports = [entry for function in proto.functions for entry in function.opset_import]
        self.opsets = {
            "" if entry.domain == "ai.onnx" else entry.domain: entry.version
            for entry in (*imports, *proto.opset_import)
        }
        self._functions = Functions(proto)
        self._defaults_are_inputs = proto.ir_version >= 4
        self._paths: set[str] = set()

    def graph(
        self, proto: GraphProto, graph: Graph, outer: ChainMap[str, Value]
    ) -> tuple[Graph, list[Value]]:
        """Fills `graph` in. Also returns the outer values that it reads."""
        if len(outer.maps) > limits.NESTING + 1:
            raise UnreadableModel(f"subgraphs are nested more than {limits.NESTING} deep")
        own: dict[str, Value] = {}
        self._define_sources(proto, graph, own)
        self._define_nodes(proto, graph, own)
        if bytes in set(map(type, (*own, *self.opsets))):
            raise TypeError("a name is not text")
        for info in (*proto.value_info, *proto.output):
            if (value := own.get(info.name)) and not value.is_input and info.HasField("type"):
                value.declared = fact_of(info.type)

        scope = outer.new_child(own)
        captured: dict[Value, None] = {}

        def resolve(name: str, reader: str) -> Value:
            if value := own.get(name):
                return value
            if name not in outer:
                raise UnreadableModel(f"{reader} needs the value '{name}', which nothing produces")
            captured[outer[name]] = None
            return outer[name]

        for node in graph.nodes:
            names = node.proto.input[:]  # A slice is much faster than iterating over a repeated field.
            node.inputs = tuple(
                [(own.get(name) or resolve(name, f"node '{node.path}'")) if name else None for name in names]
            )
            for value in node.inputs:
                if value:
                    value.consumers.append(node)
            for attribute in node.proto.attribute[:]:
                if attribute.type == AttributeProto.GRAPH:
                    body = Graph(f"{node.path}/{attribute.name}/", node)
                    node.bodies[attribute.name], reads = self.graph(attribute.g, body, scope)
                    node.captures = tuple(dict.fromkeys((*node.captures, *reads)))
                    captured.update({value: None for value in reads if value.graph is not graph})
        graph.outputs = [resolve(info.name, "a graph output") for info in proto.output]
        for value in graph.outputs:
            value.is_output = True
        graph.nodes = _sorted(graph)
        return graph, list(captured)

    def _define_sources(self, proto: GraphProto, graph: Graph, own: dict[str, Value]) -> None:
        for tensor in (*proto.initializer, *map(self.weights.dense, proto.sparse_initializer)):
            self.weights.validate(tensor)
            own[tensor.name] = Value(tensor.name, graph, initializer=tensor)  # The last of a name wins.
        graph.initializers = list(own.values())
        for info in proto.input:
            value = own.setdefault(info.name, Value(info.name, graph))
            if value.is_input:
                raise UnreadableModel(f"two inputs are named '{info.name}'")
            if value.initializer is None or self._defaults_are_inputs:
                value.is_input, value.declared = True, fact_of(info.type)
                graph.inputs.append(value)

    def _define_nodes(self, proto: GraphProto, graph: Graph, own: dict[str, Value]) -> None:
        def define(name: str, producer: Node | None) -> Value:
            if name in own:
                raise UnreadableModel(f"the value '{name}' is produced twice")
            own[name] = Value(name, graph, producer)
            return own[name]

        for node_proto, op, name, path in self._expanded(proto.node, graph.prefix):
            if op == "Constant":
                tensor = self._constant(node_proto)
                graph.initializers.append(define(node_proto.output[0], None))
                graph.initializers[-1].initializer = tensor
                continue
            found = schema(op, self.opsets.get(op.rpartition("::")[0], 0))
            node = Node(node_proto, op, name, path, graph, found)
            node.outputs = tuple(
                [define(output, node) if output else None for output in node_proto.output[:]]
            )
            graph.nodes.append(node)

    def _expanded(self, nodes: Iterable[NodeProto], prefix: str) -> Iterator[tuple[NodeProto, str, str, str]]:
        """Each node with its operator, name and path; a call of a local function gives way to its nodes."""
        names: set[str] = set()
        for node in nodes:
            op, name = qualified(node.domain, node.op_type), node.name
            if op == "Constant":
                yield node, op, name, ""
                continue
            if name in names:
                raise UnreadableModel(f"two nodes are named '{name}', which onnxruntime refuses")
            if name:
                names.add(name)
            path = self._unique(prefix + (name or f"{node.op_type}({next(filter(None, node.output), '')})"))
            if function := self._functions.called_by(node):
                self.calls.append(Call(name, node.op_type, path))
                yield from self._expanded(instantiate(function, node, f"{path}/"), f"{path}/")
            else:
                yield node, op, name, path

    def _unique(self, path: str) -> str:
        if len(self._paths) == limits.NODES:
            raise UnreadableModel(f"it has more than {limits.NODES:,} nodes")
        if path in self._paths:
            path = f"{path}#{len(self._paths)}"
        self._paths.add(path)
        return path

    def _constant(self, node: NodeProto) -> TensorProto:
        if len(node.output) == 1 and len(node.attribute) == 1 and not node.attribute[0].ref_attr_name:
            attribute = node.attribute[0]
            if attribute.type == AttributeProto.TENSOR:
                self.weights.validate(attribute.t)
                return attribute.t
            if attribute.type == AttributeProto.SPARSE_TENSOR:
                return self.weights.dense(attribute.sparse_tensor)
            if dtype := _CONSTANT_TYPES.get(attribute.type):
                return numpy_helper.from_array(np.array(attribute_value(attribute), dtype))
        raise UnreadableModel(f"Constant node '{node.name}' does not have one value and one output")


def _sorted(graph: Graph) -> list[Node]:
    """The nodes in execution order, which is the file's own order wherever that is possible."""
    position = {node: index for index, node in enumerate(graph.nodes)}
    needs = [[position[v.producer] for v in node.reads if v.producer in position] for node in graph.nodes]
    if all(need < index for index, producers in enumerate(needs) for need in producers):
        return graph.nodes
    waiting = [len(producers) for producers in needs]
    readers: list[list[int]] = [[] for _ in needs]
    for index, producers in enumerate(needs):
        for need in producers:
            readers[need].append(index)
    ready, order = [index for index, count in enumerate(waiting) if not count], []
    while ready:
        order.append(heapq.heappop(ready))
        for reader in readers[order[-1]]:
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready, reader)
    if len(order) < len(needs):
        stuck, seen = next(index for index, count in enumerate(waiting) if count), set()
        while stuck not in seen:
            seen.add(stuck)
            stuck = next(need for need in needs[stuck] if waiting[need])
        raise UnreadableModel(f"the graph has a cycle through node '{graph.nodes[stuck].path}'")
    return [graph.nodes[index] for index in order]
