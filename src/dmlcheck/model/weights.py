"""Tensor data that stays on disk, in the model file or beside it, until something needs it."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from google.protobuf.message import Message
from numpy.typing import NDArray
from onnx import TensorProto, TypeProto, numpy_helper

from dmlcheck.errors import UnreadableModel
from dmlcheck.model.tensor_info import byte_size, element_name
from dmlcheck.model.wire import MESSAGE_SPAN, RAW_SPAN

Array = NDArray[Any]

_EXTERNAL_KEYS = ("location", "offset", "length", "checksum")


class ByteRange(NamedTuple):
    """A part of a file."""

    path: str
    offset: int
    length: int

    def read(self) -> bytes:
        with Path(self.path).open("rb") as file:
            file.seek(self.offset)
            return file.read(self.length)


class Weights:
    """Finds and reads the data of a model's tensors."""

    def __init__(self, model_path: Path) -> None:
        self._model_path = model_path.absolute()
        self.files: dict[str, Path] = {}  # External data, by the location that the model gives.

    def bytes_present(self, tensor: TensorProto) -> int:
        """At most how much data it has. Refuses one whose file is missing or too short."""
        if span := self.raw_span(tensor):
            return span.length
        if tensor.HasField("raw_data"):
            return len(tensor.raw_data)
        # In a typed field, one byte of the file holds at most one element of eight bytes.
        message = self._own_span(tensor, MESSAGE_SPAN)
        return 8 * (message.length if message else tensor.ByteSize())

    def raw_span(self, tensor: TensorProto) -> ByteRange | None:
        """Where the tensor's elements lie on disk, one after the other; None if they do not."""
        if tensor.data_location != TensorProto.EXTERNAL:
            return None
        entries = {entry.key: entry.value for entry in tensor.external_data}
        if RAW_SPAN in entries or MESSAGE_SPAN in entries:
            return self._own_span(tensor, RAW_SPAN)
        location = entries.get("location", "")
        if location not in self.files:
            self.files[location] = self._resolve(location)
        return _external_span(self.files[location], entries, tensor)

    def embedded(self, tensor: TensorProto) -> TensorProto:
        """The tensor with its data in it."""
        if span := self.raw_span(tensor):
            whole = TensorProto()
            whole.CopyFrom(tensor)
            whole.ClearField("external_data")
            whole.ClearField("data_location")
            whole.raw_data = span.read()
            return whole
        if message := self._own_span(tensor, MESSAGE_SPAN):
            return TensorProto.FromString(message.read())
        return tensor

    def embed_in(self, owner: Message) -> None:
        for tensor in tensors(owner):
            if tensor.data_location == TensorProto.EXTERNAL:
                tensor.CopyFrom(self.embedded(tensor))

    def array(self, tensor: TensorProto) -> Array:
        try:
            return numpy_helper.to_array(self.embedded(tensor))
        except Exception as error:  # Whatever onnx, NumPy or protobuf make of bad bytes.
            raise UnreadableModel(f"the data of tensor '{tensor.name}' is damaged: {error}") from None

    def _own_span(self, tensor: TensorProto, key: str) -> ByteRange | None:
        for entry in tensor.external_data:
            if entry.key == key:
                offset, _, length = entry.value.partition(" ")
                return _span(self._model_path, offset, length, tensor)
        return None

    def _resolve(self, location: str) -> Path:
        folder = self._model_path.parent
        if not location or "\0" in location:
            raise UnreadableModel("a tensor has external data, but names no file")
        if PureWindowsPath(location).anchor:
            raise UnreadableModel(f"external data '{location}' is an absolute path, which is not allowed")
        link = Path(os.path.normpath(folder.resolve() / location))
        target = Path(os.path.realpath(link))
        # A Hugging Face cache links snapshots/REVISION/NAME to blobs/HASH.
        blobs = [parent.parent / "blobs" for parent in link.parents if parent.name == "snapshots"]
        allowed = folder.resolve(), self._model_path.resolve().parent  # They differ if the model is a link.
        if not link.is_relative_to(allowed[0]) or not (
            any(map(target.is_relative_to, allowed)) or target.parent in blobs
        ):
            raise UnreadableModel(f"external data '{location}' is outside the model's folder")
        if not target.exists():
            raise UnreadableModel(f"external data '{location}' is missing; put it in the model's folder")
        if not target.is_file():
            raise UnreadableModel(f"external data '{location}' is not a regular file")
        return target


def _external_span(path: Path, entries: dict[str, str], tensor: TensorProto) -> ByteRange:
    """Refuses the entries that the runtime refuses. A length of 0 stands for the tensor's size."""
    for key, value in entries.items():
        if not (key.startswith("prepacked") or (key in _EXTERNAL_KEYS and value)):
            fault = "empty" if key in _EXTERNAL_KEYS else "unknown"
            raise UnreadableModel(
                f"tensor '{tensor.name}' has the {fault} external data key '{key}', which onnxruntime refuses"
            )
    size = byte_size(element_name(tensor.data_type), math.prod(tensor.dims))
    length = entries.get("length", "0").lstrip("0") or str(size)
    span = _span(path, entries.get("offset", "0"), length, tensor)
    if span.length != size:
        raise UnreadableModel(
            f"tensor '{tensor.name}' has {size:,} bytes, but its external data has the length "
            f"{span.length:,}, which onnxruntime refuses"
        )
    return span


def _span(path: Path, offset: str, length: str, tensor: TensorProto) -> ByteRange:
    if not all(number.isdecimal() and len(number) < 20 for number in (offset, length)):
        raise UnreadableModel(f"tensor '{tensor.name}' has an invalid offset or length in its external data")
    size, needed = path.stat().st_size, int(offset) + int(length)
    if size < needed:
        raise UnreadableModel(
            f"external data '{path.name}' is too short: tensor '{tensor.name}' "
            f"ends at byte {needed:,} of {size:,}"
        )
    return ByteRange(str(path), int(offset), int(length))


def tensors(message: Message) -> Iterator[TensorProto]:
    """Every tensor in a message, at any depth: in functions, sparse tensors and training graphs too."""
    if isinstance(message, TensorProto):
        yield message
    elif not isinstance(message, TypeProto):
        for field, value in message.ListFields():
            if field.type == field.TYPE_MESSAGE:
                for child in [value] if isinstance(value, Message) else value:
                    yield from tensors(child)
