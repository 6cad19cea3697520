"""How a run on the device went wrong: an error, or a result that differs from the CPU's."""

from typing import Literal, NamedTuple

from dmlcheck.device.compare import Difference, Tolerance
from dmlcheck.runtime.messages import error_signature, short_error
from dmlcheck.runtime.runner import FailureKind, RunError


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
    def is_wrong_result(self) -> bool:
        return self.kind in ("shape", "values", "non-finite")

    @property
    def cause(self) -> tuple[str, str]:
        """Equal for two faults that are the same thing happening twice."""
        return self.kind, "" if self.is_wrong_result else error_signature(self.detail)
