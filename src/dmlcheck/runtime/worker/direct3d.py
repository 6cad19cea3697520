"""Makes a DirectML device on WARP or on an NPU, which onnxruntime does not do by itself.

The levels and the queue are those that onnxruntime's dml_provider_factory.cc uses.
"""

from __future__ import annotations

from ctypes import c_uint32, pointer
from typing import Any, Mapping

from . import com, dxcore, dxgi

IID_DEVICE = com.guid("189819f1-1db6-4b57-be54-1821339b85f7")
IID_COMMAND_QUEUE = com.guid("0ec870a6-5d7e-4c22-8cfc-5baae07616ed")
IID_DML_DEVICE = com.guid("6dbd6437-96fd-423f-a98c-ae5e7c2a573f")

# Positions in the function tables of ID3D12Device and IDMLDevice.
CREATE_COMMAND_QUEUE, GET_DEVICE_REMOVED_REASON = 8, 37
GET_DML_DEVICE_REMOVED_REASON = 15

LEVEL_11_0, LEVEL_1_0_CORE, LEVEL_1_0_GENERIC = 0xB000, 0x1000, 0x100
DIRECT_QUEUE, COMPUTE_QUEUE = 0, 2
DISABLE_GPU_TIMEOUT = 1
DML_NO_FLAGS, DML_LEVEL_5_0 = c_uint32(0), c_uint32(0x5000)


class Device:
    """What OrtDmlApi needs: `directml` and `queue`. They live as long as the worker. Raises OSError."""

    def __init__(self, adapter: Mapping[str, Any], directml_dll: str) -> None:
        is_warp = adapter["kind"] == "warp"
        with dxgi.open_warp() if is_warp else dxcore.open_adapter(adapter["luid"]) as opened:
            self._direct3d = _create_device(opened, LEVEL_11_0) if is_warp else _create_npu_device(opened)
        # D3D12_COMMAND_QUEUE_DESC: type, priority, flags and node mask.
        queue = (c_uint32 * 4)(DIRECT_QUEUE if is_warp else COMPUTE_QUEUE, 0, DISABLE_GPU_TIMEOUT, 0)
        self.queue = self._direct3d.create(
            "CreateCommandQueue", CREATE_COMMAND_QUEUE, pointer(queue), IID_COMMAND_QUEUE
        )
        self.directml = com.create(
            directml_dll, "DMLCreateDevice1", self._direct3d, DML_NO_FLAGS, DML_LEVEL_5_0, IID_DML_DEVICE
        )

    def removed(self) -> str | None:
        """Why the device can no longer be used. DirectML's can be removed while Direct3D's is sound."""
        for name, reason in (
            ("Direct3D", self._direct3d.call(GET_DEVICE_REMOVED_REASON)),
            ("DirectML", self.directml.call(GET_DML_DEVICE_REMOVED_REASON)),
        ):
            if reason < 0:
                return f"the {name} device was removed, with {reason & 0xFFFFFFFF:08X}"
        return None


def _create_device(adapter: com.ComObject, level: int) -> com.ComObject:
    return com.create("d3d12.dll", "D3D12CreateDevice", adapter, c_uint32(level), IID_DEVICE)


def _create_npu_device(adapter: com.ComObject) -> com.ComObject:
    try:
        return _create_device(adapter, LEVEL_1_0_CORE)  # Older Windows does not know the lower level.
    except com.ComError:
        return _create_device(adapter, LEVEL_1_0_GENERIC)
