"""Which sessions a worker has saved. Making a session for one node takes longer than most nodes run."""

from collections import OrderedDict
from typing import NamedTuple

# A session that is not limited to one thread has one for each core, so few of those are saved.
_SLOTS = {False: range(256), True: range(256, 272)}


class SavedSession(NamedTuple):
    """Where the worker has a session, and the names of its inputs."""

    slot: int
    inputs: list[str]


class SavedSessions:
    """The sessions of one worker, by what they compute. The one that was unused for longest makes room."""

    def __init__(self) -> None:
        self._sessions = {has_threads: OrderedDict[object, SavedSession]() for has_threads in _SLOTS}

    def find(self, key: object, *, has_threads: bool) -> SavedSession | None:
        sessions = self._sessions[has_threads]
        if found := sessions.get(key):
            sessions.move_to_end(key)
        return found

    def add(self, key: object, inputs: list[str], *, has_threads: bool) -> int:
        """Returns the slot to save the session in."""
        sessions, slots = self._sessions[has_threads], _SLOTS[has_threads]
        is_full = len(sessions) == len(slots)
        slot = sessions.popitem(last=False)[1].slot if is_full else slots[len(sessions)]
        sessions[key] = SavedSession(slot, inputs)
        return slot
