"""A rewrite is one declaration. `fix`, the offers in a report and the tests all read it."""

from collections.abc import Callable
from typing import NamedTuple

from dmlcheck.transforms.builder import NodeBuilder

Builder = Callable[[NodeBuilder], str]  # Returns the name of what replaces the node's first output.


class Rewrite(NamedTuple):
    rule: str
    what: str  # Completes "rewrites it as ...".
    ops: tuple[str, ...]  # Empty: every node that the rule names.
    build: Builder


def rewrite(rule: str, what: str, *ops: str) -> Callable[[Builder], Rewrite]:
    return lambda build: Rewrite(rule, what, ops, build)
