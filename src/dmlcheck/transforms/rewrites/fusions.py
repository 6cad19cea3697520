"""Rewrites that keep onnxruntime from making a faulty fusion, in a form that its optimizer does not undo."""

import itertools

import numpy as np
from onnx import TensorProto

from dmlcheck.analysis.qdq_groups import stored_number
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_BEFORE_AN_ACTIVATION = (
    "Conv ConvTranspose Gemm MatMul Add Sum Mul Transpose "
    "BatchNormalization InstanceNormalization MeanVarianceNormalization"
).split()


@rewrite("fused-meanvariance", "ReduceMean and arithmetic", "MeanVarianceNormalization")
def mean_variance(g: NodeBuilder) -> str:
    axes, is_half = g.node.attribute("axes"), g.info(g.input(0)).type == "float16"
    if max(axes) >= g.rank(g.input(0)) or len(set(axes)) < len(axes):
        raise NoRewrite("its axes do not fit the rank of its input")

    def mean(name: str) -> str:
        return (
            g.op("ReduceMean", name, axes=axes)
            if g.opset < 18
            else g.op("ReduceMean", name, g.constant(axes))
        )

    data = g.op("Cast", g.input(0), to=TensorProto.FLOAT) if is_half else g.input(0)  # Squares overflow.
    centred = g.op("Sub", data, mean(data))
    result = g.op("Div", centred, g.op("Sqrt", mean(g.op("Mul", centred, centred))))
    return g.op("Cast", result, to=TensorProto.FLOAT16) if is_half else result


@rewrite("fused-integer-add", "a Max with 0", "Relu")
def relu_as_max(g: NodeBuilder) -> str:
    return g.op("Max", g.input(0), g.constant(0, like=g.input(0)))


@rewrite("fused-output-lost", "the same node and an Identity", *_BEFORE_AN_ACTIVATION)
def output_from_identity(g: NodeBuilder) -> str:
    """The optimizer keeps an Identity that writes a model output which a node reads too."""
    return g.op("Identity", g.copy(*g.inputs))


@rewrite("fused-softmax-axes", "a Softmax between a Flatten and a Reshape")
def flat_softmax(g: NodeBuilder) -> str:
    data = g.input(0)
    flat = g.op("Flatten", data, axis=g.node.attribute("axis") % g.rank(data))
    return g.reshape(g.copy(flat, axis=1), g.sizes(data))


@rewrite(
    "fused-softmax-rank", "a product with an Unsqueeze before it", "MatMul", "com.microsoft::FusedMatMul"
)
def unsqueezed_operand(g: NodeBuilder) -> str:
    left, right = g.inputs
    inner = g.shape(left)[-1:] + g.shape(right)[-2:-1]
    if g.rank(left) > 1 and g.node.op == "MatMul" and any(isinstance(size, int) and size for size in inner):
        return g.copy(g.unsqueeze(left, range(g.rank(right) - g.rank(left))), right)
    # With equal ranks and an inner size of 0, the CPU gives another shape. This Squeeze stops the fusion.
    return g.squeeze(g.copy(left, g.unsqueeze(right, [0])), [0])


@rewrite("fused-glu", "a Slice for each output", "Split")
def split_as_slices(g: NodeBuilder) -> str:
    data, outputs = g.input(0), g.node.proto.output
    axis = g.node.attribute("axis") % g.rank(data)
    size = g.fixed_size(data, axis)
    given = g.numbers(g.input(1)) if g.input(1) else g.node.attribute("split")
    ends = [
        min(end, size) for end in itertools.accumulate(given or [-(-size // len(outputs))] * len(outputs))
    ]
    for output, (start, end) in zip(outputs[1:], itertools.pairwise(ends), strict=True):
        g.crop(data, [start], [end], [axis])
        g.nodes[-1].output[0] = output
    return g.crop(data, [0], ends[:1], [axis])


@rewrite("unused-nodes", "nothing (the node is removed)", deletes=True)
def unused_node(g: NodeBuilder) -> str:
    return ""


@rewrite("qdq-redundant-activation", "an Identity", "Relu", "Clip", deletes=True)
def redundant_activation(g: NodeBuilder) -> str:
    return g.input(0)


@rewrite("qdq-conv-3d", "a Conv whose data is quantized to int8")
def conv_of_signed_data(g: NodeBuilder) -> str:
    """The data is on the grid of its scale already, so no value changes. Types that differ form no group."""
    source = g.node.reads[0].producer
    while source and source.op != "DequantizeLinear":
        source = source.reads[0].producer
    if not source:
        raise NoRewrite("its data does not come straight from a DequantizeLinear")
    scale = stored_number(g.invariants.model, source.input(1))
    zero = stored_number(g.invariants.model, source.input(2)) if source.input(2) else 0
    if scale is None or zero is None:
        raise NoRewrite("the scale and the zero point of its data are not constant scalars")
    parameters = g.constant(scale, like=g.input(0)), g.tensor(np.array(zero - 128, np.int8), "int8")
    data = g.op("DequantizeLinear", g.op("QuantizeLinear", g.input(0), *parameters), *parameters)
    return g.copy(data, *g.inputs[1:])


@rewrite("qdq-float16-scale", "the same node in float32, between Casts")
def in_float32(g: NodeBuilder) -> str:
    inputs = (name and g.op("Cast", name, to=TensorProto.FLOAT) for name in g.inputs)
    return g.op("Cast", g.copy(*inputs), to=TensorProto.FLOAT16)
