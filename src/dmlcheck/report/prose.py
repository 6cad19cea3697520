"""Lays out prose for a terminal. All text passes through here, as much of it comes from strangers."""

import re
import shutil
import textwrap

from dmlcheck.text import clip, plain, printable

WIDEST = 100
LONGEST_PARAGRAPH = 2000
COMMAND = re.compile(r"`[^`]{1,60}`")
GLUE = "\0"  # Printable text has none, so it can stand for a space at which no line may break.


def paragraph(text: str, lead: str = "", *, hang: int | None = None) -> str:
    """The text after its lead, such as "1. ", with later lines hanging under it. Commands stay whole."""
    hang = len(lead) if hang is None else hang
    lines = textwrap.wrap(
        COMMAND.sub(lambda command: command[0].replace(" ", GLUE), printable(clip(text, LONGEST_PARAGRAPH))),
        width=max(min(shutil.get_terminal_size((WIDEST + 1, 0)).columns - 1, WIDEST), hang + 20),
        initial_indent=lead,
        subsequent_indent=" " * hang,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(plain(line.replace(GLUE, " ")) for line in lines)


def field(label: str, text: str) -> str:
    return paragraph(text, f"  {label:<9}")
