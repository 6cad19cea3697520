"""Compares a result with the expected one.

A float passes within `rtol * |expected| + atol * scale`, where the scale is a typical magnitude of the
tensor. Its maximum would not do: masked attention has a maximum of 3.4e38 and a median of 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args

import ml_dtypes
import numpy as np

from dmlcheck.model.tensor_info import shape_text
from dmlcheck.model.weights import Array

Kind = Literal["same", "not-compared", "values", "non-finite", "shape"]  # From best to worst.
_KINDS = get_args(Kind)
_SCALE_SAMPLE, _CHUNK = 2048, 2**20


@dataclass(frozen=True)
class Tolerance:
    """How far one result may be from the expected one."""

    rtol: float = 0.0
    atol: float = 0.0
    least_scale: float = 0.0  # For functions that GPUs approximate to an absolute error.
    steps: int = 0  # How far an integer may be off.
    bias: float = np.inf  # How far the result as a whole may be scaled.


class Difference(NamedTuple):
    """How a result differs from the expected one, if it does."""

    kind: Kind
    ratio: float | None = None  # The worst error over what is allowed.
    detail: str = ""
    applied: Tolerance = Tolerance()  # With an absolute `atol`, so that a repro can use it as it is.
    largest: float = 0.0  # The largest absolute difference between finite elements.

    @property
    def badness(self) -> tuple[int, float]:
        return _KINDS.index(self.kind), self.ratio or 0

    @property
    def is_fault(self) -> bool:
        return self.kind not in ("same", "not-compared")


def worst(differences: Sequence[Difference]) -> Difference:
    found = max(differences, key=lambda d: d.badness, default=Difference("same"))
    return found._replace(largest=max((d.largest for d in differences), default=0.0))


def is_float(array: Array) -> bool:
    return "float" in array.dtype.name


def float_limits(dtype: np.dtype[Any]) -> Any:
    """Unlike NumPy's finfo, this knows bfloat16 and the float8 types too."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def compare_shapes(expected: Any, actual: Any) -> Difference:
    if _outline(expected) == _outline(actual):
        return Difference("same")
    return Difference("shape", None, f"expected {_outline(expected)}, got {_outline(actual)}")


def compare(expected: Any, actual: Any, tolerance: Tolerance, noise: Array | None = None) -> Difference:
    """`noise` is a further allowance for each element."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        expected, actual = (np.array([pairs[key] for key in sorted(pairs)]) for pairs in (expected, actual))
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        return worst([compare(e, a, tolerance) for e, a in zip(expected, actual, strict=True)])
    shapes = compare_shapes(expected, actual)
    if shapes.is_fault or not isinstance(expected, np.ndarray) or not expected.size:
        return shapes
    if is_float(expected):
        if np.array_equal(expected, actual):  # As after each node that only moves elements.
            return Difference("same", 0.0)
        with np.errstate(all="ignore"):
            return _compare_floats(expected, actual, tolerance, noise)
    wrong, largest = np.asarray(expected != actual), 0.0
    if expected.dtype.kind not in "OUSc":
        gaps = np.abs(expected[wrong].astype(np.float64) - actual[wrong].astype(np.float64))
        largest = float(gaps.max(initial=0))
        if tolerance.steps:
            wrong[wrong.copy()] = gaps > tolerance.steps
    if not wrong.any():
        return Difference("same", 0.0, largest=largest)
    detail = _count(wrong.sum(), wrong.argmax(), expected, actual)
    return Difference("values", None, detail, Tolerance(atol=tolerance.steps), largest)


def scale_of(expected: Array) -> float:
    """A typical magnitude. Zeros, and mask values even where they are most of the tensor, do not count."""
    flat = expected.reshape(-1)
    if flat.size > _SCALE_SAMPLE:
        flat = flat[_sample_of(flat.size)]
    magnitudes = np.unique(np.abs(flat.astype(np.float64)))
    magnitudes = magnitudes[(magnitudes > 0) & (magnitudes < np.inf)]
    if not magnitudes.size:
        return 0.0
    return float(min(magnitudes[(magnitudes.size - 1) // 2], 100 * magnitudes[magnitudes.size // 10]))


@lru_cache(64)
def _sample_of(count: int) -> Array:
    return np.random.default_rng(0).integers(count, size=_SCALE_SAMPLE)


def _outline(data: Any) -> str:
    if isinstance(data, np.ndarray):
        return f"{data.dtype.name}{shape_text(data.shape)}"
    return f"a sequence of {len(data)}" if isinstance(data, list) else "nothing" if data is None else "a map"


def _compare_floats(expected: Array, actual: Array, tolerance: Tolerance, noise: Array | None) -> Difference:
    limits = float_limits(expected.dtype)
    scale = scale_of(expected)
    # GPUs flush numbers below the smallest normal one to zero.
    floor = tolerance.atol * max(scale, tolerance.least_scale) + float(limits.smallest_normal)
    least_error = tolerance.atol * tolerance.least_scale + float(limits.smallest_normal)
    compared = wrong = broken = first_broken = worst_at = 0
    ratio, largest, sums = 0.0, 0.0, np.zeros(3)
    for start in range(0, expected.size, _CHUNK):  # In float64, so a part at a time.
        part = slice(start, start + _CHUNK)
        want, got = (array.reshape(-1)[part].astype(np.float64) for array in (expected, actual))
        largest = max(largest, float(np.abs(got - want).max(where=np.isfinite(got - want), initial=0)))
        known = ~np.isnan(want)
        at_the_edge = np.abs(want) * (1 + tolerance.rtol) >= float(limits.max)
        new = known & (np.isnan(got) | (np.isinf(got) & ~at_the_edge))
        # At the edge of the range, the largest number and infinity are the same answer.
        want, got = (array.clip(-float(limits.max), float(limits.max)) for array in (want, got))
        allowed = tolerance.rtol * np.abs(want) + floor + (0 if noise is None else noise.reshape(-1)[part])
        ratios = np.where(known & ~new, np.abs(got - want) / allowed, 0)
        compared += int(np.count_nonzero(known))
        wrong += int(np.count_nonzero(ratios > 1))
        first_broken = first_broken if broken else start + int(new.argmax())
        broken += int(np.count_nonzero(new))
        if ratios.max() > ratio:
            ratio, worst_at = float(ratios.max()), start + int(ratios.argmax())
        typical = known & ~new & (np.abs(want) > scale / 2) & (np.abs(want) < 100 * scale)
        errors = (got[typical] - want[typical]) / want[typical]
        sums += np.array([errors.size, errors.sum(), errors @ errors])

    applied = replace(tolerance, atol=floor + (0 if noise is None else float(np.median(noise))))
    if broken:
        detail = _count(broken, first_broken, expected, actual)
        return Difference("non-finite", None, detail, applied, largest)
    if not compared:
        return Difference("not-compared", None, "the expected result is all NaN")
    if wrong:
        detail = _count(wrong, worst_at, expected, actual)
        return Difference("values", min(ratio, 1e30), detail, applied, largest)
    # Rounding errors go both ways. A small error that all elements share is a fault, even within tolerance.
    if (count := sums[0]) >= 8 and scale > 10 * least_error:
        bias = sums[1] / count
        standard_error = np.sqrt(max(sums[2] / count - bias**2, 0) / count)
        if abs(bias) > tolerance.bias + 4 * standard_error:
            detail = f"the values differ by {bias:+.2%} on average"
            return Difference("values", float(abs(bias) / tolerance.bias), detail, applied, largest)
    return Difference("same", ratio, applied=applied, largest=largest)


def _count(count: Any, index: Any, expected: Array, actual: Array) -> str:
    where = shape_text(tuple(int(i) for i in np.unravel_index(index, expected.shape)))
    want, got = (f"{float(a.flat[index]):.6g}" if is_float(a) else a.flat[index] for a in (expected, actual))
    return f"{count:,} of {expected.size:,} values differ; at {where}: expected {want}, got {got}"
