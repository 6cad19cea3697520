"""Runs the whole model on the device as users do: from its file, optimised, several times in one session."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device import gaps
from dmlcheck.device.compare import Difference, compare, compare_shapes, is_float, worst
from dmlcheck.device.fault import Fault, excuses
from dmlcheck.device.shared_past import has_past_buffer
from dmlcheck.device.tolerances import Tolerances, jittered, noise_between, sums, tolerance_for
from dmlcheck.model.dependence import DATA
from dmlcheck.model.extract import fits_protobuf, source
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.weights import Array
from dmlcheck.runtime.providers import CPU, Provider, Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.search import Run
from dmlcheck.trace.tracer import Step, Tracer
from dmlcheck.trace.values import TracedTensor, from_wire, to_wire
from dmlcheck.transforms.references import with_references

AS_USERS_DO = Settings(threads=0)
_NOISE_FACTOR = 16


class Outputs(NamedTuple):
    """What a device made of each run, up to the one that failed."""

    results: list[list[Any]]
    failure: RunError | None
    loaded: bool  # Whether it made the session.


class ModelComparison(NamedTuple):
    """Whether the whole model gives the same outputs as on the CPU."""

    fault: Fault | None = None
    run: Run | None = None  # That showed the fault; None if making the session failed.
    gap: gaps.Gap | None = None  # Why nothing can be said.

    @property
    def not_compared(self) -> str:
        return self.gap.details[0] if self.gap else ""

    @property
    def passed(self) -> bool:
        return not self.fault and not self.gap


class WholeModel:
    """Repeats the traced runs on the whole model, and compares the outputs."""

    def __init__(
        self,
        analysis: Analysis,
        tracer: Tracer,
        runs: Sequence[Run],
        tolerances: Tolerances,
        provider: Provider = CPU,
        without_kernel: Collection[Node] = (),
    ) -> None:
        """The runs hold the device's own results for the nodes `without_kernel` on the CPU."""
        self._analysis, self._tracer, self._tolerances = analysis, tracer, tolerances
        self._provider, self._without_kernel = provider, without_kernel
        self.runs = [run for run in runs if not run.trace.stop]
        self.cpu_outputs: dict[Run, list[Any]] = {}  # As far as they are known.
        self._noises: dict[Run, list[Array | None]] = {}

    def run(
        self,
        runner: Runner,
        settings: Settings = AS_USERS_DO,
        runs: Sequence[Run] | None = None,
        session: Future[None] | None = None,
    ) -> Outputs:
        """`session` is the making of the session, if that was started in advance."""

        def create() -> None:
            model = self._reference if runner is self._tracer.cpu else self._analysis.model
            runner.create(source(model), settings)

        feeds = [run.inputs.feeds for run in (self.runs if runs is None else runs)]
        return run_whole(runner, session.result if session else create, feeds)

    def compare(
        self, outputs: Outputs, runs: Sequence[Run] | None = None, is_explained: bool = False
    ) -> ModelComparison:
        """With `is_explained`, a node is known to be wrong, so a difference needs no second look."""
        runs = self.runs if runs is None else runs
        if failure := outputs.failure:
            if failure.code == "unsupported-value":
                return ModelComparison(gap=gaps.not_carried(failure))
            on_cpu = (
                None if failure.kind in ("lost", "slow") else self.run(self._tracer.cpu, runs=runs).failure
            )
            if on_cpu and excuses(on_cpu, failure):
                return ModelComparison(gap=gaps.fails_on_both("the whole model", on_cpu, failure))
            at_run = outputs.loaded and len(outputs.results) < len(runs)
            return ModelComparison(Fault.of(failure), runs[len(outputs.results)] if at_run else None)
        differences = [
            self._difference(run, results, is_explained)
            for run, results in zip(runs, outputs.results, strict=True)
        ]
        found = max(differences, key=lambda difference: difference.badness, default=Difference("same"))
        if found.is_fault:
            return ModelComparison(Fault.of(found), runs[differences.index(found)])
        if not runs or all(difference.kind == "not-compared" for difference in differences):
            reason = found.detail or "dmlcheck found no inputs that run the whole model"
            return ModelComparison(gap=gaps.Gap((reason,)))
        return ModelComparison()

    def on_cpu(self, run: Run) -> list[Any]:
        """The outputs of the whole model on the CPU, or those of the trace if it fails there."""
        if run not in self.cpu_outputs:
            rest = [
                run,
                *(other for other in self.runs if other is not run and other not in self.cpu_outputs),
            ]
            self.cpu_outputs[run] = [tensor.data for tensor in run.trace.outputs]
            self.cpu_outputs.update(zip(rest, self.run(self._tracer.cpu, runs=rest).results, strict=False))
        return self.cpu_outputs[run]

    @property
    def runs_unchanged_on_cpu(self) -> bool:
        """Whether the CPU gets the model itself, with no reference in place of a node."""
        return self._reference is self._analysis.model

    def noise(self, run: Run, expected: list[Any]) -> list[Array | None]:
        """How far each output may move when the model only rounds differently."""
        if run not in self._noises:
            rng = np.random.default_rng(self._tolerances.seed)
            self._noises[run] = noise_between(
                expected, lambda: self._jittered_outputs(run, rng), _NOISE_FACTOR
            )
        return self._noises[run]

    def cannot_judge(self, node: Node, run: Run) -> bool:
        """Whether the device may rightly give other results than the CPU for this node."""
        lacks_past = self._provider.needs_shared_past and has_past_buffer(node, run.trace.infos)
        return lacks_past or node in self._without_kernel

    @cached_property
    def _reference(self) -> Model:
        """The model that gives the right results on the CPU. It has to be sent with its weights."""
        model = self._analysis.model
        if not fits_protobuf(model):
            return model
        if model is not self._tracer.model:  # What is known of the traced model does not fit an edited one.
            return with_references(model)
        traced = {value: info for run in self.runs for value, info in run.trace.infos.items()}
        return with_references(model, {**self._analysis.assumed.infos, **traced})

    def _difference(self, run: Run, actual: list[Any], is_explained: bool) -> Difference:
        traced = [tensor.data for tensor in run.trace.outputs]
        found = self._compare(run, traced, actual, ())
        if not found.is_fault or is_explained:
            return found
        # The trace is not quite what the CPU makes of the whole model, least of all in float16.
        expected = self.on_cpu(run)
        found = self._compare(run, expected, actual, ())
        if found.kind != "values" or self._tolerances.are_explicit:
            return found
        return self._compare(run, expected, actual, self.noise(run, expected))

    def _jittered_outputs(self, run: Run, rng: np.random.Generator) -> list[Any]:
        """The outputs when the model's sums and inputs, except small parameters, are rounded differently."""

        def disturb(step: Step) -> None:
            for value in step.node.writes if sums(step.node) else ():
                step.tensors[value] = TracedTensor.of(
                    jittered(step.tensors[value].data, rng), step.tensors[value].info.type
                )

        feeds = {
            value: jittered(data, rng) if getattr(data, "size", 0) > 4 else data
            for value, data in run.inputs.feeds.items()
        }
        return [tensor.data for tensor in self._tracer.run(feeds, disturb).outputs]

    def _compare(
        self, run: Run, expected: list[Any], actual: list[Any], noises: Sequence[Array | None]
    ) -> Difference:
        differences = []
        outputs = self._analysis.model.graph.outputs
        random = random_values(self._analysis.model)
        unjudged = _downstream(self._analysis.model, lambda node: self.cannot_judge(node, run))
        for value, want, got, noise in zip_longest(outputs, expected, actual, noises):
            found = compare(want, got, tolerance_for(None, want, self._tolerances), noise)
            by_data = compare_shapes(want, got).is_fault and self._analysis.dependence.shape[value] & DATA
            if value in unjudged:
                found = Difference("not-compared", None, "it depends on a node that was not compared")
            elif value in random and (found.kind == "values" or by_data):
                found = (
                    Difference("non-finite", None, "it contains NaN")
                    if _has_nan(got) > _has_nan(want)
                    else Difference("same")
                )
            elif by_data:  # One rounding can tip a length over.
                found = found._replace(kind="values")
            differences.append(found._replace(detail=f"output '{value.name}': {found.detail}"))
        return worst(differences)


def run_whole(
    runner: Runner, make_session: Callable[[], None], feeds: Sequence[Mapping[Value, Any]]
) -> Outputs:
    results, loaded = [], False
    try:
        make_session()
        loaded = True
        for one in feeds:
            by_name = {value.name: to_wire(data) for value, data in one.items()}
            results.append([from_wire(result) for result in runner.run(by_name, compiles=True)])
    except RunError as failure:
        return Outputs(results, failure, loaded)
    return Outputs(results, None, loaded)


def random_values(model: Model) -> set[Value]:
    """Those of the main graph that chance has a part in."""
    return _downstream(model, lambda node: node.is_random)


def _downstream(model: Model, is_source: Callable[[Node], bool]) -> set[Value]:
    tainted: set[Value] = set()
    for node in model.graph.nodes:
        inner = (inner for body in node.bodies.values() for inner in body.walk())
        if is_source(node) or any(map(is_source, inner)) or not tainted.isdisjoint(node.reads):
            tainted.update(node.writes)
    return tainted


def _has_nan(data: Any) -> bool:
    return isinstance(data, np.ndarray) and is_float(data) and bool(np.isnan(data).any())
