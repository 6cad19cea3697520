"""Checks each rule against a real DirectML device: `pytest -m directml`, on Windows with a GPU."""

import pytest

from dmlcheck import ProviderUnavailable
from dmlcheck.commands.doctor import selftest
from dmlcheck.options import Options
from dmlcheck.rules import catalogue


@pytest.fixture(scope="module")
def rows():
    try:
        return {row.rule: row for row in selftest.selftest(Options(provider="dml")).rows}
    except ProviderUnavailable as error:
        pytest.skip(str(error))


@pytest.mark.directml
@pytest.mark.parametrize("slug", [rule.slug for rule in selftest.testable_rules()])
def test_the_prediction_holds(rows, slug):
    if rows[slug].held is None:
        pytest.skip(f"this device could not tell: {rows[slug]}")
    assert rows[slug].held, rows[slug]


@pytest.mark.slow
def test_the_selftest_tells_a_prediction_that_held_from_one_that_did_not(inject):
    inject({"nodes": ["Transpose"], "at": "create", "error": "80070057"})
    rules = [catalogue()[slug] for slug in ("transpose-scalar", "trilu-rank", "gemm-without-bias")]
    outcomes = [
        (row.predicted, row.trigger, row.twin, row.held) for row in selftest.selftest(Options(), rules).rows
    ]
    assert outcomes == [
        ("throws", "throws", "throws", False),
        ("throws", "passes", "passes", False),
        ("passes", "passes", "passes", True),  # Fixed long before this release.
    ]
