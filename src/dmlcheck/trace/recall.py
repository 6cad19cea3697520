"""Spares an edited model most of its trace, by taking the results from a trace of the original.

An edit keeps the name and the contents of each value outside its own nodes, and `fix` has compared them on
the same inputs. So only the nodes that read or write a new value are run, from the nearest values that were
kept. The rules still see every step, with its types, shapes and ranges.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo, data_of_info
from dmlcheck.runtime.runner import RunError
from dmlcheck.trace.search import Run
from dmlcheck.trace.tracer import Trace
from dmlcheck.trace.values import Tensors, TracedTensor
from dmlcheck.trace.waypoints import needed_for


class Recall:
    """What one run of the original model says of the nodes of the edited one."""

    def __init__(self, edited: Analysis, earlier: Trace) -> None:
        self._waypoints, self._lacked_contents = earlier.waypoints, False
        nodes, static = edited.model.graph.nodes, edited.assumed.infos
        by_name = {value.name: info for value, info in earlier.infos.items() if not value.graph.owner}
        self._infos = {
            value: info
            for node in nodes
            for value in node.writes
            if (info := by_name.get(value.name))
            and info.is_tensor
            and static[value].type in (None, info.type)
        }
        kept = {v for v, info in self._infos.items() if v.name in self._waypoints or info.items is not None}
        to_run = needed_for(filter(self._is_new, nodes), kept)
        self.results: dict[Node, Tensors] = {
            node: {v: TracedTensor(self._infos[v], partial(self._contents, v)) for v in node.writes}
            for node in nodes
            if node.writes and node not in to_run
        }
        seconds = {
            node.writes[0].name: time for node, time in earlier.seconds.items() if not node.graph.owner
        }
        self.seconds = {node: seconds.get(node.writes[0].name, 0.0) for node in self.results}

    @classmethod
    def of(cls, edited: Analysis, feeds: Mapping[Value, Any], earlier: Iterable[Run]) -> Self | None:
        """None unless the original ran to its end on the same inputs, and without an overflow."""
        usable = (run for run in earlier if not run.trace.stop and not run.trace.was_clipped)
        return next((cls(edited, run.trace) for run in usable if _are_same(run.inputs.feeds, feeds)), None)

    def fits(self, trace: Trace) -> bool:
        """False if it needed contents that were not kept, or if a node that was run gave another result."""
        if trace.stop or self._lacked_contents:
            return False
        return all(_agree(trace.infos[value], info) for value, info in self._infos.items())

    def _is_new(self, node: Node) -> bool:
        """Whether it has a value that the earlier trace lacks, as it lacks those inside a body."""
        return bool(node.bodies) or any(v.producer and v not in self._infos for v in node.reads + node.writes)

    def _contents(self, value: Value) -> Any:
        if value.name in self._waypoints:
            return self._waypoints[value.name]
        if (info := self._infos[value]).items is not None:
            return data_of_info(info)
        self._lacked_contents = True
        raise RunError("run-error", f"the contents of '{value.name}' were not kept")


def _agree(a: TensorInfo, b: TensorInfo) -> bool:
    """Whether shape and range are the same, but for rounding. Chance can change either."""
    if a is b or (a.shape, a.range) == (b.shape, b.range):
        return True
    return a.shape == b.shape and np.allclose(a.range or 0, b.range or 0, 1e-2, 1e-3, equal_nan=True)


def _are_same(a: Mapping[Value, Any], b: Mapping[Value, Any]) -> bool:
    by_name = {value.name: data for value, data in a.items()}
    return len(a) == len(b) and all(np.array_equal(by_name.get(v.name, ()), data) for v, data in b.items())
