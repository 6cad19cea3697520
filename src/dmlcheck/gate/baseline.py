"""Findings that a team has accepted, so that only new ones fail the gate.

A finding is known by its rule and its nodes' paths, which survive a re-ordering of the graph and a
rewording of the message. Every later release must go on reading version 1.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, get_args

from dmlcheck import files
from dmlcheck.errors import UsageError
from dmlcheck.report import wording
from dmlcheck.report.result import SEVERITIES, Finding, NodeRef, Report, Stage

VERSION = 1


class Cause(NamedTuple):
    rule: str
    severity: str
    stage: Stage
    provider: str  # What was accepted of WebGPU is not accepted of DirectML.

    @classmethod
    def of(cls, report: Report, finding: Finding) -> "Cause":
        return cls(finding.rule, finding.severity, finding.stage, wording.provider_of(report, finding))


class Known(NamedTuple):
    """What is accepted in one model."""

    nodes: dict[Cause, set[str]]  # Empty for a finding about the whole model.

    def covers(self, report: Report, finding: Finding, node: NodeRef | None) -> bool:
        now = Cause.of(report, finding)
        as_bad = SEVERITIES[
            : SEVERITIES.index(finding.severity) + 1
        ]  # A warning that became an error is new.
        return any(
            (then.rule, then.provider) == (now.rule, now.provider)
            and then.severity in as_bad
            and (node is None or node.path in paths)
            for then, paths in self.nodes.items()
        )


class Baseline(NamedTuple):
    file: Path
    models: dict[str, Known]  # By path, relative to the file.

    @classmethod
    def read(cls, file: Path, *, missing_ok: bool = False) -> "Baseline":
        if not file.exists():
            if missing_ok:
                return cls(file, {})
            raise UsageError(f"the baseline {file} does not exist; --update-baseline records one")
        text = files.read_text(file)
        if missing_ok and not text.strip():
            return cls(file, {})
        try:
            return cls(file, _parse(json.loads(text)))
        except json.JSONDecodeError as error:
            cause = "a merge conflict" if "\n<<<<<<< " in f"\n{text}" else f"invalid JSON ({error})"
            raise UsageError(f"cannot use the baseline {file}: {cause}") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"cannot use the baseline {file}: {error}") from None

    def known(self, model: str) -> Known | None:
        return self.models.get(self._key(model))

    def record(self, reports: Iterable[Report]) -> None:
        """Replaces what these runs could have seen. Other models, stages and providers keep their entries."""
        for report in reports:
            old = self.known(report.path) or Known({})
            nodes = {cause: paths for cause, paths in old.nodes.items() if not _rechecked(report, cause)}
            for finding in report.findings:
                nodes.setdefault(Cause.of(report, finding), set()).update(node.path for node in finding.nodes)
            self.models[self._key(report.path)] = Known(nodes)

    def write(self) -> None:
        models = {
            model: [{**cause._asdict(), "nodes": sorted(known.nodes[cause])} for cause in sorted(known.nodes)]
            for model, known in sorted(self.models.items())
            if known.nodes
        }
        files.write_text(self.file, json.dumps({"version": VERSION, "models": models}, indent=2) + "\n")

    def _key(self, model: str) -> str:
        return files.relative_path(model, self.file.parent)


def _rechecked(report: Report, cause: Cause) -> bool:
    return report.stages[cause.stage] == "done" and (
        cause.stage != "device" or cause.provider == report.provider
    )


def _parse(document: Any) -> dict[str, Known]:
    match document:
        case {"version": 1, "models": dict(models)}:
            return {model.replace("\\", "/"): _parse_model(model, models[model]) for model in models}
        case {"version": int(version)} if version > VERSION:
            raise ValueError(f"it has version {version}, which needs a newer dmlcheck")
    raise ValueError("it is not a file that --update-baseline wrote")


def _parse_model(model: str, entries: Any) -> Known:
    nodes: dict[Cause, set[str]] = {}
    for entry in entries if isinstance(entries, list) else [None]:
        match entry:
            case {
                "rule": str(rule),
                "severity": severity,
                "stage": stage,
                "provider": str(provider),
                "nodes": list(paths),
            } if (
                severity in SEVERITIES and stage in get_args(Stage) and all(isinstance(p, str) for p in paths)
            ):
                nodes.setdefault(Cause(rule, severity, stage, provider), set()).update(paths)
            case _:
                raise ValueError(
                    f"an entry of '{model}' needs a valid rule, severity, stage, provider and nodes"
                )
    return Known(nodes)
