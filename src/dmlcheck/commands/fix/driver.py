"""The loop of `fix`: plan edits, compare them, apply them and check again, until nothing is left to change.

One edit can uncover the need for another, so edits come in rounds. An edit that turns out to do harm is
dropped, and everything is done again without it.
"""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from dmlcheck.analysis.releases import installed_release
from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix import save
from dmlcheck.commands.fix.conversion import Conversion
from dmlcheck.commands.fix.verify_model import ModelVerifier, OutputComparison
from dmlcheck.commands.fix.verify_nodes import NodeComparison, NodeVerifier
from dmlcheck.model.graph import Model, Node
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.results import Finding
from dmlcheck.trace.loading import LoadResult, load_on_cpu
from dmlcheck.trace.stage import Progress
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import Edit, Key, origin
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.plan import Planner, keys_of

ROUNDS = 16


class AppliedEdit(NamedTuple):
    """An edit that was applied, with the comparison of each of its nodes."""

    edit: Edit
    base: Model  # The model that it was applied to.
    comparisons: Mapping[Node, NodeComparison]

    @property
    def not_compared(self) -> list[Node]:
        return [n for n, c in self.comparisons.items() if not c.matched and n not in self.edit.unchanged]


@dataclass(frozen=True)
class FixResult:
    """What `fix` did to a model, and what is left."""

    final: StageResults  # The check of the fixed model.
    applied: tuple[AppliedEdit, ...] = ()
    dropped: tuple[tuple[Edit, str], ...] = ()  # Each with the harm that it would do.
    refusals: Mapping[Key, str] = field(default_factory=dict)  # Why a finding got no edit.
    outputs: OutputComparison | None = None  # None if nothing changed.
    converted_opset: int | None = None  # The opset at which the original ran, if its own is too new.
    ran_out_of_rounds: bool = False
    conversions: tuple[Conversion, ...] = ()  # Made first. All else is about the converted model.
    written: Path | None = None

    @property
    def loads(self) -> bool:
        return self.final.load is not None and self.final.load.state == "loaded"

    @property
    def not_compared(self) -> list[Node]:
        return [node for applied in self.applied for node in applied.not_compared]

    @property
    def is_verified(self) -> bool:
        return self.loads and not self.not_compared


class Fixer:
    """Fixes one model, and remembers the edits that it had to drop."""

    def __init__(self, model: Model, checker: Checker, options: Options, progress: Progress) -> None:
        self._checker, self._options, self._progress = checker, options, progress
        self._cpu = checker.cpu(options)
        self._original = self._check(model, trace=True)
        self._verifier = ModelVerifier(self._original, options.seed)
        self._dropped: dict[Key, tuple[Edit, str]] = {}
        self._original_faults = _faults(self._original.findings)
        self._loadable = installed_release(self._cpu.environment["onnxruntime"]).opset

    def run(self, path: Path) -> FixResult:
        """Leaves the fixed model at `path`."""
        while True:
            result = self._rounds()
            harmful = list(self._harmful(result))
            if not harmful:
                loaded = self._write(result.final.analysis.model, path)
                outputs = self._compare(path, loaded) if result.applied else None
                if outputs is None or outputs.kind != "different":
                    break
                harmful = [(self._first_to_differ(result.applied, path), outputs.detail)]
            self._dropped |= {edit.key: (edit, why) for edit, why in harmful}
        is_converted = outputs and self._verifier.opset != self._original.analysis.model.opsets.get("", 0)
        return replace(
            result,
            final=replace(result.final, load=loaded),
            dropped=tuple(self._dropped.values()),
            outputs=outputs,
            converted_opset=self._verifier.opset if is_converted else None,
        )

    def _check(self, model: Model, *, trace: bool) -> StageResults:
        results = self._checker.run_static(model, self._options)
        return self._checker.run_trace(results, self._options, self._progress) if trace else results

    def _rounds(self) -> FixResult:
        current, applied, ran_out = self._original, list[AppliedEdit](), False
        for _ in range(ROUNDS):
            seen = [run.trace.infos for run in current.trace.runs] if current.trace else []
            planner = Planner(
                current.corrected, current.findings, seen, self._loadable, current.other_corrected
            )
            edits, model = planner.next_edits(self._dropped), current.analysis.model
            if not edits and current.trace:
                break
            passed = self._verified(current, planner.invariants, edits) if edits else []
            if edits and not passed:
                continue
            applied += passed
            edits, ran_before = [each.edit for each in passed], _ran_to_the_end(current)
            # A model that was too new to run may run now.
            may_run_now = any(edit.opsets for edit in edits) and not _ran_to_the_end(self._original)
            model = apply_edits(model, edits) if edits else model
            current = self._check(model, trace=not edits or may_run_now)
            if any(edit.is_required for edit in edits):  # What that uncovers was always there.
                self._original_faults |= _faults(current.findings)
            if may_run_now and _ran_to_the_end(current) and not ran_before:
                self._verifier = ModelVerifier(current, self._options.seed)
        else:
            ran_out = True
        final = current if current.trace else self._check(current.analysis.model, trace=True)
        return FixResult(final, tuple(applied), refusals=planner.refusals, ran_out_of_rounds=ran_out)

    def _verified(self, base: StageResults, invariants: Invariants, edits: list[Edit]) -> list[AppliedEdit]:
        """Drops each edit that changes the result of a node, and returns the others."""
        model, nodes = base.analysis.model, NodeVerifier(base.analysis, edits, self._cpu, self._options.seed)
        for feeds in self._verifier.feeds if nodes.comparisons else ():
            nodes.compare_in_place(feeds, partial(self._progress, "comparing nodes"))
        if model.opsets.get("", 0) <= self._loadable:
            nodes.compare_the_rest_alone(invariants)
        passed = []
        for edit in edits:
            own = {node: nodes.comparisons[node] for node in edit.patches if node in nodes.comparisons}
            if bad := next((node for node in own if own[node].fault), None):
                self._dropped[edit.key] = edit, own[bad].fault + (f" (at {bad.path})" if edit.opsets else "")
            else:
                passed.append(AppliedEdit(edit, model, own))
        return passed

    def _write(self, model: Model, path: Path) -> LoadResult:
        save.write(model, path)
        return load_on_cpu(self._check(load(path), trace=False).analysis, self._cpu)

    @cached_property
    def _original_loads(self) -> bool:
        return load_on_cpu(self._original.analysis, self._cpu).state == "loaded"

    def _compare(self, path: Path, loaded: LoadResult) -> OutputComparison:
        if loaded.state != "loaded":
            is_harmed = loaded.state != "cut-short" and self._original_loads
            detail = f"the fixed model does not load: {loaded.reason}"
            return OutputComparison("different" if is_harmed else "not-run", detail)
        self._progress("running both models", 0, 0)
        outputs = self._verifier.compare(path)
        # On Windows, a session keeps the files that it has mapped from being replaced.
        self._cpu.worker.call("release", self._options.timeout)
        return outputs

    def _first_to_differ(self, applied: Sequence[AppliedEdit], path: Path) -> Edit:
        def differs(last: int) -> bool:
            base = applied[last].base
            model = apply_edits(base, [each.edit for each in applied[: last + 1] if each.base is base])
            return self._compare(path, self._write(model, path)).kind == "different"

        return applied[bisect.bisect_left(range(len(applied) - 1), True, key=differs)].edit

    def _harmful(self, result: FixResult) -> Iterator[tuple[Edit, str]]:
        """The edits that did not remove their finding, or caused a new one."""
        edits = [each.edit for each in result.applied if not each.edit.is_required]
        by_node: dict[str, list[Edit]] = {}
        for edit in edits:
            by_node.setdefault(origin(edit.subject), []).append(edit)
        model_wide = [edit for edit in edits if not edit.is_of_one_node]
        faults = _faults(result.final.findings)
        helped = {key for key, _ in self._original_faults - faults}  # In one release at least.
        for fault in sorted(faults):
            (rule, path), _ = fault
            own = by_node.get(path, []) if path else []
            if useless := [edit for edit in own if edit.rule == rule and (rule, path) not in helped]:
                yield useless[0], "the finding would remain"
            elif own and rule == "cpu-fallback":
                continue  # To fall back is better than to fail.
            elif fault not in self._original_faults and edits:
                where = f" at {path}" if path else ""
                yield (own or model_wide or edits)[-1], f"it would cause a new finding: {rule}{where}"


def _ran_to_the_end(results: StageResults) -> bool:
    return results.trace is not None and any(not run.trace.stop for run in results.trace.runs)


def _faults(findings: Sequence[Finding]) -> set[tuple[Key, str]]:
    """What is wrong with a model, and in which release. Notes, and gaps in our own checking, are not."""
    faults = [f for f in findings if f.severity != "note" and f.effect != "unchecked"]
    return {((rule, origin(path)), ort) for f in faults for rule, path in keys_of(f) for ort in f.releases}
