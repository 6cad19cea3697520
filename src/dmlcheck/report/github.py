"""Workflow commands, which GitHub Actions turns into annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.report.repository import Repository
from dmlcheck.text import plain

MOST_ANNOTATIONS = 10  # Of each severity, in one step. GitHub leaves the later ones in the log.
_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


class _Annotation(NamedTuple):
    """One workflow command."""

    command: str
    file: str
    title: str
    lines: Sequence[str]
    line: int | None = None

    def __str__(self) -> str:
        line = f",line={self.line}" if self.line else ""
        properties = f"file={_property(self.file)},title={_property(self.title)}{line}"
        return f"::{self.command} {properties}::" + "%0A".join(map(_data, self.lines))


def render(gated_reports: Sequence[GatedReport]) -> str:
    """The gate's own errors come first, so that they are among those that GitHub shows."""
    models = [(gated, Repository(gated.report.path)) for gated in gated_reports]
    lines: list[_Annotation | str] = [
        _Annotation("error", repository.model, f"dmlcheck: {problem.kind}", [problem.message])
        for gated, repository in models
        for problem in gated.problems
    ]
    for gated, repository in models:
        lines += _findings(gated, repository)
        if not gated.report.error:
            lines.append(plain(" ".join([wording.headline(gated.report), *wording.coverage(gated)])))
    counts = Counter(line.command for line in lines if isinstance(line, _Annotation))
    return "".join(f"{line}\n" for line in (*lines, *_not_shown(counts)))


def _findings(gated: GatedReport, repository: Repository) -> Iterator[_Annotation]:
    for finding in gated.unwaived:
        command, title = _COMMANDS[finding.severity], wording.title(finding)
        lines = wording.paragraph(finding)
        if code := repository.source_line(finding):
            yield _Annotation(command, code.file, title, [*lines, f"model: {repository.model}"], code.line)
        else:
            yield _Annotation(command, repository.model, title, lines)


def _not_shown(counts: Counter[str]) -> Iterator[str]:
    beyond = {name: counts[name] - MOST_ANNOTATIONS for name in _COMMANDS.values()}
    if listed := ", ".join(wording.count(more, f"more {name}") for name, more in beyond.items() if more > 0):
        yield f"GitHub shows {MOST_ANNOTATIONS} annotations of each severity. Only this log has {listed}."


def _data(text: str) -> str:
    return plain(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
