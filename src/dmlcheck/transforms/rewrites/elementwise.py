"""Element-wise operators, reductions and activations."""

import numpy as np

from dmlcheck.model.tensor_info import dtype_of
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_FLOATS = ("float16", "float", "double")


@rewrite("clip-int64-without-max", "a Max")
def clip_without_max(d: NodeBuilder) -> str:
    data, low = d.input(0), d.input(1)
    if low and d.info(low).shape != ():  # Clip takes a [1] for a scalar, where Max would broadcast it.
        low = d.op("Reshape", low, d.constant([]))
    return d.op("Max", data, low) if low else data


@rewrite("isinf-detects-nothing", "a comparison that is always false")
def isinf_detects_nothing(d: NodeBuilder) -> str:
    return d.op("Less", d.input(0), d.input(0))


@rewrite("exp-overflow", "Relu(x) + Softplus(-Abs(x))", "Softplus")
def softplus(d: NodeBuilder) -> str:
    return d.op("Add", d.op("Relu", d.input(0)), d.same(d.op("Neg", d.op("Abs", d.input(0)))))


@rewrite("exp-overflow", "a ReduceLogSumExp with the maximum taken out first", "ReduceLogSumExp")
def log_sum_exp(d: NodeBuilder) -> str:
    data, *axes = d.inputs
    if (type_ := d.info(data).type) not in _FLOATS:
        raise NoRewrite("its input is not a float")
    along = {name: d.node.attribute(name) or None for name in ("axes", "noop_with_empty_axes")}
    largest = float(np.finfo(dtype_of(str(type_))).max)
    peak = d.op("ReduceMax", data, *axes, keepdims=1, **along)
    # An infinite peak would turn the difference into NaN.
    peak = d.op("Min", d.op("Max", peak, d.constant(-largest, like=data)), d.constant(largest, like=data))
    rest = d.same(d.op("Sub", data, peak), *axes)
    if not d.node.attribute("keepdims"):
        peak = d.op("ReduceMax", peak, *axes, keepdims=0, **along)
    return d.op("Add", rest, peak)


@rewrite("rnn-activation", "a layer whose activations are spelt as ONNX spells them")
def rnn_activation(d: NodeBuilder) -> str:
    names = [name.lower() for name in d.node.attribute("activations")]
    if "affine" in names:
        raise NoRewrite("DirectML has nothing like Affine")
    for word in ("relu", "sigmoid", "tanh"):  # Each starts a word of its own, as in LeakyRelu.
        names = [name.replace(word, word.title()) for name in names]
    return d.same(*d.inputs, activations=[name[:1].upper() + name[1:] for name in names])
