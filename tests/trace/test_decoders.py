"""Language models are run as they are used, and inputs of ours cause no findings."""

import re

import pytest
from support import findings, text_model

STEP = """present = Concat<axis=2>(cache, new) sums = ReduceSum<keepdims=0>(present, across)
    weights = Cast<to=1>(attention_mask) y = Mul(sums, weights)"""
INPUTS = 'float[b,2,s,4] new, int64[b,"p + 1"] attention_mask, float[b,2,p,4] cache'
ACROSS = "<int64[2] across={1,3}>"


def lengths(report):
    """Of each run: the new tokens, the mask and the past."""
    shapes = [re.findall(r"\[([\d,]+)\]", line)[:3] for line in report.inputs]
    return [(int(new.split(",")[2]), int(mask.split(",")[1]), int(past.split(",")[2])) for new, mask, past in shapes]  # fmt: skip


@pytest.mark.parametrize("name", ["cache", "k"])
def test_the_prompt_comes_first_and_then_one_token(check, tmp_path, name):
    graph = f"({INPUTS}) => (y, present) {ACROSS} {{ {STEP} }}".replace("cache", name)
    report = check(text_model(tmp_path, graph))
    assert lengths(report) == [(16, 16, 0), (1, 17, 16), (1, 25, 24)]
    assert report.verdict == "no-known-issue"


def test_the_users_sizes_are_kept_and_the_mask_follows_them(check, tmp_path):
    model = text_model(tmp_path, f"({INPUTS}) => (y, present) {ACROSS} {{ {STEP} }}")
    assert set(lengths(check(model, dims={"p": 5, "s": 3}))) == {(3, 8, 5)}


@pytest.mark.parametrize("with_past", ["then_branch", "else_branch"])
def test_each_branch_of_a_merged_decoder_gets_the_past_that_it_expects(check, tmp_path, with_past):
    without = "else_branch" if with_past == "then_branch" else "then_branch"
    graph = f"""({INPUTS}, bool[1] use) => (out) {ACROSS} {{ out = If(use) <
        {with_past} = later () => (y) {{ {STEP} }}, {without} = first () => (z) {{ z = Neg(new) }}> }}"""
    report = check(text_model(tmp_path, graph))
    assert lengths(report)[:2] == [(16, 16, 0), (1, 17, 16)]
    settings = [re.search(r"use=(\d)", line)[1] for line in report.inputs]
    assert settings == (["0", "1", "1"] if with_past == "then_branch" else ["1", "0", "0"])
    assert not findings(report, "not-reached")


def test_the_past_of_a_fused_attention_is_found(check, tmp_path):
    graph = """(float[b,s,32] q, int64[b,all] mask, float[b,1,p,16] k, float[b,1,p,16] v, float[b,s,16] kv)
        => (y, k2, v2) <int64[1] one={1}, int64 second={1}> {
        seen = ReduceSum(mask, one) last = Sub(seen, one) lengths = Cast<to=6>(last)
        shape = Shape(mask) length = Gather(shape, second) total = Cast<to=6>(length)
        y, k2, v2 = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, kv, kv, k, v, lengths, total) }"""
    report = check(text_model(tmp_path, graph, domains=', "com.microsoft": 1'))
    assert report.inputs[0].startswith("q float32[2,16,32], mask int64[2,16], k float32[2,1,0,16]")
    assert report.inputs[1].startswith("q float32[2,1,32], mask int64[2,17], k float32[2,1,16,16]")


ASSIGNMENTS = """(float[n,t] x) => (y) <float bound={50}> {
    inside = LessOrEqual(x, bound) outside = Not(inside) other = Less(x, bound) zeros = Sub(x, x)
    a = NonZero(outside) at = Transpose(a) passed = GatherND(x, at) partial = ScatterND(zeros, at, passed)
    b = NonZero(SECOND) bt = Transpose(b) picked = GatherND(x, bt) y = ScatterND(partial, bt, picked) }"""


@pytest.mark.parametrize(("second", "count"), [("inside", 0), ("other", 1)])
def test_a_skipped_scatter_is_harmless_if_the_next_writes_all_the_rest(check, tmp_path, second, count):
    report = check(text_model(tmp_path, ASSIGNMENTS.replace("SECOND", second), 15))
    assert len(findings(report, "empty-tensor")) == count


def test_an_empty_output_names_the_outputs_that_it_harms(check, tmp_path):
    graph = "(float[0] a, float[3] b) => (empty, logits) { empty = Neg(a) logits = Neg(b) }"
    (finding,) = findings(check(text_model(tmp_path, graph), ort="1.24"), "empty-output")
    assert "'logits' holds arbitrary values" in finding.details[0]


@pytest.mark.parametrize(("switch", "severity"), [("use_cache_branch", "error"), ("debug", "warning")])
def test_a_fault_in_one_branch_of_a_merged_decoder_is_an_error(check, tmp_path, switch, severity):
    graph = f"""({INPUTS}, bool[1] {switch}) => (out) <int64[2] across={{1,3}}, int64[1] flat={{-1}}> {{
        out = If({switch}) <then_branch = later () => (y) {{ {STEP} }},
        else_branch = first () => (z) {{ z = Reshape<allowzero=1>(new, flat) }}> }}"""
    (finding,) = findings(check(text_model(tmp_path, graph)), "reshape-allowzero")
    assert finding.severity == severity
