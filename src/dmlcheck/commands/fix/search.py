"""Finds, for each fault that a device showed, the cheapest equivalent form that the device gets right.

The nodes at fault are extracted with their traced inputs. Each form is then put in, run on the device, and
compared with what the original nodes gave on the CPU.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from onnx import ModelProto

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.device.compare import Difference, compare, worst
from dmlcheck.device.isolate import SHAPES_PER_NODE
from dmlcheck.device.sub_model import SubModelRun, prepare_run
from dmlcheck.device.tolerances import Tolerances, compare_node, tolerance_for
from dmlcheck.device.whole_model import AS_USERS_DO
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.graph import Node
from dmlcheck.results import Finding
from dmlcheck.rules import observed
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.stage import Progress
from dmlcheck.trace.tracer import Step
from dmlcheck.trace.values import Tensors
from dmlcheck.transforms import forms
from dmlcheck.transforms.edit import Edit, Key
from dmlcheck.transforms.invariants import Invariants


class Suspect(NamedTuple):
    """One node that is at fault alone, or a group that is at fault together."""

    finding: Finding
    nodes: tuple[Node, ...]

    @property
    def keys(self) -> frozenset[Key]:
        return frozenset((self.finding.rule, node.path) for node in self.nodes)


def device_faults(results: StageResults) -> list[Finding]:
    """The errors and warnings that the device showed. Gaps in our own checking are not faults."""
    seen = results.reconciled.observed
    return [finding for finding in seen if finding.severity != "note" and finding.effect != "unchecked"]


def suspects(results: StageResults) -> Iterator[Suspect]:
    by_path = {node.path: node for node in results.analysis.model.nodes}
    for finding in device_faults(results):
        nodes = tuple(by_path[node.path] for node in finding.nodes)
        if nodes and finding.rule == observed.WHOLE_MODEL.slug:
            yield Suspect(finding, nodes)
            continue
        for node in nodes:
            if finding.severity == "error" or results.analysis.placement[node].where != "folded":
                yield Suspect(finding, (node,))


class FormSearch:
    """Tries forms on one device, and remembers which of them failed."""

    def __init__(self, runner: Runner, tolerances: Tolerances, progress: Progress) -> None:
        self._runner, self._tolerances, self._progress = runner, tolerances, progress
        self._failed: set[object] = set()
        self.refusals: dict[Key, str] = {}

    @property
    def is_at_risk(self) -> bool:
        """Once the device was lost, only the CPU is left: another form could reset the GPU again."""
        return bool(self._runner.losses or self._runner.lost)

    def cures(self, results: StageResults, invariants: Invariants, may: Callable[[Edit], bool]) -> list[Edit]:
        """One edit for each suspect that has a cure, of those that `may` be used."""
        found, edits = list(suspects(results)), dict[str, Edit]()
        values = _traced_values(results, found) if found and not self._runner.lost else {}
        for done, suspect in enumerate(found):
            self._progress(f"trying other forms on {self._runner.provider.title}", done, len(found))
            if any(node.path in edits for node in suspect.nodes):
                continue
            for edit in filter(may, self._candidates(suspect, invariants)):
                if self._runner.lost or self._passes(results, suspect, edit, values[suspect.nodes]):
                    edits[edit.subject] = edit
                    break
            else:
                why = f"no equivalent form was found that is right on {self._runner.provider.title}"
                self.refusals |= dict.fromkeys(suspect.keys, why)
        return list(edits.values())

    def _candidates(self, suspect: Suspect, invariants: Invariants) -> Iterator[Edit]:
        nodes = suspect.nodes
        on_device = (edit for edit in forms.on_device(nodes, invariants) if not self.is_at_risk)
        detours = (edit for edit in forms.with_detour(nodes, invariants) if not self.is_at_risk)
        on_cpu = (edit for node in nodes for edit in forms.on_cpu(node, invariants))
        for edit in chain(on_device, detours, on_cpu):
            yield replace(edit, rule=suspect.finding.rule, cures=suspect.keys)

    def _passes(self, results: StageResults, suspect: Suspect, edit: Edit, runs: list[Tensors]) -> bool:
        """The optimizer can undo a form, and can hide its fault. So a node is tried with and without it."""
        (node,) = edit.patches
        inputs = [[(run[value].info.type, run[value].info.shape) for value in node.reads] for run in runs]
        kind = edit.description, node.op, node.settings, str(inputs), *(each.op for each in suspect.nodes)
        if kind in self._failed or not runs:
            return False
        trial = _with_patch(prepare_run(results.analysis, suspect.nodes, runs, AS_USERS_DO), edit)
        settings = [AS_USERS_DO, Settings(optimise=False)] if len(suspect.nodes) == 1 else [AS_USERS_DO]
        try:
            for each in settings:
                for count, run in enumerate(runs, 1):
                    actual = replace(trial, settings=each, runs=trial.runs[:count]).run(self._runner)
                    if self._difference(suspect, trial, run, actual).is_fault:
                        return False
        except RunError as failure:
            if failure.kind not in ("create-error", "run-error"):  # Each such try costs a new worker.
                self._failed.add(kind)
            return False
        except ProviderUnavailable as error:
            self._runner.lost = self._runner.lost or str(error)
            return False
        return True

    def _difference(
        self, suspect: Suspect, trial: SubModelRun, run: Tensors, actual: list[Any]
    ) -> Difference:
        if len(suspect.nodes) == 1:
            return compare_node(suspect.nodes[0], run, actual, self._tolerances)
        pairs = zip((run[value].data for value in trial.sub_model.outputs), actual, strict=True)
        return worst([compare(want, got, tolerance_for(None, want, self._tolerances)) for want, got in pairs])


def _with_patch(trial: SubModelRun, edit: Edit) -> SubModelRun:
    graph, *weights = trial.sub_model.pieces
    assert isinstance(graph, bytes)
    model = ModelProto.FromString(graph)
    patches = {tuple(node.proto.output): patch for node, patch in edit.patches.items()}
    nodes = [new for old in model.graph.node for new in patches.get(tuple(old.output), [old])]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    sub_model = trial.sub_model._replace(pieces=[model.SerializeToString(), *weights])
    return replace(trial, sub_model=sub_model, node_count=len(nodes))


def _traced_values(results: StageResults, found: Sequence[Suspect]) -> dict[tuple[Node, ...], list[Tensors]]:
    """What each suspect read and wrote: in each run, and in each round of a loop that has new shapes."""
    assert results.trace
    values: dict[tuple[Node, ...], list[Tensors]] = {suspect.nodes: [] for suspect in found}
    wanted = {node for nodes in values for node in nodes}
    for run in results.trace.runs:
        steps = defaultdict[Node, dict[object, Tensors]](dict)

        def keep(step: Step, steps: dict[Node, dict[object, Tensors]] = steps) -> None:
            if step.node in wanted and len(steps[step.node]) < SHAPES_PER_NODE:
                shapes = tuple(step.tensors[value].info.shape for value in step.node.reads)
                steps[step.node].setdefault(shapes, dict(step.tensors))

        if run.trace.steps is None:
            results.trace.tracer.run(run.inputs.feeds, keep, skip=run.trace.stop and run.trace.stop.node)
        for step in run.trace.steps or ():
            keep(step)
        for nodes, runs in values.items():
            rounds = list(zip(*(steps[node].values() for node in nodes), strict=False))
            for parts in rounds if len(nodes) == 1 else rounds[:1]:
                runs.append({value: tensor for part in parts for value, tensor in part.items()})
    return values
