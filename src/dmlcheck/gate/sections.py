"""Decides which `[models."GLOB"]` sections of the configuration apply to a model."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from dmlcheck.files import real_location, relative_path
from dmlcheck.gate.discover import ModelFinder
from dmlcheck.gate.patterns import PatternIndex, fold, has_wildcard, path_matches


class Sections:
    """The globs of one configuration file. They match a model by its path as given, and through links."""

    def __init__(self, root: Path, globs: Iterable[str]) -> None:
        self._root, self._globs = root, set(globs)
        self._finder = ModelFinder()
        self._index = PatternIndex(
            (fold("/".join(parts)), (glob, parts, absolute))
            for glob in self._globs
            for parts, absolute in self._readings(glob)
        )

    def matching(self, model: str) -> set[str]:
        if not self._globs:
            return set()
        real = real_location(model)
        paths = {
            (relative_path(model, self._root), False),
            (relative_path(real, self._root), False),
            (Path(model).absolute().as_posix(), True),
            (real.as_posix(), True),
        }
        return {
            glob
            for path, is_absolute in paths
            for glob, parts, absolute in self._index.candidates(fold(path))
            if absolute == is_absolute and path_matches(_split(path), parts)
        }

    def project_models(self, glob: str | None) -> Iterator[str]:
        """The models under the file's folder, checked or not, that `glob` matches. None matches all."""
        yield from self._project.get(glob, ())  # Lazily: the search is slow.

    def unmatched(self, checked: Iterable[str]) -> set[str]:
        """The globs that match no model at all. A commit hook checks only those that changed."""
        unused = self._globs.difference(*map(self.matching, checked))
        return {
            glob
            for glob in unused
            if not (_is_bare(glob) and glob in self._project)
            and not any(self._finder.matching(self._root, glob))
        }

    @cached_property
    def _project(self) -> dict[str | None, list[str]]:
        by_glob: dict[str | None, list[str]] = {}
        for model in self._finder.under(self._root):
            for glob in (None, *self.matching(model)):
                by_glob.setdefault(glob, []).append(model)
        return by_glob

    def _readings(self, glob: str) -> Iterator[tuple[list[str], bool]]:
        """The glob's parts, and whether they are absolute: as written, and with its links followed."""
        parts = _split(glob)
        yield ["**", *parts] if _is_bare(glob) else parts, Path(glob).is_absolute()
        written = Path(glob).parts
        plain = list(takewhile(lambda part: not has_wildcard(part), written))
        if plain and os.path.isdir(folder := self._root.joinpath(*plain)):  # noqa: PTH112 (never raises)
            yield [*_split(Path(os.path.realpath(folder)).as_posix()), *written[len(plain) :]], True
        elif plain == list(written):
            yield _split(real_location(self._root / glob).as_posix()), True


def _is_bare(glob: str) -> bool:
    """A name without a folder matches at any depth, as in .gitignore."""
    return "/" not in glob.rstrip("/")


def _split(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]
