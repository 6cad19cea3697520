"""Operators that pick, pad or count out elements."""

from collections.abc import Sequence
from typing import Any

from onnx import TensorProto

from dmlcheck.model.tensor_info import ELEMENT_CODES
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_INT32_MAX, _INT64_MAX = 2**31 - 1, 2**63 - 1


@rewrite("slice-steps-without-axes", "a Slice that names its axes")
def slice_with_axes(d: NodeBuilder) -> str:
    data, starts, ends, _, steps = d.inputs
    if count := next(filter(None, (d.info(name).count for name in (starts, ends, steps))), None):
        return d.same(data, starts, ends, d.constant(range(count), like=starts), steps)
    axes = d.op("Range", d.constant(0), d.op("Size", starts), d.constant(1))
    return d.same(data, starts, ends, d.op("Cast", axes, to=ELEMENT_CODES[str(d.info(starts).type)]), steps)


@rewrite("slice-backwards-to-int-max", "a Slice that ends at the smallest integer")
def slice_backwards(d: NodeBuilder) -> str:
    data, starts, ends, axes, steps = d.inputs
    smallest = -1 - (_INT32_MAX if d.info(ends).type == "int32" else _INT64_MAX)
    pairs = zip(d.numbers(ends), d.numbers(steps), strict=True)
    mended = [smallest if step < 0 and end in (_INT32_MAX, _INT64_MAX) else end for end, step in pairs]
    return d.same(data, starts, d.constant(mended, like=ends), axes, steps)


def cropped(
    d: NodeBuilder, name: str, begins: Sequence[int], ends: Sequence[int], axes: Sequence[int]
) -> str:
    """Without that many elements at the beginning and the end of each axis."""
    cuts = [(b, -e or _INT64_MAX, axis) for b, e, axis in zip(begins, ends, axes, strict=True) if b or e]
    return d.crop(name, *([cut[column] for cut in cuts] for column in range(3)))


def _pad_and_crop(d: NodeBuilder) -> str:
    data, is_attribute = d.input(0), d.node.since < 11
    pads: Any = d.node.attribute("pads") if is_attribute else d.info(d.input(1)).numbers
    if is_attribute and min(pads) >= 0:
        raise NoRewrite("DirectML has no other operator for it")

    if pads is None or (d.input(3) and d.info(d.input(3)).numbers is None):
        positive = d.op("Mul", d.input(1), d.count(d.op("Greater", d.input(1), d.constant(0))))

        def pad(name: str) -> str:
            return d.same(name, positive, *d.inputs[2:])

        def crop(name: str) -> str:
            return _crop_by(d, name, d.op("Sub", positive, d.input(1)))
    else:
        added, cuts, half = [max(n, 0) for n in pads], [max(-n, 0) for n in pads], len(pads) // 2

        def pad(name: str) -> str:
            if not any(added):
                return name
            return (
                d.same(name, pads=added) if is_attribute else d.same(name, d.constant(added), *d.inputs[2:])
            )

        def crop(name: str) -> str:
            return cropped(
                d, name, cuts[:half], cuts[half:], d.numbers(d.input(3)) if d.input(3) else range(half)
            )

    # Only wrap copies from the other end, which may be cropped. A crop first could leave nothing to copy.
    return pad(crop(data)) if d.node.attribute("mode") == "wrap" else crop(pad(data))


def _crop_by(d: NodeBuilder, name: str, cuts: str) -> str:
    if d.input(3):
        half, axes = d.fixed_size(d.input(3), 0), d.op("Cast", d.input(3), to=TensorProto.INT64)
    else:
        half = (d.info(d.input(1)).count or 2 * d.rank(d.input(0))) // 2
        axes = d.constant(range(half))
    if len(d.info(cuts).shape or ()) != 1:  # The runtime also takes pads as one row.
        cuts = d.op("Reshape", cuts, d.constant([-1]))
    begins, ends = (d.op("Gather", cuts, d.constant(range(first, first + half))) for first in (0, half))
    return d.op("Slice", name, begins, d.op("Sub", d.op("Gather", d.op("Shape", name), axes), ends), axes)


_PAD_AND_CROP = "a Pad that only adds, and a Slice"
pad_negative = rewrite("pad-negative", _PAD_AND_CROP)(_pad_and_crop)
pad_negative_attribute = rewrite("cpu-fallback", _PAD_AND_CROP, "Pad")(_pad_and_crop)


@rewrite("gathernd-scalar", "a GatherND of one row, and a Squeeze")
def gathernd_scalar(d: NodeBuilder) -> str:
    return d.squeeze(d.same(d.input(0), d.unsqueeze(d.input(1), [0])), [0])


@rewrite("reversesequence-extra-axes", "a ReverseSequence with its other axes in the batch")
def reversesequence(d: NodeBuilder) -> str:
    data, lengths = d.inputs
    swap = [1, 0, *range(2, d.rank(data))] if d.node.attribute("time_axis") else None
    data = d.op("Transpose", data, perm=swap) if swap else data
    time, batch, *others = sizes = d.sizes(data)
    wide = d.product([batch, *others])
    repeated = d.op("Expand", d.unsqueeze(lengths, [1]), d.vector([1, d.product(others)]))
    folded = d.reshape(data, [time, wide]), d.reshape(repeated, [wide])
    result = d.reshape(d.same(*folded, time_axis=0, batch_axis=1), sizes)
    return d.op("Transpose", result, perm=swap) if swap else result


@rewrite("range-nearly-empty", "a Range whose limit is never on the wrong side of its start")
def range_nearly_empty(d: NodeBuilder) -> str:
    start, limit, delta = d.inputs
    is_empty = d.op("Less" if d.numbers(delta)[0] > 0 else "Greater", limit, start)
    return d.same(start, d.op("Where", is_empty, start, limit), delta)
