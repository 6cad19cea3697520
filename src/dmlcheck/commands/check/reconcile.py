"""Corrects predictions by what the runs showed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.lookup import NodePlacement
from dmlcheck.analysis.placement import place
from dmlcheck.model.graph import Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.results import Finding, NodeRef
from dmlcheck.rules import catalogue, observed
from dmlcheck.rules.hardware import DEPEND_ON_THE_ADAPTER

if TYPE_CHECKING:
    from dmlcheck.device.stage import DeviceRun

# A fault takes the name of the rule that predicted it, and can be waived by that name. These must not be.
_NEVER_CLAIMED = (observed.LOST.slug, observed.WHOLE_MODEL.slug)


class Reconciled(NamedTuple):
    """The findings of the device stage and of the rules, with no fault in both."""

    observed: list[Finding]  # One for each observation. It has the words of the rule that predicted it.
    predicted: list[Finding]  # Those that the device neither confirmed nor disproved.


def with_traced_types(analysis: Analysis, traced: Mapping[Value, TensorInfo]) -> Analysis:
    """Places the nodes again, if the trace found types that inference did not."""
    assumed = analysis.assumed.infos
    untyped = [value for value in traced if value in assumed and not assumed[value].type]
    if not untyped:
        return analysis
    types = {value: assumed[value]._replace(type=traced[value].type) for value in untyped}
    placement, optimizations = place(analysis.model, assumed | types, analysis.release)
    return replace(analysis, placement=placement, optimizations=optimizations)


def with_seen_placement(analysis: Analysis, run: "DeviceRun") -> Analysis:
    """Moves each node to where DirectML put it."""
    placement = dict(analysis.placement)
    for node, result in run.nodes.items():
        if result.state == "on-cpu" and placement[node].where in ("dml", "unknown"):
            placement[node] = NodePlacement("cpu", f"DirectML did not take {node.op_type} on this adapter")
        # A node that is fused into another runs alone, and still never reaches DirectML in the model.
        elif result.state in ("passed", "failed") and node not in analysis.optimizations.gelu:
            placement[node] = placement[node]._replace(where="dml", reason="seen on DirectML")
    return replace(analysis, placement=placement)


def reconcile(predictions: list[Finding], run: "DeviceRun", *, on_warp: bool = False) -> Reconciled:
    """Compares the findings of the rules with a run on DirectML. WARP cannot show how a GPU calculates."""
    passed = {
        node.path for node, result in run.nodes.items() if result.state == "passed" and run.whole_passed
    }
    seen = [observation.finding for observation in run.observations]
    unclaimed = {
        index: {node.path for node in fault.nodes}
        for index, fault in enumerate(seen)
        if fault.nodes and catalogue()[fault.rule].kind == "device-fault" and fault.rule not in _NEVER_CLAIMED
    }
    left: list[Finding] = []
    overruled: list[tuple[str, NodeRef]] = []
    for finding in predictions:
        rule = catalogue()[finding.rule]
        is_testable = rule.kind == "node" or rule.by_value or rule.of_fusion
        if not is_testable or rule.of_npu or (on_warp and rule.slug in DEPEND_ON_THE_ADAPTER):
            left.append(finding)
            continue
        paths = {node.path for node in finding.nodes}
        disproved = (paths if run.whole_passed else set()) if rule.of_fusion else paths & passed
        settled = set(disproved)
        fewest = 2 if rule.of_fusion else 1
        within = [i for i in unclaimed if unclaimed[i] <= paths and len(unclaimed[i]) >= fewest]
        # The effects must agree, or waiving a wrong result would hide a crash.
        for index in [i for i in within if seen[i].effect == finding.effect]:
            settled |= unclaimed.pop(index)
            words = {name: getattr(finding, name) for name in ("rule", "message", "help", "source")}
            seen[index] = replace(seen[index], **words)
        overruled += [(finding.rule, node) for node in finding.nodes if node.path in disproved]
        if nodes := tuple(node for node in finding.nodes if node.path not in settled):
            left.append(replace(finding, nodes=nodes))
    if overruled:
        rules = ", ".join(dict.fromkeys(rule for rule, _ in overruled))
        note = observed.PREDICTION_OVERRULED.finding("device", details=(f"expected by {rules}",))
        left.append(replace(note, nodes=tuple(dict.fromkeys(node for _, node in overruled))))
    return Reconciled(seen, left)
