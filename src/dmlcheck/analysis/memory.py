"""How much memory a model needs: its weights, and the values that are alive at once.

Nodes run one at a time, in the order of the file. A value lives from the node that writes it to the last
node that reads it. No buffer is reused in place, and no operator's own workspace is counted.
"""

from collections.abc import Callable, Container, Mapping

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.optimizer import NEVER_TAKEN
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.tensor_info import byte_size


def weight_bytes(model: Model) -> int:
    """Of the initializers and Constant nodes of every graph."""
    graphs = [model.graph, *(body for node in model.nodes for body in node.bodies.values())]
    stored = (value.stored for graph in graphs for value in graph.initializers)
    return sum(byte_size(info.type, info.count or 0) for info in stored)


def traced_alive_bytes(
    analysis: Analysis, sizes: Mapping[Value, int], ran: Container[Node]
) -> dict[Node, int]:
    """By node, the bytes that are alive while it runs. `sizes` has each value at its largest."""
    lifetimes = _Lifetimes(analysis, lambda value: sizes.get(value, 0), ran.__contains__)
    lifetimes.peak(analysis.model.graph, 0)
    return lifetimes.alive


def inferred_alive_bytes(analysis: Analysis) -> dict[Node, int] | None:
    """The same from the inferred shapes, for whichever branch may run. None unless all of them are known."""
    removed = analysis.optimizations.removed

    def size(value: Value) -> int:
        info = analysis.infos[value]
        if not info.type or (count := info.count) is None or count < 0:
            raise _UnknownSize
        return byte_size(info.type, count)

    lifetimes = _Lifetimes(analysis, size, lambda node: removed.get(node) != NEVER_TAKEN)
    try:
        for value in analysis.model.inputs:  # Most models end here, before their nodes are walked.
            size(value)
        lifetimes.peak(analysis.model.graph, 0)
    except _UnknownSize:
        return None
    return lifetimes.alive


class _UnknownSize(Exception):
    """Only a run can tell the size of this value."""


class _Lifetimes:
    """Walks a graph and its subgraphs, and adds up what is alive at each node."""

    def __init__(
        self, analysis: Analysis, size: Callable[[Value], int], runs: Callable[[Node], bool]
    ) -> None:
        self._source, self._size, self._runs = analysis.optimizations.source, size, runs
        self.alive: dict[Node, int] = {}

    def peak(self, graph: Graph, outside: int) -> int:
        """`outside` is what the graphs around this one keep alive."""
        nodes = list(filter(self._runs, graph.nodes))
        uses = {node: list(map(self._source, node.reads + node.writes)) for node in nodes}
        last_use: dict[Value, Node | None] = {value: node for node in nodes for value in uses[node]}
        last_use.update(dict.fromkeys(map(self._source, graph.outputs)))
        held = {v: self._size(v) for v in graph.inputs if v.initializer is None and v in last_use}
        peak = now = outside + sum(held.values())
        for node in nodes:
            results = {value: self._size(value) for value in node.writes if self._source(value) is value}
            held.update(results)
            # A body writes the results of its node, but for those that a loop collects round by round.
            collected = sum(results.get(value, 0) for value in _collected(node)) if node.bodies else 0
            inside = [self.peak(body, now + collected) for body in node.bodies.values() if self._enters(body)]
            now += sum(results.values())
            self.alive[node] = max([now, *inside])
            peak = max(peak, self.alive[node])
            now -= sum(held.pop(value, 0) for value in uses[node] if last_use[value] is node)
        return peak

    def _enters(self, body: Graph) -> bool:
        return any(map(self._runs, body.nodes))


def _collected(node: Node) -> list[Value]:
    """The scan outputs of a Loop or a Scan. They follow the values that it carries."""
    if node.op == "If":
        return []
    carried = len(node.inputs) - (2 if node.op == "Loop" else node.attribute("num_scan_inputs", 0))
    return [*filter(None, node.outputs[carried:])]
