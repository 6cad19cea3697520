"""Walks a graph from some of its items, along edges that the caller chooses."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def reachable(start: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    """The items of `start`, and all that `following` leads to from them."""
    found, pending = set[T](), list(start)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending.extend(following(item))
    return found
