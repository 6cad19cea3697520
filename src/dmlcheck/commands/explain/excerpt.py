"""Cuts a large log down to the parts that can hold an error, so that 100 MB are read in seconds.

Every message that dmlcheck knows starts with plain words. They are looked for in the letters and digits of
the raw bytes, which are the same in any encoding, wrapping or escaping.
"""

import re
import string
from collections.abc import Iterator
from itertools import groupby
from os.path import commonprefix

from dmlcheck.commands.explain.knowledge import codes, messages

LARGE = 1 << 20  # A log up to this size is read whole.
BLOCK = 1 << 15
MARGIN = 1 << 12  # Around a block: room for the rest of a message, and for its traceback.
MOST_BLOCKS = 8  # For each keyword. A loop can print one error without end.
MOST_NODES = 64  # Each further node that fails is another error, so its block is read too.
NOT_ALPHANUMERIC = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))
LEADING_WORDS = re.compile(r"(?:\(\?P<\w+>)?((?:[\w ',:-]\??|\\\W|\[\\\\/\]\+)*)")
# The parts of any error, whatever its code.
FRAME = ("status message", "during initiali", "providers dml", "d3d12 error", "directml error", "caller 0000")
OTHER_SIGNS = ("while running", "runtimeerror", "falling back to")
NODE = re.compile(rb"whilerunning(.{1,600}?)statusmessage")


def excerpt(data: bytes) -> tuple[bytes, bool]:
    """The parts to read, and whether a keyword occurs in more of them than are kept."""
    if len(data) <= LARGE:
        return data, False
    left = dict.fromkeys(keywords(), MOST_BLOCKS)
    # One search for their common start rules out many keywords, such as all codes that start with 887A.
    groups = [list(group) for _, group in groupby(sorted(left), lambda keyword: keyword[:3])]
    by_stem = {commonprefix(group) or b"": group for group in groups}  # noqa: RUF071 (no paths)
    starts = range(0, len(data), BLOCK)
    kept, nodes = [], set[bytes]()
    for start in starts:
        letters = _letters(data[start : start + BLOCK + MARGIN // 4])
        possible = (keyword for stem, group in by_stem.items() if stem in letters for keyword in group)
        found = [keyword for keyword in possible if left[keyword] and keyword in letters]
        left.update({keyword: left[keyword] - 1 for keyword in found})
        new_nodes = set(NODE.findall(letters)) - nodes if len(nodes) < MOST_NODES else set()
        nodes |= new_nodes
        # A log names versions first, and a failure last.
        if found or new_nodes or start in (starts[0], starts[-1]):
            kept.append(start)
    return b"".join(_parts(data, kept)), not all(left.values())


def keywords() -> set[bytes]:
    patterns = (pattern for message in messages().values() for pattern in message.patterns)
    words = [found[1] for pattern in patterns if (found := LEADING_WORDS.match(pattern))]
    words += [spelling for code in codes().values() for spelling in code.spellings]
    return {_letters(each.encode()) for each in (*FRAME, *OTHER_SIGNS, *words)}


def _letters(data: bytes) -> bytes:
    return data.translate(None, NOT_ALPHANUMERIC).lower()


def _parts(data: bytes, starts: list[int]) -> Iterator[bytes]:
    end = 0
    for start in starts:
        first, end = max(end, _line_end(data, start - 2 * MARGIN)), _line_end(data, start + BLOCK + MARGIN)
        yield data[first:end]


def _line_end(data: bytes, position: int) -> int:
    """A cut at a line break splits no letter, and keeps the pairs of UTF-16 together."""
    found = data.find(b"\n", position, position + MARGIN) if position > 0 else 0
    return found if found >= 0 else position
