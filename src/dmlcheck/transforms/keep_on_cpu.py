"""Keeps a node of any operator on the CPU, with standard operators and no session setting.

ONNX has no field for placement. But onnxruntime (from 1.14) leaves shape computations on the CPU: it follows
the result of a Shape node, and keeps each node all of whose inputs come that way or are small constants.
So each input goes through a Compress that keeps everything, whose condition comes from a Shape. No GPU
provider has a kernel for Compress. A product with a 1 from the device ends the chain behind the node.
"""

from collections.abc import Container
from copy import copy

import numpy as np
from onnx import GraphProto, ValueInfoProto, helper

from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.tensor_info import Shape, type_proto
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import MARK, NoRewrite, origin

BETWEEN_NODES = "the same node, between nodes that keep it on the CPU"
IN_A_LOOP = "the same node, in a Loop of one iteration that keeps it on the CPU"

_SMALL = 100  # The most elements of a constant that the runtime takes to be part of a shape computation.
_ENDS_THE_CHAIN = ("float", "int32", "int64")  # The runtime ends it itself at float16.
_RECURRENT = {"RNN": 2, "GRU": 6, "LSTM": 8}  # The length of the bias, in hidden sizes.


def is_kept_on_cpu(node: Node) -> bool:
    """Whether `fix` has done so. Alone, such a node would go to the device again."""
    squeezes = (value.producer for value in node.reads if value.producer and MARK in value.name)
    sources = (squeeze.reads[0].producer for squeeze in squeezes if squeeze.op == "Squeeze")
    return any(each and each.op == "Compress" and not each.reads[1].is_constant for each in sources)


def chained_nodes(model: Model) -> set[Node]:
    """The nodes that are kept on the CPU, and those that do it. To fold or retype one would undo that."""
    kept = {origin(node.path) for node in model.nodes if node.op == "Compress" and MARK in node.path}
    return {node for node in model.nodes if origin(node.path) in kept} if kept else set()


def always(g: NodeBuilder) -> str:
    return g.tensor(np.array([True]), "bool")


def through_cpu(g: NodeBuilder, name: str, condition: str) -> str:
    return g.squeeze(g.op("Compress", g.unsqueeze(name, [0]), condition, axis=0), [0])


def between_nodes(g: NodeBuilder, as_they_are: Container[str] = ()) -> str:
    source = next((value.name for value in g.node.reads if not value.is_constant), None)
    if source is None:
        raise NoRewrite("all its inputs are constants")
    ones = _ones(g)
    # The runtime does not know how many elements a Compress keeps, so it folds neither Shape.
    count = g.op("Shape", g.cast(g.op("Compress", source, always(g)), "float"))
    # WebGPU chooses its nodes twice, and follows only the Shape nodes that it did not take the first time.
    count = g.op("Shape", g.op("Compress", ones, g.op("Greater", count, g.constant(-1))))
    condition, one = g.op("Greater", count, g.constant(-1)), g.op("Gather", ones, g.squeeze(count, [0]))
    computed = {value.name for value in g.node.reads if not value.is_constant}

    def arrived(name: str) -> str:
        if name in as_they_are:
            return name
        is_constant = name not in computed and (name in g.inputs or g.info(name).numbers is not None)
        if is_constant and (g.info(name).count or 0) <= _SMALL and g.type(name) != "float16":
            return name
        return through_cpu(g, g.cast(name, "float") if g.type(name) == "float16" else name, condition)

    g.copy(*map(arrived, _without_gaps(g)))
    proto, results = g.nodes[-1], []
    proto.name = g.node.label
    for index, value in enumerate(g.node.outputs):
        if index and value:
            proto.output[index] = g.node.path + g.fresh(g.node.op_type)
        results.append(value and _leaving(g, proto.output[index], str(g.invariants[value].type), one))
    for index, result in enumerate(results[1:], 1):
        g.set_output(index, result or "")
    return results[0] or proto.output[0]


def in_a_loop(g: NodeBuilder) -> str:
    """The runtime does not move a node for an input that its kernel wants on the CPU, as Resize its sizes.

    It makes an exception for the inputs of a graph. So such inputs become those of a Loop's body.
    """
    node = g.node
    shaping = (node.input(index) for index in shaping_inputs(node.op))
    carried = list(dict.fromkeys(value.name for value in shaping if value and not value.is_constant))
    if not carried or g.input(0) in carried or not node.output(0):
        raise NoRewrite("no computed input decides the shape of its result")
    g.op("Loop", g.constant(1), g.tensor(np.array(True), "bool"), *carried, body=_body(g, carried))
    loop = g.nodes[-1]
    loop.output.extend(node.path + g.fresh("Loop") for _ in [*carried[1:], *node.writes])
    stacked = dict(zip(node.writes, loop.output[len(carried) :], strict=True))
    one = g.op("Gather", _ones(g), g.op("Gather", g.op("Shape", loop.output[-1]), g.constant(0)))

    def result(value: Value) -> str:
        name, type_ = g.squeeze(stacked[value], [0]), str(g.invariants[value].type)
        return name if type_ == "float16" else _leaving(g, name, type_, one)

    for index, value in enumerate(node.outputs):
        if index and value:
            g.set_output(index, result(value))
    return result(node.writes[0])


def _body(g: NodeBuilder, carried: list[str]) -> GraphProto:
    """It passes `carried` on as they are, and gives the node's results as scan outputs."""
    node, inside = g.node, copy(g.node)
    path = inside.path = node.path + g.fresh("body")  # So its names differ from those around the Loop.
    builder = NodeBuilder(inside, g.invariants)
    nodes = builder.finish(between_nodes(builder, carried))
    own = {name: f"{path}/{name}" for name in (*carried, *(value.name for value in node.writes))}
    for proto in nodes:
        proto.name = node.label if proto.name == inside.label else proto.name
        for names in (proto.input, proto.output):
            names[:] = [own.get(name, name) for name in names]

    def typed(name: str, type_: str | None, shape: Shape | None = None) -> ValueInfoProto:
        return ValueInfoProto(name=name, type=type_proto(type_, shape))

    passed = [typed(f"{path}/go", "bool", ()), *(typed(own[n], g.type(n), g.info(n).sizes) for n in carried)]
    nodes += [helper.make_node("Identity", [info.name], [f"{info.name}/next"]) for info in passed]
    outputs = [ValueInfoProto(name=f"{info.name}/next", type=info.type) for info in passed]
    outputs += [typed(own[value.name], g.invariants[value].type) for value in node.writes]
    return helper.make_graph(nodes, "on the CPU", [typed(f"{path}/round", "int64", ()), *passed], outputs)


def _ones(g: NodeBuilder) -> str:
    """Too many for a shape computation, so a Gather of one of them stays on the device."""
    return g.tensor(np.ones(_SMALL + 1, np.float32), "float")


def _leaving(g: NodeBuilder, name: str, type_: str, one: str) -> str:
    if type_ == "float16":
        return g.cast(g.op("Mul", name, one), type_)
    return g.op("Mul", name, g.cast(one, type_)) if type_ in _ENDS_THE_CHAIN else name


def _without_gaps(g: NodeBuilder) -> list[str]:
    """An input that is left out comes from nowhere, which would keep the node on the device."""
    inputs = list(g.inputs)
    while not inputs[-1]:
        inputs.pop()
    return [name or _default(g, index) for index, name in enumerate(inputs)]


def _default(g: NodeBuilder, index: int) -> str:
    node, data = g.node, g.input(0)
    if node.op == "Resize":
        return g.tensor(np.zeros(0, np.float32), "float")
    if node.op == "Pad":
        return g.constant(0, like=data)
    if node.op in _RECURRENT and index <= 4 and not node.attribute("layout"):
        if index == 3:
            sizes = g.fixed_size(g.input(1), 0), _RECURRENT[node.op] * node.attribute("hidden_size")
            return g.constant(np.zeros(sizes), like=data)
        length, batch = (g.vector([g.size(data, axis, rank=3)]) for axis in (0, 1))
        return g.cast(g.op("Expand", length, batch), "int32")
    raise NoRewrite(f"its input {index} is left out")
