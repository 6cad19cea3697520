"""What the client can ask of the worker: each public method of Sessions is one request."""

from __future__ import annotations

import importlib
import itertools
import json
import locale
import mmap
import platform
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from . import values, windows
from .protocol import ErrorCode, Kept, OnDisk, WorkerError, read_array, value_range

CPU = "CPUExecutionProvider"
_RUNTIME_SAYS_ON_CPU = "fallback to CPU EP has been explicitly disabled"
_KEEP_ABOVE = 256 * 1024


class Sessions:
    """The worker's state: one provider, its current session, and the large results that stay here."""

    def __init__(self) -> None:
        ort.disable_telemetry_events()
        # Before 1.23 the constructor ignores enable_fallback, and answers a failure with a CPU session.
        ort.InferenceSession._enable_fallback = property(lambda self: False, lambda self, value: None)
        self._version = tuple(int(part) for part in ort.__version__.split(".")[:2])
        self._provider = CPU
        self._options: dict[str, str] = {}
        self._plugin_devices: list[Any] = []
        self._session: Any = None
        self._pinned: Any = None
        self._profile: tempfile.TemporaryDirectory[str] | None = None
        self._kept: dict[int, np.ndarray[Any, Any]] = {}
        self._keys = itertools.count(time.time_ns())  # A key of a worker that died must not fit this one.

    def environment(self) -> dict[str, Any]:
        beside = Path(ort.__file__).parent.parent.glob("onnxruntime*.dist-info")
        return {
            "python": platform.python_version(),
            "executable": sys.executable,
            "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
            "onnxruntime": ort.__version__,
            "providers": ort.get_available_providers(),
            "packages": [folder.name.partition("-")[0].replace("_", "-") for folder in beside],
        }

    def installation(self) -> dict[str, Any]:
        """What only `doctor` needs, and is slow to find out."""
        from importlib import metadata

        found = {str(package.metadata["Name"]): package.version for package in metadata.distributions()}
        runtimes = {name: found[name] for name in found if name.lower().startswith("onnxruntime")}
        return {"distributions": runtimes, "adapters": windows.adapters()}

    def use_provider(self, name: str, plugin: str | None, by_adapter: bool, device_id: int | None) -> Any:
        """Returns what is known of the adapter."""
        self._provider = name
        if name in ort.get_available_providers():
            if not by_adapter:
                return {}
            adapter = _choose_adapter(name, device_id)
            self._options = {"device_id": str(adapter["device_id"])}
            return adapter
        if not plugin or not find_spec(plugin):  # Asking for it anyway would only warn, and run on the CPU.
            raise WorkerError(
                f"onnxruntime {ort.__version__} in {sys.executable} has no {name}", "not-installed"
            )
        ort.register_execution_provider_library(plugin, importlib.import_module(plugin).get_library_path())
        devices = [device for device in ort.get_ep_devices() if device.ep_name == name]
        if (device_id or 0) >= len(devices):
            raise RuntimeError(f"there is no device {device_id or 0}; {name} has {len(devices)}")
        self._plugin_devices = [devices[device_id or 0]]
        return {"device_id": device_id or 0, "name": self._plugin_devices[0].device.vendor}

    def create(
        self,
        model: str | list[Any],
        optimise: bool,
        device_only: bool,
        threads: int,
        config: dict[str, str],
        options: dict[str, str],
        basic_only: bool = False,
    ) -> None:
        """Replaces the current session. `model` is a path, or pieces: bytes and spans of files."""
        self.release()
        settings = ort.SessionOptions()
        settings.log_severity_level = 3
        settings.intra_op_num_threads = threads
        settings.enable_mem_pattern = settings.enable_cpu_mem_arena = False
        settings.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
        if not optimise:
            settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        elif basic_only:
            settings.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
        if device_only and self._version >= (1, 16):
            config = {**config, "session.disable_cpu_ep_fallback": "1"}
        elif device_only:  # Older releases ignore that entry, so read the placement from a profile.
            self._profile = tempfile.TemporaryDirectory(prefix="dmlcheck-")
            settings.enable_profiling = True
            settings.profile_file_prefix = str(Path(self._profile.name, "profile"))
        for key, value in config.items():
            settings.add_session_config_entry(key, value)

        options = {**self._options, **options}
        providers = None if self._plugin_devices else [(self._provider, options)]
        if self._plugin_devices:
            settings.add_provider_for_devices(self._plugin_devices, options)
        source = model if isinstance(model, str) else b"".join(map(_piece, model))
        session = ort.InferenceSession(source, settings, providers=providers, enable_fallback=0)
        if self._provider not in session.get_providers():
            raise RuntimeError(f"onnxruntime could not use {self._provider}, and made a CPU session instead")
        self._session = session

    def load(self, model: str | list[Any], optimise: bool) -> None:
        """Makes a CPU session and drops it. Only the optimisations that every provider gets are tried."""
        config = {"session.disable_prepacking": "1"}  # External data stays on disk.
        self.create(model, optimise, False, 1, config, {}, basic_only=True)
        self.release()

    def run(self, feeds: list[tuple[str, Any]], keep: bool) -> list[Any]:
        results = values.run(self._session, {name: self._feed(value) for name, value in feeds})
        if self._profile:
            events = json.loads(Path(self._session.end_profiling()).read_bytes().decode(errors="replace"))
            self._profile.cleanup()
            self._profile = None
            used = {event["args"].get("provider") for event in events if event.get("cat") == "Node"}
            if CPU in used or self._provider not in used:
                raise WorkerError("onnxruntime ran it on the CPU instead", "on-cpu")
        return [self._keep(result) for result in results] if keep else results

    def pin(self) -> dict[str, str | None]:
        """Keeps the current session, and so the device, alive. Returns the libraries that it loaded."""
        self._pinned = self._session
        return {"DirectML.dll": windows.loaded_library("DirectML.dll")}

    def release(self) -> None:
        self._session = None
        if self._profile:
            self._profile.cleanup()
            self._profile = None

    def fetch(self, key: int) -> np.ndarray[Any, Any]:
        return self._kept[key]

    def drop(self, keys: list[int]) -> None:
        for key in keys:
            self._kept.pop(key, None)

    def _feed(self, value: Any) -> Any:
        if isinstance(value, OnDisk):
            with Path(value.path).open("rb") as file:
                file.seek(value.offset)
                return read_array(file, value.dtype, value.shape)
        return self._kept[value.key] if isinstance(value, Kept) else value

    def _keep(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.nbytes <= _KEEP_ABOVE or value.dtype.kind == "O":
            return value
        key = next(self._keys)
        self._kept[key] = value
        return Kept(key, value.dtype.str, list(value.shape), list(value_range(value) or ()) or None)


def describe_error(error: Exception) -> tuple[str, ErrorCode]:
    """The arguments of the WorkerError that the client raises."""
    text = str(error).strip() or type(error).__name__
    if isinstance(error, UnicodeDecodeError):
        # Windows wrote the message in its own language and code page. The bytes are all still there.
        code_page = "mbcs" if sys.platform == "win32" else locale.getpreferredencoding(False)
        text = bytes(error.object).decode(code_page, errors="replace").strip()
    if isinstance(error, WorkerError):
        return text, error.code
    if isinstance(error, MemoryError):
        return text, "no-memory"
    return text, "on-cpu" if _RUNTIME_SAYS_ON_CPU in text else "failed"


def _piece(piece: bytes | list[Any]) -> bytes | memoryview:
    if isinstance(piece, bytes):
        return piece
    path, offset, length = piece
    with Path(path).open("rb") as file:  # Mapped, to save a copy of the weights.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if length else b""
    return memoryview(content)[offset : offset + length]


def _choose_adapter(provider: str, device_id: int | None) -> dict[str, Any]:
    """Without `device_id`: the one that an application gets by default, the fastest GPU."""
    adapters = {adapter["device_id"]: adapter for adapter in windows.adapters()}
    if device_id is None:
        devices = [d for d in getattr(ort, "get_ep_devices", list)() if d.ep_name == provider]
        devices.sort(key=lambda device: int(device.device.metadata.get("DxgiHighPerformanceIndex", 99)))
        ranked = [
            int(device.ep_options["device_id"]) for device in devices if "device_id" in device.ep_options
        ]
        hardware = [adapter for adapter in adapters.values() if not adapter["software"]]
        ranked += [adapter["device_id"] for adapter in sorted(hardware, key=lambda a: -a["memory"])]
        if adapters and not ranked:
            raise RuntimeError("this machine has no GPU, and DirectML refuses software adapters")
        device_id = ranked[0] if ranked else 0
    elif adapters and device_id not in adapters:
        known = ", ".join(f"{index} is {adapter['name']}" for index, adapter in adapters.items())
        raise RuntimeError(f"there is no adapter {device_id}; {known}")
    return adapters.get(device_id, {"device_id": device_id})
