"""Runs one node on the CPU, through its reference in standard operators if the CPU cannot run it exactly."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from onnx import NodeProto

from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.extract import extract_nodes
from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.infer_node import NodeInference
from dmlcheck.model.tensor_info import UNKNOWN, TensorInfo
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.values import TracedTensor
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.references import needs_reference, patch_with_references, reference_patch

_CONFIG = {"session.disable_prepacking": "1"}  # Weights are fed, so packing them would gain nothing.
_SMALL, _LARGE = (Settings(optimise=False, threads=threads, config=_CONFIG) for threads in (1, 0))
_SAVED_ATTRIBUTE_BYTES = 4096


def run_alone(
    model: Model,
    cpu: Runner,
    node: Node,
    tensors: Mapping[Value, TracedTensor],
    *,
    keep: bool,
    patch: Sequence[NodeProto] = (),
) -> dict[Value, Any]:
    """Runs a node on the CPU with everything fed, weights too. So alike nodes can use one session."""
    is_large = any((tensors[value].info.count or 0) > 2**18 for value in node.reads)
    reads = {value: tensors[value].info for value in node.reads}
    if not patch or patch == [node.proto]:  # In another opset, a node can be its own patch.
        patch = _reference(model, node, reads)
    key = None if patch else _session_key(model, node, reads)
    sessions = cpu.worker.saved_threaded if is_large else cpu.worker.saved
    if saved := sessions.find(key):
        feeds = dict(zip(saved.inputs, (tensors[value].for_cpu for value in reads), strict=True))
        try:
            return dict(zip(node.writes, cpu.run(feeds, keep=keep, slot=saved.slot), strict=True))
        except RunError as failure:
            if failure.kind != "run-error":
                raise
            key = None  # The error names the node that the session was made for, so this one gets its own.
    # Without shapes, the runtime's inference cannot refuse what it would run in the model.
    # A few operators need them, though.
    for declared in ({value: TensorInfo(info.type) for value, info in reads.items()}, reads):
        sub_model = extract_nodes(model, [node], defaultdict(TensorInfo, declared).__getitem__, patch=patch)
        try:
            cpu.create(sub_model.pieces, _LARGE if is_large else _SMALL)
            break
        except RunError as failure:
            if declared is reads or failure.kind != "create-error":
                raise
    if key and declared is not reads:
        cpu.save(sessions.add(key, [value.name for value in reads]))
    results = cpu.run({value.name: tensors[value].for_cpu for value in sub_model.inputs}, keep=keep)
    return dict(zip(sub_model.outputs, results, strict=True))


def _session_key(model: Model, node: Node, reads: TensorInfos) -> object:
    """All that a node's session depends on. None if the session has a state, or is large."""
    is_large = node.bodies or sum(map(len, node.settings)) > _SAVED_ATTRIBUTE_BYTES
    if is_large or node.is_random or not (node.schema and node.schema.onnx):
        return None
    places = {value: (index, info.type) for index, (value, info) in enumerate(reads.items())}
    wiring = tuple([value and places[value] for value in node.inputs]), *map(bool, node.outputs)
    return model.path, model.proto.ir_version, *model.opsets.items(), node.op, node.settings, wiring


class _OfOneStep(Invariants):
    """A reference that is run once may rely on the shapes that the node has now."""

    def __init__(self, model: Model, infos: TensorInfos) -> None:
        super().__init__(model)
        self._now = infos

    def __getitem__(self, value: Value) -> TensorInfo:
        return self._now.get(value, UNKNOWN)


def _reference(model: Model, node: Node, reads: TensorInfos) -> Sequence[NodeProto]:
    """Empty if the CPU runs the node as it is."""
    infos = {value: TensorInfo(info.type, info.shape) for value, info in reads.items()}
    if node.bodies:
        with suppress(UnreadableModel):
            return patch_with_references(model, node, [node.proto], infos)
        return ()
    outputs = NodeInference(model.opsets)(node, [infos[v] if v else None for v in node.inputs]).outputs
    infos.update((value, info) for value, info in zip(node.outputs, outputs, strict=False) if value)
    if needs_reference(node, defaultdict(TensorInfo, infos)):
        with suppress(NoRewrite):  # The node stays, and the runtime says what is wrong with it.
            return reference_patch(node, _OfOneStep(model, infos))
    return ()
