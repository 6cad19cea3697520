"""A fault that the device showed, as a finding."""

from dataclasses import dataclass, field

from dmlcheck.model.graph import Node
from dmlcheck.report.result import Finding
from dmlcheck.rules import trials
from dmlcheck.trials.case import Case, Fault

RULES = {
    "create-error": trials.CREATE_ERROR,
    "run-error": trials.RUN_ERROR,
    "crash": trials.CRASH,
    "hang": trials.HANG,
    "lost": trials.LOST,
    "shape": trials.WRONG_SHAPE,
    "values": trials.WRONG_VALUES,
    "non-finite": trials.NON_FINITE,
}


@dataclass
class Observation:
    """A finding of the device stage, with what it takes to show it again."""

    finding: Finding
    nodes: list[Node] = field(default_factory=list)
    fault: Fault | None = None
    case: Case | None = None
