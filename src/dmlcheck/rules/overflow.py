"""Values that leave the range of their type on a GPU, where the CPU computes more widely or carefully."""

import math

import numpy as np

from dmlcheck.model.weights import Array
from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import ISSUES, PROVIDER, Example, node_rule

FLOAT16_MAX = float(np.finfo(np.float16).max)
_MEANS = ("GlobalAveragePool", "ReduceLogSum", "ReduceMean")
_SQUARES = ("LpNormalization", "RMSNormalization", "ReduceL2", "SimplifiedLayerNormalization")
_VARIANCES = ("InstanceNormalization", "LayerNormalization", "MeanVarianceNormalization")


def _follows_overflow(ctx: NodeContext) -> bool:
    """The trace goes on from 65504 after an overflow, which has a finding of its own."""
    return ctx.input().type == "float16" and not np.abs(ctx.input().range).max() < FLOAT16_MAX


def _summed_axes(ctx: NodeContext, rank: int) -> tuple[int, ...]:
    op = ctx.node.op
    if op in ("GlobalAveragePool", "InstanceNormalization"):
        return tuple(range(2, rank))
    if op == "LpNormalization":
        return (ctx.attribute("axis"),)
    if op.endswith(("LayerNormalization", "RMSNormalization")):
        return tuple(range(ctx.attribute("axis", -1) % rank, rank))
    axes = ctx.input(1).numbers if ctx.has(1) else ctx.attribute("axes")
    return tuple(axes or (() if ctx.attribute("noop_with_empty_axes") else range(rank)))


def _terms(ctx: NodeContext, data: Array, axes: tuple[int, ...]) -> Array:
    if ctx.node.op in _MEANS or ctx.attribute("p") == 1:
        return data
    centred = data - data.mean(axes, keepdims=True) if ctx.node.op in _VARIANCES else data
    return np.square(centred)


@node_rule(
    *_MEANS,
    *_SQUARES,
    *_VARIANCES,
    slug="float16-sum-overflow",
    message="a sum inside this float16 operator is too large for float16",
    why="The result fits in float16, but an intermediate sum does not. On some adapters, DirectML may "
    "compute that sum in float16. The execution provider ignores stash_type.",
    advice="keep this node in float32, or run `dmlcheck fix --float16`",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=f"{PROVIDER}/Operators/DmlOperator.cpp",
    by_value=True,
    example=Example(
        13,
        "(float16[1,1,400,400] x) => (y) { size = Abs(x) y = GlobalAveragePool(size) }",
        {"400,400": "40,40"},
    ),
)
def float16_sum_overflow(ctx: NodeContext) -> str | None:
    if ctx.input().type != "float16" or _follows_overflow(ctx):
        return None
    data = np.atleast_1d(ctx.input().array).astype(np.float32)
    axes = tuple({axis % data.ndim for axis in _summed_axes(ctx, data.ndim)})  # One may be named twice.
    largest = np.abs(_terms(ctx, data, axes).sum(axes)).max()
    return f"the sum reaches {largest:.3g}; the float16 maximum is 65504" if largest > FLOAT16_MAX else None


@node_rule(
    "ReduceLogSumExp",
    "Softplus",
    slug="exp-overflow",
    message="an exponential inside this operator may overflow on DirectML",
    why="A user reported that ReduceLogSumExp gives infinity for values near 100. So DirectML probably does "
    "not subtract the maximum first, as the CPU does. Its documented Softplus also uses a plain exp.",
    advice="subtract the maximum first and add it back; for Softplus, use Relu(x) + Softplus(-Abs(x))",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=f"{ISSUES}/29099",
    by_value=True,
    example=Example(
        13,
        "(float[2,4] x) => (y) <float offset={100}> { large = Add(x, offset) y = ReduceLogSumExp(large) }",
        {"{100}": "{1}"},
    ),
)
def exp_overflow(ctx: NodeContext) -> str | None:
    limits = np.finfo(np.float16 if ctx.input().type == "float16" else np.float32)
    highest, ceiling = ctx.input().range[1], math.log(limits.max)
    if ceiling < highest < math.inf and not (limits.bits == 16 and highest == FLOAT16_MAX):
        return f"the input reaches {highest:.4g}; exp overflows above {ceiling:.3g}"
    if ctx.node.op != "Softplus" and -math.inf < highest < math.log(limits.smallest_subnormal):
        return f"the input stays below {highest:.4g}, so each exp is 0 and the logarithm is infinite"
    return None
