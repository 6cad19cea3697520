"""What a correct device may do differently, operator by operator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from dmlcheck.device import shared_past
from dmlcheck.device.compare import (
    Difference,
    Tolerance,
    compare,
    compare_shapes,
    float_limits,
    is_float,
    worst,
)
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import is_native
from dmlcheck.model.weights import Array
from dmlcheck.trace.values import TracedTensor

_SUMMING = (
    "Attention", "Average", "Col2Im", "Conv", "CumSum", "DFT", "Det", "Einsum", "GRU", "Gemm", "LRN", "LSTM",
    "Loss", "LpPool", "MatMul", "Mean", "Norm", "RNN", "ReduceL", "ReduceProd", "Rotary", "STFT", "Softmax",
    "Sum",
)  # fmt: skip
_INTERPOLATING = ("GridSample", "Resize", "RoiAlign", "Upsample")
# GPUs approximate these to an absolute error: Direct3D allows a sine to be 0.0008 off.
_LEAST_SCALES = {
    **dict.fromkeys(("Acos", "Asin", "Atan", "Cos", "Sin", "Tan"), 1.0),
    **dict.fromkeys(
        ("Acosh", "Asinh", "Atanh", "Celu", "Elu", "Erf", "Log", "LogSoftmax", "Mish", "Selu"), 0.05
    ),
    **dict.fromkeys(("Sigmoid", "Sinh", "Softplus", "Tanh", "HardSigmoid", "HardSwish"), 0.05),
    **dict.fromkeys(("BiasGelu", "FastGelu", "Gelu", "QuickGelu"), 0.5),
}
_DEFAULTS = {
    "float64": Tolerance(1e-5, 1e-5),
    "float32": Tolerance(1e-3, 1e-3),
    "float16": Tolerance(5e-3, 5e-3, bias=6e-3),
}
_NOISE_DRAWS = 3


@dataclass(frozen=True)
class Tolerances:
    """The user's --atol and --rtol, and the seed for measuring rounding noise. None means the default."""

    atol: float | None = None
    rtol: float | None = None
    seed: int = 0

    @property
    def are_explicit(self) -> bool:
        """If so, nothing is added for rounding noise."""
        return self.atol is not None or self.rtol is not None


def sums(node: Node) -> bool:
    return any(word in node.op_type for word in _SUMMING)


def amplifies_rounding(node: Node) -> bool:
    sensitive = node.op in (*_INTERPOLATING, "Cosh", "Exp", "Mod", "Pow", "Range") or node.op in _LEAST_SCALES
    return sensitive or sums(node) or "::" in node.op


def tolerance_for(node: Node | None, expected: Any, tolerances: Tolerances) -> Tolerance:
    """Without a node: for the output of many, whose errors add up."""
    while isinstance(expected, (list, dict)) and expected:
        expected = expected[0] if isinstance(expected, list) else np.float32(0)
    dtype = np.asarray(expected).dtype
    if "float" not in dtype.name:
        rounds = not node or "Quantize" in node.op or "QLinear" in node.op or node.op in _INTERPOLATING
        return Tolerance(steps=int(rounds and (bool(node) or dtype.name in ("int8", "uint8"))))
    step = 2 * float(float_limits(dtype).eps)
    tolerance = _DEFAULTS.get(dtype.name, Tolerance(step, step))
    if node is None:
        tolerance = Tolerance(5 * tolerance.rtol, 5 * tolerance.atol, least_scale=0.01)
    else:
        tolerance = replace(tolerance, least_scale=_LEAST_SCALES.get(node.op_type, 0.0))
    if node and dtype == np.float16:  # A GPU keeps the terms of a sum or a polynomial in float16, too.
        tolerance = replace(tolerance, rtol=4e-2) if sums(node) else tolerance
        tolerance = replace(tolerance, least_scale=2.0) if tolerance.least_scale else tolerance
    if tolerances.rtol is not None:
        tolerance = replace(tolerance, rtol=tolerances.rtol, bias=np.inf)
    return tolerance if tolerances.atol is None else replace(tolerance, atol=tolerances.atol, bias=np.inf)


def compare_node(
    node: Node,
    tensors: Mapping[Value, TracedTensor],
    actual: Sequence[Any],
    tolerances: Tolerances,
    noise: Sequence[Array | None] = (),
) -> Difference:
    expected = [tensors[value].data for value in node.writes]
    shapes = worst([compare_shapes(e, a) for e, a in zip(expected, actual, strict=True)])
    if shapes.is_fault or node.is_random:
        return shapes
    if node.op in _EQUIVALENTS:
        expected, actual = (_EQUIVALENTS[node.op](node, tensors, list(side)) for side in (expected, actual))
    results = zip_longest(expected, actual, noise)
    found = worst([compare(e, a, tolerance_for(node, e, tolerances), n) for e, a, n in results])
    if found.is_fault and _writes_twice(node, tensors):
        return Difference(
            "not-compared", None, "its indices repeat, and ONNX does not define which update is kept"
        )
    return found


def jittered(array: Array, rng: np.random.Generator) -> Array:
    """The array with each float moved by a few roundings."""
    if not isinstance(array, np.ndarray) or not is_float(array) or not is_native(array.dtype):
        return array
    limits = np.finfo(array.dtype)
    reach = float(limits.eps) * (2 if array.dtype == np.float16 else 8)
    moved = array * (1 + reach * rng.uniform(-1, 1, array.shape))
    return np.where(np.isfinite(array), moved.clip(limits.min, limits.max), array).astype(array.dtype)


def noise_between(
    expected: Sequence[Any], rerun: Callable[[], Sequence[Any]], factor: float
) -> list[Array | None]:
    """For each float result: `factor` times how far it moves when `rerun` jitters what it comes from."""
    moves: list[list[Array]] = [[] for _ in expected]
    for _ in range(_NOISE_DRAWS):
        for seen, old, new in zip(moves, expected, rerun(), strict=False):
            if isinstance(old, np.ndarray) and is_float(old) and old.size and old.shape == np.shape(new):
                with np.errstate(all="ignore"):
                    seen.append(
                        np.nan_to_num(np.abs(new.astype(np.float32) - old.astype(np.float32)), posinf=0)
                    )
    largest = [np.max(seen, axis=0).astype(np.float64) if seen else None for seen in moves]
    # A few draws can miss at one element, so none counts as quieter than the median one.
    return [None if move is None else factor * np.maximum(move, np.median(move)) for move in largest]


def noise_factor(node: Node, expected: Any) -> float:
    """A device may keep a float16 sum in float16, and round after each of thousands of terms."""
    if np.asarray(expected[0] if isinstance(expected, list) and expected else expected).dtype != np.float16:
        return 8
    return 48 if sums(node) else 2


def _picked(node: Node, tensors: Mapping[Value, TracedTensor], results: list[Array]) -> list[Array]:
    """Equal elements make the indices ambiguous, so they are compared by the elements that they pick."""
    data, axis, indices = tensors[node.reads[0]].array, node.attribute("axis", -1), results[-1]
    if node.op == "MaxPool":
        fits = len(results) == 2 and not node.attribute("storage_order")
        fits = fits and indices.min(initial=0) >= 0 and indices.max(initial=0) < data.size
        return [results[0], data.reshape(-1)[indices]] if fits else results
    if indices.dtype != np.int64 or indices.min(initial=0) < 0 or indices.max(initial=0) >= data.shape[axis]:
        return results
    spread = indices if indices.ndim == data.ndim else np.expand_dims(indices, axis)
    results = [*results[:-1], np.take_along_axis(data, spread, axis)]
    return results if node.attribute("sorted", 1) else [np.sort(result, axis) for result in results]


def _castable(node: Node, tensors: Mapping[Value, TracedTensor], results: list[Array]) -> list[Array]:
    """What a float outside the range of an integer type turns into is not defined."""
    source, result = tensors[node.reads[0]].array, results[0]
    if not is_float(source) or result.dtype.kind not in "iu":
        return results
    limits, source = np.iinfo(result.dtype), source.astype(np.float64)
    return [np.where((source >= limits.min) & (source < limits.max + 1.0), result, 0).astype(result.dtype)]


def _writes_twice(node: Node, tensors: Mapping[Value, TracedTensor]) -> bool:
    if not node.op.startswith("Scatter") or node.attribute("reduction", "none") != "none":
        return False
    data, indices = tensors[node.reads[0]].info.sizes or (), tensors[node.reads[1]].array
    if node.op == "ScatterND":
        rows = indices.reshape(-1, indices.shape[-1]) % data[: indices.shape[-1]]
        return len(np.unique(rows, axis=0)) < len(rows)
    axis = node.attribute("axis")
    return bool((np.diff(np.sort(indices % data[axis], axis), axis=axis) == 0).any())


_EQUIVALENTS = {
    **dict.fromkeys(("ArgMax", "ArgMin", "MaxPool", "TopK"), _picked),
    "Cast": _castable,
    shared_past.OP: shared_past.valid_part,
}
