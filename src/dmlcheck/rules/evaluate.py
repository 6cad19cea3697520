"""Applies the rules, first to inferred facts and then to traced ones, and makes findings of the hits."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.dependence import NOTHING
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.model.weights import Array
from dmlcheck.results import Finding, Severity, Stage
from dmlcheck.rules import catalogue
from dmlcheck.rules.context import NodeContext, Undecided
from dmlcheck.rules.numbers import FLOAT16_NOT_CHECKED
from dmlcheck.rules.observed import RULE_ERROR
from dmlcheck.rules.rule import Hit, Rule

Key = tuple[Rule, Node]

_CONSEQUENCES = {
    "throws": 'fails with 80070057 "The parameter is incorrect"',
    "wrong-result": "gives a wrong result, and no error,",
}


@dataclass
class RuleResults:
    """What the node rules made of one look at the model: the static one, or one trace."""

    hits: dict[Key, Hit] = field(default_factory=dict)
    undecided: set[Key] = field(default_factory=set)
    errors: dict[Key, str] = field(default_factory=dict)  # Bugs of ours: the rule raised this.
    seen: set[Node] = field(default_factory=set)


class RuleEvaluator:
    """Collects what the rules say of one model, in the static look and in each trace."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._rules = [
            rule for rule in catalogue().values() if rule.releases.covers(analysis.release.version)
        ]
        self._rules_for = _by_operator(self._rules)
        self._static = RuleResults()
        self._traces: list[tuple[RuleResults, Mapping[Value, TensorInfo]]] = []
        usual_rules_for = _by_operator([rule for rule in self._rules if not rule.only_with])
        self._analysis_per_set = [replace(analysis, infos=infos) for infos in analysis.infos_per_set] or [
            analysis
        ]
        for one in self._analysis_per_set:
            unusual = _with_unusual_values(one, self._rules)
            for node in filter(self._may_run_on_directml, analysis.model.nodes):
                rules = self._worth_a_look(node, one.infos) if node in unusual else usual_rules_for(node.op)
                _examine(NodeContext(one, node), rules, self._static, NOTHING)

    def examine_traced(
        self,
        node: Node,
        infos: Mapping[Value, TensorInfo],
        array_of: Callable[[Value], Array],
        generated: int,
        results: RuleResults,
    ) -> None:
        """`generated` has the bits of `dependence` for what the user did not give."""
        if self._may_run_on_directml(node):
            _examine(
                NodeContext(self.analysis, node, infos, array_of),
                self._worth_a_look(node, infos),
                results,
                generated,
            )

    def accept(self, results: RuleResults, infos: Mapping[Value, TensorInfo]) -> None:
        """Counts a trace in. Those that failed while we searched for inputs are never accepted."""
        self._traces.append((results, infos))

    def undecided(self) -> set[Node]:
        open_keys = self._static.undecided
        for results, _ in self._traces:
            open_keys = {key for key in open_keys if key[1] not in results.seen or key in results.undecided}
        placed = self.analysis.plan.placed
        unplaced = {node for node in placed if placed[node].where == "unknown"}
        return unplaced | {node for _, node in open_keys if self.analysis.on_directml(node)}

    def findings(self) -> list[Finding]:
        groups: dict[tuple[Rule, str | None, Severity], tuple[Stage, Hit, list[Node]]] = {}
        position = {node: index for index, node in enumerate(self.analysis.model.nodes)}
        for (rule, node), (stage, hit) in sorted(
            self._node_hits().items(), key=lambda item: position[item[0][1]]
        ):
            groups.setdefault((rule, hit.message, _severity(rule, hit)), (stage, hit, []))[2].append(node)
        found = [_finding(rule, *group) for (rule, _, _), group in groups.items()]
        found += [finding for rule in self._rules for finding in self._model_findings(rule)]
        return found + self._rule_errors() + self._float16_not_checked()

    def _rule_errors(self) -> list[Finding]:
        groups: dict[Rule, tuple[Stage, str, dict[Node, None]]] = {}
        for results in (self._static, *(results for results, _ in self._traces)):
            stage: Stage = "static" if results is self._static else "trace"
            for (rule, node), error in results.errors.items():
                groups.setdefault(rule, (stage, error, {}))[2][node] = None
        return [_rule_error(rule, *group) for rule, group in groups.items()]

    def _float16_not_checked(self) -> list[Finding]:
        written = (value for node in self.analysis.model.nodes for value in node.writes)
        if self._traces or not any(self.analysis.infos[value].type == "float16" for value in written):
            return []
        return [FLOAT16_NOT_CHECKED.finding("static")]

    def _node_hits(self) -> dict[Key, tuple[Stage, Hit]]:
        traced = [results for results, _ in self._traces]
        best: dict[Key, tuple[Stage, Hit]] = {}
        for key, hit in self._static.hits.items():
            looks = [results for results in traced if key[1] in results.seen]
            if not looks or any(key in look.hits or key in look.undecided for look in looks):
                best[key] = "static", hit
        for results in reversed(traced):
            for key, hit in results.hits.items():
                stage, known = best.get(key, ("trace", hit))
                is_milder = _severity(key[0], known) == "error" != _severity(key[0], hit)
                if bool(hit.caveat) <= bool(known.caveat) and not is_milder:  # It has real sizes to show.
                    best[key] = stage if bool(hit.caveat) == bool(known.caveat) else "trace", hit
        placed = self.analysis.plan.placed
        for key, (stage, hit) in best.items():
            if placed[key[1]].where == "unknown":
                best[key] = stage, hit._replace(caveat="the node may not reach DirectML")
        return {key: entry for key, entry in best.items() if placed[key[1]].where in ("dml", "unknown")}

    def _model_findings(self, rule: Rule) -> Iterable[Finding]:
        if not rule.check_model:
            return []
        looks: list[tuple[Stage, Analysis]] = [("static", analysis) for analysis in self._analysis_per_set]
        if rule.by_value:
            looks += [
                ("trace", replace(self.analysis, infos={**self.analysis.infos, **f})) for _, f in self._traces
            ]
        for stage, analysis in looks:
            try:
                hits = list(rule.check_model(analysis))
            except Undecided:
                continue
            except Exception as error:
                return [_rule_error(rule, stage, _as_bug(error), ())]
            if hits:
                return [_finding(rule, stage, hit, hit.nodes) for hit in hits]
        return []

    def _worth_a_look(self, node: Node, infos: Mapping[Value, TensorInfo]) -> list[Rule]:
        own = [infos[value] for value in node.reads + node.writes]
        return [
            rule for rule in self._rules_for(node.op) if not rule.only_with or any(map(rule.only_with, own))
        ]

    def _may_run_on_directml(self, node: Node) -> bool:
        analysis = self.analysis
        return (
            analysis.plan.placed[node].where in ("dml", "unknown") and node not in analysis.assumed.violations
        )


def _by_operator(rules: list[Rule]) -> Callable[[str], list[Rule]]:
    return cache(lambda op: [rule for rule in rules if rule.check_node and (op in rule.ops or not rule.ops)])


def _with_unusual_values(analysis: Analysis, rules: list[Rule]) -> set[Node | None]:
    """The nodes that some rule's `only_with` lets through. Each distinct fact is tested once."""
    distinct = set(analysis.infos.values())
    unusual = {info for rule in rules if rule.only_with for info in filter(rule.only_with, distinct)}
    values = [value for value, info in analysis.infos.items() if info in unusual] if unusual else []
    return {node for value in values for node in (value.producer, *value.consumers)}


def _examine(ctx: NodeContext, rules: list[Rule], results: RuleResults, generated: int) -> None:
    node = ctx.node
    results.seen.add(node)
    for rule in rules:
        assert rule.check_node
        ctx.rests_on = NOTHING
        try:
            result = rule.check_node(ctx)
        except Undecided:
            if not rule.by_value:
                results.undecided.add((rule, node))
            continue
        except Exception as error:
            results.errors[rule, node] = _as_bug(error)
            results.undecided.add((rule, node))
            continue
        if result:
            hit = _qualified(ctx, result, generated)
            known = results.hits.get((rule, node))  # From another round, or another set of inputs.
            if not known or (not hit.caveat and _severity(rule, known) != "error"):
                results.hits[rule, node] = hit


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
    if _may_not_run(ctx, generated):
        caveat = caveat or "it is in a branch that may never run"
    elif ctx.rests_on & generated:
        caveat = caveat or "seen with inputs that dmlcheck made up; pass yours to be sure"
    elif any(operand.info.type == "double" for operand in ctx.gpu_inputs):
        caveat = caveat or "an adapter without float64 leaves the node to the CPU"
    return hit._replace(detail=detail, caveat=caveat)


def _may_not_run(ctx: NodeContext, generated: int) -> bool:
    analysis, graph = ctx.analysis, ctx.node.graph
    while owner := graph.owner:
        if owner.op == "If" and owner.reads and analysis.plan.placed[owner].where != "folded":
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
    if rule.check_node and not rule.of_npu:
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
