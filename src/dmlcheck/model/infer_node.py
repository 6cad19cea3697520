"""Infers the types and shapes of the outputs of one node.

ONNX's own inference does the work. It wants constants whole and every type known, so this adds
shapes from partly known contents, and types for operators that ONNX does not know.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from onnx import AttributeProto, NodeProto, TensorProto, checker, helper, numpy_helper, shape_inference

from dmlcheck import limits
from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import MALFORMED_NODE, Node
from dmlcheck.model.propagate import is_followed, items_of
from dmlcheck.model.schemas import standard_opsets
from dmlcheck.model.tensor_info import (
    UNKNOWN,
    Dim,
    Shape,
    TensorInfo,
    data_of_info,
    element_name,
    parse_type,
    type_proto,
)

Inputs = Sequence[TensorInfo | None]  # None stands for an optional input that is left out.

_KEEP_SHAPE = frozenset(
    "Affine BiasAdd BiasGelu DequantizeLinear FastGelu Gelu GroupNorm ImageScaler LayerNormalization "
    "ParametricSoftplus QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QuantizeLinear QuickGelu "
    "RotaryEmbedding ScaledTanh SimplifiedLayerNormalization".split()
)
# The output that passes on the sum of input and skip, which has the shape of the first output.
_SUM_OUTPUT = {"SkipGroupNorm": 1, "SkipLayerNormalization": 3, "SkipSimplifiedLayerNormalization": 3}
_SHAPE_INPUT = {"ConstantOfShape": 0, "Expand": 1, "Reshape": 1}
_REMEMBERED = 20_000
# What the C++ library throws where ONNX's inference trusts a senseless attribute.
_FROM_CPP = (IndexError, RuntimeError, ValueError)
_MATRIX_PRODUCTS = frozenset(("DynamicQuantizeMatMul", "FusedMatMul", "MatMulIntegerToFloat"))


class Inferred(NamedTuple):
    """The inferred outputs of one node, and what is wrong with the node."""

    outputs: tuple[TensorInfo, ...]
    violation: str | None = None  # How the node breaks its schema.
    shape_error: str | None = None  # Why ONNX found no shape. The runtime may be more lenient.


@lru_cache(4)
def _answers(opsets: object) -> dict[object, Inferred]:
    """Shared, since one check infers the same model several times."""
    return {}


class NodeInference:
    """Infers one node at a time, with a cache: nine in ten nodes of a real model repeat an earlier one."""

    def __init__(self, opsets: Mapping[str, int]) -> None:
        standard = tuple(standard_opsets(opsets).items())
        self._opsets = [helper.make_opsetid(*entry) for entry in standard]
        self._known = _answers(standard)
        if len(self._known) > _REMEMBERED:
            self._known.clear()

    def __call__(self, node: Node, inputs: Inputs) -> Inferred:
        key = (node.op, node.settings, tuple(inputs), *map(bool, node.outputs))
        if (known := self._known.get(key)) is None:
            known = self._known[key] = self._generalized(node, inputs)
        return known

    def _generalized(self, node: Node, inputs: Inputs) -> Inferred:
        """Drops contents that do not matter, and numbers the dimension names, so that more inputs repeat."""
        plain = _without_idle_contents(node.op, inputs)
        parts = [part for info in plain if info for part in (info.shape, info.items) if part]
        names = dict.fromkeys([item for part in parts for item in part if type(item) is str])
        numbers = {name: str(index) for index, name in enumerate(names)}
        general = [info and _renamed(info, numbers) for info in plain] if names else plain
        if general == inputs:
            return self._infer(node, inputs)
        outputs, *errors = self(node, general)
        original = dict(zip(numbers.values(), names, strict=True))
        return Inferred(tuple([_renamed(info, original) for info in outputs]), *errors)

    def _infer(self, node: Node, inputs: Inputs) -> Inferred:
        outputs, shape_error = _from_constraints(node, inputs), None
        if not node.schema or not outputs:
            return Inferred(tuple(outputs))
        if not node.schema.onnx:
            shape = _contrib_shape(node, inputs)
            for index in (0, _SUM_OUTPUT.get(node.op_type, 0)):
                if index < len(outputs):
                    outputs[index] = TensorInfo(outputs[index].type, shape)
        elif all(info is None or info.type for info in inputs) and _safe_for_onnx(node, inputs):
            try:
                found = self._ask_onnx(node, inputs)
            except checker.ValidationError as error:
                return Inferred(tuple(outputs), _violation(node, _first_line(error)))
            except shape_inference.InferenceError as error:
                found, shape_error = outputs, _first_line(error)
            except _FROM_CPP:
                found = outputs
            outputs = [new if new.type else old for new, old in zip(found, outputs, strict=True)]
            first = TensorInfo(outputs[0].type, _shape_from_items(node, inputs, outputs[0].shape))
            outputs[0] = first._replace(items=items_of(node, inputs, first))
        return Inferred(tuple(_plausible(info) for info in outputs), shape_error=shape_error)

    def _ask_onnx(self, node: Node, inputs: Inputs) -> list[TensorInfo]:
        assert node.schema
        assert node.schema.onnx
        names = tuple([f"i{index}" if info else "" for index, info in enumerate(inputs)])
        results = tuple([f"o{index}" if value else "" for index, value in enumerate(node.outputs)])
        given = {name: info for name, info in zip(names, inputs, strict=True) if info}
        found = shape_inference.infer_node_outputs(
            node.schema.onnx,
            _node(node.op_type, names, results, node.settings),
            {name: type_proto(info.type, info.shape) for name, info in given.items()},
            {name: _tensor(info) for name, info in given.items() if info.numbers is not None}
            if shaping_inputs(node.op)
            else {},
            opset_imports=self._opsets,
        )
        return [parse_type(found[name].SerializeToString()) if name in found else UNKNOWN for name in results]


def _renamed(info: TensorInfo, names: Mapping[str, str]) -> TensorInfo:
    def rename(part: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        return part and tuple([names.get(item) if type(item) is str else item for item in part])

    return TensorInfo(info.type, rename(info.shape), rename(info.items))


def _violation(node: Node, complaint: str) -> str | None:
    """The runtime does not hold an output to its allowed types, and keeps an operator that ONNX withdrew."""
    is_of_an_output = " has unsupported type " in complaint and "typestr" not in complaint
    return None if is_of_an_output or (node.op, node.since) == ("GroupNormalization", 18) else complaint


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def _without_idle_contents(op: str, inputs: Inputs) -> Inputs:
    if shaping_inputs(op) or all(not i or i.items is None for i in inputs) or is_followed(op, inputs):
        return inputs
    return [info and TensorInfo(info.type, info.shape) for info in inputs]


@lru_cache(256)
def _node(
    op_type: str, inputs: tuple[str, ...], outputs: tuple[str, ...], settings: tuple[bytes, ...]
) -> NodeProto:
    attributes = map(AttributeProto.FromString, settings)
    return NodeProto(op_type=op_type, input=inputs, output=outputs, attribute=attributes)


@lru_cache(1024)
def _tensor(info: TensorInfo) -> TensorProto:
    return numpy_helper.from_array(data_of_info(info))


def _safe_for_onnx(node: Node, inputs: Inputs) -> bool:
    """ONNX's inference is C++ in our own process. Keep from it what it divides by, or loops over."""
    if not all(map(_has_positive_steps, node.settings)):
        return False
    shape_input = _SHAPE_INPUT.get(node.op)
    info = inputs[shape_input] if shape_input is not None and shape_input < len(inputs) else None
    return not info or (info.count or 0) <= limits.RANK


@lru_cache(1024)
def _has_positive_steps(setting: bytes) -> bool:
    attribute = AttributeProto.FromString(setting)
    return attribute.name not in ("strides", "dilations", "kernel_shape") or min(attribute.ints or [0]) > 0


def _plausible(info: TensorInfo) -> TensorInfo:
    return TensorInfo(info.type) if info.shape and len(info.shape) > limits.RANK else info


def _from_constraints(node: Node, inputs: Inputs) -> list[TensorInfo]:
    """Output types alone: those that the schema fixes, or ties to an input."""
    if not node.schema or not node.schema.outputs:
        return [UNKNOWN] * len(node.outputs)
    types: dict[str, str | None] = dict(node.schema.fixed)
    for constraint, info in node.schema.constrained(inputs, ()):
        if info and info.type:
            types.setdefault(constraint, info.type)
    if node.op == "Cast" and isinstance(to := node.attribute("to"), int):
        return [TensorInfo(element_name(to))] * len(node.outputs)
    return [TensorInfo(types.get(constraint)) for constraint, _ in node.schema.constrained((), node.outputs)]


def _contrib_shape(node: Node, inputs: Inputs) -> Shape | None:
    shapes = [info.shape if info else None for info in (*inputs, None, None)]
    a, b = shapes[:2]
    if node.op_type in _KEEP_SHAPE or node.op_type in _SUM_OUTPUT:
        return a
    if node.op_type == "BiasSplitGelu" and a:
        return (*a[:-1], a[-1] // 2 if isinstance(a[-1], int) else None)
    if node.op_type == "NhwcConv" and a and b and len(a) == len(b) > 2:
        return (a[0], *(_convolved(node, i, a[i + 1], b[i + 1]) for i in range(len(a) - 2)), b[0])
    if node.op_type == "MatMulNBits" and a and isinstance(width := node.attribute("N"), int):
        return (*a[:-1], width if width >= 0 else None)
    if node.op_type in _MATRIX_PRODUCTS and a and b and min(len(a), len(b)) > 1:
        return (None,) * max(len(a), len(b))
    return None


def _convolved(node: Node, axis: int, size: Dim, kernel: Dim) -> Dim:
    """The length of one spatial axis after a convolution with explicit padding."""
    if not isinstance(size, int) or not isinstance(kernel, int) or "SAME" in node.attribute("auto_pad", ""):
        return None
    try:
        stride, dilation = (
            steps[axis] if (steps := node.attribute(n)) else 1 for n in ("strides", "dilations")
        )
        pads = node.attribute("pads") or [0, 0]
        length = (size + sum(pads[axis :: len(pads) // 2]) - (kernel - 1) * dilation - 1) // stride + 1
    except MALFORMED_NODE:
        return None
    return length if length > 0 else None


def _shape_from_items(node: Node, inputs: Inputs, found: Shape | None) -> Shape | None:
    """The output shape where it is given by an input whose contents are only partly known."""
    index = _SHAPE_INPUT.get(node.op)
    if node.op == "Squeeze" and not node.input(1) and not node.attribute("axes") and inputs[0]:
        return None if inputs[0].sizes is None else found  # Any dynamic dimension may turn out to be 1.
    if index is None or index >= len(inputs) or not (target := inputs[index]) or target.numbers is not None:
        return found
    if target.count is None or target.count > limits.RANK:
        return found
    items = target.items or (None,) * target.count
    dims: list[Dim] = [d if isinstance(d, str) or (isinstance(d, int) and d >= 0) else None for d in items]
    source = inputs[0].shape if inputs[0] else None
    if node.op == "Reshape" and not node.attribute("allowzero"):
        copied = (*(source or ()), *[None] * len(dims))
        return tuple(copied[axis] if dim == 0 else dim for axis, dim in enumerate(dims))
    if node.op == "Expand":
        if source is None:
            return None
        rank = max(len(source), len(dims))
        pairs = zip([1] * (rank - len(source)) + list(source), [1] * (rank - len(dims)) + dims, strict=True)
        return tuple(_broadcast(a, b) for a, b in pairs)
    return tuple(dims)


def _broadcast(a: Dim, b: Dim) -> Dim:
    if a == 1 or a == b:
        return b
    return a if b == 1 or isinstance(a, int) else b if isinstance(b, int) else None
