"""Words what `dmlcheck explain` prints for a code or a log."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dmlcheck.commands.explain import hresults
from dmlcheck.commands.explain.advice import advise, headline
from dmlcheck.commands.explain.logged_error import ACTIVITIES, LoggedError
from dmlcheck.commands.explain.parse import Log
from dmlcheck.commands.explain.remedies import Advice
from dmlcheck.report.prose import field, paragraph
from dmlcheck.report.wording import count

if TYPE_CHECKING:
    from dmlcheck.commands.explain.with_model import CheckedModel

MOST_SHOWN = 3
STAGES = {
    "install": "loading the runtime",
    "device": "creating the device",
    "load": "loading the model",
    "session": "creating the session",
    "bind": "binding the inputs",
    "run": "running the model",
}
FELL_BACK = "onnxruntime then went on with the CPU provider, so the program worked, but not on the GPU."


def explain_code(code: int, model: "CheckedModel | None") -> str:
    known = hresults.look_up(code)
    blocks = [known.title, *_advice(known.advice), *(model.findings() if model else ())]
    return "\n\n".join(blocks)


def explain_log(log: Log, model: "CheckedModel | None") -> str:
    failures = [failure for failure in log.failures if failure.concerns_directml]
    if not failures:
        return "\n\n".join(["no DirectML error found", *_other_errors(log)])
    blocks: list[str] = []
    if len(failures) > 1:
        blocks.append(f"The log has {len(failures)} different errors. The first may have caused the others.")
    for failure in failures[:MOST_SHOWN]:
        advice = advise(failure, log)
        blocks.append("\n".join([paragraph(headline(failure)), *_facts(failure, log)]))
        if model and failure.node:
            evidence, advice = model.weigh(failure, advice)
            blocks += _advice(advice, *evidence)
        else:
            blocks += _advice(advice)
    if len(failures) > MOST_SHOWN:
        blocks.append(f"{count(len(failures) - MOST_SHOWN, 'later error')} not shown.")
    if log.fell_back_to_cpu:
        blocks.append(paragraph(FELL_BACK))
    if model and not any(failure.node for failure in failures):
        innocent = all(failure.before_model for failure in failures)
        blocks += model.findings("The model did not cause this." if innocent else "The log names no node.")
    return "\n\n".join(blocks)


def _facts(failure: LoggedError, log: Log) -> Iterator[str]:
    if failure.removal_reason and failure.code and failure.code != failure.removal_reason:
        yield field("code", f"{hresults.look_up(failure.code).title}; the above is the reason for it")
    yield field("stage", _stage(failure))
    if failure.nodes:
        yield field("node", ", inside ".join(map(str, reversed(failure.nodes))))
    if log.adapter:
        yield field("adapter", log.adapter)
    for detail in (*failure.debug_layer, *failure.details):
        yield field("says", detail)
    if failure.message and not (failure.code or failure.signs):
        yield field("says", failure.message)


def _stage(failure: LoggedError) -> str:
    stage = "device" if failure.before_model and failure.stage != "install" else failure.stage
    file = failure.files[0] if failure.files else ""
    activity = "setting up one operator" if file.lower().startswith("dmloperator") else ACTIVITIES.get(file)
    words = ": ".join(filter(None, [STAGES.get(stage or ""), activity])) or "not stated"
    return f"{words} ({file})" if file else words


def _advice(advice: Advice, *evidence: str) -> list[str]:
    steps = (paragraph(step, f"  {number}. ") for number, step in enumerate(advice.steps, 1))
    return [paragraph(advice.meaning), *evidence, "\n".join(["Try, in order:", *steps])]


def _other_errors(log: Log) -> Iterator[str]:
    for failure in log.failures[:MOST_SHOWN]:
        what = f"{failure.node} failed" if failure.node else f"{_stage(failure).capitalize()} failed"
        if failure.other_provider:
            yield paragraph(f"{what}, but in the {failure.other_provider} provider, not in DirectML.")
        else:
            yield paragraph(f"{what}, but nothing in the message points at DirectML. {failure.message}")
    if log.is_empty:
        yield paragraph("The log is empty. Errors go to standard error: capture them with `2>&1`.")
    if log.stray_code:
        yield paragraph(
            f"The text has the code {log.stray_code:08X} but does not mention ONNX or DirectML. If it did "
            f"come from them, see `dmlcheck explain {log.stray_code:08X}`."
        )
