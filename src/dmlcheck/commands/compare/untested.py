"""Finds differences between two models that the inputs did not bring to light.

Outputs that agree say nothing of a branch that never ran, or of a row of a table that no token picked.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dmlcheck.commands.compare.locate import changed_attributes, differences
from dmlcheck.commands.compare.recording import Execution, Recorder, Recording
from dmlcheck.model.dependence import NOTHING, SIZES, shaping_inputs
from dmlcheck.model.graph import Graph, Node, Value

SLIGHT = 0.05  # Nodes whose results are further apart than this are not each other's counterparts.


class Change(NamedTuple):
    """A node with another operator, constant or setting in B. A side is None if it has no node there."""

    a: Node | None
    b: Node | None
    detail: str
    had_effect: bool


def changed_nodes(runs: Sequence[tuple[Recording, Recording]], rounding: float) -> list[Change]:
    changes: dict[Node, Change] = {}
    effects = defaultdict[Node, float](float)
    for a, b in runs:
        by_op = defaultdict[str, list[Execution]](list)
        for execution in a.executions:
            by_op[execution.node.op].append(execution)
        for right in b.executions:
            if right.node.bodies or not any(tensor.is_data for tensor in right.reads):
                continue
            rivals = [left for left in by_op[right.node.op] if _read_the_same_data(left, right)]
            if rivals and all(_is_changed(left, right, rounding) for left in rivals):
                left = min(rivals, key=lambda rival: _effect(rival, right))
                effects[right.node] = max(effects[right.node], _effect(left, right))
                changes[right.node] = Change(
                    left.node, right.node, next(differences(left, right, rounding)), False
                )
    return [c._replace(had_effect=effects[node] > 0) for node, c in changes.items() if effects[node] < SLIGHT]


def _read_the_same_data(a: Execution, b: Execution) -> bool:
    pairs = zip(a.reads, b.reads, strict=False)
    return len(a.reads) == len(b.reads) and all(
        x.distance(y) < SLIGHT for x, y in pairs if x.is_data or y.is_data
    )


def _effect(a: Execution, b: Execution) -> float:
    return max(x.distance(y) for x, y in zip(a.writes, b.writes, strict=False))


def _is_changed(a: Execution, b: Execution, rounding: float) -> bool:
    """Shapes and axes do not count: there are many ways to write the same one."""
    shaping = {a.node.input(index) for index in shaping_inputs(a.node.op)}
    constants = [
        (x, y) for x, y in zip(a.reads, b.reads, strict=True) if not x.is_data and x.value not in shaping
    ]
    return any(x.info.shape == y.info.shape and x.distance(y) > rounding for x, y in constants) or any(
        isinstance(left, float) and isinstance(right, float)
        for _, left, right in changed_attributes(a.node, b.node)
    )


class SkippedBodies:
    """The branches and loop bodies of one model that never ran, each with a digest that ignores names."""

    def __init__(self, recorder: Recorder, recordings: Sequence[Recording], *, sizes_are_fixed: bool) -> None:
        self._recorder = recorder
        self._seen = {value: tensor for each in reversed(recordings) for value, tensor in each.latest.items()}
        self._digests: dict[Value, str] = {}
        entered = {body for each in recordings for body in each.entered}
        ran = {node for each in recordings for node in each.trace.ran}
        contents, settled = (
            recorder.analysis.dependence.contents,
            (NOTHING, SIZES if sizes_are_fixed else NOTHING),
        )
        self.digests = {
            body: self._of_body(key, body)
            for node in recorder.model.nodes
            if node in ran and not (node.op == "If" and contents[node.reads[0]] in settled)
            for key, body in node.bodies.items()
            if body not in entered
        }

    def missing_from(self, other: "SkippedBodies") -> Iterator[Graph]:
        extra = Counter(self.digests.values()) - Counter(other.digests.values())
        return (body for body, digest in self.digests.items() if digest in extra)

    def _of_body(self, key: str, body: Graph) -> str:
        self._digests.update((value, f"input {index}") for index, value in enumerate(body.inputs))
        for node in body.nodes:
            settings = sorted(
                attribute.SerializeToString()
                for attribute in node.proto.attribute
                if attribute.name not in node.bodies
            )
            bodies = [self._of_body(*item) for item in sorted(node.bodies.items())]
            whole = _digest(
                node.op, node.since, settings, bodies, [v and self._of_value(v) for v in node.inputs]
            )
            self._digests.update((v, _digest(whole, index)) for index, v in enumerate(node.outputs) if v)
        return _digest(key, [self._of_value(value) for value in body.outputs])

    def _of_value(self, value: Value) -> str:
        if value in self._digests:
            return self._digests[value]
        if value.initializer is not None:
            weight = self._recorder.weight(value)
            return _digest(weight.info.type, weight.info.shape, weight.sketch.tobytes())
        outer = self._seen[value]  # Known by its values, less the digits that rounding may change.
        return _digest(outer.info.shape, f"{outer.sketch.sum():.3g}")


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
