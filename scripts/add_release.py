"""Adds an ONNX Runtime release to opsets/, from that release's docs/OperatorKernels.md."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import yaml
from table_format import documented_kernels, type_cell, write_rows

from dmlcheck.analysis.releases import Version, VersionRange, parse_version, spell
from dmlcheck.model.schemas import qualified

Row = dict[str, Any]
# These are only in OperatorRegistration.cpp, so a new row inherits them from its predecessor.
UNDOCUMENTED = ("cpu_inputs", "cpu_outputs", "query")


def documented_rows(document: Path) -> Iterator[tuple[str, Row]]:
    for domain, op, since, _, types in documented_kernels(document, "DmlExecutionProvider"):
        cells = {name: type_cell(types[name]) for name in sorted(types)}
        yield qualified(domain, op), {"since": since, "types": cells}


def merge(table: dict[str, list[Row]], rows: list[tuple[str, Row]], version: Version) -> Iterator[str]:
    """Ends the rows that `version` lacks and starts its new ones. Yields a line for each change."""
    current = [(op, row) for op in table for row in table[op] if VersionRange.parse(row["ort"]).last is None]
    kept = []
    for op, new in rows:
        known = table.setdefault(op, [])
        if same := [row for name, row in current if name == op and new.items() <= row.items()]:
            kept.append((op, same[0]))
            continue
        earlier = [row for row in known if row["since"] <= new["since"]]
        inherited = {key: earlier[-1][key] for key in UNDOCUMENTED if earlier and key in earlier[-1]}
        known.append({"since": new["since"], "ort": str(VersionRange(version)), **inherited, **new})
        known.sort(key=lambda row: row["since"])
        yield f"new: {op} {new['since']}; check {', '.join(UNDOCUMENTED)} in OperatorRegistration.cpp"
    for op, row in [entry for entry in current if entry not in kept]:
        row["ort"] = str(VersionRange(VersionRange.parse(row["ort"]).first, (version[0], version[1] - 1)))
        yield f"ended: {op} {row['since']}"


@click.command(help=__doc__)
@click.argument("version")
@click.argument("document", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--commit", required=True, help="The commit that the document is from.")
@click.option("--directml", required=True, help="The version in cmake/external/dml.cmake.")
@click.option("--opset", type=int, required=True, help="The highest ai.onnx opset that loads.")
@click.option("--ml-opset", type=int, required=True, help="The highest ai.onnx.ml opset that loads.")
@click.option("--ir", type=int, required=True, help="The highest IR version that loads.")
@click.option("--opsets", type=click.Path(path_type=Path), default=Path(__file__).parent.parent / "opsets")
def main(version: str, document: Path, opsets: Path, **infos: object) -> None:
    minor = parse_version(version)
    text = (opsets / "releases.yaml").read_text()
    newest = max(parse_version(name) for name, row in yaml.safe_load(text).items() if "commit" in row)
    if minor <= newest:
        raise click.UsageError(f"the table already has {spell(newest)}; add releases in order")
    rows = list(documented_rows(document))

    table = yaml.safe_load((opsets / "directml.yaml").read_text())
    for change in merge(table, rows, minor):
        click.echo(change)
    write_rows(opsets / "directml.yaml", table)

    row = {"patch": version} if version.count(".") > 1 else {}
    row = {**yaml.safe_load(text).get(spell(minor), {}), **row, **infos, "limits": "observed"}
    entry = f'"{spell(minor)}": {json.dumps(row)}\n'
    text, replaced = re.subn(rf'^"{re.escape(spell(minor))}": .*\n', entry, text, flags=re.MULTILINE)
    (opsets / "releases.yaml").write_text(text if replaced else text + entry, newline="\n")


if __name__ == "__main__":
    main()
