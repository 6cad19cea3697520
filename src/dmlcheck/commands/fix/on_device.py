"""Runs all stages of `check`, the device stage too, on the models that `fix` makes on its way."""

import tempfile
from pathlib import Path

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix import save
from dmlcheck.commands.fix.search import FormSearch
from dmlcheck.device.tolerances import Tolerances
from dmlcheck.errors import ProviderUnavailable
from dmlcheck.model.graph import Model
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.trace.stage import Progress


class DeviceChecks:
    """Checks each model once. So `fix` can start again, and the device does not meet the same fault again."""

    def __init__(self, checker: Checker, options: Options, progress: Progress) -> None:
        self._checker, self._options, self._progress = checker, options, progress
        self.runner = checker.device(options)
        self.search = FormSearch(self.runner, Tolerances(options.atol, options.rtol, options.seed), progress)
        self._done: dict[tuple[Path, bytes], StageResults] = {}

    def check(self, model: Model, folder: Path) -> StageResults | None:
        """None if the device was lost. An edited model is saved in `folder`, to be run as users will."""
        key = model.path, model.proto.SerializeToString()
        if key not in self._done and not self.runner.lost:
            if not model.runs_from_file:
                path = Path(tempfile.mkdtemp(dir=folder), "model.onnx")
                save.write(model, path)
                model = load(path)
            results = self._checker.run_stages(model, self._options, self._progress)
            if results.device:
                self._done[key] = results
            elif not self.runner.losses:
                raise ProviderUnavailable(results.skip_reason)
            else:
                self.runner.lost = self.runner.lost or results.skip_reason
        return self._done.get(key)
