"""Forms that write a node with other operators."""

from collections.abc import Callable

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.forms.barriers import barrier
from dmlcheck.transforms.forms.form import form
from dmlcheck.transforms.opset.decompositions import DECOMPOSITIONS
from dmlcheck.transforms.references import FORMS
from dmlcheck.transforms.rewrites import einsum, elementwise, fusions

for _op, _build in (*DECOMPOSITIONS.items(), *FORMS.items()):
    form("simpler operators", _op)(_build)
form("a MatMul between Reshapes", "Einsum")(einsum.einsum_as_matmuls)
form("a Slice for each output", "Split")(fusions.split_as_slices)
form("a Max with 0", "Relu")(fusions.relu_as_max)
form("Relu(x) + Softplus(-Abs(x))", "Softplus")(elementwise.softplus)
form("a ReduceLogSumExp that subtracts the maximum first", "ReduceLogSumExp")(elementwise.log_sum_exp)

# Each takes the builder, a function that makes a constant of the input's type, and the node's inputs.
_FORMULAS: dict[str, Callable[..., str]] = {
    "Abs": lambda g, n, x: g.op("Max", x, g.op("Neg", x)),
    "Neg": lambda g, n, x: g.op("Mul", x, n(-1)),
    "Reciprocal": lambda g, n, x: g.op("Div", n(1), x),
    "Sigmoid": lambda g, n, x: g.op("Reciprocal", g.op("Add", g.op("Exp", g.op("Neg", x)), n(1))),
    "Softsign": lambda g, n, x: g.op("Div", x, g.op("Add", g.op("Abs", x), n(1))),
    "Sub": lambda g, n, a, b: g.op("Add", a, g.op("Neg", b)),
}


@form("other element-wise operators", " ".join(_FORMULAS))
def by_formula(g: NodeBuilder) -> str:
    if g.type(g.input(0)) != "float":
        raise NoRewrite("the formulas are for float32")
    return _FORMULAS[g.node.op](g, lambda number: g.constant(number, like=g.input(0)), *g.inputs)


@form("a Gather of the positions that it selects", "Slice")
def slice_as_gather(g: NodeBuilder) -> str:
    """A Slice of 0, 1, 2 and so on gives the positions. The runtime folds that where the size is fixed."""
    data, starts, ends, axes, steps = map(g.input, range(5))
    chosen = g.numbers(axes) if axes else range(g.fixed_size(starts, 0))
    for index, axis in enumerate(chosen):
        start, end, step = (
            name and g.op("Gather", name, g.constant([index])) for name in (starts, ends, steps)
        )
        every = g.positions(g.size(g.input(0), axis))
        positions = g.op("Slice", every, start, end, g.constant([0], like=starts), *filter(None, [step]))
        data = g.op("Gather", data, positions, axis=axis)
    return data


@form("a reduction over the spatial axes", "GlobalAveragePool GlobalMaxPool")
def global_pool(g: NodeBuilder) -> str:
    op = "ReduceMean" if g.node.op == "GlobalAveragePool" else "ReduceMax"
    return g.reduce(op, g.input(0), range(2, g.rank(g.input(0))))


@form("Exp and a sum", "Softmax LogSoftmax")
def softmax(g: NodeBuilder) -> str:
    data, axis = g.input(0), g.node.attribute("axis")
    axes = list(range(g.rank(data)))[axis:][: 1 if g.node.since >= 13 else None]
    wide = g.cast(data, "float") if g.type(data) == "float16" else data
    shifted = g.op("Sub", wide, g.reduce("ReduceMax", wide, axes))
    powers = g.op("Exp", shifted)
    total = g.reduce("ReduceSum", powers, axes)
    result = (
        g.op("Div", powers, total) if g.node.op == "Softmax" else g.op("Sub", shifted, g.op("Log", total))
    )
    return g.cast(result, g.type(data))


@form("a MatMul and arithmetic", "Gemm")
def gemm(g: NodeBuilder) -> str:
    given, bias = g.node.attribute, g.input(2)
    if g.type(g.input(0)) not in ("float16", "float", "double"):
        raise NoRewrite("its factors are not floats")

    def scaled(name: str, factor: float) -> str:
        return name if factor == 1 else g.op("Mul", name, g.constant(factor, like=g.input(0)))

    a, b = (
        g.op("Transpose", name, perm=[1, 0]) if given(flag) else name
        for name, flag in zip(g.inputs, ("transA", "transB"), strict=False)
    )
    product = scaled(g.op("MatMul", a, b), given("alpha"))
    if not bias or not given("beta"):
        return product
    return g.op("Add", barrier(g, product, g.type(a)), scaled(bias, given("beta")))


@form("a Conv without a bias, and an Add", "Conv ConvTranspose")
def separate_bias(g: NodeBuilder) -> str:
    data, weights, bias = map(g.input, range(3))
    if not bias:
        raise NoRewrite("it has no bias")
    result = barrier(g, g.copy(data, weights), g.type(data))
    return g.op("Add", result, g.unsqueeze(bias, range(1, g.rank(weights) - 1)))
