import numpy as np
import pytest

from dmlcheck.device.compare import Tolerance, compare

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
