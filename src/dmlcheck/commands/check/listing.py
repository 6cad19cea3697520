"""The report's list of nodes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from onnx import AttributeProto

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.graph import Node, Value, attribute_value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.results import NodeReport, ValueReport

if TYPE_CHECKING:
    from dmlcheck.device.isolate import NodeResult

_SHOWN = (
    AttributeProto.INT,
    AttributeProto.INTS,
    AttributeProto.FLOAT,
    AttributeProto.FLOATS,
    AttributeProto.STRING,
    AttributeProto.STRINGS,
)


def listing(
    analysis: Analysis,
    infos: Mapping[Value, TensorInfo],
    copies: Mapping[Node, int],
    results: Mapping[Node, "NodeResult"],
    named: set[str],
) -> tuple[NodeReport, ...]:
    """`named` has the paths of the nodes that findings name. Without `infos`, no values are listed."""
    values = {value: ValueReport(value.graph.prefix + value.name, str(info)) for value, info in infos.items()}
    reports = []
    for node in analysis.model.nodes:
        placed, result = analysis.plan.placed[node], results.get(node)
        reports.append(
            NodeReport(
                node.name,
                node.op_type,
                node.path,
                placed.where,
                placed.reason,
                result.state if result else "not-run",
                tuple([values[value] for value in node.reads]) if values else (),
                tuple([values[value] for value in node.writes]) if values else (),
                _attributes(node) if node.path in named else "",
                copies.get(node, 0),
                result.ratio if result else None,
            )
        )
    reason = "a local function: its nodes are placed in its stead"
    return (*reports, *(NodeReport(*call, "folded", reason, "not-run") for call in analysis.model.calls))


def _attributes(node: Node) -> str:
    shown = (attribute for attribute in node.proto.attribute if attribute.type in _SHOWN)
    return ", ".join(f"{a.name}={str(attribute_value(a)).replace(' ', '')[:80]}" for a in shown)
