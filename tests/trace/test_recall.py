"""An edited model takes what it can from the original's trace, and the result is that of a full trace."""

import pytest
from support import text_model

from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.trace.tracer import Tracer

ORIGINAL = "(float[n,10,10] x) => (y) { [before] a = Abs(x) [old] b = Det(a) [after] y = Neg(b) }"
EDITED = ORIGINAL.replace("[old] b = Det(a)", "[new] c = Identity(a) [newer] b = Det(c)")


@pytest.fixture
def retrace(checker, tmp_path, monkeypatch):
    """Traces the edited model, checks that against a full trace, and returns the nodes that were run."""
    ran, run_node = set(), Tracer._run_node

    def recorded(self, node, tensors):
        ran.add(node.name)
        return run_node(self, node, tensors)

    def traced(results, options, **keywords):
        return checker.run_trace(results, options, lambda *_: None, **keywords)

    def nodes_run(original, edited, *, seed=0):
        options, others = Options(), Options(seed=seed)
        first = traced(checker.run_static(load(text_model(tmp_path, original)), options), options)
        static = checker.run_static(load(text_model(tmp_path, edited, name="edited")), others)
        full = traced(static, others)
        monkeypatch.setattr(Tracer, "_run_node", recorded)
        again = traced(static, others, keep_outputs=False, earlier=first.trace.runs)
        assert again.findings == full.findings
        for one, other in zip(again.trace.runs, full.trace.runs, strict=True):
            assert (one.trace.ran, one.trace.stop) == (other.trace.ran, other.trace.stop)
            assert one.trace.seconds.keys() >= other.trace.seconds.keys()
            assert str(one.trace.infos) == str(other.trace.infos)  # NaN is not itself.
        return ran, {finding.rule for finding in again.findings}

    return nodes_run


def test_only_new_nodes_are_run(retrace):
    assert retrace(ORIGINAL, EDITED)[0] == {"new", "newer"}


def test_an_input_that_was_not_kept_is_computed_again(retrace):
    edited = ORIGINAL.replace("[old] b = Det(a)", "[new] c = Identity(a) [newer] b = Exp(c)")
    assert retrace(ORIGINAL.replace("Det", "Exp"), edited)[0] == {"before", "new", "newer"}


def test_other_inputs_are_traced_in_full(retrace):
    assert retrace(ORIGINAL, EDITED, seed=1)[0] == {"before", "new", "newer", "after"}


def test_a_value_of_another_type_is_not_taken(retrace):
    original = "(float[n,100] x) => (y) { [in] a = Cast<to=1>(x) [out] y = Cast<to=1>(a) }"
    assert retrace(original, original.replace("to=1", "to=11", 1))[0] == {"in", "out"}


def test_the_nodes_in_a_branch_are_run(retrace):
    graph = """(float[100] x, bool on) => (y) { [choice] a = If(on) <
        then_branch = t () => (float[100] b) { [then] b = Neg(x) },
        else_branch = e () => (float[100] c) { [else] c = Abs(x) }> [after] y = Exp(a) }"""
    assert retrace(graph, graph)[0] == {"then", "else"}


@pytest.mark.parametrize(
    ("nodes", "rule"),
    [
        ("c = Softplus(a) d = Sub(c, c) b = Max(a, d)", "exp-overflow"),
        ("c = Mul(a, a) d = Sub(c, c) b = Max(a, d)", "non-finite-values"),  # This changes b, too.
    ],
)
def test_a_fault_that_only_the_values_of_a_new_node_show_is_found(retrace, nodes, rule):
    original = "(float[n,100] x) => (y) <float big={1e30}> { a = Mul(x, big) b = Relu(a) y = Neg(b) }"
    assert rule not in retrace(original, original)[1]
    assert rule in retrace(original, original.replace("b = Relu(a)", nodes))[1]


def test_a_rule_that_reads_contents_gets_the_real_ones(retrace):
    graph = "(float16[n,400] x) => (y) { [abs] a = Abs(x) [mean] y = ReduceMean<axes=[1]>(a) }"
    assert retrace(graph, graph)[0] == {"abs", "mean"}


def test_a_size_that_chance_decides_is_not_mixed_with_an_old_one(retrace):
    original = """(float[4000] x) => (y) { [draw] a = RandomUniformLike(x) b = Round(a) c = NonZero(b)
        [old] d = Neg(c) [after] y = Add(c, d) }"""
    edited = original.replace("[old] d = Neg(c)", "e = Identity(c) d = Neg(e)")
    ran, _ = retrace(original.replace("(x) b", "<seed=1.0>(x) b"), edited.replace("(x) b", "<seed=2.0>(x) b"))
    assert "after" in ran
