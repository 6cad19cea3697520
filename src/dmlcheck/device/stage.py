"""The device stage: the whole model, then each node alone, then the search for a cause if they disagree."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device import gaps
from dmlcheck.device.fault import Fault, Observation
from dmlcheck.device.isolate import SHAPES_PER_NODE, Isolation, NodeResult
from dmlcheck.device.reduce import Reducer
from dmlcheck.device.tolerances import Tolerances
from dmlcheck.device.whole_model import AS_USERS_DO, ModelComparison, Outputs, WholeModel
from dmlcheck.device.workarounds import find_cause
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.extract import source
from dmlcheck.model.graph import Model, Node
from dmlcheck.rules import observed
from dmlcheck.runtime.messages import error_signature
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.search import Run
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
    """Has the device load the whole model in the background, once it is open.

    It is cancelled after a lost device: the next loss is the last, so the nodes go first.
    """
    if runner.losses:
        skipped = Future[None]()
        skipped.cancel()
        return skipped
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
    isolation = Isolation(analysis, trace.tracer.cpu, runner, tolerances)
    whole = WholeModel(analysis, trace.tracer, trace.runs, tolerances, runner.provider)
    pending: Future[Outputs] | None = None
    if not session.cancelled() and not any(map(_lacks_cpu_kernel, trace.runs)):
        pending = runner.background.submit(whole.run, runner, session=session)
    runs = _run_each_node(isolation, trace, runner, session, progress)
    if not pending:  # The nodes have replaced the session, but a failure to make it stands.
        stood_in = {node for node, result in isolation.results.items() if result.gap is gaps.NO_CPU_KERNEL}
        whole = WholeModel(analysis, trace.tracer, runs, tolerances, runner.provider, stood_in)
        failed = session if not session.cancelled() and session.exception() else None
        pending = runner.background.submit(whole.run, runner, session=failed)

    faults = [result.fault for result in isolation.results.values() if result.fault]
    progress(f"the whole model on {runner.provider.title}", 0, 1)
    try:
        outputs = pending.result()
        comparison = whole.compare(outputs, is_explained=any(fault.is_wrong_result for fault in faults))
    except ProviderUnavailable as error:
        runner.lost = runner.lost or str(error)
        outputs, comparison = Outputs([], None, loaded=False), ModelComparison(gap=gaps.Gap((runner.lost,)))
    observations = list(_node_faults(analysis, isolation, comparison, bool(whole.runs), runner))
    # A node explains only a fault with its own effect: else waiving the node would hide another effect.
    if comparison.fault and comparison.fault.rule.effect not in {fault.rule.effect for fault in faults}:
        reducer = Reducer(analysis, trace.tracer, runner, tolerances)
        observations.append(find_cause(comparison, whole, reducer, runner, progress))
    observations += _shared_failure(isolation.sessions.unexplained)
    node_gaps = list(_node_gaps(isolation.results))
    observations += [*node_gaps, *_untried_shapes(isolation)]
    # Other findings say why the model was not run. None says what the device's error was.
    if comparison.gap and (outputs.failure or not (node_gaps or trace.stop_reason or runner.lost)):
        observations.append(_not_compared([], comparison.gap))
    provider, fell_short = runner.provider.key, trace.stop_reason and not _were_completed(trace.runs, runs)
    return DeviceRun(
        provider=provider,
        loaded=outputs.loaded,
        whole_passed=comparison.passed,
        nodes=isolation.results,
        observations=tuple(replace(o, finding=replace(o.finding, provider=provider)) for o in observations),
        stop_reason=runner.lost or ("the trace did not reach every node" if fell_short else None),
    )


def _were_completed(on_cpu: Sequence[Run], continued: Sequence[Run]) -> bool:
    """Whether the device took each run that had stopped on the CPU to its end."""
    return any(run.trace.stop for run in on_cpu) and not any(run.trace.stop for run in continued)


def _lacks_cpu_kernel(run: Run) -> bool:
    return bool(run.trace.stop and run.trace.stop.is_unsupported)


def _run_each_node(
    isolation: Isolation, trace: TraceResult, runner: Runner, session: Future[None], progress: Progress
) -> list[Run]:
    """Returns the runs, continued on the device where the CPU has no kernel."""
    total, seen = sum(len(run.trace.ran) for run in trace.runs), 0

    def show() -> None:
        task = "each node" if session.done() else "compiling the model"
        progress(f"{task} on {runner.provider.title}", min(seen - isolation.waiting, total), total)

    def observe(step: Step) -> None:
        nonlocal seen
        seen += 1
        show()
        isolation.observe(step)

    def repeat(run: Run) -> Run:
        feeds, stop = run.inputs.feeds, run.trace.stop
        if _lacks_cpu_kernel(run):
            return replace(run, trace=trace.tracer.run(feeds, observe, stand_in=isolation.stand_in))
        if run.trace.steps is None:
            trace.tracer.run(feeds, observe, skip=stop and stop.node)
        for step in run.trace.steps or ():
            observe(step)
        return run

    runs = [run if runner.lost else repeat(run) for run in trace.runs]
    while isolation.waiting:
        show()
        isolation.settle_some()
    return runs


def _node_faults(
    analysis: Analysis, isolation: Isolation, whole: ModelComparison, has_inputs: bool, runner: Runner
) -> Iterator[Observation]:
    """One observation for each operator and cause."""
    whole_ran = has_inputs and not whole.gap and (not whole.fault or whole.fault.is_wrong_result)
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
        gone = all(analysis.placement[n].where == "folded" or n in analysis.fusions.absorbed for n in nodes)
        harmless = (whole.passed and gone) if result.fault.is_wrong_result else whole_ran
        harmless = harmless and not (runner.losses and result.fault.kind in ("lost", "hang"))
        if harmless:
            details += ("the whole model runs: a graph optimization removes or replaces the node",)
        elif whole.fault and _is_other_error(whole.fault, result.fault):
            details += (f"the whole model fails with: {whole.fault.detail}",)
        severity = "warning" if harmless else None
        finding = result.fault.rule.finding("device", nodes, severity=severity, details=details)
        yield Observation(finding, result.fault, case)


def _is_other_error(of_model: Fault, of_node: Fault) -> bool:
    """Whether the node's finding stands for the model's fault, which the device put in other words."""
    return of_model.rule.effect == of_node.rule.effect and of_model.cause[1] != of_node.cause[1]


def _shared_failure(failures: Sequence[RunError]) -> Iterator[Observation]:
    if failures:
        is_grave = any(failure.kind in ("lost", "hang", "crash") for failure in failures)
        details = tuple({Fault.of(failure).cause: Fault.of(failure).detail for failure in failures}.values())
        severity = "warning" if is_grave else None
        yield Observation(observed.SHARED_SESSION.finding("device", severity=severity, details=details))


def _node_gaps(results: Mapping[Node, NodeResult]) -> Iterator[Observation]:
    """A node that passed on other inputs is left out, unless the gap is part of its normal use."""
    groups: dict[str | None, dict[Node, gaps.Gap]] = {}
    for node, result in results.items():
        if result.gap and (result.state == "not-run" or result.gap is gaps.SHARED_PAST):
            groups.setdefault(result.gap.advice, {})[node] = result.gap
    for advice, group in groups.items():
        lines = {error_signature(line): line for gap in group.values() for line in gap.details}
        yield _not_compared(list(group), gaps.Gap(tuple(lines.values()), advice))


def _untried_shapes(isolation: Isolation) -> Iterator[Observation]:
    passed = (node for node, result in isolation.results.items() if result.state == "passed")
    if nodes := [node for node in passed if node in isolation.cut_short]:
        message = f"only the first {SHAPES_PER_NODE} input shapes of each node were run alone on the device"
        advice = "to try other shapes, pass inputs with which a loop starts at those shapes"
        yield Observation(observed.NOT_COMPARED.finding("device", nodes, message=message, help=advice))


def _not_compared(nodes: list[Node], gap: gaps.Gap) -> Observation:
    return Observation(observed.NOT_COMPARED.finding("device", nodes, details=gap.details, help=gap.advice))
