"""Nodes in another floating-point type: the result is valid, and only the chosen nodes change."""

import numpy as np
import onnx
import onnxruntime
import pytest
from support import text_model

from dmlcheck.model.load import load
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.retype import retype

GRAPH = """(float[1,1,2,2] x, bool c) => (float[1,1,2,2] b, float[1,1,4,4] y)
<float w={0.5}, float[4] scales={1,1,2,2}, float[1,1,2,2] a> {
  [a] a = Mul(x, w)
  [b] b = Add(a, x)
  [grow] big = Resize(b, "", scales)
  [shape] size = Shape(big)
  [fill] ones = ConstantOfShape<value=float[1] {1}>(size)
  [if] y = If(c) <
    then_branch = t () => (float[1,1,4,4] p) { [inner] p = Add(big, ones) },
    else_branch = e () => (float[1,1,4,4] q) { q = Mul(big, w) }>
}"""


def run(proto, c):
    feeds = {"x": np.arange(4, dtype="f").reshape(1, 1, 2, 2), "c": np.array(c)}
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, feeds)


@pytest.mark.parametrize("converts_weights", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_any_choice_of_nodes_gives_a_valid_model_with_the_same_paths(tmp_path, seed, converts_weights):
    model, rng = load(text_model(tmp_path, GRAPH)), np.random.default_rng(seed)
    for share in (0.3, 0.6, 1):
        nodes = {node for node in model.nodes if not node.bodies and rng.random() < share}
        edit = retype(Invariants(model), nodes, "float16", converts_weights=converts_weights)
        new = apply_edits(model, [edit])
        onnx.checker.check_model(new.proto, full_check=True)
        assert {node.path for node in model.nodes} <= {node.path for node in new.nodes}
        for c in (False, True):
            for expected, actual in zip(run(model.proto, c), run(new.proto, c), strict=True):
                np.testing.assert_array_equal(actual, expected, strict=True)


def test_the_edits_of_single_nodes_can_be_applied_together(tmp_path):
    model = load(text_model(tmp_path, GRAPH))
    new = apply_edits(model, [retype(Invariants(model), {node}, "double") for node in model.nodes[:2]])
    types = {node.name: Invariants(new)[node.writes[0]].type for node in new.nodes}
    assert (types["a"], types["b"], types["grow"]) == ("double", "double", "float")
    np.testing.assert_array_equal(run(new.proto, True)[1], run(model.proto, True)[1])


@pytest.mark.parametrize("node", ["SequenceConstruct(x)", "RandomNormalLike<dtype=1>(x)", "Neg(i)"])
def test_a_node_without_such_a_form_is_refused(tmp_path, node):
    model = load(text_model(tmp_path, f"(float[2] x, int64[2] i) => (y) {{ y = {node} }}"))
    with pytest.raises(NoRewrite):
        retype(Invariants(model), model.nodes, "float16")
