"""Spaces out the GPU resets of one process, because six in a minute crash Windows.

A run ends at its second loss. But a program can call the Python API for one model after another.
"""

import time
from collections import deque

_MOST_IN_A_MINUTE = 4
recent = deque[float](maxlen=_MOST_IN_A_MINUTE)


def record() -> None:
    recent.append(time.monotonic())


def wait_until_safe() -> None:
    if len(recent) == _MOST_IN_A_MINUTE:
        time.sleep(max(0, recent[0] + 60 - time.monotonic()))
