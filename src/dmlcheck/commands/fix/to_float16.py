"""`fix --float16`: converts a float32 model, or mends a float16 model that overflows.

Both are one choice: which nodes compute in float32. It starts from the traced magnitudes. Then the result is
checked and measured, and more nodes get float32 until it has no new finding and loses little enough.
"""

import heapq
from collections import Counter
from collections.abc import Sequence

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.fix.conversion import Conversion, Workbench, complete_runs
from dmlcheck.commands.fix.float16_summary import already_float16, converted, is_real, not_converted
from dmlcheck.commands.fix.loss import Feeds, Float32Reference
from dmlcheck.device.compare import Difference
from dmlcheck.model.graph import Model, Node
from dmlcheck.rules.numbers import FLOAT16_OVERFLOW
from dmlcheck.rules.overflow import exp_overflow, float16_sum_overflow
from dmlcheck.trace.search import Run
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import MARK, origin
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.keep_on_cpu import chained_nodes
from dmlcheck.transforms.precision import LARGEST, Reasons, need_float32, worth_converting
from dmlcheck.transforms.retype import can_retype, retype

_OVERFLOWS = (FLOAT16_OVERFLOW.slug, float16_sum_overflow.slug, exp_overflow.slug)
# The largest traced value that may be float16. Generated inputs need a wide margin: pixels may really go to
# 255, and in T5 a few tokens give values that are far larger than those of all the others.
_LIMIT_IF_REAL, _LIMIT_IF_GENERATED = LARGEST, 256
_SPECIAL_TOKENS = 4
_TRIALS = 24  # In the search for the nodes that lose too much.


def to_float16(model: Model, bench: Workbench) -> tuple[Model, list[Conversion]]:
    results, conversions = bench.check(model), []
    runs = _telling_runs(results)
    if not _is_float16(results):
        results, conversion = _Chooser(results, bench, mends=False).run()
        conversions.append(conversion)
    if _overflowing(results):
        results, conversion = _Chooser(results, bench, mends=True).run()
        conversions.append(conversion)
    return results.analysis.model, conversions or [already_float16(runs)]


def _is_float16(results: StageResults) -> bool:
    """The float32 nodes of such a model are there on purpose, so they stay."""
    nodes, infos = results.analysis.model.nodes, results.corrected.infos
    types = Counter(infos[value].type for node in nodes if node.op != "Cast" for value in node.writes)
    weights = Counter[str | None]()
    for value in {value for node in nodes for value in node.reads}:
        weights[value.stored.type] += value.stored.count or 0
    is_ours = any(value.name.endswith(f"{MARK}float16") for node in nodes for value in node.writes)
    return is_ours or any(counts["float16"] > counts["float"] for counts in (types, weights))


def _faults(results: StageResults) -> set[tuple[str, str]]:
    faults = [f for f in results.findings if f.severity != "note" and f.effect != "unchecked"]
    return {(finding.rule, node.path) for finding in faults for node in finding.nodes}


def _overflowing(results: StageResults) -> set[str]:
    """The paths of the nodes that overflow in float16."""
    paths, infos = {path for rule, path in _faults(results) if rule in _OVERFLOWS}, results.corrected.infos
    nodes = (node for node in results.analysis.model.nodes if node.path in paths)
    return {node.path for node in nodes if any(infos[value].type == "float16" for value in node.writes)}


def _telling_runs(results: StageResults) -> list[Run]:
    """Generated inputs may be outside the model's domain, so they count only where real ones did not go."""
    runs = complete_runs(results, "--float16 has to run the model")
    reached = {node for run in runs if is_real(run) for node in run.trace.ran}
    return [run for run in runs if is_real(run) or not reached.issuperset(run.trace.ran)]


def _with_special_tokens(run: Run) -> Feeds:
    """The generated token ids, ending in the lowest ones. Those mark the start and the end of a text in most
    vocabularies, and language models give them their largest values."""
    special = {}
    for value in run.inputs.generated:
        ids = run.inputs.feeds[value]
        if value.declared.type in ("int32", "int64") and ids.size and ids.max() >= _SPECIAL_TOKENS:
            special[value.name] = ids.copy()
            special[value.name].flat[-_SPECIAL_TOKENS:] = range(_SPECIAL_TOKENS)
    return special


class _Chooser:
    """Finds the nodes that need float32 in one model."""

    def __init__(self, results: StageResults, bench: Workbench, *, mends: bool) -> None:
        self._results, self._bench, self._mends = results, bench, mends
        self._model, self._runs = results.analysis.model, _telling_runs(results)
        self._invariants = Invariants(self._model, [run.trace.infos for run in self._runs])
        halves = self._able("float16", "float")
        self._nodes = halves if mends else self._able("float", "float16")
        widening = retype(self._invariants, {*halves}, "float")
        wide = bench.saved(apply_edits(self._model, [widening])) if halves else self._model
        feeds = [{value.name: data for value, data in run.inputs.feeds.items()} for run in self._runs]
        bench.progress("measuring in float32", 0, 0)
        self._reference = Float32Reference(wide, feeds, bench.cpu)
        if special := _with_special_tokens(self._runs[0]):
            self._reference.probe(feeds[0] | special)
        if halves:
            bench.discard(wide)

    def run(self) -> tuple[StageResults, Conversion]:
        kept = self._first_choice()
        while (candidate := self._candidate(kept)) is not self._model:
            results = self._bench.check(candidate)
            more = self._blamed(results, kept)
            if self._mends and not more and len(_overflowing(results)) >= len(_overflowing(self._results)):
                break  # It has only moved, to a value that must stay float16, such as an output.
            if not more and not (difference := self._difference(candidate)).is_fault:
                models, largest = (self._model, candidate), difference.largest
                return results, converted(*models, kept, largest, self._runs, mends=self._mends)
            self._bench.discard(candidate)
            if not (more := more or self._sensitive(kept)):
                break
            kept = kept | more
        return self._results, not_converted(kept, mends=self._mends)

    def _able(self, old: str, new: str) -> list[Node]:
        """The nodes that have the old type, and a form in the new one."""
        types = {value: self._invariants[value].type for value in self._invariants.values}
        on_cpu = chained_nodes(self._model)
        return [
            node
            for node in self._model.nodes
            if old in (own := {types[value] for value in (*node.reads, *node.writes)}) and "double" not in own
            if node not in on_cpu and can_retype(node, new, types.__getitem__)
        ]

    def _first_choice(self) -> Reasons:
        limit = _LIMIT_IF_REAL if all(map(is_real, self._runs)) else _LIMIT_IF_GENERATED
        if self._mends:
            paths = _overflowing(self._results)
            reasons = {node: "they overflow" for node in self._nodes if node.path in paths}
        else:
            reasons = {n: "no input made them run" for n in self._nodes if n.path not in self._reference.ran}
        reasons |= need_float32(self._invariants, self._reference.peaks(self._model), limit)
        return {node: reasons[node] for node in self._nodes if node in reasons}

    def _candidate(self, kept: Reasons) -> Model:
        if self._mends:
            edit = retype(self._invariants, kept, "float")
        else:
            nodes = worth_converting([node for node in self._nodes if node not in kept])
            edit = retype(self._invariants, nodes, "float16", converts_weights=True)
        return self._bench.saved(apply_edits(self._model, [edit])) if edit.patches else self._model

    def _difference(self, candidate: Model) -> Difference:
        self._bench.progress("measuring in float16", 0, 0)
        return self._reference.difference(candidate)

    def _blamed(self, results: StageResults, kept: Reasons) -> Reasons:
        """The float16 nodes that overflow, or have a finding that the original did not have."""
        old = {fault for fault in _faults(self._results) if fault[0] not in _OVERFLOWS}
        rules = {path: rule for rule, path in sorted(_faults(results) - old)}
        rules |= {origin(path): rule for path, rule in rules.items()}
        nodes = (node for node in self._nodes if node.path in rules and node not in kept)
        return {node: f"float16 would cause the finding {rules[node.path]}" for node in nodes}

    def _sensitive(self, kept: Reasons) -> Reasons:
        """From all in float32, it converts stretches of nodes: the heaviest first, halved if need be."""
        rest = [node for node in self._nodes if node not in kept]
        wide = dict.fromkeys(rest, "float16 would lose too much")
        pending: list[tuple[int, int, int]] = []

        def halve(start: int, end: int) -> None:
            middle = (start + end) // 2
            for part in ((start, middle), (middle, end)) if end - start > 1 else ():
                heapq.heappush(pending, (-_weight(rest[slice(*part)]), *part))

        halve(0, len(rest))
        for _ in range(_TRIALS):
            if not pending:
                break
            _, start, end = heapq.heappop(pending)
            stretch = set(rest[start:end])
            fewer = {node: why for node, why in wide.items() if node not in stretch}
            candidate = self._candidate(kept | fewer)
            if self._difference(candidate).is_fault:
                halve(start, end)
            else:
                wide = fewer
            if candidate is not self._model:
                self._bench.discard(candidate)
        return wide


def _weight(nodes: Sequence[Node]) -> int:
    return len(nodes) + sum(value.stored.count or 0 for node in nodes for value in node.reads)
