"""Nodes are run again from the values that a trace kept, without the nodes before them."""

import numpy as np
import pytest
from support import text_model

from dmlcheck.model.infer import infer
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.trace.tracer import Tracer
from dmlcheck.trace.waypoints import run_again

CHAIN = """(float[n] x) => (d, e) {
    [first] a = Neg(x) [second] b = Abs(a) [aside] e = Relu(x) [join] c = Add(b, x) [last] d = Neg(c) }"""
X = np.array([1, 2], np.float32)


@pytest.fixture
def rerun(checker, tmp_path):
    def results(graph, name, **known):
        model, seen = load(text_model(tmp_path, graph)), {}
        infos = infer(model).infos
        tracer = Tracer(model, infos, checker.cpu(Options()))

        def observe(step):
            seen[step.node.name] = step.tensors[step.node.writes[0]].array.tolist()

        run_again(tracer, [node for node in model.nodes if node.name == name], known, infos, observe)
        return seen

    return results


def test_only_what_follows_a_waypoint_is_run(rerun):
    assert rerun(CHAIN, "join", x=X, a=X * -10) == {"second": [10, 20], "join": [11, 22]}


@pytest.mark.parametrize("stale", [np.zeros(3, np.float32), np.zeros(2, np.float16)])
def test_a_waypoint_that_does_not_fit_is_not_used(rerun, stale):
    assert rerun(CHAIN, "join", x=X, b=stale) == {"first": [-1, -2], "second": [1, 2], "join": [2, 4]}


def test_a_node_in_a_branch_gets_the_values_from_outside(rerun):
    graph = """(float[2] x, bool on) => (y) { [outer] a = Neg(x) [choice] y = If(on) <
        then_branch = t () => (float[2] b) { [inner] b = Add(a, a) },
        else_branch = e () => (float[2] c) { c = Abs(x) }> }"""
    assert rerun(graph, "inner", x=X, on=np.array(True))["inner"] == [-2, -4]


def test_a_trace_keeps_the_inputs_of_a_node_that_falls_back_to_the_cpu(checker, tmp_path):
    graph = "(float[2,2] x) => (y) { a = Neg(x) b = Det(a) y = Abs(b) }"
    results = checker.run_static(load(text_model(tmp_path, graph)), Options())
    (run,) = checker.run_trace(results, Options(), lambda *_: None).trace.runs
    (x,) = run.inputs.feeds.values()
    assert {name: data.tolist() for name, data in run.trace.waypoints.items()} == {"a": (-x).tolist()}
