"""Whatever a file holds, the answer is a result or one line that names the cause. All under a memory cap."""

import itertools
import json
import os
import pickle
import re
import struct
import sys
import zipfile

import numpy as np
import onnx
import pytest
from google.protobuf import json_format, text_format
from onnx import TensorProto, helper, numpy_helper, parser
from support import check_json, dmlcheck, findings, text_model

from dmlcheck import UnreadableModel, check, limits

POSIX_ONLY = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links and named pipes")


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))


CAPPED = {"preexec_fn": cap_memory} if sys.platform == "linux" else {}
WITH_CAP = pytest.mark.skipif(not CAPPED, reason="needs a memory cap")


def parse(graph, opset=17, functions=""):
    return parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, "f": 1]> g {graph} {functions}')


def weighted():
    model = parse("(float[2,500] x) => (y) { [scale] y = Mul(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.ones(500, np.float32), "w"))
    return model


def external(folder, location="weights.bin", length=2000):
    model = weighted()
    (folder / "weights.bin").write_bytes(model.graph.initializer[0].raw_data[:length])
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    return model


def nested(depth):
    model = parse("(float[2] x, bool c) => (y) { y = Neg(x) }")
    graph, ends = model.graph, [helper.make_tensor_value_info("x", TensorProto.FLOAT, [2])]
    for level in range(depth):
        graph.ClearField("node")
        node = graph.node.add(op_type="If", input=["c"], output=[graph.output[0].name])
        for name in ("else_branch", "then_branch"):
            graph = node.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
            graph.name = name
            graph.output.extend(ends)
            graph.output[0].name = f"{name}{level}"
            graph.node.add(op_type="Neg", input=["x"], output=[graph.output[0].name])
    return model


def doubling(count, last="Neg"):
    names = [f"f.F{index}" for index in range(count)] + [last]
    header = '<domain: "f", opset_import: ["": 17, "f": 1]>'
    functions = (
        f"{header} F{i} (a) => (c) {{ b = {names[i + 1]}(a) c = {names[i + 1]}(b) }}" for i in range(count)
    )
    return parse("(float[2] x) => (y) { y = f.F0(x) }", functions=" ".join(functions))


def claims_a_terabyte(_):
    model = weighted()
    model.graph.initializer[0].CopyFrom(TensorProto(name="w", dims=[2**38], data_type=1, raw_data=bytes(16)))
    return model


def without_opset(_):
    model = weighted()
    model.ClearField("opset_import")
    return model


def of_rank(rank, where):
    model = weighted()
    if where == "initializer":
        model.graph.initializer[0].dims[:] = [2**60] * rank
    else:
        getattr(model.graph, where)[0].type.CopyFrom(helper.make_tensor_type_proto(1, [2**60] * rank))
    return model


def with_sparse_gigabytes(_):
    model = weighted()
    for name in "abcdefgh":
        values, at = numpy_helper.from_array(np.float32([7]), name), numpy_helper.from_array(np.int64([0]))
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, at, [2**27]))
    return model


def with_a_large_function(_):
    model = doubling(12)
    model.functions[-1].node.append(helper.make_node("Constant", [], ["k"], value_floats=[1.0] * 10**6))
    return model


def with_a_large_argument(_):
    model = doubling(1)
    model.graph.node[0].attribute.append(helper.make_attribute("table", [1.0] * 10**6))
    for index in range(2000):
        node = model.functions[0].node.add(op_type="Constant", output=[f"k{index}"])
        node.attribute.add(name="value_floats", ref_attr_name="table", type=onnx.AttributeProto.FLOATS)
    return model


def under_a_long_name(model, nodes):
    model.graph.node[0].name = "n" * 10**6
    nodes.extend(helper.make_node("Constant", [], [f"k{index}"], value_int=1) for index in range(5000))
    return model


def zipped(folder):
    with zipfile.ZipFile(folder / "archive", "w") as archive:
        archive.writestr("model/data.pkl", b"")
    return (folder / "archive").read_bytes()


def linked_out(folder):
    (folder / "link.bin").symlink_to(sys.executable)
    return external(folder, "link.bin")


def piped(folder):
    os.mkfifo(folder / "pipe.bin")
    return external(folder, "pipe.bin")


UNREADABLE = [
    ("is empty", lambda _: b""),
    ("truncated", lambda _: weighted().SerializeToString()[:900]),
    ("Git LFS pointer", lambda _: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"),
    ("HTML page", lambda _: b"\n<!DOCTYPE html>\n<html></html>"),
    ("PyTorch checkpoint", zipped),
    ("pickle", lambda _: pickle.dumps({"weights": 1})),
    ("safetensors", lambda _: struct.pack("<Q", 8) + b'{"a": 1}'),
    (".ort format", lambda _: b"\x14\0\0\0ORTM" + bytes(40)),
    ("a tensor, not a model", lambda _: numpy_helper.from_array(np.ones((2, 3)), "t").SerializeToString()),
    ("this is text", lambda _: b"404: Not Found"),
    ("protobuf JSON", lambda _: json_format.MessageToJson(weighted()).encode()),
    (
        "protobuf JSON",
        lambda _: json_format.MessageToJson(weighted(), preserving_proto_field_name=True).encode(),
    ),
    ("protobuf text format", lambda _: text_format.MessageToString(weighted()).encode()),
    ("imports no opset", without_opset),
    ("'gone.bin' is missing", lambda folder: external(folder, "gone.bin")),
    ("too short", lambda folder: external(folder, length=100)),
    ("is outside the model's folder", lambda folder: external(folder, "../weights.bin")),
    ("absolute path", lambda folder: external(folder, str(folder / "weights.bin"))),
    ("nested more than 30 deep", lambda _: nested(40)),
    (
        "cycle through node '[ab]'",
        lambda _: parse("(float[2] x) => (y) { y = Neg(q) [a] p = Add(x, q) [b] q = Neg(p) }"),
    ),
    ("'ghost', which nothing produces", lambda _: parse("(float[2] x) => (y) { y = Add(x, ghost) }")),
    ("two nodes are named 'n'", lambda _: parse("(float[2] x) => (y) { [n] a = Neg(x) [n] y = Neg(a) }")),
    ("'y' is produced twice", lambda _: parse("(float[2] x) => (y) { y = Neg(x) y = Abs(x) }")),
    ("needs 1,099,511,627,776 bytes", claims_a_terabyte),
    ("expand to more than 1,000,000 nodes", lambda _: doubling(27)),
    ("functions are nested more than 30", lambda _: doubling(50)),
    ("'F0' calls itself", lambda _: doubling(2, last="f.F0")),
    ("'x' has 100,000 dimensions", lambda _: of_rank(100_000, "input")),
    ("'y' has 65 dimensions", lambda _: of_rank(65, "output")),
    ("'w' has 300 dimensions", lambda _: of_rank(300, "initializer")),
    ("sparse tensors would take more than 1,024 MiB", with_sparse_gigabytes),
    ("local functions would take more", with_a_large_function),
    ("local functions would take more", with_a_large_argument),
    ("local functions would take more", lambda _: under_a_long_name(m := doubling(1), m.functions[0].node)),
    ("paths of the nodes", lambda _: under_a_long_name(m := nested(1), m.graph.node[0].attribute[0].g.node)),
]
if sys.platform != "win32":
    UNREADABLE += [("is outside the model's folder", linked_out), ("not a regular file", piped)]
BAD_TEXT = [
    ("invalid ONNX text", "<ir_version: 8> g ("),
    ("invalid ONNX text", "g () => () { y = Op<a=99999999999999999999999>() }"),
    ("nested more than 30 deep", "(" * 10**5),
]


def write(folder, content, name="model.onnx"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
    return folder / name


def test_each_unreadable_file_gives_one_line_with_the_cause_and_exit_2(tmp_path):
    causes = {}
    for index, (cause, make) in enumerate(UNREADABLE):
        (folder := tmp_path / f"{index:02}").mkdir()
        causes[write(folder, make(folder))] = cause
    for index, (cause, text) in enumerate(BAD_TEXT):
        causes[write(tmp_path, text.encode(), f"{index}.onnxtxt")] = cause
    result = dmlcheck(tmp_path, **CAPPED)
    lines = result.stderr.splitlines()
    assert (result.returncode, len(lines)) == (2, len(causes))
    for path, cause in causes.items():
        (line,) = [line for line in lines if str(path) in line]
        assert re.search(cause, line.partition(str(path))[2]), line


def in_a_hub_cache(folder):
    (blobs := folder / "blobs").mkdir()
    (snapshot := folder / "snapshots" / "0123" / "onnx").mkdir(parents=True)
    write(blobs, external(blobs, "model.onnx_data"), "aa")
    (snapshot / "model.onnx_data").symlink_to("../../../blobs/weights.bin")
    (snapshot / "model.onnx").symlink_to("../../../blobs/aa")
    return snapshot / "model.onnx"


def hard_linked(folder):
    model = external(folder, "linked.bin")
    (folder / "linked.bin").hardlink_to(folder / "weights.bin")
    return write(folder, model)


def not_utf8(folder):
    model = parse("(float[n_] x_) => (y_) { [node_] a_ = Neg(x_) y_ = Abs(a_) }")
    return write(folder, model.SerializeToString().replace(b"_", b"\xe9"))


def sparse(folder):
    model = parse("(float[2,3] x) => (y) { y = Add(x, w) }")
    values, at = numpy_helper.from_array(np.float32([7]), "w"), numpy_helper.from_array(np.int64([[1, 2]]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, at, [2, 3]))
    return write(folder, model)


def text_from_notepad(folder):
    text = text_model(folder, "(float[2] x) => (y) {\n y = Neg(x)\n}").read_text().replace("\n", "\r\n")
    return write(folder, text.encode("utf-16"), "model.onnxtxt")


ODD = {
    "external": lambda folder: write(folder, external(folder)),
    "hub cache": pytest.param(in_a_hub_cache, marks=POSIX_ONLY),
    "hard link": hard_linked,
    "nested": lambda folder: write(folder, nested(8)),
    "unsorted": lambda folder: write(folder, parse("(float[2] x) => (y) { y = Neg(a) a = Abs(x) }")),
    "not UTF-8": not_utf8,
    "sparse": sparse,
    "functions": lambda folder: write(folder, doubling(4)),
    "no nodes": lambda folder: write(folder, parse("(float[2] x) => (float[2] x) { }")),
    "file name": lambda folder: write(folder, weighted(), "模型 ü.onnx"),
    "UTF-16 text": text_from_notepad,
}


@pytest.mark.slow
@pytest.mark.parametrize("make", ODD.values(), ids=ODD)
def test_odd_models_that_the_runtime_accepts_are_checked(inject, tmp_path, make):
    inject()
    code, report = check_json(make(tmp_path), "--require", "device", **CAPPED)
    assert (
        code,
        [f for f in report["findings"] if f["severity"] != "note" or f["rule"] == "not-compared"],
    ) == (0, [])
    assert len({node["path"] for node in report["nodes"]}) == len(report["nodes"])


@pytest.mark.slow
def test_deep_nesting_is_traced(tmp_path):
    """Node by node only: the runtime's time to load the whole model doubles with each level."""
    _, report = check_json(write(tmp_path, nested(25)), "--provider", "none", "--timeout", 4, **CAPPED)
    assert (report["stages"]["trace"], len(report["nodes"])) == ("done", 51)
    (unchecked,) = [finding for finding in report["findings"] if finding["rule"] == "load-unchecked"]
    assert (unchecked["severity"], "--timeout" in unchecked["help"]) == ("warning", True)


ENDLESS = """(float[1] x) => (y) <bool yes={1}> { [culprit] y = Loop("", yes, x) <
    body = b (int64 i, bool go, float[1] v) => (bool more, float[1] w) { more = Identity(go) w = Neg(v) }> }"""
SHAPED = "(float[1] x) => (y) <int64[2] s={100000,100000}> "


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (SHAPED + "{ [culprit] a = ConstantOfShape(s) y = Add(a, x) }", "limit of 4 GiB"),
        (SHAPED + "{ [culprit] y = Expand(x, s) }", "limit of 4 GiB"),
        ("(float[100000,100000] x) => (y) { y = Neg(x) }", "above the limit"),
        ("(int8[20000,20000] a, int8[20000,20000] b) => (y) { y = Add(a, b) }", "above the limit"),
        pytest.param("(int64[530000000] x) => (y) { y = Neg(x) }", "not enough memory", marks=WITH_CAP),
        (ENDLESS, "did not end within 1,000,000 rounds"),
        ("(int32[2] x) => (y) { z = Sub(x, x) [culprit] y = Div(x, z) }", ""),
        (
            "(int64 x) => (y) <int64 a={-9223372036854775808}, int64 b={-1}> "
            "{ z = Sub(x, x) c = Add(z, b) [culprit] y = Div(a, c) }",
            "died",
        ),
    ],
)
@pytest.mark.slow
def test_what_would_take_the_cpu_runtime_down_ends_the_trace_only(tmp_path, graph, cause):
    code, report = check_json(text_model(tmp_path, graph), "--provider", "none", **CAPPED)
    (stopped,) = [finding for finding in report["findings"] if finding["rule"] == "trace-incomplete"]
    assert (code, report["verdict"], report["stages"]["trace"] != "done") == (0, "at-risk", True)
    assert [node["name"] for node in stopped["nodes"]] == ["culprit"] * ("culprit" in graph)
    assert cause in json.dumps(stopped)


LOOP = """({trips} n, float[1] x) => (y) {{ [culprit] y = Loop(n, "", x) <body = b (int64 i, bool go,
    float[1] v) => (more, w) {{ more = {condition} w = Neg(v) }}> }}"""
SCAN = """(float[3] x) => (y) { [culprit] y = Scan(x) <num_scan_inputs=9223372036854775807,
    body = b (float v) => (float w) { w = Neg(v) }> }"""


@pytest.mark.parametrize(
    "graph",
    [
        LOOP.format(trips="string", condition="Identity(go)"),
        LOOP.format(trips="int64[0]", condition="Identity(go)"),
        LOOP.format(trips="int64", condition="SequenceConstruct(v, r) r = Concat<axis=0>(v, v)"),
        SCAN,
    ],
)
@pytest.mark.slow
def test_malformed_control_flow_is_left_to_the_runtime_to_refuse(tmp_path, graph):
    code, report = check_json(text_model(tmp_path, graph), "--provider", "none", **CAPPED)
    refusals = ("trace-incomplete", "no-kernel", "load-error")
    blamed = {node["name"] for f in report["findings"] if f["rule"] in refusals for node in f["nodes"]}
    assert (code < 2, blamed) == (True, {"culprit"})


def test_a_rewrite_is_not_offered_for_a_node_of_the_wrong_type(tmp_path):
    path = text_model(tmp_path, "(string[2,3] a, string[3,2] b) => (y) { y = Gemm(a, b) }", 11, ir=4)
    (finding,) = findings(check(path, static=True, target="winml-19041"), "winml-version")
    assert not finding.fixable


@pytest.mark.slow
def test_paths_that_part_and_meet_again_do_not_multiply(tmp_path):
    """There are 32 to the power of 6 ways from the input to the last layer."""
    layers = [["x"], *([f"v{depth}_{index}" for index in range(32)] for depth in range(7))]
    nodes = (
        f"{name} = Concat<axis=0>({', '.join(before)})"
        for before, after in itertools.pairwise(layers)
        for name in after
    )
    path = text_model(tmp_path, f"(float[0] x) => (v6_0) {{ {' '.join(nodes)} }}")
    assert check_json(path, "--provider", "none", **CAPPED)[1]["stages"]["trace"] == "done"


def test_a_size_with_an_endless_name_is_unknown(tmp_path):
    path = text_model(tmp_path, f"(float[2] x) => (float[{'n' * 2000}] y) {{ y = Unique(x) }}")
    assert str(check(path, static=True).nodes[0].outputs[0].type) == "float32[?]"


def test_rewrites_are_not_tried_on_too_many_nodes(monkeypatch, tmp_path):
    path = text_model(tmp_path, "(float[2,2,2,2,2] x) => (y) { a = MatMul(x, x) y = MatMul(a, x) }")
    assert check(path, static=True).findings[0].fixable
    monkeypatch.setattr(limits, "OFFERED_NODES", 1)
    (finding,) = check(path, static=True).findings
    assert (finding.fixable, len(finding.nodes), "try `dmlcheck fix`" in finding.help) == (False, 2, True)


def test_too_many_nodes_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "NODES", 2)
    with pytest.raises(UnreadableModel, match="at least 3 nodes; the limit is 2"):
        check(text_model(tmp_path, "(float[2] x) => (y) { a = Neg(x) b = Neg(a) y = Neg(b) }"), static=True)
