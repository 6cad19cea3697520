"""Runs Loop and Scan nodes one iteration at a time, so that the trace sees the nodes in their bodies."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from onnx import NodeProto, TensorProto, helper

from dmlcheck import limits
from dmlcheck.model.graph import Graph, Node, Value
from dmlcheck.runtime.runner import OverLimit
from dmlcheck.trace.values import Scope, Tensors, TracedTensor


class LoopStepper:
    """Feeds the bodies of loops to `run_graph`, and counts the iterations of each loop."""

    def __init__(self, run_graph: Callable[[Graph, Scope], list[TracedTensor] | None]) -> None:
        self._graph, self._rounds = run_graph, Counter[Node]()
        self.long_loops: dict[Node, None] = {}

    def _round(
        self, node: Node, inputs: Sequence[TracedTensor | None], scope: Scope
    ) -> list[TracedTensor] | None:
        self._rounds[node] += 1
        body = node.bodies["body"]
        bound = {value: tensor for value, tensor in zip(body.inputs, inputs, strict=False) if tensor}
        if self._rounds[node] > limits.STEPPED_ROUNDS:
            self.long_loops[node] = None
            return None
        return self._graph(body, scope.new_child(bound))

    def step_loop(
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

    def step_scan(self, node: Node, arguments: list[TracedTensor], scope: Scope) -> None:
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


def run_bounded_loop(node: Node, tensors: Tensors, run_node: Callable[[Node, Tensors], Tensors]) -> Tensors:
    """Runs a copy of the loop that stops at the limit, and counts its rounds."""
    trips, rounds = Value("dmlcheck.trips", node.graph), Value("dmlcheck.rounds", node.graph)
    asked = tensors[node.inputs[0]] if node.inputs[0] else None
    if _number(asked, "int64", math.inf) <= limits.LOOP_ITERATIONS:
        return run_node(node, tensors)
    proto = NodeProto()
    proto.CopyFrom(node.proto)
    proto.input[0] = trips.name
    proto.output.append(rounds.name)
    body = next(attribute.g for attribute in proto.attribute if attribute.name == "body")
    body.node.append(helper.make_node("Identity", [body.input[0].name], ["dmlcheck.round"]))
    body.output.append(helper.make_tensor_value_info("dmlcheck.round", TensorProto.INT64, None))
    copy = replace(node, proto=proto)
    copy.wire((trips, *node.inputs[1:]), (*node.outputs, rounds), node.captures)
    results = run_node(copy, {**tensors, trips: TracedTensor.of(np.array(limits.LOOP_ITERATIONS + 1))})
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


def loop_results(node: Node, rounds: list[list[TracedTensor]]) -> Tensors:
    """The last round's carried values, then the others stacked. Empty if they do not fit together."""
    carried = len(node.inputs) - 2
    columns = list(zip(*rounds, strict=True))[carried:]
    if len(rounds[-1]) != len(node.outputs) or any(len({s.info.shape for s in c}) > 1 for c in columns):
        return {}
    results = rounds[-1][:carried] + [
        TracedTensor.of(np.stack([s.array for s in column])) for column in columns
    ]
    return {value: tensor for value, tensor in zip(node.outputs, results, strict=True) if value}
