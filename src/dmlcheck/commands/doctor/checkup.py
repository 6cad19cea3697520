"""One line of `dmlcheck doctor`, and how a list of them is printed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from dmlcheck.report.prose import paragraph
from dmlcheck.report.wording import count

State = Literal["ok", "note", "unknown", "problem"]


class Check(NamedTuple):
    state: State
    subject: str
    text: str
    remedy: str = ""


def has_problem(checks: Sequence[Check]) -> bool:
    return any(check.state == "problem" for check in checks)


def format_checks(checks: Sequence[Check]) -> str:
    width = max(len(check.subject) for check in checks)
    lines = []
    for check in checks:
        lead = f"{check.state:<9}{check.subject:<{width}}  "
        lines.append(paragraph(check.text, lead))
        if check.remedy:
            lines.append(paragraph(check.remedy, " " * len(lead) + "help: "))
    return "\n".join([*lines, "", _conclusion(checks)])


def _conclusion(checks: Sequence[Check]) -> str:
    states = [check.state for check in checks]
    found = (
        f"{count(states.count('problem'), 'problem')} found" if "problem" in states else "No problem found"
    )
    return (
        f"{found}; {count(states.count('unknown'), 'check')} undecided."
        if "unknown" in states
        else f"{found}."
    )
