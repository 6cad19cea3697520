"""Writes one node for a higher opset, with ONNX's own converter.

It is given one node at a time, so that each conversion can be proved alone, and so that it cannot
touch the model's declarations, metadata or weights.
"""

import numpy as np
from onnx import ModelProto, helper, version_converter

from dmlcheck.fixes.change import NoRewrite, Patch
from dmlcheck.fixes.draft import Draft
from dmlcheck.fixes.known import Known
from dmlcheck.model.cut import cut, joined
from dmlcheck.model.graph import Node

_LEGACY_RESIZES = ("Resize", "Upsample")


def raised(node: Node, known: Known, opset: int) -> Patch:
    if node.bodies and node.since != 8:
        return [node.proto]
    d = Draft(node, known, opset)
    if node.op in _LEGACY_RESIZES and node.since < 11:
        return _resize(d)
    alone = ModelProto.FromString(joined(cut(known.model, [node], known.__getitem__).pieces))
    try:
        graph = version_converter.convert_version(alone, opset).graph
    except Exception:  # It refuses in whatever words C++ chose.
        raise NoRewrite(f"onnx cannot convert {node.op}-{node.since} to opset {opset}") from None
    patch = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in graph.initializer]
    patch += graph.node
    if len(patch) == 1 and all(
        getattr(patch[0], f) == getattr(node.proto, f) for f in ("op_type", "attribute")
    ):
        return [node.proto]
    # The converter's names are only unique in what it saw.
    names = {name: name for name in ("", *node.proto.input, *node.proto.output)}
    for proto in patch:
        suffix = d.fresh(proto.op_type)
        proto.name = node.label + suffix
        proto.input[:] = [names[name] for name in proto.input]
        proto.output[:] = [names.setdefault(name, node.path + suffix + name) for name in proto.output]
    return patch


def _resize(d: Draft) -> Patch:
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
