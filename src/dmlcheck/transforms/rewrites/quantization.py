"""Rewrites of quantised operators."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

# The index of each zero point, and that of an input of its type.
_ZERO_POINTS = {
    "QAttention": {6: 0, 7: 1},
    "QLinearAdd": {2: 0, 5: 3, 7: 0},
    "QLinearAveragePool": {2: 0, 4: 0},
    "QLinearSigmoid": {2: 0, 4: 0},
}


def _scalar(g: NodeBuilder, name: str) -> str:
    if not name or g.info(name).shape == ():
        return name
    if g.info(name).count != 1:
        raise NoRewrite(f"'{name}' does not always have one element")
    if numbers := g.info(name).numbers:
        return g.constant(numbers[0], like=name)
    return g.op("Reshape", name, g.constant([]))


@rewrite("quantize-one-element-scale qlinearsigmoid-one-element-scale", "a node with a scalar scale")
def scalar_scales(g: NodeBuilder) -> str:
    return g.copy(g.input(0), *(_scalar(g, name) for name in g.inputs[1:]), block_size=None)


@rewrite("zero-point-omitted", "a node with explicit zero points")
def explicit_zero_points(g: NodeBuilder) -> str:
    types = _ZERO_POINTS[g.node.op_type]
    inputs = [g.input(index) for index in range(max(len(g.inputs), max(types) + 1))]
    for index, like in types.items():
        inputs[index] = inputs[index] or g.constant(0, like=inputs[like])
    return g.copy(*inputs)


@rewrite("matmul-quantized-vector", "a product of matrices, and a Squeeze")
def quantized_vector(g: NodeBuilder) -> str:
    a, b, *others = g.inputs
    left, right = g.rank(a), 2 if g.node.op_type == "MatMulNBits" else g.rank(b)
    product = g.copy(g.unsqueeze(a, [0] * (left == 1)), g.unsqueeze(b, [1] * (right == 1)), *others)
    last = max(left, right, 2) - 1
    return g.squeeze(product, [last - 1] * (left == 1) + [last] * (right == 1))


@rewrite("qdq-no-kernel", "the same node after two Negs, so that it stays a float node")
def apart_from_dequantize(g: NodeBuilder) -> str:
    """The optimiser would remove an Identity, or a Mul by 1."""
    return g.copy(g.op("Neg", g.op("Neg", g.input(0))))


@rewrite("matmulnbits-extra-inputs", "a MatMulNBits and an Add")
def matmulnbits_bias(g: NodeBuilder) -> str:
    if g.input(4):
        raise NoRewrite("its weights are reordered by g_idx")
    return g.op("Add", g.copy(*g.inputs[:4]), g.input(5))
