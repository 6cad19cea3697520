"""Loads and runs a model once, as an application would: `plain_run.py MODEL cpu|webgpu [DIMENSION=SIZE...]`.

With webgpu it exits with 1 if the result differs from the CPU's, which makes it Polygraphy's --check.
"""

import sys

import numpy as np
import onnxruntime as ort


def contents(name: str, type_: str, shape: list[int]) -> np.ndarray:
    """Kokoro's inputs decide the length of its speech. These give about a second for 16 tokens."""
    if "int64" in type_:
        return rng.integers(1, 100, shape) if name == "input_ids" else np.ones(shape, np.int64)
    if name == "speed":
        return np.ones(shape, np.float32)
    return rng.standard_normal(shape, np.float32) * np.float32(0.1 if name == "style" else 1)


path, provider, *dims = sys.argv[1:]
on_cpu, rng = ort.InferenceSession(path, providers=["CPUExecutionProvider"]), np.random.default_rng(0)
sizes = {name: int(size) for name, size in (dim.split("=") for dim in dims)}
feeds = {
    info.name: contents(info.name, info.type, [sizes.get(dim, dim) for dim in info.shape])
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
