"""The result of `dmlcheck doctor` for a machine or an application, and its text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dmlcheck.report.text import Line
from dmlcheck.report.wording import LONGEST_LINE, count
from dmlcheck.text import clip

State = Literal["ok", "note", "unknown", "problem"]


class Item(NamedTuple):
    """What was found about one part of the installation."""

    state: State
    subject: str
    text: str
    remedy: str = ""


@dataclass(frozen=True)
class Checkup:
    """All that was found."""

    items: tuple[Item, ...]
    device_works: bool = False

    def count(self, state: State) -> int:
        return sum(item.state == state for item in self.items)

    def lines(self) -> Iterator[Line]:
        width = max(len(item.subject) for item in self.items)
        for item in self.items:
            lead = f"{item.state:<9}{item.subject:<{width}}  "
            yield Line(lead, clip(item.text, LONGEST_LINE), hang=len(lead))
            if item.remedy:
                yield Line(" " * len(lead), f"help: {item.remedy}", hang=len(lead))
        problems, unknown = self.count("problem"), self.count("unknown")
        found = f"{count(problems, 'problem')} found." if problems else "No problem found."
        yield Line()
        yield Line(found, f" {count(unknown, 'item')} could not be checked." if unknown else "")
