"""The nodes between DequantizeLinear and QuantizeLinear that become one quantized operator on DirectML.

This follows onnxruntime's QDQ selectors, with their defaults for x64.
"""

import math
from typing import NamedTuple

import numpy as np

from dmlcheck.analysis.optimized_graph import OptimizedGraph
from dmlcheck.analysis.releases import VersionRange
from dmlcheck.model.graph import Model, Node, Value

# The releases in which each operator forms a group.
GROUPED = {
    **dict.fromkeys(("Add", "Concat", "Conv"), VersionRange.parse("1.17+")),
    "MatMul": VersionRange.parse("1.18+"),
    **dict.fromkeys(("AveragePool", "GlobalAveragePool", "Sigmoid"), VersionRange.parse("1.21+")),
    **dict.fromkeys(("LeakyRelu", "Softmax"), VersionRange.parse("1.21-1.23")),
}
# The runtime copies a per-tensor quantization to the other side of these.
_MOVES_VALUES = ("MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze")
_Q = ("QuantizeLinear", "com.microsoft::QuantizeLinear")
_DQ = ("DequantizeLinear", "com.microsoft::DequantizeLinear")
_RANGES = {"uint8": (0, 255), "int8": (-128, 127)}


class Group(NamedTuple):
    """A node, and the nodes around it that the quantized operator stands for."""

    node: Node
    dequantizers: tuple[Node, ...]
    quantizer: Node
    clip: Node | None  # A Relu or Clip before the quantizer, which clamps to no wider a range itself.


def find_groups(graph: OptimizedGraph) -> list[Group]:
    if graph.model.ops.isdisjoint(_Q):
        return []
    ops = [op for op, releases in GROUPED.items() if releases.covers(graph.version)]
    return [group for node in graph.nodes_on_directml(*ops) if (group := _group_around(graph, node))]


def absorbed_nodes(graph: OptimizedGraph, groups: list[Group]) -> set[Node]:
    """The QuantizeLinear and DequantizeLinear nodes that are left with nothing to do."""
    members = {group.node for group in groups}
    return {
        node
        for group in groups
        for node in group.dequantizers
        if not node.writes[0].is_output and members.issuperset(graph.readers(node.writes[0]))
    } | {
        group.quantizer for group in groups if graph.producer(group.quantizer, 0) in (group.node, group.clip)
    }


def stored_number(model: Model, value: Value | None) -> float | None:
    """The one element of a constant. Exporters put an Identity or a Cast before a zero point."""
    while value and value.producer and value.producer.op in ("Identity", "Cast"):
        value = value.producer.input(0)
    if not (value and value.initializer is not None and value.is_constant and value.stored.count == 1):
        return None
    return float(model.weights.array(value.initializer).item())


def _group_around(graph: OptimizedGraph, node: Node) -> Group | None:
    if not (data := _dequantizer(graph, node, 0)):
        return None
    clip = graph.reader(node, "Relu", "Clip")
    after_relu = clip and graph.clip_after(clip)
    clip = after_relu or clip
    quantizer = _quantizer(graph, clip or node)
    if not quantizer:
        return None
    type_ = graph.infos[data.reads[0]].type
    if type_ not in _RANGES or graph.infos[quantizer.writes[0]].type != type_:
        return None
    if clip and not _is_redundant(graph, clip, quantizer, _RANGES[type_], 0 if after_relu else -math.inf):
        return None
    found = [_dequantizer(graph, node, index) for index, value in enumerate(node.inputs) if value]
    types = [other and graph.infos[other.reads[0]].type for other in found]
    if node.op == "Conv" and _quantizes_constants(graph, node, found, clip):
        types = [own or added for own, added in zip(types, (None, "int8", "int32"), strict=False)]
    if node.op in ("Conv", "MatMul"):
        fits = type_ == "uint8" and types[1:2] in (["uint8"], ["int8"]) and types[2:] in ([], ["int32"])
    else:
        fits = set(types) == {type_}
    return Group(node, tuple(filter(None, found)), quantizer, clip) if fits else None


def _dequantizer(graph: OptimizedGraph, node: Node, index: int) -> Node | None:
    found = graph.producer(node, index, *_DQ, *_MOVES_VALUES)
    if not found or found.op in _DQ:
        return found if found and found.input(1) else None
    while found and _moves_values(found):
        found = graph.producer(found, 0)
    return found if found and found.op in _DQ and _is_per_tensor(graph, found) else None


def _quantizer(graph: OptimizedGraph, node: Node) -> Node | None:
    found = graph.reader(node, *_Q, *_MOVES_VALUES)
    if not found or found.op in _Q:
        return found if found and found.input(1) else None
    while found and _moves_values(found):
        found = graph.reader(found, *_Q, *_MOVES_VALUES)
    return found if found and found.op in _Q and _is_per_tensor(graph, found) else None


def _moves_values(node: Node) -> bool:
    return node.op in _MOVES_VALUES and (node.op != "MaxPool" or (node.since == 12 and len(node.writes) == 1))


def _is_per_tensor(graph: OptimizedGraph, node: Node) -> bool:
    parameters = node.reads[1:]
    return bool(parameters) and all(graph.is_constant(v) and graph.infos[v].count == 1 for v in parameters)


def _quantizes_constants(
    graph: OptimizedGraph, conv: Node, found: list[Node | None], clip: Node | None
) -> bool:
    """From 1.21, the runtime quantizes a float weight or bias itself. 1.22 does not look past a clip."""
    if graph.version < (1, 21) or (clip and graph.version == (1, 22)):
        return False
    data, *others = found
    if not data or graph.infos[data.reads[1]].count != 1 or any(others[1:]):
        return False
    weight = others[0] if others else None
    if weight and graph.infos[weight.reads[1]].count != 1 and weight.attribute("axis") != 0:
        return False
    floats = [value for value, own in zip(conv.reads, found, strict=True) if not own]
    return all(graph.is_constant(value) and graph.infos[value].type == "float" for value in floats)


def _is_redundant(
    graph: OptimizedGraph, clip: Node, quantizer: Node, limits: tuple[int, int], floor: float
) -> bool:
    """Whether the quantizer saturates wherever the Relu or Clip changes a value."""
    if graph.version < (1, 21) or graph.infos[quantizer.reads[1]].type != "float":
        return False
    if any(graph.infos[value].shape != () for value in quantizer.reads[1:]):
        return False

    def number(value: Value | None, default: float) -> float:
        """NaN, which fails every comparison below, for one that is not constant."""
        if value is None:
            return default
        numbers = graph.infos[value].numbers if graph.is_constant(value) else None
        found = numbers[0] if numbers else stored_number(graph.model, value)
        return math.nan if found is None else found

    scale, zero = number(quantizer.input(1), math.nan), number(quantizer.input(2), 0)
    if clip.op == "Relu":
        return zero == limits[0] and not math.isnan(scale)
    bounds = [
        max(number(clip.input(1), clip.attribute("min", -math.inf)), floor),
        number(clip.input(2), clip.attribute("max", math.inf)),
    ]
    with np.errstate(all="ignore"):
        low, high = np.rint(np.array(bounds, np.float32) / np.float32(scale))
    # The runtime casts to int32, where too large a number, such as an absent max, becomes the lowest.
    return bool(low + zero <= limits[0] and limits[1] <= high + zero and high < 2**31)
