"""Builds the nodes that take one node's place.

The builder is called `g`, as in PyTorch's ONNX exporter: `g.op("Add", a, b)`. It writes Squeeze or Slice as
its opset requires. It gives a size as a number where that is proved, and otherwise as a value that the graph
computes, so one rewrite serves fixed and dynamic sizes. Asking for what is not proved raises NoRewrite.
"""

import itertools
import math
import operator
from collections import ChainMap, deque
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from dmlcheck import limits
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.infer_node import NodeInference
from dmlcheck.model.schemas import qualified, schema
from dmlcheck.model.tensor_info import ELEMENT_CODES, UNKNOWN, Dim, Shape, TensorInfo, dtype_of
from dmlcheck.transforms.edit import MARK, NoRewrite, Patch
from dmlcheck.transforms.invariants import Invariants

Size = int | str  # A number, or the name of an int64[1] that holds it.
_ARITHMETIC = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul, "Div": operator.floordiv}


def covers(own: Dim, other: Dim) -> bool:
    """Whether a proved size stays as it is when it is broadcast with another."""
    return other == 1 or (own is not None and own == other) or (isinstance(own, int) and own != 1)


class NodeBuilder:
    """The replacement of one node, while it is being built."""

    def __init__(self, node: Node, invariants: Invariants, opset: int | None = None) -> None:
        self.node, self.invariants = node, invariants
        self.opset = opset or invariants.model.opsets.get("", 0)
        self.inputs = list(node.proto.input)
        self.nodes: Patch = []
        self.description = ""  # Set by a rewrite that has several ways, to say which it took.
        self._opsets = ChainMap({"": self.opset}, invariants.model.opsets)
        self._reads = {value.name: value for value in node.reads}
        self._infos: dict[str, TensorInfo] = {}  # Of the added nodes' results.
        self._not_inferred: deque[Node] = deque()  # Most rewrites never ask what they have added.
        self._computed: dict[bytes, str] = {}
        self._serials = itertools.count()
        self._is_kept = False

    def input(self, index: int) -> str:
        """Empty for one that is left out."""
        return self.inputs[index] if index < len(self.inputs) else ""

    def info(self, name: str) -> TensorInfo:
        while name not in self._infos and name not in self._reads and self._not_inferred:
            node = self._not_inferred.popleft()
            infos = [self._known(value.name) if value else None for value in node.inputs]
            self._infos[node.path] = NodeInference(self._opsets)(node, infos).outputs[0]
        return self._known(name)

    def known_type(self, name: str) -> str | None:
        return self.invariants.type(self._reads[name]) if name in self._reads else self.info(name).type

    def shape(self, name: str) -> Shape:
        if (shape := self.info(name).shape) is None:
            raise NoRewrite(f"the rank of '{name}' is not known, or depends on the model's inputs")
        return shape

    def rank(self, name: str) -> int:
        return len(self.shape(name))

    def numbers(self, name: str) -> list[Any]:
        if (numbers := self.info(name).numbers) is None:
            raise NoRewrite(f"'{name}' is not a constant")
        return list(numbers)

    def fixed_size(self, name: str, axis: int) -> int:
        if not isinstance(size := self.shape(name)[axis], int):
            raise NoRewrite(f"'{name}' has a dynamic size on axis {axis}")
        return size

    def type(self, name: str) -> str:
        if (type_ := self.known_type(name)) is None or type_ not in ELEMENT_CODES:
            raise NoRewrite(f"the type of '{name}' is not known")
        return type_

    def op(self, op: str, /, *inputs: str, **attributes: Any) -> str:
        """Adds a node, such as "Add" or "com.microsoft::Gelu", and returns the name of its result."""
        domain, _, op_type = op.rpartition("::")
        if not schema(op, self._opsets.get(domain, 0)):
            raise NoRewrite(f"opset {self._opsets.get(domain, 0)} has no {op}")
        proto = helper.make_node(op_type, inputs, [], domain=domain or None, **attributes)
        if (key := proto.SerializeToString()) not in self._computed:
            self._computed[key] = self._add(proto)
        return self._computed[key]

    def copy(self, /, *inputs: str, **attributes: Any) -> str:
        """Adds a copy of the node, on other inputs. An attribute that is set to None is dropped."""
        proto = deepcopy(self.node.proto)
        proto.input[:] = inputs
        while proto.input and not proto.input[-1]:
            proto.input.pop()
        for index in reversed(range(len(proto.attribute))):
            if proto.attribute[index].name in attributes:
                del proto.attribute[index]
        proto.attribute.extend(helper.make_attribute(k, v) for k, v in attributes.items() if v is not None)
        name = self._add(proto)
        if self.node.name and not self._is_kept:
            proto.name = self.node.label
        self._is_kept = True
        return name

    def constant(self, data: Any, like: str | None = None) -> str:
        """Of the type of the value `like`, or else int64."""
        type_ = self.type(like) if like else "int64"
        if type_ == "string":
            raise NoRewrite(f"'{like}' is a tensor of strings")
        return self.tensor(np.array(data, dtype_of(type_)), type_)

    def tensor(self, array: Any, type_: str) -> str:
        name = self.op("Constant", value=numpy_helper.from_array(array))
        self._infos[name] = TensorInfo(type_, array.shape, tuple(array.ravel().tolist()))
        return name

    def cast(self, name: str, type_: str) -> str:
        return name if self.info(name).type == type_ else self.op("Cast", name, to=ELEMENT_CODES[type_])

    def count(self, condition: str) -> str:
        """1 where it holds, and 0 elsewhere."""
        return self.cast(condition, "int64")

    def count_zeros(self, sizes: str) -> str:
        return self.count(self.op("Equal", sizes, self.constant(0)))

    def size(self, name: str, axis: int, rank: int | None = None) -> Size:
        shape = (None,) * rank if rank and self.info(name).shape is None else self.shape(name)
        if isinstance(size := shape[axis], int):
            return size
        return self.op("Gather", self.op("Shape", name), self.constant([axis % len(shape)]))

    def sizes(self, name: str, axes: slice = slice(None)) -> list[Size]:
        return [self.size(name, axis) for axis in range(self.rank(name))[axes]]

    def calculate(self, op: str, a: Size, b: Size) -> Size:
        """Add, Sub, Mul or Div, on sizes. Two numbers give a number."""
        if isinstance(a, int) and isinstance(b, int):
            return int(_ARITHMETIC[op](a, b))
        return self.op(op, self.vector([a]), self.vector([b]))

    def product(self, sizes: Sequence[Size]) -> Size:
        fixed = math.prod(size for size in sizes if isinstance(size, int))
        dynamic = [size for size in sizes if isinstance(size, str)]
        if not dynamic or not fixed:
            return fixed
        result, *others = dynamic + ([self.constant([fixed])] if fixed > 1 else [])
        for other in others:
            result = self.op("Mul", result, other)
        return result

    def vector(self, sizes: Sequence[Size]) -> str:
        if all(isinstance(size, int) for size in sizes):
            return self.constant(sizes)
        if len(sizes) == 1:
            return str(sizes[0])
        return self.op("Concat", *(s if isinstance(s, str) else self.constant([s]) for s in sizes), axis=0)

    def reshape(self, name: str, sizes: Sequence[Size]) -> str:
        """A size of 0 means 0 here, where Reshape by default reads it as "keep"."""
        maybe_zero = [axis for axis, size in enumerate(sizes) if isinstance(size, str) or not size]
        if not maybe_zero:
            return self.op("Reshape", name, self.vector(sizes))
        if self.opset >= 14:
            return self.op("Reshape", name, self.vector(sizes), allowzero=1)
        if len(maybe_zero) == 1:
            return self.op(
                "Reshape", name, self.vector([-1 if a in maybe_zero else s for a, s in enumerate(sizes)])
            )
        target = self.vector(sizes)
        return self.op("Expand", self.op("Reshape", name, self.without_zeros(target, len(sizes))), target)

    def without_zeros(self, shape: str, length: int) -> str:
        """For a Reshape without allowzero, which an Expand to `shape` must follow.

        The first 0 becomes -1, which comes out as 0. Any other becomes 1, which Expand takes to 0.
        """
        is_zero = self.count_zeros(shape)
        first = self.op("ArgMax", self.cast(is_zero, "float"))
        is_first = self.count(self.op("Equal", first, self.constant(range(length))))
        sign = self.op("Sub", self.constant(1), self.op("Add", is_first, is_first))
        return self.op("Add", shape, self.op("Mul", is_zero, sign))

    def dimensions(self, name: str, start: int, end: int = limits.RANK) -> str:
        """That part of the shape, for a value of any rank."""
        return self.crop(self.op("Shape", name), [start], [end], [0])

    def squeeze(self, name: str, axes: Sequence[int]) -> str:
        return self._on_axes("Squeeze", name, axes)

    def unsqueeze(self, name: str, axes: Sequence[int]) -> str:
        return self._on_axes("Unsqueeze", name, axes)

    def crop(self, name: str, starts: Sequence[Size], ends: Sequence[Size], axes: Sequence[int]) -> str:
        if not axes:
            return name
        if self.opset < 10:
            if any(isinstance(bound, str) for bound in (*starts, *ends)):
                raise NoRewrite(f"opset {self.opset} has no Slice with computed bounds")
            return self.op("Slice", name, starts=starts, ends=ends, axes=axes)
        return self.op("Slice", name, *map(self.vector, (starts, ends, axes)))

    def reduce(self, op: str, name: str, axes: Sequence[int]) -> str:
        """Keeps the axes, with a size of 1."""
        if self.opset < (13 if op == "ReduceSum" else 18):
            return self.op(op, name, axes=axes)
        return self.op(op, name, self.constant(axes))

    def positions(self, count: Size) -> str:
        """0, 1, 2 and so on."""
        return self.op("Range", self.constant(0), self.squeeze(self.vector([count]), [0]), self.constant(1))

    def halves(self, name: str, axis: int) -> list[str]:
        count = 2 if self.opset >= 18 else None
        second = self.node.path + self.fresh("Split")
        first = self._add(helper.make_node("Split", [name], ["", second], axis=axis, num_outputs=count))
        self._infos[second] = self.info(first)
        return [first, second]

    def set_output(self, index: int, result: str) -> None:
        """Gives one of the node's further outputs, if it has that one."""
        if output := self.node.output(index):
            self._add(helper.make_node("Identity", [result], []))
            self.nodes[-1].output[0] = output.name

    def finish(self, result: str) -> Patch:
        """The nodes, with `result` in the place of the node's first output. No result removes the node."""
        if not result:
            return []
        if not self.nodes or self.nodes[-1].output[0] != result:
            self._add(helper.make_node("Identity", [result], []))
        self.nodes[-1].output[0] = self.node.proto.output[0]
        needed, patch = set(self.node.proto.output) - {""}, []
        for proto in reversed(self.nodes):
            if needed.intersection(proto.output):
                needed.update(filter(None, proto.input))
                patch.append(proto)
        return patch[::-1]

    def fresh(self, word: str) -> str:
        """What to put after the node's path, or after its name, to get a name that nothing has."""
        path, label = self.node.path, self.node.label
        suffixes = (f"{MARK}{word}_{serial}" for serial in self._serials)
        return next(s for s in suffixes if self.invariants.names.isdisjoint((path + s, label + s)))

    def _known(self, name: str) -> TensorInfo:
        return self.invariants[self._reads[name]] if name in self._reads else self._infos.get(name, UNKNOWN)

    def _on_axes(self, op_type: str, name: str, axes: Sequence[int]) -> str:
        if not axes:
            return name
        if self.opset < 13:
            return self.op(op_type, name, axes=axes)
        return self.op(op_type, name, self.constant(axes))

    def _add(self, proto: NodeProto) -> str:
        suffix, graph = self.fresh(proto.op_type), self.node.graph
        name = self.node.path + suffix
        proto.name, proto.output[:1] = self.node.label + suffix, [name]
        self.nodes.append(proto)
        op = qualified(proto.domain, proto.op_type)
        if op != "Constant":
            found = schema(op, self._opsets.get(op.rpartition("::")[0], 0))
            settings = tuple(attribute.SerializeToString() for attribute in proto.attribute)
            node = Node(proto, op, proto.op_type, proto.name, name, graph, found, settings)
            inputs, outputs = (
                [Value(n, graph) if n else None for n in names] for names in (proto.input, proto.output)
            )
            node.wire(inputs, outputs)
            self._not_inferred.append(node)
        return name
