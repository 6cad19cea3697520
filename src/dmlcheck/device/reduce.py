"""Shrinks a failing graph to a smallest group of nodes that still fails in the same way."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.compare import compare, worst
from dmlcheck.device.fault import Fault
from dmlcheck.device.sub_model import SubModelRun, prepare_run
from dmlcheck.device.tolerances import Tolerances, tolerance_for
from dmlcheck.device.whole_model import AS_USERS_DO
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.graph import Node
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.search import Run
from dmlcheck.trace.stage import Progress
from dmlcheck.trace.tracer import Step, Tracer
from dmlcheck.trace.values import Tensors

T = TypeVar("T")


class Group(NamedTuple):
    """Nodes that fail together on the device."""

    nodes: list[Node]
    run: SubModelRun
    fault: Fault
    is_minimal: bool  # No node can be left out. False if time ran out first.


def shrink(
    items: list[T], fails: Callable[[list[T]], bool], go_on: Callable[[], bool]
) -> tuple[list[T], bool]:
    """Drops ever smaller runs of items for as long as the rest still fails. Also says whether it finished."""
    size = max(len(items) // 2, 1)
    while True:
        before = len(items)
        for start in reversed(range(0, before, size)):
            if not go_on():
                return items, False
            rest = items[:start] + items[start + size :]
            if rest and fails(rest):
                items = rest
        if size == 1 and len(items) == before:
            return items, True
        size = max(min(size, len(items)) // 2, 1)


class Reducer:
    """Looks for the smallest group of nodes that shows a fault of the whole model."""

    def __init__(self, analysis: Analysis, tracer: Tracer, runner: Runner, tolerances: Tolerances) -> None:
        self._analysis, self._tracer, self._runner, self._tolerances = analysis, tracer, runner, tolerances

    def reduce(
        self, fault: Fault, runs: Sequence[Run], left_out: Collection[Node], progress: Progress
    ) -> Group | None:
        """None if no part of the model shows the fault. A group is fed the traced values at its edge."""
        deadline = time.monotonic() + self._runner.timeout
        values = [self._all_values(run) for run in runs]
        total = len(self._analysis.model.nodes)
        best: Group | None = None

        def fails(nodes: list[Node]) -> bool:
            nonlocal best
            trial = prepare_run(self._analysis, nodes, values, AS_USERS_DO)
            seen = self._try(trial)
            if seen is None or seen.cause != fault.cause:
                return False
            best = Group(nodes, trial, seen, False)
            progress("looking for the nodes at fault", total - len(nodes), total)
            return True

        def go_on() -> bool:
            return time.monotonic() < deadline and not self._runner.losses and not self._runner.lost

        graphs = [self._analysis.model.graph]
        while graphs and go_on():
            nodes = [
                node
                for node in graphs.pop().nodes
                if node not in left_out and all(self._is_candidate(node, known) for known in values)
            ]
            if nodes and fails(nodes):
                nodes, finished = shrink(nodes, fails, go_on)
                assert best
                best = best._replace(is_minimal=finished)
                graphs = list(nodes[0].bodies.values()) if len(nodes) == 1 else []
        return best

    def _is_candidate(self, node: Node, values: Tensors) -> bool:
        is_constant = self._analysis.optimizations.constants.issuperset(node.writes)
        return not is_constant and all(value in values for value in node.reads + node.writes)

    def _all_values(self, run: Run) -> Tensors:
        values: Tensors = {}

        def keep(step: Step) -> None:
            for value, tensor in step.tensors.items():
                values.setdefault(value, tensor)

        self._tracer.run(run.inputs.feeds, keep)
        return values

    def _try(self, trial: SubModelRun) -> Fault | None:
        try:
            actual = trial.run(self._runner)
        except RunError as failure:
            return Fault.of(failure)
        except ProviderUnavailable:
            return None
        try:
            expected = replace(trial.reference(), runs=trial.runs[-1:]).run(self._tracer.cpu)
        except RunError:
            return None
        pairs = zip(expected, actual, strict=True)
        found = worst(
            [compare(want, got, tolerance_for(None, want, self._tolerances)) for want, got in pairs]
        )
        return Fault.of(found) if found.is_fault else None
