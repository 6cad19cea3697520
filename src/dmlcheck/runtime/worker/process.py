"""The worker as a process: safe to kill, to crash and to orphan, and small."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import threading
import time
from typing import IO


def take_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Moves stdin and stdout to private descriptors: the runtime prints to the standard ones."""
    requests, replies = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return os.fdopen(requests, "rb"), os.fdopen(replies, "wb")


def die_quietly() -> None:
    """No traceback on Ctrl-C, and no dialog or core file on a crash."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "win32":
        no_critical_error_box, no_crash_box = 0x1, 0x2
        ctypes.windll.kernel32.SetErrorMode(no_critical_error_box | no_crash_box)
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def die_with_parent() -> None:
    """A worker that hangs in native code would never see its pipe close. On Windows a job does this."""
    if sys.platform == "linux":
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    elif sys.platform != "win32":
        threading.Thread(target=_exit_when_orphaned, args=(os.getppid(),), daemon=True).start()


def return_freed_memory() -> None:
    """glibc keeps the gaps that freed tensors leave between saved sessions."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
