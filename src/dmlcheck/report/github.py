"""Workflow commands, which GitHub Actions turns into annotations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dmlcheck.files import relative_path
from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.text import plain

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(gated_reports: Sequence[GatedReport]) -> str:
    return "".join(f"{line}\n" for gated in gated_reports for line in _lines(gated))


def _lines(gated: GatedReport) -> Iterator[str]:
    report = gated.report
    file = relative_path(report.path, Path())
    for finding in gated.unwaived:
        title = wording.title(finding)
        yield _annotation(_COMMANDS[finding.severity], file, title, wording.paragraph(finding))
    for problem in gated.problems:
        yield _annotation("error", file, f"dmlcheck: {problem.kind}", [problem.message])
    if not report.error:
        yield plain(" ".join([wording.headline(report), *wording.coverage(gated)]))


def _annotation(command: str, file: str, title: str, lines: Sequence[str]) -> str:
    return f"::{command} file={_property(file)},title={_property(title)}::" + "%0A".join(map(_data, lines))


def _data(text: str) -> str:
    return plain(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
