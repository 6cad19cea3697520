"""Workflow commands, which GitHub Actions turns into annotations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dmlcheck.files import relative_path
from dmlcheck.report import wording
from dmlcheck.report.gated import Outcome
from dmlcheck.text import plain

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(outcomes: Sequence[Outcome]) -> str:
    return "".join(f"{line}\n" for outcome in outcomes for line in _lines(outcome))


def _lines(outcome: Outcome) -> Iterator[str]:
    report = outcome.report
    file = relative_path(report.path, Path())
    for finding in outcome.unwaived:
        title = wording.title(report, finding)
        yield _annotation(_COMMANDS[finding.severity], file, title, wording.paragraph(report, finding))
    for problem in outcome.problems:
        yield _annotation("error", file, f"dmlcheck: {problem.kind}", [problem.message])
    if not report.error:
        yield plain(" ".join([wording.headline(report), *wording.coverage(outcome)]))


def _annotation(command: str, file: str, title: str, lines: Sequence[str]) -> str:
    message = "%0A".join(map(_data, lines))
    return f"::{command} file={_property(file)},title={_property(title)}::{message}"


def _data(text: str) -> str:
    return plain(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
