"""Tensors that are empty, too large, or not of the shape that the model declares."""

from collections.abc import Iterator
from itertools import zip_longest

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.dependence import DATA, NOTHING
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import Dim, Shape, byte_size, contradicts, shape_text
from dmlcheck.rules.context import NodeContext, Undecided
from dmlcheck.rules.rule import ISSUES, PROVIDER, Example, Hit, model_rule, node_rule

_EXECUTION = f"{PROVIDER}/ExecutionProvider.cpp"
_HANDLE_EMPTY = frozenset(
    "Concat ConcatFromSequence EyeLike If NonZero Scatter ScatterElements Shape Size".split()
)
# Inputs that may be empty: one that is never read, and the past of a decoder's first step.
_MAY_BE_EMPTY = {
    "CastLike": (1,),
    "com.microsoft::GroupQueryAttention": (3, 4),
    "com.microsoft::MultiHeadAttention": (6, 7),
}


@node_rule(
    slug="declared-shape",
    message="the declared shape of a tensor differs from its actual shape, and DirectML rejects that",
    why="Exporters often write the sizes of their example input into an output or value_info, although the "
    "input is dynamic. The CPU only logs a warning. DirectML rejects the node that produces the tensor. If "
    "onnxruntime can see the conflict at load time, it ignores the declaration, and the model works.",
    advice="declare the dimension as dynamic, or remove the declaration",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{ISSUES}/6075",
    example=Example(
        13, "(float[n,3] x) => (float[1,3] y) { y = Neg(x) }", {"[1,3]": "[n,3]"}, options={"dims": {"n": 2}}
    ),
)
def declared_shape(ctx: NodeContext) -> Hit | None:
    analysis, assumed = ctx.analysis, ctx.analysis.assumed
    if ctx.node.bodies or not assumed.undeclared:
        return None
    if ctx.infos is assumed.infos and ctx.node not in analysis.declared_writers:
        return None
    written = {output: _written_as(analysis, output) for output in ctx.node.writes}
    for output, value in written.items():
        real = ctx.infos[output].shape
        if not contradicts(assumed.infos[value].shape, real):
            if not ctx.is_traced and (hit := _fixed_dynamic_dim(analysis, value)):
                return hit
            continue
        stale = [v for v in ctx.node.reads if contradicts(assumed.infos[v].shape, ctx.infos[v].shape)]
        is_own = contradicts(value.declared.shape, real) and (value in assumed.undeclared or stale)
        # A value without a declaration of its own only counts where the fault first reaches DirectML.
        if is_own or (stale and not any(analysis.on_directml(v.producer) for v in stale)):
            return _contradiction(ctx, value, real or ())
    if not ctx.is_traced and any(_is_unconfirmed(analysis, value) for value in written.values()):
        raise Undecided
    return None


def _is_unconfirmed(analysis: Analysis, value: Value) -> bool:
    """Whether a size is declared that inference cannot follow from the inputs, as after a Conv."""
    if not any(isinstance(size, int) and found is None for size, found in _declared_dims(analysis, value)):
        return False
    depends_on = analysis.dependence.shape[value]
    return bool(depends_on & DATA or (depends_on and analysis.dynamic_dims))


def _declared_dims(analysis: Analysis, value: Value) -> Iterator[tuple[Dim, Dim]]:
    """Each dimension as declared and as inferred, if the declaration adds to what was inferred."""
    if inferred := analysis.assumed.undeclared.get(value):
        yield from zip_longest(analysis.assumed.infos[value].shape or (), inferred.shape or ())


def _written_as(analysis: Analysis, value: Value) -> Value:
    """Once an Identity before a graph output is removed, the node before it writes that output."""
    reader = value.sole_consumer
    if not reader or reader.op != "Identity" or reader not in analysis.optimizations.removed:
        return value
    output = reader.writes[0]
    return output if output.is_output and output in analysis.assumed.undeclared else value


def _mismatch(value: Value, expected: Shape, actual: Shape) -> str:
    wanted, found = shape_text(expected), shape_text(actual)
    return f"onnxruntime expects shape {wanted} for '{value.name}', but its actual shape is {found}"


def _contradiction(ctx: NodeContext, value: Value, real: Shape) -> Hit:
    analysis = ctx.analysis
    assumed, inferred = analysis.assumed.infos[value].shape or (), analysis.assumed.undeclared.get(value)
    detail = _mismatch(value, assumed, real)
    if not contradicts(assumed, analysis.infos[value].shape):
        ctx.rests_on |= analysis.dependence.shape[value]
    if analysis.dependence.shape[value] == NOTHING or (inferred and inferred.shape is None):
        return Hit(detail, caveat="onnxruntime may infer the actual shape, and ignore the declaration")
    return Hit(detail)


def _fixed_dynamic_dim(analysis: Analysis, value: Value) -> Hit | None:
    for size, name in _declared_dims(analysis, value):
        if name in analysis.dynamic_dims and isinstance(size, int):
            declared, inferred = zip(*_declared_dims(analysis, value), strict=True)
            return Hit(_mismatch(value, declared, inferred), caveat=f"this works only while {name} is {size}")
    return None


@node_rule(
    slug="empty-tensor",
    message="DirectML skips a node that has an empty tensor, and does not write its outputs",
    why="DirectML has no empty tensors, so the execution provider does not run the node. The result is wrong "
    "if an output has elements. Examples are a reduction over an empty axis, MatMul with an inner size of 0, "
    "Pad of an empty tensor, Split with an empty part, and ScatterND without indices.",
    advice="make sure that the tensor is never empty, or skip the node with If",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=_EXECUTION,
    only_with=lambda info: 0 in (info.shape or ()),
    by_value=True,
    example=Example(
        13,
        "(float[2,0] x) => (y) <int64[4] pads={0,1,0,1}, float fill={7}> { y = Pad(x, pads, fill) }",
        {"[2,0]": "[2,1]"},
    ),
)
def empty_tensor(ctx: NodeContext) -> str | None:
    node = ctx.node
    empty = [operand for operand in ctx.gpu_inputs + ctx.outputs if 0 in (operand.info.shape or ())]
    if not empty or node.op in _HANDLE_EMPTY or node.op.startswith(("Sequence", "Optional")):
        return None
    harmless = [node.input(index) for index in _MAY_BE_EMPTY.get(node.op, ())]
    empty = [operand for operand in empty if operand.value not in harmless]
    if (
        empty
        and not _is_overwritten(node)
        and any(0 not in output.shape and 0 not in output.sizes for output in ctx.outputs)
    ):
        return f"'{empty[0].value.name}' is {empty[0]}"
    return None


def _is_overwritten(node: Node) -> bool:
    """As in y[mask] = a; y[~mask] = b. If the first picks nothing, the second writes every element."""
    if node.op != "ScatterND" or node.writes[0].is_output or not (mask := _mask_of(node)):
        return False
    readers = [reader for reader in node.writes[0].consumers if reader.op not in ("Shape", "Size")]
    others = [_mask_of(r) if r.op == "ScatterND" and r.reads[0] is node.writes[0] else None for r in readers]
    return all(other and (_before(mask, "Not") is other or _before(other, "Not") is mask) for other in others)


def _mask_of(scatter: Node) -> Value | None:
    """The mask whose true elements a ScatterND writes, as PyTorch exports an assignment."""
    mask = _before(_before(scatter.input(1), "Transpose"), "NonZero")
    while source := _before(mask, "Expand") or _before(mask, "Identity"):
        mask = source
    return mask


def _before(value: Value | None, op: str) -> Value | None:
    return value.producer.input(0) if value and value.producer and value.producer.op == op else None


@model_rule(
    slug="empty-output",
    message="if one output is empty, DirectML does not copy the other outputs back",
    why="The execution provider copies all outputs from the GPU in one step. It stops at an empty output, "
    "before it has copied any. The others then hold whatever was in that memory, and there is no error. A "
    "merged decoder returns empty tensors for the encoder's cache on each step with a past.",
    advice="leave the empty output out of the list that you pass to run(), or give it a dummy element",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=_EXECUTION,
    releases="1.12-1.24",
    by_value=True,
    example=Example(13, "(float[0] a, float[3] b) => (y, z) { y = Neg(a) z = Neg(b) }", {"[0]": "[1]"}),
)
def empty_output(analysis: Analysis) -> Iterator[Hit]:
    outputs = [value for value in analysis.model.graph.outputs if analysis.on_directml(value.producer)]
    outputs = [value for value in outputs if value.producer and value.producer.op not in ("Shape", "Size")]
    empty = [value for value in outputs if 0 in (analysis.infos[value].shape or ())]
    if empty and len(empty) < len(outputs):
        nodes = tuple(dict.fromkeys(value.producer for value in empty if value.producer))
        first, *rest = (value for value in outputs if value not in empty)
        lost = f"'{first.name}'" + (f" and {len(rest)} more outputs hold" if rest else " holds")
        yield Hit(f"'{empty[0].name}' is {analysis.infos[empty[0]]}, so {lost} arbitrary values", nodes=nodes)


@node_rule(
    slug="tensor-size",
    message="this tensor is too large for DirectML's 32-bit sizes",
    why="Dimensions and element counts overflow above 4294967295. Up to onnxruntime 1.24, copying an output "
    "of 4 GiB or more from the GPU also fails.",
    advice="use smaller inputs, or process the data in several parts",
    effect="throws",
    severity="warning",
    evidence="source",
    source=_EXECUTION,
    only_with=lambda info: byte_size("double", info.count or 0) >= 2**32,
    by_value=True,
    example=Example(
        13,
        "(float[1,1] x) => (y) <int64[2] shape={65536,65536}> { y = Expand(x, shape) }",
        {"65536,65536": "16,16"},
        options={"static": True},
    ),
)
def tensor_size(ctx: NodeContext) -> str | None:
    for operand in ctx.gpu_inputs + ctx.outputs:
        count = operand.info.count or 0
        read_back = operand.value.is_output and not operand.value.graph.owner
        limited = read_back and ctx.analysis.release.version <= (1, 24)
        if count >= 2**32 or (limited and byte_size(operand.info.type, count) >= 2**32):
            return f"'{operand.value.name}' is {operand}"
    return None
