"""What is known about errors: the tables under opsets/errors/, whose headers describe the fields."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import yaml

from dmlcheck.tables import FOLDER

RuntimeStage = Literal["install", "device", "load", "session", "bind", "run"]


@dataclass(frozen=True, kw_only=True)
class Step:
    """A possible cause and what to do about it, with the clues that speak for and against it."""

    name: str = ""
    text: str
    only_with: Sequence[str] = ()
    never_with: Sequence[str] = ()
    first_with: Sequence[str] = ()

    def is_possible(self, clues: Set[str]) -> bool:
        return not _holds(self.never_with, clues) and (not self.only_with or _holds(self.only_with, clues))

    def is_likely(self, clues: Set[str]) -> bool:
        return _holds(self.first_with, clues)


def _holds(alternatives: Iterable[str], clues: Set[str]) -> bool:
    return any(clues >= set(alternative.split()) for alternative in alternatives)


@dataclass(frozen=True, kw_only=True)
class Code:
    """A Windows error code, and what it means when it comes from DirectML."""

    digits: str
    name: str = ""
    meaning: str
    steps: Sequence[Step]
    english: str = ""
    kind: Literal["", "general", "lost", "crash", "wrapper"] = ""

    @property
    def title(self) -> str:
        return f"{self.digits} {self.name}".strip()

    @property
    def spellings(self) -> list[str]:
        number = int(self.digits, 16)
        found = (self.digits, str(number), str(number - 2**32), self.name, self.english)
        return [spelling for spelling in found if spelling and self.kind != "wrapper"]

    @property
    def is_about_graphics(self) -> bool:
        """Whether it belongs to DXGI, the graphics kernel or Windows ML, and not to any program at all."""
        return self.digits.startswith(("887A", "C026", "8890"))


@dataclass(frozen=True, kw_only=True, eq=False)
class Message:
    """One kind of message: how to recognise it, and what it means."""

    title: str
    steps: Sequence[Step]
    meaning: str = ""
    patterns: Sequence[str] = ()
    asked_as: str | None = None
    stage: RuntimeStage | None = None
    guess: bool = False
    weak: bool = False
    opens: bool = False
    generic: bool = False
    harmless: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Site:
    """A statement of the provider that throws, or a file of them, and what its failure means."""

    name: str
    title: str = ""
    activity: str = ""
    meaning: str = ""
    steps: Sequence[Step]
    counter: int | None = None
    code: str | None = None
    rules: Sequence[str] = ()
    only_these_rules: bool = False


@cache
def table(name: str) -> Any:
    """These tables are prose, so unlike the others they are not limited to rows of JSON."""
    text = (FOLDER / "errors" / f"{name}.yaml").read_text("utf-8")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # C is ten times as fast.


def step(name: str) -> Step:
    return Step(name=name, **table("steps")["steps"][name])


def remarks() -> list[Step]:
    return [Step(**row) for row in table("steps")["remarks"]]


def programs() -> Mapping[str, Mapping[str, Any]]:
    return dict(table("steps")["programs"])


@cache
def codes() -> dict[int, Code]:
    return {int(key, 16): Code(digits=key, **_fields(row)) for key, row in table("codes").items()}


@cache
def messages() -> dict[str, Message]:
    return {name: Message(**_fields(row)) for name, row in table("messages").items()}


@cache
def sites(section: Literal["sites", "files"] = "sites") -> dict[str, Site]:
    return {name: Site(name=name, **_fields(row)) for name, row in table("sites")[section].items()}


def _fields(row: Mapping[str, Any]) -> dict[str, Any]:
    steps = [step(each) if isinstance(each, str) else Step(**each) for each in row.get("steps", ())]
    return {**{key: value for key, value in row.items() if key != "anchors"}, "steps": steps}


def look_up(code: int) -> Code:
    ask_windows = Step(text=f"On Windows, `certutil -error 0x{code:08X}` prints its name.")
    steps = (ask_windows, step("check-installation"), step("check-model"))
    return codes().get(code) or Code(
        digits=f"{code:08X}", meaning="dmlcheck does not know this code.", steps=steps
    )


def parse_code(text: str) -> int | None:
    """An error code in hex, in signed or unsigned decimal, or by its name."""
    text = text.strip().upper()
    if digits := re.fullmatch(r"(?:0X)?(?:F{8})?([0-9A-F]{8})[HL]?", text):  # Perhaps widened to 64 bits.
        code = int(digits[1], 16)
    elif re.fullmatch(r"-[0-9]{9,10}|[0-9]{10}", text):
        code = int(text) + (2**32 if text.startswith("-") else 0)
    else:
        return next((code for code, known in codes().items() if known.name == text), None)
    return code if 2**31 <= code < 2**32 else None


def find_symptom(words: str) -> Message | None:
    """The fault without a log that these words name, as "slow" does."""
    words = " ".join(re.findall(r"\S+", words.lower())).rstrip(".!?")
    return next((m for m in messages().values() if m.asked_as and re.fullmatch(m.asked_as, words)), None)
