"""The JSON report, which docs/report.schema.json describes. Keys may be added; none is renamed or removed."""

import json
import math
from collections.abc import Sequence

from dmlcheck._version import __version__
from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport, Waiver
from dmlcheck.results import Finding, NodeRef, NodeReport

SCHEMA_VERSION = 1


def render(gated_reports: Sequence[GatedReport]) -> str:
    document = {"schema": SCHEMA_VERSION, "dmlcheck": __version__, "models": list(map(_model, gated_reports))}
    nodes = sum(len(gated.report.nodes) for gated in gated_reports)
    # Indenting is several times slower, and nobody reads a huge report by eye.
    return dumps(document, indent=2 if nodes < 20_000 else None)


def dumps(document: object, indent: int | None = 2) -> str:
    """ASCII, so that it survives any code page, and with no `##[command]` for a CI log to obey."""
    return json.dumps(document, indent=indent, allow_nan=False).replace("##", r"#\u0023") + "\n"


def _model(gated: GatedReport) -> dict[str, object]:
    report = gated.report
    return {
        "path": report.path,
        "verdict": report.verdict,
        "directml_verdict": report.directml_verdict,
        "provider": report.provider,
        "stages": dict(report.stages),
        "stage_reasons": dict(report.stage_reasons),
        "error": report.error,
        "passed": gated.passed,
        "problems": [problem._asdict() for problem in gated.problems],
        "ort": report.ort,
        "releases": [release._asdict() for release in report.releases],
        "target": report.target,
        "partitions": report.partitions,
        "crossings": report.crossings,
        "resources": report.resources._asdict() if report.resources else None,
        "undecided": report.undecided,
        "inputs": report.inputs,
        "environment": dict(report.environment),
        "adapters": [adapter._asdict() for adapter in report.adapters],
        "findings": [_finding(finding, waiver) for finding, waiver, _ in gated.findings],
        "nodes": list(map(_node, report.nodes)),
    }


def _finding(finding: Finding, waiver: Waiver | None) -> dict[str, object]:
    cost = finding.cost
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "stage": finding.stage,
        "provider": finding.provider,
        "releases": finding.releases,
        "effect": finding.effect,
        "evidence": finding.evidence,
        "source": finding.source,
        "nodes": [_named_node(node, finding) for node in finding.nodes],
        "message": wording.message(finding),
        "details": finding.details,
        "help": finding.help,
        "fixable": finding.fixable,
        "cost": cost and {"cpu_seconds": cost.cpu_seconds, "bytes_crossed": cost.bytes_crossed},
        "waived": waiver,
    }


def _named_node(node: NodeRef, finding: Finding) -> dict[str, object]:
    location = finding.locations.get(node.path)
    known = {"location": location and location._asdict(), "releases": finding.node_releases.get(node.path)}
    return {**node._asdict(), **{key: value for key, value in known.items() if value}}


def _node(node: NodeReport) -> dict[str, object]:
    return {
        "name": node.name,
        "op": node.op,
        "path": node.path,
        "placement": node.placement,
        "reason": node.reason,
        "device": node.device,
        "error": node.error if node.error is not None and math.isfinite(node.error) else None,
    }
