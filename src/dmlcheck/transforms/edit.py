"""One edit of a model, as plain data. It is planned, compared with the original, and then applied."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from onnx import NodeProto

from dmlcheck.model.graph import MALFORMED_NODE, Node, Value
from dmlcheck.model.tensor_info import Shape

Patch = list[NodeProto]  # Takes a node's place: reads only what it read, and writes what it wrote.
Key = tuple[str, str]  # A rule, and the path of a node or the name of a version.

MARK = "/dmlcheck/"  # In the name of a new node, after the name of the one that it stands for.


class NoRewrite(Exception):
    """No rewrite is known to give the same results here. The message says why."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Edit:
    """Changes of nodes, declarations or versions that are applied together or not at all."""

    rule: str
    description: str  # Completes "rewritten as ...".
    subject: str = ""  # The path of the one node that it is about, or else a name such as "opset 17".
    cures: frozenset[Key] = frozenset()  # The findings that it should remove.
    patches: Mapping[Node, Patch] = field(default_factory=dict)
    # Nodes that stay as they are, under an older or newer version of their operator that means the same.
    unchanged: frozenset[Node] = frozenset()
    shapes: Mapping[Value, Shape | None] = field(default_factory=dict)  # New declarations; None for none.
    # New element types, of values and of weights. A weight on disk is converted only when it is saved.
    types: Mapping[Value, str] = field(default_factory=dict)
    opsets: Mapping[str, int] = field(default_factory=dict)
    ir: int | None = None
    deletes: bool = False  # It removes work that nothing depends on, so its nodes are not compared alone.
    is_required: bool = False  # Without it the model does not load.

    @property
    def key(self) -> Key:
        return self.rule, self.subject

    @property
    def is_of_one_node(self) -> bool:
        return bool(self.patches) and not self.opsets


def origin(path: str) -> str:
    """The path of the user's own node that a node stands for."""
    return path.partition(MARK)[0]


@contextmanager
def malformed_is_refused() -> Iterator[None]:
    """Lets a rewrite read as if its node were valid, with as many pads as axes and so on."""
    try:
        yield
    except MALFORMED_NODE as error:
        raise NoRewrite(f"the node's inputs and attributes do not fit each other ({error})") from None
