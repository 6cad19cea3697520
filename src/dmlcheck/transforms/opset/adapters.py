"""The versions of an operator that changed more than its schema shows, each with the way back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dmlcheck import limits
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite, Patch
from dmlcheck.transforms.rewrites.resampling import for_all_axes
from dmlcheck.transforms.rewrites.reshaping import shape_without_allowzero, shape_without_minus_one

AttributeEdits = dict[str, Any]  # Attributes to set, or with None to drop. Inputs are edited in the draft.
Epilogue = Callable[[str], str]  # Adds the nodes that must follow.
Step = Callable[[NodeBuilder, AttributeEdits], Epilogue | None]


def converted(d: NodeBuilder, edits: AttributeEdits, epilogue: Epilogue | None) -> Patch:
    """The node as its steps have left it."""
    # An older version may not take a last input that is left out. Control flow always does.
    if d.node.bodies or (not edits and d.inputs == d.node.proto.input and all(d.inputs[-1:])):
        return [d.node.proto]
    result = d.same(*d.inputs, **edits)
    return d.finish(epilogue(result) if epilogue else result)


def _to_attributes(*names: str) -> Step:
    """For the inputs after the first, which were attributes of these names."""

    def step(d: NodeBuilder, edits: AttributeEdits) -> None:
        for name, value in zip(names, d.inputs[1:], strict=False):
            if value and (numbers := d.numbers(value)):
                if name in ("max", "min", "value") and not _fits_float32(numbers[0]):
                    raise NoRewrite(f"opset {d.opset} has no {d.node.op} with {name}={numbers[0]}")
                edits[name] = numbers[0] if name in ("axis", "k", "max", "min", "value") else numbers
        d.inputs[1 : 1 + len(names)] = [""] * len(d.inputs[1 : 1 + len(names)])

    return step


def _fits_float32(number: float) -> bool:
    with np.errstate(over="ignore"):
        return bool(np.isnan(number)) or float(np.float32(number)) == number


def _refuse_if(condition: Callable[[NodeBuilder], Any], what: str) -> Step:
    def step(d: NodeBuilder, edits: AttributeEdits) -> None:
        if condition(d):
            raise NoRewrite(f"opset {d.opset} has no {d.node.op} {what}")

    return step


def count_axes_from_the_front(d: NodeBuilder, edits: AttributeEdits) -> None:
    if d.node.op.startswith(("Reduce", "Arg")) and not d.info(d.input(0)).count:
        return  # Their kernels take a negative axis in every opset, and treat it apart on an empty input.
    for name in ("axis", "axes"):
        axes = edits.get(name, d.node.attribute(name) if d.node.has_attribute(name) else None)
        if axes is not None and np.min(axes) < 0:
            rank = d.rank(d.input(0)) + (len(axes) if d.node.op == "Unsqueeze" else d.node.op == "OneHot")
            edits[name] = (np.array(axes) % rank).tolist()


def _reduction(d: NodeBuilder, edits: AttributeEdits) -> None:
    if d.node.op == "ReduceLogSumExp" and d.info(d.input(0)).type == "float16":
        # Without a kernel for the type, the runtime uses the function body, which version 18 added.
        raise NoRewrite(f"opset {d.opset} has no float16 ReduceLogSumExp that overflows in the same way")
    _to_attributes("axes")(d, edits)
    if "axes" in edits:
        edits["noop_with_empty_axes"] = None


def _softmax(d: NodeBuilder, edits: AttributeEdits) -> Epilogue | None:
    """The older one works on all axes from `axis` on, as one. That is the same only for the last."""
    axis = edits["axis"] = d.node.attribute("axis")
    if axis == -1 or axis == d.rank(d.input(0)) - 1:
        return None
    swap = list(range(d.rank(d.input(0))))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    d.inputs, edits["axis"] = [d.op("Transpose", d.input(0), perm=swap)], len(swap) - 1
    return lambda result: d.op("Transpose", result, perm=swap)


def _shape(d: NodeBuilder, edits: AttributeEdits) -> Epilogue | None:
    start, end = d.node.attribute("start"), d.node.attribute("end")
    if not start and end is None:
        return None
    edits.update(start=None, end=None)
    return lambda result: d.crop(result, [start], [limits.RANK if end is None else end], [0])


def _split(d: NodeBuilder, edits: AttributeEdits) -> None:
    """The older one wants equal parts, or their sizes."""
    edits["num_outputs"] = None
    if d.input(1):
        return
    parts, size = len(d.node.outputs), d.size(d.input(0), d.node.attribute("axis"))
    if isinstance(size, int):
        part = -(-size // parts)
        sizes = d.constant([part] * (parts - 1) + [size - part * (parts - 1)])
    else:
        each = d.op("Div", d.op("Add", size, d.constant(parts - 1)), d.constant(parts))
        sizes = d.vector([each] * (parts - 1) + [d.op("Sub", size, d.op("Mul", each, d.constant(parts - 1)))])
    d.inputs[1:] = [sizes]


def _pad_axes(d: NodeBuilder, edits: AttributeEdits) -> None:
    if d.input(3):
        rank, axes, given = d.rank(d.input(0)), d.numbers(d.input(3)), d.numbers(d.input(1))
        pads = np.zeros((2, rank), int)
        pads[:, axes] = np.reshape(given, (2, -1))
        d.inputs[1], d.inputs[3] = d.constant(pads.ravel()), ""


def _resize_axes(d: NodeBuilder, edits: AttributeEdits) -> None:
    if d.node.attribute("axes"):
        d.inputs, edits["axes"] = for_all_axes(d), None


def _resize_placeholders(d: NodeBuilder, edits: AttributeEdits) -> None:
    d.inputs[1:3] = [d.input(index) or d.tensor(np.zeros(0, np.float32), "float") for index in (1, 2)]


def _grid_sample(d: NodeBuilder, edits: AttributeEdits) -> None:
    if len(d.info(d.input(1)).shape or d.shape(d.input(0))) != 4:
        raise NoRewrite(f"opset {d.opset} has no GridSample at this rank")
    if d.node.has_attribute("mode") and (mode := d.node.attribute("mode")) in ("linear", "cubic"):
        edits["mode"] = f"bi{mode}"


def _dft(d: NodeBuilder, edits: AttributeEdits) -> None:
    axis = d.numbers(d.input(2))[0] if d.input(2) else -2
    d.inputs[2:], edits["axis"] = [], axis % d.rank(d.input(0))


def _reshape(d: NodeBuilder, edits: AttributeEdits) -> Epilogue | None:
    if not d.node.attribute("allowzero"):
        return None
    edits["allowzero"] = None
    if shape := shape_without_allowzero(d):
        d.inputs[1] = shape
        return None
    target = shape_without_minus_one(d)
    d.inputs[1] = d.without_zeros(target, d.fixed_size(d.input(1), 0))
    return lambda result: d.op("Expand", result, target)


def _slice(d: NodeBuilder, edits: AttributeEdits) -> None:
    if d.input(4) and set(d.numbers(d.input(4))) == {1}:
        d.inputs[4] = ""
    _to_attributes("starts", "ends", "axes")(d, edits)
    count_axes_from_the_front(d, edits)


def _roi_align(d: NodeBuilder, edits: AttributeEdits) -> None:
    if d.node.attribute("coordinate_transformation_mode") != "output_half_pixel":
        raise NoRewrite(f"opset {d.opset} has no RoiAlign with half_pixel")
    edits["coordinate_transformation_mode"] = None


def _clip(d: NodeBuilder, edits: AttributeEdits) -> None:
    _to_attributes("min", "max")(d, edits)
    if edits.get("min", -np.inf) > edits.get("max", np.inf):
        raise NoRewrite(f"opset {d.opset} has no Clip whose min is above its max")


def _dropout(d: NodeBuilder, edits: AttributeEdits) -> None:
    """Outside training, the ratio and the seed have no effect."""
    NO_MASK(d, edits)
    if d.input(2) and any(d.numbers(d.input(2))):
        raise NoRewrite(f"opset {d.opset} has no Dropout for training")
    d.inputs[1:], edits["seed"] = [], None


def _gemm(d: NodeBuilder, edits: AttributeEdits) -> None:
    d.inputs[2:] = [d.input(2) or d.constant([0], like=d.input(0))]


def _average_pool(d: NodeBuilder, edits: AttributeEdits) -> None:
    """With count_include_pad, the older kernel also counts the part of a window that is beyond the pads."""
    node, rank = d.node, len(d.node.attribute("kernel_shape"))
    auto_pad, pads = node.attribute("auto_pad"), node.attribute("pads") or [0] * 2 * rank
    source = node.reads[0].producer
    while source and source.op == "Cast":
        source = source.reads[0].producer
    follows_pad = source and source.op == "Pad"  # The runtime fuses the two, and sets count_include_pad.
    if auto_pad.startswith("SAME") or not (node.attribute("count_include_pad") or follows_pad):
        return
    pads = [0] * 2 * rank if auto_pad == "VALID" else pads
    if not any(_may_overhang(d, axis, pads[axis] + pads[rank + axis]) for axis in range(rank)):
        return
    # With ceil_mode, the newer kernel itself differs between releases.
    if any(pads) or follows_pad or node.attribute("ceil_mode"):
        raise NoRewrite(f"in opset {d.opset}, AveragePool gives another value for a window beyond the pads")
    edits["count_include_pad"] = None


def _may_overhang(d: NodeBuilder, axis: int, padding: int) -> bool:
    """With ceil_mode the last window can, and in any mode the only window of an input that is too short."""
    kernel, strides = d.node.attribute("kernel_shape")[axis], d.node.attribute("strides")
    stride, shape = strides[axis] if strides else 1, d.info(d.input(0)).shape
    rounds_up = d.node.attribute("ceil_mode")
    if shape and isinstance(size := shape[2 + axis], int):
        room = size + padding - kernel
        return bool(room < 0 or (rounds_up and room % stride))
    return bool(stride > 1 and (rounds_up or kernel > 1 + padding))


def _may_broadcast(d: NodeBuilder) -> bool:
    shapes = {d.shape(name) for name in d.inputs}
    return len(shapes) > 1 or (None in shapes.pop() and len(set(d.inputs)) > 1)


def _branches_may_differ(d: NodeBuilder) -> bool:
    branches = (body.outputs for body in d.node.bodies.values())
    pairs = ((d.known[one].shape, d.known[other].shape) for one, other in zip(*branches, strict=True))
    return any(one is None or None in one or one != other for one, other in pairs)


def _gemm_of_any_rank(d: NodeBuilder, edits: AttributeEdits) -> None:
    if d.rank(d.input(0)) != 2:
        raise NoRewrite(f"opset {d.opset} has no Gemm at this rank")


def _scatter_nd(d: NodeBuilder, edits: AttributeEdits) -> None:
    uses("reduction", "mean")(d, edits)
    if not d.fixed_size(d.input(1), -1):
        raise NoRewrite(f"opset {d.opset} has no ScatterND with empty index tuples")


def uses(attribute: str, *values: str) -> Step:
    return _refuse_if(lambda d: d.node.attribute(attribute) in values, f"with this {attribute}")


_REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare")
_PER_AXIS = _refuse_if(lambda d: d.info(d.input(1)).count != 1, "with a scale for each channel")
_BROADCASTS = _refuse_if(_may_broadcast, "that broadcasts")
NO_MASK = _refuse_if(lambda d: d.node.output(1), "with the same mask")
ONE_OUTPUT = _refuse_if(lambda d: len(d.node.outputs) > 1, "with the same statistics")
# From version 12, a bound that is left out is the largest float16, so that infinity is clipped too.
FLOAT16_CLIP = _refuse_if(
    lambda d: d.info(d.input(0)).type == "float16" and not (d.input(1) and d.input(2)),
    "that treats a float16 infinity in the same way",
)
STEPS: dict[tuple[str, int], Step] = {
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
        lambda d: not d.node.attribute("fmod") and "int" not in str(d.info(d.input(0)).type),
        "that floors floats",
    ),
    ("Gemm", 29): _gemm_of_any_rank,
    ("ScatterElements", 29): uses("reduction", "mean"),
    ("ScatterND", 29): _scatter_nd,
}
