"""The inputs that the user passed, checked against what the model declares."""

import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from dmlcheck.errors import UsageError, unknown
from dmlcheck.model.graph import Model, Value
from dmlcheck.model.infer import input_info
from dmlcheck.model.input_files import InputSet, read_input_sets
from dmlcheck.model.tensor_info import (
    MAX_ITEMS,
    Shape,
    TensorInfo,
    contradicts,
    dtype_of,
    info_of_data,
    shape_text,
    type_name,
    union,
)
from dmlcheck.model.weights import Array
from dmlcheck.options import Data

_BOOLEANS = {"true": 1, "false": 0}


@dataclass(frozen=True)
class UserInputs:
    """The user's sizes, values and data: for the first set of inputs, with the further sets attached."""

    dims: dict[str, int] = field(default_factory=dict)
    shapes: dict[Value, tuple[int, ...]] = field(default_factory=dict)
    fills: dict[Value, Array] = field(default_factory=dict)  # One element for all, or one for each.
    data: dict[Value, Any] = field(default_factory=dict)
    set_name: str = ""  # Only where --inputs holds several sets.
    unused: tuple[str, ...] = ()  # What --inputs holds besides inputs.
    further_sets: tuple["UserInputs", ...] = ()

    @property
    def sets(self) -> list["UserInputs"]:
        """Each set of inputs on its own."""
        return [replace(self, further_sets=()), *self.further_sets]

    def fed_inputs(self, model: Model) -> list[Value]:
        """The inputs that a caller has to give, and those whose default the user replaces."""
        named = self.data.keys() | self.fills.keys() | self.shapes.keys()
        return [value for value in model.graph.inputs if value.initializer is None or value in named]

    def gives(self, value: Value) -> bool:
        """Whether the user chose the contents of this input."""
        return value in self.data or value in self.fills

    def shape(self, value: Value) -> Shape | None:
        """With names for the dimensions that are still dynamic."""
        if isinstance(self.data.get(value), np.ndarray):
            return tuple(self.data[value].shape)
        if value in self.shapes:
            return self.shapes[value]
        shape, dims = input_info(value).shape, self.sizes
        return shape and tuple(dims.get(dim, dim) if isinstance(dim, str) else dim for dim in shape)

    @property
    def sizes(self) -> dict[str, int]:
        """Each named size that is given, directly or through a shape."""
        shapes = {v: d.shape for v, d in self.data.items() if isinstance(d, np.ndarray)} | self.shapes
        return {
            name: size
            for value, shape in shapes.items()
            for name, size in zip(input_info(value).shape or (), shape, strict=False)
            if isinstance(name, str)
        } | self.dims

    def infos(self, model: Model) -> dict[Value, TensorInfo]:
        """What is true of the inputs in every set."""
        sets = self.sets
        return {
            value: reduce(lambda a, b: a if a == b else union(a, b), (one.info(value) for one in sets))
            for value in model.graph.inputs
        }

    def info(self, value: Value) -> TensorInfo:
        if value in self.data:
            return info_of_data(self.data[value], value.declared.type)
        info = TensorInfo(value.declared.type, self.shape(value))
        if value in self.fills and info.count is not None and info.count <= MAX_ITEMS:
            return info._replace(items=info_of_data(np.resize(self.fills[value], info.count)).items)
        return info

    def resizable(self) -> "UserInputs":
        """Without the data that fixes a dynamic dimension, so that other sizes can be tried."""
        return replace(self, data={v: d for v, d in self.data.items() if v.declared.sizes is not None})

    def __bool__(self) -> bool:
        return bool(self.dims or self.shapes or self.fills or self.data or self.further_sets)


def read_user_inputs(
    model: Model,
    dims: Mapping[str, int],
    shapes: Mapping[str, Sequence[int]],
    values: Mapping[str, object],
    data: Data | None,
) -> UserInputs:
    """The arguments are --dim, --shape, --value and --inputs. Raises UsageError if one does not fit."""
    inputs = {value.name: value for value in model.graph.inputs}
    names = {dim for value in model.inputs for dim in input_info(value).shape or () if isinstance(dim, str)}
    for name in dims.keys() - names:
        raise unknown("dimension", name, names)
    for name in (shapes.keys() | values.keys()) - inputs.keys():
        raise unknown("input", name, inputs)

    base = UserInputs(dims=dict(dims))
    fitted = {inputs[name]: _fitting(inputs[name], tuple(s), base, "--shape") for name, s in shapes.items()}
    sets = [replace(base, shapes=fitted)]
    if data:
        stored = read_input_sets(data, model, values)
        sets = [_with_files(sets[0], one, values, is_named=len(stored) > 1) for one in stored]
    for name, raw in values.items():
        sets = [_with_value(one, inputs[name], raw) for one in sets]
    return replace(sets[0], further_sets=tuple(sets[1:]))


def _with_files(base: UserInputs, stored: InputSet, replaced: Collection[str], is_named: bool) -> UserInputs:
    flag, arrays = stored.where, {v: d for v, d in stored.data.items() if v.name not in replaced}
    for value, data in arrays.items():
        if value.declared.is_tensor:
            arrays[value] = _converted(value, data, flag)
            _fitting(value, arrays[value].shape, base, flag)
        elif isinstance(data, np.ndarray) and (value.declared.type or "").startswith(("seq", "map")):
            raise UsageError(f"{flag}: input '{value.name}' must be {value.declared}, not an array")
    return replace(base, data=arrays, set_name=stored.name if is_named else "", unused=stored.unused)


def _fitting(value: Value, shape: tuple[int, ...], so_far: UserInputs, flag: str) -> tuple[int, ...]:
    declared = input_info(value).shape
    wanted = so_far.shapes.get(value) or (declared and tuple(so_far.dims.get(str(d), d) for d in declared))
    if contradicts(wanted, shape):
        raise UsageError(
            f"{flag}: input '{value.name}' must be {shape_text(wanted or ())}, not {shape_text(shape)}"
        )
    return shape


def _converted(value: Value, data: Any, flag: str) -> Array:
    """In the input's own type, if that loses nothing but the precision of a float."""
    type_ = value.declared.type or ""
    try:
        array, dtype = np.asarray(data), dtype_of(type_)
    except ValueError:
        raise UsageError(f"{flag}: the lists for input '{value.name}' differ in length") from None
    if array.dtype == dtype:
        return array
    try:
        if dtype.kind == "O":
            return np.asarray(
                np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array, str
            ).astype(object)
        with np.errstate(all="ignore"):
            converted = (array if dtype.kind == "c" else array.real).astype(dtype)
            if _is_preserved(array, converted, exactly="int" in type_ or type_ == "bool"):
                return converted
    except (ValueError, TypeError, OverflowError):
        pass
    raise UsageError(f"{flag}: input '{value.name}' takes {type_name(type_)}; these values do not fit")


def _is_preserved(original: Array, converted: Array, *, exactly: bool) -> bool:
    if np.iscomplexobj(original) and not np.iscomplexobj(converted) and original.imag.any():
        return False
    if exactly:
        return np.array_equal(converted, original)
    # Rounding stays within these bounds in every float type. Overflow, to infinity or to the limit, does not.
    wide = np.complex128 if np.iscomplexobj(converted) or np.iscomplexobj(original) else np.float64
    return np.allclose(converted.astype(wide), original.astype(wide), rtol=0.25, atol=0.25, equal_nan=True)


def _with_value(so_far: UserInputs, value: Value, raw: object) -> UserInputs:
    """Adds one --value, and the shape of the input if the values imply it."""
    if not value.declared.is_tensor:
        raise UsageError(f"--value: input '{value.name}' is not a tensor; use --inputs")
    if isinstance(raw, str) and value.declared.type != "string":
        raw = _numbers(raw, value)
    fill, shape = _converted(value, raw, "--value"), so_far.shape(value)
    dynamic = [dim for dim in shape or ("",) if not isinstance(dim, int)] if shape != () else []
    fixed = math.prod(dim for dim in shape or () if isinstance(dim, int))
    shapes = dict(so_far.shapes)
    if fill.size == 1:
        if dynamic and value.initializer is not None:
            shapes[value] = tuple(value.initializer.dims)
    elif fill.ndim > 1 and (shape is None or len(shape) == fill.ndim):
        shapes[value] = _fitting(value, fill.shape, so_far, "--value")
    elif len(dynamic) == 1 and fixed and not fill.size % fixed:
        shapes[value] = tuple(d if isinstance(d, int) else fill.size // fixed for d in shape or ("",))
    elif dynamic or fill.size != fixed:
        raise UsageError(
            f"--value: {fill.size} values do not fill input '{value.name}', which is {value.declared}"
        )
    return replace(so_far, shapes=shapes, fills={**so_far.fills, value: fill.ravel()})


def _numbers(text: str, value: Value) -> object:
    """A number, numbers with commas between, or nested lists of numbers."""
    as_json = re.sub(r"[^][,\s]+", lambda word: json.dumps(_number(word[0], value)), text)
    try:
        items = json.loads(f"[{as_json}]")
    except (ValueError, RecursionError):
        items = []
    if not items:
        raise UsageError(f"--value: write the values of input '{value.name}' as 1,2,3 or [[1,2],[3,4]]")
    return items[0] if len(items) == 1 else items


def _number(word: str, value: Value) -> float:
    for parse in (_BOOLEANS.__getitem__, int, float):
        with suppress(KeyError, ValueError):
            return parse(word.lower())
    raise UsageError(f"--value: input '{value.name}' takes numbers, and '{word}' is not a number")
