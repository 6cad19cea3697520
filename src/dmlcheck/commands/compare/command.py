"""`dmlcheck compare` as one function, from the models' files to the result."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dmlcheck.analysis.analyze import Analysis, analyze
from dmlcheck.analysis.releases import release
from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.compare.bench import Bench
from dmlcheck.commands.compare.result import Comparison
from dmlcheck.commands.compare.saved_outputs import compare_with_saved
from dmlcheck.commands.compare.two_models import TwoModels
from dmlcheck.device.tolerances import Tolerances
from dmlcheck.errors import UnreadableModel, UsageError
from dmlcheck.model.load import load
from dmlcheck.model.user_inputs import read_user_inputs
from dmlcheck.options import Data, Options
from dmlcheck.trace.stage import Progress


class ModelFile(NamedTuple):
    """A model's file, and what the result calls it."""

    path: str
    label: str


def compare_models(
    files: Sequence[ModelFile], expect: Data | None, options: Options, progress: Progress | None = None
) -> Comparison:
    """Compares each model with the first one, or with `expect` if that is given."""
    if len(files) < 2 and expect is None:
        raise UsageError("there is nothing to compare with; pass a second model, or --expect")
    if options.wanted_adapter == "all":
        raise UsageError("compare runs on one adapter; pass part of its name to --adapter")
    analyses = [
        analyzed(file, Options() if index and expect is None else options) for index, file in enumerate(files)
    ]
    with Checker() as checker:
        device = checker.device(options) if options.names_provider or options.device_id is not None else None
        tolerances = Tolerances(options.atol, options.rtol, options.seed)
        bench, models = Bench(checker.cpu(options), device, tolerances, progress or (lambda *_: None)), []
        for file, analysis in zip(files, analyses, strict=True):
            with _naming(file):
                if expect is not None:
                    models.append(compare_with_saved(file.label, analysis, expect, bench))
                elif analysis is not analyses[0]:
                    models.append(TwoModels(analyses[0], analysis, bench).compare(file.label))
    saved = str(expect) if isinstance(expect, Path) else "the expected outputs"
    return Comparison(files[0].label if expect is None else saved, tuple(models))


def analyzed(file: ModelFile, options: Options) -> Analysis:
    with _naming(file):
        model = load(file.path)
        user_inputs = read_user_inputs(model, options.dims, options.shapes, options.values, options.inputs)
        return analyze(model, release(), "gpu", user_inputs)


@contextmanager
def _naming(file: ModelFile) -> Iterator[None]:
    try:
        yield
    except (UnreadableModel, UsageError) as error:
        raise type(error)(f"{file.label}: {error}") from None
