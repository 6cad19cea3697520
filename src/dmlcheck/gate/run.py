"""One run of the gate: finds the models, has each one checked, and decides which of them pass."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dmlcheck.errors import UnreadableModel, UsageError, describe_bug
from dmlcheck.gate.baseline import Baseline
from dmlcheck.gate.config import Config
from dmlcheck.gate.discover import ModelFinder
from dmlcheck.options import Options
from dmlcheck.report.gated import GatedReport
from dmlcheck.results import Report

Check = Callable[[str, Options], Report]


class Gate:
    """The models that the arguments name, with their settings. Bad usage is refused before any check."""

    def __init__(
        self,
        arguments: Iterable[str],
        flags: Mapping[str, Any],
        config: Config,
        *,
        skip_other_files: bool = False,
    ) -> None:
        finder = ModelFinder(skip_other_files=skip_other_files)
        self._why_missing = finder.find(arguments)
        self._settings = config.settings_for(list(self._why_missing), flags)
        self.models = list(map(Path, self._settings))
        self.missing = [path for path, why in self._why_missing.items() if not (why or os.path.lexists(path))]
        self.warnings = [*finder.warnings, *config.unused_sections(self._settings)]

    def run(self, check: Check, baseline: Baseline | None, *, prunes: bool = False) -> list[GatedReport]:
        gone = set[str]()
        if baseline and (baseline.for_update or prunes):  # Naming a model that is gone drops its entries.
            gone = set(filter(baseline.accepted, self.missing))
        reports = list(self._reports(check, skip=gone))
        if baseline and baseline.for_update:
            baseline.record(reports)
        accepted = baseline.accepted if baseline else lambda _: None
        return [self._settings[each.path].policy.apply(each, accepted(each.path)) for each in reports]

    def _reports(self, check: Check, skip: Container[str]) -> Iterator[Report]:
        """Whatever goes wrong with one model, the others are still checked."""
        misuses = []
        for path, settings in self._settings.items():
            if path in skip:
                continue
            try:
                reason = self._why_missing[path]
                yield Report.unreadable(path, reason) if reason else check(path, settings.options)
            except UnreadableModel as error:
                yield Report.unreadable(path, str(error))
            except UsageError as error:  # Such as --inputs that fit only some of the models.
                misuses.append(error)
                yield Report.unreadable(path, str(error))
            except Exception as error:
                yield Report.unreadable(path, describe_bug(error))
        if misuses and len(misuses) == len(self._settings):
            raise misuses[0]  # The fault is in the command, not in any model.
