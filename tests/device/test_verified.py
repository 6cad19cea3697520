"""Models that pass on the device and are not verified. The device is injected: this is not DirectML."""

import pytest
from support import text_model

from dmlcheck import check

pytestmark = pytest.mark.slow  # Each test starts workers of its own.

CONTRIB = ', "com.microsoft": 1'


def test_attention_that_was_compared_only_with_an_empty_past(inject, tmp_path):
    graph = """(float[1,1,32] q, float[1,1,16] k, float[1,1,16] v, float[1,1,past,16] old) => (y)
        <int32[1] one={1}> {
        size = Shape<start=2, end=3>(old) last = Cast<to=6>(size) more = Add(last, one) total = Squeeze(more)
        [attend] y, key, value = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(
            q, k, v, old, old, last, total) }"""
    inject({"nodes": ["attend"], "zeroes": ["old"]})
    report = check(text_model(tmp_path, graph, domains=CONTRIB))
    assert [node.device for node in report.nodes if node.name == "attend"] == ["passed"]
    assert report.verdict == "no-known-issue"


def test_a_node_that_may_be_on_directml_and_never_ran(inject, tmp_path):
    graph = """(int32[4] x, int32[4] z) => (y) {
        sum = ReduceSum<keepdims=0>(x) never = Less(sum, sum) y = If(never) <
        then_branch = t () => (float[4] p) { h = com.microsoft.MurmurHash3(z) [unknown] p = Cast<to=1>(h) },
        else_branch = e () => (float[4] r) { r = Cast<to=1>(z) }> }"""
    inject()
    report = check(text_model(tmp_path, graph, domains=CONTRIB))
    left = [(node.name, node.placement) for node in report.nodes if node.device != "passed" and node.name]
    assert left == [("unknown", "unknown")]
    assert report.verdict != "verified"


@pytest.mark.parametrize(("rounds", "cut_short"), [(8, set()), (9, {"grow"})])
def test_a_node_with_more_shapes_than_are_run(inject, tmp_path, rounds, cut_short):
    graph = f"""(float[1] x) => (y) <int64 rounds={{{rounds}}}> {{
        y = Loop(rounds, "", x) <body = step (int64 i, bool more, float[n] old) => (bool again, float[m] new)
            {{ again = Identity(more) [grow] new = Concat<axis=0>(old, x) }}> }}"""
    inject()
    report = check(text_model(tmp_path, graph))
    notes = [finding for finding in report.findings if finding.rule == "not-compared"]
    assert {node.name for note in notes for node in note.nodes} == cut_short
    assert (report.verdict == "verified") == (not cut_short)
