"""The trace stage: finds inputs, and runs the model node by node on the CPU."""
