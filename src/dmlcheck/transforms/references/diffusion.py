"""References for the operators of com.microsoft that optimised diffusion models use.

They compute in float32, as the kernels do, and round once at the end.
"""

import math
from typing import Any

from dmlcheck.model.graph import attribute_value
from dmlcheck.transforms.builder import NodeBuilder, Size

ATTENTION = "com.microsoft::MultiHeadAttention"


def attributes_of(g: NodeBuilder) -> dict[str, Any]:
    return {attribute.name: attribute_value(attribute) for attribute in g.node.proto.attribute}


def _in_float32(g: NodeBuilder) -> list[str]:
    return [name and g.cast(name, "float") for name in g.inputs]


def _image_rank(g: NodeBuilder) -> int:
    """The kernels take nothing but rank 4, so that is assumed where no rank is proved."""
    return len(g.info(g.input(0)).shape or ()) or 4


def _channels_first(g: NodeBuilder, name: str) -> str:
    last = _image_rank(g) - 1
    return g.op("Transpose", name, perm=[0, last, *range(1, last)])


def _channels_last(g: NodeBuilder, name: str) -> str:
    return g.op("Transpose", name, perm=[0, *range(2, _image_rank(g)), 1])


def _nhwc_conv(g: NodeBuilder) -> str:
    """The weights have their channels last too."""
    data, weights = (_channels_first(g, name) for name in g.inputs[:2])
    return _channels_last(g, g.op("Conv", data, weights, *filter(None, g.inputs[2:]), **attributes_of(g)))


def _normalized(g: NodeBuilder, data: str) -> str:
    gamma, beta = (g.cast(name, "float") for name in g.inputs[1:3])
    groups, last = g.node.attribute("groups"), _image_rank(g) - 1
    is_last = g.node.attribute("channels_last", 1)
    channels = g.size(gamma, 0, rank=1)
    each = g.calculate("Div", channels, groups)

    def mean(name: str) -> str:
        """One axis at a time: a float32 sum over a whole image would lose digits."""
        for axis in (*range(1, last), last + 1):
            name = g.reduce("ReduceMean", name, [axis])
        return name

    kept: list[Size] = [0] * last
    grouped = g.op("Reshape", data if is_last else _channels_last(g, data), g.vector([*kept, groups, each]))
    centred = g.op("Sub", grouped, mean(grouped))
    epsilon = g.constant(g.node.attribute("epsilon", 1e-5), like=gamma)
    deviation = g.op("Sqrt", g.op("Add", mean(g.op("Mul", centred, centred)), epsilon))
    result = g.op("Reshape", g.op("Div", centred, deviation), g.vector([*kept, channels]))
    result = g.op("Add", g.op("Mul", result, gamma), beta)
    if g.node.attribute("activation"):
        result = g.op("Mul", result, g.op("Sigmoid", result))
    return g.cast(result if is_last else _channels_first(g, result), g.type(g.input(0)))


def _group_norm(g: NodeBuilder) -> str:
    return _normalized(g, g.cast(g.input(0), "float"))


def sum_with_skip(g: NodeBuilder, data: str, skip: str, bias: str = "") -> str:
    """What a SkipGroupNorm normalises. Its skip input is an image, or has only a batch and channels."""
    is_last, rank = g.node.attribute("channels_last", 1), len(g.info(skip).shape or ())
    if rank == 2:
        skip = g.unsqueeze(skip, [1, 2] if is_last else [2, 3])
    elif not rank:
        leading = g.vector([g.dimensions(skip, 0, -1) if is_last else g.op("Shape", skip), 1, 1])
        sizes = [
            g.crop(leading, [0], [3 if is_last else 4], [0]),
            *([g.dimensions(skip, -1)] if is_last else []),
        ]
        skip = g.op("Reshape", skip, g.vector(sizes))
    total = g.op("Add", data, skip)
    if bias:
        total = g.op("Add", total, bias if is_last else g.unsqueeze(bias, [1, 2]))
    g.set_output(1, g.cast(total, g.type(g.input(0))))
    return total


def _skip_group_norm(g: NodeBuilder) -> str:
    data, _, _, *others = _in_float32(g)
    return _normalized(g, sum_with_skip(g, data, *others))


def _bias_add(g: NodeBuilder) -> str:
    data, bias, skip = _in_float32(g)
    return g.cast(g.op("Add", g.op("Add", data, bias), skip), g.type(g.input(0)))


def _bias_split_gelu(g: NodeBuilder) -> str:
    data, bias = _in_float32(g)
    left, right = g.halves(g.op("Add", data, bias), axis=2)
    if g.opset < 9:  # It has no Erf.
        gelu = g.op("com.microsoft::Gelu", right)
    else:
        root, one, half = (g.constant(number, like=data) for number in (math.sqrt(2), 1, 0.5))
        gelu = g.op("Mul", g.op("Mul", right, g.op("Add", g.op("Erf", g.op("Div", right, root)), one)), half)
    return g.cast(g.op("Mul", left, gelu), g.type(g.input(0)))


def _unpacked_attention(g: NodeBuilder) -> str:
    """The packed input is [batch, sequence, heads, 3, size], or has a 2 there if the query is apart."""
    *apart, packed = filter(None, g.inputs[:2])
    width = g.product([g.node.attribute("num_heads"), g.size(packed, 4, rank=5)])
    parts = (g.op("Gather", packed, g.constant(index), axis=3) for index in range(3 - len(apart)))
    return g.copy(*apart, *(g.op("Reshape", part, g.vector([0, 0, width])) for part in parts), *g.inputs[3:])


FORMS = {
    "com.microsoft::BiasAdd": _bias_add,
    "com.microsoft::BiasSplitGelu": _bias_split_gelu,
    "com.microsoft::GroupNorm": _group_norm,
    "com.microsoft::NhwcConv": _nhwc_conv,
    "com.microsoft::SkipGroupNorm": _skip_group_norm,
    ATTENTION: _unpacked_attention,
}
