"""What the runtime refuses at load on every provider, as far as the file alone shows it.

This is less than onnx.checker refuses, because the runtime is more lenient: it takes unsorted nodes,
stale declared shapes, and inputs that ONNX's newer inference rejects, such as an STFT signal of rank 2.
"""

from collections.abc import Iterator, Mapping

from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.infer import Inference
from dmlcheck.model.tensor_info import TensorInfo, contradicts, type_name

TensorInfos = Mapping[Value, TensorInfo]

# Operators whose shapes every release checks at load, as ONNX does.
_SHAPES_ARE_CHECKED = frozenset(
    "Add And Concat Div Equal Greater GreaterOrEqual Less LessOrEqual MatMul MatMulInteger Max Mean Min Mul "
    "Or Pow Sub Sum Where Xor".split()
)
# ONNX's schemas list these in prose only.
_CHOICES: dict[str, dict[str, tuple[str, ...]]] = {
    "BitShift": {"direction": ("LEFT", "RIGHT")},
    "DepthToSpace": {"mode": ("DCR", "CRD")},
    "Pad": {"mode": ("constant", "reflect", "edge", "wrap")},
    "Resize": {"mode": ("nearest", "linear", "cubic")},
}
_BUILT_IN_DOMAINS = ("ai.onnx", "com.microsoft", "com.ms.", "org.pytorch.aten")  # They need no import.


def model_errors(model: Model) -> Iterator[str]:
    """The faults that belong to no node."""
    proto = model.proto
    if not proto.HasField("ir_version"):
        yield "the model has no ir_version"
    imported = {"", *(entry.domain for entry in proto.opset_import)}
    for domain in sorted({function.domain for function in proto.functions} - imported):
        if not domain.startswith(_BUILT_IN_DOMAINS) and any(n.domain == domain for n in proto.graph.node):
            yield f"the model calls a function of the domain '{domain}', which is not in its opset_import"
    untyped = {info.name for info in proto.graph.input if not info.HasField("type")}
    for value in model.graph.inputs:
        if value.name in untyped and value.initializer is None and value.consumers:
            yield f"input '{value.name}' has no type"
        elif _types_differ(value.stored, value.declared):
            yield _wrong_type(value, value.stored)


def node_errors(model: Model, inference: Inference) -> dict[Node, str]:
    """Each invalid node, with its first fault."""
    infos, errors = inference.infos, {}
    unsure = _shapes_unknown_at_load(model, inference) if inference.shape_errors else set()
    for node in model.nodes:
        error = inference.violations.get(node) or _declaration_error(node, infos)
        if node.bodies:
            error = error or _branch_error(node, infos) or _reused_name(node)
        elif node.op in _CHOICES and node.graph.owner is None:  # A branch may be removed unseen.
            error = error or _unknown_choice(node)
        elif (
            node.op in _SHAPES_ARE_CHECKED
            and node in inference.shape_errors
            and unsure.isdisjoint(node.reads)
        ):
            shapes = " and ".join(str(infos[value]) for value in node.reads[:4])
            error = error or f"inputs {shapes}: {inference.shape_errors[node]}"
        if error:
            errors[node] = error
    return errors


def _types_differ(a: TensorInfo, b: TensorInfo) -> bool:
    return a.type is not None and a.type != b.type and a.is_tensor and b.is_tensor


def _wrong_type(value: Value, real: TensorInfo) -> str:
    return f"'{value.name}' is declared as {type_name(value.declared.type)}, but is {type_name(real.type)}"


def _declaration_error(node: Node, infos: TensorInfos) -> str | None:
    for value in node.writes:
        is_wrong = value.declared.type and _types_differ(value.declared, infos[value])
        if is_wrong and node.schema and node.schema.onnx:
            return _wrong_type(value, infos[value])
    return None


def _branch_error(node: Node, infos: TensorInfos) -> str | None:
    if node.op != "If" or node.bodies.keys() != {"then_branch", "else_branch"}:
        return None
    then, otherwise = (
        [infos[v] for v in node.bodies[name].outputs] for name in ("then_branch", "else_branch")
    )
    if len(then) != len(otherwise):
        return f"then_branch has {len(then)} outputs, but else_branch has {len(otherwise)}"
    for a, b in zip(then, otherwise, strict=True):
        if _types_differ(a, b):
            return f"then_branch gives {type_name(a.type)}, but else_branch gives {type_name(b.type)}"
    return None


def _reused_name(node: Node) -> str | None:
    """Only names that are sure to exist before the node. For others, the runtime's own order decides."""
    taken = {value.name for value in (*node.graph.inputs, *node.reads)}
    for name, body in node.bodies.items():
        for value in (value for inner in body.nodes for value in inner.writes if value.name in taken):
            return f"its {name} writes '{value.name}', which the outer graph already defines"
    return None


def _unknown_choice(node: Node) -> str | None:
    for name, choices in _CHOICES[node.op].items():
        if node.schema and (found := node.attribute(name)) and found not in choices:
            return f"{name} is '{found}', but must be one of {', '.join(choices)}"
    return None


def _shapes_unknown_at_load(model: Model, inference: Inference) -> set[Value]:
    """The values of whose shape we may know more than the runtime does at load."""
    unsure: set[Value] = set()
    for node in model.nodes:
        if (
            node.graph.owner
            or node.bodies
            or not (node.schema and node.schema.onnx)
            or not unsure.isdisjoint(node.reads)
            or (shaping_inputs(node.op) and not all(value.is_constant for value in node.reads[1:]))
            or (node.op in ("ConstantOfShape", "Range") and not all(v.is_constant for v in node.reads))
        ):
            unsure.update(node.writes)
        for value in node.writes:
            if value in inference.undeclared or contradicts(
                value.declared.shape, inference.infos[value].shape
            ):
                unsure.add(value)
    return unsure
