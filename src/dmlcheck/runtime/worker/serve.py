"""The worker's main loop: one reply for each request, until the client goes."""

from __future__ import annotations

import os
import sys

from . import process


def main() -> None:
    process.die_quietly()
    process.die_with_parent()
    requests, replies = process.take_streams()
    try:
        from . import protocol
        from .sessions import Sessions, describe_error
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
            reply = {"error": describe_error(error)}
        protocol.send(replies, reply)
        del arguments, reply
