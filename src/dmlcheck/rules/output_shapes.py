"""Compares the output shape that the execution provider computes with the right one.

The provider has shape code of its own, in OperatorHelper.cpp. Each function here repeats it for an operator
on which it can go wrong. It yields only the sizes that may differ, so that a dynamic size on another axis
leaves nothing undecided. Well-known causes have a rule of their own, which calls `shape_mismatch`.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from dmlcheck.rules.context import NodeContext, Undecided, paired
from dmlcheck.rules.rule import HELPER, Example, Hit, node_rule
from dmlcheck.rules.windows import POOLS, fixed_axes_first, pads_to_same, windows

INT_MAXIMA = (2**31 - 1, 2**63 - 1)
_INT_MIN, _INT_MAX = -(2**31), 2**31 - 1
_INFERRED = "in ONNX's shape inference"  # What it finds at load time is enforced, even where it is wrong.
_ANY_SIZE = 65536  # Stands for a dynamic size, where the fault is in the bounds of a Slice.


class Size(NamedTuple):
    """One number of an output's shape, as the provider computes it and as it should be."""

    what: str
    directml: int
    expected: int
    caveat: str = ""
    where: str = "on the CPU"


def _divide_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def _provider_span(size: int, start: int, end: int, step: int) -> int:
    """How many elements lie between the bounds of a Slice. The provider keeps this number in 32 bits."""
    start, end = (min(max(bound, _INT_MIN), _INT_MAX) for bound in (start, end))
    if start > _INT_MIN:  # It tests the start where it means the end.
        start, end = (bound + size if bound < 0 else bound for bound in (start, end))
    if step < 0:
        start, end = min(end + 1, _INT_MAX), min(start + 1, _INT_MAX)
    return min(end, size) - max(start, 0)


def _may_slice_wrongly(ctx: NodeContext) -> bool:
    """Bounds that are computed at run time are taken to fit in 32 bits. A trace shows whether they do."""
    starts, ends, steps = (ctx.has(i) and ctx.input(i).info.items for i in (1, 2, 4))
    if ctx.has(4) and not all(isinstance(step, int) and step > 0 for step in steps or [None]):
        return True
    return any(isinstance(n, int) and n < _INT_MIN // 2 for n in (*(starts or ()), *(ends or ()))) or bool(
        ctx.input(1).info.numbers and ctx.input(2).info.numbers
    )


def _slice(ctx: NodeContext) -> Iterator[Size]:
    if ctx.node.since < 10:
        starts, ends, axes, steps = ctx.required("starts"), ctx.required("ends"), ctx.attribute("axes"), None
    elif _may_slice_wrongly(ctx):
        starts, ends = ctx.input(1).numbers, ctx.input(2).numbers
        axes, steps = (ctx.input(index).numbers if ctx.has(index) else None for index in (3, 4))
    else:
        return
    data, is_open = ctx.input(), False
    along = paired(axes or range(len(starts)), steps or [1] * len(starts))
    for (axis, step), (start, end) in paired(along, paired(starts, ends)):
        if step == 0 or (step < 0 and end in INT_MAXIMA):  # Invalid, and slice-backwards-to-int-max.
            continue
        # From so low a start, the result is wrong at every size at which it should have elements.
        at_any_size = start <= _INT_MIN
        dim = None if data.info.shape is None else data.dim(axis)
        size = (dim if at_any_size else data.size(axis)) if isinstance(dim, int) else _ANY_SIZE
        what, caveat = f"axis {axis}", ""
        if not isinstance(dim, int):
            what += f" (if the input has size {size} there)"
            caveat = "" if at_any_size else "this may depend on the size of the input"
            is_open |= step < 0 and start < -1  # On a short axis, that is before the first element.
        if (span := _provider_span(size, start, end, step)) < _INT_MIN:
            span, caveat = span + 2**32, "a signed integer overflows, so this may depend on the compiler"
        first = max(start, -size)  # Unlike Python, ONNX starts a backward slice at element 0 at the earliest.
        yield Size(what, _divide_up(max(span, 0), abs(step)), len(range(size)[first:end:step]), caveat)
        if size == 0 and step < 0 and start < 0 and ctx.analysis.is_static(data.value):
            yield Size(what, 0, 1, "this depends on the release of ONNX", _INFERRED)
    if is_open:
        raise Undecided


def _pool(ctx: NodeContext) -> Iterator[Size]:
    rounds_up, same, data = ctx.attribute("ceil_mode"), pads_to_same(ctx), ctx.input()
    misplaced = same and ctx.attribute("channels_last")
    for w in fixed_axes_first(ctx) if rounds_up or misplaced else ():
        if w.stride == 1 if misplaced else w.end + w.stride <= w.length:
            continue
        size = data.size(w.axis)
        # The provider derives the padding as if the channels came first.
        padding = w.same_padding(data.size(w.axis + 1) if misplaced else size) if same else w.begin + w.end
        room = size + padding - w.length
        found = 0 if room < 0 else 1 + (_divide_up(room, w.stride) if rounds_up else room // w.stride)
        if same:
            yield Size(f"axis {w.axis}", found, _divide_up(size, w.stride))
        elif found:
            yield Size(f"axis {w.axis}", found, found - ((found - 1) * w.stride >= w.begin + size))


def _shifted_windows(ctx: NodeContext) -> Hit | None:
    """Padding that is derived from the wrong axis may give the right size, and still move every window."""
    data, is_lower = ctx.input(), ctx.attribute("auto_pad") == "SAME_LOWER"
    for w in (w for w in windows(ctx) if w.stride > 1):
        found, expected = ((w.same_padding(data.size(w.axis + off)) + is_lower) // 2 for off in (1, 0))
        if found != expected:
            detail = f"the padding before axis {w.axis} is {found} on DirectML and {expected} on the CPU"
            message = "DirectML pads this pooling differently from the CPU"
            return Hit(detail, "no run has confirmed that the values differ", message=message)
    return None


def _conv_transpose(ctx: NodeContext) -> Iterator[Size]:
    if not pads_to_same(ctx) or ctx.attribute("output_shape"):
        return
    axes = [*windows(ctx)]
    extras = dict(paired(axes, ctx.attribute("output_padding") or [0] * len(axes)))
    for w in fixed_axes_first(ctx):
        if (extra := extras[w]) or w.stride > 1:
            size = ctx.input().size(w.axis)
            unpadded = (size - 1) * w.stride + w.length + extra
            found = unpadded - w.same_padding(size)
            yield Size(f"axis {w.axis}", found, min(unpadded, size * w.stride))
            if ctx.analysis.is_static(ctx.input().value):
                yield Size(f"axis {w.axis}", found, unpadded - max(w.length - w.stride, 0), where=_INFERRED)


def _resize(ctx: NodeContext) -> Iterator[Size]:
    policy = ctx.attribute("keep_aspect_ratio_policy", "stretch")
    if policy == "stretch" or not ctx.has(3) or ctx.input(3).info.count == 0:
        return
    data = ctx.input()
    wanted = paired(ctx.attribute("axes") or range(data.rank), ctx.input(3).numbers)
    ratios = [size / data.size(axis) if data.size(axis) else 1 for axis, size in wanted]
    scale = (min if policy == "not_larger" else max)(ratios, default=1)
    for axis, size in wanted:
        yield Size(f"axis {axis}", size, int(scale * data.size(axis) + 0.5))


def _dropout(ctx: NodeContext) -> Iterator[Size]:
    if (mask := ctx.node.output(1)) and (mask.consumers or mask.is_output):
        yield Size("the rank of the mask", 0, ctx.input().rank)


def head_size(ctx: NodeContext, index: int) -> int:
    """Of an input of MultiHeadAttention: [batch, sequence, hidden] or [batch, heads, sequence, head]."""
    operand, heads = ctx.input(index), ctx.attribute("num_heads", 0)
    if heads < 1:
        raise Undecided
    return operand.size(-1) // (heads if operand.rank == 3 else 1)


def _multi_head_attention(ctx: NodeContext) -> Iterator[Size]:
    if ctx.node.output(2) and ctx.has(2):
        yield Size("the head size of present_value", head_size(ctx, 0), head_size(ctx, 2))


SIZES: dict[str, Callable[[NodeContext], Iterator[Size]]] = {
    **dict.fromkeys(POOLS, _pool),
    "ConvTranspose": _conv_transpose,
    "Dropout": _dropout,
    "Resize": _resize,
    "Slice": _slice,
    "com.microsoft::MultiHeadAttention": _multi_head_attention,
}


def shape_mismatch(ctx: NodeContext) -> Hit | None:
    for what, directml, expected, caveat, where in SIZES[ctx.node.op](ctx):
        if directml != expected:
            return Hit(f"in the output, {what} is {directml} on DirectML and {expected} {where}", caveat)
    return None


_ADVICE = {
    **dict.fromkeys(POOLS, "set ceil_mode=0, and replace auto_pad with explicit pads"),
    "Dropout": "replace the node with Identity, and its mask with a constant",
    "Slice": "clamp starts and ends to the size of the axis",
    "com.microsoft::MultiHeadAttention": "remove the present outputs, or give all heads the same size",
}


@node_rule(
    *_ADVICE,
    slug="output-shape",
    message="DirectML computes another output shape than the CPU",
    why="The execution provider computes output shapes with its own code. That code differs from ONNX for a "
    "Slice with bounds far outside the axis, and for pooling with auto_pad and either ceil_mode or "
    "channels_last. It also differs for the mask of Dropout, and for the present_value of "
    "MultiHeadAttention. If onnxruntime knows the right shape at load time, the node fails with 80070057. "
    "With channels_last, the padding can be wrong even where the shape is right.",
    advice="write the node without the unusual bound, attribute or output",
    effect="wrong-result",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        13,
        """(float[6] x) => (y) <int64[1] start={-9223372036854775808}, int64[1] end={-1}> {
        y = Slice(x, start, end) }""",
        {"-9223372036854775808": "0"},
    ),
)
def output_shape(ctx: NodeContext) -> Hit | None:
    if ctx.node.op in POOLS and not pads_to_same(ctx):  # That is pool-ceil-window-in-padding.
        return None
    hit = shape_mismatch(ctx)
    if not hit and ctx.attribute("channels_last"):
        hit = _shifted_windows(ctx)
    return hit and hit._replace(advice=_ADVICE[ctx.node.op])
