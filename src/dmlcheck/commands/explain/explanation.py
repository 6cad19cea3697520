"""`dmlcheck explain` for an error code or a log. `summary.py` turns the result into text."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dmlcheck.commands.explain import hresults
from dmlcheck.commands.explain.advice import REFUSED, advise, headline
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.parse import Log
from dmlcheck.commands.explain.remedies import Advice

if TYPE_CHECKING:  # It imports onnx, which is slow and needed only with a model.
    from dmlcheck.commands.explain.with_model import CheckedModel, FailingNode

MOST_ERRORS = 3  # Later errors usually follow from the first.


@dataclass(frozen=True)
class Diagnosis:
    """One DirectML error, and what it means."""

    error: LoggedError
    title: str
    advice: Advice
    failing_node: "FailingNode | None" = None  # Set if the log names a node and a model was given.


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`. Without diagnoses, the log has no DirectML error."""

    diagnoses: tuple[Diagnosis, ...]
    log: Log | None = None  # None if only a code was given.
    omitted: int = 0  # The number of later errors, which have no diagnosis.
    model: "CheckedModel | None" = None


def explain_code(code: int, model_path: str | None = None) -> Explanation:
    known = hresults.look_up(code)
    diagnosis = Diagnosis(LoggedError(mentioned_code=code), known.title, known.advice)
    return _with_model(Explanation((diagnosis,)), model_path)


def explain_log(log: Log, model_path: str | None = None) -> Explanation:
    errors = [error for error in log.errors if error.concerns_directml]
    diagnoses = tuple(Diagnosis(error, headline(error), advise(error, log)) for error in errors[:MOST_ERRORS])
    return _with_model(Explanation(diagnoses, log, len(errors) - len(diagnoses)), model_path)


def _with_model(explanation: Explanation, path: str | None) -> Explanation:
    if path is None:
        return explanation
    from dmlcheck.commands.explain.with_model import check_model, find_failing_node, refine_advice

    model = check_model(path, "npu" if any(d.advice is REFUSED for d in explanation.diagnoses) else "gpu")
    diagnoses = []
    for diagnosis in explanation.diagnoses:
        node = find_failing_node(diagnosis.error, model) if diagnosis.error.node else None
        advice = refine_advice(diagnosis.advice, node) if node else diagnosis.advice
        diagnoses.append(replace(diagnosis, advice=advice, failing_node=node))
    return replace(explanation, diagnoses=tuple(diagnoses), model=model)
