"""Operators that change a tensor's shape, and those that only need another shape to work on."""

import math

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite


def shape_without_allowzero(d: NodeBuilder) -> str | None:
    """A shape for this Reshape that means the same without allowzero, if there is a constant one."""
    data, shape = d.inputs
    own, target = d.info(data).shape, d.info(shape).items
    if all(d.info(shape).numbers or [0]):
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
    return d.constant([0 if axis in kept else next(sizes) for axis in range(len(target))])


def shape_without_minus_one(d: NodeBuilder) -> str:
    """The shape that this Reshape gives with allowzero, worked out at run time.

    ONNX forbids a 0 beside a -1. Newer runtimes accept it, and then leave every 0 out of the count.
    """
    data, shape = d.inputs
    own, has_zero = d.op("Shape", data), d.count_zeros(d.op("ReduceProd", shape))
    had = d.op("ReduceProd", d.op("Add", own, d.op("Mul", d.count_zeros(own), has_zero)))
    asked = d.op("ReduceProd", d.op("Add", shape, d.count_zeros(shape)))  # Negative, through the -1.
    return d.op("Where", d.op("Equal", shape, d.constant(-1)), d.op("Neg", d.op("Div", had, asked)), shape)


@rewrite("reshape-allowzero", "a Reshape without allowzero")
def reshape_allowzero(d: NodeBuilder) -> str:
    if shape := shape_without_allowzero(d):
        return d.same(d.input(0), shape, allowzero=None)
    d.what = "a Reshape whose -1 is worked out before it"
    return d.same(d.input(0), shape_without_minus_one(d))


def _squeeze_with_axes(d: NodeBuilder) -> str:
    """A free size may be 1 for some inputs and not for others, so there the graph decides."""
    data = d.input(0)
    ones = [axis for axis, size in enumerate(d.shape(data)) if size == 1]
    free = [axis for axis, size in enumerate(d.shape(data)) if not isinstance(size, int)]
    if not free:
        return d.squeeze(data, ones)

    def is_one(axis: int) -> str:
        return d.op("Equal", str(d.size(data, axis)), d.constant(1))

    def only_if(condition: str, vector: str) -> str:
        return d.op("Slice", vector, d.constant([0]), d.count(condition), d.constant([0]))

    if d.opset >= 13:
        axes = [only_if(is_one(axis), d.constant([axis])) for axis in free]
        return d.same(data, d.vector([*ones, *axes]))
    if len(free) > 1 or 0 in d.shape(data) or d.opset < 10:
        raise NoRewrite("which of its free sizes are 1 depends on the input")
    d.what = "a Reshape to the sizes that are not 1"
    # A free size of 0 is on the same axis before and after, where Reshape keeps it.
    sizes = [s if isinstance(s, int) else only_if(d.op("Not", is_one(free[0])), s) for s in d.sizes(data)]
    return d.op("Reshape", d.squeeze(data, ones), d.vector([size for size in sizes if size != 1]))


_WITH_AXES = "a Squeeze that names its axes"
squeeze_without_axes = rewrite("squeeze-without-axes", _WITH_AXES)(_squeeze_with_axes)
squeeze_inferred_scalar = rewrite("squeeze-inferred-scalar", _WITH_AXES)(_squeeze_with_axes)


@rewrite("transpose-scalar", "an Identity")
def transpose_scalar(d: NodeBuilder) -> str:
    data = d.input(0)
    if d.info(data).shape == ():
        return data
    if d.opset < 11:
        raise NoRewrite("its input is not always a scalar")
    d.what = "a Transpose with one more axis"
    return d.squeeze(d.same(d.unsqueeze(data, [0])), [-1])


@rewrite("trilu-rank", "a Trilu of rank 3, between Reshapes")
def trilu_rank(d: NodeBuilder) -> str:
    data = d.input(0)
    if d.info(data).shape is None:
        batch = d.op("ReduceProd", d.vector([1, d.dimensions(data, 0, -2)]))
        folded = d.op("Reshape", data, d.vector([batch, d.dimensions(data, -2)]), allowzero=1)
        return d.op("Reshape", d.same(folded, d.input(1)), d.op("Shape", data), allowzero=1)
    sizes = d.sizes(data)
    folded = d.reshape(data, [d.product(sizes[:-2]), *sizes[-2:]])
    return d.reshape(d.same(folded, d.input(1)), sizes)


@rewrite("instancenorm-rank", "an InstanceNormalization of rank 4")
def instancenorm_rank(d: NodeBuilder) -> str:
    data, *weights = d.inputs
    if d.rank(data) == 3:
        return d.squeeze(d.same(d.unsqueeze(data, [3]), *weights), [3])
    sizes = d.sizes(data)
    return d.reshape(d.same(d.reshape(data, [*sizes[:3], d.product(sizes[3:])]), *weights), sizes)
