"""Reads the errors out of a log: fragments make messages, and messages that agree make one error.

One error is often printed several times: in the runtime's log, in the exception, and at each level of a
debugger's output. Each message can hold a part that the others lack.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from dmlcheck.commands.explain.decoding import tidy
from dmlcheck.commands.explain.logged_error import MOST_ITEMS, LoggedError
from dmlcheck.commands.explain.normalized_text import NormalizedText
from dmlcheck.commands.explain.scan import LogFragment, find_fragments

# Distances, in characters other than white space.
HEADLINE = len("RuntimeError:HRESULT0x")  # A fragment this near the start is what the whole text is about.
NESTED = len("Non-zerostatuscodereturnedwhile") + 4
SAME_MESSAGE = 400
SAME_ERROR = 4000  # Room for a traceback.

TOPIC = r"onnx | directml | dml | winml | dxdispatch | ai\.machinelearning"


@dataclass(frozen=True, kw_only=True)
class Log:
    """What was read from one log."""

    errors: tuple[LoggedError, ...]  # In order of appearance, each once.
    is_empty: bool = False
    adapter: str = ""
    from_dxdispatch: bool = False
    fell_back_to_cpu: bool = False
    stray_code: int | None = None  # A code in a text that has nothing to do with DirectML.


def read_log(raw: str) -> Log:
    text = NormalizedText(tidy(raw))
    fragments = find_fragments(text)
    stray_code = None
    only_generic = fragments and all(fragment.generic for fragment in fragments)
    if only_generic and fragments[0].start > HEADLINE and not text.find(TOPIC):
        stray_code, fragments = fragments[0].error.code, []
    distinct: dict[object, LoggedError] = {}
    for error in _errors(_messages(fragments)):
        if error.concerns_directml or error.stage:
            identity = (error.code or error.known_messages, error.node, error.stage)
            distinct[identity] = distinct.get(identity, error).joined(error)
    adapter = text.find(r"running on ' (?P<name> [^']{1,100} ) '")
    return Log(
        errors=tuple(distinct.values()),
        is_empty=not text.text,
        adapter=text.quote(adapter, "name") if adapter else "",
        from_dxdispatch=bool(text.find(r"dxdispatch | failed to execute dispatchable")),
        fell_back_to_cpu=bool(text.find(r"falling back to \[? '? cpuexecutionprovider")),
        stray_code=stray_code,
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
