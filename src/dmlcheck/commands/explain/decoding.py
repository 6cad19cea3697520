"""Turns a log, however it was saved or pasted, into plain text.

The language does not matter: what identifies an error is ASCII in every code page.
"""

import codecs
import html
import re

from dmlcheck.errors import UsageError

NOT_TEXT = {
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"): "an image",
    (b"PK\x03\x04", b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a"): "an archive",
    (b"%PDF-",): "a PDF document",
    (b"MZ\x90\x00", b"\x7fELF"): "a program",
    (b"MDMP",): "a crash dump",
    (b"ElfFile\x00",): "a Windows event log",
}
COMMON_WORDS = ("onnx", "error", "exception", "failed", "tid(")
# Bytes that are not UTF-8 are read as Windows-1252. Nothing tells which code page they really are in.
STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
# What word processors and translators make of punctuation, and the frame of a `rich` traceback.
TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\uff1a\uff08\uff09\u2212\u2502", "''\"\":()- ", "\0\u00ad\u200b\ufeff"
)
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# As JSON, Rust, Python's repr and Markdown write them.
ESCAPE = re.compile(r"\\(?:u([0-9a-cefA-CEF][0-9a-fA-F]{3})|([rn])|([\\'\"/_*\[\]]))")
QUOTING = re.compile(r"^(?:>[ \t]*)+", re.MULTILINE)


def decode(data: bytes, name: str) -> str:
    for signatures, kind in NOT_TEXT.items():
        if data.startswith(signatures):
            raise UsageError(f"{name} is {kind}; explain needs the error message as text")
    # The runtime logs in UTF-16 while Python prints in 8 bits, often into the same file. Dropping the
    # zero bytes reads both, at the cost of the wide part's non-ASCII letters.
    narrow = data.replace(b"\0", b"").decode("utf-8", "surrogateescape").translate(STRAY_BYTES)
    if b"\0" not in data:
        return narrow
    readings = [data.decode(encoding, "replace") for encoding in ("utf-16-le", "utf-16-be")]
    wide = max(readings, key=_familiarity)
    if _familiarity(wide) >= max(_familiarity(narrow), 1):
        return wide
    return narrow[2:] if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else narrow


def tidy(text: str) -> str:
    """Undoes escaping, colours and quoting."""
    text = html.unescape(ESCAPE.sub(_unescape, text)).translate(TYPOGRAPHY)
    return QUOTING.sub("", "\n".join(COLOUR.sub("", text).splitlines()))


def _familiarity(text: str) -> int:
    return sum(map(text.lower().count, COMMON_WORDS))


def _unescape(match: re.Match[str]) -> str:
    code_point, line_end, literal = match.groups()
    if code_point:
        return chr(int(code_point, 16))
    return "\n" if line_end else literal
