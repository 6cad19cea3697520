"""Equivalent forms of a node, for faults that no rule knows. Only a device can tell which of them helps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from dmlcheck.model.graph import Node
from dmlcheck.transforms import keep_on_cpu
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import Edit, Key, NoRewrite, Patch, malformed_is_refused
from dmlcheck.transforms.forms import barriers, decomposed, reshaped  # noqa: F401 (they declare forms)
from dmlcheck.transforms.forms.form import DECLARED, Form
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.opset.decompositions import EXACT_BODIES
from dmlcheck.transforms.opset.downgrade import expanded
from dmlcheck.transforms.retype import retype

Recipe = tuple[str, Callable[[], Patch]]

_ON_THE_CPU = (
    Form(keep_on_cpu.BETWEEN_NODES, (), keep_on_cpu.between_nodes),
    Form(keep_on_cpu.IN_A_LOOP, (), keep_on_cpu.in_a_loop),
)


class FormEdit(Edit):
    """Puts one form in a node's place. If it is dropped, the node's other forms are still tried."""

    @property
    def key(self) -> Key:
        return self.description, self.subject


def on_device(nodes: Sequence[Node], invariants: Invariants) -> list[Edit]:
    """Edits of one node each, which leave it on the device. Those that add the fewest nodes come first."""
    edits: list[Edit] = []
    for node in nodes:
        forms = [form for form in DECLARED if node.op in form.ops]
        forms += [barriers.BARRIER] if _feeds_another(node, nodes) else []
        recipes = [_retyped(node, invariants, "float", "the same node in float32, between Casts")]
        recipes += [_built(node, invariants, form) for form in forms]
        if node.op in EXACT_BODIES:
            body = partial(expanded, node, invariants, invariants.model.opsets.get("", 0))
            recipes.append(("the operators by which ONNX defines it", body))
        edits += _edits(node, recipes)
    return sorted(edits, key=_added_nodes)


def with_detour(nodes: Sequence[Node], invariants: Invariants) -> Iterator[Edit]:
    """Edits that part a group of nodes, by passing one value through the CPU."""
    for node in nodes:
        if _feeds_another(node, nodes):
            yield from _edits(node, [_built(node, invariants, barriers.DETOUR)])


def on_cpu(node: Node, invariants: Invariants) -> Iterator[Edit]:
    """Edits that may move the node to the CPU. Whether one does depends on the provider's kernels."""
    in_double = _retyped(node, invariants, "double", "the same node in float64, between Casts")
    return _edits(node, [in_double, *(_built(node, invariants, form) for form in _ON_THE_CPU)])


def _edits(node: Node, recipes: Sequence[Recipe]) -> Iterator[Edit]:
    for description, make in () if node.bodies else recipes:
        with suppress(NoRewrite), malformed_is_refused():
            patch = make()
            yield FormEdit(rule="", description=description, subject=node.path, patches={node: patch})


def _built(node: Node, invariants: Invariants, form: Form) -> Recipe:
    def make() -> Patch:
        builder = NodeBuilder(node, invariants)
        return builder.finish(form.build(builder))

    return form.description, make


def _retyped(node: Node, invariants: Invariants, type_: str, description: str) -> Recipe:
    def make() -> Patch:
        if type_ == "float" and any(invariants[value].type == "double" for value in node.reads + node.writes):
            raise NoRewrite("float32 would lose precision")
        return retype(invariants, [node], type_).patches[node]

    return description, make


def _feeds_another(node: Node, group: Sequence[Node]) -> bool:
    return any(reader in group for value in node.writes[:1] for reader in value.consumers)


def _added_nodes(edit: Edit) -> int:
    return sum(new.op_type != "Constant" for patch in edit.patches.values() for new in patch)
