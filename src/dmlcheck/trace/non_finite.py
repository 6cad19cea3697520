"""Finds where NaN and infinity start in a trace, and which outputs they reach.

The trace goes on from 65504 after a float16 overflow, so that it finds later ones too. A replay then keeps
the infinities, as a GPU does. An overflow reaches an output that is not finite in the replay, or differs:
x / Sqrt(inf) is a finite 0, and wrong.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.dependence import DATA
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.weights import Array
from dmlcheck.results import Finding, Severity
from dmlcheck.rules.numbers import FLOAT16_OVERFLOW, NAN_WEIGHTS, NON_FINITE_VALUES
from dmlcheck.rules.rule import Rule
from dmlcheck.trace.search import Run
from dmlcheck.trace.tracer import FLOAT16_MAX, Step, Tracer, divides_by_zero
from dmlcheck.trace.values import Range, TracedTensor, float_range, weight_range

_MASK_BELOW = -1e9  # Masks in float32 are -1e9, or lower still.
_SAME_OUTPUT: dict[str, Any] = {"rtol": 1e-2, "atol": 1e-3, "equal_nan": True}  # Ten float16 roundings.
# These test for NaN, or leave elements out. Any other node that loses a NaN has computed with it.
_MAY_DROP_NAN = frozenset(
    "CastLike Compress Equal EyeLike Gather GatherElements GatherND If IsInf IsNaN Loop OptionalGetElement "
    "OptionalHasElement Pad RandomNormalLike RandomUniformLike Scan ScatterElements ScatterND SequenceAt "
    "SequenceLength Shape Size Slice Split Trilu Where".split()
)


class Origin(NamedTuple):
    """A node at which NaN or infinity starts."""

    rule: Rule
    node: Node
    message: str | None = None


Origins = frozenset[Origin]
_NONE = Origins()


class Harm(NamedTuple):
    """What became of the values from one origin."""

    detail: str
    output: Value | None = None
    is_fatal: bool = False  # An error, if the inputs are the user's own.


@dataclass
class _AfterOverflow:
    """What a trace gave from its first overflow on, for the replay to compare with."""

    checksums: dict[tuple[Value, int], int] = field(default_factory=dict)  # By value and round.
    outputs: dict[Value, Array] = field(default_factory=dict)


class NonFiniteTracker:
    """Follows NaN and infinity through the steps of one trace."""

    def __init__(self, numbers: "Numbers", first: "Watcher | None" = None) -> None:
        """`first` is the trace of which this one is the replay."""
        self.origins: dict[Origin, str] = {}  # With what was seen there.
        self.harms: dict[Origin, Harm] = {}
        self.overflows: dict[Origin, bool] = {}  # Whether it went to minus infinity only.
        self._numbers, self._first = numbers, first
        self._recorded = _AfterOverflow()
        self._rounds = Counter[Value]()
        self._non_finite: dict[Value, Origins] = {}  # The infinities of a mask have no origin.
        self._changed: dict[Value, Origins] = {}  # In a replay: by which overflows.

    def observe(self, step: Step) -> None:
        node, tensors = step
        reads = {value: self._range(value, tensors[value]) for value in node.reads}
        writes = [float_range(tensors[value]) for value in node.writes]
        sources = _sources(node)
        origins = _union(self._non_finite, sources) | self._stored_nan(node, reads)
        has_nan = any(map(_has_nan, writes))
        if not origins and not all(map(_is_finite, writes)):
            is_passed_on = not all(map(_is_finite, reads.values())) or any(
                value in self._non_finite for value in sources
            )
            origins = self._new_origins(step, reads, writes, is_passed_on)
        elif any(map(_has_nan, reads.values())) and not has_nan and _computes(step):
            for origin in origins:
                self._harm(origin, Harm(f"{node.path} computes with the NaN, so its result means nothing"))
        overflows = _union(self._changed, sources) | {o for o in origins if o.rule is FLOAT16_OVERFLOW}
        for value, extent in zip(node.writes, writes, strict=True):
            tensor = tensors[value]
            if not _is_finite(extent) or (origins and not tensor.info.is_tensor):
                self._non_finite[value] = origins
            else:
                self._non_finite.pop(value, None)
            self._rounds[value] += 1
            if self._first:
                self._compare(value, tensor, overflows, self._first._recorded)
            elif self.overflows and _is_numeric(tensor):
                self._record(value, tensor)
            if _is_model_output(value) and not _is_finite(extent):
                self._reached(value, tensor.array, origins)

    def _range(self, value: Value, tensor: TracedTensor) -> Range:
        is_stored = value.initializer is not None and tensor.info.range is None
        return self._numbers.weight_range(value) if is_stored else float_range(tensor)

    def _stored_nan(self, node: Node, reads: dict[Value, Range]) -> Origins:
        """NaN in the node's weights, or in an input of the model."""
        found = set()
        for value in node.inputs if node.bodies else node.reads:
            if not value or not _has_nan(reads[value]):
                continue
            if value.is_model_input:
                origin = Origin(NON_FINITE_VALUES, node, "an input of the model holds NaN")
            elif value.initializer is not None:
                origin = Origin(NAN_WEIGHTS, node)
                if value.stored.count != 1:  # A single NaN is usually a fill value.
                    self._harm(origin, Harm(""))
            else:
                continue
            self.origins.setdefault(origin, f"'{value.name}' holds NaN")
            found.add(origin)
        return Origins(found)

    def _new_origins(
        self, step: Step, reads: dict[Value, Range], writes: list[Range], is_passed_on: bool
    ) -> Origins:
        """The origin of results that are not finite, though no earlier node is to blame."""
        node = step.node
        if node.op == "If":
            return _NONE
        inner = {inner for body in node.bodies.values() for inner in body.walk()}
        if within := Origins(origin for origin in self.overflows if origin.node in inner):
            return within
        # The range of a single input is the user's data, which may be private.
        shown = {
            v: r for v, r in reads.items() if r and not (v.is_model_input and step.tensors[v].info.count == 1)
        }
        detail = "; ".join(f"'{value.name}' is {_span(extent)}" for value, extent in list(shown.items())[:3])
        if any(map(_has_nan, writes)):
            origin = Origin(NON_FINITE_VALUES, node, "this node makes NaN")
        elif any(r and r[1] == math.inf and v.is_constant and v.stored.count != 1 for v, r in reads.items()):
            origin = Origin(NON_FINITE_VALUES, node, "the weights of this node hold infinity")
        elif is_passed_on or node.op == "ConstantOfShape" or _is_mask(reads.values(), writes):
            return _NONE
        elif divides_by_zero(node, step.tensors) or not any(
            step.tensors[value].info.type == "float16" and not _is_finite(extent)
            for value, extent in zip(node.writes, writes, strict=True)
        ):
            origin = Origin(NON_FINITE_VALUES, node, "this node makes infinity")
        else:
            origin = Origin(FLOAT16_OVERFLOW, node)
            self.overflows[origin] = self.overflows.get(origin, True) and _is_never_plus_infinity(writes)
            largest = max((abs(end) for extent in shown.values() for end in extent), default=0)
            detail = f"finite inputs{f' of up to {largest:.5g}' if largest else ''} give infinity"
        self.origins.setdefault(origin, detail)
        return Origins([origin])

    def _record(self, value: Value, tensor: TracedTensor) -> None:
        self._recorded.checksums[value, self._rounds[value]] = zlib.crc32(tensor.array.tobytes())
        if _is_model_output(value):
            self._recorded.outputs[value] = tensor.array

    def _compare(self, value: Value, tensor: TracedTensor, overflows: Origins, first: _AfterOverflow) -> None:
        self._changed[value] = overflows
        if not overflows or not _is_numeric(tensor) or self._non_finite.get(value):
            return
        if first.checksums.get((value, self._rounds[value])) == zlib.crc32(tensor.array.tobytes()):
            del self._changed[value]
        elif value in first.outputs:
            old, new = first.outputs[value].astype(np.float64), tensor.array.astype(np.float64)
            if old.shape != new.shape or not np.allclose(old, new, **_SAME_OUTPUT):
                is_sure = not self._numbers.is_random  # Else no two runs agree.
                detail = f"the infinity {'changes' if is_sure else 'may change'} output '{value.name}'"
                for origin in overflows:
                    self._harm(origin, Harm(detail, value, is_sure))

    def _reached(self, output: Value, data: Array, origins: Origins) -> None:
        nans = int(np.isnan(data).sum())
        count, what = (nans, "NaN") if nans else (int(np.isinf(data).sum()), "infinite")
        share = f"all {what}" if count == data.size else f"{what} in {count:,} of {data.size:,} elements"
        for origin in origins | self._changed.get(output, _NONE):
            is_fatal = nans == data.size or origin.rule is FLOAT16_OVERFLOW
            self._harm(origin, Harm(f"output '{output.name}' is {share}", output, is_fatal))

    def _harm(self, origin: Origin, harm: Harm) -> None:
        self.harms[origin] = max(self.harms.get(origin, harm), harm, key=_seriousness)


class _Seen(NamedTuple):
    """An origin to report, from one run."""

    severity: Severity
    is_harmless: bool  # An overflow that leaves the outputs as they are.
    details: tuple[str, ...]


class NonFiniteAnalysis:
    """The findings about NaN and infinity, from all runs of one model."""

    def __init__(self, analysis: Analysis, tracer: Tracer) -> None:
        self._analysis, self._tracer = analysis, tracer
        self.weight_range = cache(lambda value: weight_range(value, analysis.model.weights))
        self.is_random = any(node.is_random for node in analysis.model.nodes)

    def findings(self, runs: Sequence[tuple[Run, NonFiniteTracker]]) -> list[Finding]:
        # Where real values went, generated ones add nothing: they may be outside the model's domain.
        settled = {node for run, _ in runs if not run.inputs.generated_bits & DATA for node in run.trace.ran}
        worst: dict[Origin, _Seen] = {}
        for run, tracker in runs:
            for origin, seen in self._seen_in(run, tracker):
                if not (run.inputs.generated_bits & DATA and origin.node in settled):
                    worst[origin] = min(worst.get(origin, seen), seen, key=_rank)
        position = {node: index for index, node in enumerate(self._analysis.model.nodes)}
        groups: dict[tuple[Rule, str | None, tuple[bool, bool]], tuple[_Seen, list[Node]]] = {}
        for origin in sorted(worst, key=lambda o: (position[o.node], o.rule.slug, o.message or "")):
            seen = worst[origin]
            groups.setdefault((origin.rule, origin.message, _rank(seen)), (seen, []))[1].append(origin.node)
        return [
            rule.finding("trace", nodes, message=message, severity=seen.severity, details=seen.details)
            for (rule, message, _), (seen, nodes) in groups.items()
        ]

    def _seen_in(self, run: Run, first: NonFiniteTracker) -> Iterator[tuple[Origin, _Seen]]:
        last, stop = first, run.trace.stop
        if run.trace.was_clipped:
            last = NonFiniteTracker(self, first)
            skip = stop.node if stop else None
            stop = self._tracer.run(run.inputs.feeds, last.observe, skip, clip_overflow=False).stop or stop
        harms = dict(last.harms)
        earlier = [harm for origin, harm in harms.items() if origin.rule is FLOAT16_OVERFLOW]
        for origin, is_negative in first.overflows.items():
            if origin in harms:
                continue
            if earlier and origin not in last.overflows:  # It would be next, once those are mended.
                harms[origin] = max(earlier, key=_seriousness)
            elif stop or (not is_negative and _is_replayed_as_a_unit(origin.node, run)):
                harms[origin] = Harm("whether it reaches an output is not known")
            elif not is_negative:  # Else it does what a mask does.
                yield origin, _Seen("warning", True, (first.origins[origin], "no output changes from it"))
        for origin, harm in harms.items():
            depends_on = self._analysis.dependence.contents[harm.output] if harm.output else 0
            is_generated = run.inputs.generated_bits & (depends_on or ~0)
            caveat = "found with generated inputs; pass real ones with --inputs to confirm"
            details = (
                last.origins.get(origin) or first.origins.get(origin, ""),
                harm.detail,
                f"inputs: {run.inputs}" if run.inputs.user_inputs.set_name else "",
                caveat if is_generated and origin.rule is not NAN_WEIGHTS else "",
            )
            severity: Severity = "error" if harm.is_fatal and not is_generated else "warning"
            yield origin, _Seen(severity, False, tuple(filter(None, details)))


def _is_replayed_as_a_unit(node: Node, run: Run) -> bool:
    """Whether the runtime ran a loop round the node, and so may have hidden the overflow."""
    owner = node.graph.owner
    return owner is not None and (
        owner.op == "Scan" or owner in run.trace.long_loops or _is_replayed_as_a_unit(owner, run)
    )


def _rank(seen: _Seen) -> tuple[bool, bool]:
    return seen.severity != "error", seen.is_harmless


def _seriousness(harm: Harm) -> tuple[bool, bool, bool]:
    return harm.is_fatal, harm.output is not None, bool(harm.detail)


def _sources(node: Node) -> set[Value]:
    """The values that the node's results come from, across the borders of subgraphs."""
    waiting = [value for body in node.bodies.values() for value in body.outputs]
    waiting += [] if node.op == "If" else node.reads
    found = set()
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            if value.is_input and (owner := value.graph.owner):
                waiting += [*filter(None, owner.inputs), *value.graph.outputs]
    return found


def _union(origins: dict[Value, Origins], values: Iterable[Value]) -> Origins:
    return _NONE.union(*(origins[value] for value in values if value in origins))


def _is_model_output(value: Value) -> bool:
    return value.is_output and value.graph.owner is None


def _is_numeric(tensor: TracedTensor) -> bool:
    return tensor.info.is_tensor and tensor.info.type != "string"


def _computes(step: Step) -> bool:
    results = [step.tensors[value].info for value in step.node.writes]
    return step.node.op not in _MAY_DROP_NAN and all(info.is_tensor and info.count for info in results)


def _is_finite(extent: Range) -> bool:
    return all(map(math.isfinite, extent or ()))


def _has_nan(extent: Range) -> bool:
    return any(map(math.isnan, extent or ()))


def _is_never_plus_infinity(extents: Iterable[Range]) -> bool:
    return all(extent[1] < math.inf for extent in extents if extent)


def _is_mask(reads: Iterable[Range], writes: Iterable[Range]) -> bool:
    """A mask of a very low number stands for minus infinity, so nothing is lost when it becomes that."""
    lows = [extent[0] for extent in reads if extent]
    return _is_never_plus_infinity(writes) and any(low == -FLOAT16_MAX or low <= _MASK_BELOW for low in lows)


def _span(extent: tuple[float, float]) -> str:
    low, high = extent
    return f"{low:.4g}" if low == high or math.isnan(low) else f"{low:.4g} to {high:.4g}"


Numbers, Watcher = NonFiniteAnalysis, NonFiniteTracker  # OLD
