"""Converts between our values and the OrtValues of the C API."""

from __future__ import annotations

import ctypes
import math
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any

import numpy as np

from .c_api import Api, Handle, array
from .protocol import Packed, WorkerError

_TENSOR, _SEQUENCE, _MAP = 1, 2, 3  # Values of ONNXType.
_STRING = 8
_DTYPES = dict(enumerate(map(np.dtype, "f4 u1 i1 u2 i2 i4 i8 O ? f2 f8 u4 u8 c8 c16".split()), start=1))
_ELEMENTS = {dtype: element for element, dtype in _DTYPES.items()}
# bfloat16, four float8 types, uint4, int4 and float4. The C API and ONNX disagree on all later numbers.
_PACKED_BITS = dict(enumerate((16, 8, 8, 8, 8, 4, 4, 4), start=16))


def unsupported(what: str) -> WorkerError:
    return WorkerError(f"dmlcheck cannot pass {what} through onnxruntime's C API", "unsupported-value")


class Values:
    """The conversions, for one library."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._cpu_memory = api.get("CreateCpuMemoryInfo", 0, 0)

    def to_runtime(self, value: Any) -> Handle:
        """A numeric tensor is not copied. A sequence must not be empty."""
        if isinstance(value, list):
            items = [self.to_runtime(item) for item in value]
            address = self._api.get("CreateValue", array(c_void_p, items), len(items), _SEQUENCE)
            return self._api.own("Value", address, needs=items)
        if isinstance(value, Packed):
            if value.element not in _PACKED_BITS:
                raise unsupported(f"a tensor of element type {value.element}")
            return self._tensor(value.element, value.shape, np.frombuffer(value.data, np.uint8))
        if not isinstance(value, np.ndarray):
            raise unsupported("a map")
        if value.dtype.kind == "O":
            return self._strings(value)
        return self._tensor(_ELEMENTS[value.dtype], value.shape, np.ascontiguousarray(value))

    def from_runtime(self, value: Handle) -> Any:
        """A copy, in the form that the Python package gives."""
        if not self._api.get("HasValue", value, kind=c_int):
            return None
        kind = self._api.get("GetValueType", value, kind=c_int)
        if kind == _TENSOR:
            return self._read_tensor(value)
        if kind == _SEQUENCE:
            return [self._item(value, i) for i in range(self._api.get("GetValueCount", value, kind=c_size_t))]
        if kind == _MAP:
            return dict(zip(self._item(value, 0).tolist(), self._item(value, 1).tolist()))
        raise unsupported("a sparse or opaque value")

    def _tensor(self, element: int, shape: Any, data: np.ndarray[Any, Any]) -> Handle:
        memory = self._cpu_memory, data.ctypes.data, data.nbytes
        sizes = array(c_int64, shape), len(shape)
        address = self._api.get("CreateTensorWithDataAsOrtValue", *memory, *sizes, element)
        return self._api.own("Value", address, needs=data)

    def _strings(self, value: np.ndarray[Any, Any]) -> Handle:
        api, texts = self._api, [text.encode() for text in value.flat]
        if any(b"\0" in text for text in texts):
            raise unsupported("a string that holds a zero byte")
        sizes = array(c_int64, value.shape), value.ndim
        tensor = api.own("Value", api.get("CreateTensorAsOrtValue", api.allocator, *sizes, _STRING))
        api.call("FillStringTensor", tensor, array(c_char_p, texts), len(texts))
        return tensor

    def _item(self, container: Handle, index: int) -> Any:
        api = self._api
        return self.from_runtime(api.own("Value", api.get("GetValue", container, index, api.allocator)))

    def _read_tensor(self, value: Handle) -> Any:
        api = self._api
        info = api.own("TensorTypeAndShapeInfo", api.get("GetTensorTypeAndShape", value))
        element = api.get("GetTensorElementType", info, kind=c_int)
        sizes = (c_int64 * api.get("GetDimensionsCount", info, kind=c_size_t))()
        api.call("GetDimensions", info, sizes, len(sizes))
        shape = list(sizes)
        if element == _STRING:
            return np.array(self._read_strings(value, math.prod(shape)), object).reshape(shape)
        if element in _DTYPES:
            return self._copy(value, np.empty(shape, _DTYPES[element]))
        if element in _PACKED_BITS:
            size = (math.prod(shape) * _PACKED_BITS[element] + 7) // 8
            return Packed(element, shape, self._copy(value, np.empty(size, np.uint8)).tobytes())
        raise unsupported("a 2-bit or float8e8m0 tensor")

    def _copy(self, value: Handle, into: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        if into.size:  # An empty tensor has no memory.
            ctypes.memmove(into.ctypes.data, self._api.get("GetTensorMutableData", value), into.nbytes)
        return into

    def _read_strings(self, value: Handle, count: int) -> list[str]:
        length = self._api.get("GetStringTensorDataLength", value, kind=c_size_t)
        buffer, starts = ctypes.create_string_buffer(length), (c_size_t * count)()
        self._api.call("GetStringTensorContent", value, buffer, length, starts, count)
        content = buffer.raw
        return [content[start:end].decode() for start, end in zip(starts, [*starts[1:], length])]
