"""Writes one node for a higher opset, up to 16, or says why that would change its meaning.

onnx.version_converter is not used: what it changes is not checked against the runtime's kernels.
"""

import numpy as np

from dmlcheck.model.graph import Node
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite, Patch
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.opset.adapters import (
    FLOAT16_CLIP,
    NO_MASK,
    ONE_OUTPUT,
    AttributeEdits,
    Epilogue,
    Step,
    converted,
    uses,
)
from dmlcheck.transforms.opset.unchanged import check_same_meaning, versions_between

_LEGACY_RESIZES = ("Resize", "Upsample")
_FLOAT_ATTRIBUTES = ("max", "min", "value")


def raised(node: Node, known: Invariants, opset: int) -> Patch:
    d, edits, epilogue = NodeBuilder(node, known, opset), AttributeEdits(), None
    if node.op in _LEGACY_RESIZES and node.since < 11:
        return _resize(d)
    if node.op == "Scatter":
        return d.finish(d.op("ScatterElements", *d.inputs, axis=node.attribute("axis")))
    for version in versions_between(node.op, node.since, opset):
        if step := STEPS_UP.get((node.op, version)):
            epilogue = step(d, edits) or epilogue
        else:
            check_same_meaning(node.op, version)
    return converted(d, edits, epilogue)


def _resize(d: NodeBuilder) -> Patch:
    """Says what the old operator left unsaid. It rounds down where it enlarges, and up where it shrinks."""
    listed, mode = d.node.attribute("scales"), d.node.attribute("mode").lower()
    scales = d.tensor(np.array(listed, np.float32), "float") if listed else d.input(1)
    shrinks = mode == "nearest" and d.node.op == "Resize" and min(d.numbers(scales)) < 1
    if shrinks and max(d.numbers(scales)) > 1:
        raise NoRewrite("it both enlarges and shrinks, which no later Resize rounds in the same way")
    attributes = {
        "coordinate_transformation_mode": "asymmetric",
        "nearest_mode": "ceil" if shrinks else "floor",
    }
    roi = d.tensor(np.zeros(0, np.float32), "float")
    return d.finish(d.op("Resize", d.input(0), roi, scales, mode=mode, **attributes))


def _to_inputs(*names: str) -> Step:
    """For the attributes that became the inputs after the first."""

    def step(d: NodeBuilder, edits: AttributeEdits) -> None:
        for name in names:
            if not d.node.has_attribute(name):
                d.inputs.append("")
                continue
            value, edits[name] = d.node.attribute(name), None
            like = d.input(0) if name in _FLOAT_ATTRIBUTES else None
            d.inputs.append("" if value == [] else d.constant([value] if name == "k" else value, like))

    return step


def _batch_normalization(d: NodeBuilder, edits: AttributeEdits) -> None:
    if not d.node.attribute("spatial"):
        raise NoRewrite(f"opset {d.opset} has no BatchNormalization with spatial=0")
    if d.node.has_attribute("spatial"):
        edits["spatial"] = None


def _dropout(d: NodeBuilder, edits: AttributeEdits) -> None:
    """Outside training, the ratio has no effect."""
    NO_MASK(d, edits)
    if d.node.has_attribute("ratio"):
        edits["ratio"] = None


def _softmax(d: NodeBuilder, edits: AttributeEdits) -> Epilogue | None:
    """The older one works on all axes from `axis` on, as one."""
    x, axis = d.input(0), d.node.attribute("axis")
    edits["axis"], shape = -1, d.info(x).shape
    if axis == -1 or (shape and axis == len(shape) - 1):
        return None
    d.inputs = [d.op("Flatten", x, axis=axis)]
    # Where the input is empty, a 0 must not copy a size of the flattened result.
    return lambda result: d.op("Reshape", result, d.op("Shape", x), allowzero=1)


def _roi_align(d: NodeBuilder, edits: AttributeEdits) -> None:
    edits["coordinate_transformation_mode"] = "output_half_pixel"


def _only_accepts_more(d: NodeBuilder, edits: AttributeEdits) -> None:
    """Just the way down needs a step."""


STEPS_UP: dict[tuple[str, int], Step] = {
    **{(op, 8): _only_accepts_more for op in ("Max", "Mean", "Min", "Sum")},
    **{(op, 11): _only_accepts_more for op in ("Gemm", "If")},
    **{(op, 13): _only_accepts_more for op in ("DequantizeLinear", "QuantizeLinear")},
    ("Reshape", 14): _only_accepts_more,
    ("Shape", 15): _only_accepts_more,
    ("BatchNormalization", 9): _batch_normalization,
    ("Dropout", 10): NO_MASK,
    ("Slice", 10): _to_inputs("starts", "ends", "axes"),
    ("TopK", 10): _to_inputs("k"),
    ("Clip", 11): _to_inputs("min", "max"),
    ("Pad", 11): _to_inputs("pads", "value"),
    ("Clip", 12): FLOAT16_CLIP,
    ("Dropout", 12): _dropout,
    **{(op, 13): _softmax for op in ("Hardmax", "LogSoftmax", "Softmax")},
    **{(op, 13): _to_inputs("axes") for op in ("ReduceSum", "Squeeze", "Unsqueeze")},
    ("Resize", 13): uses("coordinate_transformation_mode", "tf_half_pixel_for_nn"),
    ("Split", 13): _to_inputs("split"),
    ("BatchNormalization", 14): ONE_OUTPUT,
    ("RoiAlign", 16): _roi_align,
}
