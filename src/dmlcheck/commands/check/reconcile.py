"""What DirectML showed overrides what was predicted of it. Another provider's run changes nothing here."""

from dataclasses import replace

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.lookup import Placed
from dmlcheck.device.stage import DeviceRun
from dmlcheck.results import Finding
from dmlcheck.rules import catalogue, observed


def correct_placement(analysis: Analysis, tried: DeviceRun) -> None:
    placed = analysis.plan.placed
    for node, result in tried.nodes.items():
        if result.state == "on-cpu" and placed[node].where in ("dml", "unknown"):
            placed[node] = Placed("cpu", f"DirectML did not take {node.op_type} on this adapter")
        # A node that is fused into another runs alone, and still never reaches DirectML in the model.
        elif result.state in ("passed", "failed") and node not in analysis.plan.simplified.gelu:
            placed[node] = placed[node]._replace(where="dml", reason="seen on DirectML")


def reconcile(predicted: list[Finding], tried: DeviceRun) -> list[Finding]:
    """Returns the predictions that are left. Those that came true lend their words to what was observed."""
    passed = {
        node.path for node, result in tried.nodes.items() if result.state == "passed" and tried.whole_passed
    }
    left, overruled = [], []
    for finding in predicted:
        rule = catalogue()[finding.rule]
        if not (rule.check_node or rule.by_value) or rule.of_npu:
            left.append(finding)
            continue
        paths, confirmed = {node.path for node in finding.nodes}, set[str]()
        for seen in tried.observations:
            actual = seen.finding
            is_unclaimed = actual.rule.startswith("device-") and actual.rule != observed.LOST.slug
            # Under the rule's name it can be waived, and a waived wrong result must not hide a crash.
            came_true = is_unclaimed and actual.effect == finding.effect
            if seen.nodes and came_true and paths.issuperset(node.path for node in seen.nodes):
                seen.finding = replace(
                    actual,
                    rule=finding.rule,
                    message=finding.message,
                    help=finding.help,
                    source=finding.source,
                )
                confirmed.update(node.path for node in seen.nodes)
        overruled += [(finding.rule, node) for node in finding.nodes if node.path in passed]
        if nodes := tuple(
            node for node in finding.nodes if node.path not in passed and node.path not in confirmed
        ):
            left.append(replace(finding, nodes=nodes))
    if overruled:
        rules = ", ".join(dict.fromkeys(rule for rule, _ in overruled))
        note = observed.PREDICTION_OVERRULED.finding("device", details=(f"expected by {rules}",))
        left.append(replace(note, nodes=tuple(dict.fromkeys(node for _, node in overruled))))
    return left


def is_verified(analysis: Analysis, tried: DeviceRun, findings: list[Finding]) -> bool:
    """The whole model passed, and so did every node placed on DirectML, of which there is at least one."""
    placed = [node for node in analysis.model.nodes if analysis.on_directml(node) and not node.bodies]
    doubts = [f for f in findings if f.severity != "note" and f.effect != "cpu-fallback"]
    all_passed = all(node in tried.nodes and tried.nodes[node].state == "passed" for node in placed)
    return tried.whole_passed and not tried.stop_reason and not doubts and bool(placed) and all_passed
