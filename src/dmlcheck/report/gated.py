"""What the formats are given: a report, together with the gate's decision on each finding."""

from typing import Literal, NamedTuple

from dmlcheck.results import Finding, Report

Waiver = Literal["ignore", "baseline"]
ProblemKind = Literal["unreadable", "provider", "require", "max-cpu-nodes"]


class GatedFinding(NamedTuple):
    """A finding, and whether it counts for the exit code."""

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
    """The report of one model, and why it passes or fails the gate."""

    report: Report
    findings: tuple[GatedFinding, ...]
    problems: tuple[Problem, ...]

    @property
    def unwaived(self) -> list[Finding]:
        return [each.finding for each in self.findings if not each.waiver]

    @property
    def needs_attention(self) -> bool:
        """Whether even --quiet reports this model."""
        return not self.passed or any(each.leaves_unchecked for each in self.findings)

    @property
    def passed(self) -> bool:
        return not self.problems and not any(each.blocks for each in self.findings)
