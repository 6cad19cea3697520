"""The inputs of one run: what the user passed, and generated data for the rest."""

import math
from collections.abc import Mapping, Sequence
from itertools import filterfalse
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from dmlcheck import limits
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.model.dependence import DATA, DEFAULTS, NOTHING, SIZES
from dmlcheck.model.graph import Model, Value
from dmlcheck.model.tensor_info import Shape, TensorInfo, info_of, info_of_data
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.trace.decoders import Decoder
from dmlcheck.trace.dims import Sizes, size_of
from dmlcheck.trace.generate import InputGenerator, IntegerFill, first_setting, uses

_LISTED = 6


class NoInputs(Exception):
    """An input cannot be generated at all."""


class Inputs(NamedTuple):
    """What one run feeds to the model, and where each part came from."""

    feeds: dict[Value, Any]
    generated_bits: int  # Bits of `dependence`.
    generated: frozenset[Value] = frozenset()  # The inputs whose contents we chose.
    user_inputs: UserInputs = UserInputs()
    switches: Mapping[Value, float] = MappingProxyType({})  # What we set so that a certain branch runs.
    room: int = limits.TENSOR_BYTES  # For one result. Above it, smaller sizes are tried first.

    def __str__(self) -> str:
        if not self.feeds:
            return "none"
        name = f"{self.user_inputs.set_name}: " if self.user_inputs.set_name and self.user_inputs.data else ""
        notes = []
        if len(self.generated) == len(self.feeds):
            notes.append("all generated" if len(self.feeds) > 1 else "generated")
        elif generated := self._generated_parts():
            notes.append(f"generated: {_listed(generated)}")
        if self.user_inputs.unused and self.user_inputs.data:
            notes.append(f"not used: {_listed(self.user_inputs.unused)}")
        inputs = _listed([self._describe(value) for value in self.feeds])
        return name + inputs + (f" ({'; '.join(notes)})" if notes else "")

    def _describe(self, value: Value) -> str:
        """Data from --inputs may be private, so only its type and shape are shown."""
        info = info_of_data(self.feeds[value], value.declared.type)
        if info.shape in ((), (1,)) and info.items and value not in self.user_inputs.data:
            return f"{value.name}={info.items[0]:g}"
        return f"{value.name} {info}"

    def _generated_parts(self) -> list[str]:
        return [value.name for value in self.feeds if value in self.generated] + [
            f"the shape of {value.name}"
            for value in self.user_inputs.fills
            if value not in self.generated and TensorInfo(shape=self.user_inputs.shape(value)).sizes is None
        ]


class InputBuilder:
    """Completes the user's inputs with generated ones."""

    def __init__(self, model: Model, infos: TensorInfos, seed: int) -> None:
        self._model, self._infos, self._seed = model, infos, seed
        self._types = {info.name: info.type for info in model.proto.graph.input}

    def shapes(self, user_inputs: UserInputs) -> dict[Value, Shape]:
        shapes: dict[Value, Shape] = {}
        for value in filterfalse(user_inputs.data.__contains__, user_inputs.fed_inputs(self._model)):
            shape = user_inputs.shape(value) if value.declared.is_tensor else self._element(value).shape
            if shape is None:  # The rank is a guess: that of the weights beside it, or 2.
                weights = [
                    self._infos[n.reads[1]].shape for n, i in uses(value) if "Conv" in n.op and n.reads[1:]
                ]
                shape = (None,) * len(next(filter(None, weights), (0, 0)))
            shapes[value] = tuple(f"{value.name}[{i}]" if dim is None else dim for i, dim in enumerate(shape))
        return shapes

    def _element(self, value: Value) -> TensorInfo:
        """The tensor inside a sequence or an optional."""
        declared = self._types[value.name]
        while (kind := declared.WhichOneof("value")) in ("sequence_type", "optional_type"):
            declared = getattr(declared, str(kind)).elem_type
        return info_of(declared)

    def infos(self, user_inputs: UserInputs, sizes: Sizes) -> TensorInfos:
        """What is known of the inputs for these sizes, before any of them is generated."""
        infos = {value: user_inputs.info(value) for value in user_inputs.data}
        for value, shape in self._sized(user_inputs, sizes).items():
            info = TensorInfo(value.declared.type, shape if value.declared.is_tensor else None)
            if value in user_inputs.fills:
                info = info._replace(items=user_inputs.info(value).items)
            elif info.count == 1 and (setting := first_setting(value, self._infos)) is not None:
                info = info._replace(items=(setting,))
            infos[value] = info
        return infos

    def _sized(self, user_inputs: UserInputs, sizes: Sizes) -> dict[Value, tuple[int, ...]]:
        return {
            value: tuple(size_of(dim, sizes) for dim in shape)
            for value, shape in self.shapes(user_inputs).items()
        }

    def build(
        self,
        user_inputs: UserInputs,
        switches: Mapping[Value, float],
        decoder: Decoder,
        sizes: Sizes,
        integer_fill: IntegerFill,
    ) -> Inputs:
        """The `switches` are among the fills of `user_inputs`, though they are ours."""
        shapes = self._sized(user_inputs, sizes)
        known = [
            *shapes.values(),
            *(data.shape for data in user_inputs.data.values() if isinstance(data, np.ndarray)),
        ]
        length = next((shape[1] for shape in known if len(shape) > 1), 1)
        self._refuse_impossible(shapes)
        past = size_of(decoder.pasts[0], sizes) if decoder.pasts else 0
        generator = InputGenerator(self._infos, length, past, integer_fill, np.random.default_rng(self._seed))
        feeds, generated = dict(user_inputs.data), set(switches)
        for value, shape in shapes.items():
            type_ = self._element(value).type or ""
            if value in user_inputs.fills:
                feeds[value] = np.resize(user_inputs.fills[value], shape)
                continue
            generated.add(value)
            try:
                tensors = [generator.generate(value, type_, shape) for _ in range(_tensors_in(value))]
            except MemoryError:
                raise NoInputs(
                    f"there is not enough memory for input '{value.name}', {TensorInfo(type_, shape)}"
                ) from None
            feeds[value] = tensors if len(tensors) > 1 else tensors[0]
        bits = SIZES if sizes else NOTHING
        for value in generated:
            bits |= DATA if value.initializer is None else DEFAULTS
        ordered = {value: feeds[value] for value in self._model.graph.inputs if value in feeds}
        return Inputs(ordered, bits, frozenset(generated), user_inputs, switches)

    def _refuse_impossible(self, shapes: Mapping[Value, tuple[int, ...]]) -> None:
        total = 0
        for value, shape in shapes.items():
            type_ = self._element(value).type
            if not type_ or "(" in type_ or len(shape) > limits.RANK:
                raise NoInputs(f"input '{value.name}' is {value.declared}, which dmlcheck cannot generate")
            total += math.prod(max(size, 1) for size in shape) * _tensors_in(value)
            if total > limits.INPUT_ELEMENTS:
                raise NoInputs(
                    f"input '{value.name}' would be {TensorInfo(type_, shape)}, which takes the inputs "
                    f"above the limit of {limits.INPUT_ELEMENTS:,} elements"
                )


def _listed(words: Sequence[str]) -> str:
    return ", ".join(words[:_LISTED]) + (f", and {len(words) - _LISTED} more" if words[_LISTED:] else "")


def _tensors_in(value: Value) -> int:
    return 3 if "seq(" in (value.declared.type or "") else 1
