"""What the requests in `sessions.py` need from a way to reach onnxruntime.

There are two ways: the Python package (`wheel.py`), and any library through its C API (`library.py`).
"""

from __future__ import annotations

import locale
import sys
from dataclasses import dataclass, field
from typing import Any, Protocol

CPU = "CPUExecutionProvider"
DIRECTML = "DmlExecutionProvider"
LOG_ERRORS = 3  # A log severity.
NO_OPTIMISATION, BASIC_OPTIMISATION = 0, 1  # Values of GraphOptimizationLevel.


@dataclass(frozen=True)
class SessionOptions:
    """What differs between our sessions. All are sequential, and have no arena and no memory pattern."""

    provider: str = CPU
    provider_options: dict[str, str] = field(default_factory=dict)
    plugin_device: Any = None  # One of `Backend.plugin_devices`, unless the provider is built in.
    level: int | None = None  # None leaves the runtime's default.
    threads: int = 1
    config: dict[str, str] = field(default_factory=dict)
    profile_prefix: str | None = None


class Session(Protocol):
    """An inference session. It is freed with its last reference."""

    def run(self, feeds: dict[str, Any]) -> list[Any]:
        """Takes and gives arrays, `Packed` tensors, lists for sequences and None for empty optionals."""

    def end_profiling(self) -> str:
        """The path of the profile."""


class Backend(Protocol):
    """One loaded onnxruntime."""

    version: str
    providers: list[str]
    path: str  # Of the package's folder, or of the library.

    def plugin_devices(self, provider: str, plugin: str, path: str) -> list[tuple[Any, str]]:
        """Registers a plugin's library. Returns each device of the provider, with its vendor."""

    def session(self, model: str | bytes, options: SessionOptions) -> Session:
        """`model` is a path, or the content of a file."""


def minor_release(version: str) -> int:
    return int(version.split(".")[1])


def native_text(text: bytes) -> str:
    """The runtime writes UTF-8, but passes on what Windows wrote in its own language and code page."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        code_page = "mbcs" if sys.platform == "win32" else locale.getpreferredencoding(False)
        return text.decode(code_page, errors="replace")
