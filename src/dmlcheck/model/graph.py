"""A read-only view of a model: names resolved to objects, nodes sorted, local functions expanded.

It is thinner than onnx-ir, which takes several times as long to import and to build, and it keeps
each NodeProto as it is, so that a node can be cut out and run unchanged.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from onnx import AttributeProto, ModelProto, NodeProto, TensorProto, helper

from dmlcheck.model.schemas import Schema
from dmlcheck.model.tensor_info import UNKNOWN, TensorInfo
from dmlcheck.model.weights import Weights

RANDOM_OPS = frozenset(
    ("Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
)
# What code that takes a node to be valid raises when it is not, as with too few strides for its kernel.
MALFORMED_NODE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@dataclass(eq=False, slots=True, repr=False)
class Value:
    """An edge of the graph: an input, an initializer, or the output of a node."""

    name: str
    graph: "Graph"
    producer: "Node | None" = None
    initializer: TensorProto | None = None  # Also for the output of a Constant node.
    stored: TensorInfo = UNKNOWN  # Of the initializer.
    declared: TensorInfo = UNKNOWN
    consumers: list["Node"] = field(default_factory=list)  # In any graph; once for each use.
    is_input: bool = False
    is_output: bool = False

    @property
    def is_constant(self) -> bool:
        """An initializer that is also an input is only a default."""
        return self.initializer is not None and not self.is_input

    @property
    def is_model_input(self) -> bool:
        return self.is_input and self.graph.owner is None

    @property
    def sole_consumer(self) -> "Node | None":
        return self.consumers[0] if len(self.consumers) == 1 and not self.is_output else None

    def __repr__(self) -> str:
        return f"Value({self.name!r})"


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """A NodeProto, linked to its values, its schema and its subgraphs."""

    proto: NodeProto
    op: str  # "Conv", or "com.microsoft::Gelu" outside the default domain.
    op_type: str  # Without the domain.
    name: str
    path: str
    graph: "Graph"
    schema: Schema | None
    settings: tuple[bytes, ...] = ()  # Its attributes, serialised, to tell cheaply which nodes are alike.
    bodies: dict[str, "Graph"] = field(default_factory=dict)
    inputs: tuple[Value | None, ...] = field(init=False)  # None stands for one that is left out.
    outputs: tuple[Value | None, ...] = field(init=False)
    captures: tuple[Value, ...] = field(init=False)  # Outer values that its bodies read.
    reads: list[Value] = field(init=False)
    writes: list[Value] = field(init=False)

    def wire(
        self, inputs: Iterable[Value | None], outputs: Iterable[Value | None], captures: Iterable[Value] = ()
    ) -> None:
        self.inputs, self.outputs, self.captures = tuple(inputs), tuple(outputs), tuple(captures)
        self.reads = [*filter(None, self.inputs), *self.captures]
        self.writes = [*filter(None, self.outputs)]

    @property
    def label(self) -> str:
        """Its path within its own graph: unique there, as its name may not be."""
        return self.path.removeprefix(self.graph.prefix)

    @property
    def since(self) -> int:
        return self.schema.since if self.schema else 0

    @property
    def is_random(self) -> bool:
        return self.op in RANDOM_OPS or (self.op == "Dropout" and self.input(2) is not None)

    def input(self, index: int) -> Value | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def output(self, index: int) -> Value | None:
        return self.outputs[index] if index < len(self.outputs) else None

    def attribute(self, name: str, default: Any = None) -> Any:
        """Its value, else the schema's default, else `default`. A value of the wrong type is ignored."""
        kind, fallback = self.schema.attribute(name) if self.schema else (None, None)
        for attribute in self.proto.attribute[:]:
            if attribute.name == name and attribute.type and kind in (None, attribute.type):
                return attribute_value(attribute)
        return default if fallback is None else attribute_value(fallback)

    def has_attribute(self, name: str) -> bool:
        return any(attribute.name == name for attribute in self.proto.attribute)

    def __repr__(self) -> str:
        return f"Node({self.path!r}, {self.op})"


@dataclass(eq=False, slots=True, repr=False)
class Graph:
    """The main graph, or a subgraph of a node such as If or Loop."""

    prefix: str  # Of the paths of its nodes.
    owner: Node | None
    inputs: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)
    initializers: list[Value] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)  # Sorted, and without Constant nodes.

    def walk(self) -> Iterator[Node]:
        for node in self.nodes:
            yield node
            for body in node.bodies.values():
                yield from body.walk()


class Call(NamedTuple):
    """A node that calls a local function. The function's nodes stand in its place."""

    name: str
    op: str
    path: str


@dataclass(eq=False, repr=False)
class Model:
    """A loaded model file."""

    path: Path
    proto: ModelProto  # Large tensors hold no data: ask `weights`.
    weights: Weights
    opsets: dict[str, int]
    graph: Graph
    calls: list[Call]
    runs_from_file: bool  # False if the runtime cannot be handed `path`, as with .onnxtxt.

    @cached_property
    def nodes(self) -> list[Node]:
        """Of every graph, in execution order."""
        return list(self.graph.walk())

    @cached_property
    def ops(self) -> set[str]:
        """The operators that it uses, to skip a search for one that is absent."""
        return {node.op for node in self.nodes}

    @cached_property
    def graphs(self) -> list[Graph]:
        """The main graph, and every subgraph."""
        return [self.graph, *(body for node in self.nodes if node.bodies for body in node.bodies.values())]

    @cached_property
    def inputs(self) -> list[Value]:
        """Those that a caller has to give."""
        return [value for value in self.graph.inputs if value.initializer is None]


def attribute_value(attribute: AttributeProto) -> Any:
    if attribute.type == AttributeProto.STRING:
        return attribute.s.decode(errors="replace")
    if attribute.type == AttributeProto.STRINGS:
        return [text.decode(errors="replace") for text in attribute.strings]
    return None if attribute.ref_attr_name else helper.get_attribute_value(attribute)
