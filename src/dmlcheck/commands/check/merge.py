"""Makes one list of the findings of several releases."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from dmlcheck.analysis.releases import abbreviate
from dmlcheck.results import Finding, NodeRef, by_severity


def merge_releases(findings: Mapping[str, Sequence[Finding]]) -> tuple[Finding, ...]:
    """`findings` has the oldest release first. Its words are kept, since its advice suits the later ones."""
    groups: dict[object, dict[str, Finding]] = {}
    for release, own in findings.items():
        seen = Counter[object]()
        for finding in own:
            cause = finding.rule, finding.severity, finding.effect, finding.provider, finding.message
            was_seen = finding.stage == "device"  # A measurement is never merged with a prediction.
            # Each release adds kernels, so one cause of a fallback hits other nodes in each.
            nodes = () if finding.effect == "cpu-fallback" else finding.nodes
            seen[key := (cause, was_seen, nodes)] += 1  # Within a release, two alike stay two.
            groups.setdefault((key, seen[key]), {})[release] = finding
    return tuple(by_severity([_merged(group, len(findings) > 1) for group in groups.values()]))


def _merged(group: Mapping[str, Finding], names_releases: bool) -> Finding:
    oldest, holds_on = next(iter(group.values())), defaultdict[NodeRef, tuple[str, ...]](tuple)
    for release, finding in group.items():
        for node in dict.fromkeys(finding.nodes):
            holds_on[node] += (release,)
    partly = {node.path: releases for node, releases in holds_on.items() if len(releases) < len(group)}
    lines = [f"releases: {abbreviate(group)}"] if names_releases else []
    if partly:
        alike = groupby(group, lambda release: len(group[release].nodes))
        counts = (f"{count:,} in {abbreviate(releases)}" for count, releases in alike)
        lines.append(f"nodes with this cause: {', '.join(counts)}")
    nodes, details = tuple(holds_on) if partly else oldest.nodes, (*oldest.details, *lines)
    return replace(oldest, nodes=nodes, releases=tuple(group), node_releases=partly, details=details)
