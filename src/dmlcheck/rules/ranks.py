"""Rank limits. The numbers are rows of opsets/limits.yaml."""

from collections.abc import Mapping
from typing import Any

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.optimized_away import becomes_gemm, joins_reshape_chain
from dmlcheck.rules.rule import ISSUES, PROVIDER, Example, Hit, kernel_source, node_rule
from dmlcheck.tables import table

MAX_RANK = 8
REFERENCE = "https://learn.microsoft.com/windows/win32/api/directml"


def _limited(slug: str) -> list[str]:
    return [op for op, row in table("limits").items() if row.get("rule", "operator-rank") == slug]


def _provider_refuses(ctx: NodeContext, row: Mapping[str, Any]) -> bool:
    if ctx.node.op_type == "DynamicQuantizeMatMul":
        return abs(ctx.input(0).rank - ctx.input(1).rank) > 2
    return bool(row["evidence"] == "source" or ctx.input().rank > row.get("provider", MAX_RANK))


def _above_limit(ctx: NodeContext) -> Hit | None:
    row = table("limits")[ctx.node.op]
    # A product has the rank of its larger operand.
    second = {"QLinearMatMul": 3}.get(ctx.node.op, 1 if "MatMul" in ctx.node.op else 0)
    operands = sorted((ctx.input(), ctx.input(second)), key=lambda operand: operand.info.shape is None)
    if not any(operand.rank > row["rank"] for operand in operands):
        return None
    if any(operand.info.count == 0 for operand in operands) and not _provider_refuses(ctx, row):
        return None  # It builds no operator for empty tensors, so DirectML's own limit does not apply.
    return Hit(
        message=f"DirectML rejects {ctx.node.op_type} above rank {row['rank']}",
        evidence=row["evidence"],
        source=f"{REFERENCE}/ns-directml-dml_{row['directml']}_operator_desc" if "directml" in row else None,
    )


@node_rule(
    slug="tensor-rank",
    message=f"DirectML has no tensors above rank {MAX_RANK}",
    why="The execution provider accepts nodes without checking ranks. It then fails when it passes the "
    "tensor to DirectML. This happens even for Reshape and Shape.",
    advice="merge neighboring dimensions, so that no tensor has more than 8",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{PROVIDER}/TensorDesc.cpp",
    only_with=lambda info: len(info.shape or ()) > MAX_RANK,
    by_value=True,
    example=Example(13, "(float[1,1,1,1,1,1,2,2,2] x) => (y) { y = Neg(x) }", {"[1,1,": "[1,"}),
)
def tensor_rank(ctx: NodeContext) -> bool:
    if ctx.node.bodies or ctx.node.op.startswith(("Sequence", "Optional")):  # Not DirectML operators.
        return False
    inputs = [ctx.input()] if ctx.node.op == "CastLike" else ctx.gpu_inputs  # The other gives only a type.
    return any(
        len(operand.info.shape or ()) > MAX_RANK
        and not joins_reshape_chain(ctx.analysis, operand.value.sole_consumer)
        for operand in inputs + ctx.outputs
    )


@node_rule(
    *_limited("matmul-rank"),
    slug="matmul-rank",
    message="DirectML rejects MatMul above rank 4",
    why="DirectML multiplies tensors of rank 2 to 4. The execution provider does not reshape larger inputs, "
    "even if the extra dimensions are 1. There is one exception from onnxruntime 1.21. A MatMul with static "
    "shapes, 2-D weights and a bias Add is fused into a 2-D Gemm, which works.",
    advice="merge the leading dimensions into one with Reshape, multiply, and reshape the result back",
    effect="throws",
    severity="error",
    evidence="reported",
    source=f"{ISSUES}/21583",
    example=Example(
        13, "(float[2,2,3,4,5] a, float[2,2,3,5,2] b) => (y) { y = MatMul(a, b) }", {"[2,2,": "[4,"}
    ),
)
def matmul_rank(ctx: NodeContext) -> bool:
    return bool(_above_limit(ctx)) and not becomes_gemm(ctx)


@node_rule(
    *_limited("trilu-rank"),
    slug="trilu-rank",
    message="DirectML rejects Trilu above rank 4",
    why="The execution provider builds Trilu from a DirectML operator that supports at most rank 4.",
    advice="merge the leading dimensions into one with Reshape, and reshape the result back",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("Trilu"),
    example=Example(14, "(float[2,2,2,3,3] x) => (y) { y = Trilu(x) }", {"[2,2,": "[4,"}),
)
def trilu_rank(ctx: NodeContext) -> bool:
    return bool(_above_limit(ctx))


@node_rule(
    *_limited("operator-rank"),
    slug="operator-rank",
    message="DirectML rejects this operator at this rank",
    why="Convolution and pooling support at most three spatial dimensions, and most quantized forms two. "
    "Quantized and fused matrix products, GridSample, GroupNorm, LRN and MaxUnpool support at most rank 4. "
    "The execution provider does not check the rank, so there is no CPU fallback.",
    advice="merge the extra dimensions into the batch, or split the operator along one of them",
    effect="throws",
    severity="error",
    evidence="documented",
    source=f"{REFERENCE}/ns-directml-dml_convolution_operator_desc",
    example=Example(
        13,
        "(float[1,1,3,3,3,3] x, float[1,1,2,2,2,2] w) => (y) { y = Conv(x, w) }",
        {"3,3,3,3": "3,3,3", "2,2,2,2": "2,2,2"},
    ),
)
def operator_rank(ctx: NodeContext) -> Hit | None:
    return _above_limit(ctx)
