"""Merges the runs of one model on several adapters. What fails on one of them fails."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dmlcheck.device.fault import Observation
from dmlcheck.device.isolate import NodeResult
from dmlcheck.device.stage import DeviceRun
from dmlcheck.results import Finding

_BEST_TO_WORST = ("passed", "on-cpu", "not-run", "failed")


def merge(runs: Mapping[str, DeviceRun]) -> DeviceRun:
    """`runs` are by the name of the adapter."""
    first, *others = each = list(runs.values())
    if not others:
        return first
    nodes = {node: None for run in each for node in run.nodes}
    reasons = [f"on {name}, {run.stop_reason}" for name, run in runs.items() if run.stop_reason]
    return replace(
        first,
        loaded=all(run.loaded for run in each),
        whole_passed=all(run.whole_passed for run in each),
        nodes={node: _worst([run.nodes.get(node, NodeResult()) for run in each]) for node in nodes},
        observations=tuple(_observations(runs)),
        stop_reason="; ".join(reasons) or None,
    )


def _worst(results: Sequence[NodeResult]) -> NodeResult:
    return max(results, key=lambda result: (_BEST_TO_WORST.index(result.state), result.ratio or 0))


def _observations(runs: Mapping[str, DeviceRun]) -> Iterator[Observation]:
    """One for each fault, however many adapters showed it."""
    sightings: dict[object, list[tuple[str, Observation]]] = {}
    for name, run in runs.items():
        for seen in run.observations:
            finding = seen.finding
            key = finding.rule, finding.severity, finding.effect, finding.message, frozenset(finding.nodes)
            sightings.setdefault(key, []).append((name, seen))
    for same in sightings.values():
        names, first = dict.fromkeys(name for name, _ in same), same[0][1]
        where = f"seen on {' and '.join(names)}"
        if sound := [name for name in runs if name not in names and _passes(runs[name], first.finding)]:
            where += f"; it passes on {' and '.join(sound)}"
        details = dict.fromkeys(line for _, seen in same for line in seen.finding.details)
        yield replace(first, finding=replace(first.finding, details=(where, *details)))


def _passes(run: DeviceRun, finding: Finding) -> bool:
    passed = {node.path for node, result in run.nodes.items() if result.state == "passed"}
    return run.whole_passed and all(node.path in passed for node in finding.nodes)
