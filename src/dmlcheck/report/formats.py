"""The output formats by name. Each is a module with a `render`, imported only when it is asked for."""

import importlib
from collections.abc import Sequence

from dmlcheck.report import text
from dmlcheck.report.gated import GatedReport

FORMATS = ("text", "json", "sarif", "junit", "github", "markdown", "html")
BY_SUFFIX = {
    ".json": "json",
    ".sarif": "sarif",
    ".xml": "junit",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
}


def render(name: str, gated_reports: Sequence[GatedReport], detail: text.Detail = "normal") -> str:
    if name == "text":
        return text.render(text.lines(gated_reports, detail))
    rendered: str = importlib.import_module(f"dmlcheck.report.{name}").render(gated_reports)
    return rendered
