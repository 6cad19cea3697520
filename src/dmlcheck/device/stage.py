"""The device stage: the whole model, then each node alone, then the search for a cause if they disagree."""

from concurrent.futures import Future
from dataclasses import dataclass

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.isolate import Isolation, NodeResult
from dmlcheck.device.observation import RULES, Observation
from dmlcheck.device.reduce import Reducer
from dmlcheck.device.whole_model import ModelComparison, WholeModel
from dmlcheck.device.workarounds import explain
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.graph import Node
from dmlcheck.options import Options
from dmlcheck.rules import observed
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.stage import Progress, TraceResult
from dmlcheck.trace.tracer import Step


@dataclass
class DeviceRun:
    nodes: dict[Node, NodeResult]
    whole_passed: bool
    observations: list[Observation]
    stop_reason: str | None  # Why the stage did not run to its end.


class DeviceStage:
    def __init__(
        self, analysis: Analysis, traced: TraceResult, device: Runner, options: Options, progress: Progress
    ) -> None:
        self._analysis, self._traced, self._device = analysis, traced, device
        self._options, self._progress = options, progress
        self._title = device.provider.title
        self._whole = WholeModel(analysis, traced.tracer, traced.runs, options)

    def run(self, session: Future[None]) -> DeviceRun:
        pending = self._device.background.submit(self._whole.run, self._device, session=session)
        isolation = self._isolate()
        faults = [result.fault for result in isolation.results.values() if result.fault]
        try:
            whole = self._whole.judge(pending.result(), is_explained=any(f.is_wrong_result for f in faults))
        except ProviderUnavailable as error:
            whole = ModelComparison(unjudged=str(error))
        observations = self._node_observations(isolation, whole)
        # A node explains only a fault with its own effect: else waiving the node would hide another effect.
        effects = {RULES[fault.kind].effect for fault in faults}
        if whole.fault and RULES[whole.fault.kind].effect not in effects:
            observations.append(
                explain(
                    whole,
                    self._whole,
                    Reducer(self._analysis, self._traced.tracer, self._device, self._options),
                    self._device,
                    self._progress,
                )
            )
        unjudged = [node for node, r in isolation.results.items() if r.unjudged and r.state == "not-run"]
        if unjudged:
            details = (isolation.results[unjudged[0]].unjudged,)
            observations.append(
                Observation(observed.NOT_COMPARED.finding("device", unjudged, details=details))
            )
        elif whole.unjudged and not self._traced.stop_reason and not self._device.lost:
            observations.append(
                Observation(observed.NOT_COMPARED.finding("device", details=(whole.unjudged,)))
            )
        stop_reason = self._device.lost or (self._traced.stop_reason and "the trace did not reach every node")
        return DeviceRun(isolation.results, whole.passed, observations, stop_reason)

    def _isolate(self) -> Isolation:
        tracer = self._traced.tracer
        isolation = Isolation(self._analysis, tracer.cpu, self._device, self._options)
        total, seen = sum(len(run.trace.ran) for run in self._traced.runs), 0

        def show() -> None:
            self._progress(f"each node on {self._title}", min(seen - isolation.waiting, total), total)

        def observe(step: Step) -> None:
            nonlocal seen
            seen += 1
            isolation.observe(step)
            show()

        for run in self._traced.runs:
            for step in run.trace.steps or ():
                observe(step)
            if run.trace.steps is None and not self._device.lost:
                tracer.run(run.inputs.feeds, observe, skip=run.trace.stop and run.trace.stop.node)
        while isolation.waiting:
            isolation.settle_one()
            show()
        return isolation

    def _node_observations(self, isolation: Isolation, whole: ModelComparison) -> list[Observation]:
        whole_ran = (
            bool(self._whole.runs) and not whole.unjudged and (not whole.fault or whole.fault.is_wrong_result)
        )
        groups: dict[object, list[Node]] = {}
        for node, result in isolation.results.items():
            if result.fault:
                groups.setdefault((node.op, result.fault.cause), []).append(node)
        observations = []
        for nodes in groups.values():
            shown = next(node for node in nodes if node in isolation.cases)
            nodes.sort(key=lambda node: node is not shown)
            result = isolation.results[shown]
            assert result.fault
            rule, details = RULES[result.fault.kind], [f"input {result.inputs}", result.fault.detail]
            folded = all(self._analysis.plan.placed[node].where == "folded" for node in nodes)
            harmless = (whole.passed and folded) if result.fault.is_wrong_result else whole_ran
            harmless = harmless and not (self._device.lost and result.fault.kind in ("lost", "hang"))
            if harmless:
                details.append("the whole model runs: an optimiser removes or replaces the node")
            finding = rule.finding(
                "device",
                nodes,
                severity="warning" if harmless else None,
                message=_titled(rule.message, self._title),
                details=tuple(details),
            )
            observations.append(Observation(finding, nodes, result.fault, isolation.cases[shown]))
        return observations


def _titled(message: str, title: str) -> str:
    """Names the provider, so that no finding of another can be taken for DirectML's."""
    if message.startswith("the device was"):
        return message.replace("the device", f"the {title} device")
    return message.replace("the device", title) if "the device" in message else f"{message} on {title}"
