"""The versions of an operator that changed more than its schema shows, each with the way back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dmlcheck import limits
from dmlcheck.fixes.change import NoRewrite
from dmlcheck.fixes.draft import Draft
from dmlcheck.fixes.rewrites.resampling import for_all_axes
from dmlcheck.fixes.rewrites.reshaping import cannot_hold_zero

NEWEST_REVIEWED = 29  # What a later version of an operator changed is not known here.

Edits = dict[str, Any]  # Attributes to set, or with None to drop. Inputs are edited in the draft.
Epilogue = Callable[[str], str]  # Adds the nodes that must follow.
Step = Callable[[Draft, Edits], Epilogue | None]


def _to_attributes(*names: str) -> Step:
    """For the inputs after the first, which were attributes of these names."""

    def step(d: Draft, edits: Edits) -> None:
        for name, value in zip(names, d.inputs[1:], strict=False):
            if value and (numbers := d.numbers(value)):
                edits[name] = numbers[0] if name in ("axis", "k", "max", "min", "ratio", "value") else numbers
        d.inputs[1 : 1 + len(names)] = [""] * len(d.inputs[1 : 1 + len(names)])

    return step


def _refuse_if(condition: Callable[[Draft], Any], what: str) -> Step:
    def step(d: Draft, edits: Edits) -> None:
        if condition(d):
            raise NoRewrite(f"opset {d.opset} has no {d.node.op} {what}")

    return step


def count_axes_from_the_front(d: Draft, edits: Edits) -> None:
    for name in ("axis", "axes"):
        axes = edits.get(name, d.node.attribute(name) if d.node.has_attribute(name) else None)
        if axes is not None and np.min(axes) < 0:
            rank = d.rank(d.input(0)) + (len(axes) if d.node.op == "Unsqueeze" else d.node.op == "OneHot")
            edits[name] = (np.array(axes) % rank).tolist()


def _reduction(d: Draft, edits: Edits) -> None:
    _to_attributes("axes")(d, edits)
    if "axes" in edits:
        edits["noop_with_empty_axes"] = None


def _softmax(d: Draft, edits: Edits) -> Epilogue | None:
    """The older one works on all axes from `axis` on, as one. That is the same only for the last."""
    axis = edits["axis"] = d.node.attribute("axis")
    if axis == -1 or axis == d.rank(d.input(0)) - 1:
        return None
    swap = list(range(d.rank(d.input(0))))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    d.inputs, edits["axis"] = [d.op("Transpose", d.input(0), perm=swap)], len(swap) - 1
    return lambda result: d.op("Transpose", result, perm=swap)


def _shape(d: Draft, edits: Edits) -> Epilogue | None:
    start, end = d.node.attribute("start"), d.node.attribute("end")
    if not start and end is None:
        return None
    edits.update(start=None, end=None)
    return lambda result: d.crop(result, [start], [limits.RANK if end is None else end], [0])


def _split(d: Draft, edits: Edits) -> None:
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


def _pad_axes(d: Draft, edits: Edits) -> None:
    if d.input(3):
        rank, axes, given = d.rank(d.input(0)), d.numbers(d.input(3)), d.numbers(d.input(1))
        pads = np.zeros((2, rank), int)
        pads[:, axes] = np.reshape(given, (2, -1))
        d.inputs[1], d.inputs[3] = d.constant(pads.ravel()), ""


def _resize_axes(d: Draft, edits: Edits) -> None:
    if d.node.attribute("axes"):
        d.inputs, edits["axes"] = for_all_axes(d), None


def _resize_placeholders(d: Draft, edits: Edits) -> None:
    d.inputs[1:3] = [d.input(index) or d.tensor(np.zeros(0, np.float32), "float") for index in (1, 2)]


def _grid_sample(d: Draft, edits: Edits) -> None:
    if len(d.fact(d.input(1)).shape or d.shape(d.input(0))) != 4:
        raise NoRewrite(f"opset {d.opset} has no GridSample at this rank")
    if d.node.has_attribute("mode") and (mode := d.node.attribute("mode")) in ("linear", "cubic"):
        edits["mode"] = f"bi{mode}"


def _dft(d: Draft, edits: Edits) -> None:
    axis = d.numbers(d.input(2))[0] if d.input(2) else -2
    d.inputs[2:], edits["axis"] = [], axis % d.rank(d.input(0))


def _reshape(d: Draft, edits: Edits) -> None:
    if d.node.attribute("allowzero") and cannot_hold_zero(d):
        edits["allowzero"] = None


def _slice(d: Draft, edits: Edits) -> None:
    if d.input(4) and set(d.numbers(d.input(4))) == {1}:
        d.inputs[4] = ""
    _to_attributes("starts", "ends", "axes")(d, edits)
    count_axes_from_the_front(d, edits)


def _roi_align(d: Draft, edits: Edits) -> None:
    if d.node.attribute("coordinate_transformation_mode") != "output_half_pixel":
        raise NoRewrite(f"opset {d.opset} has no RoiAlign with half_pixel")
    edits["coordinate_transformation_mode"] = None


def _gemm(d: Draft, edits: Edits) -> None:
    d.inputs[2:] = [d.input(2) or d.constant([0], like=d.input(0))]


def _uses(attribute: str, *values: str) -> Step:
    return _refuse_if(lambda d: d.node.attribute(attribute) in values, f"with this {attribute}")


_REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare")
_PER_AXIS = _refuse_if(lambda d: d.fact(d.input(1)).count != 1, "with a scale for each channel")
_BROADCASTS = _refuse_if(lambda d: len({d.shape(name) for name in d.inputs}) > 1, "that broadcasts")
_DIFFERS = _refuse_if(lambda d: True, "that means the same")
STEPS: dict[tuple[str, int], Step] = {
    **{(op, 8): _BROADCASTS for op in ("Max", "Mean", "Min", "Sum")},
    ("Scan", 9): _DIFFERS,
    ("Upsample", 9): _to_attributes("scales"),
    ("Slice", 10): _slice,
    ("TopK", 10): _to_attributes("k"),
    ("Clip", 11): _to_attributes("min", "max"),
    ("Gemm", 11): _gemm,
    ("Pad", 11): _to_attributes("pads", "value"),
    ("Resize", 11): _DIFFERS,
    ("Dropout", 12): _to_attributes("ratio"),
    **{(op, 13): _softmax for op in ("Hardmax", "LogSoftmax", "Softmax")},
    **{(op, 13): _to_attributes("axes") for op in ("Squeeze", "Unsqueeze")},
    **{(op, 13): _PER_AXIS for op in ("DequantizeLinear", "QuantizeLinear")},
    ("ReduceSum", 13): _reduction,
    ("Resize", 13): _resize_placeholders,
    ("Split", 13): _to_attributes("split"),
    ("Reshape", 14): _reshape,
    ("Shape", 15): _shape,
    ("RoiAlign", 16): _roi_align,
    **{(f"Reduce{name}", 18): _reduction for name in _REDUCTIONS},
    **{(op, 18): _uses("reduction", "max", "min") for op in ("ScatterElements", "ScatterND")},
    ("Pad", 18): _pad_axes,
    ("Resize", 18): _resize_axes,
    ("Split", 18): _split,
    ("Pad", 19): _uses("mode", "wrap"),
    ("Resize", 19): _uses("coordinate_transformation_mode", "half_pixel_symmetric"),
    ("DFT", 20): _dft,
    ("GridSample", 20): _grid_sample,
    ("Mod", 28): _refuse_if(
        lambda d: not d.node.attribute("fmod") and "int" not in str(d.fact(d.input(0)).type),
        "that floors floats",
    ),
}
