"""The values of a trace. Their data may be in this process, on disk, or in the CPU worker."""

import math
import weakref
from collections import ChainMap
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from onnx import TensorProto, numpy_helper

from dmlcheck.model.graph import Value
from dmlcheck.model.tensor_info import (
    ELEMENT_CODES,
    ELEMENT_OF_DTYPE,
    TensorInfo,
    dtype_of,
    element_name,
    info_of_data,
    is_native,
)
from dmlcheck.model.weights import Array, Weights
from dmlcheck.runtime.runner import Runner
from dmlcheck.runtime.worker.protocol import Kept, OnDisk, Packed, value_range

_FLOATS = frozenset(name for name in ELEMENT_CODES if "float" in name or name == "double")
_SCANNED_AT_ONCE = 2**20  # Elements of a weight.

Range = tuple[float, float] | None  # As `TensorInfo.range`.


def to_wire(data: Any) -> Any:
    if isinstance(data, np.ndarray) and not is_native(data.dtype):
        tensor = numpy_helper.from_array(data)
        return Packed(tensor.data_type, list(data.shape), tensor.raw_data)
    return data


def from_wire(data: Any) -> Any:
    if isinstance(data, Packed):
        return numpy_helper.to_array(TensorProto(data_type=data.element, dims=data.shape, raw_data=data.data))
    return data


class TracedTensor:
    """A value's type, shape and range, with data that is loaded on demand. It may also be a sequence."""

    def __init__(
        self, info: TensorInfo, load: Callable[[], Any], handle: Kept | OnDisk | None = None
    ) -> None:
        self.info, self._load, self._handle = info, load, handle

    @classmethod
    def of(cls, data: Any, known_type: str | None = None) -> Self:
        info = info_of_data(data, known_type)
        return cls(info if info.shape is None else info._replace(range=value_range(data)), lambda: data)

    @classmethod
    def of_result(cls, result: Any, known_type: str | None, cpu: Runner) -> Self:
        if not isinstance(result, Kept):
            return cls.of(from_wire(result), known_type)
        extent = (result.range[0], result.range[1]) if result.range else None
        info = TensorInfo(ELEMENT_OF_DTYPE[np.dtype(result.dtype)], tuple(result.shape), None, extent)
        if known_type and "(" in known_type:
            info = TensorInfo(known_type)
        tensor = cls(info, lambda: cpu.fetch(result.key), result)
        weakref.finalize(tensor, cpu.worker.dropped.append, result.key)
        return tensor

    @classmethod
    def of_initializer(cls, tensor: TensorProto, info: TensorInfo, weights: Weights) -> Self:
        span, dtype = weights.raw_span(tensor), dtype_of(element_name(tensor.data_type) or "")
        on_disk = span and is_native(dtype) and dtype.kind != "O"
        handle = OnDisk(dtype.str, list(tensor.dims), span.path, span.offset) if span and on_disk else None
        extent = value_range(np.array(info.numbers or ()))
        return cls(
            TensorInfo(info.type, tuple(tensor.dims), info.items, extent),
            lambda: weights.array(tensor),
            handle,
        )

    @cached_property
    def data(self) -> Any:
        """An array; a list for a sequence, a dict for a map, None for an empty optional."""
        return self._load()

    @property
    def array(self) -> Array:
        return np.asarray(self.data)

    @property
    def is_in_worker(self) -> bool:
        return isinstance(self._handle, Kept)

    @property
    def for_cpu(self) -> Any:
        return self._handle or to_wire(self.data)

    @property
    def for_device(self) -> Any:
        return self._handle if isinstance(self._handle, OnDisk) else to_wire(self.data)


Tensors = dict[Value, TracedTensor]
Scope = ChainMap[Value, TracedTensor]


def float_range(tensor: TracedTensor) -> Range:
    """None for what cannot hold NaN or infinity."""
    if tensor.info.type not in _FLOATS:
        return None
    return tensor.info.range or value_range(tensor.array.astype(np.float32))  # As for bfloat16.


def weight_range(value: Value, weights: Weights) -> Range:
    """Reads a weight on disk in parts, since it may be larger than the memory."""
    tensor, type_ = value.initializer, value.stored.type
    if tensor is None or type_ not in _FLOATS or not (count := math.prod(tensor.dims)):
        return None
    span, dtype = weights.raw_span(tensor), dtype_of(type_)
    wide = np.float64 if type_ == "double" else np.float32  # NumPy is slow in float16.
    if not span or not is_native(dtype):
        return value_range(weights.array(tensor).astype(wide))
    parts = (
        np.fromfile(
            span.path, dtype, min(_SCANNED_AT_ONCE, count - at), offset=span.offset + at * dtype.itemsize
        )
        for at in range(0, count, _SCANNED_AT_ONCE)
    )
    return value_range(np.array([value_range(part.astype(wide, copy=False)) for part in parts]))
