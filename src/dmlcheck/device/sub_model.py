"""Prepares some nodes as a model of their own, to run with their traced inputs."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from onnx import ModelProto, TensorProto

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.build import build
from dmlcheck.model.extract import SubModel, boundary, extract_nodes, joined
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo, byte_size, contradicts
from dmlcheck.model.weights import Array
from dmlcheck.runtime.providers import Settings
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.values import Tensors, from_wire
from dmlcheck.transforms.references import needs_reference, with_references

_EMBEDDED_BYTES = 2**30  # Protobuf ends at 2 GiB, so weights beyond this are fed as inputs.


@dataclass(frozen=True)
class SubModelRun:
    """A sub-model, with the session settings and the inputs to run it with."""

    sub_model: SubModel
    settings: Settings
    runs: list[Tensors]  # The inputs of each run, in one session.
    node_count: int
    needs_reference: bool  # The CPU lacks one of its operators, or computes it inexactly.

    def run(self, runner: Runner) -> list[Any]:
        """The results of the last run."""
        runner.create(self.sub_model.pieces, self.settings)
        for tensors in self.runs:
            feeds = {value.name: tensors[value].for_device for value in self.sub_model.inputs}
            results = runner.run(feeds, compiles=self.node_count > 1)
        return [from_wire(result) for result in results]

    def reference(self) -> "SubModelRun":
        """The run that gives the right results on the CPU."""
        if not self.needs_reference:
            return self
        model = with_references(build(ModelProto.FromString(joined(self.sub_model.pieces)), Path()))
        return replace(self, sub_model=self.sub_model._replace(pieces=[model.proto.SerializeToString()]))

    def failure_on_cpu(self, cpu: Runner) -> RunError | None:
        try:
            replace(self.reference(), settings=Settings(optimise=self.settings.optimise)).run(cpu)
        except RunError as failure:
            return failure
        return None


def prepare_run(
    analysis: Analysis, nodes: Sequence[Node], runs: list[Tensors], settings: Settings, prefix: str = ""
) -> SubModelRun:
    """Constants stay constants, and shapes stay as the runtime sees them, also dynamic or outdated ones.

    Each of these decides which code of the provider runs.
    """
    tensors, reads = runs[0], boundary(nodes)[0]
    constants: dict[Value, TensorProto | Array] = {}
    room = _EMBEDDED_BYTES
    for value in reads:
        info = tensors[value].info
        size = byte_size(info.type, info.count or 0)
        if value in analysis.optimizations.constants and size <= room:
            constants[value] = tensors[value].array if value.initializer is None else value.initializer
            room -= size

    def declare(value: Value) -> TensorInfo:
        assumed = analysis.assumed.infos[value]
        real = [run[value].info for run in runs if value in run]
        # The runtime would refuse a feed that contradicts its declaration.
        if value in reads and any(contradicts(assumed.shape, info.shape) for info in real):
            return TensorInfo(real[0].type, (None,) * len(real[0].shape or ()))
        if value not in reads and not value.declared.shape:  # The runtime's own inference, not ours.
            return TensorInfo(real[0].type if real else assumed.type)
        return TensorInfo(real[0].type if real else assumed.type, assumed.shape)

    sub_model = extract_nodes(analysis.model, nodes, declare, constants, prefix=prefix)
    inner = [inner for node in nodes for body in node.bodies.values() for inner in body.walk()]
    infos = ChainMap({value: tensor.info for value, tensor in tensors.items()}, analysis.assumed.infos)
    return SubModelRun(
        sub_model,
        settings,
        [{value: run[value] for value in sub_model.inputs} for run in runs],
        len(nodes) + len(inner),
        any(needs_reference(node, infos) for node in (*nodes, *inner)),
    )
