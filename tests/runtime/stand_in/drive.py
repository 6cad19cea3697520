"""Runs under Wine: makes the worker's calls on the stand-in library, and prints what came of them."""

import ctypes
import sys

from dmlcheck.runtime.worker import adapters, com, direct3d, windows

stand_in = ctypes.WinDLL(sys.argv[1])
EXPORTS = {
    "dxgi.dll": "CreateDXGIFactory1",
    "dxcore.dll": "DXCoreCreateAdapterFactory",
    "d3d12.dll": "D3D12CreateDevice",
    "chosen.dll": "DMLCreateDevice1",
}


def variable(name):
    return ctypes.c_int32.in_dll(stand_in, name)


def say(*words):
    print(*words, flush=True)


def list_adapters():
    before = variable("objects_in_use").value
    for each in windows.adapters():
        say(each["kind"], each["device_id"], ascii(each["name"]), each["driver"], each.get("memory", 0) >> 30)
    say("leaked", variable("objects_in_use").value - before)


def open_device(wanted):
    before = variable("objects_in_use").value
    device = direct3d.Device(adapters.choose(wanted), "chosen.dll")
    assert device.queue.value == ctypes.addressof(variable("the_queue"))
    assert device.directml.value == ctypes.addressof(variable("the_directml_device"))
    say("kept", variable("objects_in_use").value - before)
    return device


say("# Wine itself")
for wanted in ("warp", "npu"):
    try:
        direct3d.Device(adapters.choose(wanted), "missing.dll")
    except Exception as error:
        say(wanted, "is refused with", "OSError" if isinstance(error, OSError) else error)

com.library = lambda dll: type(dll, (), {EXPORTS[dll]: getattr(stand_in, EXPORTS[dll])})
say("# adapters")
list_adapters()
say("# npu")
open_device("npu")
say("# warp")
device = open_device("warp")
say("# removed")
say(device.removed())
for name, reason in (("directml_removed", 0x8007000E), ("direct3d_removed", 0x887A0006)):
    variable(name).value = reason
    say(device.removed())
variable("is_old_windows").value = 1
say("# old adapters")
list_adapters()
say("# old npu")
open_device("neural")
