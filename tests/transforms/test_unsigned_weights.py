"""The reference of 8-bit products is exact. Only a CPU without VNNI can show that, so the types are tested too."""

import numpy as np
import onnxruntime as ort
import pytest
from onnx.reference import ReferenceEvaluator
from support import text_model

from dmlcheck.model.infer import infer
from dmlcheck.model.load import load
from dmlcheck.transforms.references import with_references

QUANTISED = "<float s={0.02}, float big={4}, uint8 za={3}, int8 zb={-5}, uint8 zy={128}>"
MATRICES, IMAGES = "(uint8[16,64] a, int8[64,32] b) => (y)", "(uint8[1,8,5,5] a, int8[4,8,3,3] b) => (y)"


def run(model, feeds):
    return ort.InferenceSession(model.proto.SerializeToString(), providers=["CPUExecutionProvider"]).run(
        None, feeds
    )[0]


def loaded(folder, graph):
    model = load(text_model(folder, graph, domains=', "com.microsoft": 1'))
    rng = np.random.default_rng(0)
    return model, {
        v.name: rng.integers(256, size=v.declared.shape).astype(v.declared.type.replace("float", "f"))
        for v in model.inputs
    }


def factor_types(model):
    infos = infer(model).infos
    return {infos[value].type for value in model.nodes[-1].reads}


@pytest.mark.parametrize(
    ("head", "node", "steps"),
    [
        (MATRICES, "MatMulInteger(a, b)", 0),
        (MATRICES, "MatMulInteger(a, b, za, zb)", 0),
        (MATRICES, "QLinearMatMul(a, s, za, b, s, zb, big, zy)", 1),
        (IMAGES, "QLinearConv(a, s, za, b, s, zb, big, zy)", 1),
        (IMAGES, "ConvInteger(a, b, za)", 0),
    ],
)
def test_the_reference_has_unsigned_factors_and_equals_onnxs_own(tmp_path, head, node, steps):
    model, feeds = loaded(tmp_path, f"{head} {QUANTISED} {{ y = {node} }}")
    reference = with_references(model)
    assert "int8" not in factor_types(reference)
    (expected,) = ReferenceEvaluator(model.proto).run(None, feeds)
    assert np.abs(run(reference, feeds).astype(int) - expected).max() <= steps


@pytest.mark.parametrize(
    ("head", "node"),
    [
        (MATRICES, "MatMulIntegerToFloat(a, b, s, s)"),
        (MATRICES, "QGemm(a, s, za, b, s, zb)"),
        (MATRICES.replace("uint8", "float"), "DynamicQuantizeMatMul(a, b, s)"),
        (
            "(uint8[1,4,8] a, int8[8,24] b, float[24] c) => (y)",
            'QAttention<num_heads=2>(a, b, c, s, s, "", za, zb)',
        ),
        (
            "(float[3,1,2] a, int8[1,2,8] b, float[1] t, int8[1] z) => (y)",
            'DynamicQuantizeLSTM<hidden_size=2>(a, b, b, "", "", "", "", "", t, z, t, z)',
        ),
    ],
)
def test_the_runtimes_own_operators_keep_their_results(tmp_path, head, node):
    model, feeds = loaded(tmp_path, f"{head} {QUANTISED} {{ y = com.microsoft.{node} }}")
    feeds["b"] //= 2  # Then no CPU saturates.
    reference = with_references(model)
    assert "int8" not in factor_types(reference)
    np.testing.assert_allclose(run(reference, feeds), run(model, feeds), rtol=1e-5)


@pytest.mark.parametrize("types", [("int8", "int8"), ("uint8", "uint8"), ("int8", "uint8")])
def test_other_pairs_of_types_are_left_alone(tmp_path, types):
    model, _ = loaded(tmp_path, "({}[2,2] a, {}[2,2] b) => (y) {{ y = MatMulInteger(a, b) }}".format(*types))
    assert with_references(model) is model
