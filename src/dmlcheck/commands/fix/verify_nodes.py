"""Compares each replaced node with what replaces it, on the values that the node really gets.

This tells which rewrite is wrong, sees an error that later nodes would hide, and works where the
model's outputs are random or amplify every rounding.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from onnx import ModelProto

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.device.tolerances import Tolerances, compare_node
from dmlcheck.errors import UnreadableModel
from dmlcheck.model.build import build
from dmlcheck.model.extract import extract_nodes, joined
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.infer import infer
from dmlcheck.model.tensor_info import TensorInfo, data_of_info
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.runtime.messages import short_error
from dmlcheck.runtime.runner import RunError, Runner
from dmlcheck.trace.inputs import Inputs, NoInputs
from dmlcheck.trace.search import InputSearch
from dmlcheck.trace.tracer import Step, Trace, Tracer, run_alone
from dmlcheck.trace.values import TracedTensor, from_wire
from dmlcheck.trace.waypoints import run_again
from dmlcheck.transforms.edit import Edit
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.references import needs_reference, patch_with_references

_FLOAT32 = Tolerances(rtol=1e-4, atol=1e-4)  # Tighter than for a GPU: only the order of a sum may differ.


class NodeComparison(NamedTuple):
    """How a node's replacement compares with the node, over all runs so far."""

    matched: bool = False
    largest: float = 0.0
    fault: str = ""
    has_reference: bool = False  # It was compared with our reference, for want of an exact CPU kernel.


class _AllSeen(Exception):
    """Ends a trace once no replaced node is left in it."""


class NodeVerifier:
    """Compares the replaced nodes of one round of edits, and collects the results in `comparisons`."""

    def __init__(self, analysis: Analysis, edits: Sequence[Edit], cpu: Runner, seed: int) -> None:
        self._analysis, self._model, self._cpu, self._seed = analysis, analysis.model, cpu, seed
        self._edits = {n: edit for edit in edits if not edit.deletes for n in edit.patches if not n.bodies}
        self.comparisons = dict.fromkeys(self._edits, NodeComparison())

    def observe(self, step: Step) -> None:
        """For a trace that is made anyway."""
        if step.node in self._edits:
            self._compare(step.node, step.tensors)

    def compare_in_place(
        self, feeds: Mapping[str, Any], progress: Callable[[int, int], None], earlier: Self | None = None
    ) -> None:
        """`earlier` has observed a trace on the same feeds. What matched there is not compared again."""
        nodes = self._edits.keys() - (self._take_matches(earlier) if earlier else set())
        waiting = set(nodes)

        def observe(step: Step) -> None:
            if step.node in nodes:
                self._compare(step.node, step.tensors)
                if not step.node.graph.owner:  # In a subgraph it may come again, with other shapes.
                    waiting.discard(step.node)
                progress(len(self._edits) - len(waiting), len(self._edits))
            if not waiting:
                raise _AllSeen

        infos = self._analysis.assumed.infos
        with contextlib.suppress(_AllSeen):
            run_again(Tracer(self._model, infos, self._cpu), nodes, feeds, infos, observe)

    def _take_matches(self, earlier: Self) -> set[Node]:
        """Records, and returns, the nodes that matched the very same replacement."""
        taken = set()
        for node, edit in self._edits.items():
            found, so_far = earlier.comparisons.get(node), self.comparisons[node]
            if not found or not found.matched or so_far.fault:
                continue
            tried = earlier._edits[node]
            if (tried.opsets, tried.patches[node]) == (edit.opsets, edit.patches[node]):
                self.comparisons[node] = found._replace(largest=max(so_far.largest, found.largest))
                taken.add(node)
        return taken

    def compare_the_rest_alone(self, invariants: Invariants) -> None:
        """A node that no run reached is extracted, and gets generated inputs of its own."""
        for node, edit in self._edits.items():
            if self.comparisons[node] == NodeComparison() and node not in edit.unchanged:
                with contextlib.suppress(NoInputs, UnreadableModel):
                    self._compare_alone(node, invariants)

    def _compare_alone(self, node: Node, invariants: Invariants) -> None:
        constants: dict[Value, Any] = {v: v.initializer for v in node.reads if v.is_constant}
        for value in node.reads:
            if (info := invariants[value]).numbers is not None and value not in constants:
                constants[value] = data_of_info(info)

        def likely(value: Value) -> TensorInfo:
            """Only inputs are generated from it, so a declared shape is good enough."""
            info = self._analysis.infos[value]
            return info if info.type and info.shape is not None else invariants[value]

        part = extract_nodes(self._model, [node], likely, constants)
        if len(part.outputs) != len(node.writes) or any(not likely(value).type for value in part.inputs):
            return
        alone = build(ModelProto.FromString(joined(part.pieces)), self._model.path)
        infos, own = infer(alone).infos, {value.name: value for value in node.reads + node.writes}

        def observe(step: Step) -> None:
            self._compare(node, {own[value.name]: tensor for value, tensor in step.tensors.items()})

        def trace(inputs: Inputs) -> Trace:
            return Tracer(alone, infos, self._cpu).run(inputs.feeds, observe)

        list(InputSearch(alone, infos, trace, self._seed, self._cpu.timeout).runs(UserInputs()))

    def _compare(self, node: Node, tensors: Mapping[Value, TracedTensor]) -> None:
        edit, so_far = self._edits[node], self.comparisons[node]
        if so_far.fault:
            return
        model = replace(self._model, opsets={**self._model.opsets, **edit.opsets})
        patch, infos = edit.patches[node], {value: tensor.info for value, tensor in tensors.items()}
        if has_reference := needs_reference(node, self._analysis.infos):
            patch = patch_with_references(model, node, patch, infos)
        try:
            results = run_alone(model, self._cpu, node, tensors, keep=False, patch=patch)
        except RunError as error:
            self.comparisons[node] = NodeComparison(fault=f"it fails on the CPU: {short_error(str(error))}")
            return
        tolerances = _FLOAT32 if tensors[node.writes[0]].info.type == "float" else Tolerances()
        found = compare_node(node, tensors, [from_wire(results[value]) for value in node.writes], tolerances)
        if found.is_fault:
            self.comparisons[node] = NodeComparison(fault=f"it changes the result: {found.detail}")
        elif found.kind == "same":
            self.comparisons[node] = NodeComparison(
                True, max(so_far.largest, found.largest), "", has_reference
            )
