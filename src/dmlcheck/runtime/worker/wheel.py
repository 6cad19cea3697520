"""The back end for the `onnxruntime` Python package.

`run()` cannot take or give the types that NumPy lacks, and silently returns float8 as uint8. Those
go in and out as the memory of an OrtValue.
"""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from .backend import LOG_ERRORS, SessionOptions
from .protocol import Packed

_PACKED_TYPES = {
    f"tensor({name})": code
    for code, name in enumerate(
        "bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 "
        "float8e8m0 uint2 int2".split(),
        start=16,
    )
}


class Wheel:
    """The onnxruntime that this interpreter imports."""

    def __init__(self) -> None:
        ort.disable_telemetry_events()
        # Before 1.23 the constructor ignores enable_fallback, and answers a failure with a CPU session.
        ort.InferenceSession._enable_fallback = property(lambda self: False, lambda self, value: None)
        self.version: str = ort.__version__
        self.providers: list[str] = ort.get_available_providers()
        self.path = str(Path(ort.__file__).parent)

    def plugin_devices(self, provider: str, plugin: str, path: str) -> list[tuple[Any, str]]:
        ort.register_execution_provider_library(plugin, path)
        return [(each, each.device.vendor) for each in ort.get_ep_devices() if each.ep_name == provider]

    def session(self, model: str | bytes, options: SessionOptions) -> WheelSession:
        native = ort.SessionOptions()
        native.log_severity_level = LOG_ERRORS
        native.intra_op_num_threads = options.threads
        native.enable_mem_pattern = native.enable_cpu_mem_arena = False
        native.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
        if options.level is not None:
            native.graph_optimization_level = ort.GraphOptimizationLevel(options.level)
        if options.profile_prefix:
            native.enable_profiling = True
            native.profile_file_prefix = options.profile_prefix
        for key, value in options.config.items():
            native.add_session_config_entry(key, value)
        providers = None if options.plugin_device else [(options.provider, options.provider_options)]
        if options.plugin_device:
            native.add_provider_for_devices([options.plugin_device], options.provider_options)
        session = ort.InferenceSession(model, native, providers=providers, enable_fallback=0)
        if options.provider not in session.get_providers():
            raise RuntimeError(
                f"onnxruntime could not use {options.provider}, and made a CPU session instead"
            )
        return WheelSession(session)


class WheelSession:
    """An InferenceSession that runs on values of any type."""

    def __init__(self, session: Any) -> None:
        self._session = session

    def run(self, feeds: dict[str, Any]) -> list[Any]:
        feeds = {name: _wrap(value) if isinstance(value, Packed) else value for name, value in feeds.items()}
        if not any(output.type in _PACKED_TYPES for output in self._session.get_outputs()):
            return list(self._session.run(None, feeds))
        wrapped = {
            name: ort.OrtValue.ortvalue_from_numpy(value) if isinstance(value, np.ndarray) else value
            for name, value in feeds.items()
        }
        return [_unwrap(result) for result in self._session.run_with_ort_values(None, wrapped)]

    def end_profiling(self) -> str:
        return str(self._session.end_profiling())


def _wrap(tensor: Packed) -> Any:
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
