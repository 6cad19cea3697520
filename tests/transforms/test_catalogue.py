"""Every rule that has a rewrite, on its own example; and the cases that come from public reports."""

import importlib
from pathlib import Path

import pytest
import yaml
from support import DATA, text_model
from transforms.oracle import assert_cured, assert_same, name_of

from dmlcheck.analysis.analyze import analyze
from dmlcheck.analysis.releases import LAST_WHEEL, release, spell
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.rules import catalogue
from dmlcheck.rules.evaluate import rule_findings, run_rules
from dmlcheck.transforms import rewrites
from dmlcheck.transforms.fixable import OFFERS, with_offers

# A 4-D Conv, Affine, a float64 Acosh, and a present that is used.
EXAMPLES_WITHOUT_A_REWRITE = {
    "operator-rank",
    "rnn-activation",
    "no-kernel",
    "attention-present-without-past",
}
# Their property tests use smaller tensors.
LARGE_EXAMPLES = {"convtranspose-large-kernel", "gridsample-large-grid", "matmulnbits-batch-size"}
CASES = {
    "clip-int64-without-max": "1.19",
    "convtranspose-1d-output-padding": "1.20",
    "einsum-three-inputs": "1.19",
    "einsum-unlisted-equation": "1.18",
    "gemm-without-bias": "1.12",
    "gridsample-opset-20": "1.24",
    "instancenorm-rank-3": "1.12",
    "logsumexp-large-values": "1.24",
    "matmul-batch-over-65535": "1.24",
    "matmul-rank-5": "1.18",
    "output-declared-with-export-length": "1.24",
    "pad-negative-attribute": "1.12",
    "pad-negative-input": "1.12",
    "reshape-allowzero-with-minus-one": "1.23",
    "softmax-output-declared-fixed": "1.24",
    "squeeze-13-without-axes": "1.13",
    "squeeze-no-axes-in-loop": "1.19",
}


def offered(path, ort=None, target="gpu"):
    analysis = analyze(load(path), release(ort), target, UserInputs())
    return [
        finding
        for finding in with_offers(rule_findings(analysis, run_rules(analysis)), analysis)
        if finding.severity != "note"
    ]


@pytest.mark.parametrize("slug", OFFERS)
def test_a_rules_example_is_cured_exactly_if_that_is_offered(slug, run_fixer, tmp_path):
    rule, path = catalogue()[slug], tmp_path / "example.onnxtxt"
    path.write_text(rule.example.trigger.replace('"": 99', '"": 26'))  # One that ONNX has defined.
    settings = {
        "ort": spell(min(rule.releases.last or LAST_WHEEL, LAST_WHEEL)),
        "target": rule.example.options.get("target", "gpu"),
    }
    has_rewrite = slug not in EXAMPLES_WITHOUT_A_REWRITE
    if slug not in LARGE_EXAMPLES:
        result, _ = run_fixer(path, **settings)
        assert bool(result.applied) == has_rewrite
        if has_rewrite:
            assert_cured(result, slug)
    for finding in offered(path, **settings):
        assert finding.fixable == has_rewrite == (", or run `dmlcheck fix` to " in finding.help)


def test_every_rewrite_has_a_property_test():
    names = (f"transforms.{path.stem}" for path in Path(__file__).parent.glob("test_rewrites_of_*.py"))
    tests = (test for name in names for test in vars(importlib.import_module(name)).values())
    tested = {name for test in tests for name in getattr(test, "rewrites", ())}
    assert tested == set(map(name_of, rewrites.catalogue()))


def test_an_offer_counts_the_nodes_that_it_holds_for(tmp_path):
    graph = """(float[65536,1,2] a, float[2,2] b, float[65536,2,2] c) => (y, z) {
        y = MatMul(a, b) z = MatMul(a, c) }"""
    (finding,) = offered(text_model(tmp_path, graph))
    assert "rewrite 1 of these 2 nodes" in finding.help


@pytest.mark.parametrize(("name", "ort"), CASES.items())
@pytest.mark.slow
def test_a_reported_case_comes_out_clean_and_stays_so(name, ort, run_fixer, check):
    path = DATA / "cases" / name / "model.onnxtxt"
    dims = yaml.safe_load(path.with_name("case.yaml").read_text())["dims"]
    result, out = run_fixer(path, ort=ort, dims=dims)
    assert result.outputs.kind == "equal"
    left = [finding for finding in check(out, ort=ort, dims=dims).findings if finding.severity != "note"]
    # Before 1.14, the Shape that reads a dynamic size runs on the CPU.
    assert [(f.rule, f.nodes[0].op) for f in left] == [("cpu-fallback", "Shape")] * (ort == "1.13")
    assert_same(path, out, dims, dict.fromkeys(dims, 2))
    again, same = run_fixer(out, ort=ort)
    assert not again.applied
    assert same.read_bytes() == out.read_bytes()
