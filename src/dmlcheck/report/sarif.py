"""SARIF 2.1.0. Waived findings are left out: GitHub would open an alert even for a suppressed result."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from dmlcheck._version import __version__
from dmlcheck.report import json, wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.report.repository import Repository
from dmlcheck.results import Finding, Report
from dmlcheck.text import plain

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
MOST_NODES = 100


def render(gated_reports: Sequence[GatedReport]) -> str:
    rules = {finding.rule: _rule(finding) for gated in gated_reports for finding in gated.unwaived}
    broken = any(problem.kind != "max-cpu-nodes" for gated in gated_reports for problem in gated.problems)
    invocation = {
        "executionSuccessful": not broken,
        "toolExecutionNotifications": [note for gated in gated_reports for note in _notifications(gated)],
    }
    run = {
        "tool": {"driver": {"name": "dmlcheck", "version": __version__, "rules": list(rules.values())}},
        "invocations": [invocation],
        "results": [result for gated in gated_reports for result in _results(gated)],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(finding: Finding) -> dict[str, object]:
    from dmlcheck.rules import catalogue  # Late: it imports onnx.

    rule = catalogue().get(finding.rule)
    return {
        "id": finding.rule,
        "shortDescription": _message([rule.message if rule else finding.rule]),
        "fullDescription": _message([rule.why if rule else finding.rule]),
        "help": {"text": f"Run `dmlcheck explain {finding.rule}`."},
        **({"helpUri": finding.source} if finding.source else {}),
    }


def _results(gated: GatedReport) -> Iterator[dict[str, object]]:
    repository, seen = Repository(gated.report.path), Counter[str]()
    model = _uri(gated.report, repository)
    for finding in gated.unwaived:
        identity = _identity(model, finding)
        seen[identity] += 1
        fingerprint = f"{identity}:{seen[identity]}"
        nodes = [
            {"name": plain(node.name or node.op), "fullyQualifiedName": plain(node.path), "kind": "element"}
            for node in finding.nodes[:MOST_NODES]
        ]
        lines, where, related = wording.paragraph(finding), _location(model), {}
        if code := repository.source_line(finding):
            lines.append(f"model: {repository.model}")
            related = {"relatedLocations": [{**where, "message": {"text": "The model"}}]}
            where = _location(_quoted(code.file), code.line)
        yield {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": _message(lines),
            "locations": [{**where, "logicalLocations": nodes}],
            **related,
            # GitHub reads only the second key, and would otherwise hash the first line of a binary file.
            "partialFingerprints": {"dmlcheck/v1": fingerprint, "primaryLocationLineHash": fingerprint},
            "properties": {
                "stage": finding.stage,
                "provider": finding.provider,
                "releases": finding.releases,
                "effect": finding.effect,
                "evidence": finding.evidence,
            },
        }


def _identity(model: str, finding: Finding) -> str:
    """The same after a re-ordering of the nodes, a rewording of the message or a move of the checkout."""
    first = min((node.path for node in finding.nodes), default="")
    parts = (model, finding.rule, finding.provider, first)
    return hashlib.sha256("\0".join(parts).encode("utf-8", "backslashreplace")).hexdigest()[:32]


def _notifications(gated: GatedReport) -> Iterator[dict[str, object]]:
    report = gated.report
    where = [_location(_uri(report, Repository(report.path)))]
    for problem in gated.problems:
        yield {"level": "error", "message": _message([problem.message]), "locations": where}
    if not report.error:
        lines = [wording.headline(report), *wording.coverage(gated)]
        yield {"level": "note", "message": _message(lines), "locations": where}


def _location(uri: str, line: int = 1) -> dict[str, object]:
    # A model has no lines, but GitHub shows no result without one.
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}


def _uri(report: Report, repository: Repository) -> str:
    if repository.model.startswith("../") or Path(repository.model).is_absolute():
        return Path(report.path).resolve().as_uri()
    return _quoted(repository.model)


def _quoted(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _message(lines: Sequence[str]) -> dict[str, str]:
    """Even in SARIF's plain text, `[text](target)` is a link and `{0}` a placeholder."""
    text = "\n".join(map(plain, lines))
    # A backslash of the name's own must not use up the one that disarms the link.
    text = re.sub(r"(\\*)\]\(", r"\1\1\\](", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}
