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
from dmlcheck.commands.fix.verify_nodes import Proof, Regions
from dmlcheck.model.graph import Model, Node
from dmlcheck.results import Finding, by_severity
from dmlcheck.trace.loading import LoadResult, load_stage, with_load_result
from dmlcheck.transforms.apply import applied
from dmlcheck.transforms.edit import Change, Key, origin
from dmlcheck.transforms.plan import Planner, keys_of

ROUNDS = 16


class Made(NamedTuple):
    """A change that was applied, with the comparison of each of its nodes."""

    change: Change
    base: Model  # That it was applied to.
    proofs: dict[Node, Proof]

    @property
    def unproved(self) -> list[Node]:
        return [
            n for n, proof in self.proofs.items() if not proof.matches and n not in self.change.relabelled
        ]


@dataclass
class Result:
    """What `fix` did to a model, and what is left."""

    final: Look
    made: list[Made] = field(default_factory=list)
    dropped: list[tuple[Change, str]] = field(default_factory=list)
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


class Repair:
    """Fixes one model."""

    def __init__(self, model: Model, bench: Bench) -> None:
        self._bench = bench
        self._first = bench.look(model, trace=True)
        self._reference: Reference | None = None
        self._barred: dict[Key, tuple[Change, str]] = {}
        self._own_findings = _keys(self._first.findings)
        self._loadable = installed_release(bench.cpu.environment["onnxruntime"]).opset

    def run(self, path: Path) -> Result:
        """Leaves the fixed model at `path`."""
        while True:
            result = self._rewrite()
            harmful = list(self._harmful(result))
            if not harmful:
                save.write(result.final.scene.model, path)
                result.load = self._bench.load(path)
                result.equality = self._compare(path, result.load) if result.made else None
                if result.equality is None or result.equality.kind != "different":
                    break
                harmful = [(self._first_to_differ(result.made, path), result.equality.detail)]
            self._barred |= {change.key: (change, why) for change, why in harmful}
        if result.made and self._original().opset != self._first.scene.model.opsets.get("", 0):
            result.compared_from = self._original().opset
        assert result.load
        findings = with_load_result(result.final.findings, result.load, result.final.scene)
        result.final = replace(result.final, findings=by_severity(findings))
        result.dropped = list(self._barred.values())
        return result

    def _rewrite(self) -> Result:
        result = Result(self._first)
        for _ in range(ROUNDS):
            look = result.final
            seen = [run.trace.facts for run in look.runs]
            planner = Planner(look.scene, look.findings, seen, self._loadable)
            changes, result.refusals = planner.next_changes(self._barred), planner.refusals
            if not changes and look.traced:
                break
            made = self._proved(look, planner, changes) if changes else []
            if changes and not made:
                continue
            result.made += made
            model = applied(look.scene.model, [m.change for m in made]) if made else look.scene.model
            # A model that was too new to run may run now.
            is_unlocked = any(m.change.opsets for m in made) and not self._first.ran_to_the_end
            result.final = self._bench.look(model, trace=not made or is_unlocked)
            if any(m.change.is_required for m in made):  # What that uncovers was always there.
                self._own_findings |= _keys(result.final.findings)
            if is_unlocked and result.final.ran_to_the_end and not look.ran_to_the_end:
                self._reference = Reference(result.final, self._bench)
        else:
            result.ran_out_of_rounds = True
        if not result.final.traced:
            result.final = self._bench.look(result.final.scene.model, trace=True)
        return result

    def _proved(self, look: Look, planner: Planner, changes: list[Change]) -> list[Made]:
        """Bars each change that fails, and returns the others."""
        bench = self._bench
        regions = Regions(look.scene, changes, bench.cpu, bench.options)
        for feeds in self._original().feeds if regions.proofs else ():
            regions.compare_in_place(
                feeds, lambda done, total: bench.progress("comparing nodes", done, total)
            )
        if look.scene.model.opsets.get("", 0) <= self._loadable:
            regions.compare_the_rest_alone(planner.known)
        made = []
        for change in changes:
            proofs = {node: regions.proofs[node] for node in change.patches if node in regions.proofs}
            if faults := [(node, proof.fault) for node, proof in proofs.items() if proof.fault]:
                node, fault = faults[0]
                self._barred[change.key] = change, f"at {node.path}, {fault}" if change.opsets else fault
            else:
                made.append(Made(change, look.scene.model, proofs))
        return made

    def _original(self) -> Reference:
        self._reference = self._reference or Reference(self._first, self._bench)
        return self._reference

    @cached_property
    def _original_load(self) -> LoadResult:
        return load_stage(self._first.scene, self._bench.cpu)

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

    def _first_to_differ(self, made: list[Made], path: Path) -> Change:
        def differs(last: int) -> bool:
            base = made[last].base
            save.write(applied(base, [m.change for m in made[: last + 1] if m.base is base]), path)
            return self._compare(path, self._bench.load(path)).kind == "different"

        return made[bisect.bisect_left(range(len(made) - 1), True, key=differs)].change

    def _harmful(self, result: Result) -> Iterator[tuple[Change, str]]:
        """The changes that left their finding standing, or brought a new one."""
        changes = [made.change for made in result.made if not made.change.is_required]
        by_node: dict[str, list[Change]] = {}
        for change in changes:
            by_node.setdefault(origin(change.subject), []).append(change)
        wide = [change for change in changes if change.opsets or change.shapes]
        for rule, path in sorted(_keys(result.final.findings)):
            own = by_node.get(path, []) if path else []
            if useless := [change for change in own if change.rule == rule]:
                yield useless[0], "the finding would remain"
            elif own and rule == "cpu-fallback":
                continue  # To fall back is better than to fail.
            elif (rule, path) not in self._own_findings and changes:
                yield (own or wide or changes)[-1], f"it would bring {rule} at {path or 'the model'}"


def _keys(findings: list[Finding]) -> set[Key]:
    """Of what is wrong with a model; neither advice nor a gap in our checking is."""
    faults = [f for f in findings if f.severity != "note" and f.effect != "unchecked"]
    return {(rule, origin(path)) for finding in faults for rule, path in keys_of(finding)}
