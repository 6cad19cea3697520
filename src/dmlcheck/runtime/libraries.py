"""Turns the value of --runtime into the files that a worker loads. It only reads files."""

import os
import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dmlcheck.errors import UsageError
from dmlcheck.runtime.application import DIRECTML, RUNTIME, Application, below, named
from dmlcheck.runtime.binaries import Binary, DamagedBinary, format_version, read_binary, read_shared_object
from dmlcheck.runtime.directml_version import version_problem
from dmlcheck.runtime.providers import DIRECTML as DIRECTML_PROVIDER
from dmlcheck.runtime.worker.protocol import Libraries, LibraryFile

_ON_WINDOWS = sys.platform == "win32"
_SHARED_OBJECT = "libonnxruntime.*dylib" if sys.platform == "darwin" else "libonnxruntime.so*"


def locate(runtime: str) -> Libraries:
    """Raises UsageError."""
    library, application = _find(runtime)
    if _is_dll(library.path) and not _ON_WINDOWS:
        cause = "is a Windows library, and cannot run here; add --static to predict for its release"
        raise refusal(library.path, cause)
    directml = _directml(library, application) if _ON_WINDOWS else None
    return Libraries(_file(library), _file(_read(directml)) if directml else None, str(application.folder))


def declared_version(runtime: str) -> str:
    """The release that the file says it is. Raises UsageError."""
    library, _ = _find(runtime)
    if not library.version:
        raise refusal(
            library.path, "does not say which release it is, and --static cannot load it; pass --ort"
        )
    return format_version(library.version)


def directml_problem(runtime: str) -> str | None:
    """What is wrong with the version of the DirectML.dll that the application gets. Raises UsageError."""
    library, application = _find(runtime)
    uses_directml = any(name.endswith("_DML") for name in library.exports)
    if not uses_directml or not (path := _directml(library, application)):
        return None
    try:
        version = read_binary(path).version
    except DamagedBinary:  # Loading it says so.
        return None
    problem = version and version_problem(version, library.version)
    return f"{path} is {format_version(version)}; {problem}" if problem else None


def describe(environment: Mapping[str, Any], adapter: Mapping[str, Any]) -> dict[str, str]:
    """The files that a worker used, for a report. The adapter knows which DirectML.dll was really loaded."""
    facts = {"runtime": environment["runtime"]} if environment["runtime"] else {}
    chosen = environment["directml"] if DIRECTML_PROVIDER.name in environment["providers"] else None
    if directml := adapter.get(DIRECTML) or chosen:
        facts |= {DIRECTML: directml, "DirectML": format_version(None)}
        with suppress(DamagedBinary):
            facts["DirectML"] = format_version(read_binary(Path(directml)).version)
    return facts


def refusal(path: Path | str, cause: str) -> UsageError:
    return UsageError(f"--runtime: {path} {cause}")


def _find(runtime: str) -> tuple[Binary, Application]:
    path = _system_runtime() if runtime == "system" else Path(runtime).absolute()
    try:
        if not path.exists():
            raise refusal(path, "does not exist")
        if path.is_dir() or path.suffix.lower() == ".exe":
            application = Application(path)
            return _read(_runtime_in(application)), application
        # A file under runtimes/RID/native belongs to the program above, if there is one.
        is_packaged = path.match("runtimes/*/native/*") and named(path.parents[3], "*.exe")
        return _read(path), Application(path.parents[3] if is_packaged else path.parent)
    except OSError as error:
        raise refusal(error.filename or path, f"cannot be read: {error.strerror}") from None


def _directml(library: Binary, application: Application) -> Path | None:
    return application.directml(library) or (_of_windows(DIRECTML) if _ON_WINDOWS else None)


def _system_runtime() -> Path:
    if not _ON_WINDOWS:
        raise UsageError(
            "--runtime system is the onnxruntime.dll of Windows; here, pass the path of a library"
        )
    if path := _of_windows(RUNTIME):
        return path
    raise UsageError(f"--runtime system: this Windows has no {RUNTIME} of its own; pass the path of one")


def _of_windows(name: str) -> Path | None:
    path = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32", name)
    return path if path.is_file() else None


def _runtime_in(application: Application) -> Path:
    folder = application.folder
    shared_object = None if _ON_WINDOWS else _shared_object_in(folder)
    if path := shared_object or application.runtime():
        return path
    if elsewhere := below(folder, RUNTIME) or (None if _ON_WINDOWS else below(folder, _SHARED_OBJECT)):
        raise refusal(
            folder, f"has no onnxruntime library where a program finds it; to test {elsewhere}, pass that"
        )
    hint = "; a program without one gets that of Windows, which is --runtime system" if _ON_WINDOWS else ""
    raise refusal(folder, f"holds no onnxruntime library{hint}")


def _shared_object_in(folder: Path) -> Path | None:
    system = "osx" if sys.platform == "darwin" else "linux"
    machine = "x64" if platform.machine() == "x86_64" else "arm64"
    for place in ("", "lib/", f"runtimes/{system}-{machine}/native/"):
        files = sorted({path.resolve() for path in named(folder, place + _SHARED_OBJECT)})
        if len(files) > 1:
            names = ", ".join(file.name for file in files)
            raise refusal(folder, f"holds several onnxruntime libraries ({names}); pass one of them")
        if files:
            return files[0]
    return None


def _is_dll(path: Path) -> bool:
    return _ON_WINDOWS or path.suffix.lower() == ".dll"


def _read(path: Path) -> Binary:
    try:
        return read_binary(path) if _is_dll(path) else read_shared_object(path)
    except DamagedBinary as damage:
        raise refusal(path, str(damage)) from None


def _file(library: Binary) -> LibraryFile:
    return LibraryFile(str(library.path), library.architecture or None, library.imports)
