"""The file is written in pieces, and must be the one that protobuf would write."""

import numpy as np
import onnx
from onnx import numpy_helper
from support import text_model

from dmlcheck.commands.fix import save
from dmlcheck.model.load import load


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
