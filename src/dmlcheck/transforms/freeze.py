"""Writes fixed sizes into a model's inputs, and replaces what is computed from them by constants.

A value is folded if it is the same for all inputs of those sizes. Its contents come from inference or, where
that gives up, from a run. Results of more than 64 elements, such as masks, are left for the runtime to fold,
so that the file does not grow.
"""

from collections.abc import Sequence

from onnx import NodeProto, helper, numpy_helper

from dmlcheck.analysis.kernels import history
from dmlcheck.errors import UsageError
from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.tensor_info import TensorInfo, data_of_info
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.text import shell_word
from dmlcheck.transforms.edit import Edit, Patch
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.keep_on_cpu import chained_nodes

RULE = "freeze"
_MEASURES = ("Shape", "Size")
_INDEX_TYPES = ("bool", "int32", "int64")


def with_sizes(model: Model, user_inputs: UserInputs) -> Edit:
    """Raises UsageError if a dimension of an input is left without a size."""
    infos = user_inputs.infos(model)
    tensors = [value for value in model.inputs if value.declared.is_tensor]
    if missing := [value for value in tensors if infos[value].sizes is None]:
        flags = dict.fromkeys(flag for value in missing for flag in _flags(value, infos[value]))
        name, info = missing[0].name, infos[missing[0]]
        raise UsageError(f"--freeze needs every size, and input '{name}' is {info}; pass {' '.join(flags)}")
    shapes = {value: infos[value].shape for value in tensors if infos[value].shape != value.declared.shape}
    return Edit(rule=RULE, description="fixed sizes", shapes=shapes)


def _flags(value: Value, info: TensorInfo) -> list[str]:
    names = [dim for dim in info.shape or () if not isinstance(dim, int)]
    if names and all(isinstance(name, str) and name.isidentifier() for name in names):
        return [f"--dim {name}=SIZE" for name in names]
    return [f"--shape {shell_word(value.name)}=SIZES"]


def folded(invariants: Invariants) -> Edit:
    """Also removes the nodes that nothing reads any more, and declares the shapes that are now fixed."""
    model, fixed = invariants.model, _Fixed(invariants)
    patches: dict[Node, Patch] = {}
    needed = {value for value in invariants.values if value.is_output}
    for node in reversed(model.nodes):
        if needed.isdisjoint(node.writes):
            patches[node] = []
        elif fixed.is_shape_computation(node):
            wanted = [value for value in node.writes if value in needed]
            patches[node] = [_constant(node, value, fixed.info(value)) for value in wanted]
        else:
            needed.update(node.reads)
    shapes = {
        value: sizes
        for value in invariants.values
        if value.producer and value in needed and (value.is_output or value.declared.shape is not None)
        if value.declared.is_tensor and (sizes := fixed.info(value).sizes) not in (None, value.declared.shape)
    }
    return Edit(rule=RULE, description="constants", patches=patches, shapes=shapes)


def _constant(node: Node, value: Value, info: TensorInfo) -> NodeProto:
    array = data_of_info(info)
    name = node.label if node.name and value is node.writes[0] else None
    return helper.make_node("Constant", [], [value.name], name, value=numpy_helper.from_array(array))


class _Fixed:
    """The values whose shape, or whose contents too, are the same in every run."""

    def __init__(self, invariants: Invariants) -> None:
        self._invariants = invariants
        self._shapes = {value for value in invariants.values if invariants[value].sizes is not None}
        self._contents = {value for value in invariants.values if value.is_constant}
        self._on_cpu = chained_nodes(invariants.model)  # These only pretend to compute shapes.
        self._from_shapes: set[Value] = set()
        self._visit(invariants.model.graph)
        for node in invariants.model.nodes:
            if node.op in _MEASURES or not self._from_shapes.isdisjoint(node.reads):
                self._from_shapes.update(node.writes)

    def info(self, value: Value) -> TensorInfo:
        proved, seen = self._invariants[value], self._invariants.seen(value)
        if not seen or value not in self._shapes or len({info.shape for info in seen}) > 1:
            return proved
        is_constant = value in self._contents and len({info.items for info in seen}) == 1
        return TensorInfo(proved.type, seen[0].shape, seen[0].items if is_constant else proved.items)

    def is_shape_computation(self, node: Node) -> bool:
        """Arithmetic on small weights is not: it may be the DequantizeLinear that marks a quantized node."""
        return not node.bodies and all(
            (value in self._from_shapes or info.type in _INDEX_TYPES) and info.numbers is not None
            for value in node.writes
            for info in [self.info(value)]
        )

    def _visit(self, graph: Graph) -> None:
        """It stays out of loops, where a run shows only the last round."""
        for node in graph.nodes:
            if node.op == "If":
                self._visit_if(node)
            elif (shaping := self._shaping(node)) is not None and self._shapes.issuperset(node.reads):
                if node.op in _MEASURES or (self._contents.issuperset(node.reads) and not node.is_random):
                    self._contents.update(node.writes)
                if self._contents.issuperset(filter(None, map(node.input, shaping))):
                    self._shapes.update(node.writes)
            self._contents.update(v for v in node.writes if self._invariants[v].numbers is not None)

    def _visit_if(self, node: Node) -> None:
        for body in node.bodies.values():
            self._visit(body)
        condition = node.input(0)
        if condition and (numbers := self.info(condition).numbers):
            taken = node.bodies.get("then_branch" if numbers[0] else "else_branch")
            for result, output in zip(taken.outputs if taken else (), node.outputs, strict=False):
                for known in (self._shapes, self._contents):
                    if output and result in known:
                        known.add(output)

    def _shaping(self, node: Node) -> Sequence[int] | None:
        """The inputs whose contents decide the node's output shapes. None if that is not known."""
        if node.op == "Compress" and node in self._on_cpu:
            return None
        infos = [self._invariants[value] for value in (*node.reads, *node.writes)]
        if (
            node.bodies
            or node.op == "ImageDecoder"
            or any(not i.is_tensor or i.type == "string" for i in infos)
        ):
            return None
        if node.schema and node.schema.onnx:
            return shaping_inputs(node.op)
        kernels = history("directml", node.op)  # These get their shapes before they read any other input.
        return [index for kernel in kernels for index in kernel.cpu_inputs] if kernels else None
