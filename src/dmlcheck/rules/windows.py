"""The sliding window of a convolution or a pooling, read from the node's attributes."""

from collections.abc import Iterator
from typing import NamedTuple

from dmlcheck.rules.context import NodeContext, Undecided

POOLS = ("AveragePool", "LpPool", "MaxPool", "com.microsoft::QLinearAveragePool")


class Window(NamedTuple):
    """The window along one axis."""

    axis: int
    length: int  # With dilation.
    stride: int
    begin: int  # Padding.
    end: int

    def same_padding(self, size: int) -> int:
        """What the execution provider adds to an axis for auto_pad=SAME_*, at both ends together."""
        return max((size - 1) // self.stride * self.stride + self.length - size, 0)


def windows(ctx: NodeContext) -> Iterator[Window]:
    kernel = ctx.attribute("kernel_shape", []) or ctx.input(1).sizes[2:]
    count, first = len(kernel), 1 if ctx.attribute("channels_last") else 2
    strides, dilations = (ctx.attribute(name, []) or [1] * count for name in ("strides", "dilations"))
    explicit = ctx.attribute("auto_pad", "NOTSET") == "NOTSET"
    pads = (explicit and ctx.attribute("pads", [])) or [0] * 2 * count
    if min(len(strides), len(dilations), len(pads) // 2) < count or min(strides, default=1) < 1:
        raise Undecided
    for i in range(count):
        yield Window(first + i, (kernel[i] - 1) * dilations[i] + 1, strides[i], pads[i], pads[count + i])


def fixed_axes_first(ctx: NodeContext) -> list[Window]:
    """A fault on an axis of fixed size holds for every input, so a dynamic axis must not hide it."""
    shape = ctx.analysis.infos[ctx.input().value].shape or ()
    fixed = {axis for axis, dim in enumerate(shape) if isinstance(dim, int)}
    return sorted(windows(ctx), key=lambda window: window.axis not in fixed)


def pads_to_same(ctx: NodeContext) -> bool:
    return bool(ctx.attribute("auto_pad", "").startswith("SAME"))
