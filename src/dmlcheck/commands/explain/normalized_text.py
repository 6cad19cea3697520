"""Searches text regardless of case and white space.

Consoles wrap in the middle of a word, mail wraps between words, and translators put spaces into codes.
Searching with all white space removed reads every one of these without guessing how a line was broken.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

BLOCK = 256  # Positions are mapped back one block at a time, so that a long log needs no large table.
VISIBLE = re.compile(r"\S")


def normalize(text: str) -> str:
    # The dotted capital I is the only letter whose lower case is longer than itself.
    return "".join(text.split()).replace("\u0130", "I").lower()


class NormalizedText:
    """A text in lower case without white space. Write patterns in lower case; their spaces are ignored."""

    def __init__(self, original: str) -> None:
        self.original = original
        blocks = [normalize(original[start : start + BLOCK]) for start in range(0, len(original), BLOCK)]
        self.text = "".join(blocks)
        self._block_starts = list(accumulate(map(len, blocks), initial=0))

    def find_all(self, pattern: str) -> Iterator[re.Match[str]]:
        return re.finditer(pattern.replace(" ", ""), self.text)

    def find(self, pattern: str) -> re.Match[str] | None:
        return next(self.find_all(pattern), None)

    def before(self, match: re.Match[str], length: int) -> str:
        return self.text[max(match.start() - length, 0) : match.start()]

    def quote(self, match: re.Match[str], group: int | str = 0) -> str:
        return self.between(*match.span(group))

    def between(self, start: int, end: int) -> str:
        """A stretch of the normalized text as it was written, but on one line."""
        if start == end:
            return ""
        return re.sub(r"\n\s*", "", self.original[self._position(start) : self._position(end - 1) + 1])

    def lines_after(self, match: re.Match[str]) -> list[str]:
        """The rest of the match's line, and a few of the next."""
        start = self._position(match.end() - 1) + 1
        return [line.strip() for line in self.original[start : start + 600].split("\n")]

    def fills_its_line(self, match: re.Match[str]) -> bool:
        start = self._position(match.start())
        before = self.original[max(start - 80, 0) : start].rpartition("\n")[2]
        return not before.strip() and not self.lines_after(match)[0]

    def stands_alone(self, match: re.Match[str]) -> bool:
        """Whether the match is not part of a longer word or number. A leading 0x does not count."""
        start, end = self._position(match.start()), self._position(match.end() - 1) + 1
        before = self.original[max(start - 3, 0) : start].lower().removesuffix("0x")
        return not re.search(r"[0-9a-z_]", before[-1:] + self.original[end : end + 1].lower())

    def _position(self, index: int) -> int:
        block = bisect_right(self._block_starts, index) - 1
        visible = VISIBLE.finditer(self.original, block * BLOCK)
        return next(islice(visible, index - self._block_starts[block], None)).start()
