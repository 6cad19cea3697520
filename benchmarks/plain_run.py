"""Loads and runs a model once, as an application would: `plain_run.py MODEL cpu|webgpu [DIMENSION=SIZE...]`.

With webgpu it exits with 1 if the result differs from the CPU's, which makes it Polygraphy's --check.
"""

import sys

import numpy as np
import onnxruntime as ort


def contents(type_: str, shape: list[int]) -> np.ndarray:
    """A single number is a setting, such as the speed of speech, so it is 1."""
    if "int64" in type_:
        return np.ones(shape, np.int64)
    return np.ones(1, np.float32) if shape == [1] else rng.standard_normal(shape, np.float32)


path, provider, *dims = sys.argv[1:]
on_cpu, rng = ort.InferenceSession(path, providers=["CPUExecutionProvider"]), np.random.default_rng(0)
sizes = {name: int(size) for name, size in (dim.split("=") for dim in dims)}
feeds = {
    info.name: contents(info.type, [sizes.get(dim, dim) for dim in info.shape])
    for info in on_cpu.get_inputs()
}
expected = on_cpu.run(None, feeds)

if provider == "webgpu":
    import onnxruntime_ep_webgpu as webgpu

    ort.register_execution_provider_library("webgpu", webgpu.get_library_path())
    options = ort.SessionOptions()
    options.add_provider_for_devices(
        [d for d in ort.get_ep_devices() if d.ep_name == webgpu.get_ep_name()], {}
    )
    actual = ort.InferenceSession(path, options).run(None, feeds)
    sys.exit(not all(np.allclose(a, e, 1e-3, 1e-3) for a, e in zip(actual, expected, strict=True)))
