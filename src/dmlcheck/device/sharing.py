"""Runs many single nodes in few sessions, because making a session is what takes time on a device.

Each node is a branch of its own, with its own inputs, constants and outputs, exactly as it is alone. DirectML
fuses only nodes of which one reads another's output, so it fuses no two of these. A session that fails is
split until the nodes that fail are alone in theirs.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from onnx import ModelProto

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.sub_model import SubModelRun, prepare_run
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.extract import Pieces
from dmlcheck.model.graph import Node
from dmlcheck.model.tensor_info import UNKNOWN
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.values import Tensors, from_wire


@dataclass(eq=False)
class Trial:
    """One node on one set of inputs, and what the device made of it. With neither, it was not run."""

    node: Node
    tensors: Tensors
    results: list[Any] | None = None
    failure: RunError | None = None
    was_shared: bool = False

    @property
    def kind(self) -> object:
        """Nodes of one kind use the same kernel."""
        return self.node.op, *(self.tensors[value].info.type for value in self.node.reads)


class SharedSessions:
    """Runs trials on the device, and fills in their outcomes. Use it only on the runner's own thread."""

    def __init__(self, analysis: Analysis, runner: Runner) -> None:
        self.unexplained: list[RunError] = []  # Failures of shared sessions that no node showed alone.
        self._analysis, self._runner = analysis, runner
        self._unfused = {node.graph for node in analysis.model.nodes if node.bodies}
        self._ran_well: dict[object, bool] = {}  # For each kind: whether its last trial alone did.
        self._settled: set[Node] = set()  # Other inputs would show nothing new, or put the GPU at risk.
        self._left_to_cpu: set[object] = set()  # By `_placement_key`.

    def run(self, trials: Sequence[Trial]) -> None:
        """The first of each kind is alone, so a kernel that always fails never spoils a shared session."""
        groups = defaultdict(list)
        for trial in trials:
            if self._ran_well.get(trial.kind):
                groups[trial.node.graph in self._unfused].append(trial)
            else:
                self.run_alone(trial)
        for group in groups.values():
            self._run_together(group)

    def run_alone(self, trial: Trial) -> None:
        trial.results, trial.was_shared = None, False
        if trial.node in self._settled:
            return
        if (key := self._placement_key(trial)) in self._left_to_cpu:
            trial.failure = RunError("on-cpu", "onnxruntime left an identical node to the CPU")
            return
        try:
            trial.results = self.prepare(trial).run(self._runner)
        except ProviderUnavailable as error:
            self._runner.lost = self._runner.lost or str(error)
        except RunError as failure:
            trial.failure = failure
            if key and failure.kind == "on-cpu":
                self._left_to_cpu.add(key)
            if failure.kind not in ("create-error", "run-error"):
                self._settled.add(trial.node)
        self._ran_well[trial.kind] = trial.results is not None

    def prepare(self, trial: Trial, prefix: str = "") -> SubModelRun:
        base = self._runner.provider.unfused if trial.node.graph in self._unfused else Settings()
        settings = replace(base, optimise=False, device_only=True)
        return prepare_run(self._analysis, [trial.node], [trial.tensors], settings, prefix)

    def _placement_key(self, trial: Trial) -> object:
        """All but the names of a node's session, if its constants are small. Placement depends on no more."""
        node, infos, parts = trial.node, self._analysis.assumed.infos, list[object]()
        for value in (*node.inputs, *node.outputs):
            real = trial.tensors[value].info if value in trial.tensors else UNKNOWN
            is_constant = value in node.reads and value in self._analysis.optimizations.constants
            if is_constant and real.items is None:
                return None
            declared = infos[value].shape if value else None
            sizes = declared and tuple([size if isinstance(size, int) else None for size in declared])
            parts.append(value and (real.type, real.shape, sizes, real.items if is_constant else None))
        return node.op, node.settings, node.graph in self._unfused, len(node.inputs), *parts

    def _run_together(self, trials: list[Trial]) -> None:
        trials = [trial for trial in trials if trial.node not in self._settled]
        if len(trials) < 2 or self._runner.losses:  # The next loss is the last, so it must name a node.
            for trial in trials:
                self.run_alone(trial)
            return
        try:
            self._run_as_branches(trials)
        except ProviderUnavailable as error:
            self._runner.lost = self._runner.lost or str(error)
        except RunError as failure:
            size = 1 if failure.kind in ("hang", "slow") else -(-len(trials) // 2)  # Each wait is long.
            for start in range(0, len(trials), size):
                self._run_together(trials[start : start + size])
            if failure.kind not in ("on-cpu", *(trial.failure.kind for trial in trials if trial.failure)):
                self.unexplained.append(failure)

    def _run_as_branches(self, trials: list[Trial]) -> None:
        """Protobuf merges the models into one, when their pieces follow one another."""
        pieces: Pieces = []
        feeds: dict[str, Any] = {}
        names: set[str] = set()
        runs = [self.prepare(trial, f"{index}:") for index, trial in enumerate(trials)]
        for index, (trial, run) in enumerate(zip(trials, runs, strict=True)):
            graph, *weights = run.sub_model.pieces
            assert isinstance(graph, bytes)
            pieces += [_with_new_name(graph, names), *weights]
            feeds |= {f"{index}:{v.name}": trial.tensors[v].for_device for v in run.sub_model.inputs}
        self._runner.create(pieces, runs[0].settings)
        results = map(from_wire, self._runner.run(feeds, compiles=True))
        for trial in trials:
            trial.results, trial.was_shared = [next(results) for _ in trial.node.writes], True


def _with_new_name(serialised: bytes, taken: set[str]) -> bytes:
    """The runtime refuses two nodes of one name, and a node can be in a session with several inputs."""
    model = ModelProto.FromString(serialised)
    (node,) = model.graph.node
    while node.name and node.name in taken:
        node.name += "+"
    taken.add(node.name)
    return model.SerializeToString()
