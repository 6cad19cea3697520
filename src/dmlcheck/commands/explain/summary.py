"""The text that `dmlcheck explain` prints for a log, an error code or a symptom."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dmlcheck.analysis.releases import abbreviate
from dmlcheck.commands.explain import knowledge
from dmlcheck.commands.explain.explanation import MOST_ERRORS, Diagnosis, Explanation
from dmlcheck.commands.explain.logged_error import LoggedError, LoggedNode
from dmlcheck.commands.explain.origin import Origin, in_words
from dmlcheck.commands.explain.parse import Log
from dmlcheck.report import wording
from dmlcheck.report.text import Line, finding_lines
from dmlcheck.results import Finding
from dmlcheck.text import clip

if TYPE_CHECKING:
    from dmlcheck.commands.explain.with_model import CheckedModel, FailingNode

MOST_NODES = 5
STAGES = {
    "install": "loading the runtime",
    "device": "creating the device",
    "load": "loading the model",
    "session": "creating the session",
    "bind": "binding the inputs",
    "run": "running the model",
}
MATCHES = {
    "name": "The node in {path}:",
    "renaming": "The runtime renamed the node. In {path} it comes from:",
    "operator": "The log does not give the whole name of the node. In {path} it can be:",
}

Paragraph = Iterable[Line]


def lines(explanation: Explanation) -> list[Line]:
    return [line for paragraph in _paragraphs(explanation) for line in (Line(), *paragraph)][1:]


def _paragraphs(explanation: Explanation) -> Iterator[Paragraph]:
    log = explanation.log
    if log and not any(error.concerns_directml for error in log.errors):
        yield from map(_text, ["no DirectML error found", *_other_errors(log)])
        yield from map(_no_error, explanation.diagnoses)
    else:
        yield from _errors(explanation)
    if log and log.skips_repeats:
        yield _text(
            "The log is large, and only the first repeats of each message were read. "
            "Another error can be among the rest. A log of up to 1 MB is read whole."
        )


def _no_error(diagnosis: Diagnosis) -> Iterator[Line]:
    """A warning, or a message that any program can print."""
    advice = diagnosis.advice
    if diagnosis.error.known_messages[0].harmless:
        yield Line(f"a harmless warning: {advice.title}", lead_style="bold")
        yield Line(f"Nothing failed. {advice.meaning}")
    else:
        yield Line(
            f"The text does not mention ONNX or DirectML. If it came from one of them, {advice.title}."
        )
        yield Line(advice.meaning)
    yield from _steps(diagnosis)


def _errors(explanation: Explanation) -> Iterator[Paragraph]:
    diagnoses, log, model = explanation.diagnoses, explanation.log, explanation.model
    if (total := len(diagnoses) + explanation.omitted) > 1:
        yield _text(f"The log has {total} different errors. The first may have caused the others.")
    for diagnosis in diagnoses:
        advice = diagnosis.advice
        yield [
            Line(advice.title, lead_style="bold"),
            *(_facts(diagnosis, log, explanation.ort) if log else ()),
        ]
        certainty = [*_hanging("Certain: ", advice.meaning, "bold")]
        if advice.is_guess:
            guess = "The cause is not known for sure. The steps start with the most likely one."
            certainty += _hanging("A guess: ", guess, "bold")
        yield certainty
        if model and diagnosis.failing_node:
            yield from _failing_node(diagnosis.error.nodes[-1], diagnosis.failing_node, model)
        yield [Line("Try, in order:"), *_steps(diagnosis)]
    if explanation.omitted:
        yield _text(f"Only the first {MOST_ERRORS} errors are shown.")
    if log and (remarks := _text(*_remarks(log))):
        yield remarks
    if model and not any(diagnosis.failing_node for diagnosis in diagnoses):
        if log:
            before_model = all(diagnosis.error.before_model for diagnosis in diagnoses)
            yield _text("The model did not cause this error." if before_model else "The log names no node.")
        yield from _whole_model(model)


def _steps(diagnosis: Diagnosis) -> Iterator[Line]:
    for number, step in enumerate(diagnosis.advice.steps, 1):
        yield from _hanging(f"  {number}. ", step.text)


def _hanging(lead: str, text: str, style: str = "") -> Iterator[Line]:
    for number, line in enumerate(text.splitlines()):
        yield Line(" " * len(lead) if number else lead, line, style, hang=len(lead))


def _remarks(log: Log) -> Iterator[str]:
    if log.fell_back_to_cpu:
        yield "onnxruntime then fell back to the CPU. The program ran, but not on the GPU."
    yield from (f"The log also has a harmless warning: {warning.title}." for warning in log.warnings)
    names = (node.name for error in log.errors for node in error.nodes)
    if log.mixes_encodings and not all(name.isascii() and name.isprintable() for name in names):
        yield "The log mixes UTF-16 with 8-bit text, so letters outside ASCII may be wrong in a node's name."


def _facts(diagnosis: Diagnosis, log: Log, ort: str | None) -> Iterator[Line]:
    error, origin = diagnosis.error, diagnosis.origin
    if error.removal_reason and error.code and error.code != error.removal_reason:
        yield _field("code", f"{knowledge.look_up(error.code).title}, caused by the code above")
    yield from (_field("site", site) for site in _sites(error, origin))
    yield _field("stage", _stage(error, with_activity=not origin.sites))
    if error.nodes:
        yield _field("node", ", inside ".join(map(str, reversed(error.nodes))))
    if ort or log.release:
        yield _field("release", f"{ort or log.release}, from {'--ort' if ort else 'the log'}")
    elif origin.releases and set(origin.releases) != {each for r in origin.readings for each in r.fits}:
        yield _field("release", f"the lines in the log fit {in_words(origin.releases)}")
    if program := log.program_of(error).name:
        yield _field("program", program)
    if log.adapter:
        yield _field("adapter", log.adapter)
    yield from (_field("message", detail) for detail in (*error.debug_layer, *error.details))
    if error.message and not (error.code or error.known_messages):
        yield _field("message", error.message)


def _sites(error: LoggedError, origin: Origin) -> Iterator[str]:
    if not error.source or error.source.line is None:
        return
    place = f"{error.source.file}({error.source.line})"
    for number, reading in enumerate(origin.readings):
        lead = "or" if number else f"{place}:"
        yield f"{lead} {reading.title}, which fits onnxruntime {in_words(reading.fits)}"
    if others := origin.in_other_releases:
        elsewhere = "; or ".join(f"{each.title} in {in_words(each.fits)}" for each in others)
        yield f"{place} matches nothing in {origin.releases[0]}, so check the release. It is {elsewhere}"
    elif not origin.readings:
        yield f"{place} matches nothing that dmlcheck knows. It is from another release or a private build"


def _stage(error: LoggedError, *, with_activity: bool = True) -> str:
    stage = "device" if error.before_model and error.stage != "install" else error.stage
    file = error.files[0] if error.files else ""
    activity = "setting up one operator" if file.lower().startswith("dmloperator") else ""
    if known := knowledge.sites("files").get(file):
        activity = known.activity
    words = [STAGES.get(stage or ""), activity if with_activity or not stage else ""]
    return ": ".join(filter(None, words)) or "not in the log"


def _other_errors(log: Log) -> Iterator[str]:
    for error in log.errors[:MOST_ERRORS]:
        what = error.node or _stage(error).capitalize()
        if error.other_provider:
            yield f"{what} failed, but in the {error.other_provider} provider, not in DirectML."
        else:
            yield f"{what} failed, but nothing in the message points at DirectML. {error.message}"
    if log.is_empty:
        yield "The log is empty. Errors go to standard error: capture them with `2>&1`."
    if log.stray_code:
        yield f"The text has the code {log.stray_code:08X}, but it does not mention ONNX or DirectML."
        yield f"If the code came from one of them, run `dmlcheck explain {log.stray_code:08X}`."


def _failing_node(logged: LoggedNode, node: "FailingNode", model: "CheckedModel") -> Iterator[Paragraph]:
    report = model.report
    if not node.candidates:
        yield _text(f"{logged} is not in the model. {_why_absent(logged)}")
        yield from _whole_model(model)
        return
    shown = _text(MATCHES[node.matched_by].format(path=report.path))
    for candidate in node.candidates[:MOST_NODES]:
        shown.append(_field("node", f"{clip(candidate.path)} ({candidate.op})"))
        for row in (row for row in report.nodes if row.path == candidate.path):
            for label, values in (("inputs", row.inputs), ("outputs", row.outputs)):
                shown.append(_field(label, clip(", ".join(value.type for value in values) or "none", 400)))
    more = len(node.candidates) - MOST_NODES
    yield shown + (_text(f"  and {more} more") if more > 0 else [])
    yield from map(finding_lines, node.findings)
    checked = abbreviate(each.ort for each in report.releases) or report.ort
    if node.cause:
        holds = abbreviate(node.cause.releases) or checked
        yield _text(
            f"The model agrees with the log: {node.cause.rule} predicts this error in onnxruntime {holds}."
        )
    else:
        unproven = (
            f"The model does not confirm the log. No rule for onnxruntime {checked} predicts this error here."
        )
        yield _text(unproven, wording.stages(report), *_rules("Predicted at other nodes", model.fatal))
    if output := node.dynamic_output:
        yield _text(
            f"The node writes the output '{output.name}' ({output.declared}), which has a dynamic dimension.",
            "If the calling program bound that output with another size, a correct node fails.",
        )


def _why_absent(node: LoggedNode) -> str:
    if node.is_fused_group:
        return "DirectML made it by fusing nodes."
    if node.is_copy:
        return "The runtime added it to copy data to or from the GPU."
    return "The optimizer made it, or the log is from another model."


def _whole_model(model: "CheckedModel") -> Iterator[Paragraph]:
    opset, ir_version = model.model.opsets.get("", "none"), model.model.proto.ir_version
    others = [finding for finding in model.report.findings if finding not in model.fatal]
    yield from map(finding_lines, model.fatal)
    yield _text(
        wording.headline(model.report),
        f"It has opset {opset} and IR version {ir_version}. {wording.stages(model.report)}",
        *_rules("These findings raise no error, so they do not explain this one", others),
    )


def _rules(introduction: str, findings: Iterable[Finding]) -> list[str]:
    slugs = ", ".join(dict.fromkeys(finding.rule for finding in findings))
    return [f"{introduction}: {slugs}."] if slugs else []


def _field(label: str, text: str) -> Line:
    return Line(f"  {label:<9}", clip(text, wording.LONGEST_LINE), hang=11)


def _text(*sentences: str) -> list[Line]:
    return [Line(clip(sentence, wording.LONGEST_LINE)) for sentence in sentences]
