"""Our walk over protobuf's wire format, against protobuf itself."""

import io
import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import dmlcheck
from dmlcheck.model.extract import joined, whole
from dmlcheck.model.load import load
from dmlcheck.model.wire import LARGE, Skimmer

DTYPES = [np.float32, np.float16, np.float64, np.int64, np.int32, np.uint8, np.uint64, np.bool_]


def seeds(count):
    return [pytest.param(seed, marks=[pytest.mark.slow] * (seed > 2)) for seed in range(count)]


def random_tensor(rng, name):
    shape = [rng.choice([0, 1, 3, 40, 130]) for _ in range(rng.randrange(3))]
    if rng.random() < 0.1:
        return numpy_helper.from_array(np.full(shape, "word", object), name)
    array = np.random.default_rng(rng.getrandbits(32)).integers(0, 200, shape).astype(rng.choice(DTYPES))
    if rng.random() < 0.5:
        return numpy_helper.from_array(array, name)
    return helper.make_tensor(
        name, helper.np_dtype_to_tensor_dtype(array.dtype), shape, array.ravel().tolist()
    )


def random_nodes(rng, prefix, depth):
    nodes = [helper.make_node("Constant", [], [f"{prefix}c"], value=random_tensor(rng, ""))]
    nodes.append(
        helper.make_node("Op", [], [f"{prefix}o"], domain="x", ints=list(range(rng.choice([1, 900]))))
    )
    for index in range(rng.randrange(3) if depth else 0):
        body = random_graph(rng, f"{prefix}{index}.", depth - 1)
        nodes.append(
            helper.make_node("Op", [], [f"{prefix}b{index}"], domain="x", body=body, doc_string="d" * 2000)
        )
    return nodes


def random_graph(rng, prefix, depth):
    weights = [random_tensor(rng, f"{prefix}w{index}") for index in range(rng.randrange(4))]
    return helper.make_graph(random_nodes(rng, prefix, depth), "g", [], [], weights)


def random_model(seed):
    rng = random.Random(seed)
    function = helper.make_function("local", "F", [], [], random_nodes(rng, "f", 1), [])
    return helper.make_model(
        random_graph(rng, "", 2), functions=[function], doc_string="é" * rng.randrange(900)
    )


@pytest.mark.parametrize("seed", seeds(40))
def test_a_model_read_without_its_weights_and_filled_in_again_is_what_onnx_reads(tmp_path, seed):
    onnx.save(random_model(seed), tmp_path / "model.onnx")
    assert onnx.load_from_string(joined(whole(load(tmp_path / "model.onnx")))) == onnx.load(
        tmp_path / "model.onnx"
    )


def test_the_weights_are_left_out():
    data = helper.make_model(
        helper.make_graph([], "g", [], [], [numpy_helper.from_array(np.ones(10**6), "w")])
    ).SerializeToString()
    skimmed = Skimmer(io.BytesIO(data), len(data)).model()
    assert len(skimmed) < LARGE
    assert onnx.load_from_string(skimmed).graph.initializer[0].data_type == TensorProto.DOUBLE


def outline(graph):
    """All but the names, which are mended if they are not UTF-8, and the data, which is left out."""
    nodes = [(len(node.input), len(node.output), [a.type for a in node.attribute]) for node in graph.node]
    return nodes, [(tensor.data_type, list(tensor.dims)) for tensor in graph.initializer]


@pytest.mark.parametrize("seed", seeds(8))
def test_damaged_bytes_are_refused_or_read_as_protobuf_reads_them(tmp_path, seed):
    rng, original, path = random.Random(seed), random_model(seed).SerializeToString(), tmp_path / "model.onnx"
    refused = 0
    for _ in range(150):
        data = bytearray(original[: rng.choice([len(original), rng.randrange(len(original))])])
        for _ in range(rng.randrange(4) if data else 0):
            data[rng.randrange(min(len(data), rng.choice([200, 10**9])))] = rng.randrange(256)
        path.write_bytes(data)
        try:
            report = dmlcheck.check(path, static=True)
        except dmlcheck.UnreadableModel:
            refused += 1
        else:
            ours, theirs = load(path).proto.graph, onnx.load_from_string(bytes(data)).graph
            assert outline(ours) == outline(theirs)
            assert "rule-error" not in {finding.rule for finding in report.findings}
    assert 0 < refused < 150
