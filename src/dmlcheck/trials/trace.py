"""Runs a model on the CPU one node at a time, into its branches and loops, and shows each step."""

import math
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, helper

from dmlcheck import limits
from dmlcheck.model.cut import cut
from dmlcheck.model.dependence import shaping_inputs
from dmlcheck.model.facts import Fact, byte_size
from dmlcheck.model.graph import Graph, Model, Node, Value
from dmlcheck.model.infer_node import NodeInference
from dmlcheck.runtime.device import Device, Failure
from dmlcheck.runtime.providers import Settings
from dmlcheck.trials.sample import Sample

STEPPED_ROUNDS = 16  # Of each loop. The runtime then runs the loop itself, to its end.
_SMALL, _LARGE = (
    Settings(optimise=False, threads=threads, config={"session.disable_prepacking": "1"})
    for threads in (1, 0)
)
_FLOAT16_MAX = np.finfo(np.float16).max

Scope = ChainMap[Value, Sample]


class Step(NamedTuple):
    node: Node
    samples: dict[Value, Sample]  # All that it read and wrote. What is put here is what goes on.


class Stop(NamedTuple):
    """The first node that could not be run."""

    node: Node
    cause: str
    is_final: bool  # Other inputs are not worth a try: this took long, and would again.


@dataclass
class Trace:
    facts: dict[Value, Fact] = field(default_factory=dict)  # The latest of each value.
    ran: set[Node] = field(default_factory=set)
    outputs: list[Sample] = field(default_factory=list)
    stop: Stop | None = None
    steps: list[Step] | None = None  # All of them, where someone found them small enough to keep.


def run_alone(
    model: Model, cpu: Device, node: Node, samples: Mapping[Value, Sample], *, keep: bool
) -> dict[Value, Any]:
    """Runs a node on the CPU with everything fed, weights too."""
    is_large = any((samples[value].fact.count or 0) > 2**18 for value in node.reads)
    reads = {value: samples[value].fact for value in node.reads}
    # Without shapes, the runtime's inference cannot refuse what it would run in the model.
    # A few operators need them, though.
    for declared in ({value: Fact(fact.type) for value, fact in reads.items()}, reads):
        piece = cut(model, [node], defaultdict(Fact, declared).__getitem__)
        try:
            cpu.create(piece.pieces, _LARGE if is_large else _SMALL)
            break
        except Failure as failure:
            if declared is reads or failure.kind != "create-error":
                raise
    results = cpu.run({value.name: samples[value].for_cpu for value in piece.inputs}, keep=keep)
    return dict(zip(piece.outputs, results, strict=True))


class Tracer:
    def __init__(
        self, model: Model, facts: Mapping[Value, Fact], cpu: Device, keep_outputs: bool = True
    ) -> None:
        self.model, self.cpu, self._keep_outputs = model, cpu, keep_outputs
        self._static = facts
        self._infer = NodeInference(model.opsets)

    def run(
        self, feeds: Mapping[Value, Any], observe: Callable[[Step], None], skip: Node | None = None
    ) -> Trace:
        """A node that fails only holds up those that need its results. `skip` is one that is known to."""
        self._skip = skip
        self._trace, self._observe, self._rounds = Trace(), observe, Counter[Node]()
        self._ended = False
        inputs = {value: Sample.of(data, value.declared.type) for value, data in feeds.items()}
        outputs = self._graph(self.model.graph, ChainMap(inputs))
        if outputs and not self._ended:  # Out of the worker, which a later trace may crash.
            self._trace.outputs = [Sample.of(sample.data, sample.fact.type) for sample in outputs]
        return self._trace

    def _graph(self, graph: Graph, scope: Scope) -> list[Sample] | None:
        kept = set(graph.outputs if graph.owner or self._keep_outputs else ())
        last_reader = {value: node for node in graph.nodes for value in node.writes + node.reads}
        self._trace.facts.update({value: sample.fact for value, sample in scope.maps[0].items()})
        for node in graph.nodes:
            samples = self._gather(node.reads, scope)
            if samples is not None and node.writes and node is not self._skip and not self._ended:
                self._step(node, samples, scope)
            for value in node.reads + node.writes:
                if last_reader[value] is node and value not in kept:
                    scope.maps[0].pop(value, None)
        outputs = self._gather(graph.outputs, scope)
        return None if outputs is None else [outputs[value] for value in graph.outputs]

    def _gather(self, values: list[Value], scope: Scope) -> dict[Value, Sample] | None:
        samples = {}
        for value in values:
            if value in scope:
                samples[value] = scope[value]
            elif value.initializer is not None:
                samples[value] = Sample.of_initializer(
                    value.initializer, self._static[value], self.model.weights
                )
            else:
                return None
        return samples

    def _step(self, node: Node, samples: dict[Value, Sample], scope: Scope) -> None:
        try:
            results = self._control_flow(node, samples, scope) if node.bodies else self._plain(node, samples)
            if results is None:
                return
            samples.update(results)
            self._trace.ran.add(node)
            self._trace.facts.update({value: sample.fact for value, sample in samples.items()})
            self._observe(Step(node, samples))
            scope.update({value: _kept_finite(node, samples[value], samples) for value in results})
        except Failure as failure:
            self._trace.facts.update({value: sample.fact for value, sample in samples.items()})
            self._trace.stop = self._trace.stop or Stop(node, str(failure), failure.kind == "hang")
            self._ended = not self.cpu.alive  # The large values died with the worker.

    def _plain(self, node: Node, samples: dict[Value, Sample]) -> dict[Value, Sample]:
        if not node.bodies:
            self._refuse_huge(node, samples)
        results = run_alone(self.model, self.cpu, node, samples, keep=True)
        types = {value: self._static[value].type if value in self._static else None for value in results}
        return {value: Sample.of_result(result, types[value], self.cpu) for value, result in results.items()}

    def _refuse_huge(self, node: Node, samples: dict[Value, Sample]) -> None:
        inputs = [samples[value].fact if value else None for value in node.inputs]
        shaping = shaping_inputs(node.op)
        plain = [
            fact and Fact(fact.type, fact.shape, fact.items if i in shaping else None)
            for i, fact in enumerate(inputs)
        ]
        limit = max(
            [limits.TENSOR_BYTES, *(byte_size(fact.type, fact.count or 0) for fact in inputs if fact)]
        )
        for fact in self._infer(node, plain).outputs:
            if (size := byte_size(fact.type, max(fact.count or 0, 0))) > limit:
                raise Failure(
                    "run-error",
                    f"its result, {fact}, would take {size / 2**30:,.0f} GiB, above our limit",
                )

    def _control_flow(
        self, node: Node, samples: dict[Value, Sample], scope: Scope
    ) -> dict[Value, Sample] | None:
        given = [samples[value] if value else None for value in node.inputs]
        is_valid = node.bodies.keys() == ({"then_branch", "else_branch"} if node.op == "If" else {"body"})
        if node.op == "If" and is_valid and given and given[0] and given[0].fact.count == 1:
            branch = node.bodies["then_branch" if given[0].array.item() else "else_branch"]
            if len(branch.outputs) == len(node.outputs):
                outputs = self._graph(branch, scope.new_child())
                return {v: s for v, s in zip(node.outputs, outputs, strict=True) if v} if outputs else None
        stop = self._trace.stop
        if node.op == "Loop" and is_valid and len(given) == len(node.bodies["body"].inputs) > 1:
            ended = self._step_loop(node, given, scope)
            if self._trace.stop is stop and not ended:
                return self._bounded_loop(node, samples)
        elif (
            node.op == "Scan"
            and is_valid
            and node.since > 8
            and len(given) == len(node.bodies["body"].inputs)
        ):
            self._step_scan(node, [sample for sample in given if sample], scope)
        return self._plain(node, samples) if self._trace.stop is stop and not self._ended else None

    def _round(self, node: Node, inputs: Sequence[Sample | None], scope: Scope) -> list[Sample] | None:
        self._rounds[node] += 1
        body = node.bodies["body"]
        given = {value: sample for value, sample in zip(body.inputs, inputs, strict=False) if sample}
        return self._graph(body, scope.new_child(given)) if self._rounds[node] <= STEPPED_ROUNDS else None

    def _step_loop(self, node: Node, given: list[Sample | None], scope: Scope) -> bool:
        """Whether the loop came to its end while we watched. A malformed one is left to the runtime."""
        trips, go_on, *carried = given
        counter, condition = (_scalar_shape(value) for value in node.bodies["body"].inputs[:2])
        index = 0
        while index < _number(trips, "int64", math.inf) and _number(go_on, "bool", True):
            own = Sample.of(np.full(counter, index, np.int64)), Sample.of(np.full(condition, True))
            if not (outputs := self._round(node, [*own, *carried], scope)):
                return False
            go_on, carried, index = outputs[0], list(outputs[1 : len(carried) + 1]), index + 1
        return True

    def _step_scan(self, node: Node, given: list[Sample], scope: Scope) -> None:
        """Shapes cannot change from round to round, so the first one tells all."""
        count = node.attribute("num_scan_inputs", 0)
        if not 0 < count <= len(given):
            return
        axes, backwards = (
            node.attribute(f"scan_input_{name}") or [0] * count for name in ("axes", "directions")
        )
        scanned = zip(given[len(given) - count :], axes, backwards, strict=False)
        try:
            rows = [Sample.of(np.asarray(s.array.take(-1 if back else 0, axis))) for s, axis, back in scanned]
        except (IndexError, ValueError):  # Nothing to scan.
            return
        self._round(node, given[: len(given) - count] + rows, scope)

    def _bounded_loop(self, node: Node, samples: dict[Value, Sample]) -> dict[Value, Sample]:
        """Runs a copy of the loop that stops at the limit, and counts its rounds."""
        trips, rounds = Value("dmlcheck.trips", node.graph), Value("dmlcheck.rounds", node.graph)
        asked = samples[node.inputs[0]] if node.inputs[0] else None
        if _number(asked, "int64", math.inf) <= limits.LOOP_ITERATIONS:
            return self._plain(node, samples)
        proto = NodeProto()
        proto.CopyFrom(node.proto)
        proto.input[0] = trips.name
        proto.output.append(rounds.name)
        body = next(attribute.g for attribute in proto.attribute if attribute.name == "body")
        body.node.append(helper.make_node("Identity", [body.input[0].name], ["dmlcheck.round"]))
        body.output.append(helper.make_tensor_value_info("dmlcheck.round", TensorProto.INT64, None))
        copy = replace(node, proto=proto)
        copy.wire((trips, *node.inputs[1:]), (*node.outputs, rounds), node.captures)
        results = self._plain(copy, {**samples, trips: Sample.of(np.array(limits.LOOP_ITERATIONS + 1))})
        if (results.pop(rounds).fact.count or 0) > limits.LOOP_ITERATIONS:
            raise Failure("hang", f"the loop did not end within {limits.LOOP_ITERATIONS:,} rounds")
        return results


def _number(sample: Sample | None, type_: str, default: float) -> float:
    """A loop's trip count or condition. Anything but one number of that type is taken as 0."""
    if sample is None:
        return default
    return sample.array.item() if (sample.fact.type, sample.fact.count) == (type_, 1) else 0


def _scalar_shape(value: Value) -> tuple[int, ...]:
    """The runtime gives a loop's counter and condition the rank that the body declares."""
    return (1,) if value.declared.shape else ()


def _kept_finite(node: Node, sample: Sample, samples: Mapping[Value, Sample]) -> Sample:
    """After a float16 overflow, goes on from the largest finite value: the CPU itself would not overflow."""
    if sample.fact.type != "float16" or not sample.fact.range or not np.isinf(sample.fact.range).any():
        return sample
    if not all(np.isfinite(samples[value].fact.range or 0).all() for value in node.reads):
        return sample
    return Sample.of(np.asarray(sample.array.clip(-_FLOAT16_MAX, _FLOAT16_MAX)))
