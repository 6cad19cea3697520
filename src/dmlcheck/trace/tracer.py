"""Runs a model on the CPU one node at a time, into its branches and loops, and shows each step."""

import math
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, helper

from dmlcheck import limits
from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.extract import extract_nodes
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer_node import NodeInference
from dmlcheck.model.tensor_info import TensorInfo, byte_size
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.values import TracedTensor

_SMALL, _LARGE = (
    Settings(optimise=False, threads=threads, config={"session.disable_prepacking": "1"})
    for threads in (1, 0)
)
FLOAT16_MAX = float(np.finfo(np.float16).max)
_POLES = {"Div": 1, "Log": 0, "Pow": 0, "Reciprocal": 0}  # Infinite in any type where this input is 0.

Scope = ChainMap[Value, TracedTensor]
Limit = Literal["timeout", "result-size", "loop-rounds"]


class OverLimit(RunError):
    """A node asks for more than dmlcheck allows. The model may be sound."""

    def __init__(self, limit: Limit, text: str) -> None:
        super().__init__("hang" if limit == "loop-rounds" else "run-error", text)
        self.limit: Limit = limit


class Step(NamedTuple):
    node: Node
    tensors: dict[Value, TracedTensor]  # All that it read and wrote. What is put here is what goes on.


class Stop(NamedTuple):
    """The first node that could not be run."""

    node: Node
    cause: str
    is_final: bool  # Other inputs are not worth a try: this took long, and would again.
    limit: Limit | None = None  # Which of our own stopped it, if the model did not fail.


@dataclass
class Trace:
    infos: dict[Value, TensorInfo] = field(default_factory=dict)  # The latest of each value.
    ran: set[Node] = field(default_factory=set)
    outputs: list[TracedTensor] = field(default_factory=list)
    stop: Stop | None = None
    steps: list[Step] | None = None  # All of them, where someone found them small enough to keep.
    long_loops: dict[Node, None] = field(default_factory=dict)  # Those with rounds that we did not see.
    was_clipped: bool = False  # It went on from a finite value after a float16 overflow.


def run_alone(
    model: Model, cpu: Runner, node: Node, tensors: Mapping[Value, TracedTensor], *, keep: bool
) -> dict[Value, Any]:
    """Runs a node on the CPU with everything fed, weights too."""
    is_large = any((tensors[value].info.count or 0) > 2**18 for value in node.reads)
    reads = {value: tensors[value].info for value in node.reads}
    # Without shapes, the runtime's inference cannot refuse what it would run in the model.
    # A few operators need them, though.
    for declared in ({value: TensorInfo(info.type) for value, info in reads.items()}, reads):
        sub_model = extract_nodes(model, [node], defaultdict(TensorInfo, declared).__getitem__)
        try:
            cpu.create(sub_model.pieces, _LARGE if is_large else _SMALL)
            break
        except RunError as failure:
            if declared is reads or failure.kind != "create-error":
                raise
    results = cpu.run({value.name: tensors[value].for_cpu for value in sub_model.inputs}, keep=keep)
    return dict(zip(sub_model.outputs, results, strict=True))


class Tracer:
    def __init__(
        self, model: Model, infos: Mapping[Value, TensorInfo], cpu: Runner, keep_outputs: bool = True
    ) -> None:
        self.model, self.cpu, self._keep_outputs = model, cpu, keep_outputs
        self._static = infos
        self._infer = NodeInference(model.opsets)

    def run(
        self,
        feeds: Mapping[Value, Any],
        observe: Callable[[Step], None],
        skip: Node | None = None,
        *,
        clip_overflow: bool = True,
    ) -> Trace:
        """A node that fails only holds up those that need its results. `skip` is one that is known to.

        After a float16 overflow it goes on from the largest finite value, since the CPU itself would not
        overflow. Without `clip_overflow` it goes on from infinity, as a GPU does.
        """
        self._skip, self._clip_overflow = skip, clip_overflow
        self._trace, self._observe, self._rounds = Trace(), observe, Counter[Node]()
        self._ended = False
        inputs = {value: TracedTensor.of(data, value.declared.type) for value, data in feeds.items()}
        outputs = self._graph(self.model.graph, ChainMap(inputs))
        if outputs and not self._ended:  # Out of the worker, which a later trace may crash.
            self._trace.outputs = [TracedTensor.of(tensor.data, tensor.info.type) for tensor in outputs]
        return self._trace

    def _graph(self, graph: Graph, scope: Scope) -> list[TracedTensor] | None:
        kept = set(graph.outputs if graph.owner or self._keep_outputs else ())
        last_reader = {value: node for node in graph.nodes for value in node.writes + node.reads}
        self._trace.infos.update({value: tensor.info for value, tensor in scope.maps[0].items()})
        for node in graph.nodes:
            tensors = self._gather(node.reads, scope)
            if tensors is not None and node.writes and node is not self._skip and not self._ended:
                self._step(node, tensors, scope)
            for value in node.reads + node.writes:
                if last_reader[value] is node and value not in kept:
                    scope.maps[0].pop(value, None)
        outputs = self._gather(graph.outputs, scope)
        return None if outputs is None else [outputs[value] for value in graph.outputs]

    def _gather(self, values: list[Value], scope: Scope) -> dict[Value, TracedTensor] | None:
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

    def _step(self, node: Node, tensors: dict[Value, TracedTensor], scope: Scope) -> None:
        try:
            results = self._control_flow(node, tensors, scope) if node.bodies else self._plain(node, tensors)
            if results is None:
                return
            tensors.update(results)
            self._trace.ran.add(node)
            self._trace.infos.update({value: tensor.info for value, tensor in tensors.items()})
            self._observe(Step(node, tensors))
            scope.update({value: self._kept_finite(node, tensors[value], tensors) for value in results})
        except RunError as failure:
            self._trace.infos.update({value: tensor.info for value, tensor in tensors.items()})
            is_final = failure.kind == "hang"
            limit = failure.limit if isinstance(failure, OverLimit) else "timeout" if is_final else None
            self._trace.stop = self._trace.stop or Stop(node, str(failure), is_final, limit)
            self._ended = not self.cpu.alive  # The large values died with the worker.

    def _kept_finite(
        self, node: Node, tensor: TracedTensor, tensors: Mapping[Value, TracedTensor]
    ) -> TracedTensor:
        if not self._clip_overflow or tensor.info.type != "float16":
            return tensor
        if not np.isinf(tensor.info.range or 0).any() or divides_by_zero(node, tensors):
            return tensor
        if not all(np.isfinite(tensors[value].info.range or 0).all() for value in node.reads):
            return tensor
        self._trace.was_clipped = True
        return TracedTensor.of(np.asarray(tensor.array.clip(-FLOAT16_MAX, FLOAT16_MAX)))

    def _plain(self, node: Node, tensors: dict[Value, TracedTensor]) -> dict[Value, TracedTensor]:
        if not node.bodies:
            self._refuse_huge(node, tensors)
        results = run_alone(self.model, self.cpu, node, tensors, keep=True)
        types = {value: self._static[value].type if value in self._static else None for value in results}
        return {
            value: TracedTensor.of_result(result, types[value], self.cpu) for value, result in results.items()
        }

    def _refuse_huge(self, node: Node, tensors: dict[Value, TracedTensor]) -> None:
        inputs = [tensors[value].info if value else None for value in node.inputs]
        shaping = shaping_inputs(node.op)
        plain = [
            info and TensorInfo(info.type, info.shape, info.items if i in shaping else None)
            for i, info in enumerate(inputs)
        ]
        limit = max(
            [limits.TENSOR_BYTES, *(byte_size(info.type, info.count or 0) for info in inputs if info)]
        )
        for info in self._infer(node, plain).outputs:
            if (size := byte_size(info.type, max(info.count or 0, 0))) > limit:
                raise OverLimit("result-size", f"its result, {info}, would take {size / 2**30:,.1f} GiB")

    def _control_flow(
        self, node: Node, tensors: dict[Value, TracedTensor], scope: Scope
    ) -> dict[Value, TracedTensor] | None:
        arguments = [tensors[value] if value else None for value in node.inputs]
        is_valid = node.bodies.keys() == ({"then_branch", "else_branch"} if node.op == "If" else {"body"})
        if node.op == "If" and is_valid and arguments and arguments[0] and arguments[0].info.count == 1:
            branch = node.bodies["then_branch" if arguments[0].array.item() else "else_branch"]
            if len(branch.outputs) == len(node.outputs):
                outputs = self._graph(branch, scope.new_child())
                return {v: s for v, s in zip(node.outputs, outputs, strict=True) if v} if outputs else None
        stop = self._trace.stop
        if node.op == "Loop" and is_valid and len(arguments) == len(node.bodies["body"].inputs) > 1:
            rounds = self._step_loop(node, arguments, scope)
            if self._trace.stop is stop and rounds is None:
                return self._bounded_loop(node, tensors)
            # The runtime would compute the body in float32, and so hide what an overflow in it does.
            if rounds and not self._clip_overflow and (results := _loop_results(node, rounds)):
                return results
        elif (
            node.op == "Scan"
            and is_valid
            and node.since > 8
            and len(arguments) == len(node.bodies["body"].inputs)
        ):
            self._step_scan(node, [tensor for tensor in arguments if tensor], scope)
        return self._plain(node, tensors) if self._trace.stop is stop and not self._ended else None

    def _round(
        self, node: Node, inputs: Sequence[TracedTensor | None], scope: Scope
    ) -> list[TracedTensor] | None:
        self._rounds[node] += 1
        body = node.bodies["body"]
        bound = {value: tensor for value, tensor in zip(body.inputs, inputs, strict=False) if tensor}
        if self._rounds[node] > limits.STEPPED_ROUNDS:
            self._trace.long_loops[node] = None
            return None
        return self._graph(body, scope.new_child(bound))

    def _step_loop(
        self, node: Node, arguments: list[TracedTensor | None], scope: Scope
    ) -> list[list[TracedTensor]] | None:
        """Each round's outputs, if we saw the loop end. A malformed one is left to the runtime."""
        trips, go_on, *carried = arguments
        counter, condition = (_scalar_shape(value) for value in node.bodies["body"].inputs[:2])
        index, rounds = 0, []
        while index < _number(trips, "int64", math.inf) and _number(go_on, "bool", True):
            own = (
                TracedTensor.of(np.full(counter, index, np.int64)),
                TracedTensor.of(np.full(condition, True)),
            )
            if not (outputs := self._round(node, [*own, *carried], scope)):
                return None
            go_on, carried, index = outputs[0], list(outputs[1 : len(carried) + 1]), index + 1
            rounds.append(outputs[1:])
        return rounds

    def _step_scan(self, node: Node, arguments: list[TracedTensor], scope: Scope) -> None:
        """A malformed one is left to the runtime."""
        count = node.attribute("num_scan_inputs", 0)
        if not 0 < count <= len(arguments):
            return
        axes, backwards = (
            node.attribute(f"scan_input_{name}") or [0] * count for name in ("axes", "directions")
        )
        scanned = list(zip(arguments[len(arguments) - count :], axes, backwards, strict=False))
        shapes = [(tensor.info.sizes or (), axis) for tensor, axis, _ in scanned]
        state = arguments[: len(arguments) - count]
        for index in range(
            min(shape[axis] if -len(shape) <= axis < len(shape) else 0 for shape, axis in shapes)
        ):
            rows = [
                TracedTensor.of(np.asarray(s.array.take(~index if back else index, axis)))
                for s, axis, back in scanned
            ]
            if not (outputs := self._round(node, state + rows, scope)):
                return
            state = outputs[: len(state)]

    def _bounded_loop(self, node: Node, tensors: dict[Value, TracedTensor]) -> dict[Value, TracedTensor]:
        """Runs a copy of the loop that stops at the limit, and counts its rounds."""
        trips, rounds = Value("dmlcheck.trips", node.graph), Value("dmlcheck.rounds", node.graph)
        asked = tensors[node.inputs[0]] if node.inputs[0] else None
        if _number(asked, "int64", math.inf) <= limits.LOOP_ITERATIONS:
            return self._plain(node, tensors)
        proto = NodeProto()
        proto.CopyFrom(node.proto)
        proto.input[0] = trips.name
        proto.output.append(rounds.name)
        body = next(attribute.g for attribute in proto.attribute if attribute.name == "body")
        body.node.append(helper.make_node("Identity", [body.input[0].name], ["dmlcheck.round"]))
        body.output.append(helper.make_tensor_value_info("dmlcheck.round", TensorProto.INT64, None))
        copy = replace(node, proto=proto)
        copy.wire((trips, *node.inputs[1:]), (*node.outputs, rounds), node.captures)
        results = self._plain(copy, {**tensors, trips: TracedTensor.of(np.array(limits.LOOP_ITERATIONS + 1))})
        if (results.pop(rounds).info.count or 0) > limits.LOOP_ITERATIONS:
            raise OverLimit("loop-rounds", f"the loop did not end within {limits.LOOP_ITERATIONS:,} rounds")
        return results


def _number(tensor: TracedTensor | None, type_: str, default: float) -> float:
    """A loop's trip count or condition. Anything but one number of that type is taken as 0."""
    if tensor is None:
        return default
    return tensor.array.item() if (tensor.info.type, tensor.info.count) == (type_, 1) else 0


def _scalar_shape(value: Value) -> tuple[int, ...]:
    """The runtime gives a loop's counter and condition the rank that the body declares."""
    return (1,) if value.declared.shape else ()


def _loop_results(node: Node, rounds: list[list[TracedTensor]]) -> dict[Value, TracedTensor]:
    """The last round's carried values, then the others stacked. Empty if they do not fit together."""
    carried = len(node.inputs) - 2
    columns = list(zip(*rounds, strict=True))[carried:]
    if len(rounds[-1]) != len(node.outputs) or any(len({s.info.shape for s in c}) > 1 for c in columns):
        return {}
    results = rounds[-1][:carried] + [
        TracedTensor.of(np.stack([s.array for s in column])) for column in columns
    ]
    return {value: tensor for value, tensor in zip(node.outputs, results, strict=True) if value}


def divides_by_zero(node: Node, tensors: Mapping[Value, TracedTensor]) -> bool:
    """Whether the node gives infinity in any type, which is no overflow."""
    pole = node.input(_POLES[node.op]) if node.op in _POLES else None
    if node.op == "Pow" and (tensors[node.reads[1]].array >= 0).all():
        return False
    return pole is not None and not tensors[pole].array.all()


Step.samples = property(lambda self: self.tensors)  # OLD
