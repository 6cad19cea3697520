"""The text that `dmlcheck explain` prints for an error code or a log."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from dmlcheck.commands.explain import hresults
from dmlcheck.commands.explain.explanation import MOST_ERRORS, Explanation
from dmlcheck.commands.explain.logged_error import ACTIVITIES, LoggedError, LoggedNode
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
    diagnoses, log, model = explanation.diagnoses, explanation.log, explanation.model
    if log and not diagnoses:
        yield from map(_text, ["no DirectML error found", *_other_errors(log)])
        return
    if (total := len(diagnoses) + explanation.omitted) > 1:
        yield _text(f"The log has {total} different errors. The first may have caused the others.")
    for diagnosis in diagnoses:
        yield [Line(diagnosis.title, lead_style="bold"), *(_facts(diagnosis.error, log) if log else ())]
        yield _text(diagnosis.advice.meaning)
        if model and diagnosis.failing_node:
            yield from _failing_node(diagnosis.error.nodes[-1], diagnosis.failing_node, model)
        steps = (Line(f"  {n}. ", step, hang=5) for n, step in enumerate(diagnosis.advice.steps, 1))
        yield [Line("Try, in order:"), *steps]
    if explanation.omitted:
        yield _text(f"Only the first {MOST_ERRORS} errors are shown.")
    if log and log.fell_back_to_cpu:
        yield _text("onnxruntime then fell back to the CPU. The program ran, but not on the GPU.")
    if model and not any(diagnosis.failing_node for diagnosis in diagnoses):
        if log:
            before_model = all(diagnosis.error.before_model for diagnosis in diagnoses)
            yield _text("The model did not cause this error." if before_model else "The log names no node.")
        yield from _whole_model(model)


def _facts(error: LoggedError, log: Log) -> Iterator[Line]:
    if error.removal_reason and error.code and error.code != error.removal_reason:
        yield _field("code", f"{hresults.look_up(error.code).title}, caused by the code above")
    yield _field("stage", _stage(error))
    if error.nodes:
        yield _field("node", ", inside ".join(map(str, reversed(error.nodes))))
    if log.adapter:
        yield _field("adapter", log.adapter)
    yield from (_field("message", detail) for detail in (*error.debug_layer, *error.details))
    if error.message and not (error.code or error.known_messages):
        yield _field("message", error.message)


def _stage(error: LoggedError) -> str:
    stage = "device" if error.before_model and error.stage != "install" else error.stage
    file = error.files[0] if error.files else ""
    activity = "setting up one operator" if file.lower().startswith("dmloperator") else ACTIVITIES.get(file)
    words = ": ".join(filter(None, [STAGES.get(stage or ""), activity])) or "not in the log"
    return f"{words} ({file})" if file else words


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
    if not node.cause:
        unproven = f"No rule for onnxruntime {report.ort} predicts an error at this node. It can still fail."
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
