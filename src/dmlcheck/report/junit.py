"""JUnit XML: a suite for each model, and a case for each stage and each finding.

A stage that did not run to its end is a skipped case, so that a green page does not claim too much.
"""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dmlcheck.report import wording
from dmlcheck.report.gated import GatedReport
from dmlcheck.text import plain

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def render(gated_reports: Sequence[GatedReport]) -> str:
    root = Element("testsuites", name="dmlcheck")
    root.extend([_suite(gated) for gated in gated_reports])
    for element in (root, *root):
        element.attrib.update({key: str(len(element.findall(f".//{tag}"))) for key, tag in _COUNTS.items()})
    indent(root)
    # ASCII, with character references, is valid UTF-8 whatever the code page of the pipe.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _suite(gated: GatedReport) -> Element:
    report = gated.report
    suite = Element("testsuite", name=plain(report.path))

    def case(name: str, state: str | None = None, message: str = "", body: Iterable[str] = ()) -> None:
        element = SubElement(suite, "testcase", classname=plain(report.path), name=plain(name))
        if state:  # GitLab shows only the content, and Azure Pipelines the message.
            SubElement(element, state, message=plain(message)).text = _lines(body) or plain(message)
        elif text := _lines(body):
            SubElement(element, "system-out").text = text

    for problem in gated.problems:
        case(problem.kind, "failure" if problem.kind == "max-cpu-nodes" else "error", problem.message)
    if report.error:
        return suite
    for stage, state in report.stages.items():
        where = f" on {wording.device_title(report)}" if stage == "device" and report.provider else ""
        why = ": ".join(filter(None, [state, report.stage_reasons.get(stage)]))
        case(f"{stage} stage ran{where}", None if state == "done" else "skipped", why)
    for finding, waiver, blocks in gated.findings:
        name = f"{wording.title(finding)} at {wording.location(finding.nodes)}"
        body = wording.paragraph(finding)
        if waiver:
            case(name, "skipped", wording.WAIVERS[waiver], body)
        else:
            case(name, "failure" if blocks else None, body[0], body)
    SubElement(suite, "system-out").text = _lines([wording.headline(report), *wording.coverage(gated)])
    return suite


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(map(plain, lines))  # `plain` also spells out every character that XML forbids.
