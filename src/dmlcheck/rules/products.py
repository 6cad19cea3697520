"""Matrix products, apart from their rank."""

from dmlcheck.analysis.queries import einsum_terms
from dmlcheck.rules.context import NodeContext, Operand
from dmlcheck.rules.optimized_away import becomes_gemm
from dmlcheck.rules.ranks import MAX_RANK
from dmlcheck.rules.rule import HELPER, ISSUES, PULLS, Example, Hit, kernel_source, node_rule

MAX_MATRICES = 65535
MAX_PRODUCT_LABELS = 5  # Two batch dimensions, rows, columns, and the one that is summed.


@node_rule(
    "MatMul",
    slug="matmul-batch-size",
    message=f"DirectML may reject a MatMul of more than {MAX_MATRICES} matrices",
    why="A user reported a failure when the dimension before the two matrix dimensions was larger than "
    f"{MAX_MATRICES}. The limit is not documented.",
    advice="merge that dimension into the rows, or multiply in several parts",
    effect="throws",
    severity="warning",
    evidence="reported",
    source="https://github.com/microsoft/DirectML/issues/650",
    by_value=True,
    example=Example(13, "(float[65536,1,2] a, float[2,2] b) => (y) { y = MatMul(a, b) }", {"65536": "65535"}),
)
def matmul_batch_size(ctx: NodeContext) -> bool:
    batched = [operand for operand in ctx.gpu_inputs if operand.rank > 2]
    return any(operand.size(-3) > MAX_MATRICES for operand in batched) and not becomes_gemm(ctx)


@node_rule(
    "MatMul",
    slug="matmul-vector",
    message="DirectML may give wrong values for a MatMul whose second input is 1-D",
    why="The execution provider gives the vector a stride of 0. The node then fails, or reads the same "
    "element everywhere. The tests of onnxruntime skip this case on DirectML.",
    advice="make the vector a column with Unsqueeze, and Squeeze the result",
    effect="wrong-result",
    severity="warning",
    evidence="inferred",
    source=kernel_source("MatMul"),
    example=Example(13, "(float[2,3] a, float[3] b) => (y) { y = MatMul(a, b) }", {"float[3]": "float[3,1]"}),
)
def matmul_vector(ctx: NodeContext) -> bool:
    return ctx.input(1).rank == 1 and ctx.input(1).info.count not in (0, 1)


@node_rule(
    "Gemm",
    slug="gemm-without-bias",
    message="DirectML rejects a Gemm that has no bias",
    why="The bias is optional from opset 11, but the execution provider requires it.",
    advice="use onnxruntime 1.13 or later, or pass a bias of zeros",
    effect="throws",
    severity="error",
    evidence="reported",
    source=f"{PULLS}/12568",
    releases="1.12",
    example=Example(
        13, "(float[2,3] a, float[3,2] b, float[2] c) => (y) { y = Gemm(a, b) }", {"a, b)": "a, b, c)"}
    ),
)
def gemm_without_bias(ctx: NodeContext) -> bool:
    return not ctx.has(2)


@node_rule(
    "Einsum",
    slug="einsum-broadcast",
    message="DirectML rejects an Einsum that broadcasts a dimension of 1",
    why="The execution provider requires each label to have the same size everywhere.",
    advice="use Expand on the smaller input, or remove the dimension with Squeeze and delete its label",
    effect="throws",
    severity="error",
    evidence="source",
    source=HELPER,
    example=Example(
        13,
        '(float[2,1] a, float[2,3] b) => (y) { y = Einsum<equation="ij,ij->ij">(a, b) }',
        {"[2,1]": "[2,3]"},
    ),
)
def einsum_broadcast(ctx: NodeContext) -> str | None:
    uses: dict[str, list[tuple[Operand, int]]] = {}
    for index, term in enumerate(einsum_terms(ctx.required("equation"))[0]):
        for axis, label in enumerate(term):
            uses.setdefault(label, []).append((ctx.input(index), axis))
    dims = {label: [operand.dim(axis) for operand, axis in uses[label]] for label in uses}
    differing = [
        label for label in uses if len(uses[label]) > 1 and (None in dims[label] or len(set(dims[label])) > 1)
    ]
    # Known sizes first: one unknown size must not hide a certain fault elsewhere.
    for label in sorted(differing, key=lambda label: not all(isinstance(dim, int) for dim in dims[label])):
        sizes = {operand.size(axis) for operand, axis in uses[label]}
        if len(sizes) > 1 and 1 in sizes:
            return f"label {label} has the sizes 1 and {max(sizes - {1})}"
    return None


@node_rule(
    "Einsum",
    slug="einsum-labels",
    message=f"DirectML rejects an Einsum with more than {MAX_RANK} different labels",
    why="The execution provider gives each tensor one dimension for every label of the equation. DirectML "
    f"has no tensors above rank {MAX_RANK}.",
    advice="merge dimensions that always appear together with Reshape, and give them one label",
    effect="throws",
    severity="error",
    evidence="source",
    source=kernel_source("EinSum"),
    releases="1.19+",
    example=Example(
        13,
        '(float[2,2,2,2,2] x) => (y) { y = Einsum<equation="abcde,efghi->ai">(x, x) }',
        {"efghi->ai": "abcde->ab"},
    ),
)
def einsum_labels(ctx: NodeContext) -> str | None:
    inputs, output = einsum_terms(ctx.required("equation"))
    count = len(set("".join(inputs)))
    # A longer term is a tensor of that rank, which tensor-rank reports.
    return f"{count} labels" if count > MAX_RANK >= max(map(len, [*inputs, output])) else None


@node_rule(
    "Einsum",
    slug="einsum-expanded-product",
    message=f"DirectML may crash on an Einsum product with more than {MAX_PRODUCT_LABELS} labels",
    why=f"The execution provider uses a matrix product for at most {MAX_PRODUCT_LABELS} labels. With more, "
    "it builds a tensor with a dimension for every label, and sums that. A user reported a crash in such a "
    "node of windowed attention. It is not known whether the size or the driver matters.",
    advice=f"merge the batch dimensions with Reshape, until at most {MAX_PRODUCT_LABELS} labels remain",
    effect="crash",
    severity="warning",
    evidence="inferred",
    source=f"{ISSUES}/26842",
    releases="1.19+",
    example=Example(
        13,
        '(float[2,2,2,3,4] x) => (y) { y = Einsum<equation="abcid,abcjd->abcij">(x, x) }',
        {"abc": "ab", "2,2,2": "4,2"},
    ),
)
def einsum_expanded_product(ctx: NodeContext) -> Hit | None:
    inputs, output = einsum_terms(ctx.required("equation"))
    count = len(set("".join(inputs)))
    if len(inputs) != 2 or len(output) == count or not MAX_PRODUCT_LABELS < count <= MAX_RANK:
        return None
    return Hit(f"{count} labels", caveat="the size at which it fails is not known")
