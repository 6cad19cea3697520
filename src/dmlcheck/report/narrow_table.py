"""Narrower forms of the table of several models, for a terminal. None of them drops a column that differs."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple


class Table(NamedTuple):
    """A heading and a row for each model, and the facts that were taken out because all models share them."""

    rows: Sequence[Sequence[str]]
    alike: Sequence[str] = ()


def ever_narrower(rows: Sequence[Sequence[str]]) -> Iterator[Table]:
    """The whole table; then without the folder that the paths share; then without the columns that agree."""
    yield Table(rows)
    (title, *paths), *columns = zip(*rows, strict=True)
    levels = zip(*(PurePath(path).parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    names = (title, *(str(PurePath(*PurePath(path).parts[shared:])) for path in paths))
    yield Table(list(zip(names, *columns, strict=True)))
    differing = [column for column in columns if len(set(column[1:])) > 1]
    alike = [
        f"{column[0]}: {column[1]}" for column in columns if column not in differing and column[1] != "-"
    ]
    yield Table(list(zip(names, *differing, strict=True)), alike)
