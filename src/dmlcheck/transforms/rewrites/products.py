"""Rewrites of matrix products."""

from itertools import zip_longest

from dmlcheck.transforms.builder import NodeBuilder, covers
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_PACKED = "com.microsoft::MatMulNBits"  # Its second input is one matrix, whatever its rank.
_CONTRIB = ("DynamicQuantizeMatMul", "FusedMatMul", "MatMulIntegerToFloat", "MatMulNBits")
_PRODUCTS = ("MatMul", "MatMulInteger", "QLinearMatMul", *(f"com.microsoft::{name}" for name in _CONTRIB))
_KEPT = 3  # The last axes stay as they are: the matrices, and one axis that the product broadcasts itself.


def _second(g: NodeBuilder) -> int:
    return 3 if g.node.op == "QLinearMatMul" else 1


def _multiply(g: NodeBuilder, a: str, b: str) -> str:
    inputs = [a, *g.inputs[1:]]
    inputs[_second(g)] = b
    return g.copy(*inputs)


@rewrite("matmul-batch-size matmulnbits-batch-size", "a 2-D matrix product")
def as_one_matrix(g: NodeBuilder) -> str:
    a, b = g.input(0), g.input(_second(g))
    if g.node.op != _PACKED and g.rank(b) > 2:
        raise NoRewrite("its second input is a batch of matrices")
    has_columns = g.node.op == _PACKED or g.rank(b) > 1
    if g.info(a).shape is None and g.opset >= 14:
        product = _multiply(g, g.op("Flatten", a, axis=-1), b)
        shape = g.op("Concat", g.dimensions(a, 0, -1), g.dimensions(product, 1), axis=0)
        return g.op("Reshape", product, shape, allowzero=1)
    rows = g.sizes(a, slice(-1))
    product = _multiply(g, g.op("Flatten", a, axis=len(rows)), b)
    return g.reshape(product, rows + ([g.size(product, 1, rank=2)] if has_columns else []))


def _expanded(g: NodeBuilder, name: str, other: str) -> str:
    """Broadcast along the leading axes of `other`, unless it provably need not be."""
    own, theirs = g.shape(name)[:-_KEPT], g.shape(other)[:-_KEPT]
    pairs = zip_longest(reversed(own), reversed(theirs), fillvalue=1)
    if all(covers(size, their) for size, their in pairs) or all(size == 1 for size in own):
        return name
    return g.op("Expand", name, g.vector([*g.sizes(other, slice(-_KEPT)), *[1] * _KEPT]))


@rewrite("matmul-rank operator-rank", "a matrix product of rank 4 or less, between two Reshapes", *_PRODUCTS)
def folded_product(g: NodeBuilder) -> str:
    a, b = g.input(0), g.input(_second(g))
    if g.node.attribute("transBatchA") or g.node.attribute("transBatchB"):
        raise NoRewrite("it transposes its batch axes")
    if g.node.op != _PACKED and any(g.rank(name) > 1 for name in g.inputs if name not in ("", a, b)):
        raise NoRewrite("its scales or zero points have batch axes of their own")
    if g.node.op == _PACKED or (g.rank(b) <= 2 and not any(map(g.node.attribute, ("transA", "transB")))):
        return as_one_matrix(g)
    if g.rank(b) == 1:
        raise NoRewrite("it transposes, and its second input is a vector")

    operands = _expanded(g, a, b), _expanded(g, b, a)
    leads = [g.sizes(name, slice(-_KEPT)) for name in operands]
    folded = [
        g.reshape(name, [g.product(lead), *g.sizes(name, slice(-_KEPT, None))]) if lead else name
        for name, lead in zip(operands, leads, strict=True)
    ]
    product = _multiply(g, *folded)
    lead = max(leads, key=lambda sizes: any(size != 1 for size in sizes))
    ones = [1] * (max(map(len, leads)) - len(lead))
    rank = _KEPT + (g.rank(a) > 1)
    return g.reshape(product, [*ones, *lead, *(g.size(product, axis, rank) for axis in range(1, rank))])


@rewrite("matmul-vector", "a MatMul with a one-column matrix")
def matmul_vector(g: NodeBuilder) -> str:
    a, b = g.inputs
    if g.rank(b) != 1:
        raise NoRewrite("its second input is not always a vector")
    return g.squeeze(g.copy(a, g.unsqueeze(b, [1])), [-1 if g.opset >= 11 else g.rank(a) - 1])


@rewrite("fused-gemm-without-bias", "a Gemm with a bias of zero", "Gemm")
@rewrite("gemm-without-bias", "a Gemm with a bias of zero")
def gemm_with_bias(g: NodeBuilder) -> str:
    return g.copy(*g.inputs[:2], g.constant([0], like=g.input(0)))
