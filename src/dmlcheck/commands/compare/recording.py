"""Traces a model, and keeps a small sketch of each tensor, so that two models can be aligned by their values.

Names, order and even operators may differ between two models that agree. The values that flow through them
do not. A sketch is a random projection: it has 64 numbers, any changed element changes it, and the distance
between two sketches estimates that between their tensors.
"""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from dmlcheck import limits
from dmlcheck.analysis.analyze import Analysis
from dmlcheck.commands.compare.bench import Bench
from dmlcheck.device.compare import is_float
from dmlcheck.model.dependence import DATA
from dmlcheck.model.graph import Graph, Node, Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.model.weights import Array
from dmlcheck.trace.alone import run_alone
from dmlcheck.trace.tracer import Step, Trace, Tracer
from dmlcheck.trace.values import TracedTensor, float_range, from_wire

_WIDTH, _CHUNK, _SMALL = 64, 2**20, 2**12
_LARGE = 1e4  # Converters to float16 clip a mask's "minus infinity" to this.
_TINY = 1e-6  # They raise smaller numbers to about this, or flush them to 0.
_NAN = 1234.5  # Above the inverse hyperbolic sine of any float.


@dataclass(eq=False)
class Tensor:
    """One value in one run. A value in a loop has one for each iteration."""

    value: Value
    info: TensorInfo
    sketch: Array
    is_float: bool
    is_data: bool  # It depends on the contents of the model's inputs.
    writer: "Execution | None" = None
    array: Array | None = None  # Kept if it is small, and computed only from constants and sizes.

    def distance(self, other: "Tensor") -> float:
        """Relative to their size. Integers are either the same or infinitely far apart."""
        if self.info.shape != other.info.shape:
            return np.inf
        if not (gap := np.linalg.norm(self.sketch - other.sketch)):
            return 0.0
        size = max(np.linalg.norm(self.sketch), np.linalg.norm(other.sketch))
        return float(gap / size) if self.is_float and other.is_float else np.inf


@dataclass(eq=False)
class Execution:
    """One run of one node."""

    node: Node
    position: int
    reads: list[Tensor]  # Those of `node.reads`, then what its bodies gave.
    writes: list[Tensor] = field(default_factory=list)


@dataclass(eq=False)
class Recording:
    """One run of a model, node by node."""

    graph: Graph
    trace: Trace = field(init=False)
    executions: list[Execution] = field(default_factory=list)
    latest: dict[Value, Tensor] = field(default_factory=dict)
    entered: set[Graph] = field(default_factory=set)  # The branches and loop bodies that ran.
    draws: dict[Hashable, list[Any]] = field(default_factory=dict)  # The results of its random nodes.

    @property
    def outputs(self) -> dict[Value, Any]:
        """Empty if the trace did not reach the end."""
        return {
            value: tensor.data for value, tensor in zip(self.graph.outputs, self.trace.outputs, strict=False)
        }

    @property
    def is_finite(self) -> bool:
        return all(np.isfinite(float_range(tensor) or 0).all() for tensor in self.trace.outputs)

    def tensors(self) -> Iterator[Tensor]:
        return iter(dict.fromkeys(t for each in self.executions for t in (*each.reads, *each.writes)))


class Recorder:
    """Records runs of one model."""

    def __init__(self, analysis: Analysis, bench: Bench, *, in_half: bool) -> None:
        """`in_half` says that one of the compared models computes in float16."""
        self.analysis, self.model, self._bench = analysis, analysis.model, bench
        self.in_half = in_half
        self.tracer = Tracer(self.model, analysis.assumed.infos, bench.cpu)
        self._largest = _LARGE if in_half else float(np.finfo(np.float64).max)
        self._weights: dict[Value, Tensor] = {}

    def record(
        self, feeds: Mapping[Value, Any], like: Recording | None = None, room: int = limits.TENSOR_BYTES
    ) -> Recording:
        """Random nodes give the numbers that they gave in `like`, so that chance is no difference."""
        recording, drawn = Recording(self.model.graph), Counter[Hashable]()
        rng = np.random.default_rng([self._bench.tolerances.seed, 1])  # Not the numbers of the inputs.
        known = WeakKeyDictionary[TracedTensor, Tensor]()  # Follows a tensor into and out of a body.

        def read(value: Value, traced: TracedTensor) -> Tensor:
            if value.initializer is not None and value not in feeds:
                return self.weight(value)
            return known.get(traced) or known.setdefault(traced, self._tensor(value, traced))

        def observe(step: Step) -> None:
            node, latest = step.node, recording.latest
            reads = {value: read(value, step.tensors[value]) for value in node.reads}
            bodies = _entered(step, latest)
            inner = [latest[value] for body in bodies for value in body.outputs if value in latest]
            execution = Execution(
                node, len(recording.executions), [*map(reads.__getitem__, node.reads), *inner]
            )
            if node.is_random:
                kind = _kind_of_draw(step, execution)
                drawn[kind] += 1
                key = kind, drawn[kind]
                recording.draws[key] = (like.draws.get(key) if like else None) or _draw(step, rng)
                for value, data in zip(node.writes, recording.draws[key], strict=True):
                    step.tensors[value] = TracedTensor.of(np.asarray(data, step.tensors[value].array.dtype))
            for value in node.writes:
                tensor = known[step.tensors[value]] = self._tensor(value, step.tensors[value], execution)
                execution.writes.append(tensor)
            latest.update({**reads, **{tensor.value: tensor for tensor in execution.writes}})
            recording.entered.update(bodies)
            recording.executions.append(execution)
            self._bench.progress("tracing on the CPU", min(execution.position, total), total)

        total = len(self.model.nodes)
        recording.trace = self.tracer.run(feeds, observe, clip_overflow=False, room=room)
        return recording

    def weight(self, value: Value) -> Tensor:
        if value not in self._weights:
            assert value.initializer is not None
            traced = TracedTensor.of_initializer(value.initializer, value.stored, self.model.weights)
            self._weights[value] = self._tensor(value, traced)
        return self._weights[value]

    def run_alone(self, execution: Execution, data: Mapping[Tensor, Array]) -> Execution | None:
        """The same node on other data. None if one of its other inputs was too large to keep."""
        node, given, reads = execution.node, dict[Value, TracedTensor](), []
        for value, tensor in zip(node.reads, execution.reads, strict=True):
            if (array := data.get(tensor, tensor.array)) is not None:
                given[value] = TracedTensor.of(array)
            elif (stored := tensor.value.initializer) is not None:
                given[value] = TracedTensor.of_initializer(stored, tensor.value.stored, self.model.weights)
            else:
                return None
            reads.append(self._tensor(value, given[value]) if tensor in data else tensor)
        results = run_alone(self.model, self._bench.cpu, node, given, keep=False)
        writes = [self._tensor(value, TracedTensor.of(from_wire(results[value]))) for value in node.writes]
        return Execution(node, execution.position, reads, writes)

    def _tensor(self, value: Value, traced: TracedTensor, writer: Execution | None = None) -> Tensor:
        array = _as_array(traced.data)
        largest = self._largest if is_float(array) else np.inf
        is_data = bool(self.analysis.dependence.contents[value] & DATA)
        kept = array if array.size <= _SMALL and (not is_data or _only_measures(writer)) else None
        sketch = _sketch(array, largest, as_half=self.in_half and not is_data and is_float(array))
        return Tensor(value, traced.info, sketch, is_float(array), is_data, writer, kept)


def _only_measures(writer: Execution | None) -> bool:
    if not writer or writer.node.is_random:
        return False
    return writer.node.op in ("Shape", "Size") or all(t.array is not None for t in writer.reads)


def _entered(step: Step, seen: Mapping[Value, Tensor]) -> list[Graph]:
    node = step.node
    if node.op == "If":
        return [node.bodies["then_branch" if step.tensors[node.reads[0]].array.item() else "else_branch"]]
    return [body for body in node.bodies.values() if any(v in seen for n in body.nodes for v in n.writes)]


def _draw(step: Step, rng: np.random.Generator) -> list[Array]:
    """onnxruntime seeds itself from the clock, so the usual distributions are drawn here, from --seed."""
    node, own = step.node, [step.tensors[value].array for value in step.node.writes]
    if node.op.startswith("RandomNormal"):
        return [rng.normal(node.attribute("mean"), abs(node.attribute("scale")), own[0].shape)]
    if node.op.startswith("RandomUniform"):
        return [
            node.attribute("low")
            + (node.attribute("high") - node.attribute("low")) * rng.random(own[0].shape)
        ]
    return own


def _kind_of_draw(step: Step, execution: Execution) -> Hashable:
    """The same for two nodes whose results have the same distribution."""
    node, op = step.node, step.node.op.removesuffix("Like")
    shapes = tuple(step.tensors[value].info.shape for value in node.writes)
    if op in ("RandomNormal", "RandomUniform"):
        return op, shapes, tuple(node.attribute(name) for name in ("mean", "scale", "low", "high"))
    return op, shapes, tuple(tensor.sketch.tobytes() for tensor in execution.reads)


def _as_array(data: Any) -> Array:
    """The numbers in a tensor, a sequence, a map or an optional."""
    if isinstance(data, dict):
        data = [np.asarray(data[key]) for key in sorted(data)]
    if data is None or isinstance(data, list):
        return np.concatenate([_as_array(item).reshape(-1) for item in data or [np.zeros(0)]])
    if data.dtype.kind in "OUS":
        return np.array([zlib.crc32(ascii(item).encode()) for item in data.flat])
    return np.concatenate([data.real, data.imag], axis=None) if data.dtype.kind == "c" else np.asarray(data)


def _sketch(array: Array, largest: float, *, as_half: bool) -> Array:
    """`as_half` gives a constant the sketch of its conversion to float16."""
    flat, sketch, rng = array.reshape(-1), np.zeros(_WIDTH), np.random.default_rng(0)
    for start in range(0, flat.size, _CHUNK):
        part = flat[start : start + _CHUNK]
        rows = np.zeros((-(-part.size // _WIDTH), _WIDTH))
        rows.reshape(-1)[: part.size] = part
        rows.clip(-largest, largest, out=rows)
        if as_half:
            rows[:] = np.where(abs(rows) < _TINY, 0, rows.astype(np.float16))
        # Compressed, so that a few huge numbers, as in a mask, do not hide all the others.
        np.arcsinh(rows, out=rows)
        rows[np.isnan(rows)] = _NAN
        weights = rng.uniform(-0.5, 0.5, len(rows))
        sketch += (weights + np.copysign(0.5, weights)) @ rows
    return sketch
