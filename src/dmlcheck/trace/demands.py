"""What an operator demands of the sizes of its inputs, as pairs of numbers that the solver can compare."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.model.graph import MALFORMED_NODE, Node

# "preferably" is an "at least" without which the node still runs, though on a degenerate input.
Relation = Literal["equal", "broadcast", "multiple", "at least", "at most", "preferably"]
_Shape = tuple[int, ...]


class Demand(NamedTuple):
    """A size that arrives at a node, and how it has to relate to another."""

    got: int
    wanted: int
    relation: Relation = "equal"

    @property
    def is_met(self) -> bool:
        got, wanted, relation = self
        if relation == "broadcast":
            return got == wanted or 1 in (got, wanted)
        if relation == "multiple":
            return not wanted or got % wanted == 0
        if relation == "equal":
            return got == wanted
        return got <= wanted if relation == "at most" else got >= wanted


def demands(node: Node, infos: TensorInfos) -> list[Demand]:
    """Met or not, in an order that no size changes. They end at the first that needs something unknown."""
    found: list[Demand] = []
    if rule := _RULES.get(node.op_type):
        with suppress(*MALFORMED_NODE):
            found.extend(rule(_Operands(node, infos)))
    return found


class _Operands(NamedTuple):
    """The inputs of a node. Asking for what is absent or unknown raises LookupError."""

    node: Node
    infos: TensorInfos

    def shape(self, index: int = 0) -> _Shape:
        return self._known(index, "sizes")

    def shapes(self) -> list[_Shape]:
        return [self.shape(index) for index in range(len(self.node.inputs))]

    def numbers(self, index: int, attribute: str = "") -> _Shape:
        """The contents of an input, or the attribute that it was in older opsets."""
        return tuple(self.node.attribute(attribute) or map(int, self._known(index, "numbers")))

    def extent(self, index: int) -> tuple[float, ...]:
        return self.infos[self.node.reads[index]].range or self.numbers(index)

    def _known(self, index: int, field: str) -> tuple[Any, ...]:
        value = self.node.inputs[index]
        if not value or (known := getattr(self.infos[value], field)) is None:
            raise LookupError(field)
        return tuple(known)


def _broadcast(*shapes: _Shape) -> Iterator[Demand]:
    for a, b in itertools.combinations(shapes[:4], 2):
        for axis in range(-min(len(a), len(b)), 0):
            yield Demand(a[axis], b[axis], "broadcast")


def _windows(node: Node, sizes: _Shape, kernel: _Shape) -> Iterator[Demand]:
    if "SAME" in node.attribute("auto_pad", ""):
        return
    pads = node.attribute("pads") or [0] * 2 * len(kernel)
    dilations, strides = (node.attribute(name) or [1] * len(kernel) for name in ("dilations", "strides"))
    for axis, length in enumerate(kernel):
        padded, window = sizes[axis] + sum(pads[axis :: len(kernel)]), (length - 1) * dilations[axis] + 1
        yield Demand(padded, window - (strides[axis] - 1) * node.attribute("ceil_mode", 0), "at least")
        yield Demand(padded, window, "preferably")


def _convolution(given: _Operands) -> Iterator[Demand]:
    node = given.node
    data, weights = given.shape(), given.shape(3 if node.op_type == "QLinearConv" else 1)
    if node.op_type == "NhwcConv":
        data, weights = ((s[0], s[-1], *s[1:-1]) for s in (data, weights))
    yield Demand(data[1], weights[1] * node.attribute("group", 1))
    yield from _windows(node, data[2:], weights[2:])


def _matrix_product(given: _Operands) -> Iterator[Demand]:
    node = given.node
    a, b = given.shape(), given.shape(3 if node.op_type == "QLinearMatMul" else 1)
    if not node.attribute("transBatchA") and not node.attribute("transBatchB"):
        rows = -1 if node.attribute("transB") or len(b) == 1 else -2
        yield Demand(a[-2 if node.attribute("transA") else -1], b[rows])
        yield from _broadcast(a[:-2], b[:-2])


def _einsum(given: _Operands) -> Iterator[Demand]:
    terms = given.node.attribute("equation").replace(" ", "").partition("->")[0].split(",")
    sizes: dict[str, int] = {}
    for term, shape in zip(terms, given.shapes(), strict=True):
        before, _, after = term.partition("...")
        for label, size in (*zip(before, shape, strict=False), *zip(after[::-1], shape[::-1], strict=False)):
            yield Demand(size, sizes.setdefault(label, size), "broadcast")


def _recurrent(given: _Operands) -> Iterator[Demand]:
    yield Demand(given.shape()[2], given.shape(1)[2])
    for index in filter(given.node.input, (5, 6)):
        batch = 1 - given.node.attribute("layout", 0)
        yield Demand(given.shape(index)[batch], given.shape()[batch])


def _reshape(given: _Operands) -> Iterator[Demand]:
    data, target = given.shape(), given.numbers(1, "shape")
    copies = not given.node.attribute("allowzero")
    sizes = [data[axis] if size == 0 and copies else size for axis, size in enumerate(target) if size >= 0]
    yield Demand(math.prod(data), math.prod(sizes), "multiple" if -1 in target else "equal")


def _concat(given: _Operands) -> Iterator[Demand]:
    first, *others = given.shapes()
    joined = given.node.attribute("axis") % len(first)
    for other in others:  # The runtime skips an empty part.
        for axis, (got, wanted) in enumerate(zip(other, first, strict=True)):
            yield Demand(got, got if axis == joined or 0 in first + other else wanted)


def _split(given: _Operands) -> Iterator[Demand]:
    node = given.node
    size = given.shape()[node.attribute("axis")]
    if node.input(1) or node.attribute("split"):
        yield Demand(size, sum(given.numbers(1, "split")))
    elif not node.attribute("num_outputs"):
        yield Demand(size, len(node.outputs), "multiple")


def _slice(given: _Operands) -> Iterator[Demand]:
    node, starts = given.node, given.numbers(1, "starts")
    if "int" not in str(given.infos[node.reads[0]].type):  # Shape arithmetic has empty slices by design.
        axes = given.numbers(3, "axes") if node.input(3) or node.attribute("axes") else range(len(starts))
        for axis, start, end in zip(axes, starts, given.numbers(2, "ends"), strict=True):
            skipped = start + max(-end, 0) if start >= 0 and not node.input(4) else start
            yield Demand(given.shape()[axis], min(skipped, 2**31) + 1 if skipped > 0 else 0, "preferably")


def _pad(given: _Operands) -> Iterator[Demand]:
    if given.node.attribute("mode") == "reflect" and not given.node.input(3):
        shape, pads = given.shape(), given.numbers(1, "pads")
        for axis, size in enumerate(shape):
            yield Demand(size, max(pads[axis :: len(shape)]) + 1, "at least")


def _gather(given: _Operands) -> Iterator[Demand]:
    rows, extent = given.shape()[given.node.attribute("axis")], given.extent(1)
    yield Demand(int(max(max(extent) + 1, -min(extent))), rows, "at most")


def _top_k(given: _Operands) -> Iterator[Demand]:
    count = given.node.attribute("k") or given.numbers(1)[0]
    yield Demand(given.shape()[given.node.attribute("axis")], count, "at least")


_Rule = Callable[[_Operands], Iterator[Demand] | list[Demand]]
_BY_OPERATORS: dict[str, _Rule] = {
    "Add And BiasGelu Div Equal Greater GreaterOrEqual LayerNormalization Less LessOrEqual Max Mean Min Mod "
    "Mul Or PRelu Pow RMSNormalization SimplifiedLayerNormalization SkipLayerNormalization "
    "SkipSimplifiedLayerNormalization Sub Sum Where Xor": lambda given: _broadcast(*given.shapes()),
    "Expand": lambda given: _broadcast(given.shape(), given.numbers(1)),
    "Conv ConvInteger FusedConv NhwcConv QLinearConv": _convolution,
    "AveragePool LpPool MaxPool": lambda given: _windows(
        given.node, given.shape()[2:], given.node.attribute("kernel_shape")
    ),
    "BatchNormalization ConvTranspose InstanceNormalization": lambda given: [
        Demand(given.shape()[1], given.shape(1)[0])
    ],
    "DynamicQuantizeMatMul FusedGemm FusedMatMul Gemm MatMul MatMulInteger MatMulIntegerToFloat "
    "QLinearMatMul": _matrix_product,
    "MatMulNBits": lambda given: [Demand(given.shape()[-1], given.node.attribute("K"))],
    "Einsum": _einsum,
    "GRU LSTM RNN": _recurrent,
    "Reshape": _reshape,
    "Squeeze": lambda given: [Demand(given.shape()[axis], 1) for axis in given.numbers(1, "axes")],
    "SpaceToDepth": lambda given: [
        Demand(size, given.node.attribute("blocksize"), "multiple") for size in given.shape()[2:]
    ],
    "DepthToSpace": lambda given: [
        Demand(given.shape()[1], given.node.attribute("blocksize") ** 2, "multiple")
    ],
    "STFT": lambda given: [
        Demand(given.shape()[1], (given.shape(2) if given.node.input(2) else given.numbers(3))[0], "at least")
    ],
    "Concat": _concat,
    "Split": _split,
    "Slice": _slice,
    "Pad": _pad,
    "Gather GatherElements": _gather,
    "TopK": _top_k,
}
_RULES = {op: rule for ops, rule in _BY_OPERATORS.items() for op in ops.split()}
