"""Adapters that write a node for the version before its own, where more changed than the schema shows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dmlcheck import limits
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite, Patch
from dmlcheck.transforms.rewrites.resampling import for_all_axes
from dmlcheck.transforms.rewrites.reshaping import shape_without_allowzero, shape_without_minus_one

Attributes = dict[str, Any]  # Attributes to set, or with None to drop. Inputs are edited in the builder.
Epilogue = Callable[[str], str]  # Adds the nodes that must follow.
Adapter = Callable[[NodeBuilder, Attributes], Epilogue | None]


def converted(g: NodeBuilder, attrs: Attributes, epilogue: Epilogue | None) -> Patch:
    """The node as its adapters have left it."""
    # An older version may not take a last input that is left out. Control flow always does.
    if g.node.bodies or (not attrs and g.inputs == g.node.proto.input and all(g.inputs[-1:])):
        return [g.node.proto]
    result = g.copy(*g.inputs, **attrs)
    return g.finish(epilogue(result) if epilogue else result)


def _to_attributes(*names: str) -> Adapter:
    """For the inputs after the first, which were attributes of these names."""

    def adapter(g: NodeBuilder, attrs: Attributes) -> None:
        for name, value in zip(names, g.inputs[1:], strict=False):
            if value and (numbers := g.numbers(value)):
                if name in ("max", "min", "value") and not _fits_float32(numbers[0]):
                    raise NoRewrite(f"opset {g.opset} has no {g.node.op} with {name}={numbers[0]}")
                attrs[name] = numbers[0] if name in ("axis", "k", "max", "min", "value") else numbers
        g.inputs[1 : 1 + len(names)] = [""] * len(g.inputs[1 : 1 + len(names)])

    return adapter


def _fits_float32(number: float) -> bool:
    with np.errstate(over="ignore"):
        return bool(np.isnan(number)) or float(np.float32(number)) == number


def _refuse_if(condition: Callable[[NodeBuilder], Any], case: str) -> Adapter:
    def adapter(g: NodeBuilder, attrs: Attributes) -> None:
        if condition(g):
            raise NoRewrite(f"opset {g.opset} has no {g.node.op} {case}")

    return adapter


def count_axes_from_the_front(g: NodeBuilder, attrs: Attributes) -> None:
    if g.node.op.startswith(("Reduce", "Arg")) and not g.info(g.input(0)).count:
        return  # Their kernels take a negative axis in every opset, and treat it apart on an empty input.
    for name in ("axis", "axes"):
        axes = attrs.get(name, g.node.attribute(name) if g.node.has_attribute(name) else None)
        if axes is not None and np.min(axes) < 0:
            rank = g.rank(g.input(0)) + (len(axes) if g.node.op == "Unsqueeze" else g.node.op == "OneHot")
            attrs[name] = (np.array(axes) % rank).tolist()


def _reduction(g: NodeBuilder, attrs: Attributes) -> None:
    if g.node.op == "ReduceLogSumExp" and g.info(g.input(0)).type == "float16":
        # Without a kernel for the type, the runtime uses the function body, which version 18 added.
        raise NoRewrite(f"opset {g.opset} has no float16 ReduceLogSumExp that overflows in the same way")
    _to_attributes("axes")(g, attrs)
    if "axes" in attrs:
        attrs["noop_with_empty_axes"] = None


def _softmax(g: NodeBuilder, attrs: Attributes) -> Epilogue | None:
    """The older one works on all axes from `axis` on, as one. That is the same only for the last."""
    axis = attrs["axis"] = g.node.attribute("axis")
    if axis == -1 or axis == g.rank(g.input(0)) - 1:
        return None
    swap = list(range(g.rank(g.input(0))))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    g.inputs, attrs["axis"] = [g.op("Transpose", g.input(0), perm=swap)], len(swap) - 1
    return lambda result: g.op("Transpose", result, perm=swap)


def _shape(g: NodeBuilder, attrs: Attributes) -> Epilogue | None:
    start, end = g.node.attribute("start"), g.node.attribute("end")
    if not start and end is None:
        return None
    attrs.update(start=None, end=None)
    return lambda result: g.crop(result, [start], [limits.RANK if end is None else end], [0])


def _split(g: NodeBuilder, attrs: Attributes) -> None:
    """The older one wants equal parts, or their sizes."""
    attrs["num_outputs"] = None
    if g.input(1):
        return
    parts, size = len(g.node.outputs), g.size(g.input(0), g.node.attribute("axis"))
    if isinstance(size, int):
        part = -(-size // parts)
        sizes = g.constant([part] * (parts - 1) + [size - part * (parts - 1)])
    else:
        each = g.op("Div", g.op("Add", size, g.constant(parts - 1)), g.constant(parts))
        sizes = g.vector([each] * (parts - 1) + [g.op("Sub", size, g.op("Mul", each, g.constant(parts - 1)))])
    g.inputs[1:] = [sizes]


def _pad_axes(g: NodeBuilder, attrs: Attributes) -> None:
    if g.input(3):
        rank, axes, given = g.rank(g.input(0)), g.numbers(g.input(3)), g.numbers(g.input(1))
        pads = np.zeros((2, rank), int)
        pads[:, axes] = np.reshape(given, (2, -1))
        g.inputs[1], g.inputs[3] = g.constant(pads.ravel()), ""


def _resize_axes(g: NodeBuilder, attrs: Attributes) -> None:
    if g.node.attribute("axes"):
        g.inputs, attrs["axes"] = for_all_axes(g), None


def _resize_placeholders(g: NodeBuilder, attrs: Attributes) -> None:
    g.inputs[1:3] = [g.input(index) or g.tensor(np.zeros(0, np.float32), "float") for index in (1, 2)]


def _grid_sample(g: NodeBuilder, attrs: Attributes) -> None:
    if len(g.info(g.input(1)).shape or g.shape(g.input(0))) != 4:
        raise NoRewrite(f"opset {g.opset} has no GridSample at this rank")
    if g.node.has_attribute("mode") and (mode := g.node.attribute("mode")) in ("linear", "cubic"):
        attrs["mode"] = f"bi{mode}"


def _dft(g: NodeBuilder, attrs: Attributes) -> None:
    axis = g.numbers(g.input(2))[0] if g.input(2) else -2
    g.inputs[2:], attrs["axis"] = [], axis % g.rank(g.input(0))


def _reshape(g: NodeBuilder, attrs: Attributes) -> Epilogue | None:
    if not g.node.attribute("allowzero"):
        return None
    attrs["allowzero"] = None
    if shape := shape_without_allowzero(g):
        g.inputs[1] = shape
        return None
    target = shape_without_minus_one(g)
    g.inputs[1] = g.without_zeros(target, g.fixed_size(g.input(1), 0))
    return lambda result: g.op("Expand", result, target)


def _slice(g: NodeBuilder, attrs: Attributes) -> None:
    if g.input(4) and set(g.numbers(g.input(4))) == {1}:
        g.inputs[4] = ""
    _to_attributes("starts", "ends", "axes")(g, attrs)
    count_axes_from_the_front(g, attrs)


def _roi_align(g: NodeBuilder, attrs: Attributes) -> None:
    if g.node.attribute("coordinate_transformation_mode") != "output_half_pixel":
        raise NoRewrite(f"opset {g.opset} has no RoiAlign with half_pixel")
    attrs["coordinate_transformation_mode"] = None


def _clip(g: NodeBuilder, attrs: Attributes) -> None:
    _to_attributes("min", "max")(g, attrs)
    if attrs.get("min", -np.inf) > attrs.get("max", np.inf):
        raise NoRewrite(f"opset {g.opset} has no Clip whose min is above its max")


def _dropout(g: NodeBuilder, attrs: Attributes) -> None:
    """Outside training, the ratio and the seed have no effect."""
    NO_MASK(g, attrs)
    if g.input(2) and any(g.numbers(g.input(2))):
        raise NoRewrite(f"opset {g.opset} has no Dropout for training")
    g.inputs[1:], attrs["seed"] = [], None


def _gemm(g: NodeBuilder, attrs: Attributes) -> None:
    g.inputs[2:] = [g.input(2) or g.constant([0], like=g.input(0))]


def _average_pool(g: NodeBuilder, attrs: Attributes) -> None:
    """With count_include_pad, the older kernel also counts the part of a window that is beyond the pads."""
    node, rank = g.node, len(g.node.attribute("kernel_shape"))
    auto_pad, pads = node.attribute("auto_pad"), node.attribute("pads") or [0] * 2 * rank
    source = node.reads[0].producer
    while source and source.op == "Cast":
        source = source.reads[0].producer
    follows_pad = source and source.op == "Pad"  # The runtime fuses the two, and sets count_include_pad.
    if auto_pad.startswith("SAME") or not (node.attribute("count_include_pad") or follows_pad):
        return
    pads = [0] * 2 * rank if auto_pad == "VALID" else pads
    if not any(_may_overhang(g, axis, pads[axis] + pads[rank + axis]) for axis in range(rank)):
        return
    # With ceil_mode, the newer kernel itself differs between releases.
    if any(pads) or follows_pad or node.attribute("ceil_mode"):
        raise NoRewrite(f"in opset {g.opset}, AveragePool gives another value for a window beyond the pads")
    attrs["count_include_pad"] = None


def _may_overhang(g: NodeBuilder, axis: int, padding: int) -> bool:
    """With ceil_mode the last window can, and in any mode the only window of an input that is too short."""
    kernel, strides = g.node.attribute("kernel_shape")[axis], g.node.attribute("strides")
    stride, shape = strides[axis] if strides else 1, g.info(g.input(0)).shape
    rounds_up = g.node.attribute("ceil_mode")
    if shape and isinstance(size := shape[2 + axis], int):
        room = size + padding - kernel
        return bool(room < 0 or (rounds_up and room % stride))
    return bool(stride > 1 and (rounds_up or kernel > 1 + padding))


def _may_broadcast(g: NodeBuilder) -> bool:
    shapes = {g.shape(name) for name in g.inputs}
    return len(shapes) > 1 or (None in shapes.pop() and len(set(g.inputs)) > 1)


def _branches_may_differ(g: NodeBuilder) -> bool:
    branches = (body.outputs for body in g.node.bodies.values())
    pairs = (
        (g.invariants[one].shape, g.invariants[other].shape) for one, other in zip(*branches, strict=True)
    )
    return any(one is None or None in one or one != other for one, other in pairs)


def _scatter_nd(g: NodeBuilder, attrs: Attributes) -> None:
    uses("reduction", "mean")(g, attrs)
    if not g.fixed_size(g.input(1), -1):
        raise NoRewrite(f"opset {g.opset} has no ScatterND with empty index tuples")


def uses(attribute: str, *values: str) -> Adapter:
    return _refuse_if(lambda g: g.node.attribute(attribute) in values, f"with this value of '{attribute}'")


_REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare")
_PER_AXIS = _refuse_if(lambda g: g.info(g.input(1)).count != 1, "with a scale for each channel")
_BROADCASTS = _refuse_if(_may_broadcast, "that broadcasts")
NO_MASK = _refuse_if(lambda g: g.node.output(1), "with the same mask")
ONE_OUTPUT = _refuse_if(lambda g: len(g.node.outputs) > 1, "with the same statistics")
# From version 12, a bound that is left out is the largest float16, so that infinity is clipped too.
FLOAT16_CLIP = _refuse_if(
    lambda g: g.info(g.input(0)).type == "float16" and not (g.input(1) and g.input(2)),
    "that treats a float16 infinity in the same way",
)
DOWNGRADE_ADAPTERS: dict[tuple[str, int], Adapter] = {
    **{(op, 8): _BROADCASTS for op in ("Max", "Mean", "Min", "Sum")},
    ("BatchNormalization", 9): ONE_OUTPUT,
    ("Upsample", 9): _to_attributes("scales"),
    ("Dropout", 10): NO_MASK,
    ("Slice", 10): _slice,
    ("TopK", 10): _to_attributes("k"),
    ("Clip", 11): _clip,
    ("Gemm", 11): _gemm,
    ("If", 11): _refuse_if(_branches_may_differ, "whose branches give different shapes"),
    ("Pad", 11): _to_attributes("pads", "value"),
    ("Clip", 12): FLOAT16_CLIP,
    ("Dropout", 12): _dropout,
    **{(op, 13): _softmax for op in ("Hardmax", "LogSoftmax", "Softmax")},
    **{(op, 13): _to_attributes("axes") for op in ("Squeeze", "Unsqueeze")},
    **{(op, 13): _PER_AXIS for op in ("DequantizeLinear", "QuantizeLinear")},
    ("ReduceSum", 13): _reduction,
    ("Resize", 13): _resize_placeholders,
    ("Split", 13): _to_attributes("split"),
    ("BatchNormalization", 14): ONE_OUTPUT,
    ("Reshape", 14): _reshape,
    ("Shape", 15): _shape,
    ("RoiAlign", 16): _roi_align,
    **{(f"Reduce{name}", 18): _reduction for name in _REDUCTIONS},
    **{(op, 18): uses("reduction", "max", "min") for op in ("ScatterElements", "ScatterND")},
    ("Pad", 18): _pad_axes,
    ("Resize", 18): _resize_axes,
    ("Split", 18): _split,
    ("AveragePool", 19): _average_pool,
    ("Pad", 19): uses("mode", "wrap"),
    ("Resize", 19): uses("coordinate_transformation_mode", "half_pixel_symmetric"),
    ("DFT", 20): _dft,
    ("GridSample", 20): _grid_sample,
    ("Mod", 28): _refuse_if(
        lambda g: not g.node.attribute("fmod") and "int" not in str(g.info(g.input(0)).type),
        "for floats with fmod=0",
    ),
    ("Gemm", 29): _refuse_if(lambda g: g.rank(g.input(0)) != 2, "at this rank"),
    ("ScatterElements", 29): uses("reduction", "mean"),
    ("ScatterND", 29): _scatter_nd,
}
