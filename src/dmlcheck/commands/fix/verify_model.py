"""Runs the fixed model from its file, as users will, and compares its outputs with the original's."""

import contextlib
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.fix.early_runs import EarlyRuns
from dmlcheck.device.compare import Difference, compare, worst
from dmlcheck.device.tolerances import Tolerances, tolerance_for
from dmlcheck.device.whole_model import ModelComparison, Outputs, WholeModel
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.runtime.messages import short_error
from dmlcheck.trace.inputs import Inputs, NoInputs
from dmlcheck.trace.search import InputSearch, Run
from dmlcheck.trace.tracer import Trace


class OutputComparison(NamedTuple):
    """How the outputs of the two models compare. They are unstable if chance or rounding decides them."""

    kind: Literal["equal", "unstable", "different", "not-run"]
    detail: str = ""
    largest: float = 0.0
    inputs: tuple[str, ...] = ()
    file_loads: bool = False  # onnxruntime made a session of the file, as it is.


class ModelVerifier:
    """Compares model files with one traced model, on two sets of inputs or more."""

    def __init__(self, original: StageResults, seed: int, early: EarlyRuns | None = None) -> None:
        assert original.trace
        self._early = early
        self._analysis, self._traced, self._tracer = original.analysis, original.trace, original.trace.tracer
        self._tolerances = Tolerances(seed=seed)  # Not those of the configuration, which are for a GPU.
        self.opset = original.analysis.model.opsets.get("", 0)

    @property
    def feeds(self) -> dict[Run, dict[str, Any]]:
        """If no run reached the end, those of the runs that stopped early: they reach some nodes.

        Each has the inputs of the model, and the waypoints of its trace.
        """
        runs = self._runs or [r for r in self._traced.runs if r.trace.stop and not r.trace.stop.is_final]
        return {
            run: {**run.trace.waypoints, **{v.name: data for v, data in run.inputs.feeds.items()}}
            for run in runs
        }

    def compare(self, path: Path) -> OutputComparison:
        if not self._runs:
            why = f"no inputs were found that run the whole model; {self._traced.stop_reason}"
            return OutputComparison("not-run", why)
        original = self._original  # Waits for the early runs, so that only one model is in memory.
        analysis = replace(self._analysis, model=load(path))
        fixed = WholeModel(analysis, self._tracer, self._runs, self._tolerances)
        outputs = fixed.run(self._tracer.cpu)
        comparison = self._judge(original.compare(outputs), outputs)
        return comparison._replace(file_loads=outputs.loaded and fixed.runs_unchanged_on_cpu)

    def _judge(self, comparison: ModelComparison, outputs: Outputs) -> OutputComparison:
        if fault := comparison.fault:
            harm = "it changes" if fault.is_wrong_result else "the model would fail:"
            return OutputComparison("different", f"{harm} {fault.detail}")
        if outputs.failure or comparison.not_compared:
            return OutputComparison("not-run", short_error(comparison.not_compared))
        found = worst([self._difference(index, actual) for index, actual in enumerate(outputs.results)])
        inputs = tuple(str(run.inputs) for run in self._runs)
        return OutputComparison("unstable" if found.is_fault else "equal", "", found.largest, inputs)

    @cached_property
    def _runs(self) -> list[Run]:
        runs = [run for run in self._traced.runs if not run.trace.stop]
        return runs + self._another_run(runs[0]) if len(runs) == 1 else runs

    @cached_property
    def _original(self) -> WholeModel:
        whole = WholeModel(self._analysis, self._tracer, self._runs, self._tolerances)
        outputs = self._early.outputs() if self._early else {}
        if whole.runs_unchanged_on_cpu:
            whole.cpu_outputs.update(outputs)
        return whole

    def _difference(self, index: int, actual: list[Any]) -> Difference:
        """The trace stands in where the runtime refuses the original, or is misled by its declarations."""
        run = self._runs[index]
        for expected in (self._original.on_cpu(run), [tensor.data for tensor in run.trace.outputs]):
            pairs = zip(expected, actual, strict=True)
            found = worst([compare(e, a, tolerance_for(None, e, self._tolerances)) for e, a in pairs])
            if not found.is_fault:
                break
        return found

    def _another_run(self, first: Run) -> list[Run]:
        """With other values, and with other sizes if the model allows them, even if the user gave sizes."""

        def trace(inputs: Inputs) -> Trace:
            return self._tracer.run(inputs.feeds, lambda step: None)

        analysis, seed, found = self._analysis, self._tolerances.seed + 1, []
        search = InputSearch(analysis.model, analysis.assumed.infos, trace, seed, self._tracer.cpu.timeout)
        fills = {value: fill for value, fill in analysis.user_inputs.fills.items() if fill.size == 1}
        with contextlib.suppress(NoInputs):
            for run in search.runs(UserInputs(fills=fills)):
                if not run.trace.stop:
                    found = [run]
                    if _shapes(run) != _shapes(first):
                        break
        return found


def _shapes(run: Run) -> list[Any]:
    return [getattr(data, "shape", None) for data in run.inputs.feeds.values()]
