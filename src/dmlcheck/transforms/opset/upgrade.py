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
    Adapter,
    Attributes,
    Epilogue,
    converted,
    uses,
)
from dmlcheck.transforms.opset.unchanged import check_same_meaning, versions_between


def upgrade_node(node: Node, invariants: Invariants, opset: int) -> Patch:
    g, attrs, epilogue = NodeBuilder(node, invariants, opset), Attributes(), None
    if node.op in ("Resize", "Upsample") and node.since < 11:
        return _resize(g)
    if node.op == "Scatter":
        return g.finish(g.op("ScatterElements", *g.inputs, axis=node.attribute("axis")))
    for version in versions_between(node.op, node.since, opset):
        if adapter := UPGRADE_ADAPTERS.get((node.op, version)):
            epilogue = adapter(g, attrs) or epilogue
        else:
            check_same_meaning(node.op, version)
    return converted(g, attrs, epilogue)


def _resize(g: NodeBuilder) -> Patch:
    """Says what the old operator left unsaid. It rounds down where it enlarges, and up where it shrinks."""
    listed, mode = g.node.attribute("scales"), g.node.attribute("mode").lower()
    scales = g.tensor(np.array(listed, np.float32), "float") if listed else g.input(1)
    shrinks = mode == "nearest" and g.node.op == "Resize" and min(g.numbers(scales)) < 1
    if shrinks and max(g.numbers(scales)) > 1:
        raise NoRewrite("it enlarges one axis and shrinks another, which a newer Resize rounds differently")
    attributes = {
        "coordinate_transformation_mode": "asymmetric",
        "nearest_mode": "ceil" if shrinks else "floor",
    }
    roi = g.tensor(np.zeros(0, np.float32), "float")
    return g.finish(g.op("Resize", g.input(0), roi, scales, mode=mode, **attributes))


def _to_inputs(*names: str) -> Adapter:
    """For the attributes that became the inputs after the first."""

    def adapter(g: NodeBuilder, attrs: Attributes) -> None:
        for name in names:
            if not g.node.has_attribute(name):
                g.inputs.append("")
                continue
            value, attrs[name] = g.node.attribute(name), None
            like = g.input(0) if name in ("max", "min", "value") else None
            g.inputs.append("" if value == [] else g.constant([value] if name == "k" else value, like))

    return adapter


def _batch_normalization(g: NodeBuilder, attrs: Attributes) -> None:
    if not g.node.attribute("spatial"):
        raise NoRewrite(f"opset {g.opset} has no BatchNormalization with spatial=0")
    if g.node.has_attribute("spatial"):
        attrs["spatial"] = None


def _dropout(g: NodeBuilder, attrs: Attributes) -> None:
    """Outside training, the ratio has no effect."""
    NO_MASK(g, attrs)
    if g.node.has_attribute("ratio"):
        attrs["ratio"] = None


def _softmax(g: NodeBuilder, attrs: Attributes) -> Epilogue | None:
    """The older one works on all axes from `axis` on, as one."""
    x, axis = g.input(0), g.node.attribute("axis")
    attrs["axis"], shape = -1, g.info(x).shape
    if axis == -1 or (shape and axis == len(shape) - 1):
        return None
    g.inputs = [g.op("Flatten", x, axis=axis)]
    # Where the input is empty, a 0 must not copy a size of the flattened result.
    return lambda result: g.op("Reshape", result, g.op("Shape", x), allowzero=1)


def _roi_align(g: NodeBuilder, attrs: Attributes) -> None:
    attrs["coordinate_transformation_mode"] = "output_half_pixel"


def _only_accepts_more(g: NodeBuilder, attrs: Attributes) -> None:
    """Only the downgrade needs an adapter."""


UPGRADE_ADAPTERS: dict[tuple[str, int], Adapter] = {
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
