"""The memory figures, on models whose peak is known."""

import numpy as np
import pytest
from support import text_model

K = 4 * 256  # The bytes of a float[256].
IF = """(float[256] x, bool c) => (y) { y = If(c) <
    then_branch = big () => (a) <int64[1] ten = {10}> { t = Tile(x, ten) a = ReduceSum(t) },
    else_branch = small () => (b) { b = ReduceMax(x) }> }"""
LOOP = """(float[256] x) => (y) <int64 n = {3}, bool go = {1}> { y = Loop(n, go, x) <
    body = body (int64 i, bool c, float[?] a) => (c, b) { b = Concat<axis=0>(a, a) }> }"""
SCAN = """(float[256] s, float[8,256] rows) => (last, all) { last, all = Scan(s, rows) <num_scan_inputs=1,
    body = body (float[256] a, float[256] row) => (b, o) { b = Add(a, row) o = Neg(b) }> }"""
FIXED = {
    "a chain holds one input and one result": ("(float[256] x) => (y) { a = Neg(x) b = Abs(a) y = Neg(b) }", 2 * K),
    "a skip connection stays": ("(float[256] x) => (y) { a = Neg(x) b = Abs(a) y = Add(b, x) }", 3 * K),
    "an early output stays": ("(float[256] x) => (a, y) { a = Neg(x) b = Abs(a) y = Neg(b) }", 3 * K),
    "a late input waits": ("(float[256] x, float[256] z) => (y) { a = Neg(x) b = ReduceSum(a) y = Add(b, z) }", 3 * K),
    "one value read twice": ("(float[256] x) => (y) { a = Add(x, x) y = Mul(a, a) }", 2 * K),
    "an unused result ends at once": ("(float[256] x) => (y) { a, b = Split(x) y = Concat<axis=0>(a, a, a) }", 2 * K),
    "Identity copies nothing": ("(float[256] x) => (y) { a = Identity(x) y = Add(a, x) }", 2 * K),
    "types have their size": ("(float[256] x) => (y) { a = Cast<to=10>(x) y = Cast<to=11>(a) }", K // 2 + 2 * K),
}  # fmt: skip


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(("graph", "peak"), FIXED.values(), ids=FIXED)
def test_the_peak_is_the_same_with_and_without_a_run(check, tmp_path, graph, peak, static):
    assert check(text_model(tmp_path, graph), static=static).resources.peak_activation_bytes == peak


@pytest.mark.parametrize(
    ("options", "peak"),
    [
        ({"values": {"c": "true"}}, K + 1 + 10 * K + 4),
        ({"values": {"c": "false"}}, K + 1 + 4),
        ({}, K + 1 + 10 * K + 4),
        ({"static": True}, K + 1 + 10 * K + 4),
    ],
)
def test_the_branch_that_runs_counts_and_else_the_larger(check, tmp_path, options, peak):
    assert check(text_model(tmp_path, IF), **options).resources.peak_activation_bytes == peak


def test_a_loop_peaks_in_its_largest_round(check, tmp_path):
    grows = text_model(tmp_path, LOOP)
    assert check(grows).resources.peak_activation_bytes == K + 1 + 4 * K + 8 * K  # x, c, a and b.
    assert check(grows, static=True).resources.peak_activation_bytes is None
    shrinks = text_model(tmp_path, LOOP.replace("b = Concat<axis=0>(a, a)", "b, rest = Split(a)"))
    assert check(shrinks).resources.peak_activation_bytes == K + 1 + K + K


def test_a_scan_holds_its_inputs_what_it_collects_and_one_round(check, tmp_path):
    assert check(text_model(tmp_path, SCAN)).resources.peak_activation_bytes == 9 * K + 8 * K + 3 * K


def test_a_sequence_is_as_large_as_its_tensors(check, tmp_path):
    graph = "(float[256] x) => (y) { s = SequenceConstruct(x, x, x) y = ConcatFromSequence<axis=0>(s) }"
    assert check(text_model(tmp_path, graph)).resources.peak_activation_bytes == 6 * K


def test_the_peak_is_for_the_sizes_that_the_user_gave(check, tmp_path):
    path = text_model(tmp_path, "(float[n,256] x) => (y) { y = Neg(x) }")
    np.savez(tmp_path / "x.npz", x=np.ones((1, 256), np.float32))
    report = check(path, inputs=tmp_path / "x.npz")
    assert len(report.inputs) == 2  # The second run, with a larger batch, does not count.
    assert report.resources.peak_activation_bytes == 2 * K
    assert check(path, static=True, dims={"n": 1000}).resources.peak_activation_bytes == 2000 * K
    assert check(path, static=True).resources.peak_activation_bytes is None


def test_a_run_that_stops_gives_no_peak(check, tmp_path):
    graph = "(float[n] x) => (y) <int64[1] i = {99}> { a = Gather(x, i) b = NonZero(a) y = Neg(b) }"
    report = check(text_model(tmp_path, graph), dims={"n": 2})
    assert (report.stages["trace"], report.resources.peak_activation_bytes) == ("partial", None)


def test_weights_are_those_of_every_graph_and_are_not_in_the_peak(check, tmp_path):
    assert check(text_model(tmp_path, IF), static=True).resources.weight_bytes == 8
    graph = """(float[2] x) => (y) <float[2] w = {1, 2}> {
        c = Constant<value = float[2] {3, 4}>() a = Add(x, w) b = Mul(a, w) y = Add(b, c) }"""
    assert check(text_model(tmp_path, graph)).resources[:2] == (16, 16)
