"""What a comparison found. Plain data, which the text, the JSON and the Python API all show."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dmlcheck.results import NodeRef

Agreement = Literal["equal", "unknown", "different"]
_FROM_BEST_TO_WORST: tuple[Agreement, ...] = ("equal", "unknown", "different")


class OutputResult(NamedTuple):
    """How one output compares, over all sets of inputs."""

    name: str  # In A, or in B if A lacks it.
    verdict: Agreement
    largest_difference: float | None = (
        None  # Absolute, between finite elements. None if nothing was compared.
    )
    detail: str = ""  # How it differs, or what could not be compared.

    @property
    def equal(self) -> bool:
        return self.verdict == "equal"


class FirstDifference(NamedTuple):
    """The nodes at which two models part. A side is None if it has no node there."""

    a: NodeRef | None
    b: NodeRef | None
    details: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ComparedModel:
    """One model, compared with A or with saved outputs."""

    path: str
    outputs: tuple[OutputResult, ...] = ()
    first_difference: FirstDifference | None = None
    failure: str | None = None  # It fails on inputs for which there are expected outputs.
    untested: tuple[str, ...] = ()  # Where a difference could hide. Any of these rules out "equal".
    notes: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # One line for each set of inputs.
    ran_on: str = "the CPU"

    @property
    def verdict(self) -> Agreement:
        if self.failure:
            return "different"
        own: Agreement = "unknown" if self.untested or not self.outputs else "equal"
        return worst_of([own, *(output.verdict for output in self.outputs)])

    @property
    def equal(self) -> bool:
        return self.verdict == "equal"


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. It is true only if every model is equal."""

    reference: str  # The path of A, or of the saved outputs.
    models: tuple[ComparedModel, ...]

    @property
    def verdict(self) -> Agreement:
        return worst_of(model.verdict for model in self.models)

    @property
    def equal(self) -> bool:
        return self.verdict == "equal"

    def __bool__(self) -> bool:
        return self.equal

    def __str__(self) -> str:
        from dmlcheck.commands.compare.summary import lines
        from dmlcheck.report.text import render

        return render(lines(self))


def worst_of(verdicts: Iterable[Agreement]) -> Agreement:
    return max(verdicts, key=_FROM_BEST_TO_WORST.index, default="unknown")
