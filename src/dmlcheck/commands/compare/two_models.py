"""Compares model B with model A: finds inputs for A, runs both, and says what was not tested."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dmlcheck import limits
from dmlcheck.analysis.analyze import Analysis
from dmlcheck.commands.compare import extremes
from dmlcheck.commands.compare.bench import Bench, is_inconclusive
from dmlcheck.commands.compare.interface import match
from dmlcheck.commands.compare.locate import first_difference, ref
from dmlcheck.commands.compare.outputs import compare_output, computes_in_half, merged
from dmlcheck.commands.compare.recording import Recorder, Recording
from dmlcheck.commands.compare.result import ComparedModel, FirstDifference, OutputResult
from dmlcheck.commands.compare.untested import SkippedBodies, changed_nodes
from dmlcheck.device.whole_model import WholeModel, random_values
from dmlcheck.model.graph import Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.model.weights import Array
from dmlcheck.runtime.messages import short_error
from dmlcheck.trace.inputs import Inputs, NoInputs
from dmlcheck.trace.search import InputSearch, Run
from dmlcheck.trace.tracer import Trace
from dmlcheck.trace.values import float_range

_PASS_INPUTS = "pass inputs that do with --inputs"


class Case(NamedTuple):
    """One set of inputs, with the recording of each model on it."""

    label: str
    run: Run  # Of A.
    a: Recording
    b: Recording


class TwoModels:
    """One comparison. A always runs on the CPU."""

    def __init__(self, a: Analysis, b: Analysis, bench: Bench) -> None:
        self._bench, self._interface = bench, match(a.model, b.model, a.user_inputs)
        halves = [computes_in_half(each.model, each.assumed.infos) for each in (a, b)]
        self._in_half, self._same_precision = any(halves), halves[0] == halves[1]
        self._a, self._b = (Recorder(each, bench.cpu, bench.progress, clips=self._in_half) for each in (a, b))
        self._is_random = any(node.is_random for each in (a, b) for node in each.model.nodes)
        self._pairs = [(left, right) for left, right in self._interface.outputs if left and right]
        self._untested: list[str] = []

    def compare(self, path: str) -> ComparedModel:
        cases = [self._case(*found) for found in self._inputs()]
        result = ComparedModel(
            path=path,
            outputs=tuple(self._missing_outputs()),
            notes=(*self._interface.notes, *self._notes()),
            inputs=tuple(case.label for case in cases),
            ran_on=self._bench.title,
        )
        if cases:
            result = self._with_outputs(result, cases)
        if result.verdict != "different" and result.outputs:
            result = replace(result, notes=(*result.notes, *self._look_for_hidden_differences(cases)))
        return replace(result, untested=tuple(dict.fromkeys(self._untested)))

    def _missing_outputs(self) -> Iterator[OutputResult]:
        for left, right in self._interface.outputs:
            if not left or not right:
                (value,) = filter(None, (left, right))
                yield OutputResult(
                    value.name, "different", None, f"only {'A' if left else 'B'} has this output"
                )

    def _notes(self) -> Iterator[str]:
        if self._in_half and not self._bench.tolerances.are_explicit:
            yield "A model computes in float16, so the tolerance of float16 was used."
        if self._is_random:
            yield "The models ran node by node, and their random operators were given the same numbers."
        for left, right in self._pairs:
            if left.declared.type != right.declared.type:
                types = (TensorInfo(value.declared.type) for value in (left, right))
                yield f"Output '{left.name}' is {next(types)} in A, and {next(types)} in B."

    def _inputs(self) -> Iterator[tuple[str, Run, Recording]]:
        """The sets of inputs that A runs on, to its end."""
        recordings: dict[int, Recording] = {}  # By the id of a Trace.

        def trace(inputs: Inputs) -> Trace:
            recording = self._a.record(inputs.feeds, room=inputs.room)
            recordings[id(recording.trace)] = recording
            return recording.trace

        model, user_inputs, seed = self._a.model, self._interface.user_inputs, self._bench.tolerances.seed
        search = InputSearch(model, self._a.analysis.assumed.infos, trace, seed, self._bench.cpu.timeout)
        given, runs = [one.data.keys() for one in user_inputs.sets], list[Run]()
        try:
            for run in search.runs(user_inputs):
                if run.inputs.user_inputs.data.keys() not in given:
                    break  # The user's data is not replaced by generated data.
                if stop := run.trace.stop:
                    cause = f"at {stop.node.path}: {short_error(stop.cause)}"
                    self._untested.append(f"A does not run on {run.inputs} ({cause}); pass other --inputs")
                else:
                    runs.append(run)
                    yield str(run.inputs), run, recordings[id(run.trace)]
        except NoInputs as error:
            if len(runs) < len(given):
                self._untested.append(f"{error}; pass it with --inputs")
        for label, feeds in self._other_values(runs[0]) if runs else ():
            recording = self._a.record(feeds, room=limits.BATCHED_BYTES)
            if not recording.trace.stop and (_is_finite(recording.trace) or not self._in_half):
                run = replace(runs[0], inputs=runs[0].inputs._replace(feeds=feeds), trace=recording.trace)
                yield f"{run.inputs}, {label}", run, recording

    def _other_values(self, first: Run) -> Iterator[tuple[str, dict[Value, Any]]]:
        seed = self._bench.tolerances.seed
        if not _is_finite(first.trace):
            feeds = extremes.binary_feeds(first.inputs, seed)
            if any(data is not first.inputs.feeds[value] for value, data in feeds.items()):
                yield "with integers of 0 and 1", feeds
                return
        if self._same_precision:  # A model in float16 is not meant for the whole range of its original.
            for feeds in extremes.wider_feeds(first.inputs, (self._a.model, self._b.model), seed):
                yield "with values of another range", feeds

    def _case(self, label: str, run: Run, a: Recording) -> Case:
        return Case(label, run, a, self._b.record(self._interface.feeds(run.inputs.feeds), like=a))

    def _with_outputs(self, result: ComparedModel, cases: Sequence[Case]) -> ComparedModel:
        bench, feeds = self._bench, [case.run.inputs.feeds for case in cases]
        expected, failure = bench.run(self._a.analysis, feeds, bench.cpu)
        if failure:
            self._untested.append(f"A runs only node by node, not as a whole: {short_error(str(failure))}")
        actual, failure = bench.run(self._b.analysis, [*map(self._interface.feeds, feeds)][: len(expected)])
        if failure and is_inconclusive(failure):
            self._untested.append(f"B could not be run on {bench.title}: {short_error(str(failure))}")
        elif failure:
            case = cases[len(actual)]
            stop = case.b.trace.stop
            where = stop and FirstDifference(None, ref(stop.node), ("B fails at this node",))
            cause = f"B fails on {case.label}: {short_error(str(failure))}"
            result = replace(result, failure=cause, first_difference=where)
        compared = [self._compare_case(*each) for each in zip(cases, expected, actual, strict=False)]
        outputs = (*map(merged, zip(*compared, strict=True)), *result.outputs)
        for case, results in zip(cases, compared, strict=False):
            if differing := [
                p for p, r in zip(self._pairs, results, strict=True) if r.verdict == "different"
            ]:
                where = first_difference(case.a, case.b, differing, 1e-2 if self._in_half else 1e-4)
                notes = [f"They differ on {case.label}."]
                if not any(each.verdict == "different" for each in self._compare(*self._traced(case))):
                    where, cause = None, "the device" if bench.device else "onnxruntime's graph optimisations"
                    notes.append(f"Node by node on the CPU they agree, so the difference comes from {cause}.")
                return replace(result, outputs=outputs, first_difference=where, notes=(*result.notes, *notes))
        return replace(result, outputs=outputs)

    def _compare_case(
        self, case: Case, expected: Mapping[Value, Any], actual: Mapping[Value, Any]
    ) -> list[OutputResult]:
        results = self._compare(expected, actual)
        if stop := case.b.trace.stop:
            self._untested.append(f"B could not be traced: at {stop.node.path}: {short_error(stop.cause)}")
        elif _is_finite(case.a.trace) and not _is_finite(case.b.trace):
            self._untested.append(
                "B overflows when each node rounds its result, as on a GPU; run `dmlcheck` on B"
            )
        if self._is_random:
            return self._despite_chance(case, results)
        if self._bench.tolerances.are_explicit or all(each.verdict != "different" for each in results):
            return results
        with_noise = self._compare(expected, actual, self._noise(case, expected))
        for index, (plain, lenient) in enumerate(zip(results, with_noise, strict=True)):
            if plain.verdict == "different" and lenient.equal:
                self._untested.append(f"output '{plain.name}' moves as much when A itself rounds differently")
                results[index] = plain._replace(verdict="unknown")
        return results

    def _despite_chance(self, case: Case, results: list[OutputResult]) -> list[OutputResult]:
        """Two whole runs draw different numbers. The two traces share theirs."""
        traced = results if case.b.trace.stop else self._compare(*self._traced(case))
        is_shared = not case.b.trace.stop and case.a.draws.keys() == case.b.draws.keys()
        is_shared = is_shared and not (case.a.trace.long_loops or case.b.trace.long_loops)
        random = random_values(self._a.model) | random_values(self._b.model)
        for index, pair in enumerate(self._pairs):
            if random.isdisjoint(pair):
                continue
            results[index] = traced[index]
            if self._bench.device:
                self._untested.append(f"output '{pair[0].name}' is random, and was compared only on the CPU")
            if not is_shared and not traced[index].equal:
                self._untested.append(
                    f"output '{pair[0].name}' is random, and the models draw different numbers"
                )
                results[index] = traced[index]._replace(verdict="unknown")
        return results

    def _compare(
        self,
        expected: Mapping[Value, Any],
        actual: Mapping[Value, Any],
        noise: Mapping[Value, Array | None] | None = None,
    ) -> list[OutputResult]:
        tolerances, noise = self._bench.tolerances, noise or {}
        return [
            compare_output(
                a.name, expected[a], actual.get(b), tolerances, in_half=self._in_half, noise=noise.get(a)
            )
            for a, b in self._pairs
        ]

    def _traced(self, case: Case) -> Iterator[dict[Value, Any]]:
        for recorder, recording in ((self._a, case.a), (self._b, case.b)):
            tensors = zip(recorder.model.graph.outputs, recording.trace.outputs, strict=False)
            yield {value: tensor.data for value, tensor in tensors}

    def _noise(self, case: Case, expected: Mapping[Value, Any]) -> dict[Value, Array | None]:
        outputs = self._a.model.graph.outputs
        whole = WholeModel(self._a.analysis, self._a.tracer, (), self._bench.tolerances)
        return dict(zip(outputs, whole.noise(case.run, [expected[v] for v in outputs]), strict=True))

    def _look_for_hidden_differences(self, cases: Sequence[Case]) -> Iterator[str]:
        """Yields notes on what differs and is harmless."""
        for change in changed_nodes([(case.a, case.b) for case in cases], 1e-3 if self._in_half else 1e-6):
            where = f"{change.a.path} and {change.b.path}"
            if not change.had_effect:
                self._untested.append(
                    f"at {where}, {change.detail}; no input showed the effect, so {_PASS_INPUTS}"
                )
            elif not self._in_half:
                yield f"At {where}, {change.detail}. The effect on the outputs is within the tolerance."
        are_fixed = all(value.declared.sizes is not None for value in self._b.model.inputs)
        a = SkippedBodies(self._a, [case.a for case in cases], sizes_are_fixed=are_fixed)
        b = SkippedBodies(self._b, [case.b for case in cases], sizes_are_fixed=are_fixed)
        unmatched = [(side, body) for side, x, y in (("A", a, b), ("B", b, a)) for body in x.missing_from(y)]
        for side, body in unmatched:
            place = f"{body.prefix.rstrip('/')} in {side}"
            self._untested.append(
                f"{place} differs from the other model, and no input ran it; {_PASS_INPUTS}"
            )
        if a.digests and not unmatched:
            yield "Some branches did not run. They are the same in both models."


def _is_finite(trace: Trace) -> bool:
    return all(abs(bound) < float("inf") for tensor in trace.outputs for bound in float_range(tensor) or ())
