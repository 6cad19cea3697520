"""A report together with what the gate made of it. This is what the formats are given."""

from typing import Literal, NamedTuple

from dmlcheck.results import Finding, Report

Waiver = Literal["ignore", "baseline"]
ProblemKind = Literal["unreadable", "provider", "require", "max-cpu-nodes"]


class Ruling(NamedTuple):
    finding: Finding
    waiver: Waiver | None  # What excuses every node of the finding, if anything does.
    blocks: bool  # Not waived, and at or above `--fail-on`.

    @property
    def leaves_unchecked(self) -> bool:
        """A warning that part of the check did not happen, which nobody has waived."""
        return not self.waiver and self.finding.effect == "unchecked" and self.finding.severity != "note"


class Problem(NamedTuple):
    """A reason for a non-zero exit code that is not a finding."""

    kind: ProblemKind
    message: str


class GatedReport(NamedTuple):
    report: Report
    rulings: tuple[Ruling, ...]
    problems: tuple[Problem, ...]

    @property
    def unwaived(self) -> list[Finding]:
        return [ruling.finding for ruling in self.rulings if not ruling.waiver]

    @property
    def needs_attention(self) -> bool:
        """Whether even --quiet reports this model."""
        return not self.passed or any(ruling.leaves_unchecked for ruling in self.rulings)

    @property
    def passed(self) -> bool:
        return not self.problems and not any(ruling.blocks for ruling in self.rulings)
