"""Makes one list of the findings of several releases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dmlcheck.analysis.releases import abbreviate
from dmlcheck.results import Finding, by_severity


def merge_releases(findings: Mapping[str, Sequence[Finding]]) -> tuple[Finding, ...]:
    """`findings` has the oldest release first. Its words are kept, since its advice suits the later ones."""
    groups: dict[object, tuple[Finding, list[str]]] = {}
    for release, own in findings.items():
        seen = Counter[object]()
        for finding in own:
            cause = finding.rule, finding.severity, finding.effect, finding.provider, finding.message
            was_seen = finding.stage == "device"  # A measurement is never merged with a prediction.
            seen[key := (cause, was_seen, finding.nodes)] += 1  # Within a release, two alike stay two.
            groups.setdefault((key, seen[key]), (finding, []))[1].append(release)
    merged = []
    for finding, releases in groups.values():
        line = [f"releases: {abbreviate(releases)}"] if len(findings) > 1 else []
        merged.append(replace(finding, releases=tuple(releases), details=(*finding.details, *line)))
    return tuple(by_severity(merged))
