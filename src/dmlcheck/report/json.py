"""The JSON report, which docs/report.schema.json describes. Keys may be added; none is renamed or removed."""

import json
import math
from collections.abc import Sequence

from dmlcheck._version import __version__
from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport, Ruling
from dmlcheck.results import NodeReport, Report

SCHEMA_VERSION = 1


def render(gated_reports: Sequence[GatedReport]) -> str:
    document = {"schema": SCHEMA_VERSION, "dmlcheck": __version__, "models": list(map(_model, gated_reports))}
    # Indenting is several times slower, and nobody reads a huge report by eye.
    return dumps(document, indent=2 if sum(len(o.report.nodes) for o in gated_reports) < 20_000 else None)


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
        "target": report.target,
        "partitions": report.partitions,
        "crossings": report.crossings,
        "undecided": report.undecided,
        "inputs": report.inputs,
        "environment": dict(report.environment),
        "findings": [_finding(report, ruling) for ruling in gated.rulings],
        "nodes": list(map(_node, report.nodes)),
    }


def _finding(report: Report, ruling: Ruling) -> dict[str, object]:
    finding = ruling.finding
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "stage": finding.stage,
        "provider": wording.provider_of(report, finding),
        "effect": finding.effect,
        "evidence": finding.evidence,
        "source": finding.source,
        "nodes": [node._asdict() for node in finding.nodes],
        "message": wording.message(report, finding),
        "details": finding.details,
        "help": finding.help,
        "fixable": finding.fixable,
        "waived": ruling.waiver,
    }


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
