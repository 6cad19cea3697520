"""Starts the worker from its file, in an interpreter where dmlcheck may not be installed."""

import contextlib
import importlib
import os
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    # As a package of its own, so that our module names cannot shadow anything that the runtime imports.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    package = sys.modules["dmlcheck_worker"] = types.ModuleType("dmlcheck_worker")
    package.__path__ = [str(folder)]
    process = importlib.import_module("dmlcheck_worker.process")
    process.die_quietly()
    process.die_with_parent()
    streams = process.take_streams()
    try:
        with contextlib.suppress(EOFError):
            importlib.import_module("dmlcheck_worker.serve").serve(*streams)
    except Exception as error:  # A broken installation raises all kinds.
        sys.exit(f"{type(error).__name__}: {error}")
    os._exit(0)  # Some drivers crash or hang when they are unloaded.
