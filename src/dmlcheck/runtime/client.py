"""Starts a worker process, sends it requests, and survives its crashes and hangs."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from dmlcheck.runtime import libraries
from dmlcheck.runtime.job import Job
from dmlcheck.runtime.log import WorkerLog
from dmlcheck.runtime.saved import SLOTS, THREADED_SLOTS, SavedSessions
from dmlcheck.runtime.worker import protocol
from dmlcheck.runtime.worker.protocol import WorkerError as WorkerError

_START_TIMEOUT = 120.0  # Importing the runtime is not the model's time, and a virus scanner can be slow.
# glibc would reserve a heap for each thread of each saved session.
_ENVIRONMENT = {"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
# Exit codes after Task Manager or Stop-Process; elsewhere SIGKILL and SIGTERM, also through a shell.
_KILLED = (1, 0xFFFFFFFF) if sys.platform == "win32" else (-9, -15, 128 + 9, 128 + 15)
_WINDOWS_CRASHES = {
    0xC0000005: "access violation",
    0xC0000094: "integer division by zero",
    0xC0000095: "integer overflow",
    0xC00000FD: "stack overflow",
    0xC0000374: "heap corruption",
    0xC0000409: "fail-fast abort",
}


class WorkerDied(Exception):
    """The worker could not start, crashed, or was killed for taking too long."""

    def __init__(self, cause: str, *, log: str = "", timed_out: bool = False, killed: bool = False) -> None:
        super().__init__(cause)
        self.log, self.timed_out = log, timed_out
        self.killed = killed  # By another process, such as the out-of-memory killer.


class Worker:
    """One worker process. It starts at once, and imports the runtime while the caller goes on.

    On Linux it ends with the thread that made it, so make it on one that lives as long as it should.
    """

    def __init__(self, python: str | None = None, runtime: str | None = None) -> None:
        """`runtime` is the value of --runtime. If it is wrong, this or `environment` raises UsageError."""
        self.python = python or sys.executable
        self._libraries = libraries.locate(runtime) if runtime else None
        script = Path(__file__).parent / "worker" / "__main__.py"
        try:
            self._process = subprocess.Popen(
                [self.python, str(script)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, **_ENVIRONMENT},
            )
        except OSError as error:
            raise WorkerDied(f"cannot start {self.python}: {error.strerror}") from None
        self._job = Job(self._process.pid)
        self._send(self._libraries)
        self.run_seconds = 0.0  # Of the last run of a session, without the transfer of its values.
        self.dropped: deque[int] = deque()  # Kept values that nobody needs; sent with the next request.
        self.saved, self.saved_threaded = SavedSessions(SLOTS), SavedSessions(THREADED_SLOTS)
        self._environment: dict[str, Any] | None = None
        assert self._process.stderr
        self._log = WorkerLog(self._process.stderr)
        self._deadline: float | None = None
        self._timed_out = False
        self._failures = 0
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def alive(self) -> bool:
        return not self._closed.is_set()

    @property
    def environment(self) -> dict[str, Any]:
        """Its python, executable, platform, onnxruntime and providers. Waits for it to be ready."""
        if self._environment is None:
            try:
                self._environment = self.call("environment", _START_TIMEOUT)
            except WorkerError as error:
                self.close()
                if self._libraries:
                    raise libraries.refusal(self._libraries.runtime.path, str(error)) from None
                raise
            except WorkerDied as error:
                cause = error.log.rpartition("\n")[2] or error
                if self._libraries and not error.killed:
                    problem = f"does not work in {self.python}: {cause}"
                    raise libraries.refusal(self._libraries.runtime.path, problem) from None
                raise WorkerDied(
                    f"onnxruntime does not work in {self.python}: {cause}", killed=error.killed
                ) from None
        return self._environment

    def call(self, method: str, timeout: float, /, **arguments: Any) -> Any:
        assert self._process.stdout
        dropped = [self.dropped.popleft() for _ in range(len(self.dropped))]
        self._deadline = time.monotonic() + timeout
        try:
            self._send([method, arguments, dropped])
            reply = protocol.receive(self._process.stdout)
        except (EOFError, OSError, ValueError):
            raise self._death(timeout) from None
        except BaseException:  # The streams are now out of step.
            self.close()
            raise
        finally:
            self._deadline = None
        if "error" in reply:
            raise self._error(*reply["error"])
        self.run_seconds = reply["run_seconds"]
        return reply["result"]

    def close(self) -> None:
        self._closed.set()
        self._kill()
        with contextlib.suppress(subprocess.TimeoutExpired):  # A process stuck in a driver can linger.
            self._process.wait(10)
            for stream in filter(None, (self._process.stdin, self._process.stdout)):
                with contextlib.suppress(OSError):
                    stream.close()

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # If it has died, reading will tell.
            protocol.send(self._process.stdin, message)

    def _kill(self) -> None:
        self._process.kill()
        self._job.terminate()

    def _error(self, text: str, code: protocol.ErrorCode) -> WorkerError:
        self._failures += 1
        if code != "no-text":
            return WorkerError(text, code)
        logged = self._log.error_of_failure(self._failures)
        return WorkerError(f"{text}: {logged}" if logged else text)

    def _death(self, timeout: float) -> WorkerDied:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self.close()
        log = self._log.at_end()
        if self._timed_out:  # The exit code cannot tell: on Windows a kill looks like any error.
            return WorkerDied(f"no answer within {timeout:g} s", log=log, timed_out=True)
        code = self._process.returncode or 0
        return WorkerDied(_exit_cause(code), log=log, killed=code in _KILLED)

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            deadline = self._deadline
            if deadline is not None and time.monotonic() > deadline:
                self._timed_out = True
                self._kill()


def _exit_cause(code: int) -> str:
    if code < 0 and -code in set(signal.Signals):
        return f"the process died with {signal.Signals(-code).name}"
    code &= 0xFFFFFFFF
    if code >= 0x80000000:
        return f"the process died with {code:08X} ({_WINDOWS_CRASHES.get(code, 'a Windows exception')})"
    return f"the process exited with code {code}"
