"""References for the Fourier transforms that the CPU of onnxruntime 1.24 refuses, or gets wrong."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite


def complex_stft(g: NodeBuilder) -> str:
    """The CPU's kernel takes twice the stride in a complex signal, and reads beyond its end."""
    signal, *others = g.inputs
    if g.fixed_size(signal, -1) != 2 or g.node.attribute("onesided"):
        raise NoRewrite("it is not a full transform of a complex signal")
    real, imaginary = (g.copy(part, *others) for part in g.halves(signal, axis=2))
    swapped = g.op("Gather", imaginary, g.constant([1, 0]), axis=3)
    return g.op("Add", real, g.op("Mul", swapped, g.constant([-1, 1], like=signal)))  # Times i.


def inverse_real_dft(g: NodeBuilder) -> str:
    """The real part of a full inverse, in which each bin also counts for its mirror image."""
    spectrum, given, axis_input = map(g.input, range(3))
    rank = g.rank(spectrum)
    axis = (g.numbers(axis_input)[0] if axis_input else g.node.attribute("axis", -2)) % rank
    count = g.size(spectrum, axis)
    last = g.calculate("Sub", count, 1)
    size = g.op("Reshape", g.cast(given, "int64"), g.constant([1])) if given else g.product([last, 2])
    bins, length = g.positions(size), g.vector([size])
    twice = g.op("Add", bins, bins)
    has_mirror = g.op("And", g.op("Greater", bins, g.constant(0)), g.op("Less", twice, length))
    weights = g.op("Add", g.count(has_mirror), g.count(g.op("LessOrEqual", twice, length)))
    weights = g.op("Mul", weights, g.count(g.op("Less", bins, g.vector([count]))))
    weights = g.unsqueeze(g.cast(weights, g.type(spectrum)), range(1, rank - axis))
    full = g.op("Mul", g.op("Gather", spectrum, g.op("Min", bins, g.vector([last])), axis=axis), weights)
    return g.crop(g.copy(full, "", axis_input, onesided=None), [0], [1], [rank - 1])
