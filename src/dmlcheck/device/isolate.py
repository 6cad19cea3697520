"""Runs each node alone on the device, on its inputs from the CPU, so that no fault reaches later nodes.

The device works in the background while the trace goes on.
"""

from collections import defaultdict, deque
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.compare import Difference
from dmlcheck.device.fault import Fault
from dmlcheck.device.sub_model import SubModelRun, prepare_run
from dmlcheck.device.tolerances import (
    Tolerances,
    amplifies_rounding,
    compare_node,
    jittered,
    noise_between,
    noise_factor,
)
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.graph import Graph, Node
from dmlcheck.model.tensor_info import byte_size
from dmlcheck.results import DeviceResult
from dmlcheck.runtime.providers import DIRECTML, Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.tracer import Step, run_alone
from dmlcheck.trace.values import TracedTensor, from_wire

SHAPES_PER_NODE = 8
_BACKLOG_BYTES = 128 * 2**20


@dataclass(frozen=True)
class NodeResult:
    """What the device did with one node, over all the inputs that it was given."""

    state: DeviceResult = "not-run"
    ratio: float | None = None
    fault: Fault | None = None
    inputs: str = ""  # Those that showed the fault.
    not_compared: str = ""  # Why a result could not be compared.


class _Pending(NamedTuple):
    """A node that was sent to the device, and whose result has not been compared yet."""

    step: Step
    run: SubModelRun
    size: int
    results: Future[list[Any]]


class Isolation:
    """Sends each step of a trace to the device, and collects a result for each node."""

    def __init__(self, analysis: Analysis, cpu: Runner, runner: Runner, tolerances: Tolerances) -> None:
        self.results: dict[Node, NodeResult] = {}
        self.cases: dict[object, tuple[Node, SubModelRun]] = {}  # The first of each operator and cause.
        self._analysis, self._cpu, self._runner, self._tolerances = analysis, cpu, runner, tolerances
        self._backlog: deque[_Pending] = deque()
        self._backlog_bytes = 0
        self._shapes = defaultdict[Node, set[object]](set)  # The input shapes that each node was run with.
        self._unfused: set[Graph] = {node.graph for node in analysis.model.nodes if node.bodies}

    def observe(self, step: Step) -> None:
        node = step.node
        never_arrives = self._analysis.placement[node].where in ("folded", "cpu-shape")
        if node.bodies or self._runner.lost or (never_arrives and self._runner.provider is DIRECTML):
            return
        shapes, tried = tuple(step.tensors[value].info.shape for value in node.reads), self._shapes[node]
        result = self.results.setdefault(node, NodeResult())
        if result.fault or shapes in tried or len(tried) == SHAPES_PER_NODE:
            return
        tried.add(shapes)

        base = self._runner.provider.unfused if node.graph in self._unfused else Settings()
        trial = prepare_run(
            self._analysis, [node], [step.tensors], replace(base, optimise=False, device_only=True)
        )
        needed = [step.tensors[value] for value in (*trial.sub_model.inputs, *node.writes)]
        for tensor in needed:
            _ = tensor.for_device  # Fetch it now: only this thread may talk to the CPU worker.
        size = sum(byte_size(tensor.info.type, tensor.info.count or 0) for tensor in needed)
        future = self._runner.background.submit(trial.run, self._runner)
        self._backlog.append(_Pending(Step(node, dict(step.tensors)), trial, size, future))
        self._backlog_bytes += size
        while self._backlog and (self._backlog_bytes > _BACKLOG_BYTES or self._backlog[0].results.done()):
            self.settle_one()

    @property
    def waiting(self) -> int:
        return len(self._backlog)

    def settle_one(self) -> None:
        """Waits for the oldest run, and records its result."""
        pending = self._backlog.popleft()
        self._backlog_bytes -= pending.size
        node, tensors = pending.step
        if self.results[node].fault:
            return
        result = self.results[node] = self._updated(self.results[node], pending)
        if result.fault:
            inputs = ", ".join(str(tensors[value].info) for value in node.reads[:4])
            self.results[node] = replace(result, state="failed", inputs=inputs)
            self.cases.setdefault((node.op, result.fault.cause), (node, pending.run))

    def _updated(self, result: NodeResult, pending: _Pending) -> NodeResult:
        try:
            actual = pending.results.result()
        except ProviderUnavailable as error:
            self._runner.lost = self._runner.lost or str(error)
            return result
        except RunError as failure:
            if failure.kind == "on-cpu":
                return replace(result, state="on-cpu")
            if failure.kind in ("create-error", "run-error") and (cause := self._fails_on_cpu(pending.run)):
                return replace(result, not_compared=f"run alone, the node fails on the CPU too: {cause}")
            return replace(result, fault=Fault.of(failure))
        difference = self._compare(pending.step, actual)
        if difference.ratio is not None:
            result = replace(result, ratio=max(result.ratio or 0, difference.ratio))
        if difference.is_fault:
            return replace(result, fault=Fault.of(difference))
        if difference.kind == "not-compared":
            return replace(result, not_compared=difference.detail)
        return replace(result, state="passed") if result.state == "not-run" else result

    def _fails_on_cpu(self, trial: SubModelRun) -> str | None:
        """The trace declares no shapes, so it can run a node that the runtime's own inference refuses."""
        try:
            replace(trial, settings=Settings(optimise=False)).run(self._cpu)
        except RunError as failure:
            return None if failure.killed else Fault.of(failure).detail
        return None

    def _compare(self, step: Step, actual: list[Any]) -> Difference:
        node, tensors = step
        difference = compare_node(node, tensors, actual, self._tolerances)
        if difference.kind != "values" or not amplifies_rounding(node) or self._tolerances.are_explicit:
            return difference
        # Where terms cancel, or the function is steep, a correct device is off by more. Measure by how much.
        rng = np.random.default_rng(self._tolerances.seed)
        inputs = node.reads[:1] if node.op in ("Resize", "Upsample") else node.reads
        varying = [value for value in inputs if value not in self._analysis.optimizations.constants]

        def rerun() -> list[Any]:
            moved = {
                v: TracedTensor.of(jittered(tensors[v].data, rng), tensors[v].info.type)
                for v in varying or node.reads
            }
            results = run_alone(self._analysis.model, self._cpu, node, tensors | moved, keep=False)
            return [from_wire(result) for result in results.values()]

        expected = [tensors[value].data for value in node.writes]
        try:
            noise = noise_between(expected, rerun, noise_factor(node, expected[0]))
        except RunError:
            return difference
        return compare_node(node, tensors, actual, self._tolerances, noise)
