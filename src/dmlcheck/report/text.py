"""The report that reads like a compiler's. Lines carry styles, which only a terminal uses."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport, Ruling
from dmlcheck.results import Report
from dmlcheck.text import clip, plain

Detail = Literal["quiet", "normal", "verbose"]

STYLES = {
    "error": "bold red",
    "warning": "bold yellow",
    "note": "bold cyan",
    "fails": "bold red",
    "at-risk": "bold yellow",
    "no-known-issue": "bold",
    "verified": "bold green",
    "unreadable": "bold red",
}
GUTTER = "bold blue"


class Line(NamedTuple):
    lead: str = ""
    rest: str = ""
    lead_style: str = ""
    rest_style: str = ""
    hang: int = 0  # The indent of what wraps in a narrow window.


def render(gated_reports: Sequence[GatedReport], detail: Detail = "normal") -> str:
    return "".join(plain(line.lead + line.rest).rstrip() + "\n" for line in lines(gated_reports, detail))


def lines(gated_reports: Sequence[GatedReport], detail: Detail, width: int | None = None) -> Iterator[Line]:
    several = len(gated_reports) > 1
    # The command has already said on stderr why a model is unreadable.
    shown = [o for o in gated_reports if not o.report.error and (detail != "quiet" or o.needs_attention)]
    for gated in shown:
        yield from _model(gated, detail, several)
        if several:
            yield Line()
    if several and detail != "quiet":
        yield from _summary(gated_reports, width)


def _model(gated: GatedReport, detail: Detail, several: bool) -> Iterator[Line]:
    report = gated.report
    if detail == "verbose":
        yield from _nodes(report)
    for ruling in gated.rulings:
        is_wanted = {"quiet": ruling.leaves_unchecked, "normal": not ruling.waiver, "verbose": True}[detail]
        if ruling.blocks or is_wanted:
            yield from _finding(report, ruling, f"{report.path}: " if several else "", detail == "verbose")
    stages, *others = wording.coverage(gated)
    yield Line(wording.headline(report), f" {stages}", STYLES[report.directml_verdict])
    if detail != "quiet":
        others += [
            f"Inputs: {clip(inputs, 300) if detail == 'normal' else inputs}" for inputs in report.inputs
        ]
        if detail == "verbose":
            others += [f"{key}: {value}" for key, value in report.environment.items()]
        yield from (Line("  ", sentence, hang=4) for sentence in others)


def _finding(report: Report, ruling: Ruling, model: str, verbose: bool) -> Iterator[Line]:
    finding = ruling.finding
    waiver = f" ({wording.WAIVERS[ruling.waiver]})" if ruling.waiver else ""
    message = clip(wording.message(report, finding), wording.LONGEST_LINE)
    yield Line(
        f"{finding.severity}[{finding.rule}]",
        f": {message}{waiver}",
        STYLES[finding.severity],
        "bold",
        hang=2,
    )
    if not finding.nodes:
        yield Line("  --> ", report.path, GUTTER, hang=6)
    elif verbose:
        yield from (Line("  --> ", model + node.path, GUTTER, hang=6) for node in finding.nodes)
    else:
        yield Line("  --> ", model + wording.location(finding.nodes), GUTTER, hang=6)
    source = [f"source: {finding.source}"] if verbose and finding.source else []
    for note in wording.notes(finding) + source:
        yield Line("   = ", clip(note, wording.LONGEST_LINE), GUTTER, hang=5)
    yield Line()


def _nodes(report: Report) -> Iterator[Line]:
    device = wording.device_title(report)
    rows = [["predicted", *([f"on {device}"] if device else []), "operator", "node"]]
    for node in report.nodes:
        where = f"{node.path}  ({node.reason})" if node.reason else node.path
        rows.append([node.placement, *([node.device] if device else []), clip(node.op, 40), where])
    heading, *body = _aligned(rows)
    yield Line(heading, lead_style="bold")
    yield from (Line(row, hang=4) for row in body)
    yield Line()


def _summary(gated_reports: Sequence[GatedReport], width: int | None) -> Iterator[Line]:
    rows = wording.summary_table(gated_reports)
    heading, *body = _aligned(rows)
    if width is None or all(_cells(row) <= width for row in (heading, *body)):
        yield Line(heading, lead_style="bold")
        for gated, row in zip(gated_reports, body, strict=True):
            yield Line(row, lead_style="" if gated.passed else "red")
    else:  # Wrapped cells are hard to read, so a narrow window gets a list.
        for gated, (path, *cells) in zip(gated_reports, rows[1:], strict=True):
            facts = [f"{key}: {cell}" for key, cell in zip(rows[0][1:], cells, strict=True) if cell != "-"]
            yield Line(path, lead_style="bold" if gated.passed else "bold red")
            yield Line("  ", "; ".join(facts), hang=2)
    failed = sum(not gated.passed for gated in gated_reports)
    yield Line()
    yield Line(f"{wording.count(len(gated_reports), 'model')} checked; {failed or 'none'} failed the gate.")


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(_cells, column)) for column in zip(*rows, strict=True)]
    return [
        "".join(
            cell + " " * (width - _cells(cell) + 2) for cell, width in zip(row[:-1], widths, strict=False)
        )
        + row[-1]
        for row in rows
    ]


def _cells(text: str) -> int:
    """The width on screen: a Chinese, Japanese or Korean character takes two cells."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in text)
