"""A rule that raises is reported, and no rule raises on a malformed node."""

import json
from dataclasses import replace
from random import Random

import onnx
import pytest
from click.testing import CliRunner
from onnx import AttributeProto, defs, helper, parser
from support import ROOT, findings

from dmlcheck.cli.main import main
from dmlcheck.errors import UnreadableModel
from dmlcheck.rules import catalogue

NUMBERS = (0, 0, 1, 1, -1, 2, 3, -5, 64)
WITH_NODE_EXAMPLES = [rule for rule in catalogue().values() if rule.check_node and rule.example]


def broken(_):
    raise AttributeError("a typo")


def run(*flags, debug=None):
    arguments = [str(ROOT / "examples" / "throws.onnxtxt"), "--format", "json", *flags]
    return CliRunner().invoke(main, arguments, env={"DMLCHECK_DEBUG": debug})


@pytest.mark.parametrize("flags", [["--static"], ["--provider", "none"]], ids=str)
@pytest.mark.parametrize(
    ("slug", "field", "nodes"),
    [("matmul-rank", "check_node", ["scores"]), ("empty-output", "check_model", [])],
)
def test_a_rule_that_raises_is_a_warning_that_names_it(monkeypatch, flags, slug, field, nodes):
    monkeypatch.setitem(catalogue(), slug, replace(catalogue()[slug], **{field: broken}))
    result = run(*flags, "--fail-on", "warning")
    (found,) = [f for f in json.loads(result.stdout)["models"][0]["findings"] if f["rule"] == "rule-error"]
    assert (result.exit_code, found["severity"], found["effect"]) == (1, "warning", "unchecked")
    assert slug in found["message"]
    assert [node["name"] for node in found["nodes"]] == nodes
    assert isinstance(run(*flags, debug="1").exception, AttributeError)


def damage(rng, model):
    """Changes one attribute, input shape, constant or operand."""
    graph, kind = model.graph, rng.randrange(6)
    node = rng.choice(graph.node)
    if kind < 2 and defs.has(node.op_type):
        values = {
            AttributeProto.INT: rng.choice(NUMBERS),
            AttributeProto.INTS: rng.choices(NUMBERS, k=rng.randrange(6)),
            AttributeProto.STRING: rng.choice(["", "SAME_UPPER", "ab,bcd,e->a", "linear"]),
        }
        known = defs.get_schema(node.op_type).attributes
        if names := sorted(name for name in known if int(known[name].type) in values):
            name = rng.choice(names)
            kept = [attribute for attribute in node.attribute if attribute.name != name]
            type_ = int(known[name].type)
            node.ClearField("attribute")
            node.attribute.extend([*kept, helper.make_attribute(name, values[type_], attr_type=type_)])
    elif kind == 2 and node.attribute:
        node.attribute.pop(rng.randrange(len(node.attribute)))
    elif kind == 3 and graph.initializer:
        tensor, items = rng.choice(graph.initializer), rng.choices((0, 1, 2, 3), k=rng.randrange(4))
        tensor.CopyFrom(helper.make_tensor(tensor.name, tensor.data_type, [len(items)], items))
    elif kind == 4 and node.input:
        node.input[rng.randrange(len(node.input))] = ""
    else:
        info = rng.choice(graph.input)
        shape = rng.choices([0, 1, 1, 2, 3, "n"], k=rng.randrange(7))
        info.type.CopyFrom(helper.make_tensor_type_proto(info.type.tensor_type.elem_type, shape))


@pytest.mark.parametrize("rule", WITH_NODE_EXAMPLES, ids=lambda rule: rule.slug)
def test_no_rule_raises_on_a_damaged_example(check, tmp_path, rule):
    rng, path = Random(rule.slug), tmp_path / "model.onnx"
    version = min(rule.releases.last or (1, 24), (1, 24))
    for _ in range(30):
        model = parser.parse_model(rule.example.trigger)
        for _ in range(rng.randint(1, 2)):
            damage(rng, model)
        onnx.save(model, path)
        try:
            report = check(path, static=True, ort=f"1.{version[1]}")
        except UnreadableModel:
            continue
        assert findings(report, "rule-error") == [], onnx.printer.to_text(model)
