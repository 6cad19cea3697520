"""What Windows knows and onnxruntime does not tell: the adapters, and which copy of a DLL is loaded.

These only describe the machine, so a failure gives an empty answer and never stops a check.
"""

from __future__ import annotations

import ctypes
import os
from typing import Any

from . import com, dxcore, dxgi

LONGEST_PATH = 32768


def adapters(*, with_npus: bool = True) -> list[dict[str, Any]]:
    """Each has `name`, `kind`, `device_id`, `driver` and `luid`. The fastest GPU comes first."""
    return dxgi.adapters() + (dxcore.npus() if with_npus else [])


def loaded_library(name: str) -> str | None:
    """The path of a DLL that this process has already loaded. Never loads it."""
    if os.name != "nt":
        return None
    kernel32 = com.library("kernel32")
    kernel32.GetModuleHandleW.restype = ctypes.c_void_p  # The default would cut it to 32 bits.
    module = kernel32.GetModuleHandleW(name)
    path = ctypes.create_unicode_buffer(LONGEST_PATH)
    if module and kernel32.GetModuleFileNameW(ctypes.c_void_p(module), path, LONGEST_PATH):
        return str(path.value)
    return None
