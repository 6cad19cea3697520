"""The runtime has the last word on whether a model loads, and --static says what the file alone shows."""

import json
import os
import sys
from pathlib import Path

import onnx
import onnxruntime
import pytest
from support import check_json, dmlcheck, findings, missing, text_model

from dmlcheck import limits

HEADER = '<ir_version: 8, opset_import: ["": 13]> g '
NEGATE = "(float[2] x) => (y) { y = Neg(x) }"
BRANCHES = """(float[2] x, bool c) => (y) {{ t = Abs(x) y = If(c) <
    then_branch = a () => (p) {{ {then} }}, else_branch = b () => (q) {{ q = Neg(t) }}> }}"""
# The runtime's words, and a model that --static knows to be invalid too.
INVALID = {
    "of output arg (y)": HEADER + "(float[2] x) => (int64[2] y) { y = Neg(x) }",
    "single static assignment": HEADER + BRANCHES.format(then="t = Neg(x) p = Relu(t)"),
    "Mismatched tensor element type": HEADER + BRANCHES.format(then="p = Cast<to=7>(x)"),
    "No opset import for domain 'local'": HEADER
    + "(float[2] x) => (y) { y = local.f(x) }"
    + ' <domain: "local", opset_import: ["": 13]> f (v) => (w) { w = Neg(v) }',
    "Missing model IR version": '<opset_import: ["": 13]> g ' + NEGATE,
    "Unrecognized attribute: alpha": HEADER + "(float[2] x) => (y) { y = Relu<alpha=0.5>(x) }",
    "Incompatible dimensions": HEADER + "(float[2,3] a, float[4,5] b) => (y) { y = MatMul(a, b) }",
    "mode attribute is bilinear": HEADER
    + '(float[1,1,2,2] x) => (y) <float[4] s={1,1,2,2}> { y = Resize<mode="bilinear">(x, "", s) }',
}


def rules(report):
    return {finding["rule"]: finding["severity"] for finding in report["findings"]}


@pytest.mark.parametrize("flags", [["--provider", "none"], ["--static"]], ids=str)
def test_a_refusal_is_one_error_with_its_reason_and_the_inputs_are_not_blamed(tmp_path, flags):
    for index, text in enumerate(INVALID.values()):
        (tmp_path / f"{index}.onnxtxt").write_text(text)
    result = dmlcheck(tmp_path, *flags, "--format", "json")
    assert result.returncode == 1
    for reason, report in zip(INVALID, json.loads(result.stdout)["models"], strict=True):
        (finding,) = [finding for finding in report["findings"] if finding["severity"] != "note"]
        assert (finding["rule"] in ("invalid-node", "load-error"), finding["severity"]) == (True, "error")
        assert "--static" in flags or reason in finding["details"][-1]


def test_what_only_the_runtime_finds_names_the_node(check, tmp_path):
    path = text_model(tmp_path, "(float[2,3] x) => (y) { [turn] y = Transpose<perm=[0,2]>(x) }")
    (finding,) = check(path).findings
    assert (finding.rule, finding.severity, finding.nodes[0].name) == ("load-error", "error", "turn")


def test_a_crash_at_load_is_an_error(check, tmp_path):
    graph = "(float x) => (y) <int64 a={-9223372036854775808}, int64 b={-1}> { y = Div(a, b) }"
    (finding,) = findings(check(text_model(tmp_path, graph)), "load-error")
    assert (finding.effect, finding.details[-1]) == ("crash", "it loads with graph optimisations off")


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(
    "graph",
    [
        '(float[1,64] x) => (y) <int64 step={8}, int64 size={16}> { y = STFT(x, step, "", size) }',
        "(float[2,3] x, float[2,3] z) => (y) <float[4,5] t> { t = Neg(x) y = Add(t, z) }",
        "(float[2,3] x) => (y) { y = com.microsoft.Gelu(x) }",
    ],
    ids=["STFT of rank 2", "stale shape", "domain not imported"],
)
def test_what_the_runtime_forgives_is_not_called_invalid(check, tmp_path, graph, static):
    report = check(text_model(tmp_path, graph), static=static)
    assert not {finding.rule for finding in report.findings} & {"invalid-node", "load-error", "no-kernel"}


def test_a_missing_cpu_kernel_is_no_error_and_the_inputs_are_not_blamed(check, tmp_path):
    graph = "(uint64[n] x) => (y) { y = ReduceMax(x) }"
    report = check(text_model(tmp_path, graph))
    (stopped,) = findings(report, "trace-incomplete")
    assert (report.verdict, len(findings(report, "load-unchecked"))) == ("at-risk", 1)
    assert "--inputs" not in stopped.help


def test_a_valid_attribute_that_the_cpu_kernel_lacks_is_no_error(check, tmp_path):
    graph = "(float[1,2,3] x, float[1,4,3] w, float[1,4,4] r) => (y) { y = RNN<hidden_size=4, layout=1>(x, w, r) }"
    report = check(text_model(tmp_path, graph))
    assert (findings(report, "load-error"), len(findings(report, "load-unchecked"))) == ([], 1)


def test_a_custom_operator_can_be_waived(tmp_path):
    path = text_model(tmp_path, "(float[2] x) => (float[2] y) { y = mine.Op(x) }", domains=', "mine": 1')
    code, report = check_json(path, "--provider", "none", "--ignore", "no-kernel")
    assert (code, "load-error" in rules(report)) == (0, False)


@pytest.mark.parametrize(("opset", "ir"), [(17, 11), (22, 10)])
def test_a_version_that_is_too_new_only_for_the_installed_runtime_is_no_error(check, tmp_path, opset, ir):
    python = os.environ.get("DMLCHECK_TEST_OLD_PYTHON") or missing("no old runtime: see docs/testing.md")
    report = check(text_model(tmp_path, NEGATE, opset, ir), python=python)
    assert (report.verdict != "fails", len(findings(report, "load-unchecked"))) == (True, 1)


def test_two_builds_in_one_environment_are_named(tmp_path):
    (site := tmp_path / "site").mkdir()
    try:
        (site / "onnxruntime").symlink_to(Path(onnxruntime.__file__).parent)
    except OSError:
        pytest.skip("needs symbolic links")
    for name in ("onnxruntime", "onnxruntime_gpu", "onnxruntime_genai"):
        (site / f"{name}-1.0.dist-info").mkdir()
    env = {"PYTHONPATH": os.pathsep.join([str(site), *sys.path])}
    code, report = check_json(text_model(tmp_path, NEGATE), "--provider", "none", env=env)
    (finding,) = report["findings"]
    assert (code, finding["details"][0].startswith("onnxruntime and onnxruntime-gpu,")) == (0, True)


def with_external_data(folder, **entries):
    model = onnx.parser.parse_model(HEADER + "(float[1024] x) => (y) { y = Add(x, w) }")
    tensor = model.graph.initializer.add(name="w", dims=[1024], data_type=1, data_location=1)
    for key, value in {"location": "w.bin", **entries}.items():
        tensor.external_data.add(key=key, value=value)
    folder.mkdir()
    (folder / "w.bin").write_bytes(bytes(4160))
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


def loads(path):
    try:
        onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    except Exception:
        return False
    return True


@pytest.mark.parametrize("flags", [["--provider", "none"], ["--static"]], ids=str)
def test_external_data_is_judged_as_the_runtime_judges_it(tmp_path, flags):
    refused = [{"length": "4160"}, {"length": "4000"}, {"basepath": "."}, {"offset": ""}]
    accepted = [{"length": "0"}, {"length": "4096", "offset": "64", "checksum": "0"}]
    paths = [with_external_data(tmp_path / str(i), **keys) for i, keys in enumerate(refused + accepted)]
    if sys.platform != "win32":
        stored = with_external_data(tmp_path / "store")
        (tmp_path / "linked").mkdir()
        for name in ("m.onnx", "w.bin"):
            (tmp_path / "linked" / name).symlink_to(stored.with_name(name))
        paths.append(tmp_path / "linked" / "m.onnx")
    reports = json.loads(dmlcheck(*paths, *flags, "--format", "json").stdout)["models"]
    expected = [index >= len(refused) for index in range(len(paths))]
    assert [report["verdict"] == "no-known-issue" for report in reports] == expected
    assert list(map(loads, paths)) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
@pytest.mark.parametrize(("name", "rule"), [("模型.onnx", "load-error"), ("m.onnxtxt", "load-unchecked")])
def test_weights_above_2_gib_are_never_joined_into_one_message(check, tmp_path, name, rule):
    weights = f'<float[{3 * 2**28}] w = ["location": "w.bin"]>'
    text = f"{HEADER}(float[2] x) => (y, z) {weights} {{ y = Transpose<perm=[3]>(x) z = Size(y) }}"
    with (tmp_path / "w.bin").open("wb") as file:
        file.truncate(3 * 2**30)
    data = text.encode() if name.endswith("txt") else onnx.parser.parse_model(text).SerializeToString()
    (tmp_path / name).write_bytes(data)
    assert findings(check(tmp_path / name), rule)


@pytest.mark.parametrize(("size", "code"), [(1, 0), (2, 1)])
def test_a_dimension_without_a_name_is_set_as_the_report_spells_it(tmp_path, size, code):
    path = text_model(tmp_path, "(float[?,3] x) => (float[1,3] y) { y = Neg(x) }")
    result, report = check_json(path, "--static", "--dim", f"x[0]={size}")
    assert (result, rules(report).get("declared-shape")) == (code, "error" if code else None)


NAMED = f'# Modèle\n{HEADER}(float[2] x) => (y) {{\n["convolución"] y = Neg(x)\n}}\n'


@pytest.mark.parametrize(
    "data",
    [NAMED.replace("\n", "\r").encode(), NAMED.encode("utf-16-le"), NAMED.encode("utf-16-be")],
    ids=["CR", "UTF-16 LE", "UTF-16 BE"],
)
def test_text_gives_the_same_names_however_it_is_saved(check, tmp_path, data):
    (path := tmp_path / "m.onnxtxt").write_bytes(data)
    assert check(path, static=True).nodes[0].name == "convolución"


def test_a_code_page_is_refused_in_a_name_and_harmless_in_a_comment(check, tmp_path):
    (path := tmp_path / "m.onnxtxt").write_bytes(NAMED.encode("cp1252"))
    result = dmlcheck(path, "--static")
    assert (result.returncode, "line 3" in result.stderr, "as UTF-8" in result.stderr) == (2, True, True)
    path.write_bytes(NAMED.replace("ó", "o").encode("cp1252"))
    assert check(path, static=True).nodes[0].name == "convolucion"


def test_a_model_beyond_a_limit_is_refused_with_its_size(tmp_path):
    with (tmp_path / "long.onnxtxt").open("wb") as file:
        file.write(HEADER.encode())
        file.truncate(limits.TEXT_BYTES + 1)
    thousand = onnx.ModelProto(graph=onnx.GraphProto(node=[{"op_type": "Neg"}] * 1000)).SerializeToString()
    model = onnx.parser.parse_model(HEADER + NEGATE).SerializeToString()
    (tmp_path / "many.onnx").write_bytes(model + thousand * (limits.NODES // 1000))
    result = dmlcheck(tmp_path, "--static")
    assert (result.returncode, "268,435,457 bytes" in result.stderr) == (2, True)
    assert "1,000,001 nodes" in result.stderr
