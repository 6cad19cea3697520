"""Writes one node for a lower opset, or says why that would change its meaning.

onnx.version_converter is not used in this direction: it has no way down for GridSample-20 or Split-18,
and it relabels a Softmax-13 on an inner axis, which then computes something else.

Most versions of an operator only add types, or add an attribute or input whose default is the old
behaviour, and the schemas tell us that much. `_STEPS` has the versions that did more.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import defs, helper

from dmlcheck.fixes.change import NoRewrite, Patch
from dmlcheck.fixes.draft import Draft
from dmlcheck.fixes.known import Known
from dmlcheck.fixes.rewrites.resampling import for_all_axes
from dmlcheck.fixes.rewrites.reshaping import cannot_hold_zero
from dmlcheck.model.expand import function_body
from dmlcheck.model.facts import type_name
from dmlcheck.model.graph import Node, attribute_value
from dmlcheck.model.schemas import schema

NEWEST_REVIEWED = 29  # What a later version of an operator changed is not known here.

_SINGLE = defs.OpSchema.FormalParameterOption.Single

Edits = dict[str, Any]  # Attributes to set, or with None to drop. Inputs are edited in the draft.
Step = Callable[[Draft, Edits], None]


def lowered(node: Node, known: Known, opset: int) -> Patch:
    """For a node whose operator has changed since `opset`."""
    old = schema(node.op, opset)
    if node.since > NEWEST_REVIEWED:
        raise NoRewrite(f"{node.op}-{node.since} is newer than this dmlcheck")
    if not old or not old.onnx or (node.op == "GroupNormalization" and node.since > 18):
        return _expanded(node, known, opset)
    d, edits = Draft(node, known, opset), Edits()
    for version in range(node.since, old.since, -1):
        if step := _STEPS.get((node.op, version)):
            step(d, edits)
        if version == 11:
            _count_axes_from_the_front(d, edits)
    for attribute in node.proto.attribute:
        if attribute.name not in old.attributes and attribute.name not in edits:
            default = node.schema.attribute(attribute.name)[1] if node.schema else None
            value = attribute_value(attribute)
            is_neutral = attribute.name == "dilations" and set(value) == {1}
            if not is_neutral and (default is None or attribute_value(default) != value):
                raise NoRewrite(f"opset {opset} has no {node.op} with {attribute.name}={value}")
            edits[attribute.name] = None
    _check_signature(d, old.onnx)
    if not edits and d.inputs == node.proto.input:
        return [node.proto]
    return d.finish(d.same(*d.inputs, **edits))


def _expanded(node: Node, known: Known, opset: int) -> Patch:
    """The nodes by which ONNX defines an operator that the opset lacks."""
    body = function_body(known.model, node, {value: known[value] for value in node.reads})
    if body is None:
        raise NoRewrite(f"opset {opset} has no {node.op}")
    inner, d = Known(body), Draft(node, known, opset)
    patch = [
        helper.make_node("Constant", [], [value.name], value=value.initializer)
        for value in body.graph.initializers
    ]
    for part in body.graph.nodes:
        if part.bodies:
            raise NoRewrite(f"opset {opset} has no {node.op}")
        patch += lowered(part, inner, opset) if part.since > opset else [part.proto]
    for proto in patch:
        proto.name = node.path.removeprefix(node.graph.prefix) + d.fresh(proto.op_type)
    return patch


def _check_signature(d: Draft, old: defs.OpSchema) -> None:
    outputs = [d.known[value].type if value else "" for value in d.node.outputs]
    inputs = [d.fact(name).type if name else "" for name in d.inputs]
    for formal, types, most in ((old.inputs, inputs, old.max_input), (old.outputs, outputs, old.max_output)):
        required = [index for index, parameter in enumerate(formal) if parameter.option == _SINGLE]
        if set(types[most:]) - {""} or any(types[index : index + 1] in ([], [""]) for index in required):
            raise NoRewrite(f"opset {d.opset} has no {d.node.op} with these inputs and outputs")
        for index, type_ in enumerate(types[:most]):
            allowed = {_plain(name) for name in formal[min(index, len(formal) - 1)].types}
            if type_ and _plain(type_) not in allowed:
                raise NoRewrite(f"opset {d.opset} has no {d.node.op} for {type_name(type_)}")


def _plain(type_: str) -> str:
    return type_.replace("tensor(", "").replace(")", "").replace(" ", "")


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


def _count_axes_from_the_front(d: Draft, edits: Edits) -> None:
    for name in ("axis", "axes"):
        axes = edits.get(name, d.node.attribute(name) if d.node.has_attribute(name) else None)
        if axes is not None and np.min(axes) < 0:
            rank = d.rank(d.input(0)) + (len(axes) if d.node.op == "Unsqueeze" else d.node.op == "OneHot")
            edits[name] = (np.array(axes) % rank).tolist()


def _reduction(d: Draft, edits: Edits) -> None:
    _to_attributes("axes")(d, edits)
    if "axes" in edits:
        edits["noop_with_empty_axes"] = None


def _softmax(d: Draft, edits: Edits) -> None:
    """The older one works on all axes from `axis` on, as one."""
    axis = edits["axis"] = d.node.attribute("axis")
    if axis != -1 and any(size != 1 for size in d.shape(d.input(0))[axis:][1:]):
        raise NoRewrite(f"opset {d.opset} has no {d.node.op} along an inner axis")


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
    _count_axes_from_the_front(d, edits)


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
_STEPS: dict[tuple[str, int], Step] = {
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
