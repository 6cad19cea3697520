"""What can be compared of a GroupQueryAttention.

DirectML's kernel never reads `past_key` and `past_value`. It expects the application to bind past and present
to one buffer, and writes only the new tokens there. A plain run binds none, so it has no past.
"""

from collections.abc import Mapping

import numpy as np

from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import UNKNOWN, TensorInfo
from dmlcheck.model.weights import Array
from dmlcheck.trace.values import TracedTensor

OP = "com.microsoft::GroupQueryAttention"
_QUERY, _PAST_KEY, _LAST_INDICES, _TOTAL_LENGTH = 0, 3, 5, 6


def has_past_buffer(node: Node, infos: Mapping[Value, TensorInfo]) -> bool:
    """Whether its present holds more than the new tokens: a past, or room for later ones."""
    past = node.input(_PAST_KEY) if node.op == OP else None
    return bool(past and infos.get(past, UNKNOWN).count)


def attends_to_past(node: Node, tensors: Mapping[Value, TracedTensor]) -> bool:
    if node.op != OP or not node.input(_PAST_KEY):
        return False
    query, total = (_array(node, index, tensors) for index in (_QUERY, _TOTAL_LENGTH))
    return bool(total.max() > query.shape[1])


def valid_part(node: Node, tensors: Mapping[Value, TracedTensor], results: list[Array]) -> list[Array]:
    """The present is defined only up to each sequence's length."""
    last = _array(node, _LAST_INDICES, tensors).reshape(-1, 1, 1, 1)
    return [
        np.where(np.arange(result.shape[2])[:, None] <= last, result, 0).astype(result.dtype)
        if value in node.outputs[1:3]
        else result
        for value, result in zip(node.writes, results, strict=True)
    ]


def _array(node: Node, index: int, tensors: Mapping[Value, TracedTensor]) -> Array:
    value = node.input(index)
    assert value  # The CPU has run the node, and requires it.
    return tensors[value].array
