"""Sizes are derived from the graph: one small model for each kind of demand."""

import json
import re

import pytest
from support import findings, text_model

from dmlcheck import limits
from dmlcheck.trace.tracer import Tracer


def patches(size, count, rank=2):
    """A vision transformer's start: patches, and a table with a position for each."""
    sides, kernel = ",".join(f"d{i}" for i in range(rank)), ",".join([str(size)] * rank)
    return f"""(float[n,c,{sides}] x, float[4,3,{kernel}] w, float[1,4,{count}] table) => (y)
        <int64[3] flat={{0,4,-1}}> {{ p = Conv<strides=[{kernel}]>(x, w) r = Reshape(p, flat) y = Add(r, table) }}"""


def u_net(levels):
    down = (f"d{i + 1} = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d{i})" for i in range(levels))
    up = (
        f'r{i} = Resize(u{i + 1}, "", twice) c{i} = Concat<axis=1>(r{i}, d{i}) u{i} = Neg(c{i})'
        for i in reversed(range(levels))
    )
    body = f"{' '.join(down)} u{levels} = Neg(d{levels}) {' '.join(up)}"
    return f"(float[n,1,h,w] d0) => (u0) <float[4] twice={{1,1,2,2}}> {{ {body} }}"


@pytest.fixture
def traces(monkeypatch):
    """The bytes of the largest value in each trace, also in those that the search discards."""
    largest, run = [], Tracer.run

    def recorded(*args, **kwargs):
        trace = run(*args, **kwargs)
        largest.append(max(4 * (info.count or 0) for info in trace.infos.values()))
        return trace

    monkeypatch.setattr(Tracer, "run", recorded)
    return largest


def first_shapes(report):
    return " ".join(re.findall(r"\[[\d,]*\]", report.inputs[0]))


DEMANDS = {
    "positions": (patches(16, 196), "[2,3,224,224]"),
    "patches of 14": (patches(14, 576), "[2,3,336,336]"),
    "not square": (patches(16, 8 * 11), "[2,3,128,176]"),
    "video": (patches(8, 2 * 9 * 9, rank=3), "[2,3,16,72,72]"),
    "skip connections": (u_net(7), "[2,1,128,256]"),
    "windows of 7": (
        """(float[n,h,4] x) => (y) <int64[1] seven={7}, int64[1] zero={0}, int64[1] four={4}> {
        h = Shape<start=1, end=2>(x) count = Div(h, seven) s = Concat<axis=0>(zero, count, seven, four)
        y = Reshape(x, s) }""",
        "[2,21,4]",
    ),
    "flattened for a dense layer": (
        "(float[n,1,h,w] x, float[900,2] m) => (y) { f = Flatten(x) y = Gemm(f, m) }",
        "[2,1,30,30]",
    ),
    "channels last": (
        "(float[n,a,b,c] x, float[4,5,1,1] w) => (y) { t = Transpose<perm=[0,3,1,2]>(x) y = Conv(t, w) }",
        "[2,96,64,5]",
    ),
    "a long window": ("(float[n,1,t] x, float[1,1,400] w) => (y) { y = Conv<strides=[320]>(x, w) }", "[2,1,1024]"),
    "a window that runs on less": (
        "(float[n,1,h,w] x) => (y) { y = MaxPool<kernel_shape=[100,100], strides=[100,100], ceil_mode=1>(x) }",
        "[2,1,128,192]",
    ),
    "a long window that runs on less": (
        "(float[n,1,h,w] x) => (y) { y = MaxPool<kernel_shape=[224,224], strides=[224,224], ceil_mode=1>(x) }",
        "[2,1,256,384]",
    ),
    "tied, then fixed": (
        "(float[n,a] x, float[n,b] z, float[77] table) => (y) { s = Add(x, z) y = Add(s, table) }",
        "[2,77] [2,77]",
    ),
    "as long as the batch": (
        "(float[n,4] x, float[steps] t) => (y) <int64[1] one={1}> { c = Unsqueeze(t, one) y = Add(x, c) }",
        "[2,4] [2]",
    ),
    "the best 300": ("(float[n,t] x) => (y, i) <int64[1] k={300}> { y, i = TopK(x, k) }", "[2,1024]"),
    "split": ("(float[n,t] x) => (a, b) <int64[2] s={30,7}> { a, b = Split<axis=1>(x, s) }", "[2,37]"),
    "reflection": ('(float[n,t] x) => (y) <int64[4] p={0,40,0,0}> { y = Pad<mode="reflect">(x, p) }', "[2,128]"),
    "einsum": ('(float[n,t] x, float[9,3] w) => (y) { y = Einsum<equation="nt,tk->nk">(x, w) }', "[2,9]"),
    "a slice that would be empty": (
        "(float[n,t] x) => (y) <int64[1] s={50}, int64[1] e={9999}, int64[1] a={1}> { y = Slice(x, s, e, a) }",
        "[2,128]",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("graph", "shapes"), DEMANDS.values(), ids=DEMANDS)
def test_sizes_are_derived_before_the_first_trace(check, tmp_path, traces, graph, shapes):
    report = check(text_model(tmp_path, graph))
    assert first_shapes(report).startswith(shapes)
    assert (report.stages["trace"], report.verdict) == ("done", "no-known-issue")
    assert len(traces) == len(report.inputs) == 2


def test_a_demand_that_inference_cannot_see_is_solved_with_traces(check, tmp_path):
    graph = """(float[n,t] x, float[48] table) => (y) {
        s = Shape(x) f = Cast<to=1>(s) r = Round(f) i = Cast<to=7>(r) o = Reshape(x, i) y = Add(o, table) }"""
    assert first_shapes(check(text_model(tmp_path, graph))) == "[2,48] [48]"


ATTENTION = """t = Transpose<perm=[0,2,1]>(r) scores = MatMul(t, r) y = Softmax(scores)"""


@pytest.mark.parametrize(
    "graph",
    [
        "(float[?,?,?,?,?] x) => (y) { y = Relu(x) }",
        "(float[?,?,?,?,?,?] x) => (y) { y = Relu(x) }",
        f"(float[n,4,h,w] x) => (y) <int64[3] s={{0,4,-1}}> {{ r = Reshape(x, s) {ATTENTION} }}",
        f"""(float[n,4,h,w] x) => (y) <float[3] s={{0,4,-1}}> {{
        f = Round(s) i = Cast<to=7>(f) r = Reshape(x, i) {ATTENTION} }}""",
    ],
    ids=["rank 5", "rank 6", "attention", "attention that inference cannot see"],
)
def test_a_choice_that_is_too_large_is_shrunk(check, tmp_path, traces, graph):
    assert check(text_model(tmp_path, graph)).stages["trace"] == "done"
    assert max(traces) <= 2 * limits.CHOSEN_BYTES


def test_a_model_that_is_large_at_any_size_runs_at_batch_one(check, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHOSEN_BYTES", 1000)
    monkeypatch.setattr(limits, "BATCHED_BYTES", 2**20)
    report = check(text_model(tmp_path, patches(16, 196)))
    assert (len(report.inputs), first_shapes(report).split()[0]) == (1, "[1,3,224,224]")
    assert not findings(report, "other-sizes-fail")


def test_giving_up_names_the_node_the_dimension_and_the_flag(check, tmp_path, traces):
    graph = "(float[n,t] x, float[5] a, float[7] b) => (s, y) { s = MatMul(x, a) [second] y = MatMul(x, b) }"
    (finding,) = findings(check(text_model(tmp_path, graph)), "trace-incomplete")
    assert [node.name for node in finding.nodes] == ["second"]
    assert "--dim t=" in finding.help
    assert any("t=5" in detail for detail in finding.details)
    assert len(traces) < 8


@pytest.mark.parametrize(
    ("name", "settings", "shape"),
    [
        ("config.json", json.dumps({"image_size": 128, "num_channels": 1}), "[2,1,128,128]"),
        ("preprocessor_config.json", json.dumps({"size": {"height": 40, "width": 56}}), "[2,3,40,56]"),
        ("preprocessor_config.json", json.dumps({"size": 256, "crop_size": 224}), "[2,3,224,224]"),
        ("config.json", '{"image_size": ', "[2,3,64,96]"),
        ("config.json", '{"image_size": "large", "size": [1, 2], "height": -4}', "[2,3,64,96]"),
    ],
)
def test_files_beside_the_model_are_hints(check, tmp_path, name, settings, shape):
    (tmp_path / name).write_text(settings)
    (tmp_path / "onnx").mkdir()
    model = text_model(tmp_path / "onnx", "(float[n,num_channels,height,width] x) => (y) { y = Neg(x) }")
    assert first_shapes(check(model)) == shape


def test_the_graph_overrules_a_hint(check, tmp_path):
    (tmp_path / "config.json").write_text('{"image_size": 384}')
    assert first_shapes(check(text_model(tmp_path, patches(16, 196)))).startswith("[2,3,224,224]")


def test_sizes_are_followed_through_operators_for_the_gpu(check, tmp_path, traces):
    graph = """(float[n,h,w,c] x, float[4,3,3,2] k, float[4] g, float[1,20,30,4] table) => (y) {
        mixed = com.microsoft.NhwcConv<strides=[2,2], pads=[1,1,1,1]>(x, k)
        normed, sum = com.microsoft.SkipGroupNorm<groups=2, activation=0>(mixed, g, g, mixed) y = Add(sum, table) }"""
    report = check(text_model(tmp_path, graph, 14, domains=', "com.microsoft": 1'))
    assert first_shapes(report).startswith("[2,40,60,2]")
    assert len(traces) == len(report.inputs)
