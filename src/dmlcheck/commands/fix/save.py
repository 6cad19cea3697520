"""Writes a model into a hidden folder, and moves it into place only when it is complete and compared.

Each tensor stays where it was: in the model file, or in external data, which is copied piece by piece
into one file beside the output.
"""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError, EncodeError
from onnx import ModelProto, TensorProto

from dmlcheck import files
from dmlcheck.errors import UsageError
from dmlcheck.model.graph import Model
from dmlcheck.model.weights import ByteRange, tensors
from dmlcheck.model.wire import MESSAGE_SPAN, RAW_SPAN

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
    """Without its external data, which may be missing. None if the file is anything else."""
    try:
        if not 0 < path.stat().st_size < _LARGEST_MESSAGE:
            return None
        proto = ModelProto.FromString(path.read_bytes())
    except (OSError, DecodeError):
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
    proto, external = deepcopy(model.proto), []
    for tensor in tensors(proto):
        if any(entry.key in (RAW_SPAN, MESSAGE_SPAN) for entry in tensor.external_data):
            tensor.CopyFrom(model.weights.embedded(tensor))
        elif span := model.weights.raw_span(tensor):
            external.append((tensor, span))
    try:
        data_file(path).unlink(missing_ok=True)
        if external:
            _write_data(external, data_file(path))
        path.write_bytes(proto.SerializeToString())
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


def _write_data(external: list[tuple[TensorProto, ByteRange]], path: Path) -> None:
    offsets: dict[ByteRange, int] = {}  # Tied weights share their bytes.
    with path.open("wb") as file:
        for tensor, span in external:
            if span not in offsets:
                file.write(bytes(-file.tell() % (_LARGE_ALIGNMENT if span.length >= _LARGE else _ALIGNMENT)))
                offsets[span] = file.tell()
                _copy(span, file)
            del tensor.external_data[:]
            for key, value in (("location", path.name), ("offset", offsets[span]), ("length", span.length)):
                tensor.external_data.add(key=key, value=str(value))


def _copy(span: ByteRange, file: BinaryIO) -> None:
    for start in range(0, span.length, _CHUNK):
        file.write(ByteRange(span.path, span.offset + start, min(_CHUNK, span.length - start)).read())
