"""Runs a model as an application would: `plain_run.py MODEL cpu SHAPE`, or `plain_run.py MODEL webgpu`.

With webgpu it exits with 1 if the result differs from the CPU's, which makes it Polygraphy's --check.
"""

import sys

import numpy as np
import onnxruntime as ort

path, provider, *shape = sys.argv[1:]
on_cpu, rng = ort.InferenceSession(path, providers=["CPUExecutionProvider"]), np.random.default_rng(0)
feeds = {
    info.name: np.ones(size, np.int64) if "int64" in info.type else rng.standard_normal(size, np.float32)
    for info in on_cpu.get_inputs()
    for size in [list(map(int, shape)) or info.shape]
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
