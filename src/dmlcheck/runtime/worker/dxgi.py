"""GPUs and WARP, through DXGI."""

from __future__ import annotations

import ctypes
import itertools
from ctypes import c_size_t, c_uint16, c_uint32, pointer
from typing import Any, Iterator

from . import com

IID_FACTORY1 = com.guid("770aae78-f26f-4dba-a829-253c83d1b387")
IID_FACTORY4 = com.guid("1bc6ea02-ef36-464f-bf0c-21ca39e5168a")
IID_FACTORY6 = com.guid("c1b6694f-ff09-44a9-b03c-77900a0a1d17")
IID_ADAPTER1 = com.guid("29038f61-3839-4626-91fd-086879011a05")
IID_DEVICE = com.guid("54ec77fa-1377-44e6-8c32-88fd5f44c84c")

# Positions in the function tables of the factories, and then of IDXGIAdapter1.
ENUM_ADAPTERS1, ENUM_WARP_ADAPTER, ENUM_ADAPTER_BY_GPU_PREFERENCE = 12, 27, 29
CHECK_INTERFACE_SUPPORT, GET_DESC1 = 9, 10

HIGH_PERFORMANCE = c_uint32(2)
SOFTWARE_FLAG = 2
BASIC_RENDER_DRIVER = (0x1414, 0x008C)  # It lacks the flag when it drives the display.


class AdapterDescription(ctypes.Structure):
    """DXGI_ADAPTER_DESC1."""

    _fields_ = (
        ("name", c_uint16 * 128),
        ("vendor", c_uint32),
        ("device", c_uint32),
        ("subsystem", c_uint32),
        ("revision", c_uint32),
        ("video_memory", c_size_t),
        ("system_memory", c_size_t),
        ("shared_memory", c_size_t),
        ("luid", c_uint32 * 2),
        ("flags", c_uint32),
    )


def adapters() -> list[dict[str, Any]]:
    """The adapters, fastest first. `device_id` counts in DXGI's own order, as DirectML's option does."""
    listed = _enumerate(IID_FACTORY1, "EnumAdapters1", ENUM_ADAPTERS1)
    found = [{**adapter, "device_id": index} for index, adapter in enumerate(listed)]
    preference = "EnumAdapterByGpuPreference", ENUM_ADAPTER_BY_GPU_PREFERENCE, HIGH_PERFORMANCE, IID_ADAPTER1
    ranks = {adapter["luid"]: rank for rank, adapter in enumerate(_enumerate(IID_FACTORY6, *preference))}
    # Windows before 10 version 1803 has no ranking.
    return sorted(found, key=lambda adapter: (ranks.get(adapter["luid"], len(found)), -adapter["memory"]))


def open_warp() -> com.ComObject:
    with _factory(IID_FACTORY4) as factory:
        return factory.create("EnumWarpAdapter", ENUM_WARP_ADAPTER, IID_ADAPTER1)


def driver_version(number: int) -> str | None:
    """Windows packs its four parts into 64 bits."""
    return ".".join(str(number >> shift & 0xFFFF) for shift in (48, 32, 16, 0)) if number else None


def _factory(interface: ctypes.c_char_p) -> com.ComObject:
    return com.create("dxgi.dll", "CreateDXGIFactory1", interface)


def _enumerate(
    interface: ctypes.c_char_p, name: str, slot: int, *after_index: Any
) -> Iterator[dict[str, Any]]:
    try:
        with _factory(interface) as factory:
            for index in itertools.count():
                with factory.create(name, slot, c_uint32(index), *after_index) as adapter:
                    yield _describe(adapter)
    except OSError:
        pass  # No DXGI, or the index past the last adapter: the list always ends in an error.


def _describe(adapter: com.ComObject) -> dict[str, Any]:
    description, driver = AdapterDescription(), ctypes.c_uint64()
    adapter.require("GetDesc1", GET_DESC1, pointer(description))
    has_driver = adapter.call(CHECK_INTERFACE_SUPPORT, IID_DEVICE, pointer(driver)) >= 0
    is_basic = (description.vendor, description.device) == BASIC_RENDER_DRIVER
    return {
        "name": bytes(description.name).decode("utf-16-le", "replace").partition("\0")[0].strip(),
        "kind": "warp" if is_basic or description.flags & SOFTWARE_FLAG else "gpu",
        "memory": description.video_memory,
        "driver": driver_version(driver.value) if has_driver else None,
        "luid": bytes(description.luid).hex(),
    }
