"""Sets of inputs with a wider range than the generated ones.

Generated inputs are tame, so that models accept them. On small positive integers, Abs and Relu agree, and so
do int32 and int64. These sets add negative and large numbers, and those next to the models' own constants.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np

from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Model, Value
from dmlcheck.model.weights import Array
from dmlcheck.trace.generate import uses
from dmlcheck.trace.inputs import Inputs

_FLOAT_FACTOR = 16
_INTEGER_BITS = (4, 10, 40)
_MOST_SETS = 8
_MEANINGFUL = re.compile(r"(?i)mask|position|len(gth)?s?($|_)")  # Names that limit what integers make sense.


def wider_feeds(inputs: Inputs, models: Iterable[Model], seed: int) -> Iterator[tuple[str, dict[Value, Any]]]:
    """Each set with what is special about it. Floats and integers change apart: either may be refused."""
    rng, feeds = np.random.default_rng(seed), inputs.feeds
    free = {
        value: data
        for value, data in feeds.items()
        if value in inputs.generated and value not in inputs.switches and isinstance(data, np.ndarray)
    }
    # A few floats on their own are often a setting, such as a speed.
    floats = {
        v: data for v, data in free.items() if data.dtype.kind == "f" and (data.size > 3 or data.ndim > 1)
    }
    if floats:
        scaled = {value: data * _FLOAT_FACTOR for value, data in floats.items()}
        yield f"with floats {_FLOAT_FACTOR} times as large", feeds | scaled
    integers = {v: data for v, data in free.items() if data.dtype.kind in "iu" and _is_a_plain_number(v)}
    if not integers:
        return
    fewest = max(min(data.size for data in integers.values()), 1)
    for bits, sign in product(_INTEGER_BITS, (1, -1) if fewest < 8 else (1,)):
        spread = {value: _spread(data, bits, sign, rng) for value, data in integers.items()}
        yield f"with integers of up to {bits} bits", feeds | spread
    numbers = _near_constants(models)
    for start in range(0, len(numbers), fewest)[:_MOST_SETS]:
        near = {v: _fitted(np.resize(numbers[start:], data.shape), data) for v, data in integers.items()}
        yield "with integers next to the models' constants", feeds | near


def binary_feeds(inputs: Inputs, seed: int) -> dict[Value, Any]:
    """With 0 and 1 for plain integers: a mask that has another name gives NaN for anything else."""
    rng = np.random.default_rng(seed)
    return inputs.feeds | {
        value: _fitted(rng.random(data.shape) < 0.8, data)
        for value, data in inputs.feeds.items()
        if value in inputs.generated and np.asarray(data).dtype.kind in "iu" and _is_a_plain_number(value)
    }


def _is_a_plain_number(value: Value) -> bool:
    """Not an index, a size or a trip count."""
    return not _MEANINGFUL.search(value.name) and not any(
        index in shaping_inputs(node.op)
        or node.bodies
        or (index == 1 and node.op.startswith(("Gather", "Scatter")))
        for node, index in uses(value)
    )


def _spread(like: Array, bits: int, first_sign: int, rng: np.random.Generator) -> Array:
    top = min(bits, 8 * like.itemsize - 1)
    signs = np.resize([first_sign, -first_sign] if like.dtype.kind == "i" else [1], like.shape)
    return _fitted(2 ** rng.uniform(top * 0.8, top, like.shape) * signs, like)


def _near_constants(models: Iterable[Model]) -> list[int]:
    """The single integers of both models and 0, each with its neighbours. Those of only one come first."""
    first, second = (
        {
            int(number)
            for node in model.nodes
            for value in node.reads
            if value.stored.count == 1 and "int" in (value.stored.type or "")
            for number in value.stored.numbers or ()
            if abs(number) < 2**62
        }
        for model in models
    )
    ordered = (*sorted(first ^ second), 0, *sorted(first & second))
    return list(dict.fromkeys(number + step for number in ordered for step in (0, -1, 1)))


def _fitted(numbers: Any, like: Array) -> Array:
    limits = np.iinfo(like.dtype)
    return np.asarray(np.asarray(numbers).astype(np.int64).clip(limits.min, min(limits.max, 2**62))).astype(
        like.dtype
    )
