"""Generates the contents of an input, from what the nodes that read it demand."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import dtype_of
from dmlcheck.model.weights import Array

Use = tuple[Node, int]  # A node, and the index of its input.

_PASS_ON = frozenset(
    "Cast Concat Expand Flatten Gather Identity Reshape Slice Squeeze Tile Transpose Unsqueeze".split()
)
_COMPARISONS = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
_SIGNED = ("Abs", "Clip", "Div", "Max", "Min", "Mod", "Mul", "Neg", "Pow", "Reduce", "Relu", "Sign")
# Uses, as (operator, input index), that are only defined for part of the number line.
_WITHIN_ZERO_AND_ONE = {
    *((op, 0) for op in ("Acos", "Asin", "Atanh", "Bernoulli", "Log", "Pow", "ReduceLogSum", "Sqrt")),
    *((op, 1) for op in ("DequantizeLinear", "Dropout", "QuantizeLinear")),
    ("BatchNormalization", 4),
}
_LENGTHS = {("GRU", 4), ("LSTM", 4), ("RNN", 4), ("ReverseSequence", 1)}


class IntegerFill(IntEnum):
    """Which integers to generate. Varied ones test more, and plain ones are accepted more often."""

    VARIED = 0
    BINARY = 1
    ONES = 2
    ZEROS = 3


def uses(value: Value, depth: int = 6, seen: set[Node] | None = None) -> Iterator[Use]:
    """The nodes that read a value, each with the input's index, also after it has been moved about."""
    seen = set() if seen is None else seen  # Paths that part and meet again would multiply.
    for node in dict.fromkeys(value.consumers[:32]):
        index = node.inputs.index(value)
        yield node, index
        passes_on = node.op in _PASS_ON and (index == 0 or node.op == "Concat") and node.writes
        if depth and passes_on and node not in seen:
            seen.add(node)
            yield from uses(node.writes[0], depth - 1, seen)


def compared_with(value: Value, infos: TensorInfos) -> list[float]:
    """For a single number: values that turn each comparison that it feeds one way, and then the other."""
    settings: list[float] = []
    for node, index in uses(value):
        other = node.input(1 - index) if node.op in _COMPARISONS and index < 2 else None
        if other and infos[other].count == 1 and (known := infos[other].numbers) and math.isfinite(known[0]):
            settings += (
                [known[0], known[0] // 2 or known[0] + 1]
                if node.op == "Equal"
                else [known[0] + 1, known[0] - 1]
            )
    return list(dict.fromkeys(settings))


def first_setting(value: Value, infos: TensorInfos) -> float | None:
    """For a single number that may decide a branch: what it is in the first run."""
    return next(iter(compared_with(value, infos)), True if value.declared.type == "bool" else None)


@dataclass(frozen=True)
class InputGenerator:
    """Generates the inputs of one run."""

    infos: TensorInfos
    length: int  # The best guess at how long the model's sequences are.
    past: int  # How many tokens a language model has seen before these.
    integer_fill: IntegerFill
    rng: Any

    def generate(self, value: Value, type_: str, shape: tuple[int, ...]) -> Array:
        dtype, readers = dtype_of(type_), list(uses(value))
        if dtype.kind == "O":
            words = np.array(["red", "green", "blue"], object)
            return words[self.rng.integers(3, size=shape), ...].reshape(shape)
        if math.prod(shape) == 1 and (setting := first_setting(value, self.infos)) is not None:
            data: Any = setting
        elif "mask" in value.name.lower() and ("int" in type_ or type_ == "bool"):
            data = np.ones(shape)
            if len(shape) > 1 and shape[-1] > 2:
                data[1:, ..., -1] = 0  # Padding, as in a real batch.
        elif type_ == "bool":
            data = self.rng.integers(2, size=shape)
        elif "int" in type_:
            data = self._integers(value, type_, shape, readers)
        else:
            data = self._floats(shape, readers)
        with np.errstate(all="ignore"):
            return np.broadcast_to(data, shape).astype(dtype)

    def _floats(self, shape: tuple[int, ...], readers: list[Use]) -> Any:
        roles = {(node.op, index) for node, index in readers}
        if len(shape) == 1 and any(op in ("Resize", "Upsample") and index > 0 for op, index in roles):
            return [1 if axis < 2 < shape[0] else 2 for axis in range(shape[0])]
        if roles & _WITHIN_ZERO_AND_ONE or self.integer_fill > IntegerFill.VARIED:
            return 0.1 + 0.8 * self.rng.random(shape, np.float32)
        if ("Acosh", 0) in roles:
            return 1.5 + self.rng.random(shape, np.float32)
        if len(shape) < 2 and math.prod(shape) < 4:  # Such as a speed, which near 0 gives huge outputs.
            return 0.9 + 0.2 * self.rng.random(shape, np.float32)
        return self.rng.standard_normal(shape, np.float32)

    def _integers(self, value: Value, type_: str, shape: tuple[int, ...], readers: list[Use]) -> Any:
        if self.integer_fill > IntegerFill.VARIED:
            bits = self.rng.integers(2, size=shape)
            return {IntegerFill.ONES: 1, IntegerFill.ZEROS: 0}.get(self.integer_fill, bits)
        for node, index in readers:
            target = self.infos[node.writes[0]].sizes if node.writes else None
            gives_shape = (node.op, index) in (("ConstantOfShape", 0), ("Expand", 1), ("Reshape", 1))
            if gives_shape and target is not None and shape == (len(target),):
                return target
        tables = [size for node, index in readers if (size := _table_size(node, index, self.infos))]
        if "position" in value.name.lower() and shape:
            return (self.past + np.arange(shape[-1])) % min(tables, default=2**31)
        if tables:
            return self.rng.integers(min(tables), size=shape)
        is_length = re.search(r"len(gth)?s?($|_)", value.name.lower()) and len(shape) < 2
        if is_length or any((node.op, index) in _LENGTHS for node, index in readers):
            return self.length
        if type_ in ("int8", "uint8") and not any(n.op in ("Div", "Mod", "BitShift") for n, _ in readers):
            return self.rng.integers(256, size=shape)
        sizes = self.rng.integers(1, 4 if type_[-1] in "24" and type_[-2] == "t" else 8, size=shape)
        is_signed = type_.startswith("int") and any(node.op.startswith(_SIGNED) for node, _ in readers)
        return sizes * self.rng.choice([-1, 1], size=shape) if is_signed and math.prod(shape) > 1 else sizes


def _table_size(node: Node, index: int, infos: TensorInfos) -> int | None:
    """How many rows there are to pick from, if this use of an input picks rows."""
    if index != 1 or not node.op_type.startswith(("Gather", "Scatter")) or not node.inputs[0]:
        return None
    dims = infos[node.inputs[0]].shape or ()
    if not node.op.endswith("ND"):
        axis = node.attribute("axis", 0)
        dims = (dims[axis],) if isinstance(axis, int) and -len(dims) <= axis < len(dims) else ()
    return min((dim if isinstance(dim, int) else 2 for dim in dims), default=2)
