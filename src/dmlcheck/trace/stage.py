"""The trace stage: runs the model on the CPU, and shows each step to the rules."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dmlcheck import limits
from dmlcheck.model.graph import Node
from dmlcheck.model.tensor_info import byte_size
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.options import Options
from dmlcheck.results import Finding
from dmlcheck.rules import observed
from dmlcheck.rules.evaluate import RuleEvaluator, RuleResults
from dmlcheck.runtime.messages import essence
from dmlcheck.runtime.runner import Runner
from dmlcheck.text import shell_word
from dmlcheck.trace.non_finite import Numbers, Watcher
from dmlcheck.trace.search import Inputs, NoInputs, Run, Search
from dmlcheck.trace.tracer import Limit, Step, Trace, Tracer

_RECORDED_BYTES = 64 * 2**20

Progress = Callable[[str, int, int], None]


@dataclass
class TraceResult:
    tracer: Tracer
    runs: list[Run] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    stop_reason: str | None = None  # Why the model did not run to its end.

    @property
    def ran(self) -> set[Node]:
        return {node for run in self.runs for node in run.trace.ran}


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


def trace_stage(
    evaluator: RuleEvaluator,
    given: UserInputs,
    cpu: Runner,
    options: Options,
    progress: Progress,
    for_device: bool = True,
) -> TraceResult:
    """With `for_device`, keeps what a comparison needs: the outputs, and the steps of a small trace."""
    analysis = evaluator.analysis
    traced = TraceResult(Tracer(analysis.model, analysis.assumed.infos, cpu, keep_outputs=for_device))
    numbers = Numbers(analysis, traced.tracer)
    looks: dict[int, tuple[RuleResults, Watcher]] = {}
    watched: list[tuple[Run, Watcher]] = []

    def trace(inputs: Inputs) -> Trace:
        results, done, recording = RuleResults(), set[Node](), _Recording(for_device)
        watcher = Watcher(numbers)

        def observe(step: Step) -> None:
            infos = {value: sample.info for value, sample in step.samples.items()}
            evaluator.examine_traced(
                step.node, infos, lambda value: step.samples[value].array, inputs.generated_bits, results
            )
            watcher.observe(step)
            done.add(step.node)
            recording.add(step)
            progress("tracing on the CPU", len(done), len(analysis.model.nodes))

        result = traced.tracer.run(inputs.feeds, observe)
        looks[id(result)], result.steps = (results, watcher), recording.steps
        return result

    search = Search(analysis.model, analysis.assumed.infos, trace, options.seed, options.timeout)
    try:
        for run in search.runs(given):
            results, watcher = looks[id(run.trace)]
            evaluator.accept(results, run.trace.infos)
            watched.append((run, watcher))
            traced.runs.append(run)
    except NoInputs as error:
        if len(traced.runs) < len(given.sets):  # Other sizes and branches are only extras.
            traced.stop_reason = str(error)
            traced.findings.append(observed.TRACE_INCOMPLETE.finding("trace", details=(traced.stop_reason,)))

    traced.findings += numbers.findings(watched) + _rounds_not_traced(traced.runs)
    stopped = {stop.node: run for run in reversed(traced.runs) if (stop := run.trace.stop)}
    for node in filter(stopped.__contains__, analysis.model.nodes):
        traced.stop_reason = traced.stop_reason or f"it stopped at {node.path} on the CPU"
        if analysis.plan.placed[node].where != "none":  # That has a finding of its own.
            traced.findings.append(_stopped(stopped[node], search, options.timeout))
    if traced.stop_reason:
        return traced
    if (refused := search.refused_batch) and (stop := refused.trace.stop):
        details = (f"with {refused.inputs}", f"at {stop.node.path}: {essence(stop.cause)}")
        traced.findings.append(observed.OTHER_SIZES.finding("trace", details=details))
    ran = traced.ran
    if missed := [
        n for n in analysis.model.nodes if n not in ran and analysis.plan.placed[n].where != "folded"
    ]:
        traced.findings.append(observed.NOT_REACHED.finding("trace", missed))
    return traced


def _rounds_not_traced(runs: list[Run]) -> list[Finding]:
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
    if stop.limit:
        limit, advice = _limit_and_advice(stop.limit, timeout)
        return observed.TRACE_INCOMPLETE.finding(
            "trace",
            [stop.node],
            message=f"the trace stopped at dmlcheck's limit of {limit}",
            help=f"{advice}; the nodes after this one were only checked statically",
            details=(stop.cause, f"inputs: {run.inputs}"),
        )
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
    details = (f"the CPU says: {essence(stop.cause)}", f"inputs: {run.inputs}")
    if not guessed or not run.inputs.generated_bits:
        message = "the model fails on the CPU too, which is not DirectML's fault"
        advice = "mend the model or the inputs first; the nodes after this one were only checked statically"
    else:
        names = ", ".join(f"'{value.name}'" for value in guessed[:3])
        message = f"the model fails on the CPU with every value that dmlcheck generated for {names}"
        advice = f"pass inputs that work: {', '.join([*flags[:3], '--inputs FILE.npz'])}"
    return observed.TRACE_INCOMPLETE.finding(
        "trace", [stop.node], message=message, help=advice, details=details
    )
