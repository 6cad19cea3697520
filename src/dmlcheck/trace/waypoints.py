"""Values from the middle of a trace. With them, some nodes can be run again without all that come before.

They are kept by name, since an edited model has the same values under the same names.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from dmlcheck.model.graph import Node, Value
from dmlcheck.model.reachable import reachable
from dmlcheck.model.tensor_info import ELEMENT_OF_DTYPE, TensorInfo, byte_size
from dmlcheck.trace.tracer import Step, Tracer

_ROOM = 32 * 2**20


class Waypoints:
    """Keeps the computed inputs of the steps that it is given, while they fit."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self._room = _ROOM

    def add(self, step: Step) -> None:
        for value in step.node.reads:
            info = step.tensors[value].info
            size = byte_size(info.type, info.count or 0)
            is_new = value.producer and not value.graph.owner and value.name not in self.values
            if is_new and info.is_tensor and size <= self._room:
                self.values[value.name] = step.tensors[value].data
                self._room -= size


def run_again(
    tracer: Tracer,
    nodes: Collection[Node],
    known: Mapping[str, Any],
    infos: Mapping[Value, TensorInfo],
    observe: Callable[[Step], None],
) -> None:
    """Runs `nodes`, and what they need beyond `known`: the inputs of the model, and any waypoints."""
    graph = tracer.model.graph
    feeds = {value: known[value.name] for value in graph.inputs if value.name in known}
    waypoints = {
        value: known[value.name]
        for node in graph.nodes
        for value in node.writes
        if value.name in known and infos[value].type in (None, _type_of(known[value.name]))
    }
    for given in (waypoints, {}):
        left_out = set(graph.nodes) - needed_for(nodes, given)
        # Where chance or rounding decides a size, new results may not fit the old ones.
        if not tracer.run(feeds | given, observe, left_out=left_out).stop or not given:
            return


def _type_of(data: Any) -> str | None:
    return ELEMENT_OF_DTYPE.get(np.asarray(data).dtype)


def needed_for(nodes: Iterable[Node], given: Collection[Value]) -> set[Node]:
    """The nodes, the control flow around them, and all that computes their other inputs."""

    def before(node: Node) -> list[Node]:
        if node.graph.owner:
            return [node.graph.owner]
        return [value.producer for value in node.reads if value.producer and value not in given]

    return reachable(nodes, before)
