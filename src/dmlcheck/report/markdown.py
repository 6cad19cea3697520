"""Markdown, for a job summary or a comment on a pull request."""

import html
import re
from collections.abc import Iterator, Sequence

from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.results import Finding
from dmlcheck.text import clip, plain

MOST_FINDINGS = 50  # GitHub drops a summary above 1 MiB.

# What starts markup, a bare link, a mention or an emoji; and a list, at the start of a line.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", re.IGNORECASE
)


def render(gated_reports: Sequence[GatedReport]) -> str:
    blocks = ["## dmlcheck"]
    if len(gated_reports) > 1:
        heading, *rows = ([_text(cell) for cell in row] for row in wording.summary_table(gated_reports))
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)))
    blocks += [block for gated in gated_reports for block in _model(gated)]
    return "\n\n".join(blocks) + "\n"


def _model(gated: GatedReport) -> Iterator[str]:
    report = gated.report
    yield f"### {_text(wording.headline(report))}"
    if report.error:
        return
    yield from (f"**Gate:** {_text(problem.message)}" for problem in gated.problems)
    yield "\n".join(f"- {_text(sentence)}" for sentence in wording.coverage(gated))
    findings = gated.unwaived
    for finding in findings[:MOST_FINDINGS]:
        yield from _finding(finding)
    if len(findings) > MOST_FINDINGS:
        yield f"Findings not shown here: {len(findings) - MOST_FINDINGS:,}. The other formats list them all."


def _finding(finding: Finding) -> Iterator[str]:
    yield f"**{finding.severity}** `{finding.rule}`: {_text(wording.message(finding))}"
    items = [f"at {_text(wording.location(finding.nodes))}", *map(_text, wording.notes(finding))]
    if finding.source:
        items.append(f"source: <{finding.source}>")
    yield "\n".join(f"- {item}" for item in items)


def _text(text: str) -> str:
    return html.escape(_ACTIVE.sub(r"\\\g<0>", plain(clip(text, 1000))), quote=False)
