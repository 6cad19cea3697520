"""What --freeze and --float16 return, and the place where they keep their intermediate models."""

import itertools
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix import save
from dmlcheck.errors import UsageError
from dmlcheck.model.graph import Model
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.runtime.messages import short_error
from dmlcheck.trace.search import Run
from dmlcheck.trace.stage import Progress


@dataclass(frozen=True)
class Conversion:
    """One change of the whole model that the user asked for, with what was measured of it."""

    name: str  # The flag, without its dashes.
    description: str
    notes: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)  # The figures of the notes, as JSON has them.
    changed: bool = True


class Workbench:
    """Saves and checks the models on the way to the result. A large one can only be run from a file."""

    def __init__(self, checker: Checker, options: Options, progress: Progress, folder: Path) -> None:
        self.options, self.progress, self.cpu = options, progress, checker.cpu(options)
        self._checker, self._serials = checker, itertools.count()
        self._folder = Path(tempfile.mkdtemp(dir=folder))

    def saved(self, model: Model) -> Model:
        path = self._folder / f"{next(self._serials)}.onnx"
        save.write(model, path)
        return load(path)

    def discard(self, model: Model) -> None:
        """Frees the disk of a model that `saved` returned."""
        if self.cpu.alive:  # On Windows, a session keeps the files that it has mapped from being deleted.
            self.cpu.worker.call("release", self.options.timeout)
        for path in (model.path, save.data_file(model.path)):
            with suppress(OSError):
                path.unlink()

    def check(self, model: Model, *, trace: bool = True) -> StageResults:
        results = self._checker.run_static(model, self.options)
        return self._checker.run_trace(results, self.options, self.progress) if trace else results


def complete_runs(results: StageResults, need: str, other_way: str = "") -> list[Run]:
    """Those that reached the end. Without one, raises a UsageError that starts with `need`."""
    assert results.trace
    if runs := [run for run in results.trace.runs if not run.trace.stop]:
        return runs
    cause, advice = results.trace.stop_reason, "pass sizes, --value or --inputs that work"
    if stop := next((run.trace.stop for run in results.trace.runs), None):
        cause = f"it stops at {stop.node.path}: {short_error(stop.cause)}"
        if stop.is_unsupported:
            advice = "run `dmlcheck fix` without this flag first, and convert the result"
    raise UsageError(f"{need}, but {cause}; {advice}{other_way}")
