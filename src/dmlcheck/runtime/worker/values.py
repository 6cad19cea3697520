"""Runs a session on values of any type.

`run()` cannot take or give the types that NumPy lacks, and silently returns float8 as uint8. Those
go in and out as the memory of an OrtValue.
"""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
import onnxruntime as ort

from .protocol import Packed

_PACKED_TYPES = {
    f"tensor({name})": code
    for code, name in enumerate(
        "bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 "
        "float8e8m0 uint2 int2".split(),
        start=16,
    )
}


def run(session: Any, feeds: dict[str, Any]) -> list[Any]:
    feeds = {name: _ort_value(value) if isinstance(value, Packed) else value for name, value in feeds.items()}
    if not any(output.type in _PACKED_TYPES for output in session.get_outputs()):
        return list(session.run(None, feeds))
    wrapped = {
        name: ort.OrtValue.ortvalue_from_numpy(value) if isinstance(value, np.ndarray) else value
        for name, value in feeds.items()
    }
    return [_unwrap(result) for result in session.run_with_ort_values(None, wrapped)]


def _ort_value(tensor: Packed) -> Any:
    value = ort.OrtValue.ortvalue_from_shape_and_type(tensor.shape, tensor.element)
    if tensor.data:
        ctypes.memmove(value.data_ptr(), tensor.data, min(len(tensor.data), value.tensor_size_in_bytes()))
    return value


def _unwrap(value: Any) -> Any:
    element = _PACKED_TYPES.get(value.data_type())
    if element is None:
        return np.array(value.numpy())
    size = value.tensor_size_in_bytes()
    return Packed(element, value.shape(), ctypes.string_at(value.data_ptr(), size) if size else b"")
