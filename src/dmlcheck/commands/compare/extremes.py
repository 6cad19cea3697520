"""Sets of inputs with a wider range than the generated ones.

Generated inputs are tame, so that models accept them. On small positive integers, Abs and Relu agree, and so
do int32 and int64. These sets add negative and large numbers, and those next to the models' own constants.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Model, Value
from dmlcheck.model.weights import Array
from dmlcheck.trace.generate import uses
from dmlcheck.trace.inputs import Inputs

_FLOAT_FACTOR = 16
_INTEGER_BITS = (4, 10, 40)
_MEANINGFUL = ("mask", "position", "len")  # In a name: the integers have a meaning that limits them.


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
    if integers:
        for bits in _INTEGER_BITS:
            spread = {value: _spread(data, bits, rng) for value, data in integers.items()}
            yield f"with integers of up to {bits} bits", feeds | spread
        numbers = _near_constants(models)
        near = {v: _fitted(np.resize(rng.permutation(numbers), d.shape), d) for v, d in integers.items()}
        yield "with integers next to 0 and to the models' constants", feeds | near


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
    return not any(word in value.name.lower() for word in _MEANINGFUL) and not any(
        index in shaping_inputs(node.op)
        or node.bodies
        or (index == 1 and node.op.startswith(("Gather", "Scatter")))
        for node, index in uses(value)
    )


def _spread(like: Array, bits: int, rng: np.random.Generator) -> Array:
    top = min(bits, 8 * like.itemsize - 1)
    signs = np.resize([-1, 1] if like.dtype.kind == "i" else [1], like.size)
    return _fitted(
        (2 ** rng.uniform(top - top / 3, top, like.size) * rng.permutation(signs)).reshape(like.shape), like
    )


def _near_constants(models: Iterable[Model]) -> list[int]:
    """Zero, and each integer that only one of the models has, with its neighbours."""
    first, second = (
        {
            int(number)
            for node in model.nodes
            for value in node.reads
            if value.stored.count == 1 and "int" in (value.stored.type or "")
            for number in value.stored.numbers or ()
        }
        for model in models
    )
    return sorted({0, *(n + step for n in first ^ second if abs(n) < 2**62 for step in (-1, 0, 1))})


def _fitted(numbers: Any, like: Array) -> Array:
    limits = np.iinfo(like.dtype)
    return np.asarray(np.asarray(numbers).astype(np.int64).clip(limits.min, min(limits.max, 2**62))).astype(
        like.dtype
    )
