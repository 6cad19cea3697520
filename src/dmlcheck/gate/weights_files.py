"""Finds the models that keep their weights in a given file. Only a model says which files those are."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from dmlcheck.errors import UnreadableModel
from dmlcheck.files import real_location
from dmlcheck.gate.patterns import composed


class WeightsFiles:
    """Reads the models of a folder once, however many weights files are named."""

    def __init__(self, models_in: Callable[[Path], Iterable[Path]]) -> None:
        self._models_in = models_in
        self._files_of = cache(_files_of)

    def users_of(self, weights: Path) -> Iterator[str]:
        """A model's weights are in its folder or below it, so the search goes up from the file."""
        wanted = _location(weights)
        for folder in _folders_above(weights):
            for model in self._models_in(folder):
                used = self._files_of(model)
                # What is wrong with model.onnx is also the answer for model.onnx.data.
                if wanted.startswith(_location(model)) if used is None else wanted in used:
                    yield str(model)


def _folders_above(file: Path) -> Iterator[Path]:
    """Up to the root of the repository. They are relative if `file` is."""
    real = real_location(file)
    for steps, folder in enumerate(real.parents):
        spelt = Path(os.path.normpath(file.parent.joinpath(*[os.pardir] * steps)))
        yield spelt if Path(os.path.realpath(spelt)) == folder else folder
        if os.path.lexists(folder / ".git"):
            return


def _files_of(model: Path) -> set[str] | None:
    """None if the model cannot be read."""
    from dmlcheck.model.load import external_locations  # Late: it imports onnx.

    try:
        return {_location(model.parent / location) for location in external_locations(model)}
    except UnreadableModel:
        return None


def _location(path: Path) -> str:
    return os.path.normcase(composed(str(real_location(path))))
