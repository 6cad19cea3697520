"""`fix --provider dml` and `--on-cpu`, with faults injected into the real worker. None of this ran on DirectML."""

import json

import onnx
import pytest
from support import check_json, dmlcheck, text_model
from transforms.oracle import assert_same

pytestmark = pytest.mark.slow  # Each test starts workers of its own.

INVALID = "Exception during initialization: 80070057 The parameter is incorrect."
REMOVED = "887A0005 The GPU device instance has been suspended."
CHAIN = (
    "(float[n,8] x) => (float[n,8] y) { [a] p = Tanh(x) [b] q = Sigmoid(p) [c] r = Sin(q) [d] y = Neg(r) }"
)


def fix(path, *flags):
    """The exit code, the JSON, and the file that was asked for."""
    out = path.with_name(f"{path.stem}-fixed.onnx")
    result = dmlcheck("fix", path, "-o", out, "--format", "json", *flags)
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout), out


def changes(document):
    return {node: change["description"] for change in document["changes"] for node in change["nodes"]}


def test_each_fault_gets_the_cheapest_form_that_the_device_runs(inject, tmp_path):
    inject(
        {"nodes": ["Neg"], "at": "create", "error": INVALID},
        {"nodes": ["Sin"], "placed": True, "at": "run", "crash": True},
    )
    path = text_model(tmp_path, CHAIN)
    code, document, out = fix(path, "--provider", "dml", "--device-id", "1")
    assert (code, document["passed_on_device"], document["provider"]) == (0, True, "dml")
    assert changes(document) == {
        "c": "the same node in float64, between Casts",
        "d": "other element-wise operators",
    }
    assert_same(path, out, {"n": 5}, {"n": 0})
    assert fix(out, "--provider", "dml")[1]["changes"] == []


def test_a_fusion_is_broken_wherever_it_occurs(inject, tmp_path):
    inject({"nodes": ["Sin", "Cos"], "adjacent": True, "fused": True, "at": "create", "error": INVALID})
    graph = "(float[n,8] x) => (float[n,8] y) { [a] p = Sin(x) q = Cos(p) [b] r = Sin(q) y = Cos(r) }"
    path = text_model(tmp_path, graph)
    code, document, out = fix(path, "--provider", "dml")
    assert (code, document["findings"]) == (0, [])
    assert changes(document) == dict.fromkeys("ab", "the same node, followed by one that prevents a fusion")
    assert_same(path, out, {"n": 3})


def test_where_only_a_setting_helps_it_is_printed_for_three_languages(inject, tmp_path):
    inject({"nodes": ["Tanh", "Sin"], "fused": True, "at": "create", "error": INVALID})
    result = dmlcheck("fix", text_model(tmp_path, CHAIN), "--dry-run", "--provider", "dml")
    assert result.returncode == 1
    assert "not fixed: no equivalent form was found that is right on DirectML" in result.stdout
    for language in ("Python", "C#", "C++"):
        (line,) = (line for line in result.stdout.splitlines() if f"= {language}: " in line)
        assert "ep.dml.disable_graph_fusion" in line


def test_a_lost_device_is_not_risked_again(inject, tmp_path):
    log = tmp_path / "losses"
    inject({"nodes": ["c"], "placed": True, "at": "run", "error": REMOVED, "log": str(log)})
    path = text_model(tmp_path, CHAIN)
    code, document, out = fix(path, "--provider", "dml")
    assert len(log.read_text().split()) == 2
    assert (code, document["passed_on_device"], list(changes(document))) == (1, None, ["c"])
    assert document["not_run_on_device"]
    assert check_json(out, "--provider", "dml")[0] == 0
    assert len(log.read_text().split()) == 2
    assert (
        "with 1 change, untested on DirectML." in dmlcheck("fix", path, "-o", out, "--provider", "dml").stdout
    )


def test_a_node_stays_on_the_cpu_when_freezing_takes_it_out_of_its_branch(tmp_path):
    graph = """(float[n,4] x) => (float[n,4] y) <int64 k = {4}> { s = Size(x) c = Greater(s, k)
        y = If(c) <then_branch = t () => (float[n,4] a) { [inner] a = Tanh(x) },
                   else_branch = e () => (float[n,4] b) { b = Neg(x) }> }"""
    flags = "--freeze", "--dim", "n=3", "--on-cpu", "inner"
    code, document, out = fix(text_model(tmp_path, graph), *flags)
    assert (code, list(changes(document))) == (0, ["inner"])
    assert "on purpose" in document["findings"][0]["help"]
    code, document, again = fix(out, *flags)
    assert (code, document["changes"], again.read_bytes()) == (0, [], out.read_bytes())
    assert dmlcheck("fix", out, "--dry-run", "--freeze", "--dim", "n=5").returncode == 2


def test_freezing_again_leaves_the_constants_of_a_cure(inject, tmp_path):
    inject({"nodes": ["cut"], "at": "create", "error": INVALID})
    graph = """(float[n,8] x) => (float[n,4] y) <int64[1] a = {1}, int64[1] b = {5}> {
        [cut] y = Slice(x, a, b, a) }"""
    flags = "--provider", "dml", "--freeze", "--dim", "n=3"
    _, document, out = fix(text_model(tmp_path, graph), *flags)
    assert changes(document) == {"cut": "a Gather of the positions that it selects"}
    code, document, again = fix(out, *flags)
    assert (code, document["changes"], again.read_bytes()) == (0, [], out.read_bytes())


def test_a_rewrite_that_met_only_its_reference_is_not_said_to_match_the_original(tmp_path):
    graph = """(float[1,2,2,4] x, float[4] g, float[4] b, float[1,2,2,4] skip) => (float[1,2,2,4] y)
        { [norm] y = com.microsoft.SkipGroupNorm<groups=2, activation=0>(x, g, b, skip) }"""
    path = text_model(tmp_path, graph, domains=', "com.microsoft": 1')
    _, document, out = fix(path)
    assert document["compared_with_reference"] == ["norm"]
    text = dmlcheck("fix", path, "--dry-run").stdout
    assert "the original model was not run" in text
    assert "match the original" not in text
    assert "matched the original" not in text
    assert "dmlcheck's reference stood in" in dmlcheck("compare", path, out).stdout


GRID_SAMPLE = (
    "(float[1,1,4,4] x, float[1,2,2,2] grid) => (float[1,1,2,2] y) { [sample] y = GridSample(x, grid) }"
)


def test_an_opset_is_not_lowered_if_the_device_then_fails(inject, tmp_path):
    inject({"nodes": ["GridSample"], "opset": 19, "scale": 2})
    code, document, out = fix(text_model(tmp_path, GRID_SAMPLE, 20), "--provider", "dml")
    assert (code, document["changes"], onnx.load(out).opset_import[0].version) == (0, [], 20)
    assert document["dropped"][-1]["reason"] == "it would cause device-wrong-values at sample on DirectML"


def test_lowering_the_opset_does_not_turn_a_fallback_into_a_predicted_wrong_result(tmp_path):
    graph = "(float[2,1,4,4] x, float[2,2160,3840,2] grid) => (y) { y = GridSample(x, grid) }"
    code, _, out = fix(text_model(tmp_path, graph, 20))
    assert code == 0
    assert {f["effect"] for f in check_json(out, "--static")[1]["findings"]} <= {"cpu-fallback", "advice"}


def test_a_provider_that_cannot_be_used_writes_nothing(tmp_path):
    result = dmlcheck("fix", text_model(tmp_path, CHAIN), "-o", tmp_path / "out.onnx", "--provider", "dml")
    assert (result.returncode, "DirectML cannot be used" in result.stderr) == (3, True)
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnxtxt"]


def test_on_cpu_moves_the_named_nodes_and_no_others(tmp_path):
    graph = """(float[n,1,4,4] x, float[1,1,3,3] w) => (float[n,1,8,8] y) <int64[2] size = {8, 8}> {
        [first] a = Tanh(x) [conv] b = Conv(a, w) [between] c = Relu(b) [exp] d = Exp(c) [other] e = Sin(d)
        shape = Shape<end = 2>(e) sizes = Concat<axis = 0>(shape, size)
        [resize] f = Resize(e, "", "", sizes) [last] y = Neg(f) }"""
    path, flags = text_model(tmp_path, graph), ("--on-cpu", "conv", "--on-cpu", "exp", "--on-cpu", "resize")
    code, document, out = fix(path, *flags)
    assert (code, {change["rule"] for change in document["changes"]} - {"declared-shape"}) == (0, {"on-cpu"})
    placed = {node["name"]: node["placement"] for node in check_json(out, "--static")[1]["nodes"]}
    assert {placed[name] for name in ("conv", "exp", "resize")} <= {"cpu", "cpu-shape"}
    assert {placed[name] for name in ("first", "between", "other", "last")} == {"dml"}
    assert_same(path, out, {"n": 3})
    assert fix(out, *flags)[1]["changes"] == []


@pytest.mark.parametrize(
    ("node", "code", "message"),
    [("clp", 2, "unknown node 'clp'; did you mean 'clip'?"), ("clip", 1, "no way is known to keep 'clip'")],
)
def test_on_cpu_that_cannot_be_done_writes_nothing(tmp_path, node, code, message):
    graph = '(int8[4] x) => (int8[4] y) <int8 top = {3}> { [clip] y = Clip(x, "", top) }'
    result = dmlcheck("fix", text_model(tmp_path, graph), "-o", tmp_path / "out.onnx", "--on-cpu", node)
    assert (result.returncode, message in result.stderr) == (code, True)
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnxtxt"]
