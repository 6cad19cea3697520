"""What the user said about the model's inputs, checked against what the model declares."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from dmlcheck.errors import UsageError, unknown
from dmlcheck.model.facts import Fact, Shape, contradicts, dtype_of, shape_text, type_name
from dmlcheck.model.graph import Model, Value
from dmlcheck.model.infer import input_fact
from dmlcheck.model.weights import Array
from dmlcheck.options import Options

_BOOLEANS = {"true": 1, "false": 0}


@dataclass(frozen=True)
class Given:
    dims: dict[str, int] = field(default_factory=dict)
    shapes: dict[Value, tuple[int, ...]] = field(default_factory=dict)
    fills: dict[Value, Array] = field(default_factory=dict)  # One element for all, or one for each.
    data: dict[Value, Any] = field(default_factory=dict)

    def shape(self, value: Value) -> Shape | None:
        """With names for the sizes that are still free."""
        if isinstance(self.data.get(value), np.ndarray):
            return tuple(self.data[value].shape)
        if value in self.shapes:
            return self.shapes[value]
        shape, dims = input_fact(value).shape, self.sizes
        return shape and tuple(dims.get(dim, dim) if isinstance(dim, str) else dim for dim in shape)

    @property
    def sizes(self) -> dict[str, int]:
        """Each named size that is given, directly or through a shape."""
        shapes = {v: d.shape for v, d in self.data.items() if isinstance(d, np.ndarray)} | self.shapes
        return {
            name: size
            for value, shape in shapes.items()
            for name, size in zip(input_fact(value).shape or (), shape, strict=False)
            if isinstance(name, str)
        } | self.dims

    def facts(self, model: Model) -> dict[Value, Fact]:
        from dmlcheck.trials.sample import fact_of_data

        facts = {value: Fact(value.declared.type, self.shape(value)) for value in model.inputs}
        for value, fill in self.fills.items():
            if value in facts and facts[value].count == fill.size:
                facts[value] = facts[value]._replace(items=fact_of_data(fill).items)
        return facts | {
            v: fact_of_data(d, v.declared.type)._replace(range=None) for v, d in self.data.items()
        }

    def resizable(self) -> "Given":
        """Without the data that ties a free size down, so that other sizes can be tried."""
        return replace(self, data={v: d for v, d in self.data.items() if v.declared.sizes is not None})

    def __bool__(self) -> bool:
        return bool(self.dims or self.shapes or self.fills or self.data)


def given(model: Model, options: Options) -> Given:
    inputs = {value.name: value for value in model.graph.inputs}
    names = {dim for value in model.inputs for dim in input_fact(value).shape or () if isinstance(dim, str)}

    def named(name: str) -> Value:
        if name not in inputs:
            raise unknown("input", name, inputs)
        return inputs[name]

    for name in options.dims.keys() - names:
        raise unknown("dimension", name, names)
    result = Given(dims=dict(options.dims))
    for name, shape in options.shapes.items():
        result.shapes[named(name)] = _fitting(named(name), tuple(shape), result, "--shape")
    if options.inputs:
        from dmlcheck.trials.input_files import read_inputs

        for name, data in read_inputs(options.inputs, model).items():
            value = named(name)
            if value.declared.is_tensor and name not in options.values:
                data = _converted(value, data, "--inputs")
                _fitting(value, data.shape, result, "--inputs")
            if name not in options.values:
                result.data[value] = data
    for name, raw in options.values.items():
        result.fills[named(name)] = _fill(named(name), raw, result)
    return result


def _fitting(value: Value, shape: tuple[int, ...], so_far: Given, flag: str) -> tuple[int, ...]:
    declared = input_fact(value).shape
    wanted = so_far.shapes.get(value) or (declared and tuple(so_far.dims.get(str(d), d) for d in declared))
    if contradicts(wanted, shape):
        raise UsageError(
            f"{flag}: input '{value.name}' must be {shape_text(wanted or ())}, not {shape_text(shape)}"
        )
    return shape


def _converted(value: Value, data: Any, flag: str) -> Array:
    """In the input's own type, if that loses nothing but the precision of a float."""
    array, dtype = np.asarray(data), dtype_of(value.declared.type or "")
    if array.dtype == dtype:
        return array
    try:
        with np.errstate(all="ignore"):
            converted = array.astype(str).astype(object) if dtype.kind == "O" else array.astype(dtype)
        if dtype.kind not in "iub" or np.array_equal(converted, array):
            return converted
    except (ValueError, TypeError, OverflowError):
        pass
    raise UsageError(
        f"{flag}: input '{value.name}' takes {type_name(value.declared.type)}; these values do not fit"
    )


def _fill(value: Value, raw: object, so_far: Given) -> Array:
    if not value.declared.is_tensor:
        raise UsageError(f"--value: input '{value.name}' is not a tensor; use --inputs")
    if isinstance(raw, str) and value.declared.type != "string":
        raw = [_number(word.strip(), value) for word in raw.strip("[]").split(",")]
    fill = _converted(value, raw, "--value").ravel()
    shape = so_far.shape(value)
    free = [dim for dim in shape or ("",) if not isinstance(dim, int)] if shape != () else []
    fixed = math.prod(dim for dim in shape or () if isinstance(dim, int))
    if fill.size == 1 or (not free and fill.size == fixed):
        return fill
    if len(free) != 1 or not fixed or fill.size % fixed:
        raise UsageError(
            f"--value: {fill.size} values do not fill input '{value.name}', which is {value.declared}"
        )
    so_far.shapes[value] = tuple(d if isinstance(d, int) else fill.size // fixed for d in shape or ("",))
    return fill


def _number(word: str, value: Value) -> float:
    try:
        return _BOOLEANS[word.lower()] if word.lower() in _BOOLEANS else int(word)
    except ValueError:
        try:
            return float(word)
        except ValueError:
            raise UsageError(f"--value: '{word}' is not a number, as input '{value.name}' needs") from None
