"""Compares a logged error with the model. The named node may only be where the error appeared."""

from dataclasses import dataclass, replace

from dmlcheck.commands.check.assemble import assemble
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.explain import remedies as do
from dmlcheck.commands.explain.advice import SHAPE_CODES
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.node_names import MatchedBy, find_nodes
from dmlcheck.commands.explain.remedies import Advice
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.results import Finding, Report

FATAL = ("throws", "crash", "hang", "no-kernel")  # Findings about speed or wrong numbers explain no error.


@dataclass(frozen=True)
class CheckedModel:
    """A model, and the report of a check without a device."""

    model: Model
    report: Report
    fatal: tuple[Finding, ...]


@dataclass(frozen=True)
class FailingNode:
    """What the model shows about the node that a log names."""

    candidates: tuple[Node, ...]  # The nodes of the model that it can be. Empty if it is not in the model.
    matched_by: MatchedBy
    findings: tuple[Finding, ...]
    cause: Finding | None  # The first finding that predicts an error.
    dynamic_output: Value | None  # An output of the model that the caller may have bound with another size.


def check_model(path: str, target: str) -> CheckedModel:
    try:
        model = load(path)
        # Never on the device: the error that is being explained may be one that resets the GPU.
        with Checker() as checker:
            results = checker.run_stages(model, Options(provider="none", target=target), lambda *_: None)
    except UnreadableModel as error:
        raise UnreadableModel(f"{path}: {error}") from None
    report = assemble(path, results)
    # The reason would name a flag that the user did not pass.
    report = replace(report, stage_reasons={**report.stage_reasons, "device": ""})
    return CheckedModel(model, report, tuple(f for f in report.findings if f.effect in FATAL))


def find_failing_node(error: LoggedError, checked: CheckedModel) -> FailingNode:
    nodes, matched_by = find_nodes(error.nodes, checked.model.nodes)
    paths = {node.path for node in nodes}
    findings = tuple(f for f in checked.report.findings if any(node.path in paths for node in f.nodes))
    cause = next((finding for finding in findings if finding.effect in FATAL), None)
    may_be_size = not cause and error.code in (None, *SHAPE_CODES) and not error.removal_reason
    written = (value for node in nodes if may_be_size and node.graph.owner is None for value in node.writes)
    dynamic = next((value for value in written if value.is_output and value.declared.sizes is None), None)
    return FailingNode(tuple(nodes), matched_by, findings, cause, dynamic)


def refine_advice(advice: Advice, node: FailingNode) -> Advice:
    """Puts first what the model points at."""
    if node.cause:
        first = f"Solve the {node.cause.rule} finding above. `dmlcheck explain {node.cause.rule}` says more."
        return advice._replace(steps=(first, *(step for step in advice.steps if step != do.CHECK_MODEL)))
    return advice.extended("", do.UNBIND_OUTPUTS) if node.dynamic_output else advice
