"""Standard output and error, made safe once for every command."""

import errno
import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress

import click

from dmlcheck.report import text
from dmlcheck.text import plain


def tolerate_any_text() -> None:
    """A pipe on Windows is cp1252 or cp949, and a file name may not be Unicode at all."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def print_lines(lines: Iterable[text.Line]) -> None:
    """Prints to stdout. Only a terminal gets colour and wrapping."""
    if is_terminal(sys.stdout):
        from dmlcheck.report import terminal

        terminal.show(lines)
    else:
        print(text.render(lines), end="", flush=True)


def complain(*messages: str) -> None:
    _to_stderr("error", messages)


def warn(*messages: str) -> None:
    _to_stderr("warning", messages)


def _to_stderr(severity: str, messages: Iterable[str]) -> None:
    with suppress(OSError):  # With stderr gone too, the exit code is all that is left.
        for message in dict.fromkeys(messages):
            click.echo(plain(f"{severity}: {message}"), err=True)


def abandon_stdout() -> None:
    """Drops what could not be written, or Python would try again as it exits, and print the failure."""
    with suppress(OSError, ValueError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def is_closed_pipe(error: OSError) -> bool:
    return error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)


def is_terminal(stream: object) -> bool:
    return isinstance(stream, io.IOBase) and stream.isatty()
