"""What the client can ask of the worker: each public method of Sessions is one request."""

from __future__ import annotations

import importlib
import itertools
import json
import mmap
import platform
import sys
import sysconfig
import tempfile
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from . import adapters, process, windows
from .backend import BASIC_OPTIMISATION, CPU, NO_OPTIMISATION, Backend, Session, SessionOptions, minor_release
from .direct3d import Device
from .library import Library
from .protocol import Kept, Libraries, OnDisk, WorkerError, read_array, value_range

_KEEP_ABOVE, _HUGE = 256 * 1024, 16 * 2**20
# Workers share the cores, so a thread that has no work must not keep one busy.
_NO_SPINNING = {"session.intra_op.allow_spinning": "0"}


class Sessions:
    """The worker's state: one provider, its current session, and the large results that stay here."""

    def __init__(self, libraries: Libraries | None) -> None:
        self.run_seconds = 0.0  # Of the last run.
        self._libraries = libraries
        self._backend: Backend
        if libraries:
            self._backend = Library(libraries)
        else:
            from .wheel import Wheel

            self._backend = Wheel()
        self._options = SessionOptions()  # With the provider, and the device that was chosen.
        self._session: Session | None = None
        self._pinned: Session | None = None
        self._saved: dict[int, Session] = {}
        self._profile: tempfile.TemporaryDirectory[str] | None = None
        self._kept: dict[int, np.ndarray[Any, Any]] = {}
        self._keys = itertools.count(time.time_ns())  # A key of a worker that died must not fit this one.

    def environment(self) -> dict[str, Any]:
        backend, files = self._backend, self._libraries
        beside = () if files else Path(backend.path).parent.glob("onnxruntime*.dist-info")
        return {
            "python": platform.python_version(),
            "executable": sys.executable,
            "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
            "interpreter": sysconfig.get_platform(),
            "onnxruntime": backend.version,
            "providers": backend.providers,
            "packages": [folder.name.partition("-")[0].replace("_", "-") for folder in beside],
            "runtime": files and files.runtime.path,
            "directml": files and files.directml and files.directml.path,
        }

    def installation(self) -> dict[str, Any]:
        """What only `doctor` needs, and is slow to find out."""
        from importlib import metadata

        packages = () if self._libraries else metadata.distributions()
        found = {str(package.metadata["Name"]): package.version for package in packages}
        runtimes = {name: found[name] for name in found if name.lower().startswith("onnxruntime")}
        return {"distributions": runtimes, "adapters": windows.adapters()}

    def use_provider(
        self, name: str, plugin: str | None, by_adapter: bool, device_id: int | str | None
    ) -> Any:
        """`device_id` is an index or a value of --adapter. Returns what is known of the adapter."""
        backend, self._options = self._backend, SessionOptions(name)
        if name in backend.providers:
            return self._use_adapter(adapters.choose(device_id)) if by_adapter else {}
        if self._libraries and not plugin:
            remedy = "take the library from the NuGet package Microsoft.ML.OnnxRuntime.DirectML"
            raise WorkerError(f"{backend.path} is built without DirectML; {remedy}", "not-built-in")
        if not plugin or not find_spec(plugin):  # Asking for it anyway would only warn, and run on the CPU.
            raise WorkerError(
                f"onnxruntime {backend.version} in {sys.executable} has no {name}", "not-installed"
            )
        devices = backend.plugin_devices(name, plugin, importlib.import_module(plugin).get_library_path())
        listed = [{"device_id": index, "name": vendor} for index, (_, vendor) in enumerate(devices)]
        adapter = adapters.choose(device_id, listed)
        self._options = replace(self._options, plugin_device=devices[adapter["device_id"]][0])
        return adapter

    def create(
        self,
        model: str | list[Any],
        optimise: bool,
        device_only: bool,
        threads: int,
        config: dict[str, str],
        options: dict[str, str],
    ) -> None:
        """Replaces the current session. `model` is a path, or pieces: bytes and spans of files."""
        self.release()
        if device_only and minor_release(self._backend.version) >= 16:
            config = {**config, "session.disable_cpu_ep_fallback": "1"}
        elif device_only:  # Older releases ignore that entry, so read the placement from a profile.
            self._profile = tempfile.TemporaryDirectory(prefix="dmlcheck-")
        chosen = replace(
            self._options,
            provider_options={**self._options.provider_options, **options},
            level=None if optimise else NO_OPTIMISATION,
            threads=threads,
            config={**_NO_SPINNING, **config},
            profile_prefix=str(Path(self._profile.name, "profile")) if self._profile else None,
        )
        self._session = self._backend.session(_source(model), chosen)

    def load(self, model: str | list[Any], optimise: bool) -> None:
        """Makes a CPU session and drops it. Only the optimisations that every provider gets are tried."""
        self.release()
        level = BASIC_OPTIMISATION if optimise else NO_OPTIMISATION
        config = {"session.disable_prepacking": "1"}  # External data stays on disk.
        self._backend.session(_source(model), SessionOptions(level=level, config=config))

    def run(
        self, feeds: list[tuple[str, Any]], keep: bool, pinned: bool = False, slot: int | None = None
    ) -> list[Any]:
        """Runs the current session, the pinned one, or the one that was saved in `slot`."""
        session = self._pinned if pinned else self._session if slot is None else self._saved[slot]
        assert session
        values = {name: self._feed(value) for name, value in feeds}
        start = time.perf_counter()
        results = session.run(values)
        self.run_seconds = time.perf_counter() - start
        if self._profile and not pinned:
            events = json.loads(Path(session.end_profiling()).read_bytes().decode(errors="replace"))
            self._profile.cleanup()
            self._profile = None
            used = {event["args"].get("provider") for event in events if event.get("cat") == "Node"}
            if CPU in used or self._options.provider not in used:
                raise WorkerError("onnxruntime ran it on the CPU instead", "on-cpu")
        return [self._keep(result) for result in results] if keep else results

    def pin(self) -> dict[str, str | None]:
        """Keeps the current session, and so the device, alive. Returns the libraries that it loaded."""
        self._pinned = self._session
        return {"DirectML.dll": windows.loaded_library("DirectML.dll")}

    def save(self, slot: int) -> None:
        """Keeps the current session for later runs, in place of the one that the slot had."""
        assert self._session
        self._saved[slot] = self._session
        if self._kept:
            process.return_freed_memory()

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

    def _use_adapter(self, adapter: dict[str, Any]) -> dict[str, Any]:
        """The runtime opens a GPU by its index. For WARP or an NPU we make the device, and hand it over."""
        if adapter["kind"] == "gpu":
            if isinstance(self._backend, Library):
                self._backend.load_directml()
            self._options = replace(self._options, provider_options={"device_id": str(adapter["device_id"])})
        else:
            if not isinstance(self._backend, Library):  # Python has no way to hand a device over.
                self._backend = Library.of_wheel(self._backend.path)
            self._backend.device = Device(adapter, self._backend.load_directml())
        return adapter

    def _feed(self, value: Any) -> Any:
        if isinstance(value, OnDisk):
            with Path(value.path).open("rb") as file:
                file.seek(value.offset)
                return read_array(file, value.dtype, value.shape)
        return self._kept[value.key] if isinstance(value, Kept) else value

    def _keep(self, value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.nbytes <= _KEEP_ABOVE or value.dtype.kind == "O":
            return value
        if value.nbytes > _HUGE:
            process.return_freed_memory()
        key = next(self._keys)
        self._kept[key] = value
        return Kept(key, value.dtype.str, list(value.shape), list(value_range(value) or ()) or None)


def _source(model: str | list[Any]) -> str | bytes:
    return model if isinstance(model, str) else b"".join(map(_piece, model))


def _piece(piece: bytes | list[Any]) -> bytes | memoryview:
    if isinstance(piece, bytes):
        return piece
    path, offset, length = piece
    with Path(path).open("rb") as file:  # Mapped, to save a copy of the weights.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if length else b""
    return memoryview(content)[offset : offset + length]
