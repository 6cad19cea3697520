"""Runs on a real DirectML device: `pytest -m directml`, on Windows.

DMLCHECK_TEST_ADAPTER takes a value of --adapter, such as warp. With it, a device that does not work is a failure.
"""

import os

import pytest
from support import ROOT

import dmlcheck
from dmlcheck.commands.doctor import selftest
from dmlcheck.options import Options

pytestmark = [pytest.mark.directml, pytest.mark.slow]
DEVICE = {"provider": "dml", "adapter": os.environ.get("DMLCHECK_TEST_ADAPTER") or None}


@pytest.fixture(scope="module")
def healthy():
    try:
        return dmlcheck.check(ROOT / "examples" / "healthy.onnxtxt", **DEVICE)
    except dmlcheck.ProviderUnavailable as error:
        (pytest.fail if DEVICE["adapter"] else pytest.skip)(str(error))


@pytest.fixture(scope="module")
def rows(healthy):
    return [row for result in selftest.selftest(Options(**DEVICE)) for row in result.rows]


def test_a_healthy_model_is_verified(healthy):
    assert healthy.verdict == "verified", healthy
    assert "DirectML.dll" in healthy.environment


def test_the_device_names_the_node_that_throws(healthy):
    finding, *_ = dmlcheck.check(ROOT / "examples" / "throws.onnxtxt", **DEVICE).findings
    assert (finding.rule, finding.stage, finding.nodes[0].name) == ("matmul-rank", "device", "scores")
    assert "80070057" in " ".join(finding.details)


@pytest.mark.parametrize("slug", [rule.slug for rule in selftest.testable_rules()])
def test_the_prediction_holds(rows, slug):
    own = [row for row in rows if row.rule == slug]
    assert [row for row in own if row.outcome == "refuted"] == []
    if all(row.outcome != "held" for row in own):
        pytest.skip(f"this device could not tell: {own}")
