"""Gives a model in memory a temporary file: the workers are other processes, and read weights from disk.

The caller's ModelProto is only read. `onnx.save` would not do, since it moves large weights out of it.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError, EncodeError, Message
from onnx import ModelProto, TensorProto

from dmlcheck.api import arguments
from dmlcheck.errors import UnreadableModel, UsageError
from dmlcheck.model.weights import tensors

_LARGEST_FILE = 2**30  # Of the weights in the model's own file. Protobuf ends at 2 GiB.
_SMALL_TENSOR = 1024  # onnxruntime infers shapes only from tensors in the model's file.
_ALIGNMENT = 2**16


@contextmanager
def as_file(model: object, name: str) -> Iterator[str]:
    """The path of the model, which is the argument `name`."""
    if isinstance(model, (str, os.PathLike)):
        yield arguments.path(name, model)
        return
    if not isinstance(model, (ModelProto, bytes, bytearray, memoryview)):
        raise arguments.wrong_type(name, "a path, bytes or an onnx.ModelProto", model)
    with tempfile.TemporaryDirectory(prefix="dmlcheck-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "model.onnx")
        try:
            if isinstance(model, ModelProto):
                _write(model, path)
            else:
                path.write_bytes(bytes(model))
        except OSError as error:
            raise UsageError(f"cannot write a temporary copy of the model: {error.strerror}") from None
        except EncodeError:
            raise UnreadableModel("the model is above 2 GiB; save it, and pass its path") from None
        try:
            yield str(path)
        except UnreadableModel:
            _refuse_external_data(model)
            raise


def label(model: object, name: str) -> str:
    """What results call the model."""
    return os.fspath(model) if isinstance(model, (str, os.PathLike)) else f"<{name}>"


def _refuse_external_data(model: ModelProto | bytes | bytearray | memoryview) -> None:
    """A model in memory has no folder in which its other files could be found."""
    with suppress(DecodeError):
        proto = model if isinstance(model, ModelProto) else ModelProto.FromString(bytes(model))
        for tensor in tensors(proto):
            if tensor.data_location == TensorProto.EXTERNAL and not tensor.HasField("raw_data"):
                raise UnreadableModel(
                    f"the data of tensor '{tensor.name}' is in another file, and not in memory; pass the "
                    "model's path, or first call onnx.load_external_data_for_model(model, folder)"
                ) from None


def _write(model: ModelProto, path: Path) -> None:
    """Holds a copy of only one large weight at a time."""
    copy, room = ModelProto(), _LARGEST_FILE
    _copy_fields(model, copy, but="graph")
    if model.HasField("graph"):
        _copy_fields(model.graph, copy.graph, but="initializer")
    for tensor in tensors(copy):
        _unmark(tensor)
    with path.open("wb") as file, path.with_name(f"{path.parent.name}.data").open("wb") as data_file:
        file.write(copy.SerializeToString())
        for original in model.graph.initializer:
            piece = ModelProto()  # Protobuf merges messages that follow one another.
            tensor, data = piece.graph.initializer.add(), original.raw_data
            _copy_fields(original, tensor, but="raw_data")
            if len(data) > max(room, _SMALL_TENSOR):
                _move_out(tensor, data, data_file)
            elif original.HasField("raw_data"):
                tensor.raw_data, room = data, room - len(data)
                _unmark(tensor)
            file.write(piece.SerializeToString())


def _copy_fields(source: Message, target: Message, but: str) -> None:
    for field in source.DESCRIPTOR.fields:
        if field.name == but:
            continue
        value = getattr(source, field.name)
        if not isinstance(value, (Message, str, bytes, int, float)):
            getattr(target, field.name).extend(value)
        elif source.HasField(field.name) and isinstance(value, Message):
            getattr(target, field.name).CopyFrom(value)
        elif source.HasField(field.name):
            setattr(target, field.name, value)


def _unmark(tensor: TensorProto) -> None:
    """onnx marks a tensor as external before it saves the model, while the data is still in it."""
    if tensor.HasField("raw_data") and tensor.data_location == TensorProto.EXTERNAL:
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")


def _move_out(tensor: TensorProto, data: bytes, file: BinaryIO) -> None:
    file.write(bytes(-file.tell() % _ALIGNMENT))
    tensor.ClearField("external_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in (("location", Path(file.name).name), ("offset", file.tell()), ("length", len(data))):
        tensor.external_data.add(key=key, value=str(value))
    file.write(data)
