"""Tells a report that dmlcheck wrote from any other file, so that only a report is ever replaced."""

import re
from pathlib import Path

from dmlcheck import files

# The verdict, with the start of what follows it: as it is now, and as the first release wrote it.
_CLOSING_LINE = (
    r".+ on DirectML \(onnxruntime [^)]+\)[:.].*\s+The model was (?:not |only partly )?run\b"
    r"|.+ (?:fails|is at risk|has no known issue|is verified) on DirectML[:.].* Checked statically"
)
_VERDICT = r"(?:fails?|risk|issue|verified) on DirectML(?: \(onnxruntime [^)]+\))?[:.]|be (?:read|checked):"

# How each format starts. Keep the openings of earlier releases: their reports are still on users' disks.
_OPENINGS = (
    r'\{\s*"schema": ?\d+,\s*"dmlcheck": ?"',
    r'\{\s*"\$schema": ?"[^"]*sarif[^{]*\{\s*"tool": ?\{\s*"driver": ?\{\s*"name": ?"dmlcheck"',
    r'<\?xml [^>]*>\s*<testsuites name="dmlcheck"',
    r"<!doctype html>(?:\n<(?:html|head|meta)\b.*)*\n<title>dmlcheck\b",
    rf"## dmlcheck\n\n(?:\| model \| DirectML \||### .+ (?:{_VERDICT}))",
    r"::\w+ file=[^,]*,title=(?:dmlcheck%3A|(?:error|warning|note)\[)",
    r"model +DirectML +findings ",
    _CLOSING_LINE,
)
# Other tools print findings in this way too, so such a file must also have our closing line.
_TEXT_OPENING = r"(?:error|warning|note)\[[a-z0-9-]+\]: |predicted +(?:on \w+ +)?operator +node\n"


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = files.decode(file.read(8192))
    if re.match(_TEXT_OPENING, start):
        return bool(re.search(f"^(?:{_CLOSING_LINE})", files.read_text(path), re.MULTILINE))
    return any(re.match(opening, start) for opening in _OPENINGS)
