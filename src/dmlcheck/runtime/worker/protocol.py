"""Messages between client and worker: JSON, followed by the bytes of its arrays.

Pickle will not do: the two sides may have different versions of Python and NumPy.
"""

from __future__ import annotations

import json
import math
import struct
from dataclasses import dataclass
from typing import IO, Any, Literal, Sequence

import numpy as np

_MAGIC = b"DMLC"
_HEADER = struct.Struct("<4sQ")

END_OF_FAILURE = b"<dmlcheck: the request failed>"  # In the log, after all that the request wrote there.

ErrorCode = Literal[
    "failed",
    "on-cpu",
    "no-memory",
    "no-text",  # The runtime's message was lost. The client reads it from the log, and makes it "failed".
    "unsupported-value",  # The back end cannot carry a value. That says nothing of the model or the device.
    "not-installed",
    # The text of these also says what to do.
    "not-built-in",
    "no-library",
    "no-adapter",
    "no-gpu",
]


class WorkerError(Exception):
    """A request failed, and the worker is still alive. The client acts on the code, never on the text."""

    def __init__(self, text: str, code: ErrorCode = "failed") -> None:
        super().__init__(text)
        self.code: ErrorCode = code


@dataclass
class Packed:
    """A tensor of a type that NumPy lacks, such as bfloat16 or int4, in ONNX's raw layout."""

    element: int
    shape: list[int]
    data: bytes


@dataclass
class OnDisk:
    """A tensor that the worker reads for itself."""

    dtype: str
    shape: list[int]
    path: str
    offset: int


@dataclass
class Kept:
    """A large result that stays in the worker until it is fetched or dropped."""

    key: int
    dtype: str
    shape: list[int]
    range: list[float] | None


@dataclass
class LibraryFile:
    """A library to load, with what its header says. That explains a refusal."""

    path: str
    architecture: str | None = None
    imports: Sequence[str] = ()


@dataclass
class Libraries:
    """The files that the worker loads in place of the Python package."""

    runtime: LibraryFile
    directml: LibraryFile | None
    folder: str  # The application's.


_RECORDS = {record.__name__: record for record in (Packed, OnDisk, Kept, LibraryFile, Libraries)}


def value_range(array: np.ndarray[Any, Any]) -> tuple[float, float] | None:
    """The lowest and highest element; NaN if there is one."""
    if array.size == 0 or array.dtype.kind not in "fiub":
        return None
    if array.dtype == np.float16:
        array = _float16_extremes(array)
    return float(array.min()), float(array.max())


def _float16_extremes(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """A few elements, with the lowest, the highest and any NaN. NumPy is 100 times faster on integers.

    Within one sign, the bits of a float are in the order of its magnitude, and NaN comes last.
    """
    signed, unsigned = array.view(np.int16), array.view(np.uint16)
    return np.array([signed.max().view(np.uint16), unsigned.max(), unsigned.min()]).view(np.float16)


def send(stream: IO[bytes], message: Any) -> None:
    blobs: list[Any] = []

    def encode(value: Any) -> Any:
        if isinstance(value, bytes):
            blobs.append(value)
            return {"$": "bytes", "length": len(value)}
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "OU":
                return {"$": "strings", "shape": value.shape, "items": value.ravel().tolist()}
            blobs.append(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            return {"$": "array", "shape": value.shape, "dtype": value.dtype.str}
        return {"$": type(value).__name__, **vars(value)}

    text = json.dumps(message, default=encode).encode()
    stream.write(_HEADER.pack(_MAGIC, len(text)) + text)
    for blob in blobs:
        stream.write(blob)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises EOFError once the other side has gone."""

    def decode(fields: dict[str, Any]) -> Any:
        kind = fields.pop("$", None)
        if kind == "bytes":
            return _read(stream, fields["length"])
        if kind == "strings":
            return np.array(fields["items"], object).reshape(fields["shape"])
        if kind == "array":
            return read_array(stream, fields["dtype"], fields["shape"])
        return _RECORDS[kind](**fields) if kind else fields

    header = _read(stream, _HEADER.size)
    while not header.startswith(_MAGIC):  # A start-up script may have printed something before us.
        header = header[1:] + _read(stream, 1)
    return json.loads(_read(stream, _HEADER.unpack(header)[1]), object_hook=decode)


def read_array(stream: Any, dtype: str, shape: list[int]) -> np.ndarray[Any, Any]:
    array = np.empty(math.prod(shape), dtype)
    if array.size and stream.readinto(array.view(np.uint8).data) != array.nbytes:
        raise EOFError
    return array.reshape(shape)


def _read(stream: IO[bytes], length: int) -> bytes:
    data = stream.read(length)
    if len(data) != length:
        raise EOFError
    return data
