"""Finds the separate parts of error messages. Each is looked for alone, so a damaged one costs only itself.

A whole message, from the runtime's wrapper down to the record of Microsoft's WIL library, is:

    ... while running Add node. Name:'add' Status Message: D:\\...\\File.cpp(24)\\onnxruntime.dll!00007FF8:
    (caller: 00007FF9) Exception(3) tid(1a2b) 80070057 <text in the user's language>
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dmlcheck.commands.explain.hresults import DOTNET_EXCEPTION, HRESULTS, is_about_graphics, parse_code
from dmlcheck.commands.explain.logged_error import ACTIVITIES, LoggedError, LoggedNode
from dmlcheck.commands.explain.messages import BARE_FAILED, EMPTY_MESSAGE, KNOWN_MESSAGES
from dmlcheck.commands.explain.normalized_text import NormalizedText, normalize

# A name can hold quotes of its own, so the words after it are the better end.
NODE = (
    r"(?: running (?P<op> [\w.]{1,60}? ) node [.,]? | node [.,] ) name: (?P<quote> ['\"] )"
    r"(?: (?P<name> (?: (?!name:) . ){0,600}? ) (?P=quote) status message :?"
    r"  | (?P<cut> [^'\"]{0,300} ) (?P=quote) | )"
)
OLD_NODE = r"while running node: (?P<name> .{0,300}? ) status message:"
INITIALISATION = r"during initiali[sz]ation (?: : | $ )"
RECORD = r"tid \( [^()]{0,12} \) (?:0x)? (?P<code> [89a-f][0-9a-f]{7} )"
LOCATION = r"\. (?:cpp|cc|h) (?P<line> : \d | \( \d+ \) (?!:) [\\/]* (?P<module> [\w.-]{1,80} ! )? )"
OUR_MODULE = re.compile(r"onnx|directml|dxdispatch|machinelearning|winml")
OUR_FOLDER = re.compile(r"providers[\\/]*dml[\w\\/.]*$")
OTHER_PROVIDER = (
    r"providers [\\/]+ (?P<name> cpu|cuda|tensorrt|rocm|openvino|qnn|webgpu|coreml|xnnpack|dnnl ) [\\/]"
)
REMOVAL_REASON = r"getdeviceremovedreason [=:] (?:0x)? (?P<code> [89a-f][0-9a-f]{7} )"
DEBUG_LAYER = r"d3d12 error: | \[ directml error \] :"
NO_TEXT = re.compile(r"[\s'\"`)\]},.;?\ufffd]*")

# How the runtime's messages start, unlike a stack trace ("at Microsoft.ML...") or a shell's prompt.
WRAPPED_TEXT = re.compile(r"\S*[\\/](onnxruntime|\w+\.(cc|h|cpp))\b|Non-zero|(?!exit)[a-z]+ (?![A-Z]\w+\.)")


class LogFragment(NamedTuple):
    """A stretch of the normalized text, and what it says about an error."""

    start: int
    end: int
    error: LoggedError
    is_start: bool = False  # It starts a message.
    generic: bool = False  # It counts only in a text that is about ONNX or DirectML.


def find_fragments(text: NormalizedText) -> list[LogFragment]:
    finders = (_nodes, _initialisations, _records, _codes, _known_messages, _empty_messages, _details)
    return sorted((found for find in finders for found in find(text)), key=lambda found: found.start)


def _fragment(
    match: re.Match[str], *, is_start: bool = False, generic: bool = False, **fields: Any
) -> LogFragment:
    return LogFragment(*match.span(), LoggedError(**fields), is_start, generic)


def _nodes(text: NormalizedText) -> Iterator[LogFragment]:
    for match in text.find_all(NODE):
        complete = match["name"] is not None
        node = LoggedNode(text.quote(match, "op"), text.quote(match, "name" if complete else "cut"))
        if any(node):
            message = _message_after(text, match) if complete else {}
            yield _fragment(match, is_start=True, stage="run", nodes=(node,), **message)
    for match in text.find_all(OLD_NODE):
        node = LoggedNode("", text.quote(match, "name"))
        yield _fragment(match, is_start=True, stage="run", nodes=(node,), **_message_after(text, match))


def _initialisations(text: NormalizedText) -> Iterator[LogFragment]:
    for match in text.find_all(INITIALISATION):
        if re.search(r"ex.?ep.?ion", text.text[max(match.start() - 20, 0) : match.start()]):
            yield _fragment(match, is_start=True, stage="session", **_message_after(text, match))


def _message_after(text: NormalizedText, match: re.Match[str]) -> dict[str, Any]:
    rest, following, *_ = [*text.lines_after(match), ""]
    if not NO_TEXT.fullmatch(rest):
        return {"message": rest}
    if WRAPPED_TEXT.match(following):
        return {"message": following}
    return {"known_messages": (EMPTY_MESSAGE,)}


def _records(text: NormalizedText) -> Iterator[LogFragment]:
    foreign = set()  # A debugger also shows the records of every other part of Windows.
    for match in text.find_all(LOCATION):
        path = text.text[max(match.start() - 120, 0) : match.start("line")]
        if file := _provider_file(text, match, path):
            yield _fragment(match, files=(file,))
        elif match["module"] and not OUR_MODULE.search(match["module"]):
            foreign.add(text.text.find("tid(", match.end(), match.end() + 100))
    for match in text.find_all(RECORD):
        if match.start() not in foreign:
            yield _fragment(match, recorded_code=int(match["code"], 16))


def _provider_file(text: NormalizedText, location: re.Match[str], path: str) -> str | None:
    in_our_folder = OUR_FOLDER.search(path)
    if not in_our_folder and location["line"].startswith(":"):  # Every line of a verbose log has one.
        return None
    for known in ACTIVITIES:
        if path.endswith(known.lower()):
            return known
    if name := re.search(r"\w+\.\w+$" if in_our_folder else r"dmloperator\w*\.\w+$", path):
        return text.between(location.start("line") - len(name[0]), location.start("line"))
    return None


def _codes(text: NormalizedText) -> Iterator[LogFragment]:
    for code, known in HRESULTS.items():
        spellings = (f"{code:08x}", str(code), str(code - 2**32), known.name, known.english)
        for spelling in filter(None, spellings if code != DOTNET_EXCEPTION else ()):
            for match in text.find_all(re.escape(normalize(spelling))):
                if text.stands_alone(match) and not _follows_label(text, match):
                    yield _fragment(match, generic=not is_about_graphics(code), mentioned_code=code)


def _follows_label(text: NormalizedText, match: re.Match[str]) -> bool:
    """Whether it is a record's code, that code's text, or a removal reason, which are read elsewhere."""
    before = text.text[max(match.start() - 30, 0) : match.start()]
    return bool(re.search(r"(tid\([^()]*\)(\w{8})?|removedreason[=:](0x)?)$", before))


def _known_messages(text: NormalizedText) -> Iterator[LogFragment]:
    for known in KNOWN_MESSAGES:
        for match in text.find_all(known.pattern):
            details = (text.quote(match, "detail"),) if match.groupdict().get("detail") else ()
            on_cpu = known.is_start and re.search(r"device=cpu|modeloncpu", match[0])
            yield _fragment(
                match,
                is_start=known.is_start,
                generic=known.generic,
                known_messages=(known,),
                stage=known.stage,
                details=details,
                other_provider="cpu" if on_cpu else None,
            )


def _empty_messages(text: NormalizedText) -> Iterator[LogFragment]:
    if text.find("onnxruntime"):
        for match in text.find_all(r"runtimeerror :?"):
            if text.fills_its_line(match):
                yield _fragment(match, known_messages=(EMPTY_MESSAGE,))
    if text.find(r"winmlrunner | ^ \W* failed \W* $") and not text.find(r"(?: device = | model on ) \wpu"):
        for match in text.find_all(r"\[ failed \]"):
            yield _fragment(match, known_messages=(BARE_FAILED,))


def _details(text: NormalizedText) -> Iterator[LogFragment]:
    for match in text.find_all(OTHER_PROVIDER):
        yield _fragment(match, other_provider=match["name"])
    for match in text.find_all(REMOVAL_REASON):
        yield _fragment(match, removal_reason=parse_code(match["code"]))
    for match in text.find_all(DEBUG_LAYER):
        sentence = ""
        for line in text.lines_after(match)[:4]:
            sentence = f"{sentence} {line}".strip()
            if sentence.endswith((".", "]")):
                break
        yield _fragment(match, is_start=True, generic=match[0].startswith("d3d12"), debug_layer=(sentence,))
