"""Decides what an error means, and ranks its causes by the clues in the log.

The most specific evidence gives the candidates: a known message, else a specific code, else the throwing
statement. The clues then rule some out and move others to the front, as opsets/errors/steps.yaml says.
"""

from collections.abc import Iterator, Sequence
from string import Template
from typing import NamedTuple

from dmlcheck.analysis.releases import LAST_WHEEL, abbreviate, releases
from dmlcheck.commands.explain import knowledge
from dmlcheck.commands.explain.knowledge import Code, Message, Step
from dmlcheck.commands.explain.logged_error import LoggedError
from dmlcheck.commands.explain.origin import Origin
from dmlcheck.commands.explain.parse import Log
from dmlcheck.text import shell_word

MOST_STEPS = 5
# A node that the runtime made is gone once the setting that made it is off.
UNDOING = {"fused-group": ["fusion-off"], "optimizer-node": ["optimizations-off"]}
ANY_MODEL = "model.onnx"  # In a command, when no model was given.


class Advice(NamedTuple):
    """What an error means, and what to do about it."""

    title: str
    meaning: str  # Only what the log shows.
    steps: tuple[Step, ...]  # The likeliest cause first.
    is_guess: bool  # The log does not state the cause.


def advise(error: LoggedError, log: Log, origin: Origin, model: str | None = None) -> Advice:
    code = _best_code(error)
    message = _best_message(error, code)
    meaning, steps = (message.meaning, message.steps) if message else _from_record(error, code, origin)
    clues = set(_clues(error, log, origin, code))
    words = {
        "model": shell_word(model or ANY_MODEL),
        "ort": _ort_flag(origin),
        "op": "",
        "output": output_for(model),
    }
    if error.node and error.node.op and not (error.node.is_fused_group or error.node.is_copy):
        words["op"] = op = error.node.op.removeprefix("Dml").removeprefix("Fused")
        from dmlcheck.commands.explain import operators

        if error.since is not None:
            words["op"] = error.node.op
            clue, words["kernels"] = operators.kernel_facts(error.node.op, error.since)
            clues.add(clue)
        elif (found := operators.rules_for(op, origin)).rules:
            words["rules"] = found.step(words["model"], words["output"])
            clues.add("has-rules")
    remarks = (remark.text for remark in knowledge.remarks() if remark.is_possible(clues))
    possible = {step.text: step for step in steps if step.is_possible(clues)}.values()
    ranked = sorted(possible, key=lambda step: not step.is_likely(clues))[:MOST_STEPS]
    return Advice(
        code.title if code else message.title if message else "DirectML failed, and the message has no code",
        Template(" ".join(filter(None, [meaning, *remarks]))).substitute(words),
        tuple(Step(name=step.name, text=Template(step.text).substitute(words)) for step in ranked),
        is_guess=message.guess if message else len(ranked) > 1,
    )


def output_for(model: str | None) -> str:
    """`fix` never writes over its input."""
    return "fixed-again.onnx" if model and model.lower().endswith("fixed.onnx") else "fixed.onnx"


def _ort_flag(origin: Origin) -> str:
    """A line that fits many releases, the default among them, is no reason for a flag."""
    known = [str(each) for each in releases() if each.version in origin.versions]
    is_vague = len(known) > 2 and LAST_WHEEL in origin.versions
    return f" --ort {abbreviate(known)}" if known and not is_vague else ""


def _best_code(error: LoggedError) -> Code | None:
    """The code that says most. Windows ML wraps its own clear sentences in codes that say nothing."""
    is_decided = any(not message.weak for message in error.known_messages)
    code = error.removal_reason or (error.recorded_code if is_decided else error.code)
    return knowledge.look_up(code) if code else None


def _best_message(error: LoggedError, code: Code | None) -> Message | None:
    says_more = code or error.debug_layer or error.files
    useless = knowledge.messages()["empty"] if error.message else None
    found = [each for each in error.known_messages if each is not useless and not (each.weak and says_more)]
    return min(found, key=lambda each: (each.weak, each.opens), default=None)


def _from_record(error: LoggedError, code: Code | None, origin: Origin) -> tuple[str, Sequence[Step]]:
    file = knowledge.sites("files").get(error.files[0] if error.files else "")
    places = origin.sites or ([file] if file else [])
    meaning = places[0].meaning if places else ""
    if origin.sites and len(origin.readings) > 1:
        either = (f"If it is {site.title}: {site.meaning}" for site in origin.sites)
        meaning = "\n".join(
            ["The line has several meanings. Pass your release as `--ort` to settle it.", *either]
        )
    of_places = [step for place in places for step in place.steps]
    if code is None:
        fallback = [knowledge.step(name) for name in ("whole-message", "operator", "check-model", "old-dll")]
        return meaning or "The DirectML execution provider failed.", of_places or fallback
    if code.kind == "general":
        undoing = UNDOING.get(error.node.made_by, ()) if error.node else ()
        return meaning or code.meaning, [*map(knowledge.step, undoing), *(of_places or code.steps)]
    if error.before_model and origin.sites and code.kind != "lost":
        return meaning, of_places
    return f"{code.meaning} {meaning}".strip(), [*code.steps, *(of_places if error.before_model else ())]


def _clues(error: LoggedError, log: Log, origin: Origin, code: Code | None) -> Iterator[str]:
    yield from (code.digits, code.kind) if code else ()
    yield from (site.name for site in origin.sites)
    yield from log.clues
    yield error.stage or ""
    yield log.program_of(error).clue
    if error.before_model:
        yield "before-model"
    elif error.stage or error.files:
        yield "model-read"
    if error.debug_layer:
        yield "debug-layer"
    if node := error.node:
        yield from ("node", f"op:{node.op}", node.made_by)
