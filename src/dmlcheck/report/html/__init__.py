"""One self-contained page. The words are written here; `page.js` draws the nodes from embedded data."""

import base64
import hashlib
import html
from collections.abc import Iterable, Sequence
from importlib.resources import files

from dmlcheck._version import __version__
from dmlcheck.report import resources, wording
from dmlcheck.report.brief import Brief
from dmlcheck.report.gated import GatedReport, Waiver
from dmlcheck.report.html.payload import embed
from dmlcheck.results import Finding
from dmlcheck.text import plain

SCRIPTS = ("dom.js", "drawing.js", "map.js", "plot.js", "profile.js", "table.js", "page.js")
_PROFILE = """<section class="card profile">
<h2>Time and memory <small>estimates from the CPU, each node alone; not DirectML's timings</small></h2>
</section>"""


def render(gated_reports: Sequence[GatedReport]) -> str:
    style, script = _asset("page.css"), "\n".join(map(_asset, SCRIPTS))
    # Were a name ever to escape its quoting, the browser would still neither run it nor fetch anything.
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    several = len(gated_reports) > 1
    subject = (
        gated_reports[0].report.path
        if len(gated_reports) == 1
        else wording.count(len(gated_reports), "model")
    )
    page = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>dmlcheck: {_text(subject)}</title>
<style>{style}</style>
</head>
<body>
{_summary(gated_reports) if several else ""}
{"".join(_model(number, gated) for number, gated in enumerate(gated_reports))}
<footer>dmlcheck {__version__}</footer>
<script>{script}</script>
</body>
</html>
"""
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _summary(gated_reports: Sequence[GatedReport]) -> str:
    heading, *rows = wording.summary_table(gated_reports)
    body = "".join(
        f'<tr><td><a href="#model-{number}">{_text(path)}</a></td>'
        f'<td><span class="badge {gated.report.directml_verdict}">{verdict}</span></td>'
        f"{_each('td', cells)}</tr>"
        for number, (gated, (path, verdict, *cells)) in enumerate(zip(gated_reports, rows, strict=True))
    )
    legend = f'<p class="caption wraps">{_text(resources.LEGEND)}</p>'
    return f'<nav class="card scroll"><table><tr>{_each("th", heading)}</tr>{body}</table>{legend}</nav>'


def _model(number: int, gated: GatedReport) -> str:
    report = gated.report
    problems = [problem.message for problem in gated.problems if problem.kind != "unreadable"]
    facts = "".join(
        _each("pre" if resources.is_command(line, report) else "p", [line])
        for line in wording.coverage(gated)
    )
    return f"""
<article id="model-{number}">
<header class="card {report.directml_verdict}">
<h1><span class="name">{_text(report.path)}</span> {_text(wording.verdict(report))}</h1>
<div class="problems">{_each("p", problems)}</div>
{facts}
</header>
{"" if report.error else _sections(gated)}
</article>"""


def _sections(gated: GatedReport) -> str:
    report = gated.report
    opened = {id(each) for each in Brief.of(gated).in_full if not each.waiver}
    findings = "".join(_finding(each.finding, each.waiver, id(each) in opened) for each in gated.findings)
    has_profile = report.cpu_seconds or any(node.alive_bytes for node in report.nodes)
    facts = [f"Inputs: {inputs}" for inputs in report.inputs]
    facts += [f"{key}: {value}" for key, value in report.environment.items()]
    plot = f"""<section class="card plot">
<h2>Difference from the CPU <small>measured on {wording.device_title(report)}, each node alone</small></h2>
</section>"""
    return f"""<noscript><p class="card">The map, the drawings and the table need JavaScript.</p></noscript>
<section class="card map">
<h2>Placement <small>predicted for DirectML; one square for each node, in execution order</small></h2>
</section>
{_PROFILE if has_profile else ""}
{findings}
{plot if report.provider else ""}
<section class="card nodes"><h2>Nodes</h2></section>
{f'<section class="card facts"><h2>This run</h2>{_each("p", facts)}</section>' if facts else ""}
<script type="application/json">{embed(gated)}</script>"""


def _finding(finding: Finding, waiver: Waiver | None, is_open: bool) -> str:
    evidence: str = finding.evidence
    if finding.source and finding.source.startswith("https://"):
        evidence = f'<a href="{_text(finding.source)}">{evidence}</a>'
    tags = [f"effect: {finding.effect}", f"stage: {finding.stage}", f"evidence: {evidence}"]
    if waiver:
        tags.append(wording.WAIVERS[waiver])
    return f"""<details class="card finding {finding.severity}"{" open" if is_open else ""}>
<summary><span class="badge {finding.severity}">{finding.severity}</span>
<strong>{_text(wording.message(finding))}</strong>
<small><code>{_text(finding.rule)}</code> &middot; {" &middot; ".join(tags)}</small></summary>
<div class="culprits"></div>
<ul>{_each("li", wording.details(finding))}</ul>
{f'<p class="help">{_text(finding.help)}</p>' if finding.help else ""}
</details>
"""


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{_text(text)}</{tag}>" for text in texts)


def _text(text: str) -> str:
    return html.escape(plain(text))


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="ascii")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
