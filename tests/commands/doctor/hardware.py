"""Adapters for the simulated PC, as the worker lists them."""


def adapter(name, kind, device_id):
    return {
        "name": name,
        "kind": kind,
        "device_id": device_id,
        "luid": name,
        "memory": 2**33,
        "driver": "31.0.1.2",
    }


INTEGRATED = adapter("Acme(R) Small GPU", "gpu", 0)
GPU = adapter("Big GPU", "gpu", 1)
SOFTWARE = adapter("Basic Render Driver", "warp", 2)
NPU = adapter("Neural Unit", "npu", None)
LAPTOP = GPU, INTEGRATED, SOFTWARE, NPU
