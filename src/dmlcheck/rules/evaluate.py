"""Applies the rules, first to inferred shapes and then to traced values, and makes findings of the hits."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.releases import Release
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.dependence import NOTHING, SIZES
from dmlcheck.model.graph import Graph, Node, Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.model.weights import Array
from dmlcheck.results import Finding, Severity, Stage
from dmlcheck.rules import catalogue
from dmlcheck.rules.context import NodeContext, Undecided
from dmlcheck.rules.numbers import FLOAT16_NOT_CHECKED
from dmlcheck.rules.observed import RULE_ERROR
from dmlcheck.rules.rule import Hit, Rule, RuleKind

Key = tuple[Rule, Node]

GENERATED = "found with generated inputs; pass real ones with --inputs to confirm"
IN_A_BRANCH = "it is in a branch that may never run"

_CONSEQUENCES = {
    "throws": 'fails with 80070057 "The parameter is incorrect"',
    "crash": "crashes the process",
    "hang": "does not finish",
    "wrong-result": "gives a wrong result without an error",
}


class RuleResults(NamedTuple):
    """What the node rules found in one pass over the model: the static pass, or one trace."""

    hits: Mapping[Key, Hit]
    undecided: frozenset[Key]
    errors: Mapping[Key, str]  # Bugs in dmlcheck: the rule raised this.
    seen: frozenset[Node]
    infos: Mapping[Value, TensorInfo]  # What the pass knew of each value.


class _Pass:
    """One pass of the node rules of one release. It is shown the nodes one at a time."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._rules = _rules(analysis, "node")
        self._rules_for = cache(lambda op: [rule for rule in self._rules if op in rule.ops or not rule.ops])
        self._hits: dict[Key, Hit] = {}
        self._undecided: set[Key] = set()
        self._errors: dict[Key, str] = {}
        self._seen: set[Node] = set()
        self.hit_nodes: set[Node] = set()

    def examine_inferred(self, analysis: Analysis) -> None:
        """Examines every node, with the shapes that `analysis` has for one set of inputs."""
        unusual = _with_unusual_values(analysis, self._rules)
        usual_rules_for = cache(lambda op: [rule for rule in self._rules_for(op) if not rule.only_with])
        for node in filter(self._may_run_on_directml, analysis.model.nodes):
            rules = self._applicable(node, analysis.infos) if node in unusual else usual_rules_for(node.op)
            self._examine(NodeContext(analysis, node), rules, NOTHING)

    def examine_traced(
        self,
        node: Node,
        infos: Mapping[Value, TensorInfo],
        array_of: Callable[[Value], Array],
        generated: int,
    ) -> None:
        if self._may_run_on_directml(node):
            ctx = NodeContext(self._analysis, node, infos, array_of)
            self._examine(ctx, self._applicable(node, infos), generated)

    def results(self, infos: Mapping[Value, TensorInfo]) -> RuleResults:
        undecided, seen = frozenset(self._undecided), frozenset(self._seen)
        return RuleResults(dict(self._hits), undecided, dict(self._errors), seen, infos)

    def _examine(self, ctx: NodeContext, rules: list[Rule], generated: int) -> None:
        node = ctx.node
        self._seen.add(node)
        for rule in rules:
            assert rule.check_node
            ctx.rests_on = NOTHING
            try:
                result = rule.check_node(ctx)
            except Undecided:
                if not rule.by_value:
                    self._undecided.add((rule, node))
                continue
            except Exception as error:
                self._errors[rule, node] = _as_bug(error)
                self._undecided.add((rule, node))
                continue
            if result:
                self.hit_nodes.add(node)
                hit = _qualified(ctx, result, generated)
                known = self._hits.get((rule, node))  # From another loop iteration, or another set of inputs.
                if not known or (not hit.caveat and _severity(rule, known) != "error"):
                    self._hits[rule, node] = hit

    def _applicable(self, node: Node, infos: Mapping[Value, TensorInfo]) -> list[Rule]:
        own = [infos[value] for value in node.reads + node.writes]
        return [
            rule for rule in self._rules_for(node.op) if not rule.only_with or any(map(rule.only_with, own))
        ]

    def _may_run_on_directml(self, node: Node) -> bool:
        analysis = self._analysis
        return (
            analysis.placement[node].where in ("dml", "unknown") and node not in analysis.assumed.violations
        )


class RuleEvaluator:
    """Shows the steps of one trace to the rules of each release."""

    def __init__(self, analyses: Sequence[Analysis]) -> None:
        self._passes = {analysis.release: _Pass(analysis) for analysis in analyses}

    def examine_traced(
        self,
        node: Node,
        infos: Mapping[Value, TensorInfo],
        array_of: Callable[[Value], Array],
        generated: int,
    ) -> None:
        """`generated` has the bits of `dependence` for what the user did not give."""
        for each in self._passes.values():
            each.examine_traced(node, infos, array_of, generated)

    def has_hit(self, node: Node) -> bool:
        return any(node in each.hit_nodes for each in self._passes.values())

    def results(self, infos: Mapping[Value, TensorInfo]) -> dict[Release, RuleResults]:
        return {release: each.results(infos) for release, each in self._passes.items()}


def run_rules(analysis: Analysis) -> RuleResults:
    """The static pass of the node rules."""
    evaluator = _Pass(analysis)
    for one in analysis.per_input_set():
        evaluator.examine_inferred(one)
    return evaluator.results(analysis.infos)


def rule_findings(
    analysis: Analysis, static: RuleResults, traces: Sequence[RuleResults] = ()
) -> list[Finding]:
    """Merges the passes, and adds the model rules. Those run here, as they read the corrected placement."""
    groups: dict[tuple[Rule, str | None, Severity], tuple[Stage, Hit, list[Node]]] = {}
    position = {node: index for index, node in enumerate(analysis.model.nodes)}
    hits = _merged_hits(analysis, static, traces)
    for (rule, node), (stage, hit) in sorted(hits.items(), key=lambda item: position[item[0][1]]):
        groups.setdefault((rule, hit.message, _severity(rule, hit)), (stage, hit, []))[2].append(node)
    findings = [_finding(rule, *group) for (rule, _, _), group in groups.items()]
    per_set = analysis.per_input_set()
    for rule in _rules(analysis, "model"):
        traced = [replace(analysis, infos={**analysis.infos, **t.infos}) for t in traces if rule.by_value]
        findings += _model_findings(rule, per_set, traced)
    findings += _rule_errors(static, traces)
    if not traces and any(value.producer for value, info in analysis.infos.items() if info.type == "float16"):
        findings.append(FLOAT16_NOT_CHECKED.finding("static"))
    return findings


def undecided_nodes(analysis: Analysis, static: RuleResults, traces: Sequence[RuleResults]) -> set[Node]:
    """The nodes whose placement is unknown, or for which no pass could decide some rule."""
    keys = set(static.undecided)
    for trace in traces:
        keys = {key for key in keys if key[1] not in trace.seen or key in trace.undecided}
    unplaced = {node for node, placed in analysis.placement.items() if placed.where == "unknown"}
    return unplaced | {node for _, node in keys if analysis.on_directml(node)}


def _merged_hits(
    analysis: Analysis, static: RuleResults, traces: Sequence[RuleResults]
) -> dict[Key, tuple[Stage, Hit]]:
    """The surest hit of each rule at each node. A static hit is dropped if every trace disproves it."""
    best: dict[Key, tuple[Stage, Hit]] = {}
    for key, hit in static.hits.items():
        reached = [trace for trace in traces if key[1] in trace.seen]
        if not reached or any(key in trace.hits or key in trace.undecided for trace in reached):
            best[key] = "static", hit
    for trace in reversed(traces):
        for key, hit in trace.hits.items():
            stage, known = best.get(key, ("trace", hit))
            is_milder = _severity(key[0], known) == "error" != _severity(key[0], hit)
            if bool(hit.caveat) <= bool(known.caveat) and not is_milder:  # It has real sizes to show.
                best[key] = stage if bool(hit.caveat) == bool(known.caveat) else "trace", hit
    placement = analysis.placement
    for key, (stage, hit) in best.items():
        if placement[key[1]].where == "unknown":
            best[key] = stage, hit._replace(caveat="the node may not reach DirectML")
    best = {key: entry for key, entry in best.items() if placement[key[1]].where in ("dml", "unknown")}
    errors = {key: hit for key, (_, hit) in best.items() if (hit.severity or key[0].severity) == "error"}
    for key in _in_every_branch({key for key, hit in errors.items() if hit.caveat in ("", IN_A_BRANCH)}):
        best[key] = best[key][0], best[key][1]._replace(caveat="")
    return best


def _in_every_branch(faults: set[Key]) -> set[Key]:
    """Those that no input avoids, because the other branch of each If around them has the same fault."""
    failing = {(rule, node.graph) for rule, node in faults}

    def fails(rule: Rule, graph: Graph) -> bool:
        return (rule, graph) in failing or any(all_fail(rule, node) for node in graph.nodes if node.bodies)

    @cache
    def all_fail(rule: Rule, owner: Node) -> bool:
        return all(fails(rule, body) for body in owner.bodies.values())

    def is_reached(rule: Rule, graph: Graph) -> bool:
        return not graph.owner or (all_fail(rule, graph.owner) and is_reached(rule, graph.owner.graph))

    return {(rule, node) for rule, node in faults if is_reached(rule, node.graph)}


def _model_findings(rule: Rule, inferred: list[Analysis], traced: list[Analysis]) -> list[Finding]:
    """From the first analysis in which the rule finds something."""
    assert rule.check_model
    for analysis in inferred + traced:
        stage: Stage = "static" if analysis in inferred else "trace"
        try:
            hits = list(rule.check_model(analysis))
        except Undecided:
            continue
        except Exception as error:
            return [_rule_error(rule, stage, _as_bug(error), ())]
        if hits:
            return [_finding(rule, stage, hit, hit.nodes) for hit in hits]
    return []


def _rule_errors(static: RuleResults, traces: Sequence[RuleResults]) -> list[Finding]:
    groups: dict[Rule, tuple[Stage, str, dict[Node, None]]] = {}
    for results in (static, *traces):
        stage: Stage = "static" if results is static else "trace"
        for (rule, node), error in results.errors.items():
            groups.setdefault(rule, (stage, error, {}))[2][node] = None
    return [_rule_error(rule, *group) for rule, group in groups.items()]


def _rules(analysis: Analysis, kind: RuleKind) -> list[Rule]:
    version = analysis.release.version
    return [rule for rule in catalogue().values() if rule.kind == kind and rule.releases.covers(version)]


def _with_unusual_values(analysis: Analysis, rules: list[Rule]) -> set[Node | None]:
    """The nodes that some rule's `only_with` lets through. Each distinct TensorInfo is tested once."""
    distinct = set(analysis.infos.values())
    unusual = {info for rule in rules if rule.only_with for info in filter(rule.only_with, distinct)}
    values = [value for value, info in analysis.infos.items() if info in unusual] if unusual else []
    return {node for value in values for node in (value.producer, *value.consumers)}


def _as_bug(error: Exception) -> str:
    """The words for an exception that a rule raised. The other rules go on."""
    if isinstance(error, UnreadableModel) or os.environ.get("DMLCHECK_DEBUG"):
        raise error
    return f"{type(error).__name__}: {error}"


def _rule_error(rule: Rule, stage: Stage, error: str, nodes: Iterable[Node]) -> Finding:
    message = f"the rule {rule.slug} was not checked, because of a bug in dmlcheck"
    return RULE_ERROR.finding(stage, nodes, message=message, details=(error,))


def _qualified(ctx: NodeContext, result: Hit | str | bool, generated: int) -> Hit:
    """The hit with the node's inputs spelt out, and with the reason, if any, why it may not happen."""
    hit = result if isinstance(result, Hit) else Hit("" if result is True else str(result))
    inputs = [str(operand) for operand in ctx.gpu_inputs[: 2 if "MatMul" in ctx.node.op else 1]]
    detail = ", ".join(filter(None, (f"input {' and '.join(inputs)}" if inputs else "", hit.detail)))
    caveat = hit.caveat
    if ctx.rests_on & generated or (generated & SIZES and _has_guessed_rank(ctx)):
        caveat = caveat or GENERATED
    elif any(operand.info.type == "double" for operand in ctx.gpu_inputs):
        caveat = caveat or "an adapter without float64 leaves the node to the CPU"
    elif _may_not_run(ctx, generated):
        caveat = caveat or IN_A_BRANCH
    return hit._replace(detail=detail, caveat=caveat)


def _has_guessed_rank(ctx: NodeContext) -> bool:
    """Whether the rank of an operand may follow from a model input whose rank we had to choose."""

    def lacks_rank(values: Iterable[Value]) -> bool:
        infos = (ctx.analysis.infos[value] for value in values)
        return any(info.is_tensor and info.shape is None for info in infos)

    return lacks_rank(ctx.node.reads) and lacks_rank(ctx.analysis.model.inputs)


def _may_not_run(ctx: NodeContext, generated: int) -> bool:
    analysis, graph = ctx.analysis, ctx.node.graph
    while owner := graph.owner:
        if owner.op == "If" and owner.reads and analysis.placement[owner].where != "folded":
            condition = owner.reads[0]
            if known := analysis.infos[condition].numbers:
                if bool(known[0]) != (graph is owner.bodies.get("then_branch")):
                    return True
            elif not ctx.is_traced or analysis.dependence.contents[condition] & generated:
                return True
        graph = owner.graph
    return False


def _severity(rule: Rule, hit: Hit) -> Severity:
    severity = hit.severity or rule.severity
    return "warning" if hit.caveat and severity == "error" else severity


def _finding(rule: Rule, stage: Stage, hit: Hit, nodes: Iterable[Node]) -> Finding:
    consequence = ""
    if rule.kind == "node" and not rule.of_npu:
        evidence = hit.evidence or rule.evidence
        basis = "read in the source" if evidence == "source" else evidence
        consequence = f"{_CONSEQUENCES[rule.effect]} {rule.releases.in_words()} ({basis})"
    return rule.finding(
        stage,
        nodes,
        severity=_severity(rule, hit),
        message=hit.message,
        help=hit.advice,
        evidence=hit.evidence,
        source=hit.source,
        details=tuple(filter(None, (hit.detail, consequence, hit.caveat))),
    )
