"""Runs chosen nodes in another floating-point type, with Casts at the edge of each group.

Nodes that are not chosen stay as they are. So a value changes its type only if all its readers are chosen,
and the inputs and outputs of a graph keep theirs. The edit of a single node is a patch like any other.
"""

from collections.abc import Callable, Collection, Iterator
from copy import deepcopy

from onnx import NodeProto, helper, numpy_helper

from dmlcheck.analysis.kernels import expand_types, history
from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.graph import Graph, Node, Value
from dmlcheck.model.tensor_info import ELEMENT_CODES, dtype_of, type_name
from dmlcheck.transforms.edit import MARK, Edit, NoRewrite, Patch
from dmlcheck.transforms.invariants import Invariants

FLOATS = ("float16", "float", "double")
_TYPE_IS_AN_ATTRIBUTE = ("Cast", "ConstantOfShape")

TypeOf = Callable[[Value], str | None]


def retype(
    invariants: Invariants, nodes: Collection[Node], type_: str, *, converts_weights: bool = False
) -> Edit:
    """Raises NoRewrite if a node has no form in that type. The caller names the edit's rule and subject.

    With `converts_weights`, a weight that only these nodes read is stored in the new type, with no Cast.
    """
    editor = _Retyper(invariants, nodes, type_, converts_weights)
    patches = {node: editor.patch(node) for node in invariants.model.nodes if node in nodes}
    description = f"the same {'node' if len(nodes) == 1 else 'nodes'} in {type_name(type_)}, between Casts"
    return Edit(rule="", description=description, patches=patches, types=editor.types)


def changing(node: Node, type_: str, type_of: TypeOf) -> tuple[list[int], list[int]]:
    """The positions of the inputs and of the outputs that take the new type. Raises NoRewrite if none can."""
    refusal = NoRewrite(f"{node.op_type} has no form in {type_name(type_)} here")
    types = {value: type_of(value) for value in (*node.reads, *node.writes)}
    is_plain = all(own and "(" not in own for own in types.values())
    if not node.schema or node.bodies or node.op == "BitCast" or not is_plain:
        raise refusal
    inputs, outputs = (
        {
            index: constraint
            for index, (constraint, value) in enumerate(side)
            if value and types[value] in FLOATS and types[value] != type_
        }
        for side in (node.schema.constrained(node.inputs, ()), node.schema.constrained((), node.outputs))
    )
    # Such an input holds sizes or positions, as the scales of Resize do, unless the result has its type.
    settings = {inputs[index] for index in inputs if index and index in shaping_inputs(node.op)}
    free = {*inputs.values()} - (settings - {*outputs.values()})
    if node.op in _TYPE_IS_AN_ATTRIBUTE:
        free |= {*outputs.values()}
    free = {constraint for constraint in free if _allows(node, constraint, type_)}
    # Only a normalization has further float outputs that are known not to follow its inputs.
    follows = free.issuperset(outputs.values()) or (
        node.op.endswith("Normalization") and outputs.get(0) in free
    )
    if not free or not follows:
        raise refusal
    return [i for i in inputs if inputs[i] in free], [i for i in outputs if outputs[i] in free]


def can_retype(node: Node, type_: str, type_of: TypeOf) -> bool:
    try:
        changing(node, type_, type_of)
    except NoRewrite:
        return False
    return True


def _allows(node: Node, constraint: str, type_: str) -> bool:
    assert node.schema
    if node.schema.onnx:
        allowed = {each.type_param_str: each.allowed_type_strs for each in node.schema.onnx.type_constraints}
        return f"tensor({type_})" in allowed.get(constraint, ())
    kernels = (*history("directml", node.op), *history("cpu", node.op))
    return any(type_ in expand_types(kernel.types.get(constraint, "")) for kernel in kernels)


class _Retyper:
    """Writes the patch of each chosen node. It must get them in execution order."""

    def __init__(
        self, invariants: Invariants, nodes: Collection[Node], type_: str, converts_weights: bool
    ) -> None:
        self._invariants, self._type, self._converts_weights = invariants, type_, converts_weights
        self._changing = {node: changing(node, type_, self._type_of) for node in nodes}
        self._taken = set(invariants.names)
        self._results: dict[Value, str] = {}  # The name under which a chosen node writes the new type.
        self._casts: dict[tuple[Value, Graph], str] = {}
        self.types: dict[Value, str] = {}

    def patch(self, node: Node) -> Patch:
        inputs, outputs = self._changing[node]
        proto, before, after = deepcopy(node.proto), list[NodeProto](), list[NodeProto]()
        for index, value in _at(inputs, node.inputs):
            proto.input[index] = self._read(value, node, before)
        for index, value in _at(outputs, node.outputs):
            if self._is_read_only_in_new_type(value):
                self._results[value], self.types[value] = value.name, self._type
            else:
                proto.output[index] = self._results[value] = self._fresh(value.name, self._type)
                after.append(self._cast(node, proto.output[index], value.name, str(self._type_of(value))))
        if node.name or after or not node.label.startswith(f"{node.op_type}("):  # It keeps its path.
            proto.name = node.label
        if outputs and node.op in _TYPE_IS_AN_ATTRIBUTE:
            self._set_result_type(node, proto)
        return [*before, proto, *after]

    def _read(self, value: Value, node: Node, casts: Patch) -> str:
        if value in self._results:
            return self._results[value]
        if self._converts_weights and value.is_constant and self._is_read_only_in_new_type(value):
            self.types[value] = self._type
        elif node.op not in ("Cast", "Shape", "Size"):  # These read any type.
            if (value, node.graph) not in self._casts:
                self._casts[value, node.graph] = self._fresh(node.path, self._type)
                casts.append(self._cast(node, value.name, self._casts[value, node.graph], self._type))
            return self._casts[value, node.graph]
        return value.name

    def _is_read_only_in_new_type(self, value: Value) -> bool:
        return not value.is_output and all(
            reader in self._changing and index in self._changing[reader][0]
            for reader in value.consumers
            for index, read in enumerate(reader.inputs)
            if read is value
        )

    def _set_result_type(self, node: Node, proto: NodeProto) -> None:
        if node.op == "Cast":
            new = helper.make_attribute("to", ELEMENT_CODES[self._type])
        else:
            stored = node.attribute("value") or helper.make_tensor("", ELEMENT_CODES["float"], [1], [0])
            fill = self._invariants.model.weights.array(stored).astype(dtype_of(self._type))
            new = helper.make_attribute("value", numpy_helper.from_array(fill))
        del proto.attribute[:]
        proto.attribute.append(new)

    def _cast(self, node: Node, source: str, result: str, type_: str) -> NodeProto:
        name = self._fresh(node.label, "Cast")
        return helper.make_node("Cast", [source], [result], name, to=ELEMENT_CODES[type_])

    def _fresh(self, name: str, word: str) -> str:
        """`name` belongs to a chosen node, so the edits of other nodes cannot choose the same."""
        fresh, serial = f"{name}{MARK}{word}", 0
        while fresh in self._taken:
            serial += 1
            fresh = f"{name}{MARK}{word}_{serial}"
        self._taken.add(fresh)
        return fresh

    def _type_of(self, value: Value) -> str | None:
        return self._invariants[value].type


def _at(indices: list[int], values: tuple[Value | None, ...]) -> Iterator[tuple[int, Value]]:
    return ((index, value) for index in indices if (value := values[index]))
