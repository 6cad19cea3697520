"""Finds the separate parts of error messages. Each is looked for alone, so a damaged one costs only itself.

A whole message, from the runtime's wrapper down to the record of Microsoft's WIL library, is:

    ... while running Add node. Name:'add' Status Message: D:\\...\\File.cpp(24)\\onnxruntime.dll!00007FF8:
    (caller: 00007FF9) Exception(3) tid(1a2b) 80070057 <text in the user's language>
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from dmlcheck.commands.explain.knowledge import codes, messages, parse_code, sites
from dmlcheck.commands.explain.logged_error import LoggedError, LoggedNode, SourceLine
from dmlcheck.commands.explain.normalized_text import NormalizedText, normalize
from dmlcheck.commands.explain.origin import throwing_files

# A name can hold quotes of its own, so the words after it are the better end.
NODE = (
    r"(?: running (?P<op> [\w.]{1,60}? ) node [.,]? | node [.,] ) name: (?P<quote> ['\"] )"
    r"(?: (?P<name> (?: (?!name:) . ){0,600}? ) (?P=quote) status message :?"
    r"  | (?P<cut> [^'\"]{0,300} ) (?P=quote) | )"
)
OLD_NODE = r"while running node: (?P<name> .{0,300}? ) status message:"
INITIALISATION = r"during initiali[sz]ation (?: : | $ )"
RECORD = r"tid \( [^()]{0,12} \) (?:0x)? (?P<code> [89a-f][0-9a-f]{7} )"
COUNTER = re.compile(r"ex\w{2,4}ion\((\d{1,9})\)$")
LOCATION = (
    r"\. (?:cpp|cc|h)"
    r"(?P<place> : \d | \( (?P<line> \d{1,6} ) \) (?!:) [\\/]* (?P<module> [\w.-]{1,80} ! )? )"
)
# The start of a line of the runtime's log, if an error follows it.
LOGGED_AT = re.compile(r"(sequential_executor\.cc|inference_session\.cc):(\d{1,6})[^\]]{0,200}\][^\]]{0,40}$")
EXIT = re.compile(r"(exit(ed)?(with)?(code|status)|return(ed)?(code)?)[^a-z]*(0x)?$")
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
            yield _fragment(
                match, is_start=True, stage="run", nodes=(node,), **_logged_at(text, match), **message
            )
    for match in text.find_all(OLD_NODE):
        node = LoggedNode("", text.quote(match, "name"))
        yield _fragment(match, is_start=True, stage="run", nodes=(node,), **_message_after(text, match))


def _initialisations(text: NormalizedText) -> Iterator[LogFragment]:
    for match in text.find_all(INITIALISATION):
        if re.search(r"ex.?ep.?ion", text.before(match, 20)):
            around = _logged_at(text, match) | _message_after(text, match)
            yield _fragment(match, is_start=True, stage="session", **around)


def _logged_at(text: NormalizedText, match: re.Match[str]) -> dict[str, Any]:
    found = LOGGED_AT.search(text.before(match, 300))
    return {"logged_at": SourceLine(found[1], int(found[2]))} if found else {}


def _message_after(text: NormalizedText, match: re.Match[str]) -> dict[str, Any]:
    rest, following, *_ = [*text.lines_after(match), ""]
    if not NO_TEXT.fullmatch(rest):
        return {"message": rest}
    if WRAPPED_TEXT.match(following):
        return {"message": following}
    return {"known_messages": (messages()["empty"],)}


def _records(text: NormalizedText) -> Iterator[LogFragment]:
    foreign = set()  # A debugger also shows the records of every other part of Windows.
    for match in text.find_all(LOCATION):
        module = match["module"] and match["module"].removesuffix("!")
        if file := _provider_file(text, match):
            source = SourceLine(file, int(match["line"]) if match["line"] else None)
            yield _fragment(match, files=(file,), source=source, module=module)
        elif module and not OUR_MODULE.search(module):
            foreign.add(text.text.find("tid(", match.end(), match.end() + 100))
    for match in text.find_all(RECORD):
        if match.start() not in foreign:
            counter = COUNTER.search(text.before(match, 24))
            yield _fragment(match, recorded_code=int(match["code"], 16), counter=counter and int(counter[1]))


def _provider_file(text: NormalizedText, location: re.Match[str]) -> str | None:
    end = location.start("place")
    path = text.text[max(end - 120, 0) : end]
    in_our_folder = OUR_FOLDER.search(path)
    if not in_our_folder and not location["line"]:  # Every line of a verbose log has one.
        return None
    is_ours = in_our_folder or not location["module"] or OUR_MODULE.search(location["module"])
    for known in throwing_files():
        if path.endswith(known.lower()) and (is_ours or known in sites("files")):
            return known
    if name := re.search(r"\w+\.\w+$" if in_our_folder else r"dmloperator\w*\.\w+$", path):
        return text.between(end - len(name[0]), end)
    return None


def _codes(text: NormalizedText) -> Iterator[LogFragment]:
    for code, known in codes().items():
        for spelling in known.spellings:
            for match in text.find_all(re.escape(normalize(spelling))):
                if not _follows_label(text, match) and text.stands_alone(match):
                    is_exit = known.kind == "crash" and EXIT.search(text.before(match, 40))
                    yield _fragment(
                        match, generic=not (known.is_about_graphics or is_exit), mentioned_code=code
                    )


def _follows_label(text: NormalizedText, match: re.Match[str]) -> bool:
    """Whether it is a record's code, that code's text, or a removal reason, which are read elsewhere."""
    return bool(re.search(r"(tid\([^()]*\)(\w{8})?|removedreason[=:](0x)?)$", text.before(match, 30)))


def _known_messages(text: NormalizedText) -> Iterator[LogFragment]:
    for known in messages().values():
        for match in (match for pattern in known.patterns for match in text.find_all(pattern)):
            groups = {name: text.quote(match, name) for name, found in match.groupdict().items() if found}
            on_cpu = known.opens and re.search(r"device=cpu|modeloncpu", match[0])
            yield _fragment(
                match,
                is_start=known.opens,
                generic=known.generic,
                known_messages=(known,),
                stage=known.stage,
                details=(groups["detail"],) if "detail" in groups else (),
                nodes=(LoggedNode(groups["op"], groups.get("name", "")),) if "op" in groups else (),
                since=int(match["since"]) if "since" in groups else None,
                other_provider="cpu" if on_cpu else None,
            )


def _empty_messages(text: NormalizedText) -> Iterator[LogFragment]:
    if text.find("onnxruntime"):
        for match in text.find_all(r"runtimeerror :?"):
            if text.fills_its_line(match):
                yield _fragment(match, known_messages=(messages()["empty"],))
    if text.find(r"winmlrunner | ^ \W* failed \W* $") and not text.find(r"(?: device = | model on ) \wpu"):
        for match in text.find_all(r"\[ failed \]"):
            yield _fragment(match, known_messages=(messages()["runner-bare"],))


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
