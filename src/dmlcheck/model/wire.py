"""Reads an ONNX file without its weights.

Protobuf can only parse a message whole, which costs memory in step with the weights. So we walk the
wire format down to each large tensor, and put a note of where its bytes are in their place. What is
left is small, and protobuf parses that: nothing but field boundaries is interpreted here.
"""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from onnx import StringStringEntryProto, TensorProto

from dmlcheck import limits
from dmlcheck.errors import UnreadableModel

# Keys that a skimmed tensor has in its external_data, with "OFFSET LENGTH" in the model file as value.
RAW_SPAN = "dmlcheck.raw"  # Of its raw_data.
MESSAGE_SPAN = "dmlcheck.message"  # Of the whole TensorProto, whose data is in typed fields.

LARGE = 1024  # Smaller messages are copied as they are. Must be below 2**14, a length of two bytes.
_WINDOW = 4096
_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
# The fields of onnx.proto that lead to tensors.
_CHILDREN = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 11: "graph"},
}
_ATTRIBUTE_LISTS = (7, 8, 9)
_RAW_DATA, _TYPED_DATA, _EXTERNAL_DATA = 9, (4, 5, 6, 7, 10, 11), 13
_IS_EXTERNAL = TensorProto(data_location=TensorProto.EXTERNAL).SerializeToString()


class _Field(NamedTuple):
    """The position of one protobuf field in the file."""

    number: int
    delimited: bool
    start: int  # Of the tag.
    payload: int
    end: int


def field_header(number: int, length: int) -> bytes:
    """The tag and length that precede a nested message or a byte string."""
    header = bytearray()
    for value in (number << 3 | _DELIMITED, length):
        while value > 0x7F:
            header.append(value & 0x7F | 0x80)
            value >>= 7
        header.append(value)
    return bytes(header)


class Skimmer:
    """Copies a model file and skips the data of its large tensors."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size = file, size

    def model(self) -> bytes:
        """A serialised ModelProto whose large tensors only say where their data is."""
        return self._message("model", 0, self._size, 0)

    def _message(self, kind: str, start: int, end: int, depth: int) -> bytes:
        if depth > 3 * limits.NESTING + 5:
            raise UnreadableModel(f"subgraphs are nested more than {limits.NESTING} deep")
        pieces, copied = [], start
        for field in self._fields(start, end, small_too=kind == "attribute"):
            if kind == "attribute" and field.number in _ATTRIBUTE_LISTS:
                break  # It holds no tensor, and may have millions of entries.
            child = _CHILDREN[kind].get(field.number)
            if child and field.delimited and field.end - field.payload > LARGE:
                if child == "tensor":
                    body = self._tensor(field.payload, field.end)
                else:
                    body = self._message(child, field.payload, field.end, depth + 1)
                pieces += [self._read(copied, field.start), field_header(field.number, len(body)), body]
                copied = field.end
        return b"".join([*pieces, self._read(copied, end)])

    def _tensor(self, start: int, end: int) -> bytes:
        kept, note = [], None
        for field in self._fields(start, end):
            if field.number == _EXTERNAL_DATA:
                return self._read(start, end)
            if field.number == _RAW_DATA and field.delimited:
                note = RAW_SPAN, f"{field.payload} {field.end - field.payload}"
            elif field.number in _TYPED_DATA:
                note = note or (MESSAGE_SPAN, f"{start} {end - start}")
            else:
                kept.append(self._read(field.start, field.end))
        if note:
            entry = StringStringEntryProto(key=note[0], value=note[1]).SerializeToString()
            kept += [field_header(_EXTERNAL_DATA, len(entry)), entry, _IS_EXTERNAL]
        return b"".join(kept)

    def _fields(self, position: int, end: int, *, small_too: bool = True) -> Iterator[_Field]:
        while position < end:
            head = self._read(position, min(position + (20 if small_too else _WINDOW), end))
            if not small_too and (skipped := self._small_fields(head)):
                position += skipped
                continue
            tag, used = self._varint(head, 0, end)
            kind = tag & 7 if tag >> 3 else None  # No field has the number 0.
            if kind in (_VARINT, _DELIMITED):
                value, used = self._varint(head, used, end)
                length = value if kind == _DELIMITED else 0
            elif kind in (_FIXED32, _FIXED64):
                length = 4 if kind == _FIXED32 else 8
            else:
                raise UnreadableModel(f"the file is damaged at byte {position}, or is not an ONNX model")
            field = _Field(tag >> 3, kind == _DELIMITED, position, position + used, position + used + length)
            if field.end > end:
                raise self._overrun(end, field.end)
            yield field
            position = field.end

    def _small_fields(self, window: bytes) -> int:
        """How many bytes at its start are whole small messages. Nearly every node is one."""
        at, size = 0, len(window)
        last = size - 3
        while at < last and window[at] & 0x87 == _DELIMITED:  # A tag of one byte.
            length, header = window[at + 1], 2
            if length > 0x7F:
                length, header = length & 0x7F | window[at + 2] << 7, 3
            if length > LARGE or at + header + length > size:
                break
            at += header + length
        return at

    def _varint(self, head: bytes, start: int, end: int) -> tuple[int, int]:
        if start < len(head) and head[start] < 0x80:
            return head[start], start + 1
        value = 0
        for index in range(start, min(len(head), start + 10)):
            value |= (head[index] & 0x7F) << 7 * (index - start)
            if head[index] < 0x80:
                return value, index + 1
        raise self._overrun(end, end + 1)

    def _overrun(self, end: int, needed: int) -> UnreadableModel:
        if end == self._size:
            return UnreadableModel(f"the file is truncated: it has {end:,} bytes of at least {needed:,}")
        return UnreadableModel(f"the file is damaged before byte {end}")

    def _read(self, start: int, end: int) -> bytes:
        self._file.seek(start)
        return self._file.read(end - start)
