"""Runs a model on the CPU one node at a time, also inside its branches and loops."""

from collections import ChainMap, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dmlcheck import limits
from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer_node import NodeInference
from dmlcheck.model.tensor_info import TensorInfo, byte_size
from dmlcheck.rules.overflow import FLOAT16_MAX
from dmlcheck.runtime.runner import Limit, OverLimit, RunError, Runner
from dmlcheck.trace.alone import run_alone
from dmlcheck.trace.loading import is_unsupported
from dmlcheck.trace.loops import LoopStepper, loop_results, run_bounded_loop
from dmlcheck.trace.value_sizes import ValueSizes
from dmlcheck.trace.values import Scope, Tensors, TracedTensor

__all__ = ["Step", "Stop", "Trace", "Tracer", "divides_by_zero", "run_alone"]

_POLES = {"Div": 1, "Log": 0, "Pow": 0, "Reciprocal": 0}  # Infinite in any type where this input is 0.


class Step(NamedTuple):
    """One node that has just run, with its inputs and outputs."""

    node: Node
    tensors: Tensors  # An output that the observer replaces here is what later nodes get.


class Stop(NamedTuple):
    """The first node that could not be run."""

    node: Node
    cause: str
    is_final: bool  # Other inputs are not worth a try: this took long, and would again.
    limit: Limit | None = None  # The limit of dmlcheck that stopped it, if the model did not fail.
    is_unsupported: bool = False  # This onnxruntime cannot run the node, whatever the inputs are.


@dataclass
class Trace:
    """What one run of the model on the CPU showed."""

    infos: Mapping[Value, TensorInfo]  # The latest of each value.
    ran: frozenset[Node]
    outputs: tuple[TracedTensor, ...]
    stop: Stop | None
    long_loops: tuple[Node, ...]  # Those with iterations that were not traced.
    was_clipped: bool  # It continued from a finite value after a float16 overflow.
    seconds: Mapping[Node, float]  # In all rounds. Not of control flow, nor of repeated shape arithmetic.
    sizes: ValueSizes
    steps: Sequence[Step] | None = None  # All of them, if they were small enough to keep.
    waypoints: Mapping[str, Any] = field(default_factory=dict)  # See `Waypoints`.


class Tracer:
    """Runs a model node by node, and passes each step to an observer."""

    def __init__(
        self, model: Model, infos: Mapping[Value, TensorInfo], cpu: Runner, keep_outputs: bool = True
    ) -> None:
        self.model, self.cpu, self._keep_outputs = model, cpu, keep_outputs
        self._static = infos
        self._infer = NodeInference(model.opsets)
        self._repeated: dict[object, list[TracedTensor]] = {}  # Small results, by `_repeat_key`.

    def run(
        self,
        feeds: Mapping[Value, Any],
        observe: Callable[[Step], None],
        skip: Node | None = None,
        *,
        clip_overflow: bool = True,
        room: int = limits.TENSOR_BYTES,
        stand_in: Callable[[Node, Tensors], Tensors] | None = None,
        left_out: Collection[Node] = (),
        recalled: Mapping[Node, Tensors] | None = None,
    ) -> Trace:
        """A node that fails stops only the nodes that need its results. `skip` is known to fail.

        `feeds` may hold the results of nodes that are `left_out`.
        A node whose results are `recalled` is observed, but not run.
        A node is not run if its result would take more than `room` bytes, and more than its inputs.
        `stand_in` gives the results of a node that the CPU has no kernel for. Such a step is not observed.
        After a float16 overflow it goes on from the largest finite value, since the CPU itself would not
        overflow. Without `clip_overflow` it goes on from infinity, as a GPU does.
        """
        self._skipped, self._clip_overflow, self._room = {skip, *left_out}, clip_overflow, room
        self._observe, self._loops = observe, LoopStepper(self._graph)
        self._infos, self._ran = dict[Value, TensorInfo](), set[Node]()
        self._stand_in, self._seconds = stand_in, defaultdict[Node, float](float)
        self._sizes, self._recalled = ValueSizes(), recalled or {}
        self._stop: Stop | None = None
        self._ended = self._was_clipped = False
        inputs = {value: TracedTensor.of(data, value.declared.type) for value, data in feeds.items()}
        results = self._graph(self.model.graph, ChainMap(inputs)) or []
        # Fetched from the worker, which a later trace may crash.
        outputs = () if self._ended else tuple(TracedTensor.of(t.data, t.info.type) for t in results)
        ran, long_loops = frozenset(self._ran), tuple(self._loops.long_loops)
        costs = dict(self._seconds), self._sizes
        return Trace(self._infos, ran, outputs, self._stop, long_loops, self._was_clipped, *costs)

    def _graph(self, graph: Graph, scope: Scope) -> list[TracedTensor] | None:
        kept = set(graph.outputs if graph.owner or self._keep_outputs else ())
        last_reader = {value: node for node in graph.nodes for value in node.writes + node.reads}
        self._infos.update({value: tensor.info for value, tensor in scope.maps[0].items()})
        self._sizes.add(scope.maps[0])
        for node in graph.nodes:
            tensors = self._gather(node.reads, scope)
            if tensors is not None and node.writes and node not in self._skipped and not self._ended:
                self._step(node, tensors, scope)
            for value in node.reads + node.writes:
                if last_reader[value] is node and value not in kept:
                    scope.maps[0].pop(value, None)
        outputs = self._gather(graph.outputs, scope)
        return None if outputs is None else [outputs[value] for value in graph.outputs]

    def _gather(self, values: list[Value], scope: Scope) -> Tensors | None:
        tensors = {}
        for value in values:
            if value in scope:
                tensors[value] = scope[value]
            elif value.initializer is not None:
                tensors[value] = TracedTensor.of_initializer(
                    value.initializer, value.stored, self.model.weights
                )
            else:
                return None
        return tensors

    def _step(self, node: Node, tensors: Tensors, scope: Scope) -> None:
        try:
            results = (self._control_flow if node.bodies else self._plain_node)(node, tensors, scope)
            if results is None:
                return
            tensors.update(results)
            self._ran.add(node)
            self._sizes.add(results)
            self._infos.update({value: tensor.info for value, tensor in tensors.items()})
            self._observe(Step(node, tensors))
            scope.update({value: self._kept_finite(node, tensors[value], tensors) for value in results})
        except RunError as failure:
            self._infos.update({value: tensor.info for value, tensor in tensors.items()})
            is_final = failure.kind == "hang"
            limit = failure.limit if isinstance(failure, OverLimit) else "timeout" if is_final else None
            lacks = is_unsupported(str(failure)) or failure.code == "unsupported-value"
            self._stop = self._stop or Stop(node, str(failure), is_final, limit, lacks)
            # The large values died with the worker, or smaller inputs are tried next.
            self._ended = not self.cpu.alive or (limit == "result-size" and self._room < limits.TENSOR_BYTES)

    def _plain_node(self, node: Node, tensors: Tensors, scope: Scope) -> Tensors | None:
        if node in self._recalled:
            return self._recalled[node]
        if (key := _repeat_key(node, tensors)) in self._repeated:
            return dict(zip(node.writes, self._repeated[key], strict=True))
        self._refuse_huge(node, tensors)
        try:
            results = self._run_node(node, tensors)
        except RunError as failure:
            if not self._stand_in or not is_unsupported(str(failure)):
                raise
            scope.update(self._stand_in(node, tensors))
            return None
        self._seconds[node] += self.cpu.worker.run_seconds
        if key and all(result.info.items is not None for result in results.values()):
            self._repeated[key] = list(results.values())
        return results

    def _kept_finite(self, node: Node, tensor: TracedTensor, tensors: Tensors) -> TracedTensor:
        if not self._clip_overflow or tensor.info.type != "float16":
            return tensor
        if not np.isinf(tensor.info.range or 0).any() or divides_by_zero(node, tensors):
            return tensor
        if not all(np.isfinite(tensors[value].info.range or 0).all() for value in node.reads):
            return tensor
        self._was_clipped = True
        return TracedTensor.of(np.asarray(tensor.array.clip(-FLOAT16_MAX, FLOAT16_MAX)))

    def _run_node(self, node: Node, tensors: Tensors) -> Tensors:
        results = run_alone(self.model, self.cpu, node, tensors, keep=True)
        types = {value: self._static[value].type if value in self._static else None for value in results}
        return {
            value: TracedTensor.of_result(result, types[value], self.cpu) for value, result in results.items()
        }

    def _refuse_huge(self, node: Node, tensors: Tensors) -> None:
        inputs = [tensors[value].info if value else None for value in node.inputs]
        shaping = shaping_inputs(node.op)
        plain = [
            info and TensorInfo(info.type, info.shape, info.items if i in shaping else None)
            for i, info in enumerate(inputs)
        ]
        limit = max([self._room, *(byte_size(info.type, info.count or 0) for info in inputs if info)])
        for info in self._infer(node, plain).outputs:
            if (size := byte_size(info.type, max(info.count or 0, 0))) > limit:
                raise OverLimit("result-size", f"its result, {info}, would take {size / 2**30:,.1f} GiB")

    def _control_flow(self, node: Node, tensors: Tensors, scope: Scope) -> Tensors | None:
        arguments = [tensors[value] if value else None for value in node.inputs]
        is_valid = node.bodies.keys() == ({"then_branch", "else_branch"} if node.op == "If" else {"body"})
        if node.op == "If" and is_valid and arguments and arguments[0] and arguments[0].info.count == 1:
            branch = node.bodies["then_branch" if arguments[0].array.item() else "else_branch"]
            if len(branch.outputs) == len(node.outputs):
                outputs = self._graph(branch, scope.new_child())
                return {v: s for v, s in zip(node.outputs, outputs, strict=True) if v} if outputs else None
        stop = self._stop
        can_step = is_valid and node.op != "If" and len(arguments) == len(node.bodies["body"].inputs)
        if node.op == "Loop" and can_step and len(arguments) > 1:
            rounds = self._loops.step_loop(node, arguments, scope)
            if self._stop is stop and rounds is None:
                return run_bounded_loop(node, tensors, self._run_node)
            # The runtime would compute the body in float32, and so hide what an overflow in it does.
            if rounds and not self._clip_overflow and (results := loop_results(node, rounds)):
                return results
        elif node.op == "Scan" and can_step and node.since > 8:
            self._loops.step_scan(node, [tensor for tensor in arguments if tensor], scope)
        return self._run_node(node, tensors) if self._stop is stop and not self._ended else None


def _repeat_key(node: Node, tensors: Tensors) -> object:
    """All that decides the results of a node of shape arithmetic, which each layer repeats. Else None."""
    infos = [tensors[value].info if value else None for value in node.inputs]
    if node.op == "Shape":
        infos = [info and TensorInfo("int64", items=info.shape) for info in infos]
    is_known = all(not info or (info.type in ("bool", "int64") and info.items is not None) for info in infos)
    if not is_known or node.is_random or not (node.schema and node.schema.onnx):
        return None
    return node.op, node.settings, *infos, *map(bool, node.outputs)


def divides_by_zero(node: Node, tensors: Tensors) -> bool:
    """Whether the node gives infinity in any type, which is no overflow."""
    pole = node.input(_POLES[node.op]) if node.op in _POLES else None
    if node.op == "Pow" and (tensors[node.reads[1]].array >= 0).all():
        return False
    return pole is not None and not tensors[pole].array.all()
