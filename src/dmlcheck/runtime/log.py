"""What a worker writes to standard error. It explains a crash, and an error that lost its text."""

import os
import re
import threading
from typing import IO

from dmlcheck.runtime.worker.protocol import END_OF_FAILURE

_KEPT_BYTES = 2**16
_PATIENCE = 2.0  # Seconds. What we wait for is in the pipe already.


class WorkerLog:
    """The end of the log. A thread reads it all the time, so that the worker never waits on a full pipe."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._current = b""  # Since the last request that failed.
        self._of_failure = b""
        self._failures = 0
        self._changed = threading.Condition()
        self._reader = threading.Thread(target=self._read, args=(stream,), daemon=True)
        self._reader.start()

    def at_end(self) -> str:
        """For a worker that has died."""
        self._reader.join(_PATIENCE)
        return _text(self._current)

    def error_of_failure(self, number: int) -> str:
        """What the runtime logged for the latest request that failed. They are counted from 1."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._failures >= number, _PATIENCE):
                return ""
            _, *errors = re.split(r"\[E:onnxruntime[^]]*\]", _text(self._of_failure))
        return errors[-1].strip() if errors else ""

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 4096):
                *ended, self._current = (self._current[-_KEPT_BYTES:] + chunk).split(END_OF_FAILURE)
                if ended:
                    with self._changed:
                        self._of_failure = ended[-1]
                        self._failures += len(ended)
                        self._changed.notify()


def _text(log: bytes) -> str:
    """On Windows the runtime logs in UTF-16 with colour codes, amid 8-bit text."""
    return re.sub(r"\x1b\[[\d;]*m", "", log.replace(b"\0", b"").decode(errors="replace")).strip()
