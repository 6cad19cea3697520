"""Facts for every value of a model, without running it.

We go node by node, not through onnx.shape_inference.infer_shapes, to keep apart what the graph
implies from what it merely declares, and to follow shape arithmetic as the runtime's folding does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer_node import Inputs, NodeInference
from dmlcheck.model.tensor_info import UNKNOWN, Fact, merge, union, with_named_dims


@dataclass
class Inference:
    facts: dict[Value, Fact] = field(default_factory=dict)
    # What was inferred of a value before its declaration fixed more of its shape.
    undeclared: dict[Value, Fact] = field(default_factory=dict)
    violations: dict[Node, str] = field(default_factory=dict)  # Of the nodes' schemas.
    shape_errors: dict[Node, str] = field(default_factory=dict)


def input_fact(value: Value) -> Fact:
    """A model input as declared, with a name for each free size, so that it can be followed."""
    return with_named_dims(value.declared, value.name)


def infer(
    model: Model, given: Mapping[Value, Fact] | None = None, declared: Mapping[Value, Fact] | None = None
) -> Inference:
    """`given` replaces what the model's inputs declare, and `declared` what other values do."""
    walker = _Walker(model, declared or {})
    walker.graph(model.graph, [(given or {}).get(value) or input_fact(value) for value in model.graph.inputs])
    return walker.result


class _Walker:
    def __init__(self, model: Model, declared: Mapping[Value, Fact]) -> None:
        self._declared = declared
        self.result = Inference()
        self._infer_node = NodeInference(model.opsets)

    def graph(self, graph: Graph, inputs: Sequence[Fact]) -> list[Fact]:
        facts = self.result.facts
        for value in graph.initializers:
            facts[value] = value.stored
        for index, value in enumerate(graph.inputs):
            self._record(value, inputs[index] if index < len(inputs) else UNKNOWN)
        for node in graph.nodes:
            known = [facts[value] if value else None for value in node.inputs]
            if node.bodies:
                outputs: Sequence[Fact] = [*self._control_flow(node, known), *[UNKNOWN] * len(node.outputs)]
            else:
                outputs, violation, shape_error = self._infer_node(node, known)
                if violation:
                    self.result.violations[node] = violation
                if shape_error:
                    self.result.shape_errors[node] = shape_error
            for output, fact in zip(node.outputs, outputs, strict=False):
                if output:
                    self._record(output, fact)
        return [facts[value] for value in graph.outputs]

    def _record(self, value: Value, fact: Fact) -> None:
        declared = self._declared.get(value, value.declared)
        merged = self.result.facts[value] = fact if declared is UNKNOWN else merge(fact, declared)
        if merged is not fact and merged.shape != fact.shape:
            self.result.undeclared[value] = fact

    def _control_flow(self, node: Node, inputs: Inputs) -> Sequence[Fact]:
        known = [fact or UNKNOWN for fact in inputs]
        if node.op == "If" and known and node.bodies.keys() == {"then_branch", "else_branch"}:
            then, otherwise = (self.graph(node.bodies[name], []) for name in ("then_branch", "else_branch"))
            if known[0].numbers:
                return then if known[0].numbers[0] else otherwise
            return [union(a, b) for a, b in zip(then, otherwise, strict=False)]
        if node.op == "Loop" and node.bodies.keys() == {"body"}:
            carried = [Fact(fact.type) for fact in known[2:]]  # Their shapes may change on each round.
            results = self.graph(node.bodies["body"], [Fact("int64"), Fact("bool"), *carried])[1:]
            return carried + [_stacked(fact, 0) for fact in results[len(carried) :]]
        if node.op == "Scan" and node.since > 8 and node.bodies.keys() == {"body"}:
            states = len(known) - node.attribute("num_scan_inputs", 0)
            axes = node.attribute("scan_input_axes") or [0] * len(known)
            rows = [_row(fact, axis) for fact, axis in zip(known[states:], axes, strict=False)]
            carried = [Fact(fact.type, fact.shape) for fact in known[:states]]
            results = self.graph(node.bodies["body"], carried + rows)[states:]
            axes = node.attribute("scan_output_axes") or [0] * len(results)
            return carried + [_stacked(fact, axis) for fact, axis in zip(results, axes, strict=False)]
        for body in node.bodies.values():
            self.graph(body, [])
        return []


def _row(fact: Fact, axis: int) -> Fact:
    if not fact.shape:
        return Fact(fact.type)
    return Fact(fact.type, tuple(dim for i, dim in enumerate(fact.shape) if i != axis % len(fact.shape)))


def _stacked(fact: Fact, axis: int) -> Fact:
    if fact.shape is None:
        return Fact(fact.type)
    axis %= len(fact.shape) + 1
    return Fact(fact.type, (*fact.shape[:axis], None, *fact.shape[axis:]))
