"""Where time and memory go. All of it is estimated from the file and from the runs on the CPU."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.cost import Crossing
from dmlcheck.analysis.memory import inferred_alive_bytes, traced_alive_bytes
from dmlcheck.model.graph import Node
from dmlcheck.results import Cost, Finding, by_severity

if TYPE_CHECKING:
    from dmlcheck.trace.search import Run
    from dmlcheck.trace.tracer import Trace

_Amount = TypeVar("_Amount", int, float)


class Costs:
    """The time and the memory of each node, in the run that needed most."""

    def __init__(self, analysis: Analysis, runs: "Sequence[Run]") -> None:
        self._analysis, self._runs = analysis, runs

    @cached_property
    def runs(self) -> "list[Run]":
        """Without the runs that only try other sizes: nobody asked for those."""
        chosen, sets, reached = [], set[str](), set[Node]()
        for run in self._runs:
            name = run.inputs.user_inputs.set_name
            if name not in sets or not reached >= run.trace.ran:
                chosen.append(run)
            sets.add(name)
            reached |= run.trace.ran
        return chosen

    @cached_property
    def seconds(self) -> dict[Node, float]:
        return _largest(run.trace.seconds for run in self.runs)

    @cached_property
    def alive_bytes(self) -> dict[Node, int] | None:
        """None if it is unknown. A run that stopped short may not have come to the peak."""
        traces = [run.trace for run in self.runs]
        if not traces or any(trace.stop for trace in traces):
            return inferred_alive_bytes(self._analysis)
        return _largest(traced_alive_bytes(self._analysis, t.sizes.largest, t.ran) for t in traces)

    @property
    def peak_bytes(self) -> int | None:
        return None if self.alive_bytes is None else max(self.alive_bytes.values(), default=0)

    def of_fallback(self, nodes: Sequence[Node], crossings: Sequence[Crossing]) -> Cost | None:
        """None if no run reached any of the nodes."""
        own = set(nodes)
        copied = [each.value for each in crossings if not own.isdisjoint(each.cpu_nodes)]
        traces = [run.trace for run in self.runs if not own.isdisjoint(run.trace.ran)]
        is_complete = own <= {node for trace in traces for node in trace.ran} and not any(
            _is_cut_short(node, trace) for node in own for trace in traces
        )
        costs = (
            Cost(
                cpu_seconds=sum(trace.seconds.get(node, 0.0) for node in nodes),
                bytes_crossed=sum(trace.sizes.total[value] for value in copied),
                is_complete=is_complete,
            )
            for trace in traces
        )
        return max(costs, key=lambda cost: cost.weight, default=None)


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Within each severity, the fallbacks follow the other findings, and the costliest is their first."""
    return by_severity(
        sorted(findings, key=lambda f: (f.effect == "cpu-fallback", -f.cost.weight if f.cost else 1))
    )


def _is_cut_short(node: Node, trace: "Trace") -> bool:
    """Whether the node is, or is inside, a loop of which only the first rounds were traced."""
    owner = node.graph.owner
    return node in trace.long_loops or (owner is not None and _is_cut_short(owner, trace))


def _largest(runs: Iterable[Mapping[Node, _Amount]]) -> dict[Node, _Amount]:
    largest: dict[Node, _Amount] = {}
    for amounts in runs:
        largest.update({node: max(amount, largest.get(node, amount)) for node, amount in amounts.items()})
    return largest
