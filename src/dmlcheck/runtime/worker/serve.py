"""The worker's main loop: one reply for each request, until the client goes."""

from __future__ import annotations

import locale
import os
import sys

from . import process


def main() -> None:
    process.die_quietly()
    process.die_with_parent()
    requests, replies = process.take_streams()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        from . import protocol
        from .sessions import Sessions
    except Exception as error:  # A broken installation raises all kinds.
        sys.exit(f"{type(error).__name__}: {error}")

    sessions = Sessions()
    while True:
        try:
            method, arguments, dropped = protocol.receive(requests)
        except EOFError:
            os._exit(0)  # Some drivers crash or hang when they are unloaded.
        sessions.drop(dropped)
        try:
            reply = {"result": getattr(sessions, method)(**arguments)}
        except Exception as error:
            reply = {"error": error_text(error)}
        protocol.send(replies, reply)
        del arguments, reply


def error_text(error: BaseException) -> str:
    # An old runtime's retry on the CPU can fail too, and then hides the error that led to it.
    while "Conflicting session configuration" in str(error) and (error.__cause__ or error.__context__):
        error = error.__cause__ or error.__context__ or error
    if isinstance(error, UnicodeDecodeError):
        # Windows wrote the message in its own language and code page. The bytes are all still there.
        code_page = "mbcs" if sys.platform == "win32" else locale.getpreferredencoding(False)
        return bytes(error.object).decode(code_page, errors="replace").strip()
    return str(error).strip() or type(error).__name__
