"""The trace stage: runs the model on the CPU, and shows each step to the rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dmlcheck import limits
from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.releases import Release
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo, byte_size
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.results import Finding
from dmlcheck.rules import observed
from dmlcheck.rules.evaluate import RuleEvaluator, RuleResults
from dmlcheck.runtime.messages import short_error
from dmlcheck.runtime.runner import Limit, Runner
from dmlcheck.text import shell_word
from dmlcheck.trace.dims import inputs_reaching
from dmlcheck.trace.forced import confirmed
from dmlcheck.trace.inputs import Inputs, NoInputs
from dmlcheck.trace.non_finite import NonFiniteAnalysis
from dmlcheck.trace.recall import Recall
from dmlcheck.trace.search import InputSearch, Run
from dmlcheck.trace.tracer import Step, Trace, Tracer
from dmlcheck.trace.tracker import NonFiniteTracker
from dmlcheck.trace.waypoints import Waypoints

_RECORDED_BYTES = 64 * 2**20
_UNLESS_A_DEVICE = "the nodes after this one are run only if a device runs this one"

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class TraceResult:
    """The runs of a model on the CPU, and what was found in them."""

    tracer: Tracer  # Can repeat a run, whose values are too large to keep.
    runs: tuple[Run, ...]
    rules: tuple[Mapping[Release, RuleResults], ...]  # One for each run.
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
            results = [step.tensors[value] for value in step.node.writes]
            self._room -= sum(byte_size(result.info.type, result.info.count or 0) for result in results)
            self.steps.append(step)
            if self._room < 0 or any(result.is_in_worker for result in results):
                self.steps = None


def trace(
    analyses: Sequence[Analysis],
    cpu: Runner,
    seed: int,
    progress: Progress,
    keep_outputs: bool,
    *,
    watch: Callable[[Inputs], Callable[[Step], None]] = lambda inputs: lambda step: None,
    found: Callable[[Run], None] = lambda run: None,
    earlier: Sequence[Run] = (),
) -> TraceResult:
    """With `keep_outputs`, keeps what a comparison needs: the outputs, and the steps of a small trace.

    `analyses` are of one model in each release. The rules of all of them see each step.
    `watch` gives a further observer for each set of inputs that is tried. `found` gets each run that is kept.
    For an edited model, `earlier` are the runs of the original: see `Recall`.
    """
    analysis, model = analyses[0], analyses[0].model
    tracer = Tracer(model, analysis.assumed.infos, cpu, keep_outputs=keep_outputs)
    non_finite = NonFiniteAnalysis(analysis, tracer)
    # By the id of a Trace. Only those of the runs that the search keeps are read.
    rules: dict[int, Mapping[Release, RuleResults]] = {}
    trackers: dict[int, NonFiniteTracker] = {}

    def attempt(inputs: Inputs) -> Trace:
        recall = Recall.of(analysis, inputs.feeds, earlier)
        if recall and recall.fits(result := observed_run(inputs, recall)):
            return result
        return observed_run(inputs, None)

    def observed_run(inputs: Inputs, recall: Recall | None) -> Trace:
        evaluator, tracker, watcher = RuleEvaluator(analyses), non_finite.tracker(), watch(inputs)
        done, recording, waypoints = set[Node](), _Recording(keep_outputs), Waypoints()

        def observe(step: Step) -> None:
            infos = {value: tensor.info for value, tensor in step.tensors.items()}
            evaluator.examine_traced(step.node, infos, lambda v: step.tensors[v].array, inputs.generated_bits)
            tracker.observe(step)
            watcher(step)
            done.add(step.node)
            recording.add(step)
            if keep_outputs and (
                evaluator.has_hit(step.node) or analysis.placement[step.node].where == "cpu"
            ):
                waypoints.add(step)  # `fix` may replace the node.
            progress("tracing on the CPU", len(done), len(model.nodes))

        recalled = recall.results if recall else None
        result = tracer.run(inputs.feeds, observe, room=inputs.room, recalled=recalled)
        seconds = {**recall.seconds, **result.seconds} if recall else result.seconds
        result = replace(result, seconds=seconds, steps=recording.steps, waypoints=waypoints.values)
        rules[id(result)], trackers[id(result)] = evaluator.results(result.infos), tracker
        return result

    search = InputSearch(model, analysis.assumed.infos, attempt, seed, cpu.timeout)
    runs: list[Run] = []
    findings, stop_reason = [], None
    try:
        for run in search.runs(analysis.user_inputs):
            runs.append(run)
            found(run)
    except NoInputs as error:
        if len(runs) < len(analysis.user_inputs.sets):  # Other sizes and branches are only extras.
            stop_reason = str(error)
            findings.append(observed.TRACE_INCOMPLETE.finding("trace", details=(stop_reason,)))
    findings += non_finite.findings([(run, trackers[id(run.trace)]) for run in runs])
    if loops := dict.fromkeys(node for run in runs for node in run.trace.long_loops):
        message = f"only the first {limits.STEPPED_ROUNDS} iterations of this loop were checked node by node"
        findings.append(observed.ROUNDS_NOT_TRACED.finding("trace", loops, message=message))

    stopped = {stop.node: run for run in reversed(runs) if (stop := run.trace.stop)}
    for node in filter(stopped.__contains__, model.nodes):
        stop_reason = stop_reason or f"it stopped at {node.path} on the CPU"
        if analysis.placement[node].where != "none":  # That has a finding of its own.
            findings.append(_stopped(stopped[node], cpu.timeout))
    if not stop_reason:
        findings += _gaps(analysis, runs, search.refused_batch)
    hits = tuple(confirmed(analyses, rules[id(run.trace)], run.sizes) for run in runs)
    return TraceResult(tracer, tuple(runs), hits, tuple(findings), stop_reason)


def _gaps(analysis: Analysis, runs: Sequence[Run], refused_batch: Run | None) -> Iterator[Finding]:
    """For a model that ran to its end: a batch size that it refused, and the nodes that never ran."""
    if refused_batch and (stop := refused_batch.trace.stop):
        details = (f"with {refused_batch.inputs}", f"at {stop.node.path}: {short_error(stop.cause)}")
        yield observed.OTHER_SIZES.finding("trace", details=details)
    ran = {node for run in runs for node in run.trace.ran}
    if missed := [
        n for n in analysis.model.nodes if n not in ran and analysis.placement[n].where != "folded"
    ]:
        yield observed.NOT_REACHED.finding("trace", missed)


def _limit_and_advice(limit: Limit, timeout: float, room: int) -> tuple[str, str]:
    smaller = "smaller inputs with --dim, --shape or --inputs"
    return {
        "timeout": (f"{timeout:g} s for one node", f"raise --timeout, or pass {smaller}"),
        "result-size": (f"{round(room / 2**30, 2):g} GiB for one result", f"pass {smaller}"),
        "loop-rounds": (
            f"{limits.LOOP_ITERATIONS:,} iterations of a loop",
            "pass inputs that end the loop sooner with --value or --inputs",
        ),
    }[limit]


def _stopped(run: Run, timeout: float) -> Finding:
    """Says why a run stopped: a limit, the installed onnxruntime, the generated inputs, or the model."""
    stop, user_inputs = run.trace.stop, run.inputs.user_inputs
    assert stop
    reaching = inputs_reaching(stop.node)
    generated = [value for value in run.inputs.feeds if value in reaching and value not in user_inputs.data]
    chosen = [f"{name}={run.sizes[name]}" for name in run.blamed[:4]]
    rest = "the nodes after this one were only checked statically"
    if stop.limit:
        limit, advice = _limit_and_advice(stop.limit, timeout, run.inputs.room)
        message, advice = f"the trace stopped at dmlcheck's limit of {limit}", f"{advice}; {rest}"
    elif stop.is_unsupported:
        message = "this onnxruntime cannot run this node on the CPU"
        advice = f"pass --python or --runtime with an onnxruntime that can; {_UNLESS_A_DEVICE}"
    elif generated and run.inputs.generated_bits:
        names = ", ".join(f"'{value.name}'" for value in generated[:3])
        message = f"the model fails on the CPU with every value that dmlcheck generated for {names}"
        flags = [f"--dim {shell_word(name)}=..." for name in run.blamed[:4] if name.isidentifier()]
        flags += [*_flags(generated, user_inputs)[:3], "--inputs FILE.npz"]
        advice = f"pass inputs that work: {', '.join(flags)}"
    else:
        message = "the model fails on the CPU too, which is not DirectML's fault"
        advice = f"correct the model or the inputs first; {rest}"
    cause = stop.cause if stop.limit else f"the CPU says: {short_error(stop.cause)}"
    sizes = [f"the node depends on sizes that dmlcheck chose: {', '.join(chosen)}"] if chosen else []
    details = (cause, *sizes, f"inputs: {run.inputs}")
    return observed.TRACE_INCOMPLETE.finding(
        "trace", [stop.node], message=message, help=advice, details=details
    )


def _flags(inputs: list[Value], user_inputs: UserInputs) -> list[str]:
    """The flags that would set what dmlcheck chose for these inputs."""
    shapes = [v for v in inputs if TensorInfo(shape=user_inputs.shape(v) or None).sizes is None]
    values = [v for v in inputs if v not in user_inputs.fills and "float" not in str(v.declared)]
    return [f"--shape {shell_word(v.name)}=..." for v in shapes] + [
        f"--value {shell_word(v.name)}=..." for v in values
    ]
