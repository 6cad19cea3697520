"""The `@form` decorator, which declares another way to write a node."""

from collections.abc import Callable
from typing import NamedTuple

from dmlcheck.transforms.rewrites.rewrite import Build


class Form(NamedTuple):
    """Nodes that give the same results as one node, for every input.

    A rewrite may count on what its rule has checked. A form is tried on any node of its operators, so it
    raises NoRewrite for each one that it does not fit.
    """

    description: str  # Completes "rewritten as ...".
    ops: tuple[str, ...]  # Empty: every operator.
    build: Build


DECLARED: list[Form] = []


def form(description: str, ops: str = "") -> Callable[[Build], Build]:
    """`ops` has the names of operators, with spaces between them."""

    def declare(build: Build) -> Build:
        DECLARED.append(Form(description, tuple(ops.split()), build))
        return build

    return declare
