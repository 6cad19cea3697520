"""ONNX's own node tests: models that we did not write."""

import pickle
import warnings
from functools import cache
from pathlib import Path

import filelock
import numpy as np
import onnx

CACHE = Path.home() / ".cache" / "dmlcheck-tests" / f"node-tests-{onnx.__version__}-{np.__version__}.pickle"


def _pickled_cases():
    """ONNX computes every expected output when it collects its tests, which takes seconds."""
    CACHE.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(f"{CACHE}.lock"):
        if not CACHE.exists():
            from onnx.backend.test.case.node import collect_testcases

            with warnings.catch_warnings(action="ignore"):
                CACHE.with_suffix(".part").write_bytes(pickle.dumps(collect_testcases(None)))
            CACHE.with_suffix(".part").replace(CACHE)
    return CACHE.read_bytes()


@cache
def backend_cases(max_opset=25):
    """Each test by name, at the highest opset up to `max_opset`, with an IR version that 1.24 loads."""
    cases = pickle.loads(_pickled_cases())
    for case in cases:
        case.model.ir_version = min(case.model.ir_version, 13)
        for entry in case.model.opset_import:
            limit = {"": max_opset, "ai.onnx.ml": 5}.get(entry.domain, entry.version)
            entry.version = min(entry.version, limit)
    return {case.name: case for case in cases}


def save(case, folder):
    """Writes model.onnx and test_data_set_0, as ONNX lays its tests out."""
    (folder / "test_data_set_0").mkdir(parents=True)
    onnx.save(case.model, folder / "model.onnx")
    for index, (info, data) in enumerate(zip(case.model.graph.input, case.data_sets[0][0], strict=False)):
        if info.type.HasField("sequence_type"):
            data = onnx.numpy_helper.from_list(data)
        elif info.type.HasField("optional_type"):
            data = onnx.numpy_helper.from_optional(data)
        elif not isinstance(data, onnx.TensorProto):
            data = onnx.numpy_helper.from_array(data)
        (folder / "test_data_set_0" / f"input_{index}.pb").write_bytes(data.SerializeToString())
    return folder / "model.onnx"
