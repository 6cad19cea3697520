"""What a rewrite may rely on: the types, shapes and constants that hold for every valid input.

The runtime enforces the ranks and fixed sizes of the model's inputs, and the type of every value. All else
is derived from those and from the weights. Other declared shapes, the names of dimensions and the shapes
seen in a run prove nothing. Each dynamic dimension gets a name of its own here, so equal names do mean
equal sizes.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer_node import Inputs, NodeInference
from dmlcheck.model.tensor_info import UNKNOWN, Dim, Shape, TensorInfo, union
from dmlcheck.transforms.ranks import output_rank


class Invariants:
    """The proved type, shape and contents of each value of a model."""

    def __init__(self, model: Model, seen: Sequence[Mapping[Value, TensorInfo]] = ()) -> None:
        self.model, self._seen = model, seen

    def __getitem__(self, value: Value) -> TensorInfo:
        return value.stored if value.is_constant else self._proved[value]

    def type(self, value: Value) -> str | None:
        """A type is the same in every run, so one that was seen saves the proof of the whole model."""
        return next((info.type for info in self.seen(value) if info.type), None) or self[value].type

    def seen(self, value: Value) -> list[TensorInfo]:
        """What it was in each run."""
        return [infos[value] for infos in self._seen if value in infos]

    @cached_property
    def values(self) -> list[Value]:
        sources = dict.fromkeys(
            v for graph in self.model.graphs for v in (*graph.inputs, *graph.initializers)
        )
        return [*sources, *(value for node in self.model.nodes for value in node.writes)]

    @cached_property
    def names(self) -> set[str]:
        return {value.name for value in self.values} | {node.name for node in self.model.nodes}

    @cached_property
    def _proved(self) -> dict[Value, TensorInfo]:
        prover, graph = _Prover(self), self.model.graph
        prover.graph(graph, [value.declared for value in graph.inputs])
        return prover.infos


class _Prover:
    """Shape inference that takes nothing on trust, where `model.infer` assumes what the runtime does."""

    def __init__(self, invariants: Invariants) -> None:
        self.infos: dict[Value, TensorInfo] = {}
        self._invariants, self._infer_node = invariants, NodeInference(invariants.model.opsets)
        self._serials = itertools.count()
        self._carried: dict[Node, list[TensorInfo]] = {}  # Kept, so that nested Loops do not start over.

    def graph(self, graph: Graph, inputs: Sequence[TensorInfo]) -> list[TensorInfo]:
        self.infos.update((value, value.stored) for value in graph.initializers)
        for value, info in zip(
            graph.inputs, itertools.chain(inputs, itertools.repeat(UNKNOWN)), strict=False
        ):
            self._record(value, _without_names(info) if value.is_model_input else info)
        for node in graph.nodes:
            given = [self.infos[value] if value else None for value in node.inputs]
            outputs = self._control_flow(node, given) if node.bodies else self._operator(node, given)
            for output, info in itertools.zip_longest(node.outputs, outputs):
                if output:
                    self._record(output, info or UNKNOWN)
        return [self.infos[value] for value in graph.outputs]

    def _record(self, value: Value, info: TensorInfo) -> None:
        type_, shape = info.type or value.declared.type, info.shape
        if not type_:
            type_ = next((other.type for other in self._invariants.seen(value) if other.type), None)
        if shape and None in shape:
            shape = tuple([f"d{next(self._serials)}" if dim is None else dim for dim in shape])
        self.infos[value] = TensorInfo(type_, shape, info.items)

    def _operator(self, node: Node, inputs: Inputs) -> Iterator[TensorInfo]:
        for index, info in enumerate(self._infer_node(node, inputs).outputs):
            shape = _as_the_kernel_gives(node, inputs, info.shape)
            if shape is None and (rank := output_rank(node, inputs, index)) is not None:
                shape = (None,) * rank
            if node.op == "Slice":
                shape = _with_unsliced_sizes(inputs, shape)
            yield info if shape == info.shape else TensorInfo(info.type, shape)

    def _control_flow(self, node: Node, inputs: Inputs) -> Sequence[TensorInfo]:
        given = [info or UNKNOWN for info in inputs]
        if node.op == "If" and given and node.bodies.keys() == {"then_branch", "else_branch"}:
            then, otherwise = (self.graph(node.bodies[name], []) for name in ("then_branch", "else_branch"))
            if given[0].numbers:
                return then if given[0].numbers[0] else otherwise
            return list(map(union, then, otherwise))
        if node.op == "Loop" and "body" in node.bodies and len(node.bodies["body"].inputs) >= 2:
            return self._loop(node, given[2:])
        if node.op == "Scan" and node.since > 8 and "body" in node.bodies:
            # The runtime holds each state to its first shape.
            states = [
                TensorInfo(info.type, info.shape) for info in given[: -node.attribute("num_scan_inputs", 0)]
            ]
            rows = [_of_rank(info, -1) for info in given[len(states) :]]
            results = self.graph(node.bodies["body"], states + rows)
            return states + [_of_rank(info, +1) for info in results[len(states) :]]
        for body in node.bodies.values():
            self.graph(body, [])
        return []

    def _loop(self, node: Node, first: Sequence[TensorInfo]) -> list[TensorInfo]:
        """Of a carried value, only what holds in the first round and is kept by the body."""
        body = node.bodies["body"]
        # The runtime makes the counter and the first condition at the rank that the body declares.
        counter, condition = (
            TensorInfo(type_, (1,) if value.declared.shape else ())
            for type_, value in zip(("int64", "bool"), body.inputs, strict=False)
        )
        carried = list(map(union, [condition, *first], self._carried.get(node, [condition, *first])))
        while True:
            results = self.graph(body, [counter, *carried])
            kept = list(map(union, carried, results))
            if kept == carried:
                self._carried[node] = carried
                return carried[1:] + [_of_rank(info, +1) for info in results[len(carried) :]]
            carried = kept


def _as_the_kernel_gives(node: Node, inputs: Inputs, shape: Shape | None) -> Shape | None:
    """Takes back what ONNX infers, where the runtime can give something else."""
    if shape is None:
        return None
    data, second, *_ = (info or UNKNOWN for info in (*inputs, None, None))
    if node.op == "Squeeze" and second.count == 0:  # Read as no axes at all.
        return None
    if node.op == "Slice" and _may_go_back_to_int_max(inputs):  # ONNX makes that empty.
        return (None,) * len(shape)
    if node.attribute("ceil_mode") and node.attribute("auto_pad") == "NOTSET" and data.shape:
        return (*shape[:2], *_windows_that_start_inside(node, data.shape[2:], shape[2:]))
    if node.op == "Einsum":  # A label's size is taken from one input, though that may broadcast.
        return tuple(dim if isinstance(dim, int) and dim != 1 else None for dim in shape)
    if node.op == "Reshape" and not node.attribute("allowzero") and second.numbers is None:
        # A dynamic size may be 0, which stands for the input's size on that axis.
        pairs = zip(shape, itertools.chain(data.shape or (), itertools.repeat(None)), strict=False)
        return tuple(dim if isinstance(dim, int) or dim == own else None for dim, own in pairs)
    return shape


def _may_go_back_to_int_max(inputs: Inputs) -> bool:
    _, _, ends, _, steps, *_ = (info or UNKNOWN for info in (*inputs, *[None] * 5))
    pairs = zip(ends.numbers or (), steps.numbers or (), strict=False)
    return any(step < 0 and end in (2**31 - 1, 2**63 - 1) for end, step in pairs)


def _windows_that_start_inside(node: Node, sizes: Shape, counts: Shape) -> Iterator[Dim]:
    """Before opset 22, ONNX also counts a last window that starts in the end padding."""
    strides, pads = node.attribute("strides", []), node.attribute("pads", [])
    for size, count, stride, pad in itertools.zip_longest(sizes, counts, strides, pads[: len(counts)]):
        if isinstance(size, int) and isinstance(count, int):
            yield count - ((count - 1) * (stride or 1) >= size + (pad or 0))
        else:
            yield count


def _with_unsliced_sizes(inputs: Inputs, shape: Shape | None) -> Shape | None:
    """ONNX forgets the sizes of all axes once a bound is computed."""
    data, _, _, axes, *_ = (info or UNKNOWN for info in (*inputs, None, None, None, None))
    if not shape or not data.shape or not axes.numbers:
        return shape
    sliced = {axis % len(shape) for axis in axes.numbers}
    return tuple(shape[axis] if axis in sliced else own for axis, own in enumerate(data.shape))


def _without_names(info: TensorInfo) -> TensorInfo:
    return TensorInfo(
        info.type, info.shape and tuple(dim if isinstance(dim, int) else None for dim in info.shape)
    )


def _of_rank(info: TensorInfo, more: int) -> TensorInfo:
    return TensorInfo(info.type, None if info.shape is None else (None,) * (len(info.shape) + more))
