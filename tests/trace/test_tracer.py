"""The trace, node by node, against the runtime's run of the whole model."""

import shlex
import sys

import numpy as np
import onnxruntime as ort
import pytest
from real_models import real_model
from support import findings, named, text_model

from dmlcheck.model.infer import infer
from dmlcheck.model.load import load
from dmlcheck.runtime.providers import CPU
from dmlcheck.runtime.runner import Runner
from dmlcheck.trace.tracer import Tracer

NESTED = """(float[3,2] x) => (grown, sums, last) <int64 n={4}, int64 two={2}, float[2] zeros={0,0}> {
    grown = Loop(n, "", x) <body = b (int64 i, bool go, float[] so_far) => (bool more, float[] next) {
        more = Identity(go) early = Less(i, two)
        next = If(early) <then_branch = t () => (float[] u) { [grow] u = Concat<axis=0>(so_far, x) },
                          else_branch = e () => (float[] v) { [flip] v = Neg(so_far) }> }>
    last, sums = Scan<num_scan_inputs=1, scan_input_directions=[1], body = s (float[2] total, float[2] row) => (float[2] new, float[2] out) {
        [add] new = Add(total, row) out = Identity(new) }>(zeros, grown) }"""


def test_the_trace_steps_into_nested_bodies_and_ends_with_the_whole_models_outputs(tmp_path):
    model, x = load(text_model(tmp_path, NESTED)), np.arange(6, dtype=np.float32).reshape(3, 2)
    steps = []
    with Runner(CPU) as cpu:
        tracer = Tracer(model, infer(model).infos, cpu)
        trace = tracer.run(
            {model.inputs[0]: x}, lambda s: steps.append((s.node.name, s.tensors[s.node.writes[0]].data))
        )
    expected = ort.InferenceSession(model.proto.SerializeToString()).run(None, {"x": x})
    for sample, array in zip(trace.outputs, expected, strict=True):
        np.testing.assert_array_equal(sample.data, array)
    inside = [(name, data.shape) for name, data in steps if name]
    assert inside == [("grow", (6, 2)), ("grow", (9, 2)), *[("flip", (9, 2))] * 2, *[("add", (2,))] * 9]
    assert next(data for name, data in steps if name == "add").tolist() == [4, 5]


def test_a_node_that_fails_holds_up_only_what_needs_it(check, tmp_path):
    graph = """(float[4] x) => (y, z) <int64[1] five={5}, float big={100}> {
        [bad] a = Reshape(x, five) y = Neg(a) b = Add(x, big) [later] z = ReduceLogSumExp(b) }"""
    report = check(text_model(tmp_path, graph))
    assert (named(report, "trace-incomplete"), named(report, "exp-overflow")) == ({"bad"}, {"later"})


ENDLESS = """(float[1] x) => (y) <int64 n={1000001}> { [stop] y = Loop(n, "", x) <body =
    b (int64 i, bool go, float[1] a) => (bool more, float[1] next) { more = Identity(go) next = Neg(a) }> }"""
HUGE = "(float[1,1] x) => (y) <int64[2] shape={65536,32768}> { [stop] y = Expand(x, shape) }"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "options", "limit", "flag"),
    [
        (HUGE, {}, "4 GiB", "--shape"),
        (ENDLESS.replace("1000001", "1000000"), {"timeout": 0.3}, "0.3 s", "--timeout"),
        (ENDLESS, {}, "1,000,000 ", "--value"),
    ],
    ids=["size", "timeout", "rounds"],
)
def test_a_stop_at_our_own_limit_does_not_blame_the_model(check, tmp_path, graph, options, limit, flag):
    (finding,) = findings(check(text_model(tmp_path, graph), **options), "trace-incomplete")
    assert f"dmlcheck's limit of {limit}" in finding.message
    assert flag in finding.help
    assert "the CPU says" not in str(finding.details)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX quoting")
def test_an_inputs_name_is_one_word_of_the_advice(check, tmp_path):
    name = "x;touch ZZ;$(id)"
    graph = f'(float[n] "{name}") => (y) <int64[1] far={{99999999}}> {{ y = Gather("{name}", far) }}'
    (finding,) = findings(check(text_model(tmp_path, graph)), "trace-incomplete")
    words = shlex.split(finding.help.partition(", --inputs")[0])
    assert words[-2:] == ["--shape", f"{name}=..."]


@pytest.mark.download
@pytest.mark.parametrize(
    "name",
    "minilm minilm-float16 minilm-quantized piper whisper-decoder whisper-encoder silero magika ocr-det ocr-rec ocr-cls".split(),
)
def test_real_models_trace_to_the_end_without_flags_or_errors(check, name):
    report = check(real_model(name))
    assert (report.stages["trace"], report.undecided, findings(report, "not-reached")) == ("done", 0, [])
    assert [finding.rule for finding in report.findings if finding.severity == "error"] == []
    assert {"non-finite-values", "nan-weights", "rule-error"}.isdisjoint(f.rule for f in report.findings)


@pytest.mark.download
@pytest.mark.parametrize("static", [True, False])
def test_kokoro_fails_on_exactly_its_three_pool_nodes(check, static):
    culprits = named(check(real_model("kokoro"), static=static), severity="error")
    assert len(culprits) == 3
    assert all(name.endswith("pool/ConvTranspose") for name in culprits)


def test_the_trace_goes_on_past_nodes_that_the_cpu_lacks(check, tmp_path):
    graph = """(float[n,h,w,c] x, float[4,1,1,6] k, float[4] g) => (y) {
        mixed = com.microsoft.NhwcConv(x, k) normed = com.microsoft.GroupNorm<groups=2, activation=1>(mixed, g, g)
        y = Neg(normed) }"""
    report = check(text_model(tmp_path, graph, 14, domains=', "com.microsoft": 1'))
    assert report.stages["trace"] == "done"
    assert report.inputs[0].startswith("x float32[2,96,64,6]")
    assert not findings(report, "load-unchecked")
