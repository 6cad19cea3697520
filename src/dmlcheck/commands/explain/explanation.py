"""`dmlcheck explain` for a log, an error code or a symptom. `summary.py` turns the result into text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dmlcheck.commands.explain.advice import Advice, advise
from dmlcheck.commands.explain.knowledge import Message
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.origin import Origin, locate
from dmlcheck.commands.explain.parse import Log

if TYPE_CHECKING:  # It imports onnx, which is slow and needed only with a model.
    from dmlcheck.commands.explain.with_model import CheckedModel, FailingNode

MOST_ERRORS = 3  # Later errors usually follow from the first.


@dataclass(frozen=True)
class Diagnosis:
    """One DirectML error, and what it means."""

    error: LoggedError
    origin: Origin
    advice: Advice
    failing_node: "FailingNode | None" = None  # Set if the log names a node and a model was given.


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`. A log without a DirectML error may have diagnoses of other messages."""

    diagnoses: tuple[Diagnosis, ...]
    log: Log | None = None  # None if only a code or a symptom was given.
    omitted: int = 0  # The number of later errors, which have no diagnosis.
    model: "CheckedModel | None" = None
    ort: str | None = None  # The release that the user named.


def explain_code(code: int, model: str | None = None, ort: str | None = None) -> Explanation:
    return replace(explain_log(Log(errors=(LoggedError(mentioned_code=code),)), model, ort), log=None)


def explain_symptom(symptom: Message, model: str | None = None, ort: str | None = None) -> Explanation:
    """The model is only named in the commands, because the first step is to check it."""
    return Explanation((diagnose(LoggedError(known_messages=(symptom,)), Log(), model, ort),))


def explain_log(log: Log, model: str | None = None, ort: str | None = None) -> Explanation:
    errors = [error for error in log.errors if error.concerns_directml]
    if not errors:
        others = (LoggedError(known_messages=(each,)) for each in (*log.stray_messages, *log.warnings))
        return Explanation(tuple(diagnose(each, log, model, ort) for each in others), log, ort=ort)
    diagnoses = [diagnose(error, log, model, ort) for error in errors[:MOST_ERRORS]]
    if checked := _checked(model, diagnoses):
        diagnoses = [_with_model(diagnosis, log, checked) for diagnosis in diagnoses]
    return Explanation(tuple(diagnoses), log, len(errors) - len(diagnoses), checked, ort)


def diagnose(error: LoggedError, log: Log, model: str | None = None, ort: str | None = None) -> Diagnosis:
    origin = locate(error, ort or log.release)
    return Diagnosis(error, origin, advise(error, log, origin, model))


def _checked(path: str | None, diagnoses: Sequence[Diagnosis]) -> "CheckedModel | None":
    if path is None:
        return None
    from dmlcheck.commands.explain.with_model import check_model

    on_npu = any(each.advice.steps[0].name == "npu" and each.error.files for each in diagnoses)
    versions = {version for each in diagnoses for version in each.origin.versions}
    return check_model(path, "npu" if on_npu else "gpu", versions)


def _with_model(diagnosis: Diagnosis, log: Log, model: "CheckedModel") -> Diagnosis:
    from dmlcheck.commands.explain.with_model import find_failing_node, refine_advice

    if not diagnosis.error.node:
        return diagnosis
    node, origin = find_failing_node(diagnosis.error, diagnosis.origin, model)
    advice = advise(diagnosis.error, log, origin, model.report.path)
    return Diagnosis(diagnosis.error, origin, refine_advice(advice, node, model), node)
