"""Runs each node alone on the device, on its inputs from the CPU, so that no fault reaches later nodes.

The device works in the background while the trace goes on.
"""

from collections import defaultdict, deque
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device import gaps
from dmlcheck.device.compare import Difference
from dmlcheck.device.fault import Fault, excuses
from dmlcheck.device.shared_past import attends_to_past
from dmlcheck.device.sharing import SharedSessions, Trial
from dmlcheck.device.sub_model import SubModelRun
from dmlcheck.device.tolerances import (
    Tolerances,
    amplifies_rounding,
    compare_node,
    jittered,
    noise_between,
    noise_factor,
)
from dmlcheck.model.graph import Node
from dmlcheck.model.tensor_info import byte_size
from dmlcheck.results import DeviceResult
from dmlcheck.runtime.providers import DIRECTML
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.tracer import Step, run_alone
from dmlcheck.trace.values import Tensors, TracedTensor, from_wire
from dmlcheck.transforms.keep_on_cpu import is_kept_on_cpu

SHAPES_PER_NODE = 8
_BATCH_TRIALS, _BATCH_BYTES = 64, 32 * 2**20
_BACKLOG_BYTES = 128 * 2**20


@dataclass(frozen=True)
class NodeResult:
    """What the device did with one node, over all the inputs that it was given."""

    state: DeviceResult = "not-run"
    ratio: float | None = None
    fault: Fault | None = None
    inputs: str = ""  # Those that showed the fault.
    gap: gaps.Gap | None = None  # Why a result could not be compared.


class _Batch(NamedTuple):
    """Trials that were sent to the device, and whose results have not been compared yet."""

    trials: list[Trial]
    size: int
    done: Future[None]


class Isolation:
    """Sends each step of a trace to the device, and collects a result for each node."""

    def __init__(self, analysis: Analysis, cpu: Runner, runner: Runner, tolerances: Tolerances) -> None:
        self.results: dict[Node, NodeResult] = {}
        self.cases: dict[object, tuple[Node, SubModelRun]] = {}  # The first of each operator and cause.
        self.cut_short: set[Node] = set()  # They had more input shapes than were run.
        self.sessions = SharedSessions(analysis, runner)
        self._analysis, self._cpu, self._runner, self._tolerances = analysis, cpu, runner, tolerances
        self._unsent: list[Trial] = []
        self._unsent_bytes = 0
        self._backlog: deque[_Batch] = deque()
        self._shapes = defaultdict[Node, set[object]](set)  # The input shapes that each node was run with.

    @property
    def waiting(self) -> int:
        return len(self._unsent) + sum(len(batch.trials) for batch in self._backlog)

    def observe(self, step: Step) -> None:
        node = step.node
        never_arrives = self._analysis.placement[node].where in ("folded", "cpu-shape")
        if node.bodies or self._runner.lost or (never_arrives and self._runner.provider is DIRECTML):
            return
        if is_kept_on_cpu(node):  # The run of the whole model shows whether that holds.
            return
        shapes, tried = tuple(step.tensors[value].info.shape for value in node.reads), self._shapes[node]
        result = self.results.setdefault(node, NodeResult())
        if result.fault or shapes in tried:
            return
        if len(tried) == SHAPES_PER_NODE:
            self.cut_short.add(node)
            return
        tried.add(shapes)
        self._unsent.append(_trial(node, step.tensors))
        self._unsent_bytes += sum(byte_size(t.info.type, t.info.count or 0) for t in step.tensors.values())
        if len(self._unsent) == _BATCH_TRIALS or self._unsent_bytes > _BATCH_BYTES:
            self._send()
        while self._backlog and (
            self._backlog[0].done.done() or sum(batch.size for batch in self._backlog) > _BACKLOG_BYTES
        ):
            self._settle(self._backlog.popleft())

    def stand_in(self, node: Node, tensors: Tensors) -> Tensors:
        """Runs a node that the CPU has no kernel for, so that the trace can go on from its results."""
        self.results.setdefault(node, NodeResult())
        trial = _trial(node, tensors)
        self._run_alone(trial)
        if trial.results is None:
            self._record(trial)
            raise trial.failure or RunError("run-error", "the device did not run it")
        self.results[node] = replace(self.results[node], gap=gaps.NO_CPU_KERNEL)
        return {value: TracedTensor.of(data) for value, data in zip(node.writes, trial.results, strict=True)}

    def settle_some(self) -> None:
        """Waits for the oldest trials, and records their results."""
        self._send()
        self._settle(self._backlog.popleft())

    def _send(self) -> None:
        if self._unsent:
            done = self._runner.background.submit(self.sessions.run, self._unsent)
            self._backlog.append(_Batch(self._unsent, self._unsent_bytes, done))
            self._unsent, self._unsent_bytes = [], 0

    def _run_alone(self, trial: Trial) -> None:
        self._runner.background.submit(self.sessions.run_alone, trial).result()

    def _settle(self, batch: _Batch) -> None:
        batch.done.result()
        for trial in batch.trials:
            self._record(trial)

    def _record(self, trial: Trial) -> None:
        node, before = trial.node, self.results[trial.node]
        if before.fault and not (trial.failure and trial.failure.kind in ("lost", "hang")):
            return
        result = self._updated(before, trial)
        if (shared := result.fault) and trial.was_shared:  # A node is blamed only for what it does alone.
            self._run_alone(trial)
            if trial.results is not None or trial.failure:
                result = self._updated(before, trial)
            if not result.fault:
                self.sessions.unexplained.append(RunError("run-error", f"{node.path}: {shared.detail}"))
        if result.fault:
            inputs = ", ".join(str(trial.tensors[value].info) for value in node.reads[:4])
            self.cases.setdefault((node.op, result.fault.cause), (node, self.sessions.prepare(trial)))
            result = replace(result, state="failed", inputs=inputs)
        self.results[node] = result

    def _updated(self, result: NodeResult, trial: Trial) -> NodeResult:
        if trial.failure:
            return self._after_failure(result, trial, trial.failure)
        if trial.results is None:
            return result
        if self._runner.provider.needs_shared_past and attends_to_past(trial.node, trial.tensors):
            return replace(result, gap=gaps.SHARED_PAST)
        difference = self._compare(trial.node, trial.tensors, trial.results)
        if difference.ratio is not None:
            result = replace(result, ratio=max(result.ratio or 0, difference.ratio))
        if difference.is_fault:
            return replace(result, fault=Fault.of(difference))
        if difference.kind == "not-compared":
            return replace(result, gap=gaps.Gap((difference.detail,)))
        return replace(result, state="passed") if result.state == "not-run" else result

    def _after_failure(self, result: NodeResult, trial: Trial, failure: RunError) -> NodeResult:
        if failure.kind == "on-cpu":
            return replace(result, state="on-cpu")
        if failure.code == "unsupported-value":
            return replace(result, gap=gaps.not_carried(failure))
        if failure.kind in ("create-error", "run-error"):
            # The trace declares no shapes, so it can run a node that the runtime's own inference refuses.
            on_cpu = self.sessions.prepare(trial).failure_on_cpu(self._cpu)
            if on_cpu and excuses(on_cpu, failure):
                return replace(result, gap=gaps.fails_on_both("run alone, the node", on_cpu, failure))
        return replace(result, fault=Fault.of(failure))

    def _compare(self, node: Node, tensors: Tensors, actual: list[Any]) -> Difference:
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


def _trial(node: Node, tensors: Tensors) -> Trial:
    for tensor in tensors.values():
        _ = tensor.for_device  # Fetch it now: only this thread may talk to the CPU worker.
    return Trial(node, dict(tensors))
