"""Runs the fixed model from its file, as users will, and compares its outputs with the original's."""

import contextlib
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dmlcheck.commands.fix.look import Bench, Look
from dmlcheck.commands.fix.verify_nodes import Feeds, largest_difference
from dmlcheck.device.compare import compare
from dmlcheck.device.tolerances import tolerance_for
from dmlcheck.device.whole_model import WholeModel
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import UserInputs, given
from dmlcheck.runtime.messages import essence
from dmlcheck.trace.search import Inputs, NoInputs, Run, Search
from dmlcheck.trace.tracer import Trace


class Equality(NamedTuple):
    """How the outputs of the two models compare."""

    kind: Literal["equal", "unstable", "different", "not-run"]
    detail: str = ""
    largest: float = 0.0
    inputs: tuple[str, ...] = ()


class Reference:
    """A model that runs, with two sets of inputs or more, and what it makes of them."""

    def __init__(self, look: Look, bench: Bench) -> None:
        assert look.traced
        self._look, self._bench, self._tracer = look, bench, look.traced.tracer
        self._runs = [run for run in look.runs if not run.trace.stop]
        if len(self._runs) == 1:
            self._runs += self._another_run()
        self.opset = look.analysis.model.opsets.get("", 0)
        self._whole = WholeModel(look.analysis, self._tracer, self._runs, bench.options)

    @property
    def feeds(self) -> list[Feeds]:
        """Also of a run that stopped short: it reaches some nodes."""
        runs = self._runs or [r for r in self._look.runs if r.trace.stop and not r.trace.stop.is_final]
        return [{value.name: data for value, data in run.inputs.feeds.items()} for run in runs]

    def compare(self, path: Path) -> Equality:
        if not self._runs:
            assert self._look.traced
            return Equality("not-run", f"no inputs run the whole model; {self._look.traced.stop_reason}")
        analysis = replace(self._look.analysis, model=load(path))
        outputs = WholeModel(analysis, self._tracer, self._runs, self._bench.options).run(self._bench.cpu)
        verdict = self._whole.judge(outputs)
        if fault := verdict.fault:
            changes = f"it changes {fault.detail.replace('the CPU', 'the original')}"
            return Equality(
                "different", changes if fault.is_wrong_result else f"the model would fail: {fault.detail}"
            )
        if outputs.failure or verdict.unjudged:
            return Equality("not-run", essence(verdict.unjudged))
        inputs, largest = tuple(str(run.inputs) for run in self._runs), 0.0
        for index, actual in enumerate(outputs.results):
            expected = next((e for e in self._expected(index) if self._agree(e, actual)), None)
            if expected is None:
                return Equality("unstable", inputs=inputs)
            largest = max(largest, largest_difference(expected, actual))
        return Equality("equal", largest=largest, inputs=inputs)

    @cached_property
    def _results(self) -> list[list[Any]]:
        return self._whole.run(self._bench.cpu).results

    def _expected(self, index: int) -> list[list[Any]]:
        """The trace stands in where the runtime refuses the file, or is misled by its declarations."""
        return [*self._results[index : index + 1], [s.data for s in self._runs[index].trace.outputs]]

    def _agree(self, expected: list[Any], actual: list[Any]) -> bool:
        pairs = zip(expected, actual, strict=True)
        return not any(compare(e, a, tolerance_for(None, e, self._bench.options)).is_fault for e, a in pairs)

    def _another_run(self) -> list[Run]:
        """At sizes of our own where the user fixed them all, and in any case on other values."""
        analysis, options = self._look.analysis, self._bench.options

        def trace(inputs: Inputs) -> Trace:
            return self._tracer.run(inputs.feeds, lambda step: None)

        search = Search(analysis.model, analysis.assumed.infos, trace, options.seed + 1, options.timeout)
        fills = {
            value: fill for value, fill in given(analysis.model, options).fills.items() if fill.size == 1
        }
        found = []
        with contextlib.suppress(NoInputs):
            for run in search.runs(UserInputs(fills=fills)):
                if not run.trace.stop:
                    found = [run]
                    if _shapes(run) != _shapes(self._runs[0]):
                        break
        return found


def _shapes(run: Run) -> list[Any]:
    return [getattr(data, "shape", None) for data in run.inputs.feeds.values()]
