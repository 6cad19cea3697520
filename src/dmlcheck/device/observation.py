"""A fault that the device showed, as a finding."""

from dataclasses import dataclass

from dmlcheck.device.fault import Fault
from dmlcheck.device.sub_model import SubModelRun
from dmlcheck.results import Finding
from dmlcheck.rules import observed

RULES = {
    "create-error": observed.CREATE_ERROR,
    "run-error": observed.RUN_ERROR,
    "crash": observed.CRASH,
    "hang": observed.HANG,
    "lost": observed.LOST,
    "shape": observed.WRONG_SHAPE,
    "values": observed.WRONG_VALUES,
    "non-finite": observed.NON_FINITE,
}


@dataclass(frozen=True)
class Observation:
    """A finding of the device stage, with what is needed to reproduce it."""

    finding: Finding
    fault: Fault | None = None
    sub_model_run: SubModelRun | None = None  # The smallest run that shows the fault.
