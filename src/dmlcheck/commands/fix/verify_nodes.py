"""Compares each replaced node with what replaces it, on the values that the node really gets.

This tells which rewrite is wrong, sees an error that later nodes would hide, and works where the
model's outputs are random or amplify every rounding.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import ModelProto

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.releases import installed_release
from dmlcheck.device.compare import is_float
from dmlcheck.device.tolerances import judge_node
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.build import build
from dmlcheck.model.extract import cut, joined
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.infer import infer
from dmlcheck.model.tensor_info import TensorInfo, dtype_of, type_proto
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.options import Options
from dmlcheck.runtime.messages import essence
from dmlcheck.runtime.providers import NO_OPTIMISATION
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.search import Inputs, NoInputs, Search
from dmlcheck.trace.tracer import Step, Trace, Tracer
from dmlcheck.trace.values import Sample, from_wire
from dmlcheck.transforms.edit import Edit
from dmlcheck.transforms.invariants import Invariants

Feeds = Mapping[str, Any]

_FLOAT32 = Options(rtol=1e-4, atol=1e-4)  # Tighter than for a GPU: only the order of a sum may differ.


@dataclass
class NodeComparison:
    """What is known of one node's replacement."""

    matches: int = 0
    largest: float = 0.0
    fault: str = ""


class _AllSeen(Exception):
    """The rest of the trace has no replaced node."""


def largest_difference(expected: Any, actual: Any) -> float:
    """Among the finite numbers. What cannot be subtracted has been judged by other means."""
    if isinstance(expected, list) and isinstance(actual, list):
        return max(map(largest_difference, expected, actual), default=0.0)
    if not isinstance(expected, np.ndarray) or expected.shape != np.shape(actual):
        return 0.0
    if expected.dtype.kind not in "iub" and not is_float(expected):
        return 0.0
    differing = expected != actual
    with np.errstate(all="ignore"):
        gaps = np.abs(expected[differing].astype(np.float64) - actual[differing].astype(np.float64))
    return float(gaps[np.isfinite(gaps)].max(initial=0))


class Regions:
    """The replaced nodes of one round, each with its comparison so far."""

    def __init__(self, analysis: Analysis, edits: Sequence[Edit], cpu: Runner, options: Options) -> None:
        self._analysis, self._model, self._cpu, self._options = analysis, analysis.model, cpu, options
        self._edits = {node: edit for edit in edits for node in edit.patches if not node.bodies}
        self._ir_version = installed_release(cpu.environment["onnxruntime"]).ir
        self.proofs = {node: NodeComparison() for node in self._edits}

    def compare_in_place(self, feeds: Feeds, progress: Callable[[int, int], None]) -> None:
        waiting = set(self.proofs)

        def observe(step: Step) -> None:
            if step.node in self.proofs:
                self._compare(step.node, step.samples)
                if not step.node.graph.owner:  # In a body it may come again, with other shapes.
                    waiting.remove(step.node)
                progress(len(self.proofs) - len(waiting), len(self.proofs))
            if not waiting:
                raise _AllSeen

        given = {value: feeds[value.name] for value in self._model.graph.inputs if value.name in feeds}
        with contextlib.suppress(_AllSeen):
            Tracer(self._model, self._analysis.assumed.infos, self._cpu).run(given, observe)

    def compare_the_rest_alone(self, invariants: Invariants) -> None:
        """A node that no run reached is cut out, and gets inputs of its own."""
        for node, proof in self.proofs.items():
            if not proof.matches and not proof.fault and node not in self._edits[node].unchanged:
                with contextlib.suppress(NoInputs, UnreadableModel):
                    self._compare_alone(node, invariants)

    def _compare_alone(self, node: Node, invariants: Invariants) -> None:
        constants: dict[Value, Any] = {v: v.initializer for v in node.reads if v.is_constant}
        for value in node.reads:
            if (info := invariants[value]).numbers is not None and value not in constants:
                constants[value] = np.array(info.numbers, dtype_of(str(info.type))).reshape(info.sizes or ())

        def likely(value: Value) -> TensorInfo:
            """Only inputs are generated from it, so a declared shape is good enough."""
            info = self._analysis.infos[value]
            return info if info.type and info.shape is not None else invariants[value]

        piece = cut(self._model, [node], likely, constants)
        if len(piece.outputs) != len(node.writes) or any(not likely(value).type for value in piece.inputs):
            return
        alone = build(ModelProto.FromString(joined(piece.pieces)), self._model.path)
        infos, own = infer(alone).infos, {value.name: value for value in node.reads + node.writes}

        def observe(step: Step) -> None:
            self._compare(node, {own[value.name]: sample for value, sample in step.samples.items()})

        def trace(inputs: Inputs) -> Trace:
            return Tracer(alone, infos, self._cpu).run(inputs.feeds, observe)

        list(Search(alone, infos, trace, self._options.seed, self._options.timeout).runs(UserInputs()))

    def _compare(self, node: Node, samples: Mapping[Value, Sample]) -> None:
        proof = self.proofs[node]
        if proof.fault:
            return
        try:
            actual = self._run_patch(node, samples)
        except RunError as failure:
            proof.fault = f"the rewrite fails on the CPU: {essence(str(failure))}"
            return
        is_float32 = samples[node.writes[0]].info.type == "float"
        difference = judge_node(node, samples, actual, _FLOAT32 if is_float32 else Options())
        if difference.is_fault:
            proof.fault = (
                f"the rewrite changes the result: {difference.detail.replace('the CPU', 'the node')}"
            )
        elif difference.kind == "same":
            proof.matches += 1
            expected = [] if node.is_random else [samples[value].data for value in node.writes]
            proof.largest = max(proof.largest, largest_difference(expected, actual))

    def _run_patch(self, node: Node, samples: Mapping[Value, Sample]) -> list[Any]:
        edit, proto = self._edits[node], ModelProto(ir_version=self._ir_version)
        graph, reads = proto.graph, dict.fromkeys(node.reads)
        graph.name = "patch"
        graph.node.extend(edit.patches[node])
        self._model.weights.embed_in(graph)
        for value in reads:
            graph.input.add(name=value.name, type=type_proto(samples[value].info.type))
        for value in node.writes:
            graph.output.add(name=value.name)
        opsets = {**self._model.opsets, **edit.opsets}
        for domain in {"", node.op.rpartition("::")[0]} & opsets.keys():
            proto.opset_import.add(domain=domain, version=opsets[domain])
        try:
            self._cpu.create([proto.SerializeToString()], NO_OPTIMISATION)
        except RunError:  # As in the trace, shapes are only declared for the few operators that need them.
            for info, value in zip(graph.input, reads, strict=True):
                info.type.CopyFrom(type_proto(samples[value].info.type, samples[value].info.shape))
            self._cpu.create([proto.SerializeToString()], NO_OPTIMISATION)
        return [from_wire(result) for result in self._cpu.run({v.name: samples[v].for_cpu for v in reads})]
