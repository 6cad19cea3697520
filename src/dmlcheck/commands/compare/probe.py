"""Runs two nodes alone on extreme values, which the inputs of the whole models did not bring to them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from dmlcheck.commands.compare.recording import Execution, Recorder, Tensor
from dmlcheck.model.tensor_info import dtype_of
from dmlcheck.model.weights import Array
from dmlcheck.runtime.runner import RunError

_NUMBERS = (0, 0.5, 1, 1.5, 2.5, 7, 100, 1e4)
_MOST_ROUNDS = 32


def behaves_alike(recorders: Sequence[Recorder], pair: Sequence[Execution | None], limit: float) -> bool:
    """False if some values give results that are more than `limit` apart.

    Both nodes read the same data. If one is None, the other has to pass on one of its inputs.
    """
    sides = [(recorder, each) for recorder, each in zip(recorders, pair, strict=True) if each]
    recorder, first = sides[0]
    if any(each.node.bodies or each.node.is_random for _, each in sides) or not all(
        tensor.info.is_tensor and tensor.info.type != "string" for _, each in sides for tensor in each.reads
    ):
        return True
    if len(sides) == 1 and first.node.op == "Cast" and first.reads[0].is_float:
        return True  # Precision is judged at the outputs.
    numbers, rng = _numbers([each for _, each in sides], recorder.in_half), np.random.default_rng(0)
    data = _data(first)
    if not data or [t.info.shape for t in data] != [t.info.shape for t in _data(sides[-1][1])]:
        return True
    fewest = max(min(tensor.info.count or 0 for tensor in data), 1)
    for _ in range(min(1 + 4 * len(numbers) // fewest, _MOST_ROUNDS)):
        arrays = [rng.choice(numbers, tensor.info.sizes) for tensor in data]
        with suppress(RunError):  # Not every number is a valid index or size.
            runs = [own.run_alone(each, dict(_fitted(_data(each), arrays))) for own, each in sides]
            if runs[0] and runs[-1]:
                rivals = runs[-1].writes if runs[1:] else _data(runs[0])
                fewer, more = sorted((runs[0].writes, rivals), key=len)
                if any(all(x.distance(y) > limit for y in more) for x in fewer):
                    return False
    return True


def _data(execution: Execution) -> list[Tensor]:
    return list(
        dict.fromkeys(tensor for tensor in execution.reads if tensor.is_data and tensor.array is None)
    )


def _numbers(executions: Sequence[Execution], in_half: bool) -> Array:
    """Few, so that there are ties. They include the nodes' own bounds, and numbers beyond those."""
    scalars = (t for each in executions for t in each.reads if not t.is_data and t.info.count == 1)
    bounds = [tensor.info.range[0] for tensor in scalars if tensor.info.range]
    numbers = np.array([*_NUMBERS, *bounds, *(2 * bound for bound in bounds)], np.float64)
    numbers = numbers[abs(numbers) <= (max(_NUMBERS) if in_half else 1e30)]
    # Other operators that agree on all numbers may still treat these in their own ways.
    special = [np.nan, np.inf] if any(each.node.op in ("IsNaN", "IsInf") for each in executions) else []
    return np.unique([*numbers, *-numbers, *special])


def _fitted(tensors: Sequence[Tensor], arrays: Sequence[Array]) -> Iterator[tuple[Tensor, Array]]:
    for tensor, array in zip(tensors, arrays, strict=True):
        dtype = dtype_of(str(tensor.info.type))
        with np.errstate(all="ignore"):
            yield tensor, np.asarray(array > 0 if dtype.kind == "b" else array).astype(dtype)
