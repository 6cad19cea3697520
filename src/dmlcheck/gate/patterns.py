"""Matches names against wildcards, alike on every system and without trying every pair."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

_WILDCARD = re.compile(r"[*?]|\[.*\]", re.DOTALL)
T = TypeVar("T")


def has_wildcard(pattern: str) -> bool:
    return bool(_WILDCARD.search(pattern))


def composed(name: str) -> str:
    """One spelling of a file name. macOS may store an accent apart from its letter."""
    with suppress(UnicodeError):  # Under an ASCII locale, Python hands over each byte of UTF-8 on its own.
        name = name.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", name)


def fold(name: str) -> str:
    """Without letter case, which Windows and macOS ignore."""
    return composed(name).lower()


def name_matches(name: str, pattern: str) -> bool:
    """Brackets are a set of characters, or else themselves, as in `model [old]`."""
    name, pattern = fold(name), fold(pattern)
    if not has_wildcard(pattern):
        return name == pattern
    return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.replace("[", "[[]"))


def path_matches(path: Sequence[str], pattern: Sequence[str]) -> bool:
    """`*` stays within a folder and `**` does not. A pattern that names a folder takes all that is in it."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(path_matches(path[skip:], pattern[1:]) for skip in range(len(path)))
    return bool(path) and name_matches(path[0], pattern[0]) and path_matches(path[1:], pattern[1:])


class PatternIndex(Generic[T]):
    """Finds the few of many patterns that may match a text.

    Each pattern is filed under its rarest piece of plain text, which whatever it matches must contain.
    """

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        split = [({part.strip("/") for part in _WILDCARD.split(pattern)}, item) for pattern, item in entries]
        uses = Counter(piece for pieces, _ in split for piece in pieces)
        self._by_piece = defaultdict[str, list[T]](list)
        for pieces, item in split:
            rarest = min(filter(None, pieces), key=lambda piece: (uses[piece], -len(piece)), default="")
            self._by_piece[rarest].append(item)
        self._lengths = set(map(len, self._by_piece))

    def candidates(self, text: str) -> list[T]:
        pieces = {text[at : at + length] for length in self._lengths for at in range(len(text) - length + 1)}
        return [item for piece in pieces & self._by_piece.keys() for item in self._by_piece[piece]]
