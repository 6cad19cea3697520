"""Finds the model's nodes behind a name in a log. The runtime renames, merges and adds nodes."""

import re
from collections.abc import Sequence
from typing import Literal

from dmlcheck.commands.explain.logged_error import LoggedNode
from dmlcheck.model.graph import Node

FUSED_PART = re.compile(r"\(#\s*\d+\s*'(.*?)'\s*\)")  # As in: fused op (#1 'conv') + (#2 'relu')
OPTIMIZER_SUFFIX = re.compile(r"(_token_\d+|/\w*Fusion\w*(/\w*)?|_(nchwc|quant|new_reshape|\w*Fusion))$")

MatchedBy = Literal["name", "renaming", "operator", "nothing"]


def find_nodes(logged: Sequence[LoggedNode], nodes: Sequence[Node]) -> tuple[list[Node], MatchedBy]:
    """`logged` is the chain from the outermost Loop or If down to the node that failed."""
    *owners, failed = logged
    if failed.is_fused_group or failed.is_copy:
        return [], "nothing"
    if exact := [node for node in _named(failed.name, nodes) if _same_op(failed, node)]:
        return _inside(owners, exact), "name"
    parts = FUSED_PART.findall(failed.name) or [failed.name]
    renamed = [node for part in parts for node in _before_renaming(part, nodes)]
    # The same name on another operator is another model's node, unless an optimizer was at work.
    is_fused = failed.op.startswith(("Fused", "Dml"))
    if any(is_fused or node.name != failed.name for node in renamed):
        return _inside(owners, renamed), "renaming"
    # A name that was cut short, or a node without one, can still be narrowed down by its operator.
    stem = failed.name.rstrip(".\u2026")
    alike = [node for node in nodes if _same_op(failed, node) and failed.op]
    alike = [node for node in alike if (node.name.startswith(stem) if stem != failed.name else not node.name)]
    if alike and (stem != failed.name or not stem):
        return _inside(owners, alike), "operator"
    return [], "nothing"


def _before_renaming(name: str, nodes: Sequence[Node]) -> list[Node]:
    while not (found := _named(name, nodes)) and OPTIMIZER_SUFFIX.search(name):
        name = OPTIMIZER_SUFFIX.sub("", name)
    return found


def _named(name: str, nodes: Sequence[Node]) -> list[Node]:
    wanted = _what_survives_a_paste(name)
    exact = [node for node in nodes if name and node.name == name]
    return exact or [node for node in nodes if wanted and _what_survives_a_paste(node.name) == wanted]


def _what_survives_a_paste(name: str) -> str:
    """A wrapped line loses a space, and a code page loses what is not ASCII."""
    return re.sub(r"[^!-~]|[?\\]", "", name)


def _same_op(logged: LoggedNode, node: Node) -> bool:
    return logged.op in ("", node.op_type)


def _inside(owners: Sequence[LoggedNode], nodes: list[Node]) -> list[Node]:
    """Names need only be unique within one graph, so the enclosing node can tell equal names apart."""
    wanted = owners[-1].name if owners else None
    inside = [node for node in nodes if (node.graph.owner.name if node.graph.owner else None) == wanted]
    return inside or nodes
