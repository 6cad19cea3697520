"""Runs the whole model on the device as users do: from its file, optimised, several times in one session."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.compare import Difference, compare, compare_shapes, is_float, worst
from dmlcheck.device.fault import Fault
from dmlcheck.device.tolerances import Tolerances, jittered, noise_between, sums, tolerance_for
from dmlcheck.model.dependence import DATA
from dmlcheck.model.extract import source
from dmlcheck.model.graph import Value
from dmlcheck.model.weights import Array
from dmlcheck.runtime.messages import short_error
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.search import Run
from dmlcheck.trace.tracer import Step, Tracer
from dmlcheck.trace.values import TracedTensor, from_wire, to_wire

AS_USERS_DO = Settings(threads=0)
_NOISE_FACTOR = 16


class Outputs(NamedTuple):
    """What a device made of each run, up to the one that failed."""

    results: list[list[Any]]
    failure: RunError | None


class ModelComparison(NamedTuple):
    """Whether the whole model gives the same outputs as on the CPU."""

    fault: Fault | None = None
    run: Run | None = None  # That showed the fault; None if making the session failed.
    not_compared: str = ""  # Why nothing can be said.

    @property
    def passed(self) -> bool:
        return not self.fault and not self.not_compared


class WholeModel:
    """Repeats the traced runs on the whole model, and compares the outputs."""

    def __init__(
        self, analysis: Analysis, tracer: Tracer, runs: Sequence[Run], tolerances: Tolerances
    ) -> None:
        self._analysis, self._tracer, self._tolerances = analysis, tracer, tolerances
        self.runs = [run for run in runs if not run.trace.stop]
        self._noises: dict[Run, list[Array | None]] = {}

    def run(
        self,
        runner: Runner,
        settings: Settings = AS_USERS_DO,
        runs: Sequence[Run] | None = None,
        session: Future[None] | None = None,
    ) -> Outputs:
        """`session` is the making of the session, if that was started in advance."""
        results = []
        try:
            if session:
                session.result()
            else:
                runner.create(source(self._analysis.model), settings)
            for run in self.runs if runs is None else runs:
                feeds = {value.name: to_wire(data) for value, data in run.inputs.feeds.items()}
                results.append([from_wire(result) for result in runner.run(feeds)])
        except RunError as failure:
            return Outputs(results, failure)
        return Outputs(results, None)

    def compare(
        self, outputs: Outputs, runs: Sequence[Run] | None = None, is_explained: bool = False
    ) -> ModelComparison:
        """With `is_explained`, a node is known to be wrong, so a difference needs no second look."""
        runs = self.runs if runs is None else runs
        if failure := outputs.failure:
            on_cpu = None if failure.kind == "lost" else self.run(self._tracer.cpu, runs=runs).failure
            if on_cpu and not on_cpu.killed:
                return ModelComparison(
                    not_compared=f"the whole model fails on the CPU too: {short_error(str(on_cpu))}"
                )
            at_run = failure.kind != "create-error" and len(outputs.results) < len(runs)
            return ModelComparison(Fault.of(failure), runs[len(outputs.results)] if at_run else None)
        differences = [
            self._difference(run, results, is_explained)
            for run, results in zip(runs, outputs.results, strict=True)
        ]
        found = worst(differences)
        if found.is_fault:
            return ModelComparison(Fault.of(found), runs[differences.index(found)])
        if not runs or all(difference.kind == "not-compared" for difference in differences):
            return ModelComparison(
                not_compared=found.detail or "dmlcheck found no inputs that run the whole model"
            )
        return ModelComparison()

    def _difference(self, run: Run, actual: list[Any], is_explained: bool) -> Difference:
        traced = [tensor.data for tensor in run.trace.outputs]
        found = self._compare(traced, actual, ())
        if not found.is_fault or is_explained:
            return found
        # The trace is not quite what the CPU makes of the whole model, least of all in float16.
        on_cpu = self.run(self._tracer.cpu, runs=[run])
        expected = on_cpu.results[0] if on_cpu.results else traced
        found = self._compare(expected, actual, ())
        if found.kind != "values" or self._tolerances.are_explicit:
            return found
        if run not in self._noises:
            rng = np.random.default_rng(self._tolerances.seed)
            self._noises[run] = noise_between(
                expected, lambda: self._jittered_outputs(run, rng), _NOISE_FACTOR
            )
        return self._compare(expected, actual, self._noises[run])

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

    def _compare(self, expected: list[Any], actual: list[Any], noises: Sequence[Array | None]) -> Difference:
        differences = []
        outputs = self._analysis.model.graph.outputs
        for value, want, got, noise in zip_longest(outputs, expected, actual, noises):
            found = compare(want, got, tolerance_for(None, want, self._tolerances), noise)
            by_data = compare_shapes(want, got).is_fault and self._analysis.dependence.shape[value] & DATA
            if value in self._random and (found.kind == "values" or by_data):
                found = (
                    Difference("non-finite", None, "it contains NaN")
                    if _has_nan(got) > _has_nan(want)
                    else Difference("same")
                )
            elif by_data:  # One rounding can tip a length over.
                found = found._replace(kind="values")
            differences.append(found._replace(detail=f"output '{value.name}': {found.detail}"))
        return worst(differences)

    @cached_property
    def _random(self) -> set[Value]:
        tainted: set[Value] = set()
        for node in self._analysis.model.graph.nodes:
            inner = (inner for body in node.bodies.values() for inner in body.walk())
            if node.is_random or any(n.is_random for n in inner) or not tainted.isdisjoint(node.reads):
                tainted.update(node.writes)
        return tainted


def _has_nan(data: Any) -> bool:
    return isinstance(data, np.ndarray) and is_float(data) and bool(np.isnan(data).any())
