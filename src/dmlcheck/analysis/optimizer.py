"""What the runtime's basic optimizations do to a graph before any provider sees it."""

import math
from dataclasses import dataclass, field

from dmlcheck.analysis.lookup import cpu_has_kernel
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.analysis.releases import Release
from dmlcheck.model.graph import Graph, Model, Node, Value

NEVER_TAKEN = "in a branch that is never taken"

_INT64_MAX = 2**63 - 1
_NEUTRAL_OPERANDS = {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1}
_MAY_DO_NOTHING = frozenset((*_NEUTRAL_OPERANDS, "Cast", "Dropout", "Expand", "Identity", "Slice"))


@dataclass(eq=False, repr=False)
class Optimizations:
    """The nodes that the runtime folds, removes or fuses at load time."""

    removed: dict[Node, str] = field(default_factory=dict)  # With the reason.
    constants: set[Value] = field(default_factory=set)  # Initializers, and what is folded into them.
    aliases: dict[Value, Value] = field(default_factory=dict)  # Output -> input, of nodes that do nothing.
    gelu: set[Node] = field(default_factory=set)  # Fused into an ai.onnx Gelu that only the CPU has.

    def source(self, value: Value) -> Value:
        return self.aliases.get(value, value)


def predict_optimizations(model: Model, infos: TensorInfos, release: Release) -> Optimizations:
    result = Optimizations()
    _visit(model.graph, infos, release, result)
    if release.version >= (1, 20) and model.opsets.get("", 0) >= 20:
        for node in model.nodes:
            if node.op == "Erf" and node not in result.removed:
                result.gelu.update(_gelu_around(node, infos))
    return result


def _visit(graph: Graph, infos: TensorInfos, release: Release, result: Optimizations) -> None:
    result.constants.update(value for value in graph.initializers if value.is_constant)
    for node in graph.nodes:
        if node.bodies:
            _control_flow(node, infos, release, result)
        elif _folds(node, infos, release, result.constants):
            result.removed[node] = "constant: computed once, on the CPU"
            result.constants.update(node.writes)
        elif (
            node.op in _MAY_DO_NOTHING
            and (source := _passed_on(node, infos, result.constants))
            and _removable(node, source)
        ):
            result.removed[node] = "removed: it changes nothing"
            result.aliases[node.writes[0]] = result.source(source)


def _control_flow(node: Node, infos: TensorInfos, release: Release, result: Optimizations) -> None:
    condition = node.input(0)
    known = infos[condition].numbers if node.op == "If" and condition in result.constants else None
    if known:
        result.removed[node] = "its condition is constant"
    for name, body in node.bodies.items():
        if known and (name == "then_branch") != bool(known[0]):
            result.removed.update(dict.fromkeys(body.walk(), NEVER_TAKEN))
        else:
            _visit(body, infos, release, result)


def _folds(node: Node, infos: TensorInfos, release: Release, constants: set[Value]) -> bool:
    if node.op == "Shape" and node.reads and infos[node.reads[0]].sizes is not None:
        return True
    if not node.schema or not constants.issuperset(node.reads):
        return False
    # DequantizeLinear is kept, so that it can be fused into a quantized operator.
    if node.is_random or node.op == "Dropout" or node.op_type == "DequantizeLinear":
        return False
    return all(infos[value].is_tensor for value in node.writes) and cpu_has_kernel(node, infos, release)


def _passed_on(node: Node, infos: TensorInfos, constants: set[Value]) -> Value | None:
    """The input that the node hands on unchanged, if that is all it does."""
    source, other, output = node.input(0), node.input(1), node.output(0)
    if not source or not output:
        return None
    if node.op not in _NEUTRAL_OPERANDS or not other:
        return source if _does_nothing(node, source, output, infos) else None
    if source in constants and node.op in ("Add", "Mul"):
        source, other = other, source
    shape, operand = infos[source].shape, infos[other]
    is_neutral = other in constants and operand.numbers == (_NEUTRAL_OPERANDS[node.op],)
    return source if is_neutral and shape is not None and len(operand.shape or ()) <= len(shape) else None


def _does_nothing(node: Node, source: Value, output: Value, infos: TensorInfos) -> bool:
    if node.op == "Dropout":
        return not any(mask.consumers or mask.is_output for mask in node.writes[1:])
    if node.op == "Cast":
        return infos[source].type is not None and infos[source].type == infos[output].type
    if node.op == "Expand" and node.reads[-1].is_constant:
        return infos[source].sizes is not None and infos[source].sizes == infos[output].sizes
    if node.op == "Slice" and node.since >= 10 and all(value.is_constant for value in node.reads[1:]):
        starts, ends, _, steps = (value and infos[value].items for value in map(node.input, range(1, 5)))
        return set(starts or ()) == {0} and set(ends or ()) == {_INT64_MAX} and set(steps or (1,)) == {1}
    return node.op == "Identity"


def _removable(node: Node, source: Value) -> bool:
    """A graph output keeps its node, unless the node before an Identity can write that output itself."""
    own = source.producer is not None and source.graph is node.graph
    if not node.writes[0].is_output:
        return own or len(node.inputs) == 1  # CanRemoveNode wants an edge from a node, or a single input.
    return node.op == "Identity" and own and source.sole_consumer is node and not node.writes[0].consumers


def _gelu_around(erf: Node, infos: TensorInfos) -> list[Node]:
    """The nodes of x * 0.5 * (1 + erf(x / sqrt(2))), in either order of the products, for float32."""

    def after(node: Node | None, op: str) -> Node | None:
        reader = node.writes[0].sole_consumer if node and node.writes else None
        return reader if reader and reader.op == op else None

    def has(node: Node, number: float) -> bool:
        scalars = (infos[value].numbers for value in node.reads if infos[value].count == 1)
        return any(scalar and math.isclose(scalar[0], number, rel_tol=1e-5) for scalar in scalars)

    div, add = erf.reads[0].producer if erf.reads else None, after(erf, "Add")
    mul = after(add, "Mul")
    if not (div and add and mul and div.op == "Div" and after(div, "Erf") and has(div, math.sqrt(2))):
        return []
    root = div.reads[0]
    halves = (
        [after(mul, "Mul")] if root in mul.reads else [v.producer for v in mul.reads if v.producer != add]
    )
    half = halves[0] if halves else None
    if not (half and half.op == "Mul" and has(half, 0.5) and has(add, 1) and root in mul.reads + half.reads):
        return []
    # float16 Gelu has no CPU kernel, so it is expanded again, and comes back to DirectML.
    return [div, erf, add, mul, half] if infos[root].type == "float" else []
