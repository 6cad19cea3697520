"""Measures what float16 costs, against the same model computed in float32.

The CPU computes a chain of float16 nodes in float32, which hides both overflow and rounding. So a model is
run one node at a time, and each result is stored in its own type, as on a GPU.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from dmlcheck.device.compare import Difference, Tolerance, compare, is_float, worst
from dmlcheck.device.whole_model import AS_USERS_DO
from dmlcheck.errors import UsageError
from dmlcheck.model.extract import source
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.infer import infer
from dmlcheck.model.weights import Array
from dmlcheck.runtime.messages import short_error
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.tracer import Step, Trace, Tracer
from dmlcheck.trace.values import TracedTensor, from_wire, to_wire, weight_range
from dmlcheck.transforms.retype import FLOATS

Feeds = dict[str, Any]

# A float may be off by this share of itself, plus this share of its output's root mean square.
RELATIVE, ABSOLUTE = 0.02, 0.03
_OTHER_LABELS = 0.001  # The share of an integer output that may differ: near ties fall either way.
_MASK = -1e4


class Float32Reference:
    """The outputs of a model in float32, and the magnitudes on the way to them."""

    def __init__(self, wide: Model, feeds: Sequence[Feeds], cpu: Runner) -> None:
        self._model, self._feeds, self._cpu = wide, feeds, cpu
        self._peaks: dict[Value, float] = {}
        self._draws: dict[tuple[int, str], list[list[Any]]] = defaultdict(list)  # By run and node path.
        self.ran: set[str] = set()
        traces = [self._trace(wide, one, partial(self._record, index)) for index, one in enumerate(feeds)]
        if stop := next((trace.stop for trace in traces if trace.stop), None):
            raise UsageError(f"--float16: in float32, the model stops at {stop.node.path}: {stop.cause}")
        self._expected = [[tensor.data for tensor in trace.outputs] for trace in traces]
        for outputs in self._expected:
            if (found := worst([*self._of_outputs(outputs, outputs)])).kind == "not-compared":
                raise UsageError(f"--float16 cannot measure {found.detail}; pass --inputs that give numbers")
        # Where the runtime refuses or changes even this model, a run of the whole file proves nothing.
        self._runs_whole = not self._as_users_do(wide).is_fault

    def probe(self, feeds: Feeds) -> None:
        """One more run, only for its magnitudes. It may stop early."""
        self._trace(self._model, feeds, self._record_peaks)

    def peaks(self, model: Model) -> dict[Value, float]:
        """For the values of a model that has the same nodes, in any type."""
        twins, found = {node.path: node for node in self._model.nodes}, dict[Value, float]()
        for node in model.nodes:
            twin = twins.get(node.path, node)
            for own, wide in zip(node.inputs + node.outputs, twin.inputs + twin.outputs, strict=True):
                if own and wide in self._peaks:
                    found[own] = max(found.get(own, 0), self._peaks[wide])
        return found

    def difference(self, model: Model) -> Difference:
        """The worst in all runs. It is a fault if it is more than float16 should cost."""
        differences: list[Difference] = []
        for index, expected in enumerate(self._expected):
            self._left = {key: iter(draws) for key, draws in self._draws.items()}
            trace = self._trace(model, self._feeds[index], partial(self._draw_the_same, index))
            if trace.stop:
                return Difference("shape", detail=f"it stops at {trace.stop.node.path}")
            differences += self._of_outputs(expected, [tensor.data for tensor in trace.outputs])
            if differences and worst(differences).is_fault:
                return worst(differences)
        return worst([*differences, self._as_users_do(model)] if self._runs_whole else differences)

    def _trace(self, model: Model, feeds: Feeds, observe: Callable[[Step], None]) -> Trace:
        inputs = {value: feeds[value.name] for value in model.graph.inputs if value.name in feeds}
        return Tracer(model, infer(model).infos, self._cpu).run(inputs, observe, clip_overflow=False)

    def _record(self, index: int, step: Step) -> None:
        self.ran.add(step.node.path)
        if step.node.is_random:
            self._draws[index, step.node.path].append([step.tensors[v].data for v in step.node.writes])
        self._record_peaks(step)

    def _record_peaks(self, step: Step) -> None:
        for value, tensor in step.tensors.items():
            if tensor.info.type in FLOATS and not (value.is_constant and value in self._peaks):
                extent = weight_range(value, self._model.weights) if value.is_constant else tensor.info.range
                self._peaks[value] = max(self._peaks.get(value, 0), _peak(tensor, extent))

    def _draw_the_same(self, index: int, step: Step) -> None:
        if _is_pure_chance(step.node):
            draws = next(self._left.get((index, step.node.path), iter(())), ())
            for value, data in zip(step.node.writes, draws, strict=False):
                if data.shape == step.tensors[value].info.shape:
                    step.tensors[value] = TracedTensor.of(data.astype(step.tensors[value].array.dtype))

    def _as_users_do(self, model: Model) -> Difference:
        """The runtime's optimizer sees the Casts only now, and may fuse them wrongly."""
        try:
            self._cpu.create(source(model), AS_USERS_DO)
            results = [self._cpu.run({k: to_wire(v) for k, v in feeds.items()}) for feeds in self._feeds]
        except RunError as failure:
            return Difference("shape", detail=short_error(str(failure)))
        pairs = () if self._draws else zip(self._expected, results, strict=True)
        return worst([d for want, got in pairs for d in self._of_outputs(want, [*map(from_wire, got)])])

    def _of_outputs(self, expected: Sequence[Any], actual: Sequence[Any]) -> Iterator[Difference]:
        for value, want, got in zip(self._model.graph.outputs, expected, actual, strict=True):
            found = compare(want, got, Tolerance(RELATIVE, ABSOLUTE, least_scale=_root_mean_square(want)))
            is_label = found.kind == "values" and isinstance(want, np.ndarray) and not is_float(want)
            if is_label and np.mean(want != got) <= _OTHER_LABELS:
                found = found._replace(kind="same")
            yield found._replace(detail=f"output '{value.name}': {found.detail}")


def _is_pure_chance(node: Node) -> bool:
    return node.is_random and node.op != "Dropout"


def _peak(tensor: TracedTensor, extent: tuple[float, float] | None) -> float:
    if extent and np.isfinite(extent).all():
        return float(np.abs(extent).max())
    return float(np.abs(tensor.array).max(where=np.isfinite(tensor.array), initial=0))


def _root_mean_square(data: Any) -> float:
    """Of the finite values, without those of a mask."""
    if not isinstance(data, np.ndarray) or not is_float(data):
        return 0.0
    values: Array = data[np.isfinite(data)].astype(np.float64)
    if values.size and values.min() <= _MASK:
        values = values[values > values.min() / 2]
    return float(np.sqrt(np.mean(values**2))) if values.size else 0.0
