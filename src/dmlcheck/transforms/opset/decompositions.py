"""Writes an operator that an opset lacks with operators that it has.

ONNX defines many operators by a function body, but the runtime's kernel need not follow that. The body of
LayerNormalization loses the variance of values that are far from 0, and that of Attention masks in another
way than the kernel. So a body is used only for the operators listed here.
"""

import math
from collections.abc import Callable

import numpy as np
from onnx import TensorProto, helper

from dmlcheck.model.tensor_info import ELEMENT_CODES
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite

_RUN_AS_THEIR_BODY = (  # The CPU has no kernel for these.
    "CastLike CenterCropPad GroupNormalization HardSwish Mish NegativeLogLikelihoodLoss "
    "SoftmaxCrossEntropyLoss Swish"
)
_ELEMENTWISE = "Celu Gelu GreaterOrEqual LessOrEqual"
EXACT_BODIES = frozenset(f"{_RUN_AS_THEIR_BODY} {_ELEMENTWISE}".split())


def _layer_normalization(d: NodeBuilder) -> str:
    """In the pattern that the runtime fuses into its own kernel again, which needs Pow and a bias."""
    x, scale, bias = (_widened(d, d.input(index)) for index in range(3))
    mean = _mean(d, x)
    centred = d.op("Sub", x, mean)
    deviation = _root_mean_square(d, centred)
    for index, statistic in ((1, mean), (2, d.op("Reciprocal", deviation))):
        if output := d.node.output(index):
            cast = d.op("Cast", statistic, to=d.node.attribute("stash_type"))
            d.nodes.append(helper.make_node("Identity", [cast], [output.name]))
    result = d.op("Mul", d.op("Div", centred, deviation), scale)
    if not bias and (sizes := d.info(scale).sizes):
        bias = d.constant(np.zeros(sizes), like=scale)
    return _narrowed(d, d.op("Add", result, bias) if bias else result, like=d.input(0))


def _rms_normalization(d: NodeBuilder) -> str:
    x, scale = (_widened(d, name) for name in d.inputs)
    if d.info(x).type != d.info(scale).type:
        raise NoRewrite(f"opset {d.opset} has no RMSNormalization with a scale of another type")
    return _narrowed(d, d.op("Mul", d.op("Div", x, _root_mean_square(d, x)), scale), like=d.input(1))


def _attention(d: NodeBuilder) -> str:
    if any(d.inputs[3:]) or len(d.node.writes) > 1 or d.node.attribute("is_causal"):
        raise NoRewrite("releases of onnxruntime compute an Attention with a mask or a cache differently")
    windows = [d.node.attribute(f"{side}_window_size", -1) for side in ("left", "right")]
    if d.node.attribute("softcap") or windows != [-1, -1]:
        raise NoRewrite(f"opset {d.opset} has no Attention with a soft cap or a window")
    q, k, v = (_widened(d, name) for name in d.inputs[:3])
    if d.rank(q) != 4 or len({d.fixed_size(name, 1) for name in (q, k, v)}) > 1:
        raise NoRewrite(f"opset {d.opset} has no Attention with packed or shared heads")
    scale = d.node.attribute("scale") or 1 / math.sqrt(d.fixed_size(q, 3))
    scores = d.op(
        "Mul", d.op("MatMul", q, d.op("Transpose", k, perm=[0, 1, 3, 2])), d.constant(scale, like=q)
    )
    return _narrowed(d, d.op("MatMul", d.op("Softmax", scores, axis=3), v), like=d.input(0))


def _root_mean_square(d: NodeBuilder, name: str) -> str:
    two, epsilon = (d.constant(n, like=_widened(d, d.input(0))) for n in (2, d.node.attribute("epsilon")))
    return d.op("Sqrt", d.op("Add", _mean(d, d.op("Pow", name, two)), epsilon))


def _mean(d: NodeBuilder, name: str) -> str:
    """Over the node's `axis`, and all that follow it."""
    axis = d.node.attribute("axis")
    # On an empty input, ReduceMean ignores a negative axis. That shows only in the statistics.
    if axis < 0 and len(d.node.writes) == 1 and d.info(d.input(0)).shape is None:
        axes = list(range(axis, 0))
    else:
        axes = list(range(d.rank(d.input(0))))[axis:]
    return d.op("ReduceMean", name, axes=axes) if d.opset < 18 else d.op("ReduceMean", name, d.constant(axes))


def _widened(d: NodeBuilder, name: str) -> str:
    """The kernels sum 16-bit floats in float32."""
    return d.op("Cast", name, to=TensorProto.FLOAT) if _is_narrow(d, name) else name


def _narrowed(d: NodeBuilder, name: str, like: str) -> str:
    return d.op("Cast", name, to=ELEMENT_CODES[str(d.info(like).type)]) if _is_narrow(d, like) else name


def _is_narrow(d: NodeBuilder, name: str) -> bool:
    if name and not d.info(name).type:
        raise NoRewrite(f"the type of '{name}' is not known")
    return d.info(name).type in ("float16", "bfloat16")


DECOMPOSITIONS: dict[str, Callable[[NodeBuilder], str]] = {
    "Attention": _attention,
    "LayerNormalization": _layer_normalization,
    "RMSNormalization": _rms_normalization,
}
