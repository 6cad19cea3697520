"""The file is written in pieces, and must be the one that protobuf would write."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support import text_model

from dmlcheck.commands.fix import save
from dmlcheck.errors import UnreadableModel, UsageError
from dmlcheck.model.load import load
from dmlcheck.model.wire import Skimmer
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import Edit


def test_an_unchanged_model_keeps_its_bytes(tmp_path):
    model = onnx.parser.parse_model(
        text_model(tmp_path, "(float[900] x) => (y) { y = Sum(x, a, b, c) }").read_text()
    )
    large = np.arange(900, dtype="f")
    model.graph.initializer.extend(
        [numpy_helper.from_array(large, "a"), onnx.helper.make_tensor("b", 1, [900], large)]
    )
    model.graph.initializer[0].doc_string = "after the data"
    model.graph.node.insert(
        0, onnx.helper.make_node("Constant", [], ["c"], value=numpy_helper.from_array(large))
    )
    model.doc_string, model.graph.doc_string = "before the graph", "after the initializers"
    model.metadata_props.add(key="after", value="the graph")
    onnx.save(model, path := tmp_path / "model.onnx")
    save.write(load(path), tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx").read_bytes() == path.read_bytes()


def test_a_file_of_zeros_is_refused_at_its_first_byte(tmp_path):
    (path := tmp_path / "zeros.onnx").write_bytes(bytes(4096))
    with path.open("rb") as file, pytest.raises(UnreadableModel, match="at byte 0"):
        Skimmer(file, 4096).model()
    with pytest.raises(UsageError, match="is not an ONNX model"):
        save.check_output(path, load(text_model(tmp_path, "(float[2] x) => (y) { y = Neg(x) }")), [])


def test_a_weight_with_too_many_bytes_is_not_converted(tmp_path):
    model = onnx.parser.parse_model(
        text_model(tmp_path, "(float[900] x) => (y) { y = Add(x, w) }").read_text()
    )
    model.graph.initializer.add(name="w", dims=[900], data_type=1, raw_data=bytes(3608))
    onnx.save(model, path := tmp_path / "model.onnx")
    model = load(path)
    halved = Edit(rule="", description="", types={model.graph.initializers[0]: "float16"})
    with pytest.raises(UnreadableModel, match="the data of tensor 'w' is damaged"):
        save.write(apply_edits(model, [halved]), tmp_path / "out.onnx")
