import re
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from gate.kit import LFS_POINTER, good, refusal, run, run_json, write
from support import ROOT

from dmlcheck.report.formats import FORMATS

HOOKS = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
NAMES = [
    *("m.onnx.data", "m.onnx_data", "m.onnx_data_1", "weights.pb", "m.bin", "M.WEIGHTS", "3f2a-11ee.data"),
    *("parts/fc.weight", "onnx__MatMul_12", "_block_Constant_1_attr__value"),
]


def with_weights(path, location):
    proto = onnx.load(good(path))
    tensor = onnx.numpy_helper.from_array(np.ones(4, np.float32), "bias")
    weights = write(Path(path).parent / location, tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    proto.graph.initializer.append(tensor)
    proto.graph.node[0].op_type = "Add"
    proto.graph.node[0].input.append("bias")
    write(path, proto.SerializeToString())
    return weights


def checked(*args):
    return [Path(model["path"]).as_posix() for model in run_json("--static", *args)[1]]


@pytest.mark.parametrize("location", NAMES)
def test_a_weights_file_starts_the_hooks_and_stands_for_its_models(location):
    with_weights("models/other.onnx", "other.data")
    with_weights("models/a.onnx", location)
    weights = with_weights("models/b.onnx", f"./{location}")
    assert all(re.search(hook["files"], Path(weights).as_posix()) for hook in HOOKS)
    assert checked(weights) == checked("models/a.onnx", weights) == ["models/a.onnx", "models/b.onnx"]


@pytest.mark.parametrize("name", ["README.md", "train.py", "data.py", "onnx/notes.txt", "load_data.py"])
def test_other_files_start_no_hook(name):
    assert not any(re.search(hook["files"], name) for hook in HOOKS)


def test_a_model_above_the_current_folder_is_found(monkeypatch):
    with_weights("m.onnx", "parts/w")
    monkeypatch.chdir("parts")
    assert checked("w") == ["../m.onnx"]


def test_weights_that_were_cut_short_fail_their_model():
    write(with_weights("m.onnx", "w.bin"), b"\0")
    assert "m.onnx: external data 'w.bin' is too short" in refusal("--static", "--skip-other-files", "w.bin")


def test_an_unreadable_model_answers_only_for_weights_with_its_name():
    write("m.onnx", LFS_POINTER)
    assert "m.onnx: this is a Git LFS pointer" in refusal("--static", write("m.onnx.data", b"\0"))
    assert checked("--skip-other-files", write("other.bin", b"\0")) == []


def test_weights_that_no_model_uses_are_an_error_unless_skipped():
    assert "no model in the folder of this weights file" in refusal("--static", write("m.onnx.data", b"\0"))
    assert checked("--skip-other-files", "m.onnx.data", good()) == ["good.onnx"]


def test_a_model_with_another_suffix_is_still_checked():
    assert checked(good("m.bin")) == ["m.bin"]


@pytest.mark.parametrize("format_name", FORMATS)
def test_nothing_to_check_passes(format_name):
    flags = "--skip-other-files", "--dim", "batch=2", "--format", format_name
    result = run("--static", *flags, write("firmware.bin", b"\0"))
    assert (result.exit_code, result.stderr) == (0, "")
