"""Finds the nodes at which two models part, from one recording of each on the same inputs.

A tensor is matched if the other model has one with the same values, under any name. A fusion or a rewrite
leaves unmatched tensors too, but the models meet again after it. So the suspects are the unmatched tensors
that lead to a differing output and to no matched tensor, and the earliest of them is where the models part.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from onnx import AttributeProto

from dmlcheck.commands.compare.recording import Execution, Recording, Tensor
from dmlcheck.commands.compare.result import FirstDifference
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.reachable import reachable
from dmlcheck.results import NodeRef
from dmlcheck.text import clip

Pair = tuple[Execution | None, Execution | None]

_PLAIN_ATTRIBUTES = {
    AttributeProto.AttributeType.Value(t + s) for t in ("FLOAT", "INT", "STRING") for s in ("", "S")
}


def first_difference(
    a: Recording, b: Recording, outputs: Sequence[tuple[Value, Value]], limits: Sequence[float]
) -> FirstDifference | None:
    """`outputs` are those that differ. Below each of `limits` in turn, a distance counts as none."""
    pairs = [(a.latest.get(left), b.latest.get(right)) for left, right in outputs]
    pairs = [(x, y) for x, y in pairs if not (x and y) or x.distance(y)]
    return _parting(a, b, [x for x, _ in pairs if x], [y for _, y in pairs if y], limits)


def difference_behind(
    a: Recording, b: Recording, outputs: tuple[Value, Value], gap: float, limits: Sequence[float]
) -> FirstDifference | None:
    """For an output that agrees: where the models part, if the floats that it comes from are `gap` apart.

    Two classifiers can give the same label for a few inputs, however different their scores are.
    """
    ends = [_last_floats(each.latest.get(value)) for each, value in zip((a, b), outputs, strict=True)]
    in_a, in_b = ({*own} - {*_found_in(other, own, gap)} for own, other in zip(ends, (b, a), strict=True))
    return _parting(a, b, in_a, in_b, limits) if in_a and in_b else None


def is_telling(tensor: Tensor) -> bool:
    """Unlike a label, a comparison or a tensor of zeros, it does not match another by chance."""
    low, high = tensor.info.range or (0, 0)
    return tensor.is_float and (low < high or (tensor.info.count == 1 and low not in (0, 1, -1)))


def _last_floats(output: Tensor | None) -> list[Tensor]:
    if not output or is_telling(output):
        return [output] if output else []
    coarse = _upstream([output], lambda tensor: tensor.is_data and not is_telling(tensor))
    reads = (read for tensor in coarse if tensor.writer for read in tensor.writer.reads)
    return [read for read in reads if read.is_data and is_telling(read)]


def _parting(
    a: Recording, b: Recording, in_a: Iterable[Tensor], in_b: Iterable[Tensor], limits: Sequence[float]
) -> FirstDifference | None:
    """Looks more closely until it finds two unlike nodes that read the same data.

    Any other pair only amplifies a difference that was too small to see.
    """
    found = None
    for limit in limits:
        alignment = _Alignment(a, b, limit)
        left, right = alignment.parting(in_a, in_b)
        if left and right:
            here = FirstDifference(ref(left.node), ref(right.node), tuple(differences(left, right, limit)))
            if here.details and alignment.are_counterparts(left, right):
                return here
            found = found or here
        elif left or right:
            found = found or FirstDifference(
                ref(left.node) if left else None, ref(right.node) if right else None
            )
    return found


def ref(node: Node) -> NodeRef:
    return NodeRef(node.name, node.op, node.path)


def differences(a: Execution, b: Execution, limit: float) -> Iterator[str]:
    """What sets two nodes apart, other than their results."""
    if a.node.op != b.node.op:
        yield f"the operator is {a.node.op} in A, and {b.node.op} in B"
        return
    for name, left, right in changed_attributes(a.node, b.node):
        yield f"attribute '{name}' is {_text(left)} in A, and {_text(right)} in B"
    if len(a.node.reads) != len(b.node.reads):
        yield f"the number of inputs is {len(a.node.reads)} in A, and {len(b.node.reads)} in B"
        return
    for left, right in zip(a.reads, b.reads, strict=False):
        if left.distance(right) > limit:
            kind = "input" if left.is_data else "constant"
            yield f"{kind} {_described(left)} in A differs from {_described(right)} in B"


def changed_attributes(a: Node, b: Node) -> Iterator[tuple[str, Any, Any]]:
    """One that is left out has its default."""
    attributes = (*a.proto.attribute, *b.proto.attribute)
    for name in sorted({attribute.name for attribute in attributes if attribute.type in _PLAIN_ATTRIBUTES}):
        if repr(left := a.attribute(name)) != repr(right := b.attribute(name)):  # NaN is not itself.
            yield name, left, right


def _text(setting: object) -> str:
    return (
        "not set"
        if setting is None
        else f"{setting:g}"
        if isinstance(setting, float)
        else clip(str(setting), 60)
    )


def _described(tensor: Tensor) -> str:
    """Only a constant's value is shown: other values may come from private inputs."""
    numbers = tensor.value.stored.numbers if tensor.info.count == 1 else None
    return f"'{tensor.value.name}' ({f'{numbers[0]:g}' if numbers else tensor.info})"


class _Alignment:
    """Two recordings, with the tensors of each that the other has too."""

    def __init__(self, a: Recording, b: Recording, limit: float) -> None:
        self._a, self._b, self._limit = a, b, limit
        self._matched = {*_found_in(b, a.tensors(), limit), *_found_in(a, b.tensors(), limit)}
        proofs = [t for t in self._matched if t.is_data and is_telling(t)]
        # Rounding or slicing can hide a real difference. What a fusion leaves over has no unmatched twin.
        in_a, in_b = ({_kind(t) for t in each.tensors() if t not in self._matched} for each in (a, b))
        twins = in_a & in_b
        leftovers = _upstream(proofs, lambda tensor: True) - self._matched
        self._harmless = {t for t in leftovers if _kind(t) not in twins}

    def parting(self, ends_a: Iterable[Tensor], ends_b: Iterable[Tensor]) -> Pair:
        in_a, in_b = self._suspects(ends_a), self._suspects(ends_b)
        if not in_a or not in_b:
            return next(iter(in_a), None), next(iter(in_b), None)
        left = in_a[0]
        # Nodes may be in another order, so B's earliest suspect need not be the counterpart.
        right = max(in_b, key=lambda each: self._likeness(left, each))
        while earlier := self._step_back(left, right):
            left, right = earlier
        return left, right

    def are_counterparts(self, a: Execution, b: Execution) -> bool:
        return self._likeness(a, b)[0] or not any(tensor.is_data for tensor in (*a.reads, *b.reads))

    def _agree(self, a: Tensor, b: Tensor) -> bool:
        return a.distance(b) <= self._limit

    def _suspects(self, ends: Iterable[Tensor]) -> list[Execution]:
        """The earliest first, and those that compute only constants or shapes last."""
        tensors = _upstream(ends, lambda tensor: tensor not in self._matched) - self._harmless
        writers = {tensor.writer for tensor in tensors if tensor.writer}
        return sorted(writers, key=lambda each: (not each.writes[0].is_data, each.position))

    def _likeness(self, a: Execution, b: Execution) -> tuple[bool, int, bool]:
        shared = [x for x in a.reads if any(self._agree(x, y) for y in b.reads)]
        return any(x.is_data for x in shared), len(shared), a.node.op == b.node.op

    def _step_back(self, a: Execution, b: Execution) -> tuple[Execution, Execution] | None:
        """The nodes before these two, if the cause lies there."""
        if a.node.op == b.node.op:
            for x, y in zip(a.reads, b.reads, strict=False):
                if x.writer and y.writer and not self._agree(x, y) and not self._are_rewired(x, y):
                    return x.writer, y.writer
            return None
        # A node that changes nothing, such as an Identity in place of a Relu, has a matched result.
        if idle := self._idle_before(b, a, self._a):
            return a, idle
        return (idle, b) if (idle := self._idle_before(a, b, self._b)) else None

    def _are_rewired(self, a: Tensor, b: Tensor) -> bool:
        """Both models compute both tensors, so the fault is in which one is read."""
        return all(t in self._matched and is_telling(t) for t in (a, b))

    def _idle_before(self, late: Execution, rival: Execution, rivals: Recording) -> Execution | None:
        """A node that feeds `late`, reads what `rival` reads, and has no counterpart among `rivals`."""
        for tensor in late.reads:
            if (writer := tensor.writer) and self._likeness(writer, rival)[0]:
                alike = (each for each in rivals.executions if each.node.op == writer.node.op)
                if not any(self._agree(tensor, result) for each in alike for result in each.writes):
                    return writer
        return None


def _kind(tensor: Tensor) -> object:
    return tensor.writer and tensor.writer.node.op, tensor.info.shape


def _found_in(other: Recording, tensors: Iterable[Tensor], limit: float) -> Iterator[Tensor]:
    by_shape = defaultdict[object, list[Tensor]](list)
    for tensor in other.tensors():
        by_shape[tensor.info.shape].append(tensor)
    sketches = {shape: np.array([t.sketch for t in group]) for shape, group in by_shape.items()}
    for tensor in tensors:
        if (shape := tensor.info.shape) in sketches:
            nearest = np.square(sketches[shape] - tensor.sketch).sum(axis=1).argmin()
            if tensor.distance(by_shape[shape][nearest]) <= limit:
                yield tensor


def _upstream(tensors: Iterable[Tensor], follows: Callable[[Tensor], bool]) -> set[Tensor]:
    """The tensors, and those that they come from, as far as `follows` allows."""
    return reachable(tensors, lambda tensor: filter(follows, tensor.writer.reads if tensor.writer else ()))
