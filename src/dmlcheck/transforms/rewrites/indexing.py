"""Rewrites of operators that select, pad or generate elements."""

from collections.abc import Sequence
from typing import Any

from onnx import TensorProto

from dmlcheck.model.tensor_info import ELEMENT_CODES
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_INT32_MAX, _INT64_MAX = 2**31 - 1, 2**63 - 1


@rewrite("slice-steps-without-axes", "a Slice with explicit axes")
def slice_with_axes(g: NodeBuilder) -> str:
    data, starts, ends, _, steps = g.inputs
    if count := next(filter(None, (g.info(name).count for name in (starts, ends, steps))), None):
        return g.copy(data, starts, ends, g.constant(range(count), like=starts), steps)
    axes = g.op("Range", g.constant(0), g.op("Size", starts), g.constant(1))
    return g.copy(data, starts, ends, g.op("Cast", axes, to=ELEMENT_CODES[str(g.info(starts).type)]), steps)


@rewrite("slice-backwards-to-int-max", "a Slice that ends at the smallest integer")
def slice_backwards(g: NodeBuilder) -> str:
    data, starts, ends, axes, steps = g.inputs
    smallest = -1 - (_INT32_MAX if g.info(ends).type == "int32" else _INT64_MAX)
    pairs = zip(g.numbers(ends), g.numbers(steps), strict=True)
    corrected = [smallest if step < 0 and end in (_INT32_MAX, _INT64_MAX) else end for end, step in pairs]
    return g.copy(data, starts, g.constant(corrected, like=ends), axes, steps)


def cropped(
    g: NodeBuilder, name: str, begins: Sequence[int], ends: Sequence[int], axes: Sequence[int]
) -> str:
    """Without that many elements at the beginning and the end of each axis."""
    cuts = [(b, -e or _INT64_MAX, axis) for b, e, axis in zip(begins, ends, axes, strict=True) if b or e]
    return g.crop(name, *([cut[column] for cut in cuts] for column in range(3)))


@rewrite("pad-negative cpu-fallback", "a Pad without negative pads, and a Slice", "Pad")
def pad_and_crop(g: NodeBuilder) -> str:
    data, is_attribute = g.input(0), g.node.since < 11
    pads: Any = g.node.attribute("pads") if is_attribute else g.info(g.input(1)).numbers
    if is_attribute and min(pads) >= 0:
        raise NoRewrite("no equivalent form is known that DirectML supports")

    if pads is None or (g.input(3) and g.info(g.input(3)).numbers is None):
        positive = g.op("Mul", g.input(1), g.count(g.op("Greater", g.input(1), g.constant(0))))

        def pad(name: str) -> str:
            return g.copy(name, positive, *g.inputs[2:])

        def crop(name: str) -> str:
            return _crop_by(g, name, g.op("Sub", positive, g.input(1)))
    else:
        added, cuts, half = [max(n, 0) for n in pads], [max(-n, 0) for n in pads], len(pads) // 2

        def pad(name: str) -> str:
            if not any(added):
                return name
            return (
                g.copy(name, pads=added) if is_attribute else g.copy(name, g.constant(added), *g.inputs[2:])
            )

        def crop(name: str) -> str:
            return cropped(
                g, name, cuts[:half], cuts[half:], g.numbers(g.input(3)) if g.input(3) else range(half)
            )

    # Only wrap copies from the other end, which may be cropped. A crop first could leave nothing to copy.
    return pad(crop(data)) if g.node.attribute("mode") == "wrap" else crop(pad(data))


def _crop_by(g: NodeBuilder, name: str, cuts: str) -> str:
    if g.input(3):
        half, axes = g.fixed_size(g.input(3), 0), g.op("Cast", g.input(3), to=TensorProto.INT64)
    else:
        half = (g.info(g.input(1)).count or 2 * g.rank(g.input(0))) // 2
        axes = g.constant(range(half))
    if len(g.info(cuts).shape or ()) != 1:  # The runtime also takes pads as one row.
        cuts = g.op("Reshape", cuts, g.constant([-1]))
    begins, ends = (g.op("Gather", cuts, g.constant(range(first, first + half))) for first in (0, half))
    return g.op("Slice", name, begins, g.op("Sub", g.op("Gather", g.op("Shape", name), axes), ends), axes)


@rewrite("gathernd-scalar", "a GatherND of one row, and a Squeeze")
def gathernd_scalar(g: NodeBuilder) -> str:
    return g.squeeze(g.copy(g.input(0), g.unsqueeze(g.input(1), [0])), [0])


@rewrite("reversesequence-extra-axes", "a ReverseSequence with its other axes in the batch")
def reversesequence(g: NodeBuilder) -> str:
    data, lengths = g.inputs
    swap = [1, 0, *range(2, g.rank(data))] if g.node.attribute("time_axis") else None
    data = g.op("Transpose", data, perm=swap) if swap else data
    time, batch, *others = sizes = g.sizes(data)
    wide = g.product([batch, *others])
    repeated = g.op("Expand", g.unsqueeze(lengths, [1]), g.vector([1, g.product(others)]))
    folded = g.reshape(data, [time, wide]), g.reshape(repeated, [wide])
    result = g.reshape(g.copy(*folded, time_axis=0, batch_axis=1), sizes)
    return g.op("Transpose", result, perm=swap) if swap else result


@rewrite("range-nearly-empty", "a Range whose limit is never on the wrong side of its start")
def range_nearly_empty(g: NodeBuilder) -> str:
    start, limit, delta = g.inputs
    is_empty = g.op("Less" if g.numbers(delta)[0] > 0 else "Greater", limit, start)
    return g.copy(start, g.op("Where", is_empty, start, limit), delta)
