"""Loads a file as a Model, or raises UnreadableModel with the cause."""

import os
import re
import stat
from pathlib import Path, PureWindowsPath

import onnx.parser
from google.protobuf.message import DecodeError, Message
from onnx import ModelProto

from dmlcheck import limits
from dmlcheck.errors import UnreadableModel
from dmlcheck.files import TEXT_MODEL_SUFFIXES, decode
from dmlcheck.model.build import build
from dmlcheck.model.graph import Model
from dmlcheck.model.sniff import other_format
from dmlcheck.model.tensor_info import info_of, with_named_dims
from dmlcheck.model.weights import tensors
from dmlcheck.model.wire import Skimmer

_TOKENS = r'(?P<comment>#.*|doc_string\s*:\s*"(?:[^"\\]|\\.)*")|"(?:[^"\\]|\\.)*"|\ufffd|(?P<bracket>[{}()])'


def load(path: str | os.PathLike[str]) -> Model:
    path = Path(path)
    try:
        proto = _read(path)
        try:
            return build(proto, path, runs_from_file=path.suffix.lower() not in TEXT_MODEL_SUFFIXES)
        except TypeError:  # Protobuf hands over a name that is not UTF-8 as bytes. The runtime accepts those.
            _mend_text(proto)
            return build(proto, path)
    except OSError as error:
        raise UnreadableModel(_os_cause(error, path)) from None


def input_names(path: str | os.PathLike[str]) -> tuple[list[str], list[str]]:
    """The names of a model's inputs and of their dynamic dimensions."""
    try:
        inputs = _read(Path(path)).graph.input
    except OSError as error:
        raise UnreadableModel(_os_cause(error, Path(path))) from None
    shapes = [with_named_dims(info_of(info.type), info.name).shape or () for info in inputs]
    dims = [dim for shape in shapes for dim in shape if isinstance(dim, str)]
    return [str(info.name) for info in inputs], list(dict.fromkeys(dims))


def external_locations(path: Path) -> set[str]:
    """The files that a model names for its weights, in its folder. They may be missing or damaged."""
    try:
        entries = [entry for tensor in tensors(_read(path)) for entry in tensor.external_data]
    except OSError as error:
        raise UnreadableModel(_os_cause(error, path)) from None
    locations = {_text(entry.value) for entry in entries if entry.key == "location"}
    return {location for location in locations if not PureWindowsPath(location).anchor}


def _os_cause(error: OSError, path: Path) -> str:
    file, cause = Path(error.filename or path), (error.strerror or str(error)).lower()
    return cause if file == path else f"{file.name}: {cause}"


def _read(path: Path) -> ModelProto:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # Opening a pipe would block.
        raise UnreadableModel("not a regular file")
    with path.open("rb") as file:
        head = file.read(64)
        if cause := other_format(head):
            raise UnreadableModel(cause)
        if path.suffix.lower() in TEXT_MODEL_SUFFIXES:
            if status.st_size > limits.TEXT_BYTES:
                raise UnreadableModel(
                    f"the file has {status.st_size:,} bytes, and the limit for a text model is "
                    f"{limits.TEXT_BYTES // 2**20} MiB; save it as .onnx"
                )
            proto = _parse_text(decode(head + file.read()))
        else:
            if re.fullmatch(rb"[\t\r\n -~]*", head):
                raise UnreadableModel("this is text, not an ONNX model (ONNX text must end in .onnxtxt)")
            proto = _parse_binary(Skimmer(file, status.st_size).model())
    if not proto.HasField("graph"):
        raise UnreadableModel("the file has no graph; it is truncated, or is not an ONNX model")
    if not proto.opset_import:
        raise UnreadableModel("the model imports no opset; the file is truncated, or has no opset_import")
    return proto


def _parse_binary(data: bytes) -> ModelProto:
    try:
        return ModelProto.FromString(data)
    except DecodeError as error:
        if "depth" in str(error).lower():
            raise UnreadableModel(f"subgraphs are nested more than {limits.NESTING} deep") from None
        raise UnreadableModel("the file is damaged, or is not an ONNX model") from None


def _parse_text(text: str) -> ModelProto:
    depth = 0
    for token in re.finditer(_TOKENS, text):
        if token.lastgroup == "bracket":
            depth += 1 if token[0] in "{(" else -1
            if depth > 2 * limits.NESTING:  # The parser recurses without a bound of its own.
                raise UnreadableModel(f"subgraphs are nested more than {limits.NESTING} deep")
        elif token.lastgroup != "comment" and "\ufffd" in token[0]:
            line = text.count("\n", 0, token.start()) + 1
            raise UnreadableModel(f"line {line} has a character that is not UTF-8; save the file as UTF-8")
    try:
        return onnx.parser.parse_model(text)
    except Exception as error:  # Bad numbers arrive as whatever C++ threw.
        detail = error.args[0] if error.args else error
        detail = detail.decode(errors="replace") if isinstance(detail, bytes) else str(detail)
        raise UnreadableModel(f"invalid ONNX text: {' '.join(detail.split())[:300]}") from None


def _mend_text(message: Message) -> None:
    for field, value in message.ListFields():
        repeated = not isinstance(value, (Message, str, bytes, int, float))
        if field.type == field.TYPE_MESSAGE:
            for child in value if repeated else [value]:
                _mend_text(child)
        elif field.type == field.TYPE_STRING and repeated:
            value[:] = [_text(item) for item in value]
        elif field.type == field.TYPE_STRING:
            setattr(message, field.name, _text(value))


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")
