"""Loads and runs a model once, as an application would: `plain_run.py MODEL cpu|webgpu [DIMENSION=SIZE...]`.

With webgpu it exits with 1 if the result differs from the CPU's, which makes it Polygraphy's --check.
"""

import sys
from functools import cache

import numpy as np
import onnxruntime as ort

rng = np.random.default_rng(0)


def contents(name: str, type_: str, shape: list[int]) -> np.ndarray:
    """Kokoro's inputs decide the length of its speech. These give about a second for 16 tokens."""
    if "int64" in type_:
        return rng.integers(1, 100, shape) if name == "input_ids" else np.ones(shape, np.int64)
    if name == "speed":
        return np.ones(shape, np.float32)
    return rng.standard_normal(shape, np.float32) * np.float32(0.1 if name == "style" else 1)


@cache
def webgpu_devices() -> list[object]:
    import onnxruntime_ep_webgpu as webgpu

    ort.register_execution_provider_library("webgpu", webgpu.get_library_path())
    return [device for device in ort.get_ep_devices() if device.ep_name == webgpu.get_ep_name()]


def session(path: str, provider: str, *, optimise: bool = True) -> ort.InferenceSession:
    options = ort.SessionOptions()
    if not optimise:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    if provider == "cpu":
        return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    options.add_provider_for_devices(webgpu_devices(), {})
    return ort.InferenceSession(path, options)


def main(path: str, provider: str, *dims: str) -> None:
    on_cpu = session(path, "cpu")
    sizes = {name: int(size) for name, size in (dim.split("=") for dim in dims)}
    feeds = {
        info.name: contents(info.name, info.type, [sizes.get(dim, dim) for dim in info.shape])
        for info in on_cpu.get_inputs()
    }
    expected = on_cpu.run(None, feeds)
    if provider == "webgpu":
        actual = session(path, provider).run(None, feeds)
        sys.exit(not all(np.allclose(a, e, 1e-3, 1e-3) for a, e in zip(actual, expected, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
