"""What is known of one value. Inference fills a TensorInfo in, and the trace gives a complete one."""

import math
import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, TensorShapeProto, TypeProto, helper

from dmlcheck import limits

Dim = int | str | None  # A size, the name of one, or unknown.
Item = int | float | str | None  # An element: a number, the name of a size, or unknown.
Shape = tuple[Dim, ...]

MAX_ITEMS = 64  # Contents are followed up to this many elements: enough for any shape or pads.
ELEMENT_CODES = {name.lower(): code for name, code in TensorProto.DataType.items() if code}
_ELEMENT_NAMES: dict[int, str] = {code: name for name, code in ELEMENT_CODES.items()}

_INT, _NUMBERS = frozenset([int]), frozenset([bool, int, float])


class TensorInfo(NamedTuple):
    """The type, shape and contents of a value. None means unknown."""

    type: str | None = None  # As the runtime spells it, less "tensor": "float", "seq(int64)".
    shape: Shape | None = None
    items: tuple[Item, ...] | None = None  # The flat contents of a small tensor.
    range: tuple[float, float] | None = None  # Of the elements; NaN if there is one among them.

    @property
    def is_tensor(self) -> bool:
        return self.type is not None and "(" not in self.type

    @property
    def sizes(self) -> tuple[int, ...] | None:
        """The shape, if all of it is known."""
        if self.shape is None or not _INT.issuperset(map(type, self.shape)):
            return None
        return self.shape  # type: ignore[return-value]

    @property
    def count(self) -> int | None:  # type: ignore[override]
        sizes = self.sizes
        return None if sizes is None else math.prod(sizes)

    @property
    def numbers(self) -> tuple[float, ...] | None:
        """The contents, if all of them are known."""
        if self.items is None or not _NUMBERS.issuperset(map(type, self.items)):
            return None
        return self.items  # type: ignore[return-value]

    def __str__(self) -> str:
        return _info_text(self.type, self.shape)


UNKNOWN = TensorInfo()


@lru_cache(4096)
def _info_text(type_: str | None, shape: Shape | None) -> str:
    return type_name(type_) + ("" if shape is None else shape_text(shape))


def type_name(type_: str | None) -> str:
    """A type as users know it."""
    return re.sub(r"\bfloat\b", "float32", type_ or "?").replace("double", "float64")


def shape_text(shape: Shape) -> str:
    return "[" + ",".join("?" if dim is None else str(dim) for dim in shape) + "]"


def element_name(code: int) -> str | None:
    return _ELEMENT_NAMES.get(code)


def dtype_of(element: str) -> np.dtype[Any]:
    return np.dtype(helper.tensor_dtype_to_np_dtype(ELEMENT_CODES[element]))


@cache
def _bits(element: str | None) -> int:
    digits = re.search(r"\d+", element or "")
    return int(digits[0]) if digits else {"float": 32, "double": 64}.get(element or "", 8)


def byte_size(element: str | None, count: int) -> int:
    return -(-count * _bits(element) // 8)


def info_of(declared: TypeProto) -> TensorInfo:
    kind = declared.WhichOneof("value")
    if kind == "tensor_type":
        tensor = declared.tensor_type
        if not tensor.HasField("shape"):
            return TensorInfo(element_name(tensor.elem_type))
        return TensorInfo(element_name(tensor.elem_type), tuple(map(_dim_of, tensor.shape.dim[:])))
    if kind == "map_type":
        key, value = element_name(declared.map_type.key_type), info_of(declared.map_type.value_type).type
        return TensorInfo(key and value and f"map({key},{value})")
    if kind in ("sequence_type", "optional_type"):
        inner = info_of(getattr(declared, kind).elem_type).type
        return TensorInfo(inner and f"{'seq' if kind == 'sequence_type' else 'optional'}({inner})")
    return UNKNOWN


def with_named_dims(info: TensorInfo, input_name: str) -> TensorInfo:
    """Calls each dynamic dimension that has no name after its input and axis, as in "x[0]"."""
    if info.shape is None:
        return info
    return TensorInfo(
        info.type, tuple(f"{input_name}[{i}]" if d is None else d for i, d in enumerate(info.shape))
    )


@lru_cache(4096)
def type_proto(type_: str | None, shape: Shape | None = None) -> TypeProto:
    """The inverse of `info_of`. The result is shared: copy it, never change it."""
    proto = TypeProto()
    wrapper, _, inner = (type_ or "").removesuffix(")").partition("(")
    if wrapper == "seq":
        proto.sequence_type.elem_type.CopyFrom(type_proto(inner))
    elif wrapper == "optional":
        proto.optional_type.elem_type.CopyFrom(type_proto(inner))
    elif wrapper == "map":
        key, _, value = inner.partition(",")
        proto.map_type.key_type = ELEMENT_CODES[key]
        proto.map_type.value_type.CopyFrom(type_proto(value))
    elif wrapper:
        proto.tensor_type.elem_type = ELEMENT_CODES[wrapper]
        if shape is not None:
            proto.tensor_type.shape.SetInParent()
            for dim in shape:
                entry = proto.tensor_type.shape.dim.add()
                if isinstance(dim, str):
                    entry.dim_param = dim
                elif dim is not None:
                    entry.dim_value = dim
    return proto


def _dim_of(dim: TensorShapeProto.Dimension) -> Dim:
    """The runtime reads a negative size as unknown. Some exporters name every dynamic dimension "?"."""
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None
    name = str(dim.dim_param)
    return None if name in ("", "?") or len(name) > limits.DIMENSION_NAME else name


@lru_cache(4096)
def parse_type(data: bytes) -> TensorInfo:
    """`info_of` a serialised TypeProto. A model has few different ones, and reading one is slow."""
    return info_of(TypeProto.FromString(data))


def contradicts(a: Shape | None, b: Shape | None) -> bool:
    """Whether two shapes differ in rank, or in a size that both fix."""
    if a is None or b is None or a == b:
        return False
    return len(a) != len(b) or any(
        x != y and type(x) is int and type(y) is int for x, y in zip(a, b, strict=True)
    )


def union(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    """What is true of a value that may be either."""
    if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
        return TensorInfo(a.type or b.type)
    return TensorInfo(
        a.type or b.type, tuple(x if x == y else None for x, y in zip(a.shape, b.shape, strict=True))
    )


def merge(inferred: TensorInfo, declared: TensorInfo) -> TensorInfo:
    """Fills gaps from a declaration. One that conflicts is dropped, as the runtime drops it."""
    shape = _merged_shape(inferred.shape, declared.shape)
    if inferred.type and shape == inferred.shape:
        return inferred
    return TensorInfo(inferred.type or declared.type, shape, inferred.items, inferred.range)


@lru_cache(4096)
def _merged_shape(inferred: Shape | None, declared: Shape | None) -> Shape | None:
    if declared is None or contradicts(inferred, declared):
        return inferred
    if inferred is None:
        return declared
    pairs = zip(inferred, declared, strict=True)
    return tuple(told if found is None or type(told) is int else found for found, told in pairs)


ELEMENT_OF_DTYPE = {dtype_of(name): name for name in ELEMENT_CODES}


def is_native(dtype: np.dtype[Any]) -> bool:
    """False for the types that come from ml_dtypes, which the runtime's Python API does not take."""
    return dtype.isbuiltin != 2


def data_of_info(info: TensorInfo) -> np.ndarray[Any, Any]:
    """The tensor itself, for an info whose type, sizes and items are all known."""
    return np.array(info.items, dtype_of(str(info.type))).reshape(info.sizes or ())


def info_of_data(data: Any, known_type: str | None = None) -> TensorInfo:
    """The data alone cannot tell an optional from its contents, nor the type of an empty sequence."""
    if known_type and "(" in known_type:
        return TensorInfo(known_type)
    if isinstance(data, list):
        return TensorInfo(f"seq({info_of_data(data[0]).type})" if data else None)
    if not isinstance(data, np.ndarray):
        return TensorInfo()
    small = data.size <= MAX_ITEMS and data.dtype.kind in "fiub" and is_native(data.dtype)
    items = tuple(data.ravel().tolist()) if small else None
    return TensorInfo(ELEMENT_OF_DTYPE.get(data.dtype), data.shape, items)
