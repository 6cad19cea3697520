"""Compares model B with model A: runs both on the same inputs, and says what was not tested."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.commands.compare.bench import Bench, reference_note
from dmlcheck.commands.compare.cases import Case, find_cases
from dmlcheck.commands.compare.interface import match
from dmlcheck.commands.compare.locate import difference_behind, first_difference, is_telling, ref
from dmlcheck.commands.compare.lockstep import unlike_nodes
from dmlcheck.commands.compare.outputs import compare_output, computes_in_half, merged
from dmlcheck.commands.compare.recording import Recorder
from dmlcheck.commands.compare.result import ComparedModel, FirstDifference, OutputResult
from dmlcheck.commands.compare.untested import SkippedBodies, changed_nodes
from dmlcheck.device.whole_model import WholeModel, random_values
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.weights import Array
from dmlcheck.results import NodeRef
from dmlcheck.runtime.messages import short_error

Outputs = Mapping[Value, Any]

_PASS_INPUTS = "pass inputs that do with --inputs"


class _Rounding(NamedTuple):
    """What rounding explains, as relative distances between tensors."""

    of_constants: float
    of_results: tuple[float, ...]  # From what it may explain to what it surely does.
    at_most: float


_SINGLE, _HALF = _Rounding(1e-6, (1e-4, 1e-5, 1e-6, 0), 5e-3), _Rounding(1e-3, (1e-2, 3e-3), 5e-2)


class TwoModels:
    """One comparison. A always runs on the CPU."""

    def __init__(self, a: Analysis, b: Analysis, bench: Bench) -> None:
        self._bench, self._interface = bench, match(a.model, b.model, a.user_inputs)
        halves = [computes_in_half(each.model, each.assumed.infos) for each in (a, b)]
        self._in_half, self._same_precision = any(halves), halves[0] == halves[1]
        self._b_is_half = halves[1]
        self._rounding = _HALF if self._in_half else _SINGLE
        self._a, self._b = (Recorder(each, bench, in_half=self._in_half) for each in (a, b))
        self._random = random_values(a.model) | random_values(b.model)
        self._pairs = [(left, right) for left, right in self._interface.outputs if left and right]
        self._notes, self._untested = list(self._interface.notes), list[str]()
        self._failure: str | None = None
        self._first: FirstDifference | None = None
        self._differs = False

    def compare(self, path: str) -> ComparedModel:
        if self._in_half and not self._bench.tolerances.are_explicit:
            self._notes.append("A model computes in float16, so the tolerance of float16 was used.")
        if self._random:
            self._notes.append("Random outputs were computed node by node, from the same random numbers.")
        for side, each in (("A", self._a), ("B", self._b)):
            if note := reference_note(each.analysis, side):
                self._notes.append(note)
        # A model in float16 is not meant for the whole range of its original.
        seed, widens = self._bench.tolerances.seed, self._same_precision
        cases, self._untested = find_cases(self._a, self._b, self._interface, seed, widens=widens)
        compared = [self._judge(*each) for each in self._run_whole(cases)] if cases else []
        if compared and not self._differs and not self._failure:
            self._look_for_changed_nodes(cases)
            self._look_for_skipped_bodies(cases)
            self._look_behind_the_outputs(cases)
        return ComparedModel(
            path=path,
            outputs=(*map(merged, zip(*compared, strict=True)), *self._interface.missing_outputs),
            first_difference=self._first,
            failure=self._failure,
            untested=tuple(dict.fromkeys(self._untested)),
            notes=(*self._notes, *self._bench.notes),
            inputs=tuple(case.label for case in cases),
            ran_on=self._bench.title,
        )

    def _run_whole(self, cases: Sequence[Case]) -> Iterator[tuple[Case, Outputs, Outputs]]:
        """As in `fix`, A's trace stands in where onnxruntime refuses A as a whole."""
        bench, feeds = self._bench, [case.run.inputs.feeds for case in cases]
        a = bench.run(self._a.analysis, feeds, is_judged=False)
        b = bench.run(self._b.analysis, [*map(self._interface.feeds, feeds)], is_judged=True)
        if a.refusal or a.failure:
            self._notes.append(f"A {a.refusal or f'runs only node by node ({a.cause})'}.")
        if b.refusal and self._b_is_half:  # Such a model is for a GPU, where other optimisations run.
            self._notes.append(f"On the CPU, B {b.refusal}. Pass --provider to run it on a GPU.")
        elif b.refusal and not a.refusal:
            self._untested.append(f"B {b.refusal}")
        if b.model_is_at_fault and len(b.outputs) < len(a.outputs):
            case = cases[len(b.outputs)]
            self._failure = f"B fails on {case.label}: {b.cause}"
            if stop := case.b.trace.stop:
                self._first = FirstDifference(None, ref(stop.node), ("B fails at this node",))
        elif b.failure:
            self._untested.append(f"B could not be run on {bench.title}: {b.cause}")
        expected = [*a.outputs, *(case.a.outputs for case in cases[len(a.outputs) :])]
        return zip(cases, expected, b.outputs, strict=False)

    def _judge(self, case: Case, expected: Outputs, actual: Outputs) -> list[OutputResult]:
        results = self._compare(expected, actual)
        if stop := case.b.trace.stop:
            self._untested.append(f"B could not be traced: at {stop.node.path}: {short_error(stop.cause)}")
        elif case.a.is_finite and not case.b.is_finite and all(result.equal for result in results):
            self._untested.append(
                "B overflows when each node rounds its result, as on a GPU; run `dmlcheck` on B"
            )
        if self._random:
            results = list(self._despite_chance(case, results))
        elif _any_differs(results) and not self._differs and not self._bench.tolerances.are_explicit:
            results = list(self._despite_rounding(case, expected, actual, results))
        if _any_differs(results) and not self._differs:
            self._differs = True
            self._locate(case, results)
        return results

    def _despite_chance(self, case: Case, results: list[OutputResult]) -> Iterator[OutputResult]:
        """Two whole runs draw different numbers. The two traces share theirs."""
        is_shared = case.a.draws.keys() == case.b.draws.keys()
        is_shared = is_shared and not (
            case.b.trace.stop or case.a.trace.long_loops or case.b.trace.long_loops
        )
        traces = self._compare(case.a.outputs, case.b.outputs)
        for pair, whole, traced in zip(self._pairs, results, traces, strict=True):
            if self._random.isdisjoint(pair):
                yield whole
            elif self._bench.device and traced.equal:
                yield self._unknown(traced, "is random, and was compared only on the CPU")
            elif is_shared or traced.equal:
                yield traced
            else:
                yield self._unknown(traced, "is random, and the models draw different numbers")

    def _despite_rounding(
        self, case: Case, expected: Outputs, actual: Outputs, results: list[OutputResult]
    ) -> Iterator[OutputResult]:
        values = self._a.model.graph.outputs
        whole = WholeModel(self._a.analysis, self._a.tracer, (), self._bench.tolerances)
        noise = dict(zip(values, whole.noise(case.run, [expected[value] for value in values]), strict=True))
        for plain, lenient in zip(results, self._compare(expected, actual, noise), strict=True):
            is_excused = plain.verdict == "different" and lenient.equal
            yield (
                self._unknown(plain, "moves as much when A itself rounds differently")
                if is_excused
                else plain
            )

    def _unknown(self, result: OutputResult, why: str) -> OutputResult:
        self._untested.append(f"output '{result.name}' {why}")
        return result._replace(verdict="unknown")

    def _compare(
        self, expected: Outputs, actual: Outputs, noise: Mapping[Value, Array | None] | None = None
    ) -> list[OutputResult]:
        tolerances, noise = self._bench.tolerances, noise or {}
        return [
            compare_output(
                a.name, expected[a], actual.get(b), tolerances, in_half=self._in_half, noise=noise.get(a)
            )
            for a, b in self._pairs
        ]

    def _locate(self, case: Case, results: Sequence[OutputResult]) -> None:
        self._notes.append(f"They differ on {case.label}.")
        if _any_differs(self._compare(case.a.outputs, case.b.outputs)):
            differing = [
                p for p, result in zip(self._pairs, results, strict=True) if result.verdict == "different"
            ]
            self._first = first_difference(case.a, case.b, differing, self._rounding.of_results)
        else:
            cause = self._bench.title if self._bench.device else "onnxruntime's graph optimisations"
            self._notes.append(f"Node by node on the CPU they agree, so the difference comes from {cause}.")

    def _look_for_changed_nodes(self, cases: Sequence[Case]) -> None:
        runs, rounding = [(case.a, case.b) for case in cases], self._rounding
        changes = [
            *unlike_nodes((self._a, self._b), runs, self._pairs, rounding.of_results[0]),
            *changed_nodes(runs, rounding.of_constants),
        ]
        for change in {(change.a, change.b): change for change in changes}.values():
            what = f"{_places(change.a, change.b)}, {change.detail}"
            if not change.had_effect:
                self._untested.append(f"at {what}. No input showed the effect; {_PASS_INPUTS}")
            else:
                self._notes.append(f"At {what}. The effect on the outputs is within the tolerance.")

    def _look_behind_the_outputs(self, cases: Sequence[Case]) -> None:
        limits, remarks = self._rounding.of_results, list[str]()
        for case, pair in product(cases, self._pairs):
            is_coarse = pair[0] in case.a.latest and not is_telling(case.a.latest[pair[0]])
            if not is_coarse and (remarks or self._in_half):
                continue
            gap = self._rounding.at_most if is_coarse else limits[0]
            if found := difference_behind(case.a, case.b, pair, gap, limits):
                where = f"the models part at {_places(found.a, found.b)}"
                if is_coarse:
                    self._untested.append(f"{where}. Output '{pair[0].name}' hides that; pass more --inputs")
                    return
                remarks.append(f"The outputs differ by more than rounding usually does, and {where}.")
        self._notes += [] if self._untested else remarks

    def _look_for_skipped_bodies(self, cases: Sequence[Case]) -> None:
        are_fixed = all(value.declared.sizes is not None for value in self._b.model.inputs)
        a = SkippedBodies(self._a, [case.a for case in cases], sizes_are_fixed=are_fixed)
        b = SkippedBodies(self._b, [case.b for case in cases], sizes_are_fixed=are_fixed)
        places = [
            f"{body.prefix.rstrip('/')} in {side}"
            for side, own, other in (("A", a, b), ("B", b, a))
            for body in own.missing_from(other)
        ]
        self._untested += [
            f"the other model has nothing like {p}, and no input ran it; {_PASS_INPUTS}" for p in places
        ]
        if a.digests and not places:
            self._notes.append("Some branches did not run. They are the same in both models.")


def _places(a: Node | NodeRef | None, b: Node | NodeRef | None) -> str:
    return " and ".join(f"{node.path} in {side}" for node, side in ((a, "A"), (b, "B")) if node)


def _any_differs(results: Sequence[OutputResult]) -> bool:
    return any(result.verdict == "different" for result in results)
