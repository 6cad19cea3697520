"""Compares the outputs of two models, with the comparison and the tolerances that `check` and `fix` use.

That comparison judges a device, so it forgives what a GPU may do: any result where the CPU has NaN, and
the largest number for infinity. Between two models these are differences.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.commands.compare.result import OutputResult, worst_of
from dmlcheck.device.compare import Tolerance, compare, float_limits, is_float
from dmlcheck.device.tolerances import Tolerances, tolerance_for
from dmlcheck.model.graph import Model
from dmlcheck.model.weights import Array

_HALVES = ("float16", "bfloat16")


def computes_in_half(model: Model, infos: TensorInfos) -> bool:
    return any(infos[value].type in _HALVES for node in model.nodes for value in (*node.reads, *node.writes))


def compare_output(
    name: str,
    expected: Any,
    actual: Any,
    tolerances: Tolerances,
    *,
    in_half: bool,
    noise: Array | None = None,
) -> OutputResult:
    """With `in_half`, a float output has the tolerance of float16, whatever its own type is."""
    pairs = list(_tensor_pairs(expected, actual))
    if len(pairs) != 1 or pairs[0][0] is not expected:
        parts = [compare_output(name, *pair, tolerances, in_half=in_half) for pair in pairs]
        return merged(parts) if parts else OutputResult(name, "unknown", None, "it is empty in both")
    if isinstance(expected, dict) and isinstance(actual, dict):
        return OutputResult(name, "different", None, "the maps have different keys")
    coarsest = expected
    if _are_floats(expected, actual):
        types = [expected.dtype, actual.dtype, *([np.dtype(np.float16)] if in_half else [])]
        coarsest = np.zeros(0, max(types, key=lambda dtype: float(float_limits(dtype).eps)))
        if expected.dtype != actual.dtype:
            expected, actual = expected.astype(np.float64), actual.astype(np.float64)
    # Tiny outputs, such as probabilities, are judged at their own scale.
    tolerance = replace(tolerance_for(None, coarsest, tolerances), least_scale=0.0)
    found = compare(expected, actual, tolerance if _are_floats(expected, actual) else Tolerance(), noise)
    if found.is_fault:
        return OutputResult(name, "different", None if found.kind == "shape" else found.largest, found.detail)
    if isinstance(expected, np.ndarray) and not expected.size:
        return OutputResult(name, "unknown", None, "it is empty in both")
    if not _are_floats(expected, actual) or not (special := ~np.isfinite(expected)).any():
        return OutputResult(name, "equal", found.largest)
    if not np.array_equal(expected[special], actual[special], equal_nan=True):
        return OutputResult(
            name, "different", found.largest, "NaN or infinity is expected where it has other values"
        )
    if special.all():
        return OutputResult(name, "unknown", None, "it is all NaN or infinity in both")
    detail = f"{special.sum():,} of {special.size:,} values are NaN or infinity in both"
    return OutputResult(name, "equal", found.largest, detail)


def merged(results: Sequence[OutputResult]) -> OutputResult:
    """One result for several sets of inputs. A set that showed nothing is made up for by one that did."""
    compared = [result for result in results if result.verdict != "unknown"] or results
    verdict = worst_of(result.verdict for result in compared)
    shown = [result for result in compared if result.verdict == verdict]
    gaps = [result.largest_difference for result in shown if result.largest_difference is not None]
    detail = next((result.detail for result in (*shown, *results) if result.detail), "")
    if verdict == "equal" and not any(result.detail for result in shown) and detail:
        detail = f"for some of the inputs, {detail}"
    return OutputResult(results[0].name, verdict, max(gaps, default=None), detail)


def _tensor_pairs(expected: Any, actual: Any) -> Iterator[tuple[Any, Any]]:
    """The parts of two sequences or maps that are built alike. Anything else is one pair."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys():
        yield np.array([*expected.values()]), np.array([actual[key] for key in expected])
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        yield from zip(expected, actual, strict=True)
    else:
        yield expected, actual


def _are_floats(*tensors: Any) -> bool:
    return all(isinstance(tensor, np.ndarray) and is_float(tensor) for tensor in tensors)
