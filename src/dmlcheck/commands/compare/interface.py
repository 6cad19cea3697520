"""Pairs the inputs and the outputs of two models: by name, and in order where the names differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from dmlcheck.commands.compare.result import OutputResult
from dmlcheck.errors import UsageError
from dmlcheck.model.graph import Model, Value
from dmlcheck.model.infer import input_info
from dmlcheck.model.tensor_info import contradicts, dtype_of, shape_text, type_name
from dmlcheck.model.user_inputs import UserInputs

_FLOATS = {"bfloat16", "double", "float", "float16"}


@dataclass(frozen=True)
class Interface:
    """Which input and output of B stands for which of A."""

    inputs: Mapping[Value, Value]
    outputs: Sequence[tuple[Value | None, Value | None]]  # None where a model lacks the output.
    user_inputs: UserInputs  # For A, with the sizes that B fixes.
    fixed: Mapping[str, int]  # The dimensions that are dynamic in A and fixed in B.

    def feeds(self, of_a: Mapping[Value, Any]) -> dict[Value, Any]:
        """The same inputs for B."""
        return {self.inputs[value]: _in_type_of(self.inputs[value], data) for value, data in of_a.items()}

    @property
    def missing_outputs(self) -> Iterator[OutputResult]:
        for left, right in self.outputs:
            if not left or not right:
                (value,), side = filter(None, (left, right)), "A" if left else "B"
                yield OutputResult(value.name, "different", None, f"only {side} has this output")

    @property
    def notes(self) -> Iterator[str]:
        for kind, pairs in (("inputs", self.inputs.items()), ("outputs", self.outputs)):
            if renamed := [f"'{a.name}' with '{b.name}'" for a, b in pairs if a and b and a.name != b.name]:
                more = ", ..." if renamed[3:] else ""
                yield f"The {kind} were paired in order: {', '.join(renamed[:3])}{more}."
        for left, right in self.outputs:
            if left and right and left.declared.type != right.declared.type:
                types = type_name(left.declared.type), type_name(right.declared.type)
                yield f"Output '{left.name}' is {types[0]} in A, and {types[1]} in B."
        if self.fixed:
            sizes = ", ".join(f"{name}={size}" for name, size in self.fixed.items())
            yield f"B accepts only {sizes}, so no other sizes were compared."


def match(a: Model, b: Model, user_inputs: UserInputs) -> Interface:
    """Raises UsageError unless both models can take the same inputs."""
    fed = dict.fromkeys(value for one in user_inputs.sets for value in one.fed_inputs(a))
    names = {value.name for value in fed}
    inputs = {}
    for left, right in _paired(
        [*fed], [v for v in b.graph.inputs if v.initializer is None or v.name in names]
    ):
        if not left or not right:
            (value,), side = filter(None, (left, right)), "A" if left else "B"
            raise UsageError(f"the inputs do not match: only {side} has input '{value.name}'")
        types, shapes = {left.declared.type, right.declared.type}, (left.declared.shape, right.declared.shape)
        if (len(types) > 1 and not types <= _FLOATS) or contradicts(*shapes):
            raise UsageError(
                f"the inputs do not match: '{left.name}' is {left.declared} in A, "
                f"and '{right.name}' is {right.declared} in B"
            )
        inputs[left] = right
    fixed = {
        dim: size
        for left, right in inputs.items()
        for dim, size in zip(input_info(left).shape or (), right.declared.shape or (), strict=False)
        if isinstance(dim, str) and isinstance(size, int)
    }
    first, *further = (_narrowed(one, inputs, fixed) for one in user_inputs.sets)
    outputs = _paired(a.graph.outputs, b.graph.outputs)
    return Interface(inputs, outputs, replace(first, further_sets=tuple(further)), fixed)


def _paired(of_a: Sequence[Value], of_b: Sequence[Value]) -> list[tuple[Value | None, Value | None]]:
    by_name, names = {value.name: value for value in of_b}, {value.name for value in of_a}
    renamed = (value for value in of_b if value.name not in names)
    pairs: list[tuple[Value | None, Value | None]] = [
        (value, by_name.get(value.name) or next(renamed, None)) for value in of_a
    ]
    return [*pairs, *zip_longest((), renamed)]


def _narrowed(user_inputs: UserInputs, inputs: Mapping[Value, Value], fixed: Mapping[str, int]) -> UserInputs:
    unranked = {
        left: sizes
        for left, right in inputs.items()
        if left.declared.shape is None and (sizes := right.declared.sizes) is not None
    }
    narrowed = replace(user_inputs, dims={**fixed, **user_inputs.dims}, shapes=unranked | user_inputs.shapes)
    for left, right in inputs.items():
        if contradicts(shape := narrowed.shape(left), right.declared.shape):
            raise UsageError(
                f"input '{right.name}' is {right.declared} in B, and cannot be {shape_text(shape or ())}"
            )
    return narrowed


def _in_type_of(value: Value, data: Any) -> Any:
    if value.declared.type not in _FLOATS:
        return data
    with np.errstate(over="ignore"):
        return data.astype(dtype_of(value.declared.type), copy=False)
