"""What Windows knows and onnxruntime does not tell: the adapters, and which copy of a DLL is loaded.

These only describe the machine, so a failure gives an empty answer and never stops a check.
"""

from __future__ import annotations

import ctypes
import itertools
import os
import uuid
from contextlib import contextmanager
from typing import Any, Iterator

IID_FACTORY1 = uuid.UUID("770aae78-f26f-4dba-a829-253c83d1b387").bytes_le
IID_DEVICE = uuid.UUID("54ec77fa-1377-44e6-8c32-88fd5f44c84c").bytes_le

# Positions in the function tables of IUnknown, IDXGIFactory1 and IDXGIAdapter1.
RELEASE = 2
ENUM_ADAPTERS1 = 12
CHECK_INTERFACE_SUPPORT = 9
GET_DESC1 = 10

SOFTWARE_FLAG = 2
BASIC_RENDER_DRIVER = (0x1414, 0x008C)  # It lacks the flag when it drives the display.
LONGEST_PATH = 32768


class AdapterDescription(ctypes.Structure):
    """DXGI_ADAPTER_DESC1."""

    _fields_ = (
        ("name", ctypes.c_uint16 * 128),
        ("vendor", ctypes.c_uint32),
        ("device", ctypes.c_uint32),
        ("subsystem", ctypes.c_uint32),
        ("revision", ctypes.c_uint32),
        ("video_memory", ctypes.c_size_t),
        ("system_memory", ctypes.c_size_t),
        ("shared_memory", ctypes.c_size_t),
        ("luid", ctypes.c_uint32 * 2),
        ("flags", ctypes.c_uint32),
    )


def adapters() -> list[dict[str, Any]]:
    """The adapters in DXGI's order, which is the order that DirectML's `device_id` counts in."""
    found: list[dict[str, Any]] = []
    try:
        factory = ctypes.c_void_p()
        _check(_library("dxgi").CreateDXGIFactory1(IID_FACTORY1, ctypes.byref(factory)))
        with _released(factory):
            for index in itertools.count():
                adapter = ctypes.c_void_p()
                _check(_call(factory, ENUM_ADAPTERS1, ctypes.c_uint32(index), ctypes.pointer(adapter)))
                with _released(adapter):
                    found.append({"device_id": index, **_describe(adapter)})
    except OSError:
        pass  # No DXGI, or the index past the last adapter: the list always ends in an error.
    return found


def loaded_library(name: str) -> str | None:
    """The path of a DLL that this process has already loaded. Never loads it."""
    if os.name != "nt":
        return None
    kernel32 = _library("kernel32")
    kernel32.GetModuleHandleW.restype = ctypes.c_void_p  # The default would cut it to 32 bits.
    module = kernel32.GetModuleHandleW(name)
    path = ctypes.create_unicode_buffer(LONGEST_PATH)
    if module and kernel32.GetModuleFileNameW(ctypes.c_void_p(module), path, LONGEST_PATH):
        return str(path.value)
    return None


def _describe(adapter: ctypes.c_void_p) -> dict[str, Any]:
    description = AdapterDescription()
    _check(_call(adapter, GET_DESC1, ctypes.pointer(description)))
    words = (ctypes.c_uint16 * 4)()  # The driver's version: one 64-bit number, least significant part first.
    result = _call(adapter, CHECK_INTERFACE_SUPPORT, ctypes.c_char_p(IID_DEVICE), ctypes.pointer(words))
    basic = (description.vendor, description.device) == BASIC_RENDER_DRIVER
    return {
        "name": bytes(description.name).decode("utf-16-le", "replace").partition("\0")[0].strip(),
        "vendor_id": description.vendor,
        "memory": description.video_memory,
        "software": basic or bool(description.flags & SOFTWARE_FLAG),
        "driver": ".".join(map(str, words[::-1])) if result >= 0 and any(words) else None,
    }


def _library(name: str) -> Any:
    """Our own handle: `windll` shares its prototypes with other code. Raises OSError outside Windows."""
    return getattr(ctypes, "WinDLL", ctypes.CDLL)(name)


def _call(instance: ctypes.c_void_p, slot: int, *arguments: Any) -> int:
    """Calls a COM method. An object starts with a pointer to its table of functions."""
    table = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    prototype = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
    method = prototype(ctypes.c_int32, ctypes.c_void_p, *map(type, arguments))(table[slot])
    return int(method(instance, *arguments))


def _check(result: int) -> None:
    if result < 0:
        raise OSError(f"HRESULT {result & 0xFFFFFFFF:08X}")


@contextmanager
def _released(instance: ctypes.c_void_p) -> Iterator[None]:
    try:
        yield
    finally:
        _call(instance, RELEASE)
