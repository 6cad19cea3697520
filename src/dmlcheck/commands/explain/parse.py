"""Reads the failures out of a log: clues make messages, and messages that agree make one failure.

One failure is often told several times: in the runtime's log, in the exception, and at each level of a
debugger's output. Each telling can hold a part that the others lack.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from dmlcheck.commands.explain.decoding import tidy
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.normalized_text import NormalizedText
from dmlcheck.commands.explain.scan import LogFragment, find_fragments

# Distances, in characters other than white space.
HEADLINE = len("RuntimeError:HRESULT0x")  # A clue this near the start is what the whole text is about.
NESTED = len("Non-zerostatuscodereturnedwhile") + 4
SAME_MESSAGE = 400
SAME_FAILURE = 4000  # Room for a traceback.

TOPIC = r"onnx | directml | dml | winml | dxdispatch | ai\.machinelearning"


@dataclass(frozen=True, kw_only=True)
class Log:
    failures: tuple[LoggedError, ...]  # In order of appearance, each once.
    is_empty: bool = False
    adapter: str = ""
    from_dxdispatch: bool = False
    fell_back_to_cpu: bool = False
    stray_code: int | None = None  # A code in a text that has nothing to do with DirectML.


def read_log(raw: str) -> Log:
    text = NormalizedText(tidy(raw))
    fragments = find_fragments(text)
    stray_code = None
    if (
        fragments
        and all(fragment.generic for fragment in fragments)
        and fragments[0].start > HEADLINE
        and not text.find(TOPIC)
    ):
        stray_code, fragments = fragments[0].says.code, []
    distinct: dict[object, LoggedError] = {}
    for failure in _failures(_messages(fragments)):
        if failure.concerns_directml or failure.stage:
            identity = (failure.code, failure.node, failure.stage, None if failure.code else failure.signs)
            distinct[identity] = distinct.get(identity, failure).joined(failure)
    adapter = text.find(r"running on ' (?P<name> [^']{1,100} ) '")
    return Log(
        failures=tuple(distinct.values()),
        is_empty=not text.text,
        adapter=text.quote(adapter, "name") if adapter else "",
        from_dxdispatch=bool(text.find(r"dxdispatch | failed to execute dispatchable")),
        fell_back_to_cpu=bool(text.find(r"falling back to \[? '? cpuexecutionprovider")),
        stray_code=stray_code,
    )


def _messages(fragments: Iterable[LogFragment]) -> Iterator[LogFragment]:
    """Joins each opening, such as a node's name, to what follows it up to the code."""
    message = None
    for fragment in fragments:
        if message is None:
            message = fragment
        elif _is_nested(message, fragment):
            inner = replace(fragment.says, nodes=(message.says.nodes + fragment.says.nodes)[-8:])
            message = fragment._replace(start=message.start, says=inner)
        elif _continues(message, fragment):
            message = message._replace(end=fragment.end, says=message.says.joined(fragment.says))
        else:
            yield message
            message = fragment
    if message:
        yield message


def _is_nested(outer: LogFragment, inner: LogFragment) -> bool:
    """A Loop or an If fails with the message of the node inside it."""
    nodes = (outer.says.node, inner.says.node)
    return all(nodes) and not outer.says.code and nodes[0] != nodes[1] and inner.start - outer.end <= NESTED


def _continues(message: LogFragment, fragment: LogFragment) -> bool:
    if (
        fragment.introduces
        or fragment.start - message.end > SAME_MESSAGE
        or message.says.contradicts(fragment.says)
    ):
        return False
    return not (message.says.recorded_code and fragment.says.files)  # A file name starts the next record.


def _failures(messages: Iterable[LogFragment]) -> Iterator[LoggedError]:
    failure, end = None, 0
    for message in messages:
        if failure and message.start - end <= SAME_FAILURE and not failure.contradicts(message.says):
            failure = failure.joined(message.says)
        else:
            if failure:
                yield failure
            failure = message.says
        end = message.end
    if failure:
        yield failure
