"""The loop of `fix`: plan edits, compare them, apply them and check again, until nothing is left to change.

One edit can uncover the need for another, so edits come in rounds. The device comes last, when the faults
that the rules know are gone. An edit that turns out to do harm is dropped, and everything is done again
without it.
"""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from dmlcheck.analysis.releases import installed_release
from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix import harm, on_cpu, save
from dmlcheck.commands.fix.early_runs import EarlyRuns
from dmlcheck.commands.fix.first_trace import first_trace
from dmlcheck.commands.fix.on_device import DeviceChecks
from dmlcheck.commands.fix.result import AppliedEdit, FixResult
from dmlcheck.commands.fix.search import device_faults
from dmlcheck.commands.fix.verify_model import ModelVerifier, OutputComparison
from dmlcheck.commands.fix.verify_nodes import NodeVerifier
from dmlcheck.model.graph import Model
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.trace.loading import LoadResult, load_on_cpu
from dmlcheck.trace.stage import Progress
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.edit import Edit, Key
from dmlcheck.transforms.forms import FormEdit
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.plan import Planner, keys_of

ROUNDS = 32


class Fixer:
    """Fixes one model, and remembers the edits that it had to drop."""

    def __init__(
        self,
        model: Model,
        checker: Checker,
        options: Options,
        progress: Progress,
        cpu_paths: Sequence[str] = (),
    ) -> None:
        """The nodes with `cpu_paths` are to stay off DirectML."""
        self._checker, self._options, self._progress = checker, options, progress
        self._cpu = checker.cpu(options)
        self._device = DeviceChecks(checker, options, progress) if options.names_provider else None
        self._cpu_paths = [node.path for node in model.nodes if node.path in cpu_paths]
        self._loadable = installed_release(self._cpu.environment["onnxruntime"]).opset
        static = self._check(model, trace=False)
        early = EarlyRuns(static.analysis, checker.spare_cpu(options))
        self._original, self._compared = first_trace(static, self._cpu, early, self._loadable, progress)
        self._verifier = ModelVerifier(self._original, options.seed, early)
        self._dropped: dict[Key, harm.Harm] = {}
        self._original_faults = harm.predicted_faults(self._original.findings)

    def run(self, path: Path) -> FixResult:
        """Leaves the fixed model at `path`, and other files in its folder."""
        while True:
            result = self._rounds(path.parent)
            harmful = list(self._harmful(result.applied, result.final))
            harmful = harmful or list(self._worse_on_device(result, path.parent))
            if not harmful:
                save.write(result.final.analysis.model, path)
                loaded, outputs = self._compare(path) if result.applied else (self._load(path), None)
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
            provider=self._device.runner.provider.key if self._device else None,
            is_on_warp=self._device is not None and self._device.runner.adapter.get("kind") == "warp",
            still_on_directml=tuple(node.path for node in on_cpu.on_directml(result.final, self._cpu_paths)),
        )

    def _check(self, model: Model, *, trace: bool) -> StageResults:
        results = self._checker.run_static(model, self._options)
        return self._checker.run_trace(results, self._options, self._progress) if trace else results

    def _traced_again(self, edited: StageResults, applied: Sequence[AppliedEdit]) -> StageResults:
        """The original's values stand for the edited model's only if each new node gave the same result."""
        assert self._original.trace
        are_equal = not any(each.edit.deletes or each.not_compared for each in applied)
        runs = self._original.trace.runs if are_equal else ()
        return self._checker.run_trace(
            edited, self._options, self._progress, keep_outputs=False, earlier=runs
        )

    def _rounds(self, folder: Path) -> FixResult:
        current, applied, rounds = self._original, list[AppliedEdit](), 0
        on_device: StageResults | None = None  # The latest.
        while True:
            seen = [run.trace.infos for run in current.trace.runs] if current.trace else []
            findings = current.findings
            planner = Planner(current.corrected, findings, seen, self._loadable, current.other_corrected)
            edits = self._next_edits(current, planner, applied) if rounds < ROUNDS else []
            if edits:
                passed = self._verified(current, planner.invariants, edits)
                applied += passed
                rounds += bool(passed)
                current = self._after(current, [each.edit for each in passed]) if passed else current
            elif not current.trace:
                current = self._traced_again(current, applied)
            elif not self._device or current.device or any(self._harmful(applied, current)):
                break
            elif checked := self._device.check(current.analysis.model, folder):
                current = on_device = checked
            else:
                current = _without_device(current, on_device, applied, str(self._device.runner.lost))
                break
        refusals = planner.refusals | (self._device.search.refusals if self._device else {})
        return FixResult(current, tuple(applied), refusals=refusals, ran_out_of_rounds=rounds == ROUNDS)

    def _next_edits(self, current: StageResults, planner: Planner, applied: list[AppliedEdit]) -> list[Edit]:
        """What makes the model load, then --on-cpu, then the rules' rewrites, then forms for the device."""
        planned = planner.next_edits(self._dropped, untouched=self._cpu_paths)
        if any(edit.is_required for edit in planned):
            return planned
        forms = [each.edit for each in applied if isinstance(each.edit, FormEdit)]

        def is_usable(edit: Edit, *, must_move: bool) -> bool:
            is_new = not any(harm.is_made_by(form, edit.subject) for form in forms)
            if not is_new or not planner.is_usable(edit, self._dropped):
                return False
            return not must_move or on_cpu.moves_to_cpu(current, edit)

        edits: list[Edit] = []
        for node in on_cpu.on_directml(current, self._cpu_paths):
            candidates = on_cpu.candidates(node, planner.invariants)
            edits += islice(filter(partial(is_usable, must_move=True), candidates), 1)
        device = self._device
        if (
            not edits
            and not planned
            and device
            and current.device
            and not any(self._harmful(applied, current))
        ):
            edits = device.search.cures(
                current, planner.invariants, lambda edit: is_usable(edit, must_move=device.search.is_at_risk)
            )
        return planner.declarations_first(edits, self._dropped) if edits else planned

    def _after(self, current: StageResults, edits: list[Edit]) -> StageResults:
        # A model that was too new to run may run now.
        may_run_now = any(edit.opsets for edit in edits) and not _ran_to_the_end(self._original)
        edited = self._check(apply_edits(current.analysis.model, edits), trace=may_run_now)
        if any(edit.is_required for edit in edits):  # What that uncovers was always there.
            self._original_faults |= harm.predicted_faults(edited.findings)
        if may_run_now and _ran_to_the_end(edited) and not _ran_to_the_end(current):
            self._verifier = ModelVerifier(edited, self._options.seed)
        return edited

    def _verified(self, base: StageResults, invariants: Invariants, edits: list[Edit]) -> list[AppliedEdit]:
        """Drops each edit that changes the result of a node, and returns the others."""
        model, nodes = base.analysis.model, NodeVerifier(base.analysis, edits, self._cpu, self._options.seed)
        for run, feeds in self._verifier.feeds.items() if nodes.comparisons else ():
            nodes.compare_in_place(feeds, partial(self._progress, "comparing nodes"), self._compared.get(run))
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

    def _load(self, path: Path) -> LoadResult:
        return load_on_cpu(self._check(load(path), trace=False).analysis, self._cpu)

    @cached_property
    def _original_loads(self) -> bool:
        return load_on_cpu(self._original.analysis, self._cpu).state == "loaded"

    def _compare(self, path: Path) -> tuple[LoadResult, OutputComparison]:
        self._progress("running both models", 0, 0)
        outputs = self._verifier.compare(path)
        # On Windows, a session keeps the files that it has mapped from being replaced.
        self._cpu.worker.call("release", self._options.timeout)
        version = self._cpu.environment["onnxruntime"]
        loaded = LoadResult("loaded", version) if outputs.file_loads else self._load(path)
        if loaded.state != "loaded":
            is_harmed = loaded.state != "cut-short" and self._original_loads
            detail = f"the fixed model does not load: {loaded.reason}"
            outputs = OutputComparison("different" if is_harmed else "not-run", detail)
        return loaded, outputs

    def _first_to_differ(self, applied: Sequence[AppliedEdit], path: Path) -> Edit:
        def differs(last: int) -> bool:
            base = applied[last].base
            edits = [each.edit for each in applied[: last + 1] if each.base is base]
            save.write(apply_edits(base, edits), path)
            return self._compare(path)[1].kind == "different"

        return applied[bisect.bisect_left(range(len(applied) - 1), True, key=differs)].edit

    def _harmful(self, applied: Sequence[AppliedEdit], results: StageResults) -> Iterator[harm.Harm]:
        edits = [each.edit for each in applied if not each.edit.is_required]
        yield from harm.predicted_harm(edits, self._original_faults, harm.predicted_faults(results.findings))
        yield from harm.failed_forms(edits, results)
        moved = {edit.subject for edit in edits if isinstance(edit, FormEdit)}
        if lost := set(self._cpu_paths) - moved - {node.path for node in results.analysis.model.nodes}:
            yield from ((edit, f"it would replace {min(lost)}, of --on-cpu") for edit in edits if edit.opsets)

    def _worse_on_device(self, result: FixResult, folder: Path) -> Iterator[harm.Harm]:
        """The original is run only if a fault is left, which an edit may have caused."""
        edits = [each.edit for each in result.applied if not each.edit.is_required]
        if not self._device or not edits or not device_faults(result.final) or self._device.search.is_at_risk:
            return
        first = next(each.base for each in result.applied if not each.edit.is_required)
        if before := self._device.check(first, folder):
            yield from harm.new_device_faults(edits, before, result.final)


def _ran_to_the_end(results: StageResults) -> bool:
    return results.trace is not None and any(not run.trace.stop for run in results.trace.runs)


def _without_device(
    results: StageResults, earlier: StageResults | None, applied: Sequence[AppliedEdit], why: str
) -> StageResults:
    """For a model that the device could not run any more. It keeps the earlier faults that got no edit."""
    cured = {key for each in applied for key in each.edit.cures}
    faults = device_faults(earlier) if earlier else []
    return replace(
        results, skip_reason=why, notes=tuple(f for f in faults if not cured.issuperset(keys_of(f)))
    )
