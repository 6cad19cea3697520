"""The worker process, and the client that supervises it. Only the worker imports onnxruntime."""
