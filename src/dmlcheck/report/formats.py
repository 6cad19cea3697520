"""The output formats by name. Each is a module with a `render`, imported only when it is asked for."""

import importlib
from collections.abc import Sequence
from pathlib import Path

from dmlcheck.report import text
from dmlcheck.report.gated import GatedReport

FORMATS = ("text", "json", "sarif", "junit", "github", "markdown", "html")
_BY_SUFFIX = {
    ".json": "json",
    ".sarif": "sarif",
    ".xml": "junit",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
}


def format_of(file: Path | None) -> str:
    return _BY_SUFFIX.get(file.suffix.lower(), "text") if file else "text"


def render(name: str, gated_reports: Sequence[GatedReport], detail: text.Detail = "normal") -> str:
    if name == "text":
        return text.render(text.lines(gated_reports, detail))
    rendered: str = importlib.import_module(f"dmlcheck.report.{name}").render(gated_reports)
    return rendered
