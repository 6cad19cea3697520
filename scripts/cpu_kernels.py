"""Writes one release's CPU kernels into opsets/cpu.yaml, and its new operators into opsets/contrib.yaml.

SOURCE is a Python that has that release's plain onnxruntime wheel for Linux x86-64. Wheels before 1.16
do not list their kernels: for those, SOURCE is the release's docs/OperatorKernels.md, and the newer
release must be written first.
"""

import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import click
import onnx
import yaml
from table_format import DocumentedKernel, documented_kernels, type_cell, write_rows

from dmlcheck.analysis.releases import Version, VersionRange, parse_version, spell
from dmlcheck.model.schemas import qualified, since_version

Row = dict[str, Any]
Table = dict[str, list[Row]]
INTERNAL_DOMAINS = ("com.ms.internal.nhwc",)
OPEN_ENDED = 2**31 - 1
# Runs in the wheel's own Python, which needs only NumPy.
LIST_WHEEL = """
import json, onnxruntime
from onnxruntime.capi import _pybind_state as state
print(json.dumps({
    "version": onnxruntime.__version__,
    "kernels": [
        (k.domain, k.op_name, *k.version_range, k.type_constraints)
        for k in state.get_all_opkernel_def() if k.provider == "CPUExecutionProvider"
    ],
    "schemas": [
        (s.domain, s.name, s.since_version, [p.typeStr for p in s.inputs],
         [(p.typeStr, list(p.types)) for p in s.outputs])
        for s in state.get_all_operator_schema()
    ],
}))
"""


def absorb(alternatives: list[dict[str, set[str]]], types: dict[str, set[str]]) -> None:
    """Unites typed kernels that differ in one constraint, which allows nothing new."""
    for other in alternatives:
        if other.keys() == types.keys() and sum(other[name] != types[name] for name in types) <= 1:
            alternatives.remove(other)
            return absorb(alternatives, {name: other[name] | types[name] for name in types})
    return alternatives.append(types)


def kernel_rows(kernels: Iterable[DocumentedKernel]) -> Table:
    typed: dict[tuple[str, int, int], list[dict[str, set[str]]]] = defaultdict(list)
    for domain, name, since, end, types in sorted(kernels, key=lambda kernel: sorted(kernel[4].items())):
        if domain not in INTERNAL_DOMAINS:
            op = qualified(domain, name)
            # Only the operator's versions count, so a kernel keeps its row when a release gives it an end.
            last = since if end in (None, OPEN_ENDED) else max(since, since_version(op, end))
            absorb(
                typed[op, since, last], {constraint: set(types[constraint]) for constraint in sorted(types)}
            )
    rows = defaultdict(list)
    for (op, since, last), alternatives in sorted(typed.items()):
        versions = {"since": since} if last == since else {"since": since, "end": last}
        for types in alternatives:
            rows[op].append({**versions, "types": {name: type_cell(types[name]) for name in types}})
    return rows


def contrib_rows(schemas: Iterable[list[Any]]) -> Table:
    rows = defaultdict(list)
    for domain, name, since, inputs, outputs in sorted(schemas, key=lambda schema: schema[2]):
        if domain not in INTERNAL_DOMAINS and not onnx.defs.has(name, since, domain):
            row = {"since": since, "inputs": " ".join(inputs), "outputs": " ".join(t for t, _ in outputs)}
            fixed = {constraint: type_cell(types) for constraint, types in outputs if len(types) == 1}
            rows[qualified(domain, name)].append({**row, "fixed": fixed} if fixed else row)
    return rows


def rows_of(table: Table, version: Version) -> Table:
    return {
        op: [
            {key: value for key, value in row.items() if key != "ort"}
            for row in rows
            if VersionRange.parse(row.get("ort", "1.12+")).covers(version)
        ]
        for op, rows in table.items()
    }


def merged(tables: dict[Version, Table]) -> Table:
    """One row for each stretch of releases in which a kernel stays the same."""
    return {
        op: sorted(_stretches(op, tables), key=lambda row: (row["since"], row.get("ort", "")))
        for op in {op for table in tables.values() for op in table if table[op]}
    }


def _stretches(op: str, tables: dict[Version, Table]) -> Iterator[Row]:
    versions = sorted(tables)
    distinct = {str(row): row for version in versions for row in tables[version].get(op, ())}
    for row in distinct.values():
        for has_row, group in groupby(versions, key=lambda version: row in tables[version].get(op, ())):
            stretch = list(group)
            releases = VersionRange(stretch[0], None if stretch[-1] == versions[-1] else stretch[-1])
            if has_row:
                yield row if releases == VersionRange() else {"since": 0, "ort": str(releases), **row}


def list_wheel(python: Path, version: str) -> Any:
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([python, "-c", LIST_WHEEL], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise click.UsageError(f"{python} cannot list the kernels of its onnxruntime:\n{done.stderr}")
    listed = json.loads(done.stdout)
    if listed["version"] != version:
        raise click.UsageError(f"{python} has onnxruntime {listed['version']}, not {version}")
    return listed


@click.command(help=__doc__)
@click.argument("version")
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--opsets", type=click.Path(path_type=Path), default=Path(__file__).parent.parent / "opsets")
def main(version: str, source: Path, opsets: Path) -> None:
    minor, text = parse_version(version), (opsets / "releases.yaml").read_text()
    known = [parse_version(name) for name in yaml.safe_load(text)]
    if minor not in known:
        raise click.UsageError(f"releases.yaml has no {spell(minor)}; run add_release.py first")
    table = yaml.load((opsets / "cpu.yaml").read_text(), yaml.CSafeLoader)
    tables = {each: rows_of(table, each) for each in known}
    if source.suffix == ".md":
        # The document leaves out kernels that constrain no type, so those of the next release stand in.
        later = tables.get((minor[0], minor[1] + 1), tables[minor])
        untyped = {op: [row for row in rows if not row["types"]] for op, rows in later.items()}
        tables[minor] = untyped | kernel_rows(documented_kernels(source, "CPUExecutionProvider"))
    else:
        listed = list_wheel(source.absolute(), version)
        tables[minor], contrib = (
            kernel_rows(listed["kernels"]),
            yaml.safe_load((opsets / "contrib.yaml").read_text()),
        )
        write_rows(opsets / "contrib.yaml", contrib_rows(listed["schemas"]) | contrib)
    write_rows(opsets / "cpu.yaml", merged(tables))
    origin = f"{'document' if source.suffix == '.md' else 'wheel'} {version}"
    entry = rf'^("{re.escape(spell(minor))}": .*?)(?:, "cpu": "[^"]*")?}}$'
    text = re.sub(entry, rf'\1, "cpu": "{origin}"}}', text, flags=re.MULTILINE)
    (opsets / "releases.yaml").write_text(text, newline="\n")


if __name__ == "__main__":
    main()
