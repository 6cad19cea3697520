"""An exact form of the operators that multiply uint8 by int8, for use as a reference.

On x64 without VNNI, the CPU adds such products in pairs, in 16 bits, and the sum saturates. Products of two
uint8 are exact. So 128 is added to the signed factor and to its zero point, which keeps their difference.
`session.x64quantprecision` does the same, but only for constant weights and with optimisations on.
"""

from collections.abc import Mapping
from copy import deepcopy

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import UNKNOWN, TensorInfo
from dmlcheck.transforms.edit import MARK

# For each factor: its index among the inputs, and that of its zero point.
_FACTORS: dict[str, dict[int, int | None]] = {
    "ConvInteger": {0: 2, 1: 3},
    "MatMulInteger": {0: 2, 1: 3},
    "QLinearConv": {0: 2, 3: 5},
    "QLinearMatMul": {0: 2, 3: 5},
    "com.microsoft::DynamicQuantizeLSTM": {0: None, 1: 9, 2: 11},
    "com.microsoft::DynamicQuantizeMatMul": {0: None, 1: 3},
    "com.microsoft::MatMulIntegerToFloat": {0: 4, 1: 5},
    "com.microsoft::QAttention": {0: 6, 1: 7},
    "com.microsoft::QGemm": {0: 2, 3: 5},
    "com.microsoft::QLinearConv": {0: 2, 3: 5},
}


def saturates(node: Node, infos: Mapping[Value, TensorInfo]) -> bool:
    return node.op in _FACTORS and bool(_signed_factors(node, infos))


def unsigned_patch(node: Node, infos: Mapping[Value, TensorInfo]) -> list[NodeProto]:
    """Nodes that compute the same outputs from unsigned factors."""
    nodes: list[NodeProto] = []

    def add(op_type: str, *inputs: str, **attributes: object) -> str:
        name = f"{node.path}{MARK}unsigned_{len(nodes)}"
        nodes.append(helper.make_node(op_type, inputs, [name], **attributes))  # type: ignore[arg-type]
        return name

    def unsigned(name: str) -> str:
        """A zero point that is left out is 0."""
        offset = add("Constant", value=numpy_helper.from_array(np.array(128, np.int32)))
        moved = add("Add", add("Cast", name, to=TensorProto.INT32), offset) if name else offset
        return add("Cast", moved, to=TensorProto.UINT8)

    exact = deepcopy(node.proto)
    for factor, zero_point in _signed_factors(node, infos).items():
        exact.input.extend([""] * (zero_point + 1 - len(exact.input)))
        for index in (factor, zero_point):
            exact.input[index] = unsigned(exact.input[index])
    return [*nodes, exact]


def _signed_factors(node: Node, infos: Mapping[Value, TensorInfo]) -> dict[int, int]:
    """Empty if the first is signed, which is exact. The kernel turns a float factor into uint8."""
    factors = _FACTORS[node.op]
    types = {i: infos.get(value, UNKNOWN).type if (value := node.input(i)) else None for i in factors}
    # A ConvInteger has its factors the other way round in the kernel.
    if types[0] is None or (types[0] == "int8" and (node.op != "ConvInteger" or types[1] != "uint8")):
        return {}
    return {i: zero_point for i, zero_point in factors.items() if zero_point and types[i] == "int8"}
