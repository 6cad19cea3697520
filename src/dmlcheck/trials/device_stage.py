"""The device stage: the whole model, then each node alone, then the search for a cause if they disagree."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.graph import Node
from dmlcheck.options import Options
from dmlcheck.report.result import Effect, Finding
from dmlcheck.rules import trials
from dmlcheck.rules.site import Scene
from dmlcheck.runtime.device import Device
from dmlcheck.runtime.providers import Settings
from dmlcheck.trials.case import Case, Fault
from dmlcheck.trials.cures import spellings
from dmlcheck.trials.isolate import Isolation, NodeResult
from dmlcheck.trials.reduce import Reducer
from dmlcheck.trials.search import Run
from dmlcheck.trials.trace import Step
from dmlcheck.trials.trace_stage import Progress, Traced
from dmlcheck.trials.whole import AS_USERS_DO, Verdict, WholeModel

_RULES = {
    "create-error": trials.CREATE_ERROR,
    "run-error": trials.RUN_ERROR,
    "crash": trials.CRASH,
    "hang": trials.HANG,
    "lost": trials.LOST,
    "shape": trials.WRONG_SHAPE,
    "values": trials.WRONG_VALUES,
    "non-finite": trials.NON_FINITE,
}


@dataclass
class Observation:
    """A finding of the device stage, with what it takes to show it again."""

    finding: Finding
    nodes: list[Node] = field(default_factory=list)
    fault: Fault | None = None
    case: Case | None = None


@dataclass
class Tried:
    nodes: dict[Node, NodeResult]
    whole_passed: bool
    observations: list[Observation]
    gap: str | None  # Why the stage did not run to its end.


class DeviceStage:
    def __init__(
        self, scene: Scene, traced: Traced, device: Device, options: Options, progress: Progress
    ) -> None:
        self._scene, self._traced, self._device = scene, traced, device
        self._options, self._progress = options, progress
        self._title = device.provider.title
        self._whole = WholeModel(scene, traced.tracer, traced.runs, options)

    def run(self, session: Future[None]) -> Tried:
        pending = self._device.background.submit(self._whole.run, self._device, session=session)
        isolation = self._isolate()
        faults = [result.fault for result in isolation.results.values() if result.fault]
        try:
            whole = self._whole.judge(pending.result(), is_explained=bool(faults))
        except ProviderUnavailable as error:
            whole = Verdict(unjudged=str(error))
        observations = self._node_observations(isolation, whole)
        # Wrong values cannot explain an error or a crash; any fault may explain wrong values.
        if whole.fault and not any(whole.fault.is_wrong_result or not f.is_wrong_result for f in faults):
            observations.append(self._explain(whole, whole.fault))
        unjudged = [node for node, r in isolation.results.items() if r.unjudged and r.state == "not-run"]
        if unjudged:
            details = (isolation.results[unjudged[0]].unjudged,)
            observations.append(Observation(trials.NOT_COMPARED.finding("device", unjudged, details=details)))
        elif whole.unjudged and not self._traced.gap and not self._device.lost:
            observations.append(Observation(trials.NOT_COMPARED.finding("device", details=(whole.unjudged,))))
        gap = self._device.lost or (self._traced.gap and "the trace did not reach every node")
        return Tried(isolation.results, whole.passed, observations, gap)

    def _isolate(self) -> Isolation:
        tracer = self._traced.tracer
        isolation = Isolation(self._scene, tracer.cpu, self._device, self._options)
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

    def _node_observations(self, isolation: Isolation, whole: Verdict) -> list[Observation]:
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
            rule, details = _RULES[result.fault.kind], [f"input {result.inputs}", result.fault.detail]
            folded = all(self._scene.plan.placed[node].where == "folded" for node in nodes)
            harmless = (whole.passed and folded) if result.fault.is_wrong_result else whole_ran
            harmless = harmless and not (self._device.lost and result.fault.kind in ("lost", "hang"))
            if harmless:
                details.append("the whole model runs: an optimiser removes or replaces the node")
            finding = rule.finding(
                "device",
                nodes,
                severity="warning" if harmless else None,
                message=self._titled(rule.message),
                details=tuple(details),
            )
            observations.append(Observation(finding, nodes, result.fault, isolation.cases[shown]))
        return observations

    def _titled(self, message: str) -> str:
        if message.startswith("the device was"):
            return message.replace("the device", f"the {self._title} device")
        return (
            message.replace("the device", self._title)
            if "the device" in message
            else f"{message} on {self._title}"
        )

    def _explain(self, whole: Verdict, fault: Fault) -> Observation:
        """The whole model fails, and no node does."""
        if self._device.lost:  # Each further try could reset the GPU again.
            rule = _RULES[fault.kind] if fault.kind in ("lost", "hang") else trials.WHOLE_MODEL
            details = (fault.detail, "nothing more was tried on the device, so no node is named")
            message = f"{self._device.lost} while {self._title} ran the whole model"
            return Observation(rule.finding("device", message=message, details=details))

        runs, lines, advice = self._whole.runs[:1], [fault.detail], None
        if whole.run:
            runs = [whole.run]
            earlier = self._whole.runs[: [id(run) for run in self._whole.runs].index(id(whole.run))]
            if earlier and self._passes(AS_USERS_DO, runs):
                runs = [*earlier, whole.run]
                lines.append(f"only on a later run of one session, with other inputs: {whole.run.inputs}")
                advice = "make a new session whenever the sizes change, or pad the inputs to one size"
        for name, settings in self._device.provider.cures.items():
            self._progress(f"trying with {name}", 0, 1)
            if self._passes(replace(settings, threads=0), runs):
                lines += [f"it works with {name}:", *spellings(settings)]
                advice = f"run with {name}, or {advice or trials.WHOLE_MODEL.advice}"
                break
        else:
            lines.append(f"no cure: tried with {', '.join(self._device.provider.cures)}")

        total = len(self._scene.model.graph.nodes)
        reducer = Reducer(self._scene, self._traced.tracer, self._device, self._options)
        group = (
            reducer.reduce(fault, runs, lambda left: self._progress("reducing", max(total - left, 0), total))
            if runs
            else None
        )
        if group and group.is_minimal:
            lines.append(f"a smallest group that still fails: {_count(group.nodes)}")
        elif group:
            lines.append(f"reduced to {_count(group.nodes)}, when {self._device.lost or '--timeout ran out'}")
        else:
            lines.append("no part of the graph shows the fault on its own")
        effect: Effect = _RULES[fault.kind].effect
        drifts = fault.kind == "values"
        verb = "drifts from the CPU" if drifts else "fails"
        finding = trials.WHOLE_MODEL.finding(
            "device",
            group.nodes if group else (),
            severity="warning" if drifts else None,
            effect=effect,
            message=f"the whole model {verb} on {self._title}, though no node does alone",
            help=advice,
            details=tuple(lines),
        )
        return Observation(finding, [], group.fault if group else fault, group.case if group else None)

    def _passes(self, settings: Settings, runs: list[Run]) -> bool:
        try:
            return not self._whole.judge(self._whole.run(self._device, settings, runs), runs).fault
        except ProviderUnavailable:
            return False


def _count(nodes: list[Node]) -> str:
    return f"{len(nodes)} node{'s' * (len(nodes) > 1)}"
