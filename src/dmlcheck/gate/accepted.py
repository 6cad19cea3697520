"""What a baseline accepts in one model, and how that is matched with what a run found.

Exporters number nodes, and a change anywhere in a model can renumber them. So nodes whose paths differ
only in numbers are counted: each recorded node excuses one that is found, and one more is new.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dmlcheck.results import SEVERITIES, Finding, NodeRef, Report, Stage

WHOLE_MODEL = None  # Stands among the nodes' paths for a finding that names no node.
_INDEX = re.compile(r"[_.#:-]{0,2}(?<![^\W_])\d+")  # As in /blocks.0/ or /act_1/, but not in /fc1/.
_NUMBER = re.compile(r"[_.#:-]{0,2}\d+")  # As in Add_12, n0 or MatMul(val_7).


class EntryKey(NamedTuple):
    """An entry of the baseline, without its nodes. What the entry does not say is empty."""

    rule: str
    severity: str
    stage: Stage
    provider: str  # What was accepted of WebGPU is not accepted of DirectML.
    effect: str = ""  # An accepted wrong result does not excuse a crash.
    op: str = ""  # Names such as n0 do not tell it.
    # Only a run for this release and target can tell that the finding is gone.
    ort: str = ""
    target: str = ""

    @classmethod
    def of(cls, report: Report, finding: Finding, node: NodeRef | None, ort: str) -> "EntryKey":
        what = finding.rule, finding.severity, finding.stage, finding.provider, finding.effect
        return cls(*what, node.op if node else "", ort, _target(report, finding.stage))

    @property
    def mildness(self) -> int:
        order: Sequence[str] = SEVERITIES
        return order.index(self.severity)

    def excuses(self, now: "EntryKey") -> bool:
        """A warning that became an error is new."""
        return (
            (self.rule, self.provider) == (now.rule, now.provider)
            and self.effect in ("", now.effect)
            and self.op in ("", now.op)
            and self.mildness <= now.mildness
        )

    def is_rechecked_by(self, report: Report) -> bool:
        return (
            report.stages[self.stage] == "done"
            and (self.stage != "device" or self.provider == report.provider)
            and self.ort in ("", *checked_releases(report, self.stage))
            and self.target in ("", _target(report, self.stage))
        )


class AcceptedFindings(dict[EntryKey, set[str | None]]):
    """What is accepted in one model: the paths of the nodes of each entry."""

    def add(self, entry: EntryKey, paths: Iterable[str | None]) -> None:
        self.setdefault(entry, set()).update(set(paths) or [WHOLE_MODEL])


class _Kind(NamedTuple):
    """Nodes that a baseline cannot tell apart once they are renumbered."""

    entry: EntryKey
    stem: str | None


class _Place(NamedTuple):
    """A recorded node, which can excuse one node in each release."""

    rule: str
    provider: str
    path: str | None


class Comparison:
    """Pairs the nodes of a report's findings with the recorded ones."""

    def __init__(
        self,
        accepted: AcceptedFindings,
        report: Report,
        is_ignored: Callable[[str, NodeRef | None], bool] = lambda rule, node: False,
    ) -> None:
        self._accepted, self._report = accepted, report
        self._recorded = defaultdict[str | None, AcceptedFindings](AcceptedFindings)  # By stem.
        for entry, paths in accepted.items():
            for path in paths:
                self._recorded[_stem(path)].add(entry, [path])
        self._excused: set[tuple[EntryKey, str | None]] = set()
        self._holders = defaultdict[str, dict[_Place, str | None]](dict)  # By release: who took each place.

        found = defaultdict[_Kind, dict[str | None, bool]](dict)
        for finding in report.findings:
            for node in finding.nodes or [None]:
                for kind in self._kinds(finding, node):
                    found[kind][node.path if node else WHOLE_MODEL] = is_ignored(finding.rule, node)
        places = {kind: self._places(kind) for kind in found}
        self._counted = {
            kind for kind in found if any(place.path not in found[kind] for place in places[kind])
        }
        for kind, nodes in found.items():
            self._pair_unchanged(kind.entry, nodes, places[kind])
        for kind in sorted(found, key=lambda kind: kind.entry.mildness):
            # An ignored node needs no place, so it comes last.
            self._pair_renumbered(kind, sorted(found[kind], key=found[kind].__getitem__), places[kind])

    def covers(self, finding: Finding, node: NodeRef | None) -> bool:
        path = node.path if node else WHOLE_MODEL
        return all((kind.entry, path) in self._excused for kind in self._kinds(finding, node)) or (
            # An entry without an effect may stand for findings both with and without nodes.
            not node
            and any(
                not then.effect and then.excuses(EntryKey.of(self._report, finding, None, ""))
                for then in self._accepted
            )
        )

    def was_counted(self, finding: Finding, node: NodeRef | None) -> bool:
        """Whether nodes like this one were renumbered, so that any of them may be the new one."""
        return not self._counted.isdisjoint(self._kinds(finding, node))

    def unmatched(self) -> AcceptedFindings:
        """The entries that this run would have found again, and did not."""
        left = AcceptedFindings()
        for entry, paths in self._accepted.items():
            if entry.is_rechecked_by(self._report):
                holders = [self._holders[entry.ort]] if entry.ort else list(self._holders.values())
                places = (_Place(entry.rule, entry.provider, path) for path in paths)
                if gone := [place.path for place in places if not any(place in each for each in holders)]:
                    left.add(entry, gone)
        return left

    def _kinds(self, finding: Finding, node: NodeRef | None) -> list[_Kind]:
        path = node.path if node else WHOLE_MODEL
        stem, releases = _stem(path), finding.releases_at(path) or [""]
        return [_Kind(EntryKey.of(self._report, finding, node, ort), stem) for ort in releases]

    def _is_for_this_run(self, then: EntryKey, now: EntryKey) -> bool:
        return then.ort in ("", now.ort) and then.target in ("", _target(self._report, then.stage))

    def _entries(self, kind: _Kind) -> list[EntryKey]:
        """Those of another release or target may be older, so they count only where there is no other."""
        entries = [then for then in self._recorded[kind.stem] if then.excuses(kind.entry)]
        return [then for then in entries if self._is_for_this_run(then, kind.entry)] or entries

    def _places(self, kind: _Kind) -> dict[_Place, EntryKey]:
        """From one recording. Two may have the same node under two numbers, and must not add up."""
        now, own = kind.entry, dict[_Place, EntryKey]()
        others = defaultdict[object, dict[_Place, EntryKey]](dict)
        for then in sorted(self._entries(kind), key=lambda entry: -entry.mildness):
            has_run = then.stage == now.stage or then.is_rechecked_by(self._report)
            is_own = has_run and self._is_for_this_run(then, now)
            recording = own if is_own else others[then.ort, then.target, has_run or then.stage]
            for path in sorted(self._recorded[kind.stem][then], key=str):
                recording[_Place(then.rule, then.provider, path)] = then
        return own or max(others.values(), key=len, default={})

    def _pair_unchanged(
        self, now: EntryKey, paths: Iterable[str | None], places: dict[_Place, EntryKey]
    ) -> None:
        for path in paths:
            place = _Place(now.rule, now.provider, path)
            if place in places and places[place].severity == now.severity:
                self._holders[now.ort][place] = path
                self._excused.add((now, path))

    def _pair_renumbered(self, kind: _Kind, paths: list[str | None], places: dict[_Place, EntryKey]) -> None:
        now, holders = kind.entry, self._holders[kind.entry.ort]
        free = (place for place in places if place not in holders)
        # One node can be in two findings. What another stage recorded under the same name is accepted too.
        placed = {holders[place] for place in places if place in holders}
        named = {path for entry in self._entries(kind) for path in self._recorded[kind.stem][entry]}
        named -= {place.path for place in places}
        for path in sorted(paths, key=lambda path: path not in named):
            if path not in placed and (place := next(free, None)):
                holders[place] = path
            elif path not in placed and path not in named:
                continue
            self._excused.add((now, path))


def checked_releases(report: Report, stage: Stage) -> list[str]:
    """The releases that a stage was for. A device runs only one."""
    return [release.ort for release in report.releases if stage != "device" or release.ort == report.ort]


def _target(report: Report, stage: Stage) -> str:
    """WARP and NPUs cannot tell that a fault of a GPU is gone, nor the other way round."""
    kind = report.adapters[0].kind if stage == "device" and report.adapters else "gpu"
    return (report.target or "") if kind == "gpu" else kind


def _stem(path: str | None) -> str | None:
    """The path without the numbers that an exporter gives."""
    if path is None:
        return WHOLE_MODEL
    scope, slash, name = path.rpartition("/")
    return _INDEX.sub("", scope) + slash + _NUMBER.sub("", name)
