"""Markdown, for a job summary or a comment on a pull request."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from dmlcheck.report import resources, wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.results import Finding
from dmlcheck.text import clip, plain

MOST_BYTES = 1_000_000  # GitHub drops a step's whole summary above 1 MiB.
MOST_FINDINGS = 50  # Of one model, so that it leaves room for the others.

# What starts markup, a bare link, a mention or an emoji; and a list, at the start of a line.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", re.IGNORECASE
)


def render(gated_reports: Sequence[GatedReport]) -> str:
    """The models that fail the gate come first if there is no room for all."""
    whole = "".join(f"{part}\n" for part in ("## dmlcheck", *_table(gated_reports), *_models(gated_reports)))
    if len(whole.encode()) <= MOST_BYTES:
        return whole
    ranked = sorted(gated_reports, key=lambda gated: (gated.passed, not gated.problems))
    failed = sum(not gated.passed for gated in ranked)
    closing = (
        f"\nThe rest does not fit in a job summary. {wording.count(len(ranked), 'model')} checked; "
        f"{failed or 'none'} failed the gate. The other formats list every finding."
    )
    start = "## dmlcheck\n" + _as_many_as_fit(_table(ranked), MOST_BYTES // 2)
    return f"{start}{_as_many_as_fit(_models(ranked), MOST_BYTES - len(start.encode()))}{closing}\n"


def _as_many_as_fit(parts: Iterable[str], room: int) -> str:
    lines = [f"{part}\n" for part in parts]
    return "".join(lines[: bisect_right(list(accumulate(len(line.encode()) for line in lines)), room)])


def _table(gated_reports: Sequence[GatedReport]) -> list[str]:
    if len(gated_reports) < 2:
        return []
    heading, *rows = ([_text(cell) for cell in row] for row in wording.summary_table(gated_reports))
    lines = [f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)]
    return ["", *lines, "", _text(resources.LEGEND)]


def _models(gated_reports: Sequence[GatedReport]) -> Iterator[str]:
    return (f"\n{block}" for gated in gated_reports for block in _model(gated))


def _model(gated: GatedReport) -> Iterator[str]:
    report = gated.report
    yield f"### {_text(wording.headline(report))}"
    if report.error:
        return
    yield from (f"**Gate:** {_text(problem.message)}" for problem in gated.problems)
    yield "\n".join(
        _command(line) if resources.is_command(line, report) else f"- {_text(line)}"
        for line in wording.coverage(gated)
    )
    findings = gated.unwaived
    for finding in findings[:MOST_FINDINGS]:
        yield from _finding(finding)
    if len(findings) > MOST_FINDINGS:
        yield f"Findings not shown here: {len(findings) - MOST_FINDINGS:,}. The other formats list them all."


def _command(command: str) -> str:
    """An indented block under the item before it, which no character of a name can end."""
    return f"\n      {plain(command)}"


def _finding(finding: Finding) -> Iterator[str]:
    yield f"**{finding.severity}** `{finding.rule}`: {_text(wording.message(finding))}"
    items = [f"at {_text(wording.location(finding.nodes))}", *map(_text, wording.notes(finding))]
    if finding.source:
        items.append(f"source: <{finding.source}>")
    yield "\n".join(f"- {item}" for item in items)


def _text(text: str) -> str:
    return html.escape(_ACTIVE.sub(r"\\\g<0>", plain(clip(text, 1000))), quote=False)
