"""What happens when a rewrite is wrong, or the whole model cannot tell."""

import pytest
from fixes.oracle import assert_same
from support import text_model

from dmlcheck.fixes import plan
from dmlcheck.fixes.rewrites import catalogue
from dmlcheck.fixes.rewrites.rewrite import Rewrite

TWO_FAULTS = """(float[n,2,2,3,3] x) => (y, z) <float zero={0}> {
    upper = Trilu(x) y = Mul(upper, zero) z = MatMul(x, x) }"""


@pytest.mark.parametrize(
    ("build", "why"),
    [
        (lambda d: d.op("Neg", d.input(0)), "changes the result"),  # Which the model's outputs do not show.
        (lambda d: d.reshape(d.input(0), [7]), "fails on the CPU"),
        (lambda d: d.same(*d.inputs), "would remain"),
    ],
)
def test_a_bad_rewrite_is_dropped_and_the_others_are_kept(repair, tmp_path, monkeypatch, build, why):
    monkeypatch.setattr(plan, "catalogue", lambda: (Rewrite("trilu-rank", "wrong", (), build), *catalogue()))
    path = text_model(tmp_path, TWO_FAULTS)
    result, out = repair(path)
    assert [made.change.rule for made in result.made] == ["matmul-rank"]
    ((change, reason),) = result.dropped
    assert change.rule == "trilu-rank"
    assert why in reason
    assert_same(path, out, {"n": 3})


def test_a_rewrite_that_only_the_whole_model_shows_up_is_found(repair, tmp_path, monkeypatch):
    def slightly_off(d):
        exact = next(r for r in catalogue() if r.rule == "trilu-rank").build(d)
        return d.op("Add", exact, d.constant(1e-6, like=d.input(0)))

    wrong = Rewrite("trilu-rank", "wrong", (), slightly_off)
    monkeypatch.setattr(plan, "catalogue", lambda: (wrong, *catalogue()))
    graph = """(float[n,2,2,3,3] x) => (y, z, w) {
        z = MatMul(x, x) upper = Trilu(x) y = Cast<to=9>(upper) w = MatMul(z, x) }"""
    result, _ = repair(text_model(tmp_path, graph))
    assert [made.change.rule for made in result.made] == ["matmul-rank"] * 2
    assert "it changes output 'y'" in result.dropped[0][1]


def test_random_outputs_leave_the_proof_to_the_nodes(repair, tmp_path):
    graph = "(float[n,2,2,3,3] x) => (y) { h = MatMul(x, x) noise = RandomNormalLike(h) y = Add(h, noise) }"
    result, _ = repair(text_model(tmp_path, graph))
    assert result.equality.kind == "unstable"
    assert result.made
    assert not result.unproved


def test_a_node_is_proved_alone_where_the_model_never_runs(repair, tmp_path):
    graph = """(float[n,2,2,3,3] x) => (y) <int64[1] shape={7}> {
        broken = Reshape(x, shape) sum = ReduceSum<keepdims=0>(broken) more = Add(x, sum) y = Trilu(more) }"""
    result, _ = repair(text_model(tmp_path, graph))
    assert result.equality.kind == "not-run"
    assert result.made
    assert not result.unproved


def test_an_opset_that_onnx_has_not_defined_is_lowered_without_proof(repair, tmp_path):
    result, _ = repair(text_model(tmp_path, "(float[2] x) => (y) { y = Neg(x) }", opset=99))
    assert [node.op for node in result.unproved] == ["Neg"]
