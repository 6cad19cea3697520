"""How much memory a model needs: its weights, and the values that are alive at once.

Nodes run one at a time, in the order of the file. A value lives from the node that writes it to the last
node that reads it. No buffer is reused in place, and no operator's own workspace is counted.
"""

from collections import Counter
from collections.abc import Callable, Container, Mapping
from functools import cache

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.optimizer import NEVER_TAKEN
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.tensor_info import TensorInfo, byte_size


def weight_bytes(model: Model) -> int:
    """Of the initializers and Constant nodes of every graph."""
    stored = Counter(value.stored for graph in model.graphs for value in graph.initializers)
    return sum(times * byte_size(info.type, info.count or 0) for info, times in stored.items())


def traced_alive_bytes(
    analysis: Analysis, sizes: Mapping[Value, int], ran: Container[Node]
) -> dict[Node, int]:
    """By node, the bytes that are alive while it runs. `sizes` has each value at its largest."""
    lifetimes = _Lifetimes(analysis, lambda value: sizes.get(value, 0), ran.__contains__)
    lifetimes.peak(analysis.model.graph, 0)
    return lifetimes.alive


def inferred_alive_bytes(analysis: Analysis) -> dict[Node, int] | None:
    """The same from the inferred shapes, for whichever branch may run. None unless all of them are known."""
    dead = {node for node, why in analysis.optimizations.removed.items() if why == NEVER_TAKEN}
    infos, size_of = analysis.infos, cache(_inferred_size)
    lifetimes = _Lifetimes(analysis, lambda value: size_of(infos[value]), lambda node: node not in dead)
    try:
        lifetimes.peak(analysis.model.graph, 0)
    except _UnknownSize:
        return None
    return lifetimes.alive


def _inferred_size(info: TensorInfo) -> int:
    if not info.type or (count := info.count) is None or count < 0:
        raise _UnknownSize
    return byte_size(info.type, count)


class _UnknownSize(Exception):
    """Only a run can tell the size of this value."""


class _Lifetimes:
    """Walks a graph and its subgraphs, and adds up what is alive at each node."""

    def __init__(
        self, analysis: Analysis, size: Callable[[Value], int], runs: Callable[[Node], bool]
    ) -> None:
        self._aliases, self._size, self._runs = analysis.optimizations.aliases, size, runs
        self.alive: dict[Node, int] = {}

    def peak(self, graph: Graph, outside: int) -> int:
        """`outside` is what the graphs around this one keep alive."""
        aliases, size, alive = self._aliases, self._size, self.alive
        # The walk goes backward: a value appears at its last reader, and vanishes at the node that writes it.
        outputs = (aliases.get(value, value) for value in graph.outputs)
        held = {value: size(value) for value in outputs if value.graph is graph and value.initializer is None}
        peak = now = outside + sum(held.values())
        for node in filter(self._runs, reversed(graph.nodes)):
            for value in node.reads + node.writes:
                value = aliases.get(value, value)
                if value not in held and value.graph is graph and value.initializer is None:
                    held[value] = size(value)
                    now += held[value]
            alive[node] = now
            for value in node.writes:
                now -= held.pop(value, 0)
            for body in filter(self._enters, node.bodies.values()) if node.bodies else ():
                # A body writes the results of its node, but for those that a loop collects round by round.
                alive[node] = max(alive[node], self.peak(body, now + sum(map(size, _collected(node)))))
            peak = max(peak, alive[node])
        return peak

    def _enters(self, body: Graph) -> bool:
        return any(map(self._runs, body.nodes))


def _collected(node: Node) -> list[Value]:
    """The scan outputs of a Loop or a Scan. They follow the values that it carries."""
    if node.op == "If":
        return []
    carried = len(node.inputs) - (2 if node.op == "Loop" else node.attribute("num_scan_inputs", 0))
    return [*filter(None, node.outputs[carried:])]
