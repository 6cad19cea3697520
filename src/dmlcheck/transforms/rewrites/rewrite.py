"""The `@rewrite` decorator. `fix`, the help of a finding and the tests all read what it declares."""

from collections.abc import Callable
from typing import NamedTuple

from dmlcheck.transforms.builder import NodeBuilder

Build = Callable[[NodeBuilder], str]  # Returns the name of what replaces the node's first output.


class Rewrite(NamedTuple):
    """A way to replace a node that a rule reports by nodes that give the same results."""

    rule: str
    description: str  # Completes "rewrites it as ...".
    ops: tuple[str, ...]  # Empty: every node that the rule names.
    build: Build
    deletes: bool = False  # Its results differ, where nothing sees them. Only whole models can be compared.


DECLARED: list[Rewrite] = []


def rewrite(rules: str, description: str, *ops: str, deletes: bool = False) -> Callable[[Build], Build]:
    """`rules` has one slug, or several with spaces between them."""

    def declare(build: Build) -> Build:
        DECLARED.extend(Rewrite(rule, description, ops, build, deletes) for rule in rules.split())
        return build

    return declare
