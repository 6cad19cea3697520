"""Checks each model of a folder with no flags, within a budget of time and memory, workers included."""

import json
import os
import sys
from pathlib import Path

import click
from measure import Command, Rows, once

SECONDS, MEGABYTES = 10, 500
WITHIN = f"within {SECONDS} s and {MEGABYTES} MB"


def zoo(folder: Path, dmlcheck: Command = (sys.executable, "-m", "dmlcheck")) -> Rows:
    for path in sorted(folder.glob("*.onnx")):
        cost = once([*dmlcheck, path, "--format", "json"])
        (report,) = json.loads(cost.output)["models"]
        if report["stages"]["trace"] != "done":
            outcome = "not traced to the end"
        else:
            outcome = WITHIN if cost.seconds <= SECONDS and cost.megabytes <= MEGABYTES else "over the budget"
        yield f"No flags, {path.stem}", cost, f"runs: {len(report['inputs'])}", outcome


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    outcomes = set()
    for row in zoo(folder):
        click.echo(f"| {' | '.join(map(str, row))} |")
        outcomes.add(row[-1])
    sys.exit(outcomes != {WITHIN})


if __name__ == "__main__":
    main()
