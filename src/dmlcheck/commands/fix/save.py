"""Writes a model into a hidden folder, and moves it into place only when it is complete and compared.

Each tensor stays where it was: in the model file, or in external data, which is copied piece by piece
into one file beside the output.
"""

import math
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import chain
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError, EncodeError, Message
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

from dmlcheck import files
from dmlcheck.errors import UnreadableModel, UsageError
from dmlcheck.model.graph import Model
from dmlcheck.model.tensor_info import ELEMENT_CODES, byte_size, dtype_of, element_name
from dmlcheck.model.weights import ByteRange, Weights, tensors
from dmlcheck.model.wire import MESSAGE_SPAN, RAW_SPAN, Skimmer, field_header
from dmlcheck.transforms.apply import SAVE_AS

_CHUNK, _LARGEST_MESSAGE = 2**24, 2**31
# The runtime maps large tensors into memory, which Windows does in steps of 64 KiB.
_LARGE, _LARGE_ALIGNMENT, _ALIGNMENT = 2**20, 2**16, 64


def data_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.data")


def check_output(out: Path, model: Model, also_in_use: Iterable[Path]) -> None:
    """OUT may replace only a model, and OUT.data only the weights of that model and of no other."""
    keep = [model.path, *model.weights.files.values(), *also_in_use]
    if files.same_file(out, model.path):
        raise UsageError(f"will not write {out}: that is the model itself, which is never changed")
    files.check_destination(out, keep)
    if out.suffix.lower() in files.TEXT_MODEL_SUFFIXES:
        raise UsageError(f"will not write {out}: text would round the weights; use a name that ends in .onnx")
    if out.exists() and not out.is_file():
        raise UsageError(f"cannot write {out}: it is not a regular file")
    if out.exists() and out.stat().st_size and not _stored_model(out):
        raise UsageError(f"will not write {out}: that file exists and is not an ONNX model")
    if model.weights.files:
        data = data_file(out)
        if any(files.same_file(data, other) for other in keep):
            raise UsageError(f"will not write {out}: its weights would replace {data}, which is an input")
        files.check_destination(data)
        if data.exists():
            _check_data_is_replaceable(out, data)


def _check_data_is_replaceable(out: Path, data: Path) -> None:
    refusal = f"will not write {out}: its weights would replace {data}"
    if not _has_weights_in(out, data):
        raise UsageError(f"{refusal}, which does not belong to it")
    for other in sorted(out.parent.glob("*")):
        # A hard link keeps the old model when OUT is replaced, so only a symbolic link counts as OUT.
        is_model = other.suffix.lower() == ".onnx" and other.is_file()
        if is_model and other.resolve() != out.resolve() and _has_weights_in(other, data):
            raise UsageError(f"{refusal}, which {other} also needs")


def _stored_model(path: Path) -> ModelProto | None:
    """Without its weights, which may be missing. None if the file is anything else."""
    try:
        if not 0 < (size := path.stat().st_size) < _LARGEST_MESSAGE:
            return None
        with path.open("rb") as file:
            proto = ModelProto.FromString(Skimmer(file, size).model())
    except (OSError, DecodeError, UnreadableModel):
        return None
    return proto if proto.ir_version and proto.graph.output else None


def _has_weights_in(path: Path, data: Path) -> bool:
    stored = tensors(_stored_model(path) or ModelProto())
    locations = {e.value for tensor in stored for e in tensor.external_data if e.key == "location"}
    return any(files.same_file(path.parent / location, data) for location in locations)


@contextmanager
def staging(out: Path | None) -> Iterator[Path]:
    """A path with the output's name, in a hidden folder on the same disk. Without `out`: anywhere."""
    near = out and next(parent for parent in out.absolute().parents if parent.exists())
    try:
        folder = tempfile.TemporaryDirectory(prefix=".dmlcheck-", dir=near, ignore_cleanup_errors=True)
    except OSError as error:
        raise UsageError(f"cannot write {out or 'a temporary file'}: {error.strerror}") from None
    with folder:
        yield Path(folder.name, out.name if out else "model.onnx")


def write(model: Model, path: Path) -> None:
    proto = deepcopy(model.proto)
    try:
        data_file(path).unlink(missing_ok=True)
        if external := [tensor for tensor in tensors(proto) if _is_in_data_file(tensor)]:
            _write_data(external, model.weights, data_file(path))
        _write_model(proto, model.weights, path)
    except OSError as error:
        raise UsageError(f"cannot write {path.name}: {error.strerror}") from None
    except EncodeError:
        raise UsageError(
            "the fixed model is larger than 2 GB; save the original with external data first"
        ) from None


def publish(staged: Path, out: Path) -> None:
    """The model comes last, so it never stands beside weights that are missing or half written."""
    new, data, old = data_file(staged), data_file(out), staged.with_name(f"{staged.name}.old")
    has_data = new.exists()
    try:
        with files.replacing(out) as temporary:
            shutil.move(staged, temporary)
            if has_data:
                if data.exists():
                    data.replace(old)
                new.replace(data)
    except BaseException:
        if old.exists():
            old.replace(data)
        elif has_data and not new.exists():
            data.unlink()
        raise


def _write_model(proto: ModelProto, weights: Weights, path: Path) -> None:
    """Gives the bytes that protobuf would, but holds only one of the main graph's initializers at a time."""
    initializers = [_initializer_field(deepcopy(tensor), weights) for tensor in proto.graph.initializer]
    del proto.graph.initializer[:]
    for tensor in filter(_is_in_model_file, tensors(proto)):
        tensor.CopyFrom(_with_data(tensor, weights))
    graph_head, graph_tail = _split(proto.graph, GraphProto.INITIALIZER_FIELD_NUMBER)
    head, tail = _split(proto, ModelProto.GRAPH_FIELD_NUMBER)
    length = len(graph_head) + sum(size for size, _ in initializers) + len(graph_tail)
    if len(head) + length + len(tail) >= _LARGEST_MESSAGE:
        raise EncodeError
    with path.open("wb") as file:
        file.writelines((head, field_header(ModelProto.GRAPH_FIELD_NUMBER, length), graph_head))
        for _, chunks in initializers:
            file.writelines(chunks)
        file.writelines((graph_tail, tail))


def _initializer_field(tensor: TensorProto, weights: Weights) -> tuple[int, Iterator[bytes]]:
    """Its length, and its bytes. Large data is read only when the bytes are taken."""
    span = weights.raw_span(tensor) if _is_in_model_file(tensor) else None
    count = math.prod(tensor.dims)
    if span and span.length == byte_size(element_name(tensor.data_type), count):
        stub = deepcopy(tensor)
        stub.ClearField("external_data")
        stub.ClearField("data_location")
        if type_ := _new_type(tensor):
            stub = TensorProto(dims=tensor.dims, data_type=ELEMENT_CODES[type_], name=tensor.name)
        size = byte_size(element_name(stub.data_type), count)
        head, tail = _split(stub, TensorProto.RAW_DATA_FIELD_NUMBER)
        head += field_header(TensorProto.RAW_DATA_FIELD_NUMBER, size)
        length, data = len(head) + size + len(tail), chain([head], _chunks(span, tensor, type_), [tail])
    else:
        length, data = _with_data(tensor, weights).ByteSize(), chain(_as_one_chunk(tensor, weights))
    header = field_header(GraphProto.INITIALIZER_FIELD_NUMBER, length)
    return len(header) + length, chain([header], data)


def _as_one_chunk(tensor: TensorProto, weights: Weights) -> Iterator[bytes]:
    yield _with_data(tensor, weights).SerializeToString()


def _split(message: Message, number: int) -> tuple[bytes, bytes]:
    """The serialised fields before and after one field. It clears that one, and those after it."""
    message.ClearField(message.DESCRIPTOR.fields_by_number[number].name)
    whole = message.SerializeToString()
    for field, _ in message.ListFields():
        if field.number > number:
            message.ClearField(field.name)
    head = message.SerializeToString()  # Fields that this onnx does not know come last, in both.
    return (head, whole[len(head) :]) if whole.startswith(head) else (whole, b"")


def _is_in_model_file(tensor: TensorProto) -> bool:
    return any(entry.key in (RAW_SPAN, MESSAGE_SPAN) for entry in tensor.external_data)


def _is_in_data_file(tensor: TensorProto) -> bool:
    return tensor.data_location == TensorProto.EXTERNAL and not _is_in_model_file(tensor)


def _new_type(tensor: TensorProto) -> str | None:
    return next((entry.value for entry in tensor.metadata_props if entry.key == SAVE_AS), None)


def _with_data(tensor: TensorProto, weights: Weights) -> TensorProto:
    if not _is_in_model_file(tensor):
        return tensor
    if type_ := _new_type(tensor):
        return numpy_helper.from_array(weights.array(tensor).astype(dtype_of(type_)), tensor.name)
    return weights.embedded(tensor)


def _write_data(external: list[TensorProto], weights: Weights, path: Path) -> None:
    written: dict[tuple[ByteRange, str | None], tuple[int, int]] = {}  # Tied weights share their bytes.
    with path.open("wb") as file:
        for tensor in external:
            span, type_ = weights.raw_span(tensor), _new_type(tensor)
            assert span
            if (span, type_) not in written:
                file.write(bytes(-file.tell() % (_LARGE_ALIGNMENT if span.length >= _LARGE else _ALIGNMENT)))
                start = file.tell()
                file.writelines(_chunks(span, tensor, type_))
                written[span, type_] = start, file.tell() - start
            if type_:
                tensor.data_type = ELEMENT_CODES[type_]
                del tensor.metadata_props[-1]
            del tensor.external_data[:]
            offset, length = written[span, type_]
            for key, value in (("location", path.name), ("offset", offset), ("length", length)):
                tensor.external_data.add(key=key, value=str(value))


def _chunks(span: ByteRange, tensor: TensorProto, type_: str | None) -> Iterator[bytes]:
    for start in range(0, span.length, _CHUNK):
        data = ByteRange(span.path, span.offset + start, min(_CHUNK, span.length - start)).read()
        if type_:
            stored = np.frombuffer(data, helper.tensor_dtype_to_np_dtype(tensor.data_type))
            data = stored.astype(dtype_of(type_)).tobytes()
        yield data
