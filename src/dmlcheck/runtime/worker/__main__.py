"""Starts the worker from its file, in an interpreter where dmlcheck may not be installed."""

import importlib
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    # As a package of its own, so that our module names cannot shadow anything that the runtime imports.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    package = sys.modules["dmlcheck_worker"] = types.ModuleType("dmlcheck_worker")
    package.__path__ = [str(folder)]
    importlib.import_module("dmlcheck_worker.serve").main()
