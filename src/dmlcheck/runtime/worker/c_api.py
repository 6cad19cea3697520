"""Calls onnxruntime's C API: its table of functions, their errors, and the lifetime of their objects."""

from __future__ import annotations

import ctypes
import os
import sys
import weakref
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_void_p
from typing import Any

from .backend import native_text
from .protocol import WorkerError

OLDEST = 12  # The minor release. It is also the version of the API.
_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
_PATH = ctypes.c_wchar_p if sys.platform == "win32" else c_char_p
_STATUS = _POINTER = c_void_p

# Slot, result and arguments, as in onnxruntime_c_api.h. Slots never move. Later releases add new ones.
# fmt: off
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "GetErrorCode": (1, c_int, _POINTER),
    "GetErrorMessage": (2, c_char_p, _POINTER),
    "CreateEnv": (3, _STATUS, c_int, c_char_p, _POINTER),
    "DisableTelemetryEvents": (6, _STATUS, _POINTER),
    "CreateSession": (7, _STATUS, _POINTER, _PATH, _POINTER, _POINTER),
    "CreateSessionFromArray": (8, _STATUS, _POINTER, _POINTER, c_size_t, _POINTER, _POINTER),
    "Run": (9, _STATUS, _POINTER, _POINTER, _POINTER, _POINTER, c_size_t, _POINTER, c_size_t, _POINTER),
    "CreateSessionOptions": (10, _STATUS, _POINTER),
    "EnableProfiling": (14, _STATUS, _POINTER, _PATH),
    "DisableMemPattern": (17, _STATUS, _POINTER),
    "DisableCpuMemArena": (19, _STATUS, _POINTER),
    "SetSessionLogSeverityLevel": (22, _STATUS, _POINTER, c_int),
    "SetSessionGraphOptimizationLevel": (23, _STATUS, _POINTER, c_int),
    "SetIntraOpNumThreads": (24, _STATUS, _POINTER, c_int),
    "SessionGetInputCount": (30, _STATUS, _POINTER, _POINTER),
    "SessionGetOutputCount": (31, _STATUS, _POINTER, _POINTER),
    "SessionGetInputTypeInfo": (33, _STATUS, _POINTER, c_size_t, _POINTER),
    "SessionGetInputName": (36, _STATUS, _POINTER, c_size_t, _POINTER, _POINTER),
    "SessionGetOutputName": (37, _STATUS, _POINTER, c_size_t, _POINTER, _POINTER),
    "CreateTensorAsOrtValue": (48, _STATUS, _POINTER, _POINTER, c_size_t, c_int, _POINTER),
    "CreateTensorWithDataAsOrtValue":
        (49, _STATUS, _POINTER, _POINTER, c_size_t, _POINTER, c_size_t, c_int, _POINTER),
    "GetTensorMutableData": (51, _STATUS, _POINTER, _POINTER),
    "FillStringTensor": (52, _STATUS, _POINTER, _POINTER, c_size_t),
    "GetStringTensorDataLength": (53, _STATUS, _POINTER, _POINTER),
    "GetStringTensorContent": (54, _STATUS, _POINTER, _POINTER, c_size_t, _POINTER, c_size_t),
    "CastTypeInfoToTensorInfo": (55, _STATUS, _POINTER, _POINTER),
    "GetTensorElementType": (60, _STATUS, _POINTER, _POINTER),
    "GetDimensionsCount": (61, _STATUS, _POINTER, _POINTER),
    "GetDimensions": (62, _STATUS, _POINTER, _POINTER, c_size_t),
    "GetTensorTypeAndShape": (65, _STATUS, _POINTER, _POINTER),
    "GetValueType": (67, _STATUS, _POINTER, _POINTER),
    "CreateCpuMemoryInfo": (69, _STATUS, c_int, c_int, _POINTER),
    "AllocatorFree": (76, _STATUS, _POINTER, _POINTER),
    "GetAllocatorWithDefaultOptions": (78, _STATUS, _POINTER),
    "GetValue": (80, _STATUS, _POINTER, c_int, _POINTER, _POINTER),
    "GetValueCount": (81, _STATUS, _POINTER, _POINTER),
    "CreateValue": (82, _STATUS, _POINTER, c_size_t, c_int, _POINTER),
    "ReleaseStatus": (93, None, _POINTER),
    "ReleaseSession": (95, None, _POINTER),
    "ReleaseValue": (96, None, _POINTER),
    "ReleaseTypeInfo": (98, None, _POINTER),
    "ReleaseTensorTypeAndShapeInfo": (99, None, _POINTER),
    "ReleaseSessionOptions": (100, None, _POINTER),
    "CastTypeInfoToSequenceTypeInfo": (104, _STATUS, _POINTER, _POINTER),
    "GetSequenceElementType": (107, _STATUS, _POINTER, _POINTER),
    "SessionEndProfiling": (110, _STATUS, _POINTER, _POINTER, _POINTER),
    "GetAvailableProviders": (125, _STATUS, _POINTER, _POINTER),
    "AddSessionConfigEntry": (130, _STATUS, _POINTER, c_char_p, c_char_p),
    "HasValue": (192, _STATUS, _POINTER, _POINTER),
    "GetExecutionProviderApi": (195, _STATUS, c_char_p, c_uint32, _POINTER),
    "SessionOptionsAppendExecutionProvider": (216, _STATUS, _POINTER, c_char_p, _POINTER, _POINTER, c_size_t),
    # From 1.22. The table of an older release ends before these, so its callers check the version.
    "RegisterExecutionProviderLibrary": (301, _STATUS, _POINTER, c_char_p, _PATH),
    "GetEpDevices": (303, _STATUS, _POINTER, _POINTER, _POINTER),
    "SessionOptionsAppendExecutionProvider_V2":
        (304, _STATUS, _POINTER, _POINTER, _POINTER, c_size_t, _POINTER, _POINTER, c_size_t),
    "HardwareDevice_Vendor": (309, c_char_p, _POINTER),
    "EpDevice_EpName": (312, c_char_p, _POINTER),
    "EpDevice_Device": (316, ctypes.POINTER(ctypes.c_char), _POINTER),
}
# OrtDmlApi, a table of its own, as in dml_provider_factory.h.
DIRECTML_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "SessionOptionsAppendExecutionProvider_DML": (0, _STATUS, _POINTER, c_int),
    "SessionOptionsAppendExecutionProvider_DML1": (1, _STATUS, _POINTER, _POINTER, _POINTER),
}
_ERROR_NAMES = dict(enumerate(
    "OK FAIL INVALID_ARGUMENT NO_SUCHFILE NO_MODEL ENGINE_ERROR RUNTIME_EXCEPTION INVALID_PROTOBUF "
    "MODEL_LOADED NOT_IMPLEMENTED INVALID_GRAPH EP_FAIL".split()
))
# fmt: on


class OrtError(Exception):
    """A status that is not success, worded as the Python package words it."""


class Api:
    """The functions of one loaded library. Each is called by its name in the header."""

    def __init__(self, library: ctypes.CDLL) -> None:
        if not hasattr(library, "OrtGetApiBase"):
            raise WorkerError("is a library, but not onnxruntime: it has no OrtGetApiBase")
        library.OrtGetApiBase.restype = c_void_p
        base = library.OrtGetApiBase()
        self.version: str = _function(base, 1, c_char_p)().decode()
        self._table = _function(base, 0, c_void_p, c_uint32)(OLDEST)
        if not self._table:
            raise WorkerError(f"is onnxruntime {self.version}, and dmlcheck needs 1.{OLDEST} or later")
        self._functions: dict[str, Any] = {}
        self.allocator = self.get("GetAllocatorWithDefaultOptions")

    def call(self, name: str, *arguments: Any) -> Any:
        """Raises OrtError where the function returns a status."""
        if name not in self._functions:
            self._functions[name] = self._look_up(name)
        function = self._functions[name]
        result = function(*arguments)
        if result and function.restype is _STATUS:
            code, text = self.call("GetErrorCode", result), native_text(self.call("GetErrorMessage", result))
            self.call("ReleaseStatus", result)
            raise OrtError(f"[ONNXRuntimeError] : {code} : {_ERROR_NAMES.get(code, 'ERROR')} : {text}")
        return result

    def get(self, name: str, *arguments: Any, kind: Any = c_void_p) -> Any:
        """Calls a function that writes its result through its last argument."""
        result = kind()
        self.call(name, *arguments, ctypes.byref(result))
        return result.value

    def get_text(self, name: str, *arguments: Any) -> bytes:
        """Calls a function that takes an allocator, and makes a string with it."""
        address = self.get(name, *arguments, self.allocator)
        text = ctypes.string_at(address)
        self.call("AllocatorFree", self.allocator, address)
        return text

    def own(self, kind: str, address: int | None, *, needs: object = None) -> Handle:
        """The object is released with the handle's last reference. `needs` stays alive until then."""
        handle = Handle(address)
        handle.needs = needs
        weakref.finalize(handle, self.call, f"Release{kind}", address).atexit = False
        return handle

    def _look_up(self, name: str) -> Any:
        if name in DIRECTML_FUNCTIONS:
            return _function(self.get("GetExecutionProviderApi", b"DML", OLDEST), *DIRECTML_FUNCTIONS[name])
        return _function(self._table, *FUNCTIONS[name])


class Handle(c_void_p):
    """An object of the runtime that we have to release."""

    needs: object


def array(kind: Any, items: Any) -> Any:
    return (kind * len(items))(*items)


def native_path(path: str) -> str | bytes:
    """An ORTCHAR_T string."""
    return path if sys.platform == "win32" else os.fsencode(path)


def _function(table: int, slot: int, result: Any, *arguments: Any) -> Any:
    return _PROTOTYPE(result, *arguments)(ctypes.cast(table, ctypes.POINTER(c_void_p))[slot])
