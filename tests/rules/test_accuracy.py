"""False errors fail somebody's release, so these count as much as the hits."""

import subprocess
import sys

import pytest
from backend_cases import backend_cases, save
from load_oracle import refusals
from support import ROOT

pytestmark = pytest.mark.slow


def test_every_case_is_found_without_a_false_alarm_and_the_docs_say_so():
    table = subprocess.run(
        [sys.executable, ROOT / "scripts/accuracy.py"], capture_output=True, text=True, check=True
    )
    assert table.stdout.count("| 0 | 100 % | 100 % |") == 4
    assert table.stdout in (ROOT / "docs" / "accuracy.md").read_text("utf-8")


def test_the_errors_on_onnxs_node_tests_are_those_that_the_source_bears_out(check, tmp_path):
    opset = 21  # The newest at which DirectML has nearly every operator.
    errors, invalid = [], set()
    for name, case in backend_cases(opset).items():
        report = check(save(case, tmp_path / name), static=True)
        rules = {f.rule for f in report.findings if f.severity == "error"}
        errors += [(name, rule) for rule in rules - {"no-kernel", "invalid-node"}]
        if "invalid-node" in rules:
            invalid.add(tmp_path / name / "model.onnx")
    # The lower opset makes some tests invalid. The runtime must refuse each of those.
    assert all(refusals(sorted(invalid)))
    known = {
        "test_dft_irfft": "dft-inverse-onesided",
        "test_dft_irfft_opset19": "dft-inverse-onesided",
        "test_maxunpool_export_4d": "operator-rank",
    }
    assert sorted(errors) == [(name, rule) for name, rule in known.items() if name in backend_cases(opset)]
