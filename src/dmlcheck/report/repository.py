"""Names files as a CI service does: from the root of the repository, whichever folder is the current one."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dmlcheck.files import real_location, relative_path
from dmlcheck.results import Finding, SourceLine


class _Listing(NamedTuple):
    """The names in a folder, without links."""

    files: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()


class Repository:
    """The repository, as seen for one model."""

    def __init__(self, model: str) -> None:
        here, folder = Path(os.path.realpath(Path.cwd())), real_location(model).parent
        self._root = root_of(here) or (None if folder.is_relative_to(here) else root_of(folder)) or here
        self.model = relative_path(model, self._root)
        # A project may be in a subfolder, where its paths start.
        self._projects = [each for each in (folder, *folder.parents) if self._root in each.parents]
        self._listing = cache(_listing)

    def source_line(self, finding: Finding) -> SourceLine | None:
        """The finding's first line of code, with its path from the root, if it is in the repository."""
        first = next(iter(finding.locations.values()), None)
        file = self._find(first.posix_file) if first else None
        return SourceLine(file, first.line) if first and file else None

    def _find(self, recorded: str) -> str | None:
        """The export may have run in another checkout, so the longest end of the path that fits is taken."""
        parts = [part for part in recorded.split("/") if part not in ("", ".")]
        if ".." in parts:
            return None
        is_absolute = recorded.startswith("/") or recorded[1:2] == ":"
        for start in range(len(parts) if is_absolute else min(len(parts), 1)):
            for project in (*self._projects, self._root):
                # A name such as model.py says too little, unless its folder fits as well.
                is_vague = start == len(parts) - 1 > 0 and parts[-2] != project.name
                if not is_vague and self._contains(project, parts[start:]):
                    return project.relative_to(self._root).joinpath(*parts[start:]).as_posix()
        return None

    def _contains(self, folder: Path, parts: Sequence[str]) -> bool:
        """Compares names with listings: on Windows, even asking about a path can reach another computer."""
        for part in parts[:-1]:
            if part == ".git" or part not in self._listing(folder).folders:
                return False
            folder /= part
        return parts[-1] in self._listing(folder).files


def root_of(folder: Path) -> Path | None:
    """The Git root. In a GitHub job, the outermost one in the workspace, or else the workspace."""
    roots = [each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")]
    if (name := os.environ.get("GITHUB_WORKSPACE")) and folder.is_relative_to(os.path.realpath(name)):
        workspace = Path(os.path.realpath(name))
        return next((root for root in reversed(roots) if root.is_relative_to(workspace)), workspace)
    return roots[0] if roots else None


def _listing(folder: Path) -> _Listing:
    try:
        with os.scandir(folder) as scan:
            entries = [entry for entry in scan if not entry.is_symlink()]
    except OSError:
        return _Listing()
    return _Listing(
        files=frozenset(entry.name for entry in entries if entry.is_file()),
        folders=frozenset(entry.name for entry in entries if entry.is_dir()),
    )
