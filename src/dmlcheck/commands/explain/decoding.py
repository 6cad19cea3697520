"""Turns a log, however it was saved or pasted, into plain text."""

import html
import math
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
# The runtime logs in UTF-16 and Python in 8 bits, often into one file. An 8-bit reading keeps the ASCII of
# both, and only a UTF-16 reading keeps the other letters of UTF-16. No reading is refused for looking messy.
ENCODINGS = (["utf_16", "utf_32", "utf_16_le", "utf_16_be"], ["ascii", "utf_8", "cp1252", "latin_1"])
# What word processors and translators make of punctuation, and the frame of a `rich` traceback.
TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\uff1a\uff08\uff09\u2212\u2502", "''\"\":()- ", "\0\u00ad\u200b\ufeff"
)
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# As JSON, Rust, Python's repr and Markdown write them.
ESCAPE = re.compile(r"\\(?:u([0-9a-cefA-CEF][0-9a-fA-F]{3})|([rn])|([\\'\"/_*\[\]]))")
# What a reply, PowerShell 7, a comment, pytest, Docker Compose and a CI service put before every line.
QUOTING = re.compile(
    r"^(?:[ \t]*(?:>|\||//|\# |E {3}|[\w.-]+[-_]\d+ +\| |\d{4}-\d\d-\d\dT[\d:.]+Z ))+", re.MULTILINE
)


def readings(data: bytes, name: str) -> list[str]:
    """The log as wide and as 8-bit text. A wrong code page is harmless: what identifies an error is ASCII."""
    from charset_normalizer import from_bytes

    if kind := next((kind for signatures, kind in NOT_TEXT.items() if data.startswith(signatures)), None):
        raise UsageError(f"{name} is {kind}; pass the error message as text")
    found = (from_bytes(data, threshold=math.inf, cp_isolation=group).best() for group in ENCODINGS)
    return [str(text) for text in found if text is not None]


def tidy(text: str) -> str:
    """Undoes escaping, colours and quoting, and drops the zero bytes of UTF-16 amid 8-bit text."""
    text = html.unescape(ESCAPE.sub(_unescape, text)).translate(TYPOGRAPHY)
    return QUOTING.sub("", "\n".join(COLOUR.sub("", text).splitlines()))


def _unescape(match: re.Match[str]) -> str:
    code_point, line_end, literal = match.groups()
    if code_point:
        return chr(int(code_point, 16))
    return "\n" if line_end else literal
