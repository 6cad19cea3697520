"""Bounds on what a model may ask of us. All sit far above real models; docs/limits.md lists them."""

NODES = 1_000_000  # After local functions are expanded.
NESTING = 30  # Of subgraphs, and of function calls. Protobuf itself stops at about 32 subgraphs.
RANK = 64  # NumPy's own limit.
DIMENSION_NAME = 1024  # Characters. A size with a longer name is taken as unknown.
UNFOLDED_BYTES = 2**30  # Of expanded functions, expanded sparse tensors and the paths of nodes, together.
OFFERED_NODES = 20_000  # A check tries rewrites on this many, to say what `fix` can do.
INPUT_ELEMENTS = 2**29  # Of all inputs that we generate. Each takes up to 8 bytes while it is made.
TENSOR_BYTES = 4 * 2**30  # Of one result. Weights may be larger.
LOOP_ITERATIONS = 1_000_000
STEPPED_ROUNDS = 16  # Of a loop, node by node. The runtime then runs the loop itself, to its end.
TEXT_BYTES = 256 * 2**20  # Of an .onnxtxt file.

# The search for inputs. These limit our own choices, not the model.
CHOSEN_BYTES = 16 * 2**20  # Of one result. Above it, dynamic lengths are halved if the model allows that.
BATCHED_BYTES = 64 * 2**20  # Of one result. Above it, the batch size is 1.
INFERRED_NODES = 500_000  # Over all the sizes that are followed by shape inference, to find one run.
TRACES = 40  # Choices of inputs that are traced, to find one run.
