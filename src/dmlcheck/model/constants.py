"""What initializers and Constant nodes hold. Large tensors are measured, never read."""

import math
import struct
from collections.abc import Sequence

import numpy as np
from onnx import AttributeProto, NodeProto, SparseTensorProto, TensorProto, numpy_helper

from dmlcheck.errors import UnreadableModel
from dmlcheck.model.graph import attribute_value
from dmlcheck.model.memory_budget import MemoryBudget, check_rank
from dmlcheck.model.tensor_info import MAX_ITEMS, TensorInfo, byte_size, element_name
from dmlcheck.model.weights import Weights

_STRUCT_CODES = {
    "int16": "h",
    "int64": "q",
    "int32": "i",
    "float": "f",
    "float16": "e",
    "double": "d",
    "bool": "?",
}
_ATTRIBUTE_TYPES: dict[int, type] = {
    **dict.fromkeys((AttributeProto.INT, AttributeProto.INTS), np.int64),
    **dict.fromkeys((AttributeProto.FLOAT, AttributeProto.FLOATS), np.float32),
    **dict.fromkeys((AttributeProto.STRING, AttributeProto.STRINGS), object),
}


class Constants:
    """Checks the stored tensors of one model, and reads the small ones."""

    def __init__(self, weights: Weights, budget: MemoryBudget) -> None:
        self._weights, self._budget = weights, budget
        # Exporters write thousands of Constant nodes, with a few dozen values between them.
        self._seen: dict[bytes, tuple[TensorProto, TensorInfo]] = {}

    def info(self, tensor: TensorProto) -> TensorInfo:
        """Refuses a tensor whose data is missing, out of bounds, or shorter than its shape claims."""
        element, shape = element_name(tensor.data_type), tuple(tensor.dims[:])
        if element is None or min(shape, default=0) < 0:
            raise UnreadableModel(f"tensor '{tensor.name}' has an invalid type or shape")
        check_rank(len(shape), tensor.name)
        count = math.prod(shape)
        if self._weights.bytes_present(tensor) < (claimed := byte_size(element, count)):
            raise UnreadableModel(f"tensor '{tensor.name}' needs {claimed:,} bytes, but the file has fewer")
        if count > MAX_ITEMS or element not in _STRUCT_CODES:
            return TensorInfo(element, shape)
        if tensor.data_location != TensorProto.EXTERNAL and (raw := tensor.raw_data):
            return TensorInfo(element, shape, struct.unpack_from(f"<{count}{_STRUCT_CODES[element]}", raw))
        return TensorInfo(element, shape, tuple(self._weights.array(tensor).ravel().tolist()))

    def of_node(self, node: NodeProto, outputs: list[str]) -> tuple[TensorProto, TensorInfo]:
        attributes = node.attribute[:]
        if len(outputs) == len(attributes) == 1:
            key = attributes[0].SerializeToString()
            if found := self._seen.get(key):
                return found
            if (tensor := self._tensor(attributes[0])) is not None:
                return self._seen.setdefault(key, (tensor, self.info(tensor)))
        raise UnreadableModel(f"Constant node '{node.name}' does not have one value and one output")

    def dense(self, tensors: Sequence[SparseTensorProto]) -> list[TensorProto]:
        for sparse in tensors:
            check_rank(len(sparse.dims), sparse.values.name)
            self.info(sparse.indices)
            size = byte_size(self.info(sparse.values).type, math.prod(sparse.dims))
            self._budget.spend(max(size, 0), "expanding the model's sparse tensors")
        return list(map(self._expanded, tensors))

    def _expanded(self, sparse: SparseTensorProto) -> TensorProto:
        name, shape = sparse.values.name, tuple(sparse.dims)
        values, indices = self._weights.array(sparse.values), self._weights.array(sparse.indices)
        try:
            dense = np.zeros(shape, values.dtype)
            positions = np.ravel_multi_index(tuple(indices.T), shape) if indices.ndim > 1 else indices
            dense.flat[positions] = values
            return numpy_helper.from_array(dense, name)
        except (IndexError, TypeError, ValueError, NotImplementedError) as error:
            raise UnreadableModel(f"sparse tensor '{name}' is damaged: {error}") from None

    def _tensor(self, attribute: AttributeProto) -> TensorProto | None:
        if attribute.ref_attr_name:
            return None
        if attribute.type == AttributeProto.TENSOR:
            return attribute.t
        if attribute.type == AttributeProto.SPARSE_TENSOR:
            return self.dense([attribute.sparse_tensor])[0]
        dtype = _ATTRIBUTE_TYPES.get(attribute.type)
        return numpy_helper.from_array(np.array(attribute_value(attribute), dtype)) if dtype else None
