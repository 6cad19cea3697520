"""ONNX Runtime releases, and ranges of them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from dmlcheck.errors import UsageError
from dmlcheck.tables import table

Version = tuple[int, int]
OLDEST: Version = (1, 12)
LAST_WHEEL: Version = (1, 24)  # Of onnxruntime-directml.


def parse_version(text: str) -> Version:
    match = re.fullmatch(r"v?(\d+)\.(\d+)(?:[.+a-z][\w.+]*)?(?:-[a-z][\w.+-]*)?", text.strip().lower())
    if not match:
        raise UsageError(f"'{text}' is not an onnxruntime version; write it like 1.24")
    return int(match[1]), int(match[2])


def spell(version: Version) -> str:
    return f"{version[0]}.{version[1]}"


class VersionRange(NamedTuple):
    """A range of releases, written "1.14+", "1.12-1.15" or "1.18"."""

    first: Version = OLDEST
    last: Version | None = None

    @classmethod
    def parse(cls, text: str) -> "VersionRange":
        first, _, last = text.rstrip("+").partition("-")
        return cls(parse_version(first), None if text.endswith("+") else parse_version(last or first))

    def covers(self, version: Version) -> bool:
        return self.first <= version <= (self.last or version)

    def __str__(self) -> str:
        if self.last is None:
            return f"{spell(self.first)}+"
        return spell(self.first) + ("" if self.last == self.first else f"-{spell(self.last)}")

    def in_words(self) -> str:
        if self.last is None:
            return "in every release" if self.first == OLDEST else f"from onnxruntime {spell(self.first)}"
        if self.first == self.last:
            return f"in onnxruntime {spell(self.first)}"
        start = "up to onnxruntime" if self.first == OLDEST else f"in onnxruntime {spell(self.first)} to"
        return f"{start} {spell(self.last)}"


class Release(NamedTuple):
    """One minor release of onnxruntime: a row of opsets/releases.yaml."""

    version: Version
    opset: int
    ml_opset: int
    ir: int
    limits: str  # "observed", or "unknown" for a release newer than the table.
    directml: str | None = None
    commit: str | None = None
    patch: str | None = None
    cpu: str | None = None  # Where its CPU kernels were read.

    @property
    def is_assumed(self) -> bool:
        """Whether DirectML's kernels were not read for it, and are taken to be those of the one before."""
        return self.commit is None

    def __str__(self) -> str:
        return spell(self.version)


@cache
def releases() -> tuple[Release, ...]:
    """Every release in the table, the oldest first."""
    return tuple(Release(parse_version(name), **row) for name, row in table("releases").items())


def release(text: str | None = None) -> Release:
    """The release that the user asked for, which must be in the table."""
    version = LAST_WHEEL if text is None else parse_version(text)
    known = releases()
    for candidate in known:
        if candidate.version == version:
            return candidate
    raise UsageError(f"dmlcheck does not know onnxruntime {text}; it knows {known[0]} to {known[-1]}")


def releases_named(text: str) -> list[Release]:
    """What --ort names, the oldest first: "1.22", "1.17,1.22", "1.17-1.24", "1.22+" or "all"."""
    named = set[Release]()
    spaceless = re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text.lower())
    for word in re.findall(r"[^,\s]+", spaceless) or [text]:
        if word == "all":
            first, last = releases()[0], releases()[-1]
        elif word.endswith("+"):
            first, last = release(word[:-1]), releases()[-1]
        elif ends := re.fullmatch(r"(v?[\d.]+)-(v?[\d.]+)", word):
            first, last = map(release, ends.groups())
        else:
            first = last = release(word)
        if first.version > last.version:
            raise UsageError(f"'{word}' names no release; write the older one first, as in {last}-{first}")
        named.update(each for each in releases() if first.version <= each.version <= last.version)
    return sorted(named)


def abbreviate(names: Iterable[str]) -> str:
    """Releases as --ort takes them, such as "1.12-1.15,1.18"."""
    stretches: list[VersionRange] = []
    for major, minor in sorted(map(parse_version, names)):
        is_next = stretches and stretches[-1].last == (major, minor - 1)
        stretches.append(VersionRange(stretches.pop().first if is_next else (major, minor), (major, minor)))
    return ",".join(map(str, stretches))


def installed_release(text: str) -> Release:
    """The release of the runtime in use. If it is newer than the table, its limits are unknown."""
    version, newest = parse_version(text), releases()[-1]
    if version <= newest.version:
        return release(text)
    return Release(version, newest.opset, newest.ml_opset, newest.ir, "unknown")
