"""Sends the report where it was asked for: to stdout, to files, or both."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from dmlcheck import files
from dmlcheck.cli import streams
from dmlcheck.errors import UsageError
from dmlcheck.report import formats, text
from dmlcheck.report.gated import GatedReport
from dmlcheck.report.recognize import is_report
from dmlcheck.report.text import Detail

_STDOUT = (Path("-"), Path("/dev/stdout"))


class Output(NamedTuple):
    """One report to write."""

    format: str
    file: Path | None  # None is stdout.


def choose(format_name: str | None, file: Path | None, also: Sequence[Output]) -> list[Output]:
    if any(output.file in _STDOUT for output in also):
        raise UsageError("--also needs a file; use --format to choose what goes to stdout")
    file = None if file in _STDOUT else file
    by_suffix = formats.BY_SUFFIX.get(file.suffix.lower()) if file else None
    return [*also, Output(format_name or by_suffix or "text", file)]


def check_destinations(outputs: Iterable[Output], keep: Iterable[Path]) -> None:
    taken = list(keep)
    for _, file in outputs:
        if file:
            _check_destination(file, taken)
            taken.append(file)


def deliver(outputs: Iterable[Output], gated_reports: Sequence[GatedReport], detail: Detail) -> bool:
    """Whether all were written. One that fails does not cost the others: a device run is slow to repeat."""
    written = True
    for output in outputs:
        try:
            if output.file:
                _check_destination(output.file)  # Again: a check can take minutes.
                files.write_text(output.file, formats.render(output.format, gated_reports, detail))
            else:
                _print(output.format, gated_reports, detail)
        except UsageError as error:
            streams.complain(str(error))
            written = False
    return written


def _check_destination(file: Path, keep: Iterable[Path] = ()) -> None:
    files.check_text_destination(file, keep)
    files.check_replaceable(file, "a dmlcheck report", is_report)


def _print(format_name: str, gated_reports: Sequence[GatedReport], detail: Detail) -> None:
    try:
        if format_name == "text" and streams.is_terminal(sys.stdout):
            streams.print_lines(text.lines(gated_reports, detail, shutil.get_terminal_size().columns))
        else:
            print(formats.render(format_name, gated_reports, detail), end="", flush=True)
    except OSError as error:
        streams.abandon_stdout()
        # A reader that has seen enough, such as `head`, does not change what the gate decided.
        if not streams.is_closed_pipe(error):
            raise UsageError(f"cannot write the report: {error.strerror}") from None
