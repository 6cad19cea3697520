"""The process that runs models.

It needs only the standard library, NumPy and an onnxruntime, and runs on Python 3.8, so that `--python`
can start it in the environment that the user really ships. It never imports the rest of dmlcheck.
"""
