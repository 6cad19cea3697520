"""Puts the results of the stages together into a Report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from onnx import AttributeProto

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.cost import Crossing, count_partitions, find_crossings
from dmlcheck.analysis.memory import weight_bytes
from dmlcheck.analysis.releases import parse_version
from dmlcheck.commands.check.costs import Costs, ranked
from dmlcheck.commands.check.freezing import freezing, with_command
from dmlcheck.commands.check.merge import merge_releases
from dmlcheck.commands.check.reconcile import Reconciled, reconcile, with_seen_placement, with_traced_types
from dmlcheck.model.graph import Node, Value, attribute_value
from dmlcheck.model.source_lines import source_line
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.options import Options
from dmlcheck.results import (
    AdapterReport,
    Finding,
    NodeReport,
    ReleaseReport,
    Report,
    Resources,
    Stage,
    StageState,
    ValueReport,
    verdict_of,
)
from dmlcheck.rules import observed
from dmlcheck.rules.evaluate import RuleResults, rule_findings, undecided_nodes

if TYPE_CHECKING:
    from dmlcheck.device.stage import DeviceRun
    from dmlcheck.trace.loading import LoadResult
    from dmlcheck.trace.stage import TraceResult


@dataclass(frozen=True, eq=False, repr=False)
class StageResults:
    """What the stages returned for one model, and what follows from them. One that did not run is None.

    All but `findings` is about the release of `analysis`. `by_release` has the same for each release.
    """

    analysis: Analysis
    rules: RuleResults
    others: tuple[tuple[Analysis, RuleResults], ...] = ()  # The static stage, for the other releases.
    load: "LoadResult | None" = None
    trace: "TraceResult | None" = None
    device: "DeviceRun | None" = None
    skip_reason: str = ""  # Why the later stages did not run.
    provider_error: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    adapters: tuple[AdapterReport, ...] = ()
    notes: tuple[Finding, ...] = ()  # About the installation, not the model.
    options: Options = field(default_factory=Options)  # What was asked for.

    @cached_property
    def by_release(self) -> "list[StageResults]":
        """The oldest first."""
        others = [replace(self, analysis=analysis, rules=rules, others=()) for analysis, rules in self.others]
        if self.target_run:  # That run says nothing of another release.
            others = [replace(each, device=None) for each in others]
        return sorted([self, *others], key=lambda each: each.analysis.release)

    @property
    def target_run(self) -> "DeviceRun | None":
        """The device run, if it was on DirectML in the predicted release. No other run tests a prediction."""
        if not self.device or self.device.provider != "dml":
            return None
        version = parse_version(self.environment["onnxruntime"])
        return self.device if version == self.analysis.release.version else None

    @property
    def traced_rules(self) -> Sequence[RuleResults]:
        return [rules[self.analysis.release] for rules in self.trace.rules] if self.trace else ()

    @cached_property
    def corrected(self) -> Analysis:
        """The analysis, with the placement that the runs imply."""
        analysis = with_traced_types(self.analysis, self.trace.infos) if self.trace else self.analysis
        return with_seen_placement(analysis, self.target_run) if self.target_run else analysis

    @cached_property
    def crossings(self) -> list[Crossing]:
        return find_crossings(self.corrected.placement, self.corrected.optimizations)

    @property
    def other_corrected(self) -> list[Analysis]:
        return [each.corrected for each in self.by_release if each is not self]

    @cached_property
    def reconciled(self) -> Reconciled:
        predicted = rule_findings(self.corrected, self.rules, self.traced_rules)
        observed = [seen.finding for seen in self.device.observations] if self.device else []
        if not self.target_run:
            return Reconciled(observed, predicted)
        return reconcile(predicted, self.target_run, on_warp=self.adapters[0].kind == "warp")

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Those of all stages and all releases, the most severe first."""
        return merge_releases({str(each.analysis.release): each.own_findings for each in self.by_release})

    @cached_property
    def own_findings(self) -> list[Finding]:
        findings = [*self.reconciled.observed, *self.reconciled.predicted]
        findings += self.trace.findings if self.trace else ()
        if load := self.load:
            from dmlcheck.trace.loading import with_load_result

            if self.device and self.device.provider == "dml" and self.device.loaded:
                load = replace(load, state="loaded")  # What only a CPU kernel refuses is no fault.
            findings = with_load_result(findings, load, self.corrected)
        return [*findings, *self.notes]


def assemble(path: str, results: StageResults, *, lists_values: bool = True) -> Report:
    """Without `lists_values`, the report leaves out each node's inputs and outputs, which saves time."""
    analysis, trace, findings = results.corrected, results.trace, list(results.findings)
    infos = {**analysis.infos, **trace.infos} if trace else analysis.infos
    if verdict_of(findings) != "no-known-issue":
        from dmlcheck.transforms.fixable import with_offers

        findings = with_offers(findings, replace(analysis, infos=infos), results.other_corrected)
    releases = tuple(map(_release_report, results.by_release))
    is_verified = all(release.verdict == "verified" for release in releases)
    undecided = (undecided_nodes(r.corrected, r.rules, r.traced_rules) for r in results.by_release)
    stages, reasons = _stage_states(results)
    costs = Costs(analysis, trace.runs if trace else ())
    frozen = freezing(path, analysis, trace.runs if trace else (), results.options)
    findings = with_command(_with_costs(findings, results, costs), frozen)
    return Report(
        path=path,
        verdict="verified" if is_verified else verdict_of(findings),
        directml_verdict="verified"
        if is_verified
        else verdict_of(f for f in findings if f.provider == "dml"),
        provider=results.device.provider if results.device else None,
        stages=stages,
        stage_reasons=reasons,
        findings=tuple(_with_locations(findings, analysis.model.nodes)),
        nodes=_node_reports(results, infos if lists_values else {}, costs.alive_bytes or {}),
        ort=str(analysis.release),
        releases=releases,
        target=analysis.target.name,
        partitions=count_partitions(analysis.placement),
        crossings=len(results.crossings),
        resources=Resources(weight_bytes(analysis.model), costs.peak_bytes, analysis.graph_fusion.share),
        freezing=frozen,
        cpu_seconds={node.path: seconds for node, seconds in costs.seconds.items()},
        undecided=len(set().union(*undecided)),
        inputs=tuple(str(run.inputs) for run in trace.runs) if trace else (),
        environment=results.environment,
        adapters=results.adapters,
        provider_error=results.provider_error,
    )


def _with_costs(findings: list[Finding], results: StageResults, costs: Costs) -> list[Finding]:
    """A fallback's copies are those of the main release, or else of the newest in which it falls back."""
    if not costs.runs:
        return findings
    by_name = {str(each.analysis.release): each for each in results.by_release}
    nodes = {node.path: node for node in results.analysis.model.nodes}

    def with_cost(finding: Finding) -> Finding:
        own = results if str(results.analysis.release) in finding.releases else by_name[finding.releases[-1]]
        paths = (n.path for n in finding.nodes if str(own.analysis.release) in finding.releases_at(n.path))
        return replace(finding, cost=costs.of_fallback([nodes[path] for path in paths], own.crossings))

    return ranked(with_cost(f) if f.effect == "cpu-fallback" else f for f in findings)


def _with_locations(findings: list[Finding], nodes: Sequence[Node]) -> Iterator[Finding]:
    """Only the stack traces of the nodes that findings name are read."""
    named = {node.path for finding in findings for node in finding.nodes}
    lines = {node.path: line for node in nodes if node.path in named and (line := source_line(node.proto))}
    for finding in findings:
        yield replace(finding, locations={n.path: lines[n.path] for n in finding.nodes if n.path in lines})


def _release_report(results: StageResults) -> ReleaseReport:
    analysis, findings = results.corrected, (f for f in results.own_findings if f.provider == "dml")
    return ReleaseReport(
        ort=str(analysis.release),
        verdict="verified" if _is_verified(results) else verdict_of(findings),
        cpu_nodes=sum(placed.where == "cpu" for placed in analysis.placement.values()),
        assumed=analysis.release.is_assumed,
    )


def _is_verified(results: StageResults) -> bool:
    """The whole model passed, and so did every node placed on DirectML, of which there is at least one."""
    analysis, run = results.corrected, results.target_run
    if not run or not run.whole_passed or run.stop_reason or analysis.target.name != "gpu":
        return False
    if any(f.severity != "note" and f.effect != "cpu-fallback" for f in results.own_findings):
        return False
    if any(f.rule == observed.NOT_COMPARED.slug for f in results.own_findings):
        return False  # Also for a node that passed on other inputs.
    possible = (node for node in analysis.model.nodes if analysis.placement[node].where in ("dml", "unknown"))
    placed = [node for node in possible if not node.bodies]
    return bool(placed) and all(node in run.nodes and run.nodes[node].state == "passed" for node in placed)


def _stage_states(results: StageResults) -> tuple[dict[Stage, StageState], dict[Stage, str]]:
    """How far each stage got, and why it got no further."""
    states: dict[Stage, StageState] = {"static": "done"}
    reasons: dict[Stage, str] = {}
    later: dict[Stage, TraceResult | DeviceRun | None] = {"trace": results.trace, "device": results.device}
    for stage, result in later.items():
        states[stage] = "skipped" if not result else "partial" if result.stop_reason else "done"
        if reason := result.stop_reason if result else results.skip_reason:
            reasons[stage] = reason
    if results.trace and not results.trace.runs:
        states["trace"] = "skipped"
    return states, reasons


def _node_reports(
    results: StageResults, infos: Mapping[Value, TensorInfo], alive: Mapping[Node, int]
) -> tuple[NodeReport, ...]:
    """Without `infos`, no values are listed."""
    analysis, on_device = results.corrected, results.device.nodes if results.device else {}
    named = {node.path for finding in results.findings for node in finding.nodes}
    values = {value: ValueReport(value.graph.prefix + value.name, str(info)) for value, info in infos.items()}
    copies = Counter(each.reader for each in results.crossings)
    reports = []
    for node in analysis.model.nodes:
        placed, result = analysis.placement[node], on_device.get(node)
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
                alive.get(node),
            )
        )
    reason = "a local function: each of its nodes is placed separately"
    return (*reports, *(NodeReport(*call, "folded", reason, "not-run") for call in analysis.model.calls))


def _attributes(node: Node) -> str:
    """Those that are numbers or text, or lists of them."""
    type_name = AttributeProto.AttributeType.Name
    shown = (a for a in node.proto.attribute if type_name(a.type).startswith(("INT", "FLOAT", "STRING")))
    return ", ".join(f"{a.name}={str(attribute_value(a)).replace(' ', '')[:80]}" for a in shown)
