"""How a run on the device went wrong: an error, or a result that differs from the CPU's."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from dmlcheck.device.compare import Difference, Tolerance
from dmlcheck.device.sub_model import SubModelRun
from dmlcheck.results import Finding
from dmlcheck.rules import observed
from dmlcheck.rules.rule import Rule
from dmlcheck.runtime.messages import error_signature, short_error
from dmlcheck.runtime.runner import FailureKind, RunError
from dmlcheck.trace.loading import is_unsupported

_RULES = {
    "create-error": observed.CREATE_ERROR,
    "run-error": observed.RUN_ERROR,
    "crash": observed.CRASH,
    "hang": observed.HANG,
    "slow": observed.SLOW_COMPILATION,
    "lost": observed.LOST,
    "shape": observed.WRONG_SHAPE,
    "values": observed.WRONG_VALUES,
    "non-finite": observed.NON_FINITE,
}


class Fault(NamedTuple):
    """One failure on the device, with a line of detail for the report."""

    kind: FailureKind | Literal["shape", "values", "non-finite"]
    detail: str
    tolerance: Tolerance = Tolerance()  # That a wrong result exceeded.

    @classmethod
    def of(cls, cause: RunError | Difference) -> "Fault":
        if isinstance(cause, RunError):
            return cls(cause.kind, short_error(str(cause)))
        assert cause.kind in ("shape", "values", "non-finite")
        return cls(cause.kind, cause.detail, cause.applied)

    @property
    def rule(self) -> Rule:
        return _RULES[self.kind]

    @property
    def is_wrong_result(self) -> bool:
        return self.rule.effect == "wrong-result"

    @property
    def cause(self) -> tuple[str, str]:
        """Equal for two faults that are the same thing happening twice."""
        return self.kind, "" if self.is_wrong_result else error_signature(self.detail)


@dataclass(frozen=True)
class Observation:
    """A finding of the device stage, with what is needed to reproduce it."""

    finding: Finding
    fault: Fault | None = None
    sub_model_run: SubModelRun | None = None  # The smallest run that shows the fault.


def excuses(on_cpu: RunError | None, on_device: RunError) -> bool:
    """Whether the CPU's failure shows that the model or its inputs are at fault, and not the device."""
    if not on_cpu or on_cpu.killed or on_cpu.code == "no-memory":
        return False
    if on_cpu.kind in ("crash", "hang"):
        return on_device.kind == on_cpu.kind
    # DirectML has kernels that the CPU lacks.
    return not is_unsupported(str(on_cpu)) or is_unsupported(str(on_device))
