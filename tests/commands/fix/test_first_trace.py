"""The nodes that a new opset replaces are compared during the first trace."""

import pytest
from onnx import helper
from support import text_model

from dmlcheck.commands.fix import verify_nodes
from dmlcheck.transforms.opset.choose import VersionChooser

GRAPH = """(float[n,4] x) => (y) <float zero={0}> {
    a = Neg(x) b = Identity(a) c = Flatten(b) y = Mul(c, zero) }"""


@pytest.fixture
def fix(run_fixer, tmp_path):
    return lambda: run_fixer(text_model(tmp_path, GRAPH, 21), ort="1.18")[0]


@pytest.fixture
def run_again(monkeypatch):
    """The nodes for which a trace was repeated."""
    nodes, real = [], verify_nodes.run_again

    def recorded(tracer, wanted, *rest):
        nodes.extend(wanted)
        real(tracer, wanted, *rest)

    monkeypatch.setattr(verify_nodes, "run_again", recorded)
    return nodes


def test_no_trace_is_repeated_for_a_new_opset(fix, run_again):
    (applied,) = fix().applied
    assert {node.op: each.matched for node, each in applied.comparisons.items()} == {
        "Identity": True,
        "Flatten": True,
    }
    assert not run_again


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_wrong_conversion_is_dropped(fix, monkeypatch, is_foreseen):
    """If it is not foreseen, the first trace saw a right conversion, which proves nothing of this one."""
    real, calls = VersionChooser._converted, []

    def converted(self, node, opset):
        calls.append(self)
        if node.op == "Identity" and (is_foreseen or self is not calls[0]):
            return [helper.make_node("Neg", node.proto.input, node.proto.output)]
        return real(self, node, opset)

    monkeypatch.setattr(VersionChooser, "_converted", converted)
    result = fix()
    assert not result.applied
    assert "changes the result" in result.dropped[0][1]
