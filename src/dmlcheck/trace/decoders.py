"""Finds the cache of keys and values in a language model, so that the model can be run as it is used."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dmlcheck.model.graph import Graph, Node, Value
from dmlcheck.model.tensor_info import Dim, Shape
from dmlcheck.trace.generate import uses

# The inputs of an attention operator that take the past. Its length is their last axis but one.
_PAST_INPUTS = {
    "Attention": (4, 5),
    "com.microsoft::Attention": (4,),
    "com.microsoft::GroupQueryAttention": (3, 4),
    "com.microsoft::MultiHeadAttention": (6, 7),
    "com.microsoft::QAttention": (8,),
}


class Decoder(NamedTuple):
    """The parts of a model's inputs that change from one token to the next."""

    pasts: tuple[Dim, ...]  # The length of each cache that grows. Empty in any other model.
    tokens: Dim  # How many are new.
    masks: tuple[str, ...]  # The lengths of masks that no other input has.
    switches: dict[Value, bool]  # Of a merged decoder: the setting that takes the branch with a past.


def find_decoder(shapes: Mapping[Value, Shape]) -> Decoder:
    """`shapes` has every input that is fed."""
    joins = [(shapes[value][axis], node) for value in shapes for axis, node in _joins(value, shapes[value])]
    pasts = tuple(dict.fromkeys(length for length, _ in joins))
    masks = [v for v, s in shapes.items() if "mask" in v.name.lower() and (len(s) == 2 or (pasts and s[1:]))]
    others = {value: shape for value, shape in shapes.items() if value not in masks}
    ids = [
        shape[1] for value, shape in others.items() if len(shape) == 2 and "int" in str(value.declared.type)
    ]
    lengths = [d for shape in others.values() for d in shape[1:] if isinstance(d, str) and d not in pasts]
    shared = {dim for shape in others.values() for dim in shape}
    own = [length for mask in masks if isinstance(length := shapes[mask][-1], str) and length not in shared]
    switches = {
        value: taken == {"then_branch"}
        for value in shapes
        for node, _ in (uses(value) if value.declared.type == "bool" and joins else ())
        for taken in [{key for key, body in node.bodies.items() if any(_is_in(j, body) for _, j in joins)}]
        if node.op == "If" and len(taken) == 1
    }
    return Decoder(pasts, next(iter(ids + lengths), None), tuple(own), switches)


def _joins(value: Value, shape: Shape) -> Iterator[tuple[int, Node]]:
    """The nodes that append to this input, each with the axis. What they give is the next step's input."""
    if len(shape) < 3:
        return
    is_named = any(word in f"{value.name} {shape}".lower() for word in ("past", "cache"))
    copies = [node.writes[0] for node in value.consumers if node.op in ("Cast", "Identity") and node.writes]
    for past in (value, *copies):
        for node in past.consumers:
            if any(node.input(index) is past for index in _PAST_INPUTS.get(node.op, ())):
                yield -2, node
            elif node.op == "Concat" and node.input(0) is past and node.writes:
                axis = node.attribute("axis", 0) % len(shape)
                is_kept = is_named or (len(shape) == 4 and axis == 2 and node.writes[0].is_output)
                if axis and is_kept and not isinstance((value.declared.shape or shape)[axis], int):
                    yield axis, node


def _is_in(node: Node, graph: Graph) -> bool:
    return node.graph is graph or (node.graph.owner is not None and _is_in(node.graph.owner, graph))
