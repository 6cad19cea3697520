"""The trace stage: runs the model on the CPU, and shows each step to the rules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from dmlcheck import limits
from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo, byte_size
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.options import Options
from dmlcheck.results import Finding
from dmlcheck.rules import observed
from dmlcheck.rules.evaluate import NodeRuleEvaluator, RuleEvaluator, RuleResults
from dmlcheck.runtime.messages import essence
from dmlcheck.runtime.runner import Runner
from dmlcheck.text import shell_word
from dmlcheck.trace.loading import is_unsupported
from dmlcheck.trace.non_finite import Numbers, Watcher
from dmlcheck.trace.search import Inputs, NoInputs, Run, Search
from dmlcheck.trace.tracer import Limit, Step, Trace, Tracer

_RECORDED_BYTES = 64 * 2**20

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class TraceResult:
    """The runs of a model on the CPU, and what was found in them."""

    tracer: Tracer  # Can repeat a run, whose values are too large to keep.
    runs: tuple[Run, ...]
    rules: tuple[RuleResults, ...]  # One for each run.
    findings: tuple[Finding, ...]  # The stage's own: NaN and infinity, and what was not traced.
    stop_reason: str | None  # Why the model did not run to its end.

    @cached_property
    def infos(self) -> dict[Value, TensorInfo]:
        """Each value as the first run that reached it saw it."""
        return {value: info for run in reversed(self.runs) for value, info in run.trace.infos.items()}


class _Recording:
    """Keeps the steps of a trace while they are small, which saves tracing again for the device."""

    def __init__(self, wanted: bool) -> None:
        self.steps: list[Step] | None = [] if wanted else None
        self._room = _RECORDED_BYTES

    def add(self, step: Step) -> None:
        if self.steps is not None:
            results = [step.samples[value] for value in step.node.writes]
            self._room -= sum(byte_size(result.info.type, result.info.count or 0) for result in results)
            self.steps.append(step)
            if self._room < 0 or any(result.is_in_worker for result in results):
                self.steps = None


def trace_stage(  # OLD
    evaluator: RuleEvaluator, given: UserInputs, cpu: Runner, options: Options, progress: Progress
) -> "TraceResult":
    result = trace(evaluator.analysis, cpu, options.seed, progress, True)
    evaluator.traces = result.rules
    object.__setattr__(result, "findings", list(result.findings))
    return result


def trace(analysis: Analysis, cpu: Runner, seed: int, progress: Progress, keep_outputs: bool) -> TraceResult:
    """With `keep_outputs`, keeps what a comparison needs: the outputs, and the steps of a small trace."""
    model = analysis.model
    tracer = Tracer(model, analysis.assumed.infos, cpu, keep_outputs=keep_outputs)
    numbers = Numbers(analysis, tracer)
    # By the id of a Trace. Only those of the runs that the search keeps are read.
    observers: dict[int, tuple[NodeRuleEvaluator, Watcher]] = {}

    def attempt(inputs: Inputs) -> Trace:
        evaluator, watcher = NodeRuleEvaluator(analysis), Watcher(numbers)
        done, recording = set[Node](), _Recording(keep_outputs)

        def observe(step: Step) -> None:
            infos = {value: sample.info for value, sample in step.samples.items()}
            evaluator.examine_traced(step.node, infos, lambda v: step.samples[v].array, inputs.generated_bits)
            watcher.observe(step)
            done.add(step.node)
            recording.add(step)
            progress("tracing on the CPU", len(done), len(model.nodes))

        result = tracer.run(inputs.feeds, observe)
        observers[id(result)], result.steps = (evaluator, watcher), recording.steps
        return result

    search = Search(model, analysis.assumed.infos, attempt, seed, cpu.timeout)
    runs: list[Run] = []
    findings, stop_reason = [], None
    try:
        for run in search.runs(analysis.user_inputs):
            runs.append(run)
    except NoInputs as error:
        if len(runs) < len(analysis.user_inputs.sets):  # Other sizes and branches are only extras.
            stop_reason = str(error)
            findings.append(observed.TRACE_INCOMPLETE.finding("trace", details=(stop_reason,)))
    rules = tuple(observers[id(run.trace)][0].results(run.trace.infos) for run in runs)
    findings += numbers.findings([(run, observers[id(run.trace)][1]) for run in runs]) + _long_loops(runs)

    stopped = {stop.node: run for run in reversed(runs) if (stop := run.trace.stop)}
    for node in filter(stopped.__contains__, model.nodes):
        stop_reason = stop_reason or f"it stopped at {node.path} on the CPU"
        if analysis.placement[node].where != "none":  # That has a finding of its own.
            findings.append(_stopped(stopped[node], search, cpu.timeout))
    if not stop_reason:
        findings += _gaps(analysis, runs, search.refused_batch)
    return TraceResult(tracer, tuple(runs), rules, tuple(findings), stop_reason)


def _gaps(analysis: Analysis, runs: Sequence[Run], refused_batch: Run | None) -> Iterator[Finding]:
    """What a model that ran to its end still did not run: another batch size, or some of its nodes."""
    if refused_batch and (stop := refused_batch.trace.stop):
        details = (f"with {refused_batch.inputs}", f"at {stop.node.path}: {essence(stop.cause)}")
        yield observed.OTHER_SIZES.finding("trace", details=details)
    ran = {node for run in runs for node in run.trace.ran}
    if missed := [
        n for n in analysis.model.nodes if n not in ran and analysis.placement[n].where != "folded"
    ]:
        yield observed.NOT_REACHED.finding("trace", missed)


def _long_loops(runs: list[Run]) -> list[Finding]:
    loops = dict.fromkeys(node for run in runs for node in run.trace.long_loops)
    message = f"only the first {limits.STEPPED_ROUNDS} rounds of this loop were checked node by node"
    return [observed.ROUNDS_NOT_TRACED.finding("trace", loops, message=message)] if loops else []


def _limit_and_advice(limit: Limit, timeout: float) -> tuple[str, str]:
    smaller = "smaller inputs with --dim, --shape or --inputs"
    return {
        "timeout": (f"{timeout:g} s for one node", f"raise --timeout, or pass {smaller}"),
        "result-size": (f"{limits.TENSOR_BYTES // 2**30} GiB for one result", f"pass {smaller}"),
        "loop-rounds": (
            f"{limits.LOOP_ITERATIONS:,} rounds of a loop",
            "pass inputs that end the loop sooner with --value or --inputs",
        ),
    }[limit]


def _stopped(run: Run, search: Search, timeout: float) -> Finding:
    stop, given = run.trace.stop, run.inputs.given
    assert stop
    guessed = [v for v in search.suspects(stop.node) if v not in given.data]
    flags = [
        f"--shape {shell_word(v.name)}=..."
        for v in guessed
        if not all(type(d) is int for d in given.shape(v) or [None])
    ]
    flags += [
        f"--value {shell_word(v.name)}=..."
        for v in guessed
        if v not in given.fills and "float" not in str(v.declared)
    ]
    rest = "; the nodes after this one were only checked statically"
    cause = f"the CPU says: {essence(stop.cause)}"
    if stop.limit:
        limit, advice = _limit_and_advice(stop.limit, timeout)
        message, advice, cause = (
            f"the trace stopped at dmlcheck's limit of {limit}",
            advice + rest,
            stop.cause,
        )
    elif is_unsupported(stop.cause):
        message = "the installed onnxruntime cannot run this node on the CPU"
        advice = f"pass --python with an onnxruntime that can{rest}"
    elif not guessed or not run.inputs.generated_bits:
        message = "the model fails on the CPU too, which is not DirectML's fault"
        advice = f"correct the model or the inputs first{rest}"
    else:
        names = ", ".join(f"'{value.name}'" for value in guessed[:3])
        message = f"the model fails on the CPU with every value that dmlcheck generated for {names}"
        advice = f"pass inputs that work: {', '.join([*flags[:3], '--inputs FILE.npz'])}"
    return observed.TRACE_INCOMPLETE.finding(
        "trace", [stop.node], message=message, help=advice, details=(cause, f"inputs: {run.inputs}")
    )
