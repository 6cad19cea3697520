"""References: nodes that the CPU can run, in place of a node that only a GPU has a kernel for.

With them the trace goes on past such a node, and a device has something to be compared with.
"""

import contextlib
from collections.abc import Callable, Mapping

from onnx import ModelProto

from dmlcheck.model.build import build
from dmlcheck.model.extract import extract_nodes, joined
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.infer import infer
from dmlcheck.model.tensor_info import UNKNOWN, TensorInfo
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import Edit, NoRewrite, Patch, malformed_is_refused
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.references import deformable, diffusion, fused, signals, widening
from dmlcheck.transforms.unsigned_weights import saturates, unsigned_patch

Infos = Mapping[Value, TensorInfo]

FORMS: dict[str, Callable[[NodeBuilder], str]] = {
    **diffusion.FORMS,
    **fused.FORMS,
    "DeformConv": deformable.deform_conv,
    "DFT": signals.inverse_real_dft,
    "STFT": signals.complex_stft,
}
_ASSUMED_OPSET = 21  # For a model that imports no standard operators. The runtime then takes its newest.


def needs_reference(node: Node, infos: Infos) -> bool:
    """Whether the CPU cannot run the node, or not exactly, and there is a reference for it."""
    if node.op == diffusion.ATTENTION:
        return not node.input(2)  # The CPU takes no packed inputs.
    if node.op == "DFT":
        return bool(node.attribute("inverse") and node.attribute("onesided"))
    if node.op == "STFT":
        return any((infos[signal].shape or ())[2:] == (2,) for signal in node.reads[:1])
    return node.op in FORMS or saturates(node, infos) or bool(widening.wider_types(node, infos.__getitem__))


def reference(g: NodeBuilder) -> str:
    return FORMS.get(g.node.op, widening.in_wider_types)(g)


def reference_patch(node: Node, invariants: Invariants) -> Patch:
    """The reference of one node. It needs no proved shapes. Raises NoRewrite for a malformed node."""
    if saturates(node, infos := {value: invariants[value] for value in node.reads}):
        return unsigned_patch(node, infos)
    g = NodeBuilder(node, invariants, invariants.model.opsets.get("", _ASSUMED_OPSET))
    with malformed_is_refused():
        return g.finish(reference(g))


def with_references(model: Model, infos: Infos | None = None) -> Model:
    """A copy in which each node that needs a reference has it. Values keep their names."""
    infos = infos or infer(model).infos
    invariants, patches = Invariants(model, [infos]), {}
    for node in model.nodes:
        if needs_reference(node, infos):
            with contextlib.suppress(NoRewrite):  # The node stays, and the runtime says what is wrong.
                patches[node] = reference_patch(node, invariants)
    return (
        apply_edits(model, [Edit(rule="", description="references", patches=patches)]) if patches else model
    )


def patch_with_references(model: Model, node: Node, patch: Patch, infos: Infos) -> Patch:
    """The rewrite of a node that needs a reference, in a form that the CPU can run."""
    part = extract_nodes(model, [node], lambda value: infos.get(value, UNKNOWN), patch=patch)
    alone = build(ModelProto.FromString(joined(part.pieces)), model.path)
    return list(with_references(alone).proto.graph.node)
