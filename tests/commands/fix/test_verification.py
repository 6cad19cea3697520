"""What happens when a rewrite is wrong, or the whole model cannot tell."""

import onnx
import pytest
from support import text_model
from transforms.oracle import assert_same

from dmlcheck.commands.fix import driver, save, summary
from dmlcheck.transforms import plan
from dmlcheck.transforms.rewrites import catalogue
from dmlcheck.transforms.rewrites.rewrite import Rewrite

TWO_FAULTS = """(float[n,2,2,3,3] x) => (y, z) <float zero={0}> {
    upper = Trilu(x) y = Mul(upper, zero) z = MatMul(x, x) }"""


@pytest.mark.parametrize(
    ("build", "why"),
    [
        (lambda g: g.op("Neg", g.input(0)), "changes the result"),  # Which the model's outputs do not show.
        (lambda g: g.reshape(g.input(0), [7]), "fails on the CPU"),
        (lambda g: g.copy(*g.inputs), "would remain"),
    ],
)
def test_a_bad_rewrite_is_dropped_and_the_others_are_kept(run_fixer, tmp_path, monkeypatch, build, why):
    monkeypatch.setattr(plan, "catalogue", lambda: (Rewrite("trilu-rank", "wrong", (), build), *catalogue()))
    path = text_model(tmp_path, TWO_FAULTS)
    result, out = run_fixer(path)
    assert [applied.edit.rule for applied in result.applied] == ["matmul-rank"]
    ((edit, reason),) = result.dropped
    assert edit.rule == "trilu-rank"
    assert why in reason
    assert_same(path, out, {"n": 3})


def test_a_rewrite_that_only_the_whole_model_shows_up_is_found(run_fixer, tmp_path, monkeypatch):
    def slightly_off(g):
        exact = next(r for r in catalogue() if r.rule == "trilu-rank").build(g)
        return g.op("Add", exact, g.constant(1e-6, like=g.input(0)))

    wrong = Rewrite("trilu-rank", "wrong", (), slightly_off)
    monkeypatch.setattr(plan, "catalogue", lambda: (wrong, *catalogue()))
    graph = """(float[n,2,2,3,3] x) => (y, z, w) {
        z = MatMul(x, x) upper = Trilu(x) y = Cast<to=9>(upper) w = MatMul(z, x) }"""
    result, _ = run_fixer(text_model(tmp_path, graph))
    assert [applied.edit.rule for applied in result.applied] == ["matmul-rank"] * 2
    assert "it changes output 'y'" in result.dropped[0][1]


def test_random_outputs_leave_only_the_nodes_to_compare(run_fixer, tmp_path):
    graph = "(float[n,2,2,3,3] x) => (y) { h = MatMul(x, x) noise = RandomNormalLike(h) y = Add(h, noise) }"
    result, _ = run_fixer(text_model(tmp_path, graph))
    assert result.outputs.kind == "unstable"
    assert result.applied
    assert not result.not_compared


def test_a_node_is_compared_alone_where_the_model_never_runs(run_fixer, tmp_path):
    graph = """(float[n,2,2,3,3] x) => (y) <int64[1] shape={7}> {
        broken = Reshape(x, shape) sum = ReduceSum<keepdims=0>(broken) more = Add(x, sum) y = Trilu(more) }"""
    result, _ = run_fixer(text_model(tmp_path, graph))
    assert result.outputs.kind == "not-run"
    assert result.applied
    assert not result.not_compared


def test_an_opset_that_onnx_has_not_defined_is_lowered_without_a_comparison(run_fixer, tmp_path):
    result, _ = run_fixer(text_model(tmp_path, "(float[2] x) => (y) { y = Neg(x) }", opset=99))
    assert [node.op for node in result.not_compared] == ["Neg"]


def test_a_change_that_stops_the_model_from_loading_is_dropped_though_it_never_runs(
    run_fixer, tmp_path, monkeypatch
):
    def write_damaged(model, path):
        write(model, path)
        if len(model.nodes) > 2:
            proto = onnx.load(path)
            proto.graph.node[0].attribute.append(onnx.helper.make_attribute("unknown", 1))
            onnx.save(proto, path)

    write = save.write
    monkeypatch.setattr(save, "write", write_damaged)
    graph = """(float[n,2,2,3,3] x, float[m] other) => (y, z) <int64[2] shape={-1,10000019}> {
        y = Trilu(x) z = Reshape(other, shape) }"""
    result, _ = run_fixer(text_model(tmp_path, graph))
    assert (result.applied, result.loads) == ((), True)
    assert "does not load" in result.dropped[0][1]


def test_running_out_of_rounds_is_said(run_fixer, tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "ROUNDS", 1)
    result, _ = run_fixer(text_model(tmp_path, TWO_FAULTS, 21, ir=10), ort="1.15")
    assert any(line.lead.startswith("Stopped after") for line in summary.lines(result, "m"))
