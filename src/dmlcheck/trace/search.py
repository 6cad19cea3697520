"""Finds inputs that a model accepts: a first set, then ones for its other branches, and other sizes."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from dmlcheck.model.graph import Model, Node, Value
from dmlcheck.model.tensor_info import TensorInfo, dtype_of
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.trace.dims import DynamicDims, Sizes, adjusted_sizes
from dmlcheck.trace.generate import IntegerFill, compared_with
from dmlcheck.trace.inputs import InputBuilder, Inputs, NoInputs
from dmlcheck.trace.tracer import Trace

_ATTEMPTS, _ATTEMPTS_AT_OTHER_SIZES, _FLIPS = 30, 5, 6


@dataclass(frozen=True, eq=False)
class Run:
    """One trace of the model, with its inputs and the choices that led to them."""

    inputs: Inputs
    trace: Trace
    sizes: Sizes
    integer_fill: IntegerFill


class InputSearch:
    """Traces the model with one choice of inputs after another, and keeps the useful runs."""

    def __init__(
        self,
        model: Model,
        infos: Mapping[Value, TensorInfo],
        trace: Callable[[Inputs], Trace],
        seed: int,
        budget: float,
    ) -> None:
        self._model, self._infos, self._trace, self._budget = model, infos, trace, budget
        self._builder = InputBuilder(model, infos, seed)
        self._settled: set[str] = set()  # Dimensions that the model accepts at one size only.
        self.refused_batch: Run | None = None  # A failed try at batch 2, if batch 1 then worked.

    def runs(self, user_inputs: UserInputs) -> Iterator[Run]:
        """First a run for each of the user's sets, and any of these may have stopped short.

        Then, if one did not, the runs for other branches and other sizes that reach the end.
        """
        complete: list[tuple[UserInputs, Run]] = []
        for one in user_inputs.sets:
            run = self._best(
                one, DynamicDims(self._builder.shapes(one)).candidates(), IntegerFill.VARIED, _ATTEMPTS
            )
            yield run
            if not run.trace.stop:
                complete.append((one, run))
        if complete:
            reached = {node for _, run in complete for node in run.trace.ran}
            yield from self._other_branches(*complete[0], reached)
            yield from self._other_sizes(*complete[0])

    def _other_sizes(self, user_inputs: UserInputs, first: Run) -> Iterator[Run]:
        dims = DynamicDims(self._builder.shapes(user_inputs))
        loose = user_inputs.resizable()
        used = user_inputs.sizes | first.sizes
        candidates = [
            sizes
            for sizes in DynamicDims(self._builder.shapes(loose)).other_than(used, self._settled)
            if not self.refused_batch or all(sizes[n] == 1 for n in dims.batches)
        ]
        if candidates:
            second = self._best(loose, candidates, first.integer_fill, _ATTEMPTS_AT_OTHER_SIZES, avoid=used)
            if not second.trace.stop:
                yield second

    def inputs_reaching(self, node: Node) -> list[Value]:
        """The model inputs that can reach a node."""
        seen: set[Value] = set()
        waiting = list(node.reads)
        while waiting:
            if (value := waiting.pop()) not in seen:
                seen.add(value)
                source = value.producer or (value.graph.owner if value.is_input else None)
                waiting += source.reads if source else ()
        return [value for value in self._model.inputs if value in seen]

    def _other_branches(self, user_inputs: UserInputs, first: Run, reached: set[Node]) -> Iterator[Run]:
        switches = [
            (value, setting)
            for value, data in first.inputs.feeds.items()
            if value not in user_inputs.fills and value not in user_inputs.data and np.size(data) == 1
            for setting in (
                [False] if value.declared.type == "bool" else compared_with(value, self._infos)[1:]
            )
        ]
        for value, setting in switches[:_FLIPS]:
            branches = [node for node in self._model.nodes if node.bodies]
            hidden = [n for n in branches if any(not reached.issuperset(b.nodes) for b in n.bodies.values())]
            if any(value in self.inputs_reaching(node) for node in hidden[:8]):
                fill = np.array([setting]).astype(dtype_of(value.declared.type or ""))
                flipped = replace(user_inputs, fills={**user_inputs.fills, value: fill})
                candidates = [first.sizes, *DynamicDims(self._builder.shapes(user_inputs)).candidates()]
                run = self._best(flipped, candidates, first.integer_fill, _ATTEMPTS, switch=value)
                if not run.trace.stop and not reached.issuperset(run.trace.ran):
                    reached |= run.trace.ran
                    yield run

    def _best(
        self,
        user_inputs: UserInputs,
        candidates: Iterable[Sizes],
        integer_fill: IntegerFill,
        attempts: int,
        avoid: Sizes | None = None,
        switch: Value | None = None,
    ) -> Run:
        """Tries each candidate. When one gets further than any before, its variations are tried next.

        `switch` is an input whose fill in `user_inputs` is ours, not the user's.
        """
        dims, deadline = DynamicDims(self._builder.shapes(user_inputs)), time.monotonic() + self._budget
        queue = deque((sizes, integer_fill) for sizes in candidates)
        tried: list[tuple[Sizes, IntegerFill]] = []
        failures: list[Run] = []
        best: Run | None = None
        while queue and len(tried) < attempts and (not best or time.monotonic() < deadline):
            sizes, integer_fill = choice = queue.popleft()
            if choice in tried or (best and avoid is not None and sizes.items() <= avoid.items()):
                continue
            tried.append(choice)
            try:
                inputs = self._builder.build(user_inputs, sizes, integer_fill, switch)
            except NoInputs:
                if not best:
                    raise
                continue
            run = Run(inputs, self._trace(inputs), sizes, integer_fill)
            if not (stop := run.trace.stop):
                if failures:
                    self._learn(run, failures, dims)
                return run
            failures.append(run)
            if not best or len(run.trace.ran) > len(best.trace.ran):
                best = run
                queue.extendleft(reversed(self._follow_ups(run, stop.node, user_inputs, dims)))
            if stop.is_final:
                break
        assert best
        return best

    def _follow_ups(
        self, run: Run, node: Node, user_inputs: UserInputs, dims: DynamicDims
    ) -> list[tuple[Sizes, IntegerFill]]:
        inputs = self.inputs_reaching(node)
        names = list(dict.fromkeys(name for value in inputs for name in dims.of_input.get(value, ())))
        first_choice = dims.candidates()[0]
        names.sort(key=lambda name: (name in dims.batches, run.sizes[name] != first_choice[name]))
        adjusted = [
            (sizes, run.integer_fill)
            for sizes in adjusted_sizes(run.sizes, names, dims.batches, node, run.trace.infos)
        ]
        if all(value in user_inputs.data or value in user_inputs.fills for value in inputs):
            return adjusted[:6]
        integers = any("int" in (value.declared.type or "") for value in inputs)
        plainer = list(IntegerFill)[run.integer_fill + 1 : None if integers else IntegerFill.ONES]
        return adjusted[:6] + [(run.sizes, integer_fill) for integer_fill in plainer]

    def _learn(self, run: Run, failures: list[Run], dims: DynamicDims) -> None:
        changed = {name for name, size in run.sizes.items() if failures[0].sizes[name] != size}
        self._settled |= {name for name in changed if run.sizes not in dims.candidates()}
        for failed in failures:
            differing = {name for name, size in run.sizes.items() if failed.sizes[name] != size}
            at_one = all(run.sizes[name] == 1 for name in dims.batches)
            if differing and differing <= dims.batches and at_one and failed.integer_fill == run.integer_fill:
                self.refused_batch = self.refused_batch or failed
