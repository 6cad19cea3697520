"""Reads upstream's list of kernels, and writes the tables under opsets/: each row a line of JSON."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from dmlcheck.analysis.kernels import TYPE_GROUPS

# The domain, the operator, its first and last version, and the types of each constraint.
DocumentedKernel = tuple[str, str, int, int | None, dict[str, list[str]]]


def documented_kernels(document: Path, provider: str) -> Iterator[DocumentedKernel]:
    """One provider's part of docs/OperatorKernels.md."""
    section = document.read_text(encoding="utf-8").partition(f"## Operators implemented by {provider}")[2]
    domain = op = ""
    for line in section.partition("\n## ")[0].splitlines():
        if heading := re.match(r"\|\*\*Operator Domain:\*\* \*([\w.]+)\*", line):
            domain = heading[1]
        elif cells := re.match(r"\|(\w*)\|[^|]*\|\[?(\d+)(?:\+|, (\d+)\])?\|([^|]*)\|", line):
            op = cells[1] or op
            types = {
                name: text.split(", ") for name, text in re.findall(r"\*\*(\w+)\*\* = ([^<]+)", cells[4])
            }
            yield domain, op, int(cells[2]), int(cells[3]) if cells[3] else None, types
    if not op:
        raise click.UsageError(f"{document} lists no kernels of {provider}")


def type_cell(types: Iterable[str]) -> str:
    """Upstream's types, such as "seq(tensor(float))", in the tables' shorthand."""
    words = {re.sub(r"tensor\((\w+)\)", r"\1", name.replace(" ", "")) for name in types}
    for group, members in TYPE_GROUPS.items():
        for wrapper in ("{}", "seq({})", "optional({})", "optional(seq({}))"):
            spelled_out = {wrapper.format(member) for member in members}
            if spelled_out <= words:
                words = words - spelled_out | {wrapper.format(group)}
    return " ".join(sorted(words, key=lambda word: ("(" in word, word)))


def write_rows(path: Path, rows: Mapping[str, list[dict[str, Any]]]) -> None:
    """Replaces a table's rows, and keeps the comment at its top."""
    lines = [line for line in path.read_text().splitlines() if line.startswith("#")]
    for op in sorted(rows, key=lambda name: ("::" in name, name)):
        lines.append(f"{op}:")
        lines += [f"  - {json.dumps(row)}" for row in rows[op]]
    path.write_text("\n".join(lines) + "\n", newline="\n")
