"""Turns files, folders and globs into a list of models. cmd.exe and PowerShell expand nothing.

The standard `glob` and `os.walk` do not fit: they pass over a folder that they cannot read without a
word, follow the system's letter case, and either skip links or follow them in circles.
"""

import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dmlcheck.files import MODEL_SUFFIXES, real_location
from dmlcheck.gate.patterns import has_wildcard, name_matches
from dmlcheck.gate.weights_files import WeightsFiles

_NOT_THE_USERS = ("node_modules", "site-packages", "__MACOSX")
_WEIGHTS_NAME = re.compile(r"\.onnx[._]data(_\d+)?$", re.IGNORECASE)
_UNUSED = "no model in the folder of this weights file, or above it, uses it"


class ModelFinder:
    """One search for models, which remembers where it could not look."""

    def __init__(self, *, skip_other_files: bool = False) -> None:
        self._skip_other_files = skip_other_files  # Those that are neither models nor weights of one.
        self._weights = WeightsFiles(self._models_in)
        self.unreadable: dict[str, str] = {}  # The reason, by folder.
        self.warnings: list[str] = []
        self._listings: dict[Path, list[os.DirEntry[str]]] = {}

    def find(self, arguments: Iterable[str]) -> dict[str, str | None]:
        """Each model once, in the order given. What leads to none is kept, with the reason."""
        found: dict[str, tuple[str, str | None]] = {}
        for argument in arguments:
            for file, why in self._expand(argument).items():
                for path, reason in ({file: why} if why else self._meant_by(file)).items():
                    found.setdefault(os.path.normcase(real_location(path)), (path, reason))
        return dict(found.values())

    def under(self, folder: Path) -> Iterator[str]:
        for parent in self._folders(folder):
            yield from map(str, self._models_in(parent))

    def matching(self, folder: Path, pattern: str) -> Iterator[str]:
        """The models that `pattern` names, when it is read in `folder`."""
        # `models/*` does not mean the README, but `*.bin` means what it says.
        names_suffix = "*" not in Path(pattern).name.rpartition(".")[2]
        parts = Path(pattern).parts
        for match in self._glob(folder, parts):
            if self._leads_to_folder(match):
                yield from self.under(match)
            elif (names_suffix or _is_model(match.name)) and not pattern.endswith(("/", os.sep)):
                yield str(match)

    def _models_in(self, folder: Path) -> Iterator[Path]:
        for entry in self._entries(folder):
            if _is_model(entry.name) and _is_visible(entry.name) and not _is_folder(entry):
                yield folder / entry.name

    def _meant_by(self, file: str) -> dict[str, str | None]:
        """A weights file stands for the models that use it. Any other file may be a model."""
        if _is_model(file):
            return {file: None}
        exists = os.path.lexists(file)
        if exists and (models := list(self._weights.users_of(Path(file)))):
            return dict.fromkeys(models)
        if self._skip_other_files:
            return {}
        return {file: _UNUSED if exists and _WEIGHTS_NAME.search(file) else None}

    def _expand(self, argument: str) -> dict[str, str | None]:
        self.unreadable = {}
        if not os.path.lexists(argument):
            argument = os.path.expanduser(argument)  # noqa: PTH111 (Path raises on an unknown user)
        if _is_folder(argument):
            models, reason = self.under(Path(argument)), "this folder contains no .onnx or .onnxtxt file"
        elif has_wildcard(argument) and not os.path.lexists(argument):
            models, reason = self.matching(Path(), argument), "no model matches this pattern"
        else:
            return {argument: None}
        found: dict[str, str | None] = dict.fromkeys(models)
        return found | self.unreadable or {argument: reason}

    def _glob(self, start: Path, parts: Sequence[str]) -> Iterator[Path]:
        if not parts:
            yield start
            return
        if not self._leads_to_folder(start):
            return
        part, rest = parts[0], parts[1:]
        matches: Iterable[Path]
        if part == "**":
            matches = self._folders(start) if rest else [start]
        elif os.path.lexists(start / part):
            matches = [start / part]
        else:
            matches = [
                start / entry.name
                for entry in self._entries(start)
                if name_matches(entry.name, part) and (_is_visible(entry.name) or part[0] == ".")
            ]
        for match in matches:
            yield from self._glob(match, rest)

    def _folders(self, top: Path) -> Iterator[Path]:
        """`top` and every folder under it, once. Links come last, so that a folder keeps its own name."""
        real_top, seen, pending = Path(os.path.realpath(top)), set[Path](), deque([top])
        while pending:
            folder = pending.popleft()
            real = Path(os.path.realpath(folder))
            if real in seen:
                continue
            if real in real_top.parents:
                self.warnings.append(f"{folder} was skipped: it is a link to a folder that contains {top}")
                continue
            seen.add(real)
            yield folder
            subfolders = []
            for entry in self._entries(folder):
                if not _is_visible(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    subfolders.append(folder / entry.name)
                elif entry.is_symlink() and self._leads_to_folder(folder / entry.name):
                    pending.append(folder / entry.name)
            pending.extendleft(reversed(subfolders))

    def _leads_to_folder(self, path: Path) -> bool:
        """Remembers a path that may stand for a folder, and cannot be followed."""
        try:
            return stat.S_ISDIR(path.stat().st_mode)
        except OSError as error:
            if _is_model(path.name):
                pass  # A model gets an error of its own.
            elif isinstance(error, PermissionError):
                self.unreadable[str(path)] = f"cannot read this path: {error.strerror}"
            else:
                self.warnings.append(f"{path} was skipped: it is a link to something that does not exist")
            return False

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        if folder not in self._listings:
            try:
                with os.scandir(folder) as entries:
                    self._listings[folder] = sorted(entries, key=lambda entry: entry.name)
            except OSError as error:
                self.unreadable[str(folder)] = f"cannot read this folder: {error.strerror}"
        return self._listings.get(folder, [])


def _is_model(name: str) -> bool:
    return name.lower().endswith(MODEL_SUFFIXES)


def _is_visible(name: str) -> bool:
    """Not hidden, and not a folder of installed packages: onnx alone ships thousands of models."""
    return name[0] != "." and name not in _NOT_THE_USERS


def _is_folder(path: str | os.PathLike[str]) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
