"""The device stage: runs the model on an execution provider, and compares it with the trace."""
