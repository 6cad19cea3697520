"""Follows the contents of small tensors through shape arithmetic.

Elements may be names of sizes, or unknown, so that `Concat(batch, -1)` is known to hold a -1.
They travel in NumPy arrays of objects, which lets NumPy do the indexing.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import numpy_helper

from dmlcheck.model.graph import MALFORMED_NODE, Node
from dmlcheck.model.tensor_info import MAX_ITEMS, Item, TensorInfo
from dmlcheck.model.weights import Array

_SAME_ITEMS = ("Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten")


def is_followed(op: str, inputs: Sequence[TensorInfo | None]) -> bool:
    """Whether the contents of these inputs can tell us those of the output."""
    counts = (info.count for info in inputs if info and info.items is None)
    return (op in _OPERATIONS or op in _SAME_ITEMS) and all(n is not None and n <= MAX_ITEMS for n in counts)


def items_of(node: Node, inputs: Sequence[TensorInfo | None], output: TensorInfo) -> tuple[Item, ...] | None:
    """The contents of the node's first output, as far as they follow from its inputs."""
    count, first = output.count, inputs[0] if inputs else None
    if count is None or count > MAX_ITEMS or first is None:
        return None
    if node.op in _SAME_ITEMS:
        items = first.items
    elif node.op == "Shape" and first.shape is not None:
        items = first.shape[node.attribute("start", 0) : node.attribute("end")]
    elif node.op == "Size":
        items = (first.count,)
    elif node.op in _OPERATIONS and any(info and info.items is not None for info in inputs):
        try:
            result = _OPERATIONS[node.op](node, output, *(info and _array(info) for info in inputs))
            items = tuple(np.asarray(result, object).ravel().tolist())
        except MALFORMED_NODE:
            return None  # An index is unknown, or the model is wrong; the trace will tell which.
    else:
        return None
    return items if items is not None and len(items) == count else None


def _array(info: TensorInfo) -> Array:
    if info.count is None or info.count > MAX_ITEMS:
        raise ValueError("too large to follow")
    return np.array(info.items or [None] * info.count, object).reshape(info.sizes or ())


def _each(function: Callable[..., Item], *operands: Array) -> Any:
    with np.errstate(all="ignore"):  # NumPy reports the flags that Python's own arithmetic leaves set.
        return np.frompyfunc(function, len(operands), 1)(*operands)


def _typed(item: Item, type_: str | None) -> Item:
    """An element as it comes out in a type; unknown where that would round or wrap."""
    if item is None or type_ is None:
        return None
    if isinstance(item, str):
        return item if type_ in ("int32", "int64") else None
    if type_ == "bool":
        return bool(item)
    if type_ in ("float", "double"):
        with np.errstate(over="ignore"):
            return float(np.float32(item)) if type_ == "float" else float(item)
    if type_ in ("int32", "int64") and abs(item) < 2 ** (int(type_[3:]) - 1):
        return int(item)
    return None


def _arithmetic(function: Callable[..., Any]) -> Callable[..., Any]:
    def operation(node: Node, output: TensorInfo, *operands: Array) -> Any:
        def one(*items: Item) -> Item:
            if any(item is None or isinstance(item, str) for item in items):
                return None
            return _typed(function(*items), output.type)

        return _each(one, *operands)

    return operation


def _divide(a: float, b: float) -> float:
    if isinstance(a, int) and isinstance(b, int):  # Integers round towards zero.
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return a / b


def _modulo(node: Node, output: TensorInfo, a: Array, b: Array) -> Any:
    if node.attribute("fmod"):
        raise ValueError("not followed")
    return _arithmetic(operator.mod)(node, output, a, b)


def _equal(a: Item, b: Item) -> Item:
    known = [item for item in (a, b) if isinstance(item, (int, float))]
    if len(known) == 2:
        return a == b
    is_size = isinstance(a, str) or isinstance(b, str)
    return False if is_size and known and known[0] < 0 else None


def _slice(node: Node, output: TensorInfo, data: Array, *bounds: Array | None) -> Array:
    if node.since < 10:
        bounds = tuple(node.attribute(name) for name in ("starts", "ends", "axes"))
    starts, ends, axes, steps = (*bounds, None, None)[:4]
    assert starts is not None
    assert ends is not None
    index = [slice(None)] * data.ndim
    for i, axis in enumerate(range(len(starts)) if axes is None else axes):
        index[axis] = slice(int(starts[i]), int(ends[i]), 1 if steps is None else int(steps[i]))
    return data[tuple(index)]


def _fill(node: Node, output: TensorInfo, shape: Array) -> list[Item]:
    value = node.attribute("value")
    if value is not None and value.external_data:
        raise ValueError("not in the model")
    return [0.0 if value is None else numpy_helper.to_array(value).item()] * (output.count or 0)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "Abs": _arithmetic(abs),
    "Add": _arithmetic(operator.add),
    "Ceil": _arithmetic(math.ceil),
    "Div": _arithmetic(_divide),
    "Floor": _arithmetic(math.floor),
    "Greater": _arithmetic(operator.gt),
    "Less": _arithmetic(operator.lt),
    "Max": _arithmetic(lambda *items: max(items)),
    "Min": _arithmetic(lambda *items: min(items)),
    "Mod": _modulo,
    "Mul": _arithmetic(operator.mul),
    "Neg": _arithmetic(operator.neg),
    "Not": _arithmetic(operator.not_),
    "Sub": _arithmetic(operator.sub),
    "Cast": lambda node, output, x: _each(lambda item: _typed(item, output.type), x),
    "Concat": lambda node, output, *parts: np.concatenate(parts, node.attribute("axis")),
    "ConstantOfShape": _fill,
    "Equal": lambda node, output, a, b: _each(_equal, a, b),
    "Expand": lambda node, output, x, shape: np.broadcast_to(x, output.sizes),
    "Gather": lambda node, output, x, index: x.take(index.astype(np.int64), node.attribute("axis")),
    "Slice": _slice,
    "Transpose": lambda node, output, x: x.transpose(node.attribute("perm")),
    "Where": lambda node, output, *operands: _each(
        lambda condition, a, b: None if condition is None else a if condition else b, *operands
    ),
}
