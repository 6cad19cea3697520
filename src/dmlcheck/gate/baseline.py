"""Findings that a team has accepted, so that only new ones fail the gate.

A finding is identified by its rule and its nodes' paths: `accepted.py` matches them. Every later release must
go on reading version 1, in which an entry's `effect`, `op`, `ort` and `target` are optional. In the file,
one entry stands for all the releases in its `ort`.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

from dmlcheck import files
from dmlcheck.analysis.releases import abbreviate, releases, releases_named
from dmlcheck.errors import UsageError
from dmlcheck.gate.accepted import WHOLE_MODEL, AcceptedFindings, Comparison, EntryKey, checked_releases
from dmlcheck.gate.patterns import composed
from dmlcheck.results import SEVERITIES, Report, Stage

VERSION = 1
_CHOICES = {"severity": SEVERITIES, "stage": get_args(Stage)}
_OPTIONAL = {"effect": "", "op": "", "ort": "", "target": ""}


class Baseline:
    """The accepted findings of every model, by its path relative to the file."""

    def __init__(self, file: Path, models: dict[str, AcceptedFindings], *, for_update: bool = False) -> None:
        self.file, self.models, self.for_update = file, models, for_update
        self._folder = Path(os.path.realpath(file.parent))
        self._keys: dict[str, set[str]] = {}  # By location: through links, several keys can name one model.
        for key in models:
            self._keys.setdefault(_location(self._folder / key), set()).add(key)

    @classmethod
    def read(cls, file: Path, *, for_update: bool = False) -> "Baseline":
        if for_update:
            files.check_text_destination(file)
            if not file.exists() or files.is_blank(file):
                return cls(file, {}, for_update=True)
        if not file.exists():
            raise UsageError(f"the baseline {file} does not exist; pass --update-baseline to create it")
        text = files.read_text(file)
        try:
            if "\n<<<<<<< " in f"\n{text}":
                raise ValueError("it has a merge conflict")
            document = json.loads(text)
            models = _parse(document)
            if for_update and (added := _added_keys(document)):
                raise ValueError(f"an update would delete your key '{min(added)}'; move it to another file")
            if "\ufffd" in text:
                raise ValueError("it has characters in an unknown encoding; save the file as UTF-8")
            return cls(file, models, for_update=for_update)
        except (ValueError, RecursionError) as error:
            cause = f"it is invalid JSON ({error})" if isinstance(error, json.JSONDecodeError) else error
            raise UsageError(f"cannot use the baseline {file}: {cause}") from None

    @classmethod
    def update(cls, file: Path, reports: Iterable[Report], deleted: Iterable[str] = ()) -> list[str]:
        """Records the reports in the file as it is now, which other runs may have changed. Gives warnings."""
        with files.locked(file):
            baseline = cls.read(file, for_update=True)
            warnings = [*baseline.record(reports), *baseline.forget(deleted)]
            baseline.write()
        return warnings

    def accepted(self, model: str) -> AcceptedFindings:
        accepted = AcceptedFindings()
        for key in self._keys_of(model):
            for entry, paths in self.models[key].items():
                accepted.add(entry, paths)
        return accepted

    def record(self, reports: Iterable[Report]) -> list[str]:
        """Replaces what these runs could have seen, and keeps all else. Gives warnings."""
        warnings = []
        for report in reports:
            if report.error:
                continue
            old = self.accepted(report.path)
            new = AcceptedFindings((entry, old[entry]) for entry in old if not entry.is_rechecked_by(report))
            for finding in report.findings:
                checked = set(checked_releases(report, finding.stage))
                for node in finding.nodes or [None]:
                    for ort in checked.intersection(finding.releases_at(node.path if node else None)):
                        new.add(EntryKey.of(report, finding, node, ort), [node.path] if node else [])
            key = self._key(report.path)
            for earlier in self._keys_of(report.path):
                self.models[earlier] = AcceptedFindings()
            self.models[key] = new
            self._keys.setdefault(_location(self._folder / key), set()).add(key)
            if rules := sorted(
                {entry.rule for entry in Comparison(old, report).unmatched() if not entry.ort}
            ):
                warnings.append(
                    f"{self.file}: dropped entries of {key} ({', '.join(rules)}) that named no release. "
                    "If you also check another --ort or --target, run --update-baseline with that flag too"
                )
        return warnings

    def drop(self, model: str, entries: AcceptedFindings) -> None:
        for key in self._keys_of(model):
            left = ((entry, paths - entries.get(entry, set())) for entry, paths in self.models[key].items())
            self.models[key] = AcceptedFindings((entry, paths) for entry, paths in left if paths)

    def forget(self, deleted: Iterable[str]) -> list[str]:
        """Drops the entries of models that are gone. Gives warnings."""
        keys = sorted({key for model in deleted for key in self._keys_of(model)})
        self.models.update((key, AcceptedFindings()) for key in keys)
        return [f"{self.file}: dropped the entries of {key}, which does not exist" for key in keys]

    def missing_under(self, folders: Iterable[str], found: Iterable[str]) -> list[str]:
        """The models that have entries and no file, as seen from the current folder."""
        # A key spells an accent in one way, and the name of its file may not.
        present = {key for model in found for key in self._keys_of(model)}
        tops = [Path(_location(os.path.realpath(folder))) for folder in folders]
        return [
            files.relative_path(self._folder / key, Path())
            for location, keys in self._keys.items()
            if any(map(Path(location).is_relative_to, tops))
            for key in sorted(keys - present)
            if self.models[key] and not os.path.lexists(self._folder / key)
        ]

    def write(self) -> None:
        models = {model: _entries(accepted) for model, accepted in sorted(self.models.items()) if accepted}
        files.write_text(self.file, json.dumps({"version": VERSION, "models": models}, indent=2) + "\n")

    def _key(self, model: str) -> str:
        return composed(files.relative_path(model, self._folder))

    def _keys_of(self, model: str) -> set[str]:
        locations = {_location(model), _location(self._folder / self._key(model))}
        return {key for location in locations for key in self._keys.get(location, ())}


def _location(path: str | Path) -> str:
    return os.path.normcase(composed(str(files.real_location(path))))


def _entries(accepted: AcceptedFindings) -> list[dict[str, object]]:
    alike: dict[tuple[EntryKey, frozenset[str | None], bool], list[str]] = {}
    for entry, own in accepted.items():
        alike.setdefault((entry._replace(ort=""), frozenset(own), _is_release(entry.ort)), []).append(
            entry.ort
        )
    joined = {
        entry._replace(ort=ort): paths
        for (entry, paths, are_releases), names in alike.items()
        for ort in ([abbreviate(names)] if are_releases else names)
    }
    entries: list[dict[str, object]] = []
    for entry, paths in sorted(joined.items()):
        fields = {name: value for name, value in entry._asdict().items() if value != _OPTIONAL.get(name)}
        if WHOLE_MODEL in paths:
            entries.append({**fields, "nodes": []})
        if nodes := sorted(path for path in paths if path is not None):
            entries.append({**fields, "nodes": nodes})
    return entries


def _parse(document: Any) -> dict[str, AcceptedFindings]:
    match document:
        case {"version": 1, "models": dict(models)}:
            parsed: dict[str, AcceptedFindings] = {}
            for model, entries in models.items():
                accepted = parsed.setdefault(model.replace("\\", "/"), AcceptedFindings())
                for entry in entries if isinstance(entries, list) else [None]:
                    key, paths = _parse_entry(model, entry)
                    for ort in _each_release(key.ort):
                        accepted.add(key._replace(ort=ort), paths)
            return parsed
        case {"version": int(version)} if version > VERSION:
            raise ValueError(f"it has version {version}, which needs a newer dmlcheck")
    raise ValueError("it is not a file that --update-baseline wrote")


def _each_release(text: str) -> list[str]:
    """Text that names a release which we do not know is kept as it is."""
    try:
        return list(map(str, releases_named(text)))
    except UsageError:
        return [text]


def _is_release(text: str) -> bool:
    return text in map(str, releases())


def _parse_entry(model: str, entry: Any) -> tuple[EntryKey, list[str]]:
    fields = {**_OPTIONAL, **entry} if isinstance(entry, dict) else {}
    for name in EntryKey._fields:
        value = fields.get(name)
        if not isinstance(value, str) or value not in _CHOICES.get(name, [value]):
            raise ValueError(f"an entry of '{model}' needs a valid {name}, not {json.dumps(value)}")
    paths = fields.get("nodes")
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise ValueError(f"an entry of '{model}' needs a list of names as its nodes")
    return EntryKey(*(fields[name] for name in EntryKey._fields)), paths


def _added_keys(document: dict[str, Any]) -> set[str]:
    """What someone added to a valid baseline, such as a comment."""
    in_entries = {key for entries in document["models"].values() for entry in entries for key in entry}
    return (document.keys() - {"version", "models"}) | (in_entries - {*EntryKey._fields, "nodes"})
