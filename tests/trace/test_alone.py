"""Alike nodes share a session on the CPU, and each still gets its own results and errors."""

import numpy as np
import pytest
from support import text_model

from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.runtime.runner import Runner
from dmlcheck.runtime.worker.protocol import value_range
from dmlcheck.trace.tracer import Tracer


@pytest.fixture
def outputs(checker, tmp_path):
    def traced(graph, x, **settings):
        model = load(text_model(tmp_path, graph, **settings))
        feeds = {model.inputs[0]: np.array(x, np.float32)}
        trace = Tracer(model, {}, checker.cpu(Options())).run(feeds, lambda step: None)
        return [tensor.array.tolist() for tensor in trace.outputs]

    return traced


@pytest.mark.parametrize("size", [1, 2**19])
def test_alike_nodes_make_one_session(outputs, monkeypatch, size):
    made, create = [], Runner.create
    monkeypatch.setattr(Runner, "create", lambda *arguments: made.append(create(*arguments)))
    graph = "(float[n] x) => (c) <float i={1}, float j={2}> { a = Sub(x, i) b = Sub(a, j) c = Sub(j, b) }"
    assert (outputs(graph, [10] * size), len(made)) == ([[-5] * size], 1)


def test_a_value_that_is_read_twice_is_not_taken_for_two(outputs):
    graph = "(float[1] x) => (a, b, c) { a = Mul(x, x) b = Mul(a, x) c = Mul(b, b) }"
    assert outputs(graph, [2]) == [[4], [8], [64]]


def test_the_same_file_with_another_opset_gets_other_sessions(outputs):
    graph, x = "(float[1,2,2] x) => (y) { y = Softmax(x) }", np.zeros((1, 2, 2))
    assert [outputs(graph, x, opset=opset)[0][0][0][0] for opset in (11, 13)] == [0.25, 0.5]


def test_nodes_with_one_seed_do_not_continue_each_other(outputs):
    draw = "RandomUniformLike<seed=1.0>(x)"
    first, second = outputs(f"(float[2] x) => (a, b) {{ a = {draw} b = {draw} }}", [0, 0])
    assert first == second


def test_more_kinds_of_nodes_than_slots_keep_their_results(outputs):
    alphas = [*range(300), *reversed(range(300))]
    nodes = " ".join(f"y{i} = LeakyRelu<alpha={alpha}.0>(x)" for i, alpha in enumerate(alphas))
    names = ", ".join(f"y{i}" for i in range(len(alphas)))
    assert outputs(f"(float[1] x) => ({names}) {{ {nodes} }}", [-1]) == [[-alpha] for alpha in alphas]


def test_large_nodes_do_not_take_the_slots_of_small_ones(outputs):
    small = " ".join(f"s{i} = LeakyRelu<alpha={i}.0>(one)" for i in range(40))
    large = " ".join(
        f"a{i} = LeakyRelu<alpha={i}.5>(x) l{i} = ReduceMax<keepdims=0>(a{i})" for i in range(40)
    )
    names = ", ".join(f"{kind}{i}" for kind in "slt" for i in range(40))
    graph = f"(float[n] x) => ({names}) <float one={{-1}}> {{ {small} {large} {small.replace('s', 't')} }}"
    expected = [-i - half for half in (0, 0.5, 0) for i in range(40)]
    assert outputs(graph, [-1] * 2**19) == expected


def test_an_error_names_the_node_that_failed(checker, tmp_path):
    graph = """(float[2] x) => (a, b) <int64 near={1}, int64 far={5}>
        { [sound] a = Gather(x, near) [faulty] b = Gather(x, far) }"""
    model = load(text_model(tmp_path, graph))
    feeds = {model.inputs[0]: np.zeros(2, np.float32)}
    stop = Tracer(model, {}, checker.cpu(Options())).run(feeds, lambda step: None).stop
    assert (stop.node.name, "Name:'faulty'" in stop.cause) == ("faulty", True)


def test_the_range_of_float16_is_that_of_numpy():
    rng = np.random.default_rng(0)
    special = np.array([0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 65504, -65504, 6e-8, -6e-8], np.float16)
    pool = np.concatenate([special, rng.standard_normal(20).astype(np.float16)])
    for shape in [(), (1,), (2,), (2, 3)] * 200:
        array = np.array(rng.choice(pool, shape)).T
        np.testing.assert_equal(np.add(value_range(array), 0.0), np.add([array.min(), array.max()], 0.0))
