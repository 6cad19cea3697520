"""Makes text from strangers' files safe to show."""

import re
import shlex
import sys
from collections.abc import Sequence

# CI runners obey `::command::` at the start of a line, and `##[command]` or `##vso[command]` anywhere in it.
_RUNNER_COMMAND = re.compile(r"^(\s*):(?=:)|(#)#(?=(?:vso)?\[)", re.IGNORECASE)


def plain(text: str) -> str:
    """One inert line: whatever a terminal or a CI log would act on is spelt out, as in `\\x1b`."""
    return _RUNNER_COMMAND.sub(_spell_last, printable(text))


def printable(text: str) -> str:
    """Spells out control codes, line breaks, direction overrides and lone surrogates."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def clip(text: str, limit: int = 200) -> str:
    """Drops the middle of a long text, since names differ at either end."""
    if len(text) <= limit:
        return text
    half = (limit - 3) // 2
    return f"{text[:half]}...{text[-half:]}"


def first_few(names: Sequence[str], most: int = 1) -> str:
    """Such as "a, b, and 3 more"."""
    more = len(names) - most
    return ", ".join(map(clip, names[:most])) + (f", and {more:,} more" if more > 0 else "")


def shell_word(text: str) -> str:
    """`text` as one word of a command that can be pasted into this system's shell, and runs nothing else."""
    if sys.platform != "win32":
        return shlex.quote(text)
    if re.fullmatch(r"[\w=:./\\-]+", text):
        return text
    # cmd.exe and PowerShell share double quotes, but no way to disarm these characters inside them.
    return "..." if re.search('["%!$`\u201c-\u201e]', text) else f'"{text}"'


def _spell_last(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}\\x{ord(match[0][-1]):02x}"
