"""What a rule sees: a node, and what is known of its values.

Asking for something that is not known raises Undecided, so a rule reads as if everything were. It runs
once on inferred shapes and again on traced values. Each answer that only the trace could give is noted,
so that a hit which depends on generated inputs is reported as such.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.dependence import DATA, NOTHING
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import Dim, Item, Shape, TensorInfo
from dmlcheck.model.weights import Array

T = TypeVar("T")
U = TypeVar("U")


class Undecided(Exception):
    """Something that the rule needs is not known, or the node is malformed and lacks it."""


def paired(first: Sequence[T], second: Sequence[U]) -> list[tuple[T, U]]:
    """Two lists that are equally long in any valid node."""
    if len(first) != len(second):
        raise Undecided
    return list(zip(first, second, strict=True))


class NodeContext:
    """One node, as a rule reads it. In a trace, it also gives the values of the node's tensors."""

    def __init__(
        self,
        analysis: Analysis,
        node: Node,
        traced: Mapping[Value, TensorInfo] | None = None,
        array_of: Callable[[Value], Array] | None = None,
    ) -> None:
        self.analysis, self.node = analysis, node
        self.is_traced = traced is not None
        self.infos = analysis.infos if traced is None else traced
        self.array_of = array_of
        self.rests_on = NOTHING  # The bits of `dependence` behind the answers given so far.

    def attribute(self, name: str, default: Any = None) -> Any:
        """No schema checks the attributes outside ONNX, so there `default` also gives the type."""
        value = self.node.attribute(name, default)
        if default is not None and type(value) is not type(default) and "::" in self.node.op:
            raise Undecided
        return value

    def required(self, name: str) -> Any:
        """An attribute that every valid node has."""
        if (value := self.node.attribute(name)) is None:
            raise Undecided
        return value

    def has(self, index: int) -> bool:
        return self.node.input(index) is not None

    def input(self, index: int = 0) -> "Operand":
        return Operand(self, self.node.input(index))

    def output(self, index: int = 0) -> "Operand":
        return Operand(self, self.node.output(index))

    @property
    def outputs(self) -> list["Operand"]:
        return [Operand(self, value) for value in self.node.outputs if value]

    @property
    def gpu_inputs(self) -> list["Operand"]:
        kernel = self.analysis.placement[self.node].kernel
        on_cpu = kernel.cpu_inputs if kernel else ()
        return [Operand(self, v) for index, v in enumerate(self.node.inputs) if v and index not in on_cpu]


class Operand:
    """One input or output of the node."""

    __slots__ = ("_ctx", "info", "value")

    def __init__(self, ctx: NodeContext, value: Value | None) -> None:
        if value is None:
            raise Undecided
        self._ctx, self.value, self.info = ctx, value, ctx.infos[value]

    def __str__(self) -> str:
        return str(self.info)

    @property
    def type(self) -> str:
        if self.info.type is None:
            raise Undecided
        return self.info.type

    @property
    def shape(self) -> Shape:
        """With names or None for sizes that are not known. Good for its length, and for equal names."""
        if self.info.shape is None:
            raise Undecided
        return self.info.shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    def dim(self, axis: int) -> Dim:
        if not -self.rank <= axis < self.rank:  # The operator does not take this rank.
            raise Undecided
        return self.shape[axis]

    def size(self, axis: int) -> int:
        size, ctx = self.dim(axis), self._ctx
        if not isinstance(size, int):
            raise Undecided
        inferred = ctx.analysis.infos[self.value].shape
        if not inferred or len(inferred) != self.rank or inferred[axis] != size:
            ctx.rests_on |= ctx.analysis.dependence.shape[self.value]
        return size

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self.size(axis) for axis in range(self.rank))

    @property
    def numbers(self) -> tuple[Any, ...]:
        numbers, ctx = self.info.numbers, self._ctx
        if numbers is None:
            raise Undecided
        if ctx.analysis.infos[self.value].numbers is None:
            ctx.rests_on |= ctx.analysis.dependence.contents[self.value]
        return numbers

    @property
    def scalar(self) -> Any:
        if len(numbers := self.numbers) != 1:
            raise Undecided
        return numbers[0]

    def holds(self, wanted: Callable[[Any], bool]) -> bool:
        """Whether any element is `wanted`, which must be false of every possible size."""
        inferred: tuple[Item, ...] = self._ctx.analysis.infos[self.value].items or (None,)
        if any(isinstance(item, (int, float)) and wanted(item) for item in inferred):
            return True
        return None in inferred and any(map(wanted, self.numbers))

    @property
    def range(self) -> tuple[float, float]:
        if self.info.range is None:
            raise Undecided
        self._ctx.rests_on |= self._ctx.analysis.dependence.contents[self.value]
        return self.info.range

    @property
    def array(self) -> Array:
        if self._ctx.array_of is None:
            raise Undecided
        self._ctx.rests_on |= self._ctx.analysis.dependence.contents[self.value] & DATA
        return self._ctx.array_of(self.value)
