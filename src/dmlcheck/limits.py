"""Bounds on what a model may ask of us. All sit far above real models; docs/limits.md lists them."""

NODES = 1_000_000  # After local functions are expanded.
NESTING = 30  # Of subgraphs, and of function calls. Protobuf itself stops at about 32 subgraphs.
RANK = 64  # NumPy's own limit.
TENSOR_BYTES = 4 * 2**30  # Of one tensor that we make up or compute. Weights may be larger.
LOOP_ITERATIONS = 1_000_000
TEXT_BYTES = 256 * 2**20  # Of an .onnxtxt file.
