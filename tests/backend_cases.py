"""ONNX's own node tests: models that we did not write."""

import warnings
from copy import deepcopy
from dataclasses import replace
from functools import cache

import onnx
from onnx.backend.test.case.node import collect_testcases


@cache
def backend_cases(max_opset=25):
    """Each test by name, at the highest opset up to `max_opset`, with an IR version that 1.24 loads."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Copies: ONNX hands out the same objects each time, and one caller's opset would cap the next's.
        cases = [replace(case, model=deepcopy(case.model)) for case in collect_testcases(None)]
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
