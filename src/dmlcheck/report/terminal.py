"""Prints lines in colour, wrapped to the window. Imported only for a terminal: rich is slow to load."""

import os
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from dmlcheck.report.text import Line
from dmlcheck.text import plain


def open_console(*, stderr: bool = False) -> Console:
    # Left to itself, rich answers NO_COLOR by dropping the colours and keeping the bold.
    return Console(stderr=stderr, color_system=None if os.environ.get("NO_COLOR") else "auto")


def show(lines: Iterable[Line]) -> None:
    console = open_console()
    with console:  # One write, not one for each line.
        for line in lines:
            styled = Text.assemble((plain(line.lead), line.lead_style), (plain(line.rest), line.rest_style))
            for row in _wrapped(console, styled, line.hang):
                row.rstrip()
                console.print(row, soft_wrap=True)


def _wrapped(console: Console, line: Text, hang: int | None) -> list[Text]:
    if hang is None or line.cell_len <= console.width:
        return [line]
    # The gutter stays out of the wrapping, or a long name would leave it alone on its row.
    first, *others = line[hang:].wrap(console, max(console.width - hang, 1), overflow="fold")
    return [line[:hang] + first, *(Text(" " * hang) + row for row in others)]
