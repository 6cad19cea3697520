"""The results that only the API returns."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from dmlcheck import results
from dmlcheck.errors import UsageError, unknown
from dmlcheck.text import plain

if TYPE_CHECKING:
    from onnx import ModelProto

    from dmlcheck.commands.fix.result import Change


class Report(results.Report):
    """The result of checking one model."""

    @classmethod
    def of(cls, report: results.Report) -> Self:
        return cls(**{each.name: getattr(report, each.name) for each in fields(report)})

    def raise_for_findings(self, fail_on: Literal["error", "warning", "note", "never"] = "error") -> None:
        """Raises an AssertionError that reads like the terminal report, if a finding is this severe."""
        from dmlcheck.gate.policy import FAIL_ON, Policy
        from dmlcheck.report import text, wording

        __tracebackhide__ = True  # pytest then shows the caller's line, and not this one.
        if not isinstance(fail_on, str) or fail_on not in FAIL_ON:
            raise unknown("fail_on", str(fail_on), FAIL_ON)
        gated = Policy(fail_on=fail_on).apply(self)
        if not gated.passed:
            report = text.render(text.lines([gated], "normal")).rstrip()
            raise AssertionError(f"{plain(wording.headline(self))}\n\n{report}")


@dataclass(frozen=True, kw_only=True)
class Fixed:
    """The result of `fix`."""

    changes: "tuple[Change, ...]"
    report: Report  # Of the fixed model: its findings are what is left.
    passed: bool  # No error is left, and the model is right on the provider, if one was named.
    output: Path | None  # The file that was written.
    summary: str = field(repr=False)  # What the command prints.
    _in_memory: "ModelProto | None" = field(default=None, repr=False, compare=False)

    @cached_property
    def model(self) -> "ModelProto":
        """The fixed model, with all its weights. If it was written to `output`, it is read from there."""
        if self._in_memory is not None:
            return self._in_memory
        if self.output is None:
            raise UsageError("a dry run gives no model")
        import onnx

        return onnx.load(self.output, format="protobuf")
