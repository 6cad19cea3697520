"""Writes the generated tables under opsets/: one row a line, so that a change is a small diff."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from dmlcheck.analysis.kernels import TYPE_GROUPS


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
        for row in rows[op]:
            flow = yaml.safe_dump(row, default_flow_style=True, sort_keys=False, width=10_000)
            lines.append(f"  - {flow.strip()}")
    path.write_text("\n".join(lines) + "\n", newline="\n")
