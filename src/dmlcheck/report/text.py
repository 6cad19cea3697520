"""The report that reads like a compiler's. Lines carry styles, which only a terminal uses."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from dmlcheck.report import resources, wording
from dmlcheck.report.brief import Brief, is_healthy
from dmlcheck.report.gated import GatedReport
from dmlcheck.report.narrow_table import ever_narrower
from dmlcheck.results import Finding, Report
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
}
GUTTER = "bold blue"


class Line(NamedTuple):
    """One line of output in two parts, each with a style for rich. It is not escaped yet."""

    lead: str = ""
    rest: str = ""
    lead_style: str = ""
    rest_style: str = ""
    hang: int | None = 0  # The indent of what wraps in a narrow window. None keeps a command in one piece.


def render(lines: Iterable[Line]) -> str:
    """The lines for a file or a pipe: escaped, without colour and not wrapped."""
    return "".join(plain(line.lead + line.rest).rstrip() + "\n" for line in lines)


def block(title: str, text: str, places: Iterable[str], notes: Iterable[str], style: str) -> Iterator[Line]:
    """The layout of a finding, and of anything else that a command says about some nodes."""
    yield Line(title, f": {clip(text, wording.LONGEST_LINE)}", style, "bold", hang=2)
    yield from (Line("  --> ", place, GUTTER, hang=6) for place in places)
    yield from (Line("   = ", clip(note, wording.LONGEST_LINE), GUTTER, hang=5) for note in notes)


def finding_lines(finding: Finding, places: Sequence[str] = ()) -> Iterator[Line]:
    """Without `places`, the finding is shown at its first node."""
    return block(
        f"{finding.severity}[{finding.rule}]",
        wording.message(finding),
        places or [wording.location(finding.nodes)],
        wording.notes(finding),
        STYLES[finding.severity],
    )


def lines(gated_reports: Sequence[GatedReport], detail: Detail, width: int | None = None) -> Iterator[Line]:
    several = len(gated_reports) > 1
    for gated in gated_reports:
        # The command says on stderr why a model is unreadable.
        if not gated.report.error and (detail != "quiet" or gated.needs_attention):
            yield from _model(gated, detail, prefix=f"{gated.report.path}: " if several else "")
            if several:
                yield Line()
    if several and detail != "quiet":
        yield from _summary(gated_reports, width)


def _model(gated: GatedReport, detail: Detail, prefix: str) -> Iterator[Line]:
    report, verbose = gated.report, detail == "verbose"
    if verbose:
        yield from _nodes(report)
    brief = Brief.of(gated) if detail == "normal" else Brief(list(gated.findings), [], [], [])
    for each in brief.in_full:
        if each.blocks or verbose or (each.leaves_unchecked if detail == "quiet" else not each.waiver):
            finding = each.finding
            paths = [node.path for node in finding.nodes] if verbose else [wording.location(finding.nodes)]
            places = [prefix + path for path in paths] if finding.nodes else [report.path]
            yield from finding_lines(finding, places)
            if verbose and finding.source:
                yield Line("   = ", f"source: {finding.source}", GUTTER, hang=5)
            if each.waiver:
                yield Line("   = ", f"this finding is {wording.WAIVERS[each.waiver]}", GUTTER, hang=5)
            yield Line()
    for sentence in brief.fallback_lines(report):
        yield Line("warning[cpu-fallback]", f": {prefix}{sentence}", STYLES["warning"], hang=2)
        yield Line()
    yield Line(wording.headline(report), lead_style=STYLES[report.directml_verdict])
    facts = wording.coverage(gated, with_placement=verbose or not is_healthy(report))
    if verbose:
        facts += [f"Inputs: {inputs}" for inputs in report.inputs]
        facts += [f"{key}: {value}" for key, value in report.environment.items()]
    elif last := [*(f"Inputs: {clip(each, 300)}" for each in report.inputs[:1]), *_left_out(brief, report)]:
        facts += [". ".join(last)] if is_healthy(report) else last
    for fact in facts[:1] if detail == "quiet" else facts:
        yield (
            Line("    ", fact, hang=None) if resources.is_command(fact, report) else Line("  ", fact, hang=4)
        )


def _left_out(brief: Brief, report: Report) -> Iterator[str]:
    parts = []
    if notes := [each.finding.rule for each in brief.need_no_action]:
        parts.append(f"{wording.count(len(notes), 'note')} ({', '.join(dict.fromkeys(notes))})")
    if fallbacks := len(brief.trivial) + len(brief.in_other_releases):
        parts.append(f"{wording.count(fallbacks, 'fallback warning')} in full")
    if report.inputs[1:]:
        parts.append(f"the inputs of {wording.count(len(report.inputs) - 1, 'more run')}")
    if parts:
        yield f"-v also shows {'; '.join(parts)}."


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
    fitting = (form for form in ever_narrower(rows) if not width or _width(form.rows) <= width)
    if table := next(fitting, None):
        heading, *body = _aligned(table.rows)
        yield Line(heading, lead_style="bold")
        for gated, row in zip(gated_reports, body, strict=True):
            yield Line(row, lead_style="" if gated.passed else "red")
        if table.alike:
            yield Line("For all: ", "; ".join(table.alike), "bold", hang=2)
    else:  # Wrapped cells are hard to read, so a narrow window gets a list.
        for gated, (path, *cells) in zip(gated_reports, rows[1:], strict=True):
            facts = [f"{key}: {cell}" for key, cell in zip(rows[0][1:], cells, strict=True) if cell != "-"]
            yield Line(path, lead_style="bold" if gated.passed else "bold red")
            yield Line("  ", "; ".join(facts), hang=2)
    failed = sum(not gated.passed for gated in gated_reports)
    yield Line()
    yield Line(resources.LEGEND)
    yield Line(f"{wording.count(len(gated_reports), 'model')} checked; {failed or 'none'} failed the gate.")


def _width(rows: Sequence[Sequence[str]]) -> int:
    return max(map(_cells, _aligned(rows)))


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(_cells, column)) for column in zip(*rows, strict=True)]
    widths[-1] = 0  # The last column is not padded.
    return [
        "  ".join(cell + " " * (width - _cells(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    ]


def _cells(text: str) -> int:
    """The width on screen: a Chinese, Japanese or Korean character takes two cells."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in text)
