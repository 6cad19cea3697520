"""How many bytes the values of a trace took. In a loop, one value has a size in each round."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from dmlcheck.model.graph import Value
from dmlcheck.model.tensor_info import byte_size
from dmlcheck.trace.values import TracedTensor


class ValueSizes:
    """The bytes of each input and result that a trace has seen."""

    def __init__(self) -> None:
        self.largest: dict[Value, int] = {}
        self.total = Counter[Value]()  # Of all its rounds.

    def add(self, tensors: Mapping[Value, TracedTensor]) -> None:
        for value, tensor in tensors.items():
            count = tensor.info.count
            size = _bytes_in(tensor.data) if count is None else byte_size(tensor.info.type, count)
            self.largest[value] = max(size, self.largest.get(value, 0))
            self.total[value] += size


def _bytes_in(data: object) -> int:
    """Of the tensors in a sequence or an optional."""
    if isinstance(data, list):
        return sum(map(_bytes_in, data))
    return data.nbytes if isinstance(data, np.ndarray) else 0
