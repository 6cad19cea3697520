"""Matrix products."""

from itertools import zip_longest

from dmlcheck.transforms.builder import NodeBuilder, covers
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_PACKED = "com.microsoft::MatMulNBits"  # Its second input is one matrix, whatever its rank.
_OTHER_PRODUCTS = (
    "MatMulInteger",
    "QLinearMatMul",
    "com.microsoft::DynamicQuantizeMatMul",
    "com.microsoft::FusedMatMul",
    "com.microsoft::MatMulIntegerToFloat",
    _PACKED,
)
_KEPT = 3  # The last axes stay as they are: the matrices, and one axis that the product broadcasts itself.


def _second(d: NodeBuilder) -> int:
    return 3 if d.node.op == "QLinearMatMul" else 1


def _multiply(d: NodeBuilder, a: str, b: str) -> str:
    inputs = [a, *d.inputs[1:]]
    inputs[_second(d)] = b
    return d.same(*inputs)


def _as_one_matrix(d: NodeBuilder) -> str:
    a, b = d.input(0), d.input(_second(d))
    if d.node.op != _PACKED and d.rank(b) > 2:
        raise NoRewrite("its second input is a batch of matrices")
    has_columns = d.node.op == _PACKED or d.rank(b) > 1
    if d.info(a).shape is None and d.opset >= 14:
        product = _multiply(d, d.op("Flatten", a, axis=-1), b)
        shape = d.op("Concat", d.dimensions(a, 0, -1), d.dimensions(product, 1), axis=0)
        return d.op("Reshape", product, shape, allowzero=1)
    rows = d.sizes(a, slice(-1))
    product = _multiply(d, d.op("Flatten", a, axis=len(rows)), b)
    return d.reshape(product, rows + ([d.size(product, 1, rank=2)] if has_columns else []))


def _spread(d: NodeBuilder, name: str, other: str) -> str:
    """Broadcast along the leading axes of `other`, unless it provably need not be."""
    own, theirs = d.shape(name)[:-_KEPT], d.shape(other)[:-_KEPT]
    pairs = zip_longest(reversed(own), reversed(theirs), fillvalue=1)
    if all(covers(size, their) for size, their in pairs) or all(size == 1 for size in own):
        return name
    return d.op("Expand", name, d.vector([*d.sizes(other, slice(-_KEPT)), *[1] * _KEPT]))


def _folded(d: NodeBuilder) -> str:
    a, b = d.input(0), d.input(_second(d))
    if d.node.attribute("transBatchA") or d.node.attribute("transBatchB"):
        raise NoRewrite("it transposes its batch axes")
    if d.node.op != _PACKED and any(d.rank(name) > 1 for name in d.inputs if name not in ("", a, b)):
        raise NoRewrite("its scales or zero points have batch axes of their own")
    if d.node.op == _PACKED or (d.rank(b) <= 2 and not any(map(d.node.attribute, ("transA", "transB")))):
        return _as_one_matrix(d)
    if d.rank(b) == 1:
        raise NoRewrite("it transposes, and its second input is a vector")

    operands = _spread(d, a, b), _spread(d, b, a)
    leads = [d.sizes(name, slice(-_KEPT)) for name in operands]
    folded = [
        d.reshape(name, [d.product(lead), *d.sizes(name, slice(-_KEPT, None))]) if lead else name
        for name, lead in zip(operands, leads, strict=True)
    ]
    product = _multiply(d, *folded)
    lead = max(leads, key=lambda sizes: any(size != 1 for size in sizes))
    ones = [1] * (max(map(len, leads)) - len(lead))
    rank = _KEPT + (d.rank(a) > 1)
    return d.reshape(product, [*ones, *lead, *(d.size(product, axis, rank) for axis in range(1, rank))])


_FOLDED = "a product of rank 4 or less, between Reshapes"
matmul_rank = rewrite("matmul-rank", _FOLDED)(_folded)
product_rank = rewrite("operator-rank", _FOLDED, *_OTHER_PRODUCTS)(_folded)
matmul_batch_size = rewrite("matmul-batch-size", "a product of two single matrices")(_as_one_matrix)


@rewrite("matmul-vector", "a product with a column")
def matmul_vector(d: NodeBuilder) -> str:
    a, b = d.inputs
    if d.rank(b) != 1:
        raise NoRewrite("its second input is not always a vector")
    return d.squeeze(d.same(a, d.unsqueeze(b, [1])), [-1 if d.opset >= 11 else d.rank(a) - 1])


@rewrite("gemm-without-bias", "a Gemm with a bias of zero")
def gemm_with_bias(d: NodeBuilder) -> str:
    return d.same(*d.inputs[:2], d.constant([0], like=d.input(0)))
