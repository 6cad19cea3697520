"""What fallbacks cost, and how the report ranks and shortens them."""

import json

from gate.kit import run
from support import findings, text_model

from dmlcheck import limits

MIB = 2**20
THREE = """(float[2,2] s, float[1024,1024] x) => (a, b, c) {
    n = Neg(s) [small] d = Det(n) a = Neg(d)
    [tiny] u = RandomUniformLike(n) b = Neg(u)
    m = Neg(x) [large] r = RandomNormalLike(m) c = Neg(r) }"""
LOOP = """(float[4,4] x) => (y) <int64 n = {ROUNDS}, bool go = {1}> { y = Loop(n, go, x) <
    body = body (int64 i, bool c, float[4,4] a) => (c, b) { m = Neg(a) [det] d = Det(m) b = Add(m, d) }> }"""


def costs(report):
    return {f.nodes[0].name: f.cost for f in findings(report, "cpu-fallback")}


def test_the_costliest_fallback_comes_first_with_its_bytes_in_both_directions(check, tmp_path):
    found = costs(check(text_model(tmp_path, THREE)))
    assert next(iter(found)) == "large"
    assert {name: cost.bytes_crossed for name, cost in found.items()} == {
        "large": 8 * MIB,
        "small": 16 + 4,
        "tiny": 16 + 16,
    }
    assert all(cost.cpu_seconds > 0 for cost in found.values())


def test_nothing_crosses_between_two_fallbacks_or_for_an_input_that_only_the_cpu_reads(check, tmp_path):
    graph = "(float[3,2,2] x) => (y) { [first] r = RandomNormalLike(x) [second] d = Det(r) y = Neg(d) }"
    found = costs(check(text_model(tmp_path, graph)))
    assert (found["first"].bytes_crossed, found["second"].bytes_crossed) == (0, 12)


def test_a_loop_multiplies_the_bytes_and_a_long_one_is_never_trivial(check, tmp_path):
    cost = costs(check(text_model(tmp_path, LOOP.replace("ROUNDS", "3"))))["det"]
    assert (cost.bytes_crossed, cost.is_complete) == (3 * (64 + 4), True)
    cost = costs(check(text_model(tmp_path, LOOP.replace("ROUNDS", str(limits.STEPPED_ROUNDS + 1)))))["det"]
    assert (cost.is_complete, cost.is_trivial) == (False, False)


def test_a_fallback_that_did_not_run_has_no_cost(check, tmp_path):
    assert set(costs(check(text_model(tmp_path, THREE), static=True)).values()) == {None}
    assert costs(check(text_model(tmp_path, LOOP.replace("ROUNDS", "0"))))["det"] is None


def test_a_fallback_of_an_older_release_has_the_copies_of_that_release(check, tmp_path):
    graph = "(int64[4] x) => (y) <int64 two = {2}> { a = Abs(x) [div] b = Div(a, two) y = Abs(b) }"
    report = check(text_model(tmp_path, graph), ort="1.15,1.24")
    assert (report.crossings, costs(report)["div"].bytes_crossed) == (0, 64)


def test_json_has_the_cost_and_the_resources(tmp_path):
    result = run(str(text_model(tmp_path, THREE)), "--provider=none", "--format=json")
    (model,) = json.loads(result.stdout)["models"]
    assert model["resources"] == {"weight_bytes": 0, "peak_activation_bytes": 8 * MIB + 20, "fused_share": 1}
    assert model["findings"][0]["cost"].keys() == {"cpu_seconds", "bytes_crossed"}
    assert model["findings"][0]["cost"]["bytes_crossed"] == 8 * MIB
