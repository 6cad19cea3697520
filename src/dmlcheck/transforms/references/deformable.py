"""The reference for a 2-D DeformConv: a GridSample at every tap of the kernel, and a 1 x 1 Conv."""

import numpy as np

from dmlcheck.transforms.builder import NodeBuilder, Size
from dmlcheck.transforms.edit import NoRewrite


def _grid(g: NodeBuilder, moved: str, axis: int, taps: list[int], shape: list[Size]) -> str:
    """One coordinate of each point, from -1 to 1. `moved` is [images, taps, 1, rows, columns]."""
    stride, dilation, pad = (
        (g.node.attribute(name) or [default] * 2)[axis]
        for name, default in (("strides", 1), ("dilations", 1), ("pads", 0))
    )
    count = g.positions(shape[2 + axis])
    windows = g.unsqueeze(g.cast(g.op("Mul", count, g.constant(stride)), g.type(moved)), [1] * (axis == 0))
    centres = np.indices(taps)[axis].reshape(-1, 1, 1, 1) * dilation - pad + 0.5
    position = g.op("Add", g.op("Add", windows, g.constant(centres, like=moved)), moved)
    length = g.cast(g.vector([g.size(g.input(0), 2 + axis, rank=4)]), g.type(moved))
    unit = g.op("Sub", g.op("Div", g.op("Add", position, position), length), g.constant(1, like=moved))
    return g.reshape(unit, [*shape[:2], g.product(shape[2:]), 1])


def deform_conv(g: NodeBuilder) -> str:
    own = g.type(g.input(0))
    wide = "double" if own == "double" else "float"  # A float16 cannot hold a position in a large image.
    data, weights, offsets, bias, mask = (g.input(i) and g.cast(g.input(i), wide) for i in range(5))
    taps = g.node.attribute("kernel_shape") or [g.fixed_size(weights, a) for a in range(2, g.rank(weights))]
    if len(taps) != 2:
        raise NoRewrite("it is not a 2-D DeformConv")
    batch, channels, *image = (g.size(data, axis, rank=4) for axis in range(4))
    groups, count = g.node.attribute("offset_group"), taps[0] * taps[1]
    shape = [g.product([batch, groups]), count, *(g.size(offsets, axis, rank=4) for axis in (2, 3))]

    down, across = g.halves(g.reshape(offsets, [*shape[:2], 2, *shape[2:]]), axis=2)
    grid = g.op("Concat", _grid(g, across, 1, taps, shape), _grid(g, down, 0, taps, shape), axis=3)
    sampled = g.op(
        "GridSample", g.reshape(data, [shape[0], g.calculate("Div", channels, groups), *image]), grid
    )
    if mask:
        sampled = g.op("Mul", sampled, g.reshape(mask, [shape[0], 1, count, g.product(shape[2:])]))
    columns = g.reshape(sampled, [batch, g.product([channels, count]), *shape[2:]])
    flat = g.unsqueeze(g.op("Flatten", weights), [2, 3])
    return g.cast(g.op("Conv", columns, flat, *filter(None, [bias]), group=g.node.attribute("group")), own)
