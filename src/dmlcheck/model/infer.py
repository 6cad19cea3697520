"""Type and shape inference for every value of a model.

We go node by node, not through onnx.shape_inference.infer_shapes, to keep apart what the graph
implies from what it merely declares, and to follow shape arithmetic as the runtime's folding does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer_node import Inputs, NodeInference
from dmlcheck.model.tensor_info import UNKNOWN, TensorInfo, merge, union, with_named_dims


@dataclass(eq=False, repr=False)
class Inference:
    """The result of type and shape inference for a whole model."""

    infos: dict[Value, TensorInfo] = field(default_factory=dict)
    # What was inferred of a value before its declaration fixed more of its shape.
    undeclared: dict[Value, TensorInfo] = field(default_factory=dict)
    violations: dict[Node, str] = field(default_factory=dict)  # Of the nodes' schemas.
    shape_errors: dict[Node, str] = field(default_factory=dict)


def input_info(value: Value) -> TensorInfo:
    """A model input as declared, with a name for each dynamic dimension, so that it can be followed."""
    return with_named_dims(value.declared, value.name)


def infer(
    model: Model,
    given: Mapping[Value, TensorInfo] | None = None,
    declared: Mapping[Value, TensorInfo] | None = None,
) -> Inference:
    """`given` replaces what the model's inputs declare, and `declared` what other values do."""
    walker = _Walker(model, declared or {})
    walker.graph(model.graph, [(given or {}).get(value) or input_info(value) for value in model.graph.inputs])
    return walker.result


class _Walker:
    """Infers the nodes of a graph and of its subgraphs, in order."""

    def __init__(self, model: Model, declared: Mapping[Value, TensorInfo]) -> None:
        self._declared = declared
        self.result = Inference()
        self._infer_node = NodeInference(model.opsets)

    def graph(self, graph: Graph, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
        infos = self.result.infos
        for value in graph.initializers:
            infos[value] = value.stored
        for index, value in enumerate(graph.inputs):
            self._record(value, inputs[index] if index < len(inputs) else UNKNOWN)
        for node in graph.nodes:
            known = [infos[value] if value else None for value in node.inputs]
            if node.bodies:
                outputs: Sequence[TensorInfo] = [
                    *self._control_flow(node, known),
                    *[UNKNOWN] * len(node.outputs),
                ]
            else:
                outputs, violation, shape_error = self._infer_node(node, known)
                if violation:
                    self.result.violations[node] = violation
                if shape_error:
                    self.result.shape_errors[node] = shape_error
            for index, output in enumerate(node.outputs):
                if output:
                    self._record(output, outputs[index])
        return [infos[value] for value in graph.outputs]

    def _record(self, value: Value, info: TensorInfo) -> None:
        declared = self._declared.get(value, value.declared)
        merged = self.result.infos[value] = info if declared is UNKNOWN else merge(info, declared)
        if merged is not info and merged.shape != info.shape:
            self.result.undeclared[value] = info

    def _control_flow(self, node: Node, inputs: Inputs) -> Sequence[TensorInfo]:
        known = [info or UNKNOWN for info in inputs]
        if node.op == "If" and known and node.bodies.keys() == {"then_branch", "else_branch"}:
            then, otherwise = (self.graph(node.bodies[name], []) for name in ("then_branch", "else_branch"))
            if known[0].numbers:
                return then if known[0].numbers[0] else otherwise
            return [union(a, b) for a, b in zip(then, otherwise, strict=False)]
        if node.op == "Loop" and node.bodies.keys() == {"body"}:
            carried = [TensorInfo(info.type) for info in known[2:]]  # Their shapes may change on each round.
            results = self.graph(node.bodies["body"], [TensorInfo("int64"), TensorInfo("bool"), *carried])[1:]
            return carried + [_stacked(info, 0) for info in results[len(carried) :]]
        if node.op == "Scan" and node.since > 8 and node.bodies.keys() == {"body"}:
            states = len(known) - node.attribute("num_scan_inputs", 0)
            axes = node.attribute("scan_input_axes") or [0] * len(known)
            rows = [_row(info, axis) for info, axis in zip(known[states:], axes, strict=False)]
            carried = [TensorInfo(info.type, info.shape) for info in known[:states]]
            results = self.graph(node.bodies["body"], carried + rows)[states:]
            axes = node.attribute("scan_output_axes") or [0] * len(results)
            return carried + [_stacked(info, axis) for info, axis in zip(results, axes, strict=False)]
        for body in node.bodies.values():
            self.graph(body, [])
        return []


def _row(info: TensorInfo, axis: int) -> TensorInfo:
    if not info.shape:
        return TensorInfo(info.type)
    return TensorInfo(
        info.type, tuple(dim for i, dim in enumerate(info.shape) if i != axis % len(info.shape))
    )


def _stacked(info: TensorInfo, axis: int) -> TensorInfo:
    if info.shape is None:
        return TensorInfo(info.type)
    axis %= len(info.shape) + 1
    return TensorInfo(info.type, (*info.shape[:axis], None, *info.shape[axis:]))
