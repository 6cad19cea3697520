"""Runs an original on the CPU and its fixed model on WebGPU, with onnxruntime alone.

Usage: ORIGINAL FIXED. It fails if they differ, and prints the names of the nodes that were left to the CPU.
"""

import sys

import numpy as np
import onnx
import onnxruntime as ort
import onnxruntime_ep_webgpu as webgpu

original, rng, feeds = onnx.load(sys.argv[1]), np.random.default_rng(7), {}
for info in original.graph.input:
    shape = [dim.dim_value if dim.HasField("dim_value") else 5 for dim in info.type.tensor_type.shape.dim]
    feeds[info.name] = rng.normal(size=shape).astype(np.float32)
expected = ort.InferenceSession(original.SerializeToString(), providers=["CPUExecutionProvider"]).run(
    None, feeds
)

ort.register_execution_provider_library("webgpu", webgpu.get_library_path())
options = ort.SessionOptions()
options.add_provider_for_devices(
    [each for each in ort.get_ep_devices() if each.ep_name == webgpu.get_ep_name()], {}
)
options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
session = ort.InferenceSession(sys.argv[2], options, enable_fallback=False)
for want, got in zip(expected, session.run(None, feeds), strict=True):
    np.testing.assert_allclose(got, want, rtol=2e-3, atol=2e-3, strict=True)
parts = [part for part in session.get_provider_graph_assignment_info() if "CPU" in part.ep_name]
print(*(node.name for part in parts for node in part.get_nodes()))
