"""Well-formed files with senseless contents. ONNX's inference is C++ in our own process, and must survive."""

import json
from random import Random

import numpy as np
import onnx
import pytest
from backend_cases import backend_cases
from onnx import AttributeProto, defs, helper, numpy_helper
from support import dmlcheck

pytestmark = pytest.mark.slow

NUMBERS = (0, 0, 1, 1, -1, 2, 3, -5, 64, 2**40, 2**62, 2**63 - 1, -(2**63))


def set_attribute(rng, model, node):
    attributes = defs.get_schema(node.op_type, node.domain).attributes if defs.has(node.op_type) else {}
    makers = {
        AttributeProto.INT: lambda: rng.choice(NUMBERS),
        AttributeProto.INTS: lambda: rng.choices(NUMBERS, k=rng.randrange(6)),
        AttributeProto.STRING: lambda: rng.choice(["", "SAME_UPPER", "...,a->aa", "é"]),
    }
    if names := sorted(name for name in attributes if int(attributes[name].type) in makers):
        name = rng.choice(names)
        kind = int(attributes[name].type)
        for old in [attribute for attribute in node.attribute if attribute.name == name]:
            node.attribute.remove(old)
        node.attribute.append(helper.make_attribute(name, makers[kind](), attr_type=kind))


def retype_input(rng, model, node):
    graph = rng.choice([model.graph, *(a.g for a in node.attribute if a.HasField("g"))])
    if graph.input:
        info = rng.choice(graph.input)
        element = rng.choice([info.type.tensor_type.elem_type or 1] * 4 + [7, 8, 9])
        shape = rng.choices([0, 1, 1, 2, 3, "n", 2**40], k=rng.randrange(6))
        info.type.CopyFrom(helper.make_tensor_type_proto(element, shape))


def make_constant(rng, model, node):
    if integers := [info for info in model.graph.input if info.type.tensor_type.elem_type == 7]:
        info = rng.choice(integers)
        data = np.int64(
            rng.choices(NUMBERS, k=rng.randrange(5)) if rng.random() < 0.8 else rng.choice(NUMBERS)
        )
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(data), info.name))
        model.graph.input.remove(info)


def drop_operand(rng, model, node):
    if node.input:
        node.input[rng.randrange(len(node.input))] = ""


def change_opset(rng, model, node):
    if not model.opset_import[0].domain:
        model.opset_import[0].version = rng.randint(1, 25)


MUTATIONS = [set_attribute] * 3 + [retype_input] * 3 + [make_constant] * 2 + [drop_operand, change_opset]


@pytest.mark.parametrize(
    ("count", "flags"), [(3000, ["--static"]), (200, ["--provider", "none", "--timeout", "10"])], ids=str
)
def test_every_mutant_of_the_onnx_node_tests_gets_a_report(tmp_path, count, flags):
    rng, by_operator = Random(count), {}
    for name, case in sorted(backend_cases().items()):
        if "expanded" not in name:
            by_operator.setdefault(case.model.graph.node[0].op_type, []).append(case.model)
    for index in range(count):
        model = onnx.ModelProto()
        model.CopyFrom(rng.choice(rng.choice(list(by_operator.values()))))
        for mutate in rng.choices(MUTATIONS, k=rng.randint(1, 3)):
            mutate(rng, model, model.graph.node[0])
        onnx.save(model, tmp_path / f"{index}.onnx")

    result = dmlcheck(tmp_path, *flags, "--format", "json")
    reports = json.loads(result.stdout)["models"]
    verdicts = [report["verdict"] for report in reports]
    assert [f for report in reports for f in report["findings"] if f["rule"] == "rule-error"] == []
    assert len(verdicts) == count
    assert "a bug in dmlcheck" not in result.stderr
    assert verdicts.count("unreadable") < count / 20
