"""Turns files, folders and globs into a list of models. cmd.exe and PowerShell expand nothing."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dmlcheck.files import MODEL_SUFFIXES, relative_path

_NOT_THE_USERS = ("node_modules", "site-packages", "__MACOSX")


def find_models(arguments: Iterable[str]) -> dict[str, str | None]:
    """Each model once, in the order given. An argument that leads to none is kept, with the reason."""
    found: dict[str, tuple[str, str | None]] = {}
    for argument in arguments:
        paths, reason = _expand(argument)
        for path in paths or [argument]:
            identity = os.path.normcase(relative_path(path, Path()))
            found.setdefault(identity, (path, None if paths else reason))
    return dict(found.values())


def models_under(folder: str) -> Iterator[str]:
    """Leaves out hidden folders and installed packages: onnx alone ships thousands of models."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_THE_USERS)
        for name in sorted(names):
            if name[0] != "." and _is_model(name):
                yield str(Path(parent, name))


def _expand(argument: str) -> tuple[list[str], str | None]:
    if os.path.isdir(argument):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return list(models_under(argument)), "this folder holds no .onnx or .onnxtxt file"
    if os.path.lexists(argument) or not any(char in argument for char in "*?["):
        return [argument], None
    paths: list[str] = []
    for match in sorted(glob.glob(argument, recursive=True)):  # noqa: PTH207 (it may be absolute)
        if any(part in _NOT_THE_USERS and part not in argument for part in Path(match).parts):
            continue
        if Path(match).is_dir():
            paths += models_under(match)
        elif _is_model(match) or "*" not in Path(argument).name.rpartition(".")[2]:
            paths.append(match)  # `models/*` does not mean the README, but `*.bin` means what it says.
    return paths, "no model matches this pattern"


def _is_model(name: str) -> bool:
    return name.lower().endswith(MODEL_SUFFIXES)
