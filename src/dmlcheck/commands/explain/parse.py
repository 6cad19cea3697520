"""Reads the errors out of a log: fragments make messages, and messages that agree make one error.

One error is often printed several times: in the runtime's log, in the exception, and at each level of a
debugger's output. Each message can hold a part that the others lack.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from dmlcheck.commands.explain.decoding import readings, tidy
from dmlcheck.commands.explain.excerpt import excerpt
from dmlcheck.commands.explain.knowledge import Message, parse_code, programs
from dmlcheck.commands.explain.logged_error import MOST_ITEMS, LoggedError
from dmlcheck.commands.explain.normalized_text import NormalizedText
from dmlcheck.commands.explain.scan import LogFragment, find_fragments

# Distances, in characters other than white space.
HEADLINE = len("RuntimeError:HRESULT0x")  # A fragment this near the start is what the whole text is about.
LONGEST_CODE = 60  # By its name.
NESTED = len("Non-zerostatuscodereturnedwhile") + 4
SAME_MESSAGE = 400
SAME_ERROR = 4000  # Room for a traceback.

TOPIC = (
    r"onnx | directml | dml | winml | dxdispatch | ai\.machinelearning"
    r"| inferencesession | sess(?:ion)?\.run\( | compute_logits | generate_next_token"
)
# As in v1.19.2 in a build path, onnxruntime_directml-1.20.1.dist-info or "ONNX Runtime version: 1.17.3".
RELEASE = (
    r"onnx runtime (?: [-_.]? (?: directml|windowsml|node|win|x64|arm64|src|version|or commit id ) | [\\/] )*"
    r" [-_:=@'\"(]{0,3} v? (?P<release> 1 \. [1-9]\d? (?: \.\d )? )"
)
CLUES = {"dxdispatch": r"dxdispatch | failed to execute dispatchable", "genai": r"onnxruntime [-_.]? genai"}


class Program(NamedTuple):
    """The kind of program that printed an error."""

    name: str = ""
    clue: str = ""


UNKNOWN = Program()


@dataclass(frozen=True, kw_only=True)
class Log:
    """What was read from one log."""

    errors: tuple[LoggedError, ...] = ()  # In order of appearance, each once.
    warnings: tuple[Message, ...] = ()  # The harmless ones.
    release: str | None = None  # Of onnxruntime, if the log states exactly one.
    program: Program = UNKNOWN
    clues: frozenset[str] = frozenset()
    adapter: str = ""
    fell_back_to_cpu: bool = False
    stray_code: int | None = None  # A code in a text that has nothing to do with DirectML.
    stray_messages: tuple[Message, ...] = ()  # Likewise.
    only_code: int | None = None  # If the text is a code and nothing else.
    is_empty: bool = False
    skips_repeats: bool = False  # It is large, and not every repeat of a message was read.
    mixes_encodings: bool = False
    recognised: int = 0  # How many parts of messages were recognised.

    def program_of(self, error: LoggedError) -> Program:
        """The module is better evidence than the rest of the log."""
        if error.module and error.module.endswith(".pyd"):
            return Program("Python", programs()["Python"]["clue"])
        if error.module and not self.program.name:
            return Program("native, such as C++, C# or Rust", "system-dll")
        return self.program


def read_file(data: bytes, name: str) -> Log:
    """Of the ways to decode the file, the one in which most is recognised counts."""
    part, skips_repeats = excerpt(data)
    logs = [replace(read_log(text), mixes_encodings="\0" in text) for text in readings(part, name)]
    return replace(max(logs, key=lambda log: (log.recognised, log.is_empty)), skips_repeats=skips_repeats)


def read_log(raw: str) -> Log:
    text = NormalizedText(tidy(raw))
    found = find_fragments(text)
    warnings = [known for each in found for known in each.error.known_messages if known.harmless]
    fragments = [each for each in found if not any(known.harmless for known in each.error.known_messages)]
    stray = LoggedError()
    only_generic = fragments and all(fragment.generic for fragment in fragments)
    if only_generic and fragments[0].start > HEADLINE and not text.find(TOPIC):
        stray, fragments = fragments[0].error, []
    distinct: dict[object, LoggedError] = {}
    for error in _errors(_messages(fragments)):
        if error.concerns_directml or error.stage:
            identity: object = (error.code or error.known_messages, error.node, error.stage)
            if distinct.get(identity, error).has_other_origin(error):
                identity = identity, error.source
            distinct[identity] = distinct.get(identity, error).joined(error)
    adapter = text.find(r"running on ' (?P<name> [^']{1,100} ) '")
    stated = {match["release"] for match in text.find_all(RELEASE)}
    fell_back = bool(text.find(r"falling back to \[? '? cpuexecutionprovider"))
    known = (
        Program(name, row["clue"]) for name, row in programs().items() if any(map(text.find, row["patterns"]))
    )
    only_code = parse_code(text.original) if len(text.text) <= LONGEST_CODE else None
    return Log(
        errors=tuple(distinct.values()),
        warnings=tuple(dict.fromkeys(warnings)),
        release=stated.pop() if len(stated) == 1 else None,
        program=next(known, UNKNOWN),
        clues=frozenset(clue for clue, pattern in CLUES.items() if text.find(pattern)),
        adapter=text.quote(adapter, "name") if adapter else "",
        fell_back_to_cpu=fell_back,
        stray_code=stray.code,
        stray_messages=stray.known_messages,
        only_code=only_code,
        is_empty=not text.text,
        recognised=len(found) + fell_back + bool(only_code),
    )


def _messages(fragments: Iterable[LogFragment]) -> list[LogFragment]:
    """Joins each opening, such as a node's name, to what follows it up to the code."""
    messages: list[LogFragment] = []
    for fragment in fragments:
        if messages and _is_nested(outer := messages[-1], fragment):
            inner = replace(fragment.error, nodes=(outer.error.nodes + fragment.error.nodes)[-MOST_ITEMS:])
            messages[-1] = fragment._replace(start=outer.start, error=inner)
        elif messages and _continues(last := messages[-1], fragment):
            messages[-1] = last._replace(end=fragment.end, error=last.error.joined(fragment.error))
        else:
            messages.append(fragment)
    return messages


def _is_nested(outer: LogFragment, inner: LogFragment) -> bool:
    """A Loop or an If fails with the message of the node inside it."""
    nodes = (outer.error.node, inner.error.node)
    return all(nodes) and not outer.error.code and nodes[0] != nodes[1] and inner.start - outer.end <= NESTED


def _continues(message: LogFragment, fragment: LogFragment) -> bool:
    is_near = fragment.start - message.end <= SAME_MESSAGE
    is_next_record = message.error.recorded_code and fragment.error.files  # A record starts with a file name.
    starts_another = fragment.is_start or is_next_record
    return is_near and not starts_another and not message.error.contradicts(fragment.error)


def _errors(messages: Iterable[LogFragment]) -> list[LoggedError]:
    """Joins neighbouring messages that agree."""
    errors: list[LoggedError] = []
    end = 0
    for message in messages:
        if errors and message.start - end <= SAME_ERROR and not errors[-1].contradicts(message.error):
            errors[-1] = errors[-1].joined(message.error)
        else:
            errors.append(message.error)
        end = message.end
    return errors
