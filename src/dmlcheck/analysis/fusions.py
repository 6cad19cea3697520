"""What the runtime fuses for DirectML at the extended optimization level, in terms of the user's nodes.

The steps run in this order: quantized groups, FusedMatMul and its Softmax, then a node and its activation.
None of them asks whether the new node is valid, and it cannot fall back to the CPU.
"""

from functools import cached_property
from typing import NamedTuple

from dmlcheck.analysis.optimized_graph import OptimizedGraph
from dmlcheck.analysis.qdq_groups import Group, absorbed_nodes, find_groups
from dmlcheck.model.graph import Node

_RELUS = ("Relu", "LeakyRelu")
_ACTIVATIONS = (
    "Elu HardSigmoid LeakyRelu ParametricSoftplus Relu ScaledTanh Selu Sigmoid Softplus Softsign Tanh "
    "ThresholdedRelu"
).split()
_PRODUCTS = ("Conv", "ConvTranspose", "Gemm", "MatMul")
_NORMALIZATIONS = ("BatchNormalization", "InstanceNormalization", "MeanVarianceNormalization")
# The nodes that take an activation, and those that are merged into one that does.
_BEFORE_ACTIVATION = frozenset((*_PRODUCTS, *_NORMALIZATIONS, "Add", "Sum", "Mul", "Transpose"))
_FUSED_MATMUL = "com.microsoft::FusedMatMul"
_NEWEST_PAIRED_VERSION = 21


class Pair(NamedTuple):
    """A node that absorbs the activation after it."""

    first: Node
    last: Node  # Writes what the activation reads: `first`, or a node that was merged into it before.
    activation: Node


class Fusions:
    """The fusions in one model, for one release. Each kind is worked out when it is first asked for."""

    def __init__(self, graph: OptimizedGraph, is_npu: bool) -> None:
        self.graph, self._is_npu = graph, is_npu

    @cached_property
    def groups(self) -> list[Group]:
        return find_groups(self.graph)

    @cached_property
    def absorbed(self) -> set[Node]:
        """The QuantizeLinear and DequantizeLinear nodes that vanish into quantized operators."""
        return absorbed_nodes(self.graph, self.groups)

    @cached_property
    def softmax_products(self) -> dict[Node, Node]:
        """Each Softmax that is absorbed, with the matrix product that absorbs it."""
        graph, found = self.graph, {}
        for softmax in graph.nodes_on_directml("Softmax") if graph.version >= (1, 15) else ():
            node, scaled = self._sole_source(softmax, 0), False
            while node and (index := self._scaled_input(node)) is not None:
                node, scaled = self._sole_source(node, index), True
            if node and (self.is_fused_matmul(node) or (scaled and node.op == "MatMul" and node.since >= 9)):
                found[softmax] = node
        return found

    @cached_property
    def pairs(self) -> list[Pair]:
        """Only the main graph has them."""
        graph, pairs = self.graph, []
        for activation in graph.nodes_on_directml(*_ACTIVATIONS):
            last = graph.producer(activation, 0)
            if not last or last.op not in _BEFORE_ACTIVATION:
                continue
            if graph.home(last.graph).owner or graph.clip_after(activation):
                continue
            if graph.reader(last, activation.op, beside_output=True) is activation:
                first = self._merged_into(last)
                if self._takes(first, last, activation):
                    pairs.append(Pair(first, last, activation))
        return pairs

    def is_fused_matmul(self, node: Node) -> bool:
        """Whether the node is a FusedMatMul, or becomes one by absorbing the node before it."""
        if node.op != "MatMul" or node.since < 9 or self.graph.version < (1, 14) or node in self._grouped:
            return node.op == _FUSED_MATMUL
        return any(self._is_transposed(node, index) or self._is_scaled(node, index) for index in (0, 1))

    @cached_property
    def _grouped(self) -> set[Node]:
        return {group.node for group in self.groups}

    def _takes(self, first: Node, last: Node, activation: Node) -> bool:
        if max(first.since, activation.since) > _NEWEST_PAIRED_VERSION or not self.graph.on_directml(first):
            return False
        if first in self._grouped or (first is last and self.is_fused_matmul(first)):
            return False
        is_npu = self._is_npu and self.graph.version >= (1, 17)
        if first.op in _PRODUCTS:
            return not is_npu or activation.op in _RELUS
        if first.op in _NORMALIZATIONS:
            return not is_npu
        is_sum = first.op in ("Add", "Sum") and len(first.inputs) == 2
        return is_sum and activation.op in _RELUS and not self._ends_in_reshape(first)

    def _ends_in_reshape(self, add: Node) -> bool:
        """From 1.21, a static MatMul that is not 2-D and its bias become Reshape, Gemm and Reshape."""
        graph = self.graph
        for index in (0, 1) if add.op == "Add" and graph.version >= (1, 21) else ():
            product, bias = self._sole_source(add, index), add.input(1 - index)
            if bias and product and product.op == "MatMul" and all(map(graph.is_static, product.reads)):
                weights = graph.infos[product.reads[-1]].shape or ()
                if len(weights) == 2 and graph.infos[bias].shape == weights[1:]:
                    return graph.infos[bias].type in ("float", "float16")
        return False

    def _merged_into(self, node: Node) -> Node:
        """The Conv, Gemm or MatMul that the basic optimizations merge the node into, else the node."""
        graph, head = self.graph, node
        while head.op in ("Add", "BatchNormalization", "Mul") and (before := self._sole_source(head, 0)):
            if not self._fits_conv(head):
                break
            if before.op == "Conv" and all(map(graph.is_constant, before.reads[1:])):
                return before
            head = before
        for index in (0, 1):
            before = self._sole_source(node, index)
            if not before or graph.rank(before.writes[0]) != 2:
                continue
            if before.op == "Gemm" and len(before.inputs) == 2 and node.op == "Transpose":
                return before
            if before.op == "MatMul" and node.op == "Add" and self._is_bias(node, 1 - index, before):
                return before
        return node

    def _fits_conv(self, node: Node) -> bool:
        """Whether its other inputs are constants with one value for each channel."""
        graph = self.graph
        if len(node.reads) < 2 or not all(map(graph.is_constant, node.reads[1:])):
            return False
        if node.op == "BatchNormalization":
            return True
        sizes, shape = graph.infos[node.reads[1]].sizes, graph.infos[node.reads[0]].shape
        if sizes is None or not shape or len(shape) < 4:
            return False
        channels = (shape[1], *[1] * (len(shape) - 2))
        return sizes in (channels, (1, *channels)) or (node.op == "Mul" and sizes == ())

    def _is_bias(self, add: Node, index: int, product: Node) -> bool:
        """Whether the MatMul and the Add become a Gemm."""
        infos, value = self.graph.infos, add.input(index)
        if not value or any(self.graph.rank(operand) != 2 for operand in product.reads):
            return False
        rows, columns = infos[product.writes[0]].shape or ()
        shapes = ((columns,), (1, columns), (rows, 1), (rows, columns))
        return infos[value].type in ("float", "float16") and infos[value].shape in shapes

    def _sole_source(self, node: Node, index: int) -> Node | None:
        """The node on DirectML that writes this input, and whose result has no other use."""
        source = self.graph.producer(node, index)
        fits = source and self.graph.on_directml(source) and self.graph.reader(source, node.op) is node
        return source if fits else None

    def _scaled_input(self, node: Node) -> int | None:
        """Of a Mul or Div by a constant scalar: the index of the other input."""
        graph = self.graph
        for index in {"Mul": (1, 0), "Div": (0,)}.get(node.op, ()):
            factor = node.input(1 - index)
            is_scalar = factor and graph.is_constant(factor) and graph.infos[factor].count == 1
            if is_scalar and (graph.rank(factor) or 0) <= (graph.rank(node.input(index)) or 0):
                return index
        return None

    def _is_scaled(self, product: Node, index: int) -> bool:
        scale = self.graph.producer(product, index, "Mul", "Div")
        if not scale or not self.graph.on_directml(scale) or (data := self._scaled_input(scale)) is None:
            return False
        return bool(self.graph.rank(scale.input(data)))

    def _is_transposed(self, product: Node, index: int) -> bool:
        """By a Transpose that swaps the last two axes, moves the first axis behind the batch, or both."""
        graph = self.graph
        cast = graph.producer(product, index, "Cast")  # The runtime swaps it with a Transpose before it.
        transpose = graph.producer(cast or product, 0 if cast else index, "Transpose")
        if not transpose or transpose.writes[0].is_output or product.input(0) is product.input(1):
            return False
        perm = transpose.attribute("perm") or [*reversed(range(graph.rank(transpose.input(0)) or 0))]
        last = len(perm) - 1
        if last < 1 or last not in perm[-2:]:
            return False
        if perm[:-2] == [*range(last - 1)]:
            return True
        return perm[:-2] == [*range(1, last)] and graph.rank(product.input(0)) == graph.rank(product.input(1))
