"""Reads `--inputs`: an .npz file, a folder of .npy files, or an ONNX test_data_set_N folder."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from dmlcheck.errors import UsageError
from dmlcheck.model.graph import Model, Value


def read_inputs(path: Path, model: Model) -> dict[str, Any]:
    if not path.exists():
        raise UsageError(f"--inputs {path}: no such file or folder")
    if (path / "test_data_set_0").is_dir():
        path /= "test_data_set_0"
    try:
        found = _read(path, model)
    except UsageError:
        raise
    except Exception as error:  # NumPy, zipfile and protobuf each have their own.
        cause = "it is not NumPy data, or holds pickled objects" if "pickle" in str(error) else error
        raise UsageError(f"--inputs {path}: cannot be read: {cause}") from None
    if not found and model.inputs:
        raise UsageError(f"--inputs {path}: holds no arrays; give an .npz, or a folder of .npy or input_N.pb")
    return found


def _read(path: Path, model: Model) -> dict[str, Any]:
    if path.is_dir():
        # A file name cannot hold every character that an input's name can.
        names = {re.sub(r"\W", "_", value.name): value.name for value in model.graph.inputs}
        arrays = {names.get(re.sub(r"\W", "_", f.stem), f.stem): np.load(f) for f in path.glob("*.npy")}
        return arrays or _read_test_data(path, model)
    with path.open("rb") as file:
        loaded = np.load(file)
        arrays = {path.stem: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    if len(arrays) == len(model.inputs) == 1 and (isinstance(loaded, np.ndarray) or "arr_0" in arrays):
        return {model.inputs[0].name: next(iter(arrays.values()))}
    return arrays


def _read_test_data(folder: Path, model: Model) -> dict[str, Any]:
    found, names = {}, {value.name for value in model.graph.inputs}
    for file in folder.glob("input_*.pb"):
        index = int(file.stem.removeprefix("input_"))
        if index >= len(model.graph.inputs):
            raise UsageError(f"--inputs {file}: the model has only {len(model.inputs)} inputs")
        value = (model.inputs if index < len(model.inputs) else model.graph.inputs)[index]
        name, data = _parse(file.read_bytes(), value)
        found[name if name in names else value.name] = data
    return found


def _parse(content: bytes, value: Value) -> tuple[str, Any]:
    kind = (value.declared.type or "").partition("(")[0]
    if kind == "seq":
        return value.name, numpy_helper.to_list(onnx.SequenceProto.FromString(content))
    if kind == "optional":
        return value.name, numpy_helper.to_optional(onnx.OptionalProto.FromString(content))
    tensor = onnx.TensorProto.FromString(content)
    if tensor.external_data:
        raise ValueError("its data is external")
    return tensor.name, numpy_helper.to_array(tensor)
