"""The data that the page's scripts draw, as rows rather than objects: a model can have 100,000 nodes."""

import json
import math

from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.results import ValueReport
from dmlcheck.text import clip, printable

_INERT = str.maketrans({char: f"\\u{ord(char):04x}" for char in "<>&#"})


def embed(gated: GatedReport) -> str:
    """JSON that cannot end the `<script>` element that holds it. `readModel` in page.js is its reader."""
    report = gated.report
    numbers: dict[str, int] = {}
    values: list[list[str]] = []

    def number(value: ValueReport) -> int:
        if value.name not in numbers:
            numbers[value.name] = len(values)
            values.append([_shown(value.name), _shown(value.type)])
        return numbers[value.name]

    nodes = [
        [
            *map(_shown, (node.path, node.op, node.placement, node.reason, node.device, node.attributes)),
            node.copies,
            node.error if math.isfinite(node.error or 0) else "Infinity",  # JSON has no such number.
            [number(value) for value in node.inputs if value.name],
            [number(value) for value in node.outputs if value.name],
            round(report.cpu_seconds[node.path], 7) if node.path in report.cpu_seconds else None,
            node.alive_bytes,
        ]
        for node in report.nodes
    ]
    position = {node.path: index for index, node in enumerate(report.nodes)}
    findings = [
        {
            "rule": finding.rule,
            "elsewhere": finding.provider != "dml",
            "severity": finding.severity,
            "waived": waiver is not None,
            "nodes": [position[node.path] for node in finding.nodes if node.path in position],
        }
        for finding, waiver, _ in gated.findings
    ]
    data = {"device": wording.device_title(report), "values": values, "nodes": nodes, "findings": findings}
    return json.dumps(data, separators=(",", ":")).translate(_INERT)


def _shown(text: str) -> str:
    return printable(clip(text, 500))
