"""Finds the edits that did not remove their fault, or that traded it for another."""

from collections.abc import Iterator, Sequence

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.fix.search import Suspect, device_faults, suspects
from dmlcheck.results import PROVIDER_TITLES, Finding
from dmlcheck.transforms.edit import MARK, Edit, Key, origin
from dmlcheck.transforms.forms import FormEdit
from dmlcheck.transforms.plan import keys_of

Harm = tuple[Edit, str]  # With the reason to drop it.
Faults = set[tuple[Key, str]]  # Each with a release in which it holds.


def predicted_faults(findings: Sequence[Finding]) -> Faults:
    """What is wrong with a model, apart from what a device showed. Notes and gaps in our checking are not."""
    faults = [f for f in findings if f.severity != "note" and f.effect != "unchecked" and f.stage != "device"]
    return {
        ((rule, origin(path)), ort)
        for f in faults
        for rule, path in keys_of(f)
        for ort in f.releases_at(path)
    }


def predicted_harm(edits: Sequence[Edit], before: Faults, after: Faults) -> Iterator[Harm]:
    helped = {key for key, _ in before - after}  # In one release at least.
    for fault in sorted(after):
        (rule, path), _ = fault
        own = _edits_of(edits, path)
        rewrites = [edit for edit in own if edit.rule == rule and not isinstance(edit, FormEdit)]
        if rewrites and (rule, path) not in helped:
            yield rewrites[0], "the finding would remain"
        elif own and rule == "cpu-fallback":
            continue  # To fall back is better than to fail.
        elif fault not in before and edits:
            yield _blamed(edits, path), f"it would cause a new finding: {rule}{path and f' at {path}'}"


def failed_forms(edits: Sequence[Edit], results: StageResults) -> Iterator[Harm]:
    """Those that were right alone, and are at fault in the model."""
    for suspect in suspects(results):
        for edit in edits:
            if isinstance(edit, FormEdit) and _is_back(suspect, edit):
                yield edit, f"{PROVIDER_TITLES[suspect.finding.provider]} fails on it: {suspect.finding.rule}"


def new_device_faults(edits: Sequence[Edit], before: StageResults, after: StageResults) -> Iterator[Harm]:
    """A fault of the whole model is new only if the original passed: one fault can hide another."""
    assert before.device
    known = {origin(path) for finding in device_faults(before) for _, path in keys_of(finding)}
    alone = {suspect.nodes[0].path for suspect in suspects(after) if len(suspect.nodes) == 1}
    for finding in device_faults(after):
        for rule, path in keys_of(finding):
            if origin(path) not in known and (path in alone or before.device.whole_passed):
                fault = f"{rule}{path and f' at {origin(path)}'}"
                yield _blamed(edits, path), f"it would cause {fault} on {PROVIDER_TITLES[finding.provider]}"
                return  # One edit at a time: the others may be sound.


def is_made_by(edit: Edit, path: str) -> bool:
    return path == edit.subject or path.startswith(edit.subject + MARK)


def _is_back(suspect: Suspect, edit: Edit) -> bool:
    others = {node.path for node in suspect.nodes if not is_made_by(edit, node.path)}
    return len(others) < len(suspect.nodes) and others <= {path for _, path in edit.cures}


def _edits_of(edits: Sequence[Edit], path: str) -> list[Edit]:
    return [edit for edit in edits if path and origin(edit.subject) == origin(path)]


def _blamed(edits: Sequence[Edit], path: str) -> Edit:
    return (_edits_of(edits, path) or [edit for edit in edits if not edit.is_of_one_node] or edits)[-1]
