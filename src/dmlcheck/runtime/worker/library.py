"""The back end for an onnxruntime library, such as an application's own, through the C API."""

from __future__ import annotations

import ctypes
import os
import sys
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Iterator

from . import loader, windows
from .backend import CPU, DIRECTML, LOG_ERRORS, SessionOptions, minor_release, native_text
from .c_api import Api, Handle, OrtError, array, native_path
from .c_values import Values, unsupported
from .direct3d import Device
from .protocol import Libraries, LibraryFile, WorkerError

_LOG_WARNINGS = 2
# SequenceEmpty at opset 11, as a serialized model. `%c` is the element type.
_EMPTY_SEQUENCE = (
    b"\x08\x07"  # ir_version
    b':*\n \x12\x01y"\rSequenceEmpty*\x0c\n\x05dtype\x18%c\xa0\x01\x02\x12\x01gb\x03\n\x01y'  # graph
    b"B\x02\x10\x0b"  # opset_import
)


class Library:
    """One onnxruntime library, and the DirectML.dll that goes with it."""

    def __init__(self, files: Libraries) -> None:
        if sys.platform == "win32":  # An application finds DLLs in its own folder.
            for folder in {files.folder, str(Path(files.runtime.path).parent)}:
                os.add_dll_directory(folder)
        self.api = api = Api(loader.load(files.runtime))
        self.version, self.path = api.version, files.runtime.path
        self.values = Values(api)
        self.device: Device | None = None  # One that we made. Without it, the runtime makes its own.
        self._directml = files.directml
        self._environment = api.get("CreateEnv", _LOG_WARNINGS, b"dmlcheck")
        api.call("DisableTelemetryEvents", self._environment)
        names, count = ctypes.POINTER(c_char_p)(), c_int()
        api.call("GetAvailableProviders", ctypes.byref(names), ctypes.byref(count))
        self.providers = [name.decode() for name in names[: count.value]]

    @classmethod
    def of_wheel(cls, package: str) -> Library:
        """The DLLs in the folder of the Python package."""
        runtime, directml = (Path(package, "capi", name) for name in ("onnxruntime.dll", "DirectML.dll"))
        if not runtime.is_file():
            text = "this adapter needs the onnxruntime.dll that the Python package has from 1.19"
            raise WorkerError(f"{text}; upgrade the package, or pass --runtime", "no-library")
        beside = LibraryFile(str(directml)) if directml.is_file() else None
        return cls(Libraries(LibraryFile(str(runtime)), beside, str(runtime.parent)))

    def load_directml(self) -> str:
        """Returns its path. The runtime asks for it by name, and then gets the copy that is loaded."""
        if loaded := windows.loaded_library("DirectML.dll"):
            return loaded
        if not self._directml:  # The runtime would crash.
            raise WorkerError(f"there is no DirectML.dll for {self.path}; put one beside it", "no-library")
        try:
            loader.load(self._directml)
        except WorkerError as error:
            raise WorkerError(f"{self._directml.path} {error}", "no-library") from None
        return self._directml.path

    def plugin_devices(self, provider: str, plugin: str, path: str) -> list[tuple[Any, str]]:
        call = self.api.call
        if minor_release(self.version) < 22:
            raise WorkerError(f"onnxruntime {self.version} cannot load plugins")
        call("RegisterExecutionProviderLibrary", self._environment, plugin.encode(), native_path(path))
        devices, count = ctypes.POINTER(c_void_p)(), c_size_t()
        call("GetEpDevices", self._environment, ctypes.byref(devices), ctypes.byref(count))
        return [
            (device, native_text(call("HardwareDevice_Vendor", call("EpDevice_Device", device))))
            for device in devices[: count.value]
            if call("EpDevice_EpName", device) == provider.encode()
        ]

    def session(self, model: str | bytes, options: SessionOptions) -> LibrarySession:
        api = self.api
        native = api.own("SessionOptions", api.get("CreateSessionOptions"))
        api.call("SetSessionLogSeverityLevel", native, LOG_ERRORS)
        api.call("SetIntraOpNumThreads", native, options.threads)
        api.call("DisableMemPattern", native)
        api.call("DisableCpuMemArena", native)
        if options.level is not None:
            api.call("SetSessionGraphOptimizationLevel", native, options.level)
        if options.profile_prefix:
            api.call("EnableProfiling", native, native_path(options.profile_prefix))
        for key, value in options.config.items():
            api.call("AddSessionConfigEntry", native, key.encode(), value.encode())
        if options.provider != CPU:  # Last, because DirectML reads some entries at once.
            self._append_provider(native, options)
        with self.watching_device():
            if isinstance(model, str):
                address = api.get("CreateSession", self._environment, native_path(model), native)
            else:
                address = api.get("CreateSessionFromArray", self._environment, model, len(model), native)
        return LibrarySession(self, api.own("Session", address))

    @contextmanager
    def watching_device(self) -> Iterator[None]:
        """Adds to an error that our device was removed, which the runtime does not always say."""
        try:
            yield
        except OrtError as error:
            if self.device and (reason := self.device.removed()):
                raise OrtError(f"{error}; {reason}") from None
            raise

    def _append_provider(self, native: Handle, options: SessionOptions) -> None:
        call, given = self.api.call, options.provider_options
        keys, values = (array(c_char_p, [text.encode() for text in part]) for part in (given, given.values()))
        pairs = keys, values, len(given)
        if options.plugin_device:
            devices = array(c_void_p, [options.plugin_device])
            call("SessionOptionsAppendExecutionProvider_V2", native, self._environment, devices, 1, *pairs)
        elif options.provider != DIRECTML:
            name = options.provider.replace("ExecutionProvider", "").replace("WebGpu", "WebGPU")
            call("SessionOptionsAppendExecutionProvider", native, name.encode(), *pairs)
        elif set(given) == {"device_id"}:  # The call that applications make.
            call("SessionOptionsAppendExecutionProvider_DML", native, int(given["device_id"]))
        elif self.device and not given:
            call(
                "SessionOptionsAppendExecutionProvider_DML1", native, self.device.directml, self.device.queue
            )
        elif not self.device and minor_release(self.version) >= 17:
            call("SessionOptionsAppendExecutionProvider", native, b"DML", *pairs)
        else:
            raise WorkerError(f"DirectML takes no options here, so it cannot take {', '.join(given)}")


class LibrarySession:
    """An OrtSession."""

    def __init__(self, library: Library, handle: Handle) -> None:
        self._library, self._api, self._handle = library, library.api, handle
        self._outputs = self._names("Output")

    def run(self, feeds: dict[str, Any]) -> list[Any]:
        try:  # An optional input that is empty is left out.
            inputs = {name: self._input(name, value) for name, value in feeds.items() if value is not None}
        except OrtError as error:
            raise unsupported(f"an input ({error})") from None
        with self._library.watching_device():
            results = self._run(inputs)
        try:  # Each is released as soon as it is copied.
            return [self._library.values.from_runtime(results.pop(0)) for _ in self._outputs]
        except OrtError as error:
            raise unsupported(f"an output ({error})") from None

    def end_profiling(self) -> str:
        return native_text(self._api.get_text("SessionEndProfiling", self._handle))

    def _run(self, inputs: dict[str, Handle]) -> list[Handle]:
        names = array(c_char_p, [name.encode() for name in inputs])
        fed = names, array(c_void_p, inputs.values()), len(inputs)
        results = (c_void_p * len(self._outputs))()
        self._api.call("Run", self._handle, None, *fed, array(c_char_p, self._outputs), len(results), results)
        # An output may be the memory of an input.
        return [self._api.own("Value", address, needs=inputs) for address in results]

    def _names(self, side: str) -> list[bytes]:
        count = self._api.get(f"SessionGet{side}Count", self._handle, kind=c_size_t)
        return [self._api.get_text(f"SessionGet{side}Name", self._handle, index) for index in range(count)]

    def _input(self, name: str, value: Any) -> Handle:
        if isinstance(value, list) and not value:
            return self._empty_sequence(self._names("Input").index(name.encode()))
        return self._library.values.to_runtime(value)

    def _empty_sequence(self, index: int) -> Handle:
        """The API cannot make one, so a model makes it."""
        api = self._api
        declared = api.own("TypeInfo", api.get("SessionGetInputTypeInfo", self._handle, index))
        if not (sequence := api.get("CastTypeInfoToSequenceTypeInfo", declared)):
            raise unsupported("an empty sequence in an optional")
        item = api.own("TypeInfo", api.get("GetSequenceElementType", sequence))
        if not (tensor := api.get("CastTypeInfoToTensorInfo", item)):
            raise unsupported("an empty sequence of maps")
        model = _EMPTY_SEQUENCE % api.get("GetTensorElementType", tensor, kind=c_int)
        return self._library.session(model, SessionOptions())._run({})[0]
