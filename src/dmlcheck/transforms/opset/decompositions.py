"""Writes an operator that an opset lacks with operators that it has.

ONNX defines many operators by a function body, but the runtime's kernel need not follow that. The body of
LayerNormalization loses the variance of values that are far from 0, and that of Attention masks in another
way than the kernel. So a body is used only for the operators listed here.
"""

import math
from collections.abc import Callable

import numpy as np

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite

_RUN_AS_THEIR_BODY = (  # The CPU has no kernel for these.
    "CastLike CenterCropPad GroupNormalization HardSwish Mish NegativeLogLikelihoodLoss "
    "SoftmaxCrossEntropyLoss Swish"
)
_ELEMENTWISE = "Celu Gelu GreaterOrEqual LessOrEqual"
EXACT_BODIES = frozenset(f"{_RUN_AS_THEIR_BODY} {_ELEMENTWISE}".split())


def _layer_normalization(g: NodeBuilder) -> str:
    """In the pattern that the runtime fuses into its own kernel again, which needs Pow and a bias."""
    x, scale, bias = (_widened(g, g.input(index)) for index in range(3))
    mean = _mean(g, x)
    centred = g.op("Sub", x, mean)
    deviation = _root_mean_square(g, centred)
    for index, statistic in ((1, mean), (2, g.op("Reciprocal", deviation))):
        g.set_output(index, g.op("Cast", statistic, to=g.node.attribute("stash_type")))
    result = g.op("Mul", g.op("Div", centred, deviation), scale)
    if not bias and (sizes := g.info(scale).sizes):
        bias = g.constant(np.zeros(sizes), like=scale)
    return _narrowed(g, g.op("Add", result, bias) if bias else result, like=g.input(0))


def _rms_normalization(g: NodeBuilder) -> str:
    x, scale = (_widened(g, name) for name in g.inputs)
    if g.info(x).type != g.info(scale).type:
        raise NoRewrite(f"opset {g.opset} has no RMSNormalization with a scale of another type")
    return _narrowed(g, g.op("Mul", g.op("Div", x, _root_mean_square(g, x)), scale), like=g.input(1))


def _attention(g: NodeBuilder) -> str:
    if any(g.inputs[3:]) or len(g.node.writes) > 1 or g.node.attribute("is_causal"):
        raise NoRewrite("releases of onnxruntime compute an Attention with a mask or a cache differently")
    windows = [g.node.attribute(f"{side}_window_size", -1) for side in ("left", "right")]
    if g.node.attribute("softcap") or windows != [-1, -1]:
        raise NoRewrite(f"opset {g.opset} has no Attention with a soft cap or a window")
    q, k, v = (_widened(g, name) for name in g.inputs[:3])
    if g.rank(q) != 4 or len({g.fixed_size(name, 1) for name in (q, k, v)}) > 1:
        raise NoRewrite(f"opset {g.opset} has no Attention with packed or shared heads")
    scale = g.node.attribute("scale") or 1 / math.sqrt(g.fixed_size(q, 3))
    scores = g.op(
        "Mul", g.op("MatMul", q, g.op("Transpose", k, perm=[0, 1, 3, 2])), g.constant(scale, like=q)
    )
    return _narrowed(g, g.op("MatMul", g.op("Softmax", scores, axis=3), v), like=g.input(0))


def _root_mean_square(g: NodeBuilder, name: str) -> str:
    two, epsilon = (g.constant(n, like=_widened(g, g.input(0))) for n in (2, g.node.attribute("epsilon")))
    return g.op("Sqrt", g.op("Add", _mean(g, g.op("Pow", name, two)), epsilon))


def _mean(g: NodeBuilder, name: str) -> str:
    """Over the node's `axis`, and all that follow it."""
    axis = g.node.attribute("axis")
    # On an empty input, ReduceMean ignores a negative axis. That shows only in the statistics.
    if axis < 0 and len(g.node.writes) == 1 and g.info(g.input(0)).shape is None:
        axes = list(range(axis, 0))
    else:
        axes = list(range(g.rank(g.input(0))))[axis:]
    return g.reduce("ReduceMean", name, axes)


def _widened(g: NodeBuilder, name: str) -> str:
    """The kernels sum 16-bit floats in float32."""
    return g.cast(name, "float") if _is_narrow(g, name) else name


def _narrowed(g: NodeBuilder, name: str, like: str) -> str:
    return g.cast(name, g.type(like)) if _is_narrow(g, like) else name


def _is_narrow(g: NodeBuilder, name: str) -> bool:
    return bool(name) and g.type(name) in ("float16", "bfloat16")


DECOMPOSITIONS: dict[str, Callable[[NodeBuilder], str]] = {
    "Attention": _attention,
    "LayerNormalization": _layer_normalization,
    "RMSNormalization": _rms_normalization,
}
