"""The worker's main loop: one reply for each request, until the client goes."""

from __future__ import annotations

import os
from typing import IO, Any

from . import protocol
from .backend import native_text
from .protocol import ErrorCode, WorkerError
from .sessions import Sessions

_RUNTIME_SAYS_ON_CPU = "fallback to CPU EP has been explicitly disabled"


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """The first message says which onnxruntime to load. Raises EOFError once the client has gone."""
    try:
        sessions = Sessions(protocol.receive(requests))
    except WorkerError as refusal:
        protocol.send(replies, {"error": _describe(refusal)})  # The reply to the first request.
        return
    while True:
        method, arguments, dropped = protocol.receive(requests)
        sessions.drop(dropped)
        reply: dict[str, Any]
        try:
            reply = {"result": getattr(sessions, method)(**arguments), "run_seconds": sessions.run_seconds}
        except Exception as error:
            text, code = _describe(error)
            reply = {"error": (text, code)}
            os.write(2, protocol.END_OF_FAILURE)
        protocol.send(replies, reply)
        del arguments, reply


def _describe(error: Exception) -> tuple[str, ErrorCode]:
    """The arguments of the WorkerError that the client raises."""
    # The bytes of a message that is not UTF-8 are all still there. Python before 3.11.5 loses them.
    text = (native_text(bytes(error.object)) if isinstance(error, UnicodeDecodeError) else str(error)).strip()
    if isinstance(error, WorkerError):
        return text, error.code
    if isinstance(error, MemoryError):
        return text or "MemoryError", "no-memory"
    if not text:
        return type(error).__name__, "no-text"
    return text, "on-cpu" if _RUNTIME_SAYS_ON_CPU in text else "failed"
