"""Forms that keep the operator, and give it another rank, another layout or simpler attributes."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.forms.barriers import barrier
from dmlcheck.transforms.forms.form import form
from dmlcheck.transforms.rewrites import convolution, einsum, products, resampling

_UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Cast Ceil Celu Clip Cos Cosh Elu Erf Exp Floor Gelu
    HardSigmoid HardSwish IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round Selu Sigmoid Sign Sin
    Sinh Softplus Softsign Sqrt Tan Tanh ThresholdedRelu"""
_BROADCASTING = """Add And Div Equal Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod Mul Or Pow PRelu
    Sub Sum Where Xor"""

form("a matrix product of rank 4 or less, between two Reshapes", "MatMul MatMulInteger")(
    products.folded_product
)
form("a MatMul with a one-column matrix", "MatMul")(products.matmul_vector)
form("the same node in two dimensions", "Conv ConvTranspose")(convolution.conv_1d)
form("an Einsum of expanded inputs", "Einsum")(einsum.einsum_broadcast)
form("a Resize with its batch and channels in one axis", "Resize")(resampling.resize_rank)


def _flattened(g: NodeBuilder, name: str) -> str:
    return g.op("Reshape", name, g.constant([-1]))


@form("the same node on a vector, between two Reshapes", _UNARY)
def on_a_vector(g: NodeBuilder) -> str:
    return g.reshape(g.copy(_flattened(g, g.input(0)), *g.inputs[1:]), g.sizes(g.input(0)))


@form("the same node on inputs of one shape", _BROADCASTING)
def without_broadcasting(g: NodeBuilder) -> str:
    first, *others = g.inputs
    for other in others:
        first = g.op("Expand", first, g.op("Shape", other))
    return g.copy(first, *(g.op("Expand", other, g.op("Shape", first)) for other in others))


@form("a ConvTranspose with explicit pads", "ConvTranspose")
def with_explicit_pads(g: NodeBuilder) -> str:
    if not g.node.attribute("output_shape") and not g.node.attribute("auto_pad").startswith("SAME"):
        raise NoRewrite("its pads are explicit")
    return convolution.with_explicit_pads(g)


def padded(g: NodeBuilder, name: str, pads: list[int]) -> str:
    """With zeros."""
    return g.op("Pad", name, pads=pads) if g.opset < 11 else g.op("Pad", name, g.constant(pads))


@form("a Pad, and a Conv without pads", "Conv")
def padded_first(g: NodeBuilder) -> str:
    pads, (data, *weights) = g.node.attribute("pads") or [], g.inputs
    if not any(pads) or g.node.attribute("auto_pad") != "NOTSET":
        raise NoRewrite("it has no explicit pads")
    half = len(pads) // 2
    data = barrier(g, padded(g, data, [0, 0, *pads[:half], 0, 0, *pads[half:]]), g.type(data))
    return g.copy(data, *weights, pads=None)


@form("a MatMul with one more zero in each sum", "MatMul")
def never_empty(g: NodeBuilder) -> str:
    def longer(name: str, axis: int) -> str:
        rank = g.rank(name)
        return padded(g, name, [0] * rank + [int(each == max(rank + axis, 0)) for each in range(rank)])

    return g.copy(longer(g.input(0), -1), longer(g.input(1), -2))


@form("the same node on the last axis, between two Transposes", "Softmax LogSoftmax Hardmax LpNormalization")
def on_the_last_axis(g: NodeBuilder) -> str:
    order = list(range(g.rank(g.input(0))))
    axis = order[g.node.attribute("axis")]
    if axis == order[-1] or (g.node.since < 13 and g.node.op != "LpNormalization"):
        raise NoRewrite("it reaches the last axis already")
    order[axis], order[-1] = order[-1], axis
    return g.op("Transpose", g.copy(g.op("Transpose", g.input(0), perm=order), axis=-1), perm=order)
