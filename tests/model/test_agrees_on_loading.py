"""Damages valid models at random, and compares dmlcheck with onnxruntime on whether each one loads."""

import json
import os
import re
from collections import Counter
from random import Random

import numpy as np
import onnx
import pytest
from backend_cases import backend_cases
from load_oracle import refusals
from onnx import AttributeProto, helper, numpy_helper, parser
from support import dmlcheck

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("DMLCHECK_TEST_SEED", "0"))
COUNT = int(os.environ.get("DMLCHECK_TEST_COUNT", "300"))
TYPES = (1, 1, 6, 7, 9, 10, 11)
STRUCTURED = (
    """(float[2,3] x, bool c) => (float[2,3] y) <float[3] w={1,2,3}, float[2,3] t> { t = Add(x, w)
       y = If(c) <then_branch = a () => (float[2,3] p) { u = Neg(t) p = Relu(u) },
                  else_branch = b () => (float[2,3] q) { q = Mul(x, w) }> }""",
    """(float[n,4] x) => (float[n,4] y) <int64 trips={3}, bool yes={1}> { s = Abs(x)
       y = Loop(trips, yes, s) <body = b (int64 i, bool go, float[n,4] v) => (bool more, float[n,4] w) {
           more = Identity(go) h = Tanh(v) w = Add(h, x) }> }""",
    """(float[2,4] x) => (float[2,4] y) { a = local.twice(x) y = Softmax<axis=1>(a) }
       <domain: "local", opset_import: ["": 17]> twice (v) => (w) { h = Neg(v) w = Add(h, h) }""",
    """(float[2,6] x, float[3,2] m) => (float[4,2] y) <int64[1] three={3}, int64[1] rest={-1}, float[4,3] r> {
       s = Concat<axis=0>(rest, three) r = Reshape(x, s) g = com.microsoft.Gelu(r) y = MatMul(g, m) }""",
    """(float[1,1,4,4] x) => (float[1,1,6,6] y) <float[1,1,2,2] k={1,2,3,4}, float[4] s={1,1,2,2}> {
       c = Conv<auto_pad="VALID">(x, k) r = Relu(c) y = Resize<mode="linear">(r, "", s) }""",
)
NO_VERDICT = "NOT_IMPLEMENTED|find kernel|Kernel not found|not a registered|No Op registered|Batchwise|locale"
INVALID = ("invalid-node", "load-error")


def graphs(graph):
    yield graph
    for attribute in (a for node in graph.node for a in node.attribute if a.HasField("g")):
        yield from graphs(attribute.g)


def names(model):
    return [
        name
        for graph in graphs(model.graph)
        for name in (*(info.name for info in graph.input), *(name for n in graph.node for name in n.output))
    ]


def retype(rng, model, graph, node):
    rng.choice([*graph.input, *graph.output, *graph.value_info]).type.tensor_type.elem_type = rng.choice(
        TYPES
    )


def reshape(rng, model, graph, node):
    declared = rng.choice([*graph.input, *graph.output, *graph.value_info]).type
    shape = rng.choices([1, 2, 3, 5, "n"], k=rng.randrange(5))
    declared.CopyFrom(helper.make_tensor_type_proto(declared.tensor_type.elem_type or 1, shape))


def undeclare(rng, model, graph, node):
    rng.choice([*graph.input, *graph.output]).ClearField("type")


def declare(rng, model, graph, node):
    graph.value_info.append(helper.make_tensor_value_info(rng.choice(names(model)), rng.choice(TYPES), None))


def rename_output(rng, model, graph, node):
    old, new = node.output[0], rng.choice(names(model))
    for each in graph.node:
        for values in (each.input, each.output):
            values[:] = [new if name == old else name for name in values]
    for info in graph.output:
        info.name = new if info.name == old else info.name


def rewire(rng, model, graph, node):
    node.input[rng.randrange(len(node.input) + 1) :] = rng.choices([*names(model), ""], k=rng.randrange(3))


def add_output(rng, model, graph, node):
    node.output.append("spare")


def add_attribute(rng, model, graph, node):
    node.attribute.append(helper.make_attribute(rng.choice(["alpha", "axis", "mode"]), rng.choice([1, 0.5])))


def change_attribute(rng, model, graph, node):
    for attribute in rng.sample(list(node.attribute), k=min(1, len(node.attribute))):
        if attribute.type == AttributeProto.STRING:
            attribute.s = rng.choice([b"bilinear", b"linear", b"SAME"])
        elif attribute.type == AttributeProto.INT:
            attribute.i = rng.choice([-7, 1, 2, 9])
        elif attribute.type == AttributeProto.INTS:
            attribute.ints.append(1)
        else:
            node.attribute.remove(attribute)


def change_operator(rng, model, graph, node):
    node.op_type = rng.choice(["Add", "MatMul", "Concat", "Not", "Identity", "Shape", "Unheard"])


def change_opset(rng, model, graph, node):
    model.opset_import[0].version = rng.randint(7, 22)


def drop_import(rng, model, graph, node):
    del model.opset_import[-1]


def change_ir_version(rng, model, graph, node):
    model.ir_version = rng.choice([3, 4, 7])
    if rng.random() < 0.5:
        model.ClearField("ir_version")


def add_default(rng, model, graph, node):
    data = np.ones(rng.choices([1, 2, 3], k=rng.randrange(3)), rng.choice([np.float32, np.int64]))
    model.graph.initializer.append(numpy_helper.from_array(data, rng.choice(names(model))))


def reverse_nodes(rng, model, graph, node):
    graph.node.reverse()


DAMAGES = (
    *(retype, reshape, reshape, undeclare, declare, rename_output, rewire, add_output, add_attribute),
    *(change_attribute, change_operator, change_opset, drop_import, change_ir_version, add_default),
    reverse_nodes,
)


def damaged_models(folder):
    rng, by_operator = Random(SEED), {}
    for name, case in sorted(backend_cases(21).items()):
        if "expanded" not in name:
            by_operator.setdefault(case.model.graph.node[0].op_type, []).append(case.model)
    header = '<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1, "local": 1]> g '
    structured = [parser.parse_model(header + text) for text in STRUCTURED]
    for index in range(COUNT):
        model = onnx.ModelProto()
        model.CopyFrom(rng.choice(structured if index % 2 else rng.choice(list(by_operator.values()))))
        model.ir_version = min(model.ir_version, 10)
        damage, graph = rng.choice(DAMAGES), rng.choice(list(graphs(model.graph)))
        damage(rng, model, graph, rng.choice(graph.node))
        onnx.save(model, path := folder / f"{index:05}-{damage.__name__}.onnx")
        yield path


def verdicts(folder, *flags):
    reports = json.loads(dmlcheck(folder, *flags, "--format", "json").stdout)["models"]
    for report in reports:
        rules = {finding["rule"] for finding in report["findings"]}
        if report["verdict"] == "unreadable" or rules & {*INVALID, "opset-version"}:
            yield "invalid", "trace-incomplete" in rules and "opset-version" not in rules
        else:
            yield "cannot tell" if rules & {"load-unchecked", "no-kernel"} else "loads", False


def test_dmlcheck_agrees_with_the_runtime_on_whether_a_damaged_model_loads(tmp_path):
    paths = list(damaged_models(tmp_path))
    full, static = verdicts(tmp_path, "--provider", "none", "--timeout", 20), verdicts(tmp_path, "--static")
    wrong, seen = [], Counter()
    for path, reason, (verdict, blames_inputs), (predicted, _) in zip(
        paths, refusals(paths), full, static, strict=True
    ):
        if not reason:
            agrees = verdict == "loads" and predicted == "loads"
        else:
            agrees = verdict == "invalid" or (verdict == "cannot tell" and re.search(NO_VERDICT, reason))
        seen[verdict, predicted] += 1
        if not agrees or blames_inputs:
            wrong.append(f"{path.name}: {verdict}; --static: {predicted}; the runtime: {reason or 'loads'}")
    assert not wrong, "\n".join(wrong)
    assert min(seen["loads", "loads"], seen["invalid", "invalid"]) > COUNT / 5, seen
    assert seen["invalid", "loads"], seen  # Some faults take the runtime to find.


def test_no_node_test_that_the_runtime_loads_is_called_invalid(tmp_path):
    """Some are invalid, since they are stamped with an older opset than their own."""
    for name, case in backend_cases(21).items():
        if "expanded" not in name:
            onnx.save(case.model, tmp_path / f"{name}.onnx")
    reports = json.loads(dmlcheck(tmp_path, "--static", "--format", "json").stdout)["models"]
    invalid = [r["path"] for r in reports if any(f["rule"] in INVALID for f in r["findings"])]
    assert 0 < len(invalid) < len(reports) / 5
    assert [path for path, reason in zip(invalid, refusals(invalid), strict=True) if not reason] == []
