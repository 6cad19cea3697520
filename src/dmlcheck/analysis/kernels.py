"""Kernel tables, and the runtime's rule for finding a node's kernel in one."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from dmlcheck.analysis.releases import Version, VersionRange
from dmlcheck.tables import rows

_INTS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
# Shorthand in the tables, the largest first.
TYPE_GROUPS = {
    "basic": ("bool", "double", "float", "float16", *_INTS),
    "ints": _INTS,
    "float8": ("float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"),
}


@cache
def expand_types(text: str) -> frozenset[str]:
    """The types in a cell such as "float ints seq(basic)"."""
    types = set()
    for word in text.split():
        element = re.findall(r"\w+", word)[-1]
        types |= {word.replace(element, member) for member in TYPE_GROUPS.get(element, (element,))}
    return frozenset(types)


class Kernel(NamedTuple):
    """One row of a kernel table: the operator versions and types that a provider implements."""

    since: int
    end: int | None
    types: Mapping[str, str]  # Type constraint -> a cell for `expand_types`.
    releases: VersionRange
    cpu_inputs: tuple[int, ...]
    cpu_outputs: tuple[int, ...]
    query: str | None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Kernel":
        return cls(
            since=row["since"],
            end=row.get("end"),
            types=row.get("types", {}),
            releases=VersionRange.parse(row["ort"]) if "ort" in row else VersionRange(),
            cpu_inputs=tuple(row.get("cpu_inputs", ())),
            cpu_outputs=tuple(row.get("cpu_outputs", ())),
            query=row.get("query"),
        )

    def implements(self, since: int) -> bool:
        """Without an end, a kernel serves one schema version only: "13+" upstream means just 13."""
        return self.since <= since <= (self.end or self.since)

    def refused_type(self, bound: Mapping[str, str | None]) -> str | None:
        """The first of a node's known types, by constraint name, that this kernel does not take."""
        for constraint, allowed in self.types.items():
            actual = bound.get(constraint)
            if actual and actual not in expand_types(allowed):
                return actual
        return None


@cache
def history(provider: str, op: str) -> tuple[Kernel, ...]:
    """Every kernel that "directml" or "cpu" has had for an operator, written domain::Name."""
    return tuple(Kernel.from_row(row) for row in rows(provider, op))


def kernels(provider: str, op: str, since: int, version: Version) -> list[Kernel]:
    """The kernels for one schema version of an operator, whatever their types."""
    return [k for k in history(provider, op) if k.implements(since) and k.releases.covers(version)]
