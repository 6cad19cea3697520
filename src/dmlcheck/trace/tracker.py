"""Follows NaN and infinity through one trace: where they start, and which outputs they reach."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dmlcheck.model.graph import Node, Value
from dmlcheck.model.weights import Array
from dmlcheck.rules.numbers import FLOAT16_OVERFLOW, NAN_WEIGHTS, NON_FINITE_VALUES
from dmlcheck.rules.overflow import FLOAT16_MAX
from dmlcheck.rules.rule import Rule
from dmlcheck.trace.tracer import Step, divides_by_zero
from dmlcheck.trace.values import Range, TracedTensor, float_range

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

    def __init__(
        self, weight_range: Callable[[Value], Range], is_random: bool, first: "NonFiniteTracker | None"
    ) -> None:
        """`first` is the trace of which this one is the replay."""
        self.origins: dict[Origin, str] = {}  # With what was seen there.
        self.harms: dict[Origin, Harm] = {}
        self.overflows: dict[Origin, bool] = {}  # Whether it went to minus infinity only.
        self._weight_range, self._is_random, self._first = weight_range, is_random, first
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
                self._harm(origin, Harm(f"{node.path} computes with the NaN, so its result is not valid"))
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
        return self._weight_range(value) if is_stored else float_range(tensor)

    def _stored_nan(self, node: Node, reads: dict[Value, Range]) -> Origins:
        """NaN in the node's weights, or in an input of the model."""
        found = set()
        for value in node.inputs if node.bodies else node.reads:
            if not value or not _has_nan(reads[value]):
                continue
            if value.is_model_input:
                origin = Origin(NON_FINITE_VALUES, node, "an input of the model contains NaN")
            elif value.initializer is not None:
                origin = Origin(NAN_WEIGHTS, node)
                if value.stored.count != 1:  # A single NaN is usually a fill value.
                    self._harm(origin, Harm(""))
            else:
                continue
            self.origins.setdefault(origin, f"'{value.name}' contains NaN")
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
            origin = Origin(NON_FINITE_VALUES, node, "this node produces NaN")
        elif any(r and r[1] == math.inf and v.is_constant and v.stored.count != 1 for v, r in reads.items()):
            origin = Origin(NON_FINITE_VALUES, node, "the weights of this node contain infinity")
        elif is_passed_on or node.op == "ConstantOfShape" or _is_mask(reads.values(), writes):
            return _NONE
        elif divides_by_zero(node, step.tensors) or not any(
            step.tensors[value].info.type == "float16" and not _is_finite(extent)
            for value, extent in zip(node.writes, writes, strict=True)
        ):
            origin = Origin(NON_FINITE_VALUES, node, "this node produces infinity")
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
                is_sure = not self._is_random  # Else no two runs agree.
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
        self.harms[origin] = max(self.harms.get(origin, harm), harm, key=seriousness)


def seriousness(harm: Harm) -> tuple[bool, bool, bool]:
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
