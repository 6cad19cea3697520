"""Rewrites of element-wise operators, reductions and activations."""

import numpy as np

from dmlcheck.model.tensor_info import dtype_of
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_FLOATS = ("float16", "float", "double")


@rewrite("clip-int64-without-max", "a Max")
def clip_without_max(g: NodeBuilder) -> str:
    data, low = g.input(0), g.input(1)
    if low and g.info(low).shape != ():  # Clip takes a [1] for a scalar, where Max would broadcast it.
        low = g.op("Reshape", low, g.constant([]))
    return g.op("Max", data, low) if low else data


@rewrite("isinf-detects-nothing", "a comparison that is always false")
def isinf_detects_nothing(g: NodeBuilder) -> str:
    return g.op("Less", g.input(0), g.input(0))


@rewrite("exp-overflow", "Relu(x) + Softplus(-Abs(x))", "Softplus")
def softplus(g: NodeBuilder) -> str:
    return g.op("Add", g.op("Relu", g.input(0)), g.copy(g.op("Neg", g.op("Abs", g.input(0)))))


@rewrite("exp-overflow", "a ReduceLogSumExp that subtracts the maximum first", "ReduceLogSumExp")
def log_sum_exp(g: NodeBuilder) -> str:
    data, *axes = g.inputs
    if (type_ := g.info(data).type) not in _FLOATS:
        raise NoRewrite("its input is not a float")
    along = {name: g.node.attribute(name) or None for name in ("axes", "noop_with_empty_axes")}
    largest = float(np.finfo(dtype_of(str(type_))).max)
    peak = g.op("ReduceMax", data, *axes, keepdims=1, **along)
    # An infinite peak would turn the difference into NaN.
    peak = g.op("Min", g.op("Max", peak, g.constant(-largest, like=data)), g.constant(largest, like=data))
    rest = g.copy(g.op("Sub", data, peak), *axes)
    if not g.node.attribute("keepdims"):
        peak = g.op("ReduceMax", peak, *axes, keepdims=0, **along)
    return g.op("Add", rest, peak)


@rewrite("rnn-activation", "a node whose activation names have the letter case that ONNX defines")
def rnn_activation(g: NodeBuilder) -> str:
    names = [name.lower() for name in g.node.attribute("activations")]
    if "affine" in names:
        raise NoRewrite("DirectML has no Affine activation")
    for word in ("relu", "sigmoid", "tanh"):  # Each starts a word of its own, as in LeakyRelu.
        names = [name.replace(word, word.title()) for name in names]
    return g.copy(*g.inputs, activations=[name[:1].upper() + name[1:] for name in names])


@rewrite("float16-sum-overflow", "the same node in float32, between Casts")
def in_float32(g: NodeBuilder) -> str:
    inputs = (g.cast(name, "float") if g.info(name).type == "float16" else name for name in g.inputs)
    return g.cast(g.copy(*inputs), str(g.invariants[g.node.writes[0]].type))


@rewrite("output-shape", "an Identity, and a mask of zeros", "Dropout")
def dropout_with_mask(g: NodeBuilder) -> str:
    """Below opset 10 the mask has the type of the input, and the CPU fills it with zeros."""
    data = g.input(0)
    if g.node.since >= 10:
        raise NoRewrite("its mask has another meaning from opset 10")
    g.set_output(1, g.cast(g.op("Less", data, data), g.type(data)))
    return data
