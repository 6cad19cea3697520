"""NPUs, through DXCore. DXGI does not list them."""

from __future__ import annotations

from contextlib import suppress
from ctypes import c_bool, c_char_p, c_size_t, c_uint32, create_string_buffer, pointer
from typing import Any

from . import com
from .dxgi import driver_version

IID_FACTORY = com.guid("78ee5945-c36e-4b13-a669-005dd11c0f06")
IID_LIST = com.guid("526c7776-40e9-459b-b711-f32ad76dfc28")
IID_ADAPTER = com.guid("f0db4c7f-fe5a-42a2-bd62-f2a6cf6fc83e")
GENERIC_ML = com.guid("b71b0d41-1088-422f-a27c-0250b7d3a988")
CORE_COMPUTE = com.guid("248e2800-a793-4724-abaa-23a6de1be090")
GRAPHICS = com.guid("0c9ece4d-2f6e-4f01-8c96-e89e331b47b1")

# Positions in the function tables of the factory, the list and the adapter.
CREATE_ADAPTER_LIST, GET_ADAPTER_BY_LUID = 3, 4
GET_ADAPTER, GET_ADAPTER_COUNT = 3, 4
IS_ATTRIBUTE_SUPPORTED, GET_PROPERTY, GET_PROPERTY_SIZE = 4, 6, 7

LUID, DRIVER_VERSION, DESCRIPTION, IS_HARDWARE = 0, 1, 2, 11  # DXCoreAdapterProperty.


def npus() -> list[dict[str, Any]]:
    """Hardware that computes and does not draw, which is also what onnxruntime calls an NPU."""
    found = {}
    for attribute in (GENERIC_ML, CORE_COMPUTE):
        with suppress(OSError):  # Older Windows lacks DXCore, or does not know the first attribute.
            found.update({npu["luid"]: npu for npu in _npus_with(attribute)})
    return list(found.values())


def open_adapter(luid: str) -> com.ComObject:
    with _factory() as factory:
        return factory.create(
            "GetAdapterByLuid", GET_ADAPTER_BY_LUID, c_char_p(bytes.fromhex(luid)), IID_ADAPTER
        )


def _factory() -> com.ComObject:
    return com.create("dxcore.dll", "DXCoreCreateAdapterFactory", IID_FACTORY)


def _npus_with(attribute: c_char_p) -> list[dict[str, Any]]:
    with _factory() as factory:
        adapters = factory.create("CreateAdapterList", CREATE_ADAPTER_LIST, c_uint32(1), attribute, IID_LIST)
    found = []
    with adapters:
        for index in range(adapters.call(GET_ADAPTER_COUNT)):
            with adapters.create("GetAdapter", GET_ADAPTER, c_uint32(index), IID_ADAPTER) as adapter:
                draws = adapter.call(IS_ATTRIBUTE_SUPPORTED, GRAPHICS, returns=c_bool)
                if not draws and any(_property(adapter, IS_HARDWARE)):
                    found.append(_describe(adapter))
    return found


def _describe(adapter: com.ComObject) -> dict[str, Any]:
    return {
        "name": _property(adapter, DESCRIPTION).decode(errors="replace").partition("\0")[0].strip(),
        "kind": "npu",
        "device_id": None,
        "driver": driver_version(int.from_bytes(_property(adapter, DRIVER_VERSION), "little")),
        "luid": _property(adapter, LUID).hex(),
    }


def _property(adapter: com.ComObject, which: int) -> bytes:
    size = c_size_t()
    adapter.require("GetPropertySize", GET_PROPERTY_SIZE, c_uint32(which), pointer(size))
    value = create_string_buffer(size.value)
    adapter.require("GetProperty", GET_PROPERTY, c_uint32(which), size, pointer(value))
    return value.raw
