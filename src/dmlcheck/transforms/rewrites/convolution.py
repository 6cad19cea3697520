"""Rewrites of transposed convolution, pooling, and the other operators that slide a window."""

import math

from dmlcheck.transforms import keep_on_cpu
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.references.diffusion import attributes_of
from dmlcheck.transforms.rewrites.indexing import cropped
from dmlcheck.transforms.rewrites.rewrite import rewrite

_POOLS = ("AveragePool", "LpPool", "MaxPool", "com.microsoft::QLinearAveragePool")
_FITTING = "a pooling node whose padding fits its windows"
_EXPLICIT = "a ConvTranspose with explicit pads"
_HEIGHT_OF_ONE = {"dilations": 1, "kernel_shape": 1, "output_padding": 0, "output_shape": 1, "strides": 1}


def _in_two_dimensions(g: NodeBuilder) -> str:
    given = g.node.attribute
    widened = {name: [height, given(name)[-1]] for name, height in _HEIGHT_OF_ONE.items() if given(name)}
    if pads := given("pads"):
        widened["pads"] = [0, pads[0], 0, pads[1]]
    data, weights, *bias = g.inputs
    return g.squeeze(g.copy(g.unsqueeze(data, [2]), g.unsqueeze(weights, [2]), *bias, **widened), [2])


@rewrite("convtranspose-1d-output-padding", "a 2-D ConvTranspose")
def convtranspose_1d(g: NodeBuilder) -> str:
    if any(g.node.attribute("output_padding")):
        return _in_two_dimensions(g)
    g.description = "a ConvTranspose without its output_padding of 0"
    return g.copy(*g.inputs, output_padding=None)


@rewrite("npu-operator", "a 2-D Conv", "Conv")
def conv_1d(g: NodeBuilder) -> str:
    if len(g.node.attribute("kernel_shape") or (g.info(g.input(0)).shape or g.shape(g.input(1)))[2:]) != 1:
        raise NoRewrite("it is not a 1-D Conv")
    return _in_two_dimensions(g)


@rewrite("conv-empty-bias", "a node without the empty name of its bias")
def without_empty_bias(g: NodeBuilder) -> str:
    return g.copy(*g.inputs[:2])


@rewrite("convtranspose-dynamic-pads", "a ConvTranspose")
def with_constant_pads(g: NodeBuilder) -> str:
    data, weights, pads, *bias = g.inputs
    given = attributes_of(g) | {"pads": g.numbers(pads)}
    return g.op("ConvTranspose", data, weights, *filter(None, bias), **given)


@rewrite("convtranspose-large-kernel", "a Conv with one output channel for each position in a stride")
def as_conv_of_phases(g: NodeBuilder) -> str:
    """Output `t * stride + p` gets the taps `p`, `p + stride` and so on. That is a short Conv."""
    data, weights, bias = map(g.input, range(3))
    given = g.node.attribute
    *others, (length, stride) = _windows(g)
    ones, axis = [1] * len(others), len(others) + 2
    pads, extra = given("pads") or [0] * 2 * (axis - 1), (given("output_padding") or [0])[-1]
    begin, end = pads[len(others)], pads[-1]
    if set(others) - {(1, 1)} or sum(pads) > begin + end or stride == 1:
        raise NoRewrite("the rewrite needs a stride on the last axis, and leaves the other axes as they are")
    if given("group") > 1 or max(given("dilations") or [1]) > 1:
        raise NoRewrite("the rewrite needs one group, and no dilation")
    if given("auto_pad").startswith("SAME") or given("output_shape"):
        raise NoRewrite("the rewrite needs explicit pads")
    inner, outer = g.sizes(weights, slice(2))
    taps = -(-(length + extra) // stride)
    if missing := taps * stride - length:
        zeros = g.op("Expand", g.constant(0, like=weights), g.vector([inner, outer, *ones, missing]))
        weights = g.op("Concat", weights, zeros, axis=axis)
    phases = g.op("Reshape", weights, g.constant([0, 0, taps, stride]))
    flipped = g.op("Gather", phases, g.constant(range(taps)[::-1]), axis=2)
    kernel = g.op("Transpose", flipped, perm=[1, 3, 0, 2])
    kernel = g.reshape(kernel, [g.product([outer, stride]), inner, *ones, taps])
    frames = g.op("Conv", data, kernel, pads=[*[0] * len(others), taps - 1] * 2)
    *rest, count = (g.size(frames, index, rank=axis + 1) for index in range(2, axis + 1))
    apart = g.op("Reshape", frames, g.vector([0, outer, stride, *rest, count]))
    woven = g.op("Transpose", apart, perm=[0, 1, *range(3, axis + 2), 2])
    signal = g.op("Reshape", woven, g.vector([*[0] * axis, g.product([count, stride])]))
    signal = cropped(g, signal, [begin], [end + missing - extra], [axis])
    return g.op("Add", signal, g.unsqueeze(bias, range(1, axis))) if bias else signal


def _first_spatial_axis(g: NodeBuilder) -> int:
    return 1 if g.node.attribute("channels_last") else 2


def _windows(g: NodeBuilder) -> list[tuple[int, int]]:
    """The dilated length and the stride on each spatial axis."""
    kernel = g.node.attribute("kernel_shape") or [
        g.fixed_size(g.input(1), axis) for axis in range(2, g.rank(g.input(1)))
    ]
    strides, dilations = (g.node.attribute(name) or [1] * len(kernel) for name in ("strides", "dilations"))
    return [((k - 1) * dilation + 1, s) for k, dilation, s in zip(kernel, dilations, strides, strict=True)]


@rewrite("convtranspose-output-shape convtranspose-dilated-output-shape", _EXPLICIT)
@rewrite("convtranspose-same-padding", _EXPLICIT)
def with_explicit_pads(g: NodeBuilder) -> str:
    windows, wanted = _windows(g), g.node.attribute("output_shape")
    extras = g.node.attribute("output_padding") or [0] * len(windows)
    begins, ends = [], []
    for axis, (length, stride) in enumerate(windows):
        surplus = extras[axis] + length - stride  # Over the input times the stride, which SAME asks for.
        if wanted:
            surplus += g.fixed_size(g.input(0), 2 + axis) * stride - wanted[axis - len(windows)]
            extras[axis] += max(-surplus, 0)
        if extras[axis] >= stride > 0 < extras[axis]:
            raise NoRewrite("no pads or output_padding can give this output_shape")
        half, rest = max(surplus, 0) // 2, (max(surplus, 0) + 1) // 2
        begin, end = (half, rest) if g.node.attribute("auto_pad") == "SAME_UPPER" else (rest, half)
        begins.append(begin)
        ends.append(end)
    padding = {"pads": begins + ends, "output_padding": extras if any(extras) else None}
    return g.copy(*g.inputs, auto_pad=None, output_shape=None, **padding)


@rewrite("pool-window-too-large pool-ceil-window-in-padding", _FITTING, *_POOLS)
def pool_that_fits(g: NodeBuilder) -> str:
    try:
        return _with_fitting_pads(g)
    except NoRewrite:
        if not g.node.attribute("count_include_pad"):
            raise
    # Releases divide a window that overhangs by different counts, so only the CPU's own kernel is exact.
    g.description = keep_on_cpu.BETWEEN_NODES
    return keep_on_cpu.between_nodes(g)


def _with_fitting_pads(g: NodeBuilder) -> str:
    """Every window keeps the elements that it had, and none reaches beyond the padding."""
    windows, kernel = _windows(g), g.node.attribute("kernel_shape")
    count, pads = len(windows), g.node.attribute("pads") or [0] * 2 * len(windows)
    rounds_up = g.node.attribute("ceil_mode")
    for axis, (length, stride) in enumerate(windows):
        filled = pads[axis] + g.fixed_size(g.input(0), _first_spatial_axis(g) + axis)
        room = filled + pads[count + axis] - length
        if room <= -stride:
            raise NoRewrite("its result is empty")
        last = (-(-room // stride) if rounds_up else max(room, 0) // stride) * stride
        last -= stride if last >= filled else 0
        end = max(last + length - filled, 0)
        if end > pads[count + axis] and g.node.attribute("count_include_pad"):
            raise NoRewrite("more padding would change the average")
        if end >= kernel[axis]:
            raise NoRewrite("it would need pads as large as its kernel")
        pads[count + axis] = end
    return g.copy(*g.inputs, auto_pad=None, ceil_mode=None, pads=pads)


@rewrite("output-shape", "a pooling node with explicit pads", *_POOLS)
def pool_without_same(g: NodeBuilder) -> str:
    """Where SAME needs less than no padding, the CPU starts further in. DirectML does not."""
    given, data = g.node.attribute, g.input(0)
    if not given("auto_pad", "").startswith("SAME") or set(given("dilations") or [1]) != {1}:
        raise NoRewrite("the rewrite needs SAME padding and no dilations")
    windows, first, is_lower = (
        _windows(g),
        _first_spatial_axis(g),
        given("auto_pad") == "SAME_LOWER",
    )
    if first == 2 and all(length - stride + is_lower > -2 for length, stride in windows):
        g.description = "a pooling node without ceil_mode"
        return g.copy(*g.inputs, ceil_mode=None)
    begins, ends = [], []
    for axis, (length, stride) in enumerate(windows, first):
        needed = length - 1 - ((g.fixed_size(data, axis) - 1) % stride if stride > 1 else 0)
        begins.append(math.trunc((needed + is_lower) / 2))
        ends.append(needed - begins[-1])
    if min(begins) < 0 and g.node.output(1):
        raise NoRewrite("a crop of its input would change the indices")
    data = cropped(g, data, [max(-n, 0) for n in begins], [0] * len(ends), range(first, first + len(ends)))
    pads = [max(n, 0) for n in begins + ends]
    return g.copy(data, *g.inputs[1:], auto_pad=None, ceil_mode=None, pads=pads)


@rewrite("col2im-uneven-pads", "a Col2Im onto the padded image, and a Slice")
def col2im(g: NodeBuilder) -> str:
    pads = g.node.attribute("pads")
    begins, ends = pads[: len(pads) // 2], pads[len(pads) // 2 :]
    columns, image, block = g.inputs
    padded = g.op("Add", image, g.constant([begin + end for begin, end in zip(begins, ends, strict=True)]))
    return cropped(g, g.copy(columns, padded, block, pads=None), begins, ends, range(2, 2 + len(ends)))
