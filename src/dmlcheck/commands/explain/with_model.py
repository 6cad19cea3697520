"""Compares a logged error with the model. The named node may only be where the error appeared."""

from collections.abc import Set
from dataclasses import dataclass, replace

from dmlcheck.analysis.releases import Version, parse_version, releases
from dmlcheck.commands.check.assemble import assemble
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.explain import knowledge
from dmlcheck.commands.explain.advice import Advice, output_for
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.node_names import MatchedBy, find_nodes
from dmlcheck.commands.explain.operators import can_throw_at
from dmlcheck.commands.explain.origin import Origin, Reading, narrowed
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.results import Finding, Report
from dmlcheck.text import shell_word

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
    cause: Finding | None  # The first finding that predicts the error in the log.
    dynamic_output: Value | None  # An output of the model that the caller may have bound with another size.


def check_model(path: str, target: str, versions: Set[Version]) -> CheckedModel:
    """For the releases that the log can be from, as far as dmlcheck predicts for them."""
    ort = ",".join(str(each) for each in releases() if each.version in versions) or None
    options = Options(provider="none", target=target, ort=ort)
    try:
        model = load(path)
        # Never on the device: the error that is being explained may be one that resets the GPU.
        with Checker() as checker:
            results = checker.run_stages(model, options, lambda *_: None)
    except UnreadableModel as error:
        raise UnreadableModel(f"{path}: {error}") from None
    report = assemble(path, results)
    # The reason would name a flag that the user did not pass.
    report = replace(report, stage_reasons={**report.stage_reasons, "device": ""})
    return CheckedModel(model, report, tuple(f for f in report.findings if f.effect in FATAL))


def find_failing_node(
    error: LoggedError, origin: Origin, checked: CheckedModel
) -> tuple[FailingNode, Origin]:
    """The origin comes back with only those readings of its line that the node's finding supports."""
    nodes, matched_by = find_nodes(error.nodes, checked.model.nodes)
    paths = {node.path for node in nodes}
    findings = tuple(f for f in checked.report.findings if any(node.path in paths for node in f.nodes))
    kind = knowledge.look_up(error.removal_reason or error.code or 0).kind
    is_refusal = kind == "general" or not error.code
    fatal = [f for f in findings if f.effect in FATAL and (kind != "lost" or f.effect != "throws")]
    if is_refusal and origin.readings:
        fatal = [finding for finding in fatal if any(_explains(finding, each) for each in origin.readings)]
    cause = next(iter(fatal), None)
    if cause:
        origin = narrowed(origin, lambda reading: _explains(cause, reading))
    may_be_size = not cause and is_refusal and not any(site.counter for site in origin.sites)
    written = (value for node in nodes if may_be_size and node.graph.owner is None for value in node.writes)
    dynamic = next((value for value in written if value.is_output and value.declared.sizes is None), None)
    return FailingNode(tuple(nodes), matched_by, findings, cause, dynamic), origin


def _explains(finding: Finding, reading: Reading) -> bool:
    versions = set(map(parse_version, reading.fits))
    holds = not finding.releases or versions & set(map(parse_version, finding.releases))
    is_unpredicted = not versions & {each.version for each in releases() if not each.is_assumed}
    return bool(holds or is_unpredicted) and can_throw_at(finding.rule, reading.site)


def refine_advice(advice: Advice, node: FailingNode, checked: CheckedModel) -> Advice:
    """Puts first what the model points at. The check has replaced the guesses about the model."""
    settled = ("operator", "check-model") if node.cause else ("operator",) if node.candidates else ()
    steps = [step for step in advice.steps if step.name not in settled]
    if node.cause:
        ort = node.cause.releases[-1] if node.cause.releases else checked.report.ort
        path = checked.report.path
        fix = f"Run `dmlcheck fix {shell_word(path)} -o {output_for(path)} --ort {ort}`."
        how = fix if node.cause.fixable else f"`dmlcheck explain {node.cause.rule}` says more."
        steps.insert(0, knowledge.Step(text=f"Solve the {node.cause.rule} finding above. {how}"))
    elif node.dynamic_output:
        steps = [knowledge.step("bound-output"), *(step for step in steps if step.name != "bound-output")]
    return advice._replace(steps=tuple(steps) or advice.steps)
