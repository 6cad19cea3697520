"""Loads a library by its full path, and says why if the system refuses."""

from __future__ import annotations

import ctypes
import sysconfig

from .protocol import LibraryFile, WorkerError

_ARCHITECTURES = {
    "x64": ("amd64", "x86_64"),
    "arm64": ("arm64", "aarch64"),
    "x86": ("win32", "i686"),
}


def load(file: LibraryFile) -> ctypes.CDLL:
    """The text of its WorkerError follows the name of the file."""
    try:
        return _open(file.path)
    except OSError as error:
        raise WorkerError(_refusal(file, error)) from None


def _open(path: str) -> ctypes.CDLL:
    library: ctypes.CDLL = getattr(ctypes, "WinDLL", ctypes.CDLL)(path)
    return library


def _refusal(file: LibraryFile, error: OSError) -> str:
    platform = sysconfig.get_platform()  # The interpreter's. `platform.machine()` can be the CPU's.
    ours = next((name for name, endings in _ARCHITECTURES.items() if platform.endswith(endings)), None)
    if ours and file.architecture not in (ours, None):
        return (
            f"is for {file.architecture}, and this Python is for {ours}; "
            f"pass --python with a Python for {file.architecture} that has NumPy"
        )
    if isinstance(error, FileNotFoundError):  # Windows does not say which DLL it missed.
        missing = [name for name in file.imports if not _is_found(name)]
        is_visual_c = any(name.lower().startswith(("msvcp", "vcruntime")) for name in missing)
        remedy = (
            "install the Microsoft Visual C++ Redistributable" if is_visual_c else "put it beside the library"
        )
        return f"needs {' and '.join(missing) or 'a DLL'}, which Windows did not find; {remedy}"
    return f"cannot be loaded: {str(error).replace(f'{file.path}: ', '')}"


def _is_found(name: str) -> bool:
    try:
        _open(name)
    except FileNotFoundError:
        return False
    except OSError:
        pass  # It is there, and something else is wrong with it.
    return True
