"""What initializers and Constant nodes hold. Large tensors are measured, never read."""

import math
import struct

import numpy as np
from onnx import AttributeProto, NodeProto, TensorProto, numpy_helper

from dmlcheck.errors import UnreadableModel
from dmlcheck.model.facts import MAX_ITEMS, Fact, byte_size, element_name
from dmlcheck.model.graph import attribute_value
from dmlcheck.model.weights import Weights

_STRUCT_CODES = {"int64": "q", "int32": "i", "float": "f", "float16": "e", "double": "d", "bool": "?"}
_ATTRIBUTE_TYPES: dict[int, type] = {
    **dict.fromkeys((AttributeProto.INT, AttributeProto.INTS), np.int64),
    **dict.fromkeys((AttributeProto.FLOAT, AttributeProto.FLOATS), np.float32),
    **dict.fromkeys((AttributeProto.STRING, AttributeProto.STRINGS), object),
}


class Constants:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        # Exporters write thousands of Constant nodes, with a few dozen values between them.
        self._seen: dict[bytes, tuple[TensorProto, Fact]] = {}

    def fact(self, tensor: TensorProto) -> Fact:
        """Refuses a tensor whose data is missing, out of bounds, or shorter than its shape claims."""
        element, shape = element_name(tensor.data_type), tuple(tensor.dims[:])
        if element is None or min(shape, default=0) < 0:
            raise UnreadableModel(f"tensor '{tensor.name}' has an invalid type or shape")
        count = math.prod(shape)
        if self._weights.bytes_present(tensor) < (claimed := byte_size(element, count)):
            raise UnreadableModel(f"tensor '{tensor.name}' claims {claimed:,} bytes, which are not there")
        if count > MAX_ITEMS or element not in _STRUCT_CODES:
            return Fact(element, shape)
        if tensor.data_location != TensorProto.EXTERNAL and (raw := tensor.raw_data):
            return Fact(element, shape, struct.unpack_from(f"<{count}{_STRUCT_CODES[element]}", raw))
        return Fact(element, shape, tuple(self._weights.array(tensor).ravel().tolist()))

    def of_node(self, node: NodeProto, outputs: list[str]) -> tuple[TensorProto, Fact]:
        attributes = node.attribute[:]
        if len(outputs) == len(attributes) == 1:
            key = attributes[0].SerializeToString()
            if key not in self._seen and (tensor := self._tensor(attributes[0])) is not None:
                self._seen[key] = tensor, self.fact(tensor)
            if found := self._seen.get(key):
                return found
        raise UnreadableModel(f"Constant node '{node.name}' does not have one value and one output")

    def _tensor(self, attribute: AttributeProto) -> TensorProto | None:
        if attribute.ref_attr_name:
            return None
        if attribute.type == AttributeProto.TENSOR:
            return attribute.t
        if attribute.type == AttributeProto.SPARSE_TENSOR:
            return self._weights.dense(attribute.sparse_tensor)
        dtype = _ATTRIBUTE_TYPES.get(attribute.type)
        return numpy_helper.from_array(np.array(attribute_value(attribute), dtype)) if dtype else None
