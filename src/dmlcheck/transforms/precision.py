"""Chooses the nodes that need float32 in a float16 model, and says why.

The magnitudes come from runs. But a run does not show everything: a mask may have masked nothing, and a
position may have been small. So some values need float32 for what they are, whatever a run showed.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping

import numpy as np

from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.reachable import reachable
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.retype import FLOATS

Peaks = Mapping[Value, float]  # The largest finite magnitude that each value had.
Reasons = dict[Node, str]

LARGEST = float(np.finfo(np.float16).max) / 4  # Leaves room to add to it.
_SMALLEST_NORMAL = float(np.finfo(np.float16).smallest_normal)
_LARGE_WEIGHT = 1024  # Elements. A table of frequencies has fewer.
_MOVES = frozenset(
    """Cast Concat ConstantOfShape Expand Flatten Gather Identity Pad Reshape Shape Size Slice Split Squeeze
    Tile Transpose Trilu Unsqueeze""".split()
)
_CARRIES_A_MASK = _MOVES | {"Add", "Max", "Min", "Mul", "Neg", "ScatterND", "Sub", "Sum", "Where"}
_LEADS_TO_A_NORM = frozenset(("Add", "Cast", "Clip", "Expand", "Max", "ReduceMean", "ReduceSum", "Sqrt"))
_NEEDS_EXACT_INPUT = frozenset(("Ceil", "Cos", "Floor", "Mod", "Range", "Round", "Sin", "Tan"))


def need_float32(invariants: Invariants, peaks: Peaks, limit: float) -> Reasons:
    """`limit` is for the values that depend on the inputs."""
    values, nodes = invariants.values, invariants.model.nodes
    large = [value for value in values if peaks.get(value, 0) > (LARGEST if _is_fixed(value) else limit)]
    masks = filter(_is_fixed, large)
    small = [value for value in values if 0 < peaks.get(value, 0) < _SMALLEST_NORMAL]
    epsilons = [value for value in small if value.is_constant and value.stored.count == 1]
    norms = _downstream([*epsilons, *(v for node in nodes for v in _squares(node))], _LEADS_TO_A_NORM)
    exact = _upstream((value for node in nodes for value in _exact_inputs(node, invariants)), invariants)
    rounding = [node for node in nodes if node.op in _NEEDS_EXACT_INPUT]
    groups: dict[str, Iterable[Node]] = {  # A node gets the first reason that holds for it.
        "they add or multiply a mask": _touching(_downstream(masks, _CARRIES_A_MASK)),
        "they compute a norm, from squares or with a small epsilon": _touching(norms),
        f"a value is above {limit:,.0f}": _touching(large),
        "a value is too small for float16": _touching(v for v in small if not v.is_constant or _is_factor(v)),
        "they compute sizes, indices or angles": [*rounding, *filter(None, (v.producer for v in exact))],
        "they read or write a quantized value": filter(_is_quantized, nodes),
    }
    return {node: why for why, group in reversed(groups.items()) for node in group}


def worth_converting(nodes: Collection[Node]) -> set[Node]:
    """Without the groups that only move data from one Cast to another."""
    chosen = set(nodes)
    useful = [node for node in chosen if node.op not in _MOVES or _has_large_weight(node)]

    def neighbours(node: Node) -> Iterator[Node]:
        return filter(chosen.__contains__, _touching(v for v in (*node.reads, *node.writes) if v.producer))

    return reachable(useful, neighbours)


def _touching(values: Iterable[Value]) -> Iterator[Node]:
    for value in values:
        yield from filter(None, [value.producer, *value.consumers])


def _downstream(start: Iterable[Value], through: Collection[str]) -> set[Value]:
    def following(value: Value) -> Iterator[Value]:
        for node in value.consumers:
            yield from node.writes if node.op in through and node.op not in ("Shape", "Size") else ()
        if (owner := value.graph.owner) and owner.op == "If":
            pairs = zip(value.graph.outputs, owner.outputs, strict=False)
            yield from (output for result, output in pairs if output and result is value)

    return reachable(start, following)


def _upstream(start: Iterable[Value], invariants: Invariants) -> set[Value]:
    """The floats that these are computed from, back to the results of the last layers with large weights."""

    def can_be_exact(value: Value) -> bool:
        return invariants[value].type in FLOATS and not (value.producer and _has_large_weight(value.producer))

    def following(value: Value) -> Iterable[Value]:
        return filter(can_be_exact, value.producer.reads if value.producer else ())

    return reachable(filter(can_be_exact, start), following)


def _exact_inputs(node: Node, invariants: Invariants) -> Iterable[Value]:
    is_to_integer = node.op == "Cast" and any("int" in str(invariants[value].type) for value in node.writes)
    if node.op in _NEEDS_EXACT_INPUT or is_to_integer:
        return node.reads
    if node.op in ("NonMaxSuppression", "NonZero"):
        return ()
    return filter(None, map(node.input, shaping_inputs(node.op)))


def _squares(node: Node) -> list[Value]:
    """The squares that are summed, as in a normalization that is written out, and its centred input."""
    is_square = node.op == "Pow" or (node.op == "Mul" and node.input(0) is node.input(1))
    readers = [reader.op for value in node.writes for reader in value.consumers]
    if not is_square or not {"ReduceMean", "ReduceSum"}.intersection(readers):
        return []
    centring = node.reads[0].producer
    mean = centring.reads[-1] if centring and centring.op == "Sub" else None
    return [*node.writes, *([mean] if mean and mean.producer and mean.producer.op == "ReduceMean" else [])]


def _is_fixed(value: Value) -> bool:
    return value.initializer is not None or bool(value.producer and value.producer.op == "ConstantOfShape")


def _is_factor(value: Value) -> bool:
    """A bias that is too small for float16 is also too small to matter."""
    return any(node.op not in ("Add", "Sub") and value in node.inputs[:2] for node in value.consumers)


def _has_large_weight(node: Node) -> bool:
    return any((value.stored.count or 0) > _LARGE_WEIGHT for value in node.reads)


def _is_quantized(node: Node) -> bool:
    """A Cast between a node and its DequantizeLinear or QuantizeLinear would keep them from being fused."""
    before = [value.producer.op_type for value in node.reads if value.producer]
    after = [reader.op_type for value in node.writes for reader in value.consumers]
    return "DequantizeLinear" in (node.op_type, *before) or "QuantizeLinear" in (node.op_type, *after)
