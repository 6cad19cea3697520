"""The device stage: the whole model, then each node alone, then the search for a cause if they disagree."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.fault import Observation
from dmlcheck.device.isolate import Isolation, NodeResult
from dmlcheck.device.reduce import Reducer
from dmlcheck.device.tolerances import Tolerances
from dmlcheck.device.whole_model import AS_USERS_DO, ModelComparison, WholeModel
from dmlcheck.device.workarounds import find_cause
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.extract import source
from dmlcheck.model.graph import Model, Node
from dmlcheck.rules import observed
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.stage import Progress, TraceResult
from dmlcheck.trace.tracer import Step


@dataclass(frozen=True)
class DeviceRun:
    """What one device did with a model."""

    provider: str  # As in `Finding.provider`.
    loaded: bool  # Whether it made a session for the whole model.
    whole_passed: bool
    nodes: Mapping[Node, NodeResult]
    observations: tuple[Observation, ...]
    stop_reason: str | None  # Why the stage did not run to its end.


def start_session(model: Model, opening: Future[Runner], runner: Runner) -> Future[None]:
    """Has the device load the whole model in the background, once it is open."""
    return runner.background.submit(lambda: opening.result().create(source(model), AS_USERS_DO))


def run_on_device(
    analysis: Analysis,
    trace: TraceResult,
    runner: Runner,
    session: Future[None],
    tolerances: Tolerances,
    progress: Progress,
) -> DeviceRun:
    """Repeats the traced runs on the device. `session` comes from `start_session`."""
    whole = WholeModel(analysis, trace.tracer, trace.runs, tolerances)
    pending = runner.background.submit(whole.run, runner, session=session)
    isolation = Isolation(analysis, trace.tracer.cpu, runner, tolerances)
    _run_each_node(isolation, trace, runner, progress)
    faults = [result.fault for result in isolation.results.values() if result.fault]
    try:
        comparison = whole.compare(pending.result(), is_explained=any(f.is_wrong_result for f in faults))
    except ProviderUnavailable as error:
        comparison = ModelComparison(not_compared=str(error))
    observations = list(_node_faults(analysis, isolation, comparison, bool(whole.runs), runner))
    # A node explains only a fault with its own effect: else waiving the node would hide another effect.
    effects = {fault.rule.effect for fault in faults}
    if comparison.fault and comparison.fault.rule.effect not in effects:
        reducer = Reducer(analysis, trace.tracer, runner, tolerances)
        observations.append(find_cause(comparison, whole, reducer, runner, progress))
    if nodes := [node for node, r in isolation.results.items() if r.not_compared and r.state == "not-run"]:
        observations.append(_not_compared(nodes, isolation.results[nodes[0]].not_compared))
    elif comparison.not_compared and not trace.stop_reason and not runner.lost:
        observations.append(_not_compared([], comparison.not_compared))
    provider = runner.provider.key
    return DeviceRun(
        provider=provider,
        loaded=not session.exception(),
        whole_passed=comparison.passed,
        nodes=isolation.results,
        observations=tuple(replace(o, finding=replace(o.finding, provider=provider)) for o in observations),
        stop_reason=runner.lost or (trace.stop_reason and "the trace did not reach every node"),
    )


def _run_each_node(isolation: Isolation, trace: TraceResult, runner: Runner, progress: Progress) -> None:
    total, seen = sum(len(run.trace.ran) for run in trace.runs), 0

    def show() -> None:
        progress(f"each node on {runner.provider.title}", min(seen - isolation.waiting, total), total)

    def observe(step: Step) -> None:
        nonlocal seen
        seen += 1
        isolation.observe(step)
        show()

    for run in trace.runs:
        for step in run.trace.steps or ():
            observe(step)
        if run.trace.steps is None and not runner.lost:
            trace.tracer.run(run.inputs.feeds, observe, skip=run.trace.stop and run.trace.stop.node)
    while isolation.waiting:
        isolation.settle_one()
        show()


def _node_faults(
    analysis: Analysis, isolation: Isolation, whole: ModelComparison, has_inputs: bool, runner: Runner
) -> Iterator[Observation]:
    """One observation for each operator and cause."""
    whole_ran = has_inputs and not whole.not_compared and (not whole.fault or whole.fault.is_wrong_result)
    groups: dict[object, list[Node]] = {}
    for node, result in isolation.results.items():
        if result.fault:
            groups.setdefault((node.op, result.fault.cause), []).append(node)
    for cause, nodes in groups.items():
        shown, case = isolation.cases[cause]
        nodes.sort(key=lambda node: node is not shown)
        result = isolation.results[shown]
        assert result.fault
        details: tuple[str, ...] = (f"input {result.inputs}", result.fault.detail)
        folded = all(analysis.placement[node].where == "folded" for node in nodes)
        harmless = (whole.passed and folded) if result.fault.is_wrong_result else whole_ran
        harmless = harmless and not (runner.lost and result.fault.kind in ("lost", "hang"))
        if harmless:
            details += ("the whole model runs: a graph optimization removes or replaces the node",)
        severity = "warning" if harmless else None
        finding = result.fault.rule.finding("device", nodes, severity=severity, details=details)
        yield Observation(finding, result.fault, case)


def _not_compared(nodes: list[Node], reason: str) -> Observation:
    return Observation(observed.NOT_COMPARED.finding("device", nodes, details=(reason,)))
