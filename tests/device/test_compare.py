import numpy as np
import pytest
from support import text_model

from dmlcheck.device.compare import Tolerance, compare
from dmlcheck.device.tolerances import Tolerances, compare_node
from dmlcheck.model.load import load
from dmlcheck.trace.values import TracedTensor

FLOAT32 = Tolerance(1e-3, 1e-3)


@pytest.mark.parametrize("mask", [-3.4e38, -10000.0])
@pytest.mark.parametrize("share", [0.1, 0.8])
def test_a_mask_does_not_widen_the_tolerance_for_the_rest(mask, share):
    rng = np.random.default_rng(0)
    masked = rng.random(4096) < share
    expected = (rng.standard_normal(4096) + masked * mask).astype(np.float32)
    assert compare(expected, expected * np.float32(1.0001), FLOAT32).kind == "same"
    assert compare(expected, np.where(masked, expected, expected + np.float32(0.1)), FLOAT32).kind == "values"


@pytest.mark.parametrize(
    ("expected", "actual", "kind"),
    [
        ([1, 2], [1, np.nan], "non-finite"),
        ([1, 2], [1, np.inf], "non-finite"),
        ([1, np.inf], [1, np.inf], "same"),
        ([1, np.inf], [1, -np.inf], "values"),
        ([1, np.inf], [1, 5], "values"),
        ([1, np.nan], [1, 7], "same"),
        ([np.nan], [np.nan], "not-compared"),
        ([0, 0], [0, 1e-3], "values"),
        ([1e-40], [0], "same"),
        ([1, 2], [[1, 2]], "shape"),
        ([], [], "same"),
    ],
)
def test_edge_values(expected, actual, kind):
    assert compare(np.float32(expected), np.float32(actual), FLOAT32).kind == kind


def test_integers_are_exact_even_where_a_float_would_round_them():
    assert compare(np.int64([2**60]), np.int64([2**60 + 1]), Tolerance()).kind == "values"


def test_quantised_results_may_be_one_step_off_and_no_more():
    kinds = [compare(np.uint8([0, 9]), np.uint8([off, 8]), Tolerance(steps=1)).kind for off in (1, 2, 255)]
    assert kinds == ["same", "values", "values"]


def test_one_wrong_element_is_found_and_located_in_a_large_tensor():
    expected = np.ones((3, 2**20), np.float32)
    actual = expected.copy()
    actual[2, 5] = 1.01
    assert compare(expected, actual, FLOAT32).detail.startswith("1 of 3,145,728 values differ; at [2,5]")


@pytest.mark.parametrize(("position", "kind"), [(1, "values"), (2, "same")])
def test_the_present_of_an_attention_is_compared_up_to_its_length(tmp_path, position, kind):
    graph = """(float[1,2,16] q, int32[1] last, int32 total) => (y, key, value) {
        y, key, value = com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(q, q, q, "", "", last, total) }"""
    (node,) = load(text_model(tmp_path, graph, domains=', "com.microsoft": 1')).nodes
    y, present = np.ones((1, 2, 16), "f"), np.ones((1, 1, 4, 16), "f")
    data = {"q": y, "last": np.int32([1]), "total": np.array(2), "y": y, "key": present, "value": present}
    tensors = {value: TracedTensor.of(data[value.name]) for value in node.reads + node.writes}
    changed = present.copy()
    changed[:, :, position] = 7
    assert compare_node(node, tensors, [y, present, changed], Tolerances()).kind == kind
