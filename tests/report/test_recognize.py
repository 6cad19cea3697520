"""`frozen/` holds reports as the first release wrote them. Never edit them: they are on users' disks."""

import json
import shutil
from pathlib import Path

import pytest
from gate.kit import run
from report.samples import finding, gated, report, webgpu_report
from support import ROOT

from dmlcheck.report.formats import FORMATS, render
from dmlcheck.report.recognize import is_report

FROZEN = Path(__file__).parent / "frozen"
ON_DIRECTML = {"provider": "dml", "stages": {"static": "done", "trace": "partial", "device": "done"}}


@pytest.mark.parametrize("file", sorted(FROZEN.iterdir()), ids=lambda file: file.name)
def test_a_report_of_the_first_release_is_recognised(file):
    assert is_report(file)


@pytest.mark.parametrize("name", FORMATS)
def test_a_report_of_a_device_run_is_recognised(name, tmp_path):
    verified = report(directml_verdict="verified", **ON_DIRECTML)
    for one in (verified, report(finding("a", stage="device"), **ON_DIRECTML), webgpu_report()):
        (tmp_path / "out").write_text(render(name, gated(one)), "utf-8")
        assert is_report(tmp_path / "out")


@pytest.mark.parametrize(
    "text",
    [
        "Our model fails on DirectML. The model was run on the CPU.\n",
        "It fails on DirectML (onnxruntime 1.24). Why?\n",
        "## dmlcheck\n\n### How we run on DirectML.\n",
    ],
)
def test_a_note_in_similar_words_is_not_a_report(text, tmp_path):
    (tmp_path / "notes").write_text(text)
    assert not is_report(tmp_path / "notes")


def test_a_finding_keeps_the_sarif_fingerprint_of_the_first_release(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "throws.onnxtxt", ".")
    logs = run("--static", "throws.onnxtxt", "--format=sarif").stdout, (FROZEN / "throws.sarif").read_text()
    now, then = (json.loads(log)["runs"][0]["results"][0]["partialFingerprints"] for log in logs)
    assert now == then
