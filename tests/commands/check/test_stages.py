"""The stages run on a model in memory, and none changes the result of another."""

from dataclasses import replace

import pytest
from onnx import parser
from support import ROOT, findings, text_model

from dmlcheck.commands.check.assemble import assemble
from dmlcheck.commands.check.checker import Checker
from dmlcheck.model.build import build
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.rules import catalogue

THROWS = ROOT / "examples" / "throws.onnxtxt"


def quiet(*_):
    pass


def test_a_model_in_memory_gets_the_report_of_its_file(checker, check):
    model = build(parser.parse_model(THROWS.read_text()), THROWS)
    report = assemble(str(THROWS), checker.run_stages(model, Options(provider="none"), quiet))
    assert (report.verdict, report.stages["trace"]) == ("fails", "done")
    assert report == check(THROWS)


def test_the_device_corrects_the_placement_and_leaves_the_analysis_as_it_was(inject, tmp_path):
    inject(
        {
            "nodes": ["a"],
            "at": "create",
            "error": "fallback to CPU EP has been explicitly disabled",
            "alone": True,
        }
    )
    model = load(text_model(tmp_path, "(float[2,8] x) => (y) { [a] p = Tanh(x) [b] y = Neg(p) }"))
    with Checker() as checker:
        results = checker.run_stages(model, Options(provider="dml"), quiet)
    assert [node.placement for node in assemble("m", results).nodes] == ["cpu", "dml"]
    assert [finding.rule for finding in results.findings] == ["cpu-fallback"]
    without_device = replace(results, device=None)
    assert [node.placement for node in assemble("m", without_device).nodes] == ["dml", "dml"]
    assert without_device.findings == ()


@pytest.mark.parametrize(("effect", "words"), [("crash", "crashes the process"), ("hang", "does not finish")])
def test_a_node_rule_may_predict_a_crash_or_a_hang(check, monkeypatch, effect, words):
    monkeypatch.setitem(catalogue(), "matmul-rank", replace(catalogue()["matmul-rank"], effect=effect))
    (finding,) = findings(check(THROWS, static=True), "matmul-rank")
    assert finding.effect == effect
    assert any(words in line for line in finding.details)
