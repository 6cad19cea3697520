"""The whole of `fix`: plan, compare, apply, check again, until nothing is left to change.

One rewrite can uncover the need for another, so changes come in rounds. A change that turns out to
do harm is barred, and everything is done again without it.
"""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dmlcheck.analysis.releases import installed_release
from dmlcheck.commands.fix import save
from dmlcheck.commands.fix.look import Bench, Look
from dmlcheck.commands.fix.verify_model import Equality, Reference
from dmlcheck.commands.fix.verify_nodes import NodeComparison, Regions
from dmlcheck.model.graph import Model, Node
from dmlcheck.results import Finding, by_severity
from dmlcheck.trace.loading import LoadResult, load_stage, with_load_result
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import Edit, Key, origin
from dmlcheck.transforms.plan import Planner, keys_of

ROUNDS = 16


class AppliedEdit(NamedTuple):
    """A change that was applied, with the comparison of each of its nodes."""

    edit: Edit
    base: Model  # That it was applied to.
    proofs: dict[Node, NodeComparison]

    @property
    def unproved(self) -> list[Node]:
        return [n for n, proof in self.proofs.items() if not proof.matches and n not in self.edit.unchanged]


@dataclass
class FixResult:
    """What `fix` did to a model, and what is left."""

    final: Look
    made: list[AppliedEdit] = field(default_factory=list)
    dropped: list[tuple[Edit, str]] = field(default_factory=list)
    refusals: dict[Key, str] = field(default_factory=dict)
    equality: Equality | None = None  # None if nothing changed.
    compared_from: int | None = None  # The opset at which the original was run, if its own is too new.
    load: LoadResult | None = None  # Of the file that was written.
    ran_out_of_rounds: bool = False

    @property
    def loads(self) -> bool:
        return self.load is not None and self.load.state == "loaded"

    @property
    def unproved(self) -> list[Node]:
        return [node for made in self.made for node in made.unproved]


class Fixer:
    """Fixes one model."""

    def __init__(self, model: Model, bench: Bench) -> None:
        self._bench = bench
        self._first = bench.look(model, trace=True)
        self._reference: Reference | None = None
        self._barred: dict[Key, tuple[Edit, str]] = {}
        self._own_findings = _keys(self._first.findings)
        self._loadable = installed_release(bench.cpu.environment["onnxruntime"]).opset

    def run(self, path: Path) -> FixResult:
        """Leaves the fixed model at `path`."""
        while True:
            result = self._rewrite()
            harmful = list(self._harmful(result))
            if not harmful:
                save.write(result.final.analysis.model, path)
                result.load = self._bench.load(path)
                result.equality = self._compare(path, result.load) if result.made else None
                if result.equality is None or result.equality.kind != "different":
                    break
                harmful = [(self._first_to_differ(result.made, path), result.equality.detail)]
            self._barred |= {edit.key: (edit, why) for edit, why in harmful}
        if result.made and self._original().opset != self._first.analysis.model.opsets.get("", 0):
            result.compared_from = self._original().opset
        assert result.load
        findings = with_load_result(result.final.findings, result.load, result.final.analysis)
        result.final = replace(result.final, findings=by_severity(findings))
        result.dropped = list(self._barred.values())
        return result

    def _rewrite(self) -> FixResult:
        result = FixResult(self._first)
        for _ in range(ROUNDS):
            look = result.final
            seen = [run.trace.infos for run in look.runs]
            planner = Planner(look.analysis, look.findings, seen, self._loadable)
            edits, result.refusals = planner.next_edits(self._barred), planner.refusals
            if not edits and look.traced:
                break
            made = self._proved(look, planner, edits) if edits else []
            if edits and not made:
                continue
            result.made += made
            model = apply_edits(look.analysis.model, [m.edit for m in made]) if made else look.analysis.model
            # A model that was too new to run may run now.
            is_unlocked = any(m.edit.opsets for m in made) and not self._first.ran_to_the_end
            result.final = self._bench.look(model, trace=not made or is_unlocked)
            if any(m.edit.is_required for m in made):  # What that uncovers was always there.
                self._own_findings |= _keys(result.final.findings)
            if is_unlocked and result.final.ran_to_the_end and not look.ran_to_the_end:
                self._reference = Reference(result.final, self._bench)
        else:
            result.ran_out_of_rounds = True
        if not result.final.traced:
            result.final = self._bench.look(result.final.analysis.model, trace=True)
        return result

    def _proved(self, look: Look, planner: Planner, edits: list[Edit]) -> list[AppliedEdit]:
        """Bars each change that fails, and returns the others."""
        bench = self._bench
        regions = Regions(look.analysis, edits, bench.cpu, bench.options)
        for feeds in self._original().feeds if regions.proofs else ():
            regions.compare_in_place(
                feeds, lambda done, total: bench.progress("comparing nodes", done, total)
            )
        if look.analysis.model.opsets.get("", 0) <= self._loadable:
            regions.compare_the_rest_alone(planner.invariants)
        made = []
        for edit in edits:
            proofs = {node: regions.proofs[node] for node in edit.patches if node in regions.proofs}
            if faults := [(node, proof.fault) for node, proof in proofs.items() if proof.fault]:
                node, fault = faults[0]
                self._barred[edit.key] = edit, f"at {node.path}, {fault}" if edit.opsets else fault
            else:
                made.append(AppliedEdit(edit, look.analysis.model, proofs))
        return made

    def _original(self) -> Reference:
        self._reference = self._reference or Reference(self._first, self._bench)
        return self._reference

    @cached_property
    def _original_load(self) -> LoadResult:
        return load_stage(self._first.analysis, self._bench.cpu)

    def _compare(self, path: Path, load: LoadResult) -> Equality:
        if load.state != "loaded":
            is_harmed = load.state != "cut-short" and self._original_load.state == "loaded"
            return Equality(
                "different" if is_harmed else "not-run", f"the result does not load: {load.reason}"
            )
        self._bench.progress("running both models", 0, 0)
        equality = self._original().compare(path)
        # On Windows, a session keeps the files that it has mapped from being replaced.
        self._bench.cpu.worker.call("release", self._bench.options.timeout)
        return equality

    def _first_to_differ(self, made: list[AppliedEdit], path: Path) -> Edit:
        def differs(last: int) -> bool:
            base = made[last].base
            save.write(apply_edits(base, [m.edit for m in made[: last + 1] if m.base is base]), path)
            return self._compare(path, self._bench.load(path)).kind == "different"

        return made[bisect.bisect_left(range(len(made) - 1), True, key=differs)].edit

    def _harmful(self, result: FixResult) -> Iterator[tuple[Edit, str]]:
        """The changes that left their finding standing, or brought a new one."""
        edits = [made.edit for made in result.made if not made.edit.is_required]
        by_node: dict[str, list[Edit]] = {}
        for edit in edits:
            by_node.setdefault(origin(edit.subject), []).append(edit)
        wide = [edit for edit in edits if edit.opsets or edit.shapes]
        for rule, path in sorted(_keys(result.final.findings)):
            own = by_node.get(path, []) if path else []
            if useless := [edit for edit in own if edit.rule == rule]:
                yield useless[0], "the finding would remain"
            elif own and rule == "cpu-fallback":
                continue  # To fall back is better than to fail.
            elif (rule, path) not in self._own_findings and edits:
                yield (own or wide or edits)[-1], f"it would bring {rule} at {path or 'the model'}"


def _keys(findings: list[Finding]) -> set[Key]:
    """Of what is wrong with a model; neither advice nor a gap in our checking is."""
    faults = [f for f in findings if f.severity != "note" and f.effect != "unchecked"]
    return {(rule, origin(path)) for finding in faults for rule, path in keys_of(finding)}
