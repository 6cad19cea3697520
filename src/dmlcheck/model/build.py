"""Turns a ModelProto into a Model, and refuses what the runtime refuses for its structure."""

from collections import ChainMap
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, ValueInfoProto

from dmlcheck import limits
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.constants import Constants
from dmlcheck.model.functions import Functions
from dmlcheck.model.graph import Call, Graph, Model, Node, Value
from dmlcheck.model.memory_budget import MemoryBudget, check_rank
from dmlcheck.model.order import in_execution_order
from dmlcheck.model.schemas import Schema, canonical, qualified, schema
from dmlcheck.model.tensor_info import TensorInfo, parse_type
from dmlcheck.model.weights import Weights

_GRAPH = AttributeProto.GRAPH  # Protobuf is slow to look a constant up.
_PATHS = "the paths of the nodes"


def build(proto: ModelProto, path: Path, *, runs_from_file: bool = False) -> Model:
    builder = _Builder(proto, Weights(path))
    graph, _ = builder.graph(proto.graph, Graph("", None), ChainMap())
    return Model(path, proto, builder.weights, builder.opsets, graph, builder.calls, runs_from_file)


class _Builder:
    """Builds the graphs of one model. It slices repeated fields, which is faster than iterating."""

    def __init__(self, proto: ModelProto, weights: Weights) -> None:
        self.weights = weights
        self.calls: list[Call] = []
        imports = [entry for function in proto.functions for entry in function.opset_import]
        self.opsets = {canonical(entry.domain): entry.version for entry in (*imports, *proto.opset_import)}
        _demand_text(self.opsets)
        self._budget = MemoryBudget()
        self._functions = Functions(proto, self._budget) if proto.functions else None
        self._defaults_are_inputs = proto.ir_version >= 4
        self._paths: set[str] = set()
        self._node_count = 0
        self._constants = Constants(weights, self._budget)
        self._operator = cache(self._find_operator)

    def graph(
        self, proto: GraphProto, graph: Graph, outer: ChainMap[str, Value]
    ) -> tuple[Graph, list[Value]]:
        """Fills `graph` in. Also returns the outer values that it reads."""
        if len(outer.maps) > limits.NESTING + 1:
            raise UnreadableModel(f"subgraphs are nested more than {limits.NESTING} deep")
        self._node_count += len(proto.node)
        if self._node_count > limits.NODES:
            raise UnreadableModel(
                f"the model has at least {self._node_count:,} nodes; the limit is {limits.NODES:,}"
            )
        own: dict[str, Value] = {}
        self._define_sources(proto, graph, own)
        self._budget.spend(len(graph.prefix) * len(proto.node), _PATHS)
        self._define_nodes(proto.node[:], graph, graph.prefix, own)
        self._budget.spend(len(graph.prefix) * len(own), _PATHS)  # Reports name values by path, too.
        _demand_text(own)
        # Of several declarations, the runtime takes the output's, and otherwise the first.
        for info in (*proto.value_info[::-1], *proto.output):
            if (value := own.get(info.name)) and not value.is_input and info.HasField("type"):
                value.declared = _declared(info)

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
            inputs: list[Value | None] = []
            for name in node.proto.input[:]:
                value = (own.get(name) or resolve(name, f"node '{node.path}'")) if name else None
                inputs.append(value)
                if value:
                    value.consumers.append(node)
            settings: list[bytes] = []
            captures: dict[Value, None] = {}
            for attribute in node.proto.attribute[:]:
                if attribute.type != _GRAPH:
                    settings.append(attribute.SerializeToString())
                    continue
                self._budget.spend(len(node.path), _PATHS)
                body = Graph(f"{node.path}/{attribute.name}/", node)
                node.bodies[attribute.name], reads = self.graph(attribute.g, body, scope)
                captures.update(dict.fromkeys(reads))
                captured.update({value: None for value in reads if value.graph is not graph})
            node.settings = tuple(settings)
            node.wire(inputs, node.outputs, captures)
        graph.outputs = [resolve(info.name, "a graph output") for info in proto.output]
        for value in graph.outputs:
            value.is_output = True
        graph.nodes = in_execution_order(graph.nodes)
        return graph, list(captured)

    def _define_sources(self, proto: GraphProto, graph: Graph, own: dict[str, Value]) -> None:
        for tensor in (*proto.initializer[:], *self._constants.dense(proto.sparse_initializer)):
            # The last of a name wins.
            own[tensor.name] = Value(tensor.name, graph, None, tensor, self._constants.info(tensor))
        graph.initializers = list(own.values())
        for info in proto.input:
            value = own.setdefault(info.name, Value(info.name, graph))
            if value.is_input:
                raise UnreadableModel(f"two inputs are named '{info.name}'")
            if value.initializer is None or self._defaults_are_inputs:
                value.is_input, value.declared = True, _declared(info)
                graph.inputs.append(value)

    def _define_nodes(
        self, protos: Iterable[NodeProto], graph: Graph, prefix: str, own: dict[str, Value]
    ) -> None:
        """A Constant becomes an initializer, and a call of a local function gives way to its nodes."""

        def define(value: Value) -> Value:
            if own.setdefault(value.name, value) is not value:
                raise UnreadableModel(f"the value '{value.name}' is produced twice")
            return value

        names: set[str] = set()
        for proto in protos:
            op, op_type, found = self._operator(proto.domain, proto.op_type)
            outputs = proto.output[:]
            if op == "Constant":
                tensor, info = self._constants.of_node(proto, outputs)
                graph.initializers.append(define(Value(outputs[0], graph, None, tensor, info)))
                continue
            name = proto.name
            if name in names:
                raise UnreadableModel(f"two nodes are named '{name}', which onnxruntime refuses")
            if name:
                names.add(name)
            path = self._unique(prefix + (name or f"{proto.op_type}({next(filter(None, outputs), '')})"))
            if self._functions and (function := self._functions.called_by(proto)):
                self.calls.append(Call(name, proto.op_type, path))
                self._define_nodes(
                    self._functions.expand(function, proto, f"{path}/"), graph, f"{path}/", own
                )
                continue
            node = Node(proto, op, op_type, name, path, graph, found)
            node.outputs = tuple([define(Value(each, graph, node)) if each else None for each in outputs])
            graph.nodes.append(node)

    def _find_operator(self, domain: str, op_type: str) -> tuple[str, str, Schema | None]:
        op = qualified(domain, op_type)
        domain, _, op_type = op.rpartition("::")
        if domain == "com.microsoft":  # The runtime imports its own domain for a model that does not.
            self.opsets.setdefault(domain, 1)
        return op, op_type, schema(op, self.opsets.get(domain, 0))

    def _unique(self, path: str) -> str:
        if path in self._paths:
            path = f"{path}#{len(self._paths)}"
        self._paths.add(path)
        return path


def _declared(proto: ValueInfoProto) -> TensorInfo:
    info = parse_type(proto.type.SerializeToString())
    check_rank(len(info.shape or ()), proto.name)
    return info


def _demand_text(names: Iterable[str]) -> None:
    if bytes in set(map(type, names)):
        raise TypeError("a name is not text")
