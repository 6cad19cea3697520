"""Rewrites of operators that select, pad or generate elements."""

from collections.abc import Sequence
from typing import Any

from dmlcheck.model.tensor_info import Dim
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
    return g.copy(data, starts, ends, g.cast(axes, g.type(starts)), steps)


@rewrite("slice-backwards-to-int-max", "a Slice that ends at the smallest integer")
def slice_backwards(g: NodeBuilder) -> str:
    data, starts, ends, axes, steps = g.inputs
    smallest = -1 - (_INT32_MAX if g.info(ends).type == "int32" else _INT64_MAX)
    pairs = zip(g.numbers(ends), g.numbers(steps), strict=True)
    corrected = [smallest if step < 0 and end in (_INT32_MAX, _INT64_MAX) else end for end, step in pairs]
    return g.copy(data, starts, g.constant(corrected, like=ends), axes, steps)


def _plain_bounds(start: int, end: int, step: int, size: Dim) -> tuple[int, int]:
    """Bounds that select the same elements, and lie within the axis or at least within 32 bits."""
    if end in (_INT32_MAX, _INT64_MAX):  # The CPU reads these as "to the end", in either direction.
        end = _INT32_MAX if step > 0 else -_INT32_MAX
    if not isinstance(size, int):
        is_empty = (start >= _INT32_MAX or end <= -_INT32_MAX) if step > 0 else end >= _INT32_MAX
        return (0, 0) if is_empty else (0 if start <= -_INT32_MAX else start, end)
    taken = range(size)[max(start, -size) : end : step]
    if not taken:
        return 0, 0
    return taken.start, taken.stop if taken.stop >= 0 else -size - 1


@rewrite("output-shape", "a Slice whose bounds lie within its input", "Slice")
def slice_with_plain_bounds(g: NodeBuilder) -> str:
    data, *given = map(g.input, range(5))
    if g.node.since < 10:
        starts, ends, axes, steps = map(g.node.attribute, ("starts", "ends", "axes", "steps"))
    else:
        starts, ends, axes, steps = (g.numbers(name) if name else [] for name in given)
    shape = g.info(data).shape
    sizes = [shape[axis] if shape else None for axis in axes or range(len(starts))]
    starts, ends = zip(*map(_plain_bounds, starts, ends, steps or [1] * len(starts), sizes), strict=True)
    if g.node.since < 10:
        return g.copy(data, starts=starts, ends=ends)
    return g.copy(data, *(g.constant(bounds, like=given[0]) for bounds in (starts, ends)), *given[2:])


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
    copies = g.node.attribute("mode") in ("edge", "reflect")

    if pads is None or (g.input(3) and g.info(g.input(3)).numbers is None):
        positive = g.op("Mul", g.input(1), g.count(g.op("Greater", g.input(1), g.constant(0))))

        def pad(name: str) -> str:
            return g.copy(name, _off_empty_axes(g, positive) if copies else positive, *g.inputs[2:])

        def crop(name: str) -> str:
            return _crop_by(g, name, g.op("Sub", positive, g.input(1)))
    else:
        added, cuts, half = [max(n, 0) for n in pads], [max(-n, 0) for n in pads], len(pads) // 2
        axes = g.numbers(g.input(3)) if g.input(3) else range(half)
        shifted = [axis for index, axis in enumerate(axes) if pads[index] == -pads[half + index] != 0]
        shape = g.info(data).shape
        may_be_empty = any(
            not shape or not isinstance(shape[axis], int) or not shape[axis] for axis in shifted
        )

        def pad(name: str) -> str:
            if not any(added):
                return name
            if copies and may_be_empty:
                return g.copy(name, _off_empty_axes(g, g.constant(added)), *g.inputs[2:])
            return (
                g.copy(name, pads=added) if is_attribute else g.copy(name, g.constant(added), *g.inputs[2:])
            )

        def crop(name: str) -> str:
            return cropped(g, name, cuts[:half], cuts[half:], axes)

    # Only wrap copies from the other end, which may be cropped. A crop first could leave nothing to copy.
    return pad(crop(data)) if g.node.attribute("mode") == "wrap" else crop(pad(data))


def _off_empty_axes(g: NodeBuilder, pads: str) -> str:
    """There is no edge to copy on an empty axis. The original accepts one if it crops as much as it pads."""
    if g.node.since < 11:
        raise NoRewrite("it pads and crops an axis that may be empty")
    sizes = g.op("Shape", g.input(0))
    sizes = g.op("Gather", sizes, g.input(3)) if g.input(3) else sizes
    return g.op("Mul", pads, g.count(g.op("Greater", g.vector([sizes, sizes]), g.constant(0))))


def _crop_by(g: NodeBuilder, name: str, cuts: str) -> str:
    if g.input(3):
        half, axes = g.fixed_size(g.input(3), 0), g.cast(g.input(3), "int64")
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


@rewrite("reversesequence-empty", "an Identity")
def reversesequence_of_nothing(g: NodeBuilder) -> str:
    if 0 not in g.shape(g.input(0)):
        raise NoRewrite("its input is not always empty")
    return g.input(0)


@rewrite("range-nearly-empty", "a Range whose limit is never on the wrong side of its start")
def range_nearly_empty(g: NodeBuilder) -> str:
    start, limit, delta = g.inputs
    own = g.type(start)
    first, last = (g.cast(name, "int32" if own == "int16" else own) for name in (start, limit))
    is_empty = g.op("Less" if g.numbers(delta)[0] > 0 else "Greater", last, first)
    return g.copy(start, g.cast(g.op("Where", is_empty, first, last), own), delta)
