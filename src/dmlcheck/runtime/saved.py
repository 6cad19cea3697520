"""Which sessions a worker has saved. Making a session for one node takes longer than most nodes run."""

import os
from collections import OrderedDict
from typing import NamedTuple

SLOTS = range(256)  # For sessions with one thread.
# The others have a thread for each core, so a machine with many cores saves few.
THREADED_SLOTS = range(SLOTS.stop, SLOTS.stop + max(1, 256 // max(os.cpu_count() or 1, 8)))


class SavedSession(NamedTuple):
    """Where the worker has a session, and the names of its inputs."""

    slot: int
    inputs: list[str]


class SavedSessions:
    """The sessions of one worker, by what they compute. The one that was unused for longest makes room."""

    def __init__(self, slots: range) -> None:
        self._slots = slots
        self._sessions = OrderedDict[object, SavedSession]()

    def find(self, key: object) -> SavedSession | None:
        if found := self._sessions.get(key):
            self._sessions.move_to_end(key)
        return found

    def add(self, key: object, inputs: list[str]) -> int:
        """Returns the slot to save the session in."""
        taken = len(self._sessions)
        slot = self._sessions.popitem(last=False)[1].slot if taken == len(self._slots) else self._slots[taken]
        self._sessions[key] = SavedSession(slot, inputs)
        return slot
