"""Rewrites of operators that change a shape, and of those that only need an input of another shape."""

import math

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite


def shape_without_allowzero(g: NodeBuilder) -> str | None:
    """A shape for this Reshape that means the same without allowzero, if there is a constant one."""
    data, shape = g.inputs
    own, target = g.info(data).shape, g.info(shape).items
    if all(g.info(shape).numbers or [0]):
        return shape
    if own is None or target is None:
        return None
    # A dynamic size that is the input's own on that axis is what a 0 stands for.
    kept = {
        axis for axis, size in enumerate(own) if isinstance(size, str) and size in target[axis : axis + 1]
    }
    asked, had = (
        [size if isinstance(size, int) else 0 for axis, size in enumerate(sizes) if axis not in kept]
        for sizes in (target, own)
    )
    if not all(asked + had):
        return None
    sizes = iter(-math.prod(had) // math.prod(asked) if size == -1 else size for size in asked)
    return g.constant([0 if axis in kept else next(sizes) for axis in range(len(target))])


def shape_without_minus_one(g: NodeBuilder) -> str:
    """The shape that this Reshape gives with allowzero, worked out at run time.

    ONNX forbids a 0 beside a -1. Newer runtimes accept it, and then leave every 0 out of the count.
    """
    data, shape = g.inputs
    own, has_zero = g.op("Shape", data), g.count_zeros(g.op("ReduceProd", shape))
    had = g.op("ReduceProd", g.op("Add", own, g.op("Mul", g.count_zeros(own), has_zero)))
    asked = g.op("ReduceProd", g.op("Add", shape, g.count_zeros(shape)))  # Negative, through the -1.
    return g.op("Where", g.op("Equal", shape, g.constant(-1)), g.op("Neg", g.op("Div", had, asked)), shape)


@rewrite("reshape-allowzero", "a Reshape without allowzero")
def reshape_allowzero(g: NodeBuilder) -> str:
    if shape := shape_without_allowzero(g):
        return g.copy(g.input(0), shape, allowzero=None)
    g.description = "a Reshape whose -1 is computed by the nodes before it"
    return g.copy(g.input(0), shape_without_minus_one(g))


@rewrite("squeeze-without-axes squeeze-inferred-scalar", "a Squeeze with explicit axes")
def squeeze_with_axes(g: NodeBuilder) -> str:
    """A dynamic size may be 1 for some inputs and not for others, so there the graph decides."""
    data = g.input(0)
    ones = [axis for axis, size in enumerate(g.shape(data)) if size == 1]
    dynamic = [axis for axis, size in enumerate(g.shape(data)) if not isinstance(size, int)]
    if not dynamic:
        return g.squeeze(data, ones)

    def is_one(axis: int) -> str:
        return g.op("Equal", str(g.size(data, axis)), g.constant(1))

    def only_if(condition: str, vector: str) -> str:
        return g.op("Slice", vector, g.constant([0]), g.count(condition), g.constant([0]))

    if g.opset >= 13:
        axes = [only_if(is_one(axis), g.constant([axis])) for axis in dynamic]
        return g.copy(data, g.vector([*ones, *axes]))
    if len(dynamic) > 1 or 0 in g.shape(data) or g.opset < 10:
        raise NoRewrite("which of its dynamic sizes are 1 depends on the input")
    g.description = "a Reshape to the sizes that are not 1"
    # A dynamic size of 0 is on the same axis before and after, where Reshape keeps it.
    sizes = [s if isinstance(s, int) else only_if(g.op("Not", is_one(dynamic[0])), s) for s in g.sizes(data)]
    return g.op("Reshape", g.squeeze(data, ones), g.vector([size for size in sizes if size != 1]))


@rewrite("transpose-scalar", "an Identity")
def transpose_scalar(g: NodeBuilder) -> str:
    data = g.input(0)
    if g.info(data).shape == ():
        return data
    if g.opset < 11:
        raise NoRewrite("its input is not always a scalar")
    g.description = "a Transpose with one more axis"
    return g.squeeze(g.copy(g.unsqueeze(data, [0])), [-1])


@rewrite("trilu-rank", "a Trilu of rank 3, between two Reshapes")
def trilu_rank(g: NodeBuilder) -> str:
    data = g.input(0)
    if g.info(data).shape is None:
        batch = g.op("ReduceProd", g.vector([1, g.dimensions(data, 0, -2)]))
        folded = g.op("Reshape", data, g.vector([batch, g.dimensions(data, -2)]), allowzero=1)
        return g.op("Reshape", g.copy(folded, g.input(1)), g.op("Shape", data), allowzero=1)
    sizes = g.sizes(data)
    folded = g.reshape(data, [g.product(sizes[:-2]), *sizes[-2:]])
    return g.reshape(g.copy(folded, g.input(1)), sizes)


@rewrite("instancenorm-rank", "an InstanceNormalization of rank 4")
def instancenorm_rank(g: NodeBuilder) -> str:
    data, *weights = g.inputs
    if g.rank(data) == 3:
        return g.squeeze(g.copy(g.unsqueeze(data, [3]), *weights), [3])
    sizes = g.sizes(data)
    return g.reshape(g.copy(g.reshape(data, [*sizes[:3], g.product(sizes[3:])]), *weights), sizes)
