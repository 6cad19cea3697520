"""The JSON that `fix --format json` prints. Keys may be added; none is renamed or removed."""

from collections.abc import Sequence

from dmlcheck._version import __version__
from dmlcheck.commands.fix.result import Change, FixResult
from dmlcheck.commands.fix.summary import help_for
from dmlcheck.report import wording
from dmlcheck.report.json import SCHEMA_VERSION, dumps
from dmlcheck.results import Finding
from dmlcheck.transforms.edit import origin
from dmlcheck.transforms.plan import keys_of


def render(result: FixResult, path: str, obstacles: Sequence[str]) -> str:
    outputs = result.outputs
    return dumps(
        {
            "schema": SCHEMA_VERSION,
            "dmlcheck": __version__,
            "path": path,
            "output": str(result.written) if result.written else None,
            "passed": result.passed and not obstacles,
            "problems": obstacles,
            "changes": [change._asdict() for change in result.changes],
            "conversions": {step.name: step.facts for step in result.conversions},
            "dropped": [{**Change.of(edit)._asdict(), "reason": why} for edit, why in result.dropped],
            "findings": [_finding(f, result) for f in result.final.findings if f.severity != "note"],
            "comparison": outputs
            and {"result": outputs.kind, "largest_difference": outputs.largest, "inputs": outputs.inputs},
            "compared_with_reference": [origin(node.path) for node in result.with_reference],
            "provider": result.provider,
            "passed_on_device": result.is_right_on_device if result.final.device else None,
            "not_run_on_device": result.final.skip_reason
            if result.provider and not result.final.device
            else None,
            "environment": dict(result.final.environment),
        }
    )


def _finding(finding: Finding, result: FixResult) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "stage": finding.stage,
        "provider": finding.provider,
        "effect": finding.effect,
        "nodes": [node._asdict() for node in finding.nodes],
        "message": wording.message(finding),
        "details": finding.details,
        "help": help_for(finding, result),
        "not_fixed": next(filter(None, map(result.refusals.get, keys_of(finding))), None),
    }
