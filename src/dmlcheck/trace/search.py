"""Finds inputs that a model accepts: a first set, then ones for its other branches, and other sizes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from dmlcheck import limits
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.model.graph import Model, Node
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.trace.dims import inputs_reaching
from dmlcheck.trace.finder import Finder, Run
from dmlcheck.trace.generate import compared_with
from dmlcheck.trace.hints import size_hints
from dmlcheck.trace.inputs import InputBuilder, Inputs
from dmlcheck.trace.tracer import Trace

__all__ = ["InputSearch", "Run"]

_TRACES_FOR_EXTRAS, _FLIPS = 8, 6


class InputSearch:
    """Decides which runs a model needs, and keeps those that are useful."""

    def __init__(
        self, model: Model, infos: TensorInfos, trace: Callable[[Inputs], Trace], seed: int, budget: float
    ) -> None:
        self._model, self._infos = model, infos
        self._finder = partial(
            Finder, model, InputBuilder(model, infos, seed), size_hints(model.path), trace, budget
        )
        self.refused_batch: Run | None = None  # A failed try at batch 2, where batch 1 worked.

    def runs(self, user_inputs: UserInputs) -> Iterator[Run]:
        """First the runs for each of the user's sets, and the last of each may have stopped short.

        Then, if one did not, the runs for other branches and other sizes that reach the end.
        """
        complete: list[tuple[UserInputs, Run]] = []
        for one in user_inputs.sets:
            for run in self._as_used(one):
                yield run
                if not run.trace.stop:
                    complete.append((one, run))
        if complete:
            reached = {node for _, run in complete for node in run.trace.ran}
            base = [entry for entry in complete if entry[0] is complete[0][0]][-1]
            yield from self._other_branches(*base, reached)
            yield from self._other_sizes(*base)

    def _as_used(self, user_inputs: UserInputs) -> Iterator[Run]:
        """One run. For a language model two: the prompt with an empty past, and one more token."""
        finder = self._finder(user_inputs, {})
        decoder, dims = finder.decoder, finder.dims
        if not (pasts := [name for name in decoder.pasts if isinstance(name, str)]):
            yield finder.find(dims.first)
            return
        switches = {v: on for v, on in decoder.switches.items() if not user_inputs.gives(v)}
        tokens = [decoder.tokens] if isinstance(decoder.tokens, str) else []
        prompt = self._finder(user_inputs, {value: not on for value, on in switches.items()})
        run = prompt.find(dims.moved(dims.first, dict.fromkeys(pasts, 0)), traces=_TRACES_FOR_EXTRAS)
        if not run.trace.stop:  # Else this model is the half of a pair that always has a past.
            yield run
        step = dict.fromkeys(pasts, dims.first[(tokens + pasts)[0]]) | dict.fromkeys(tokens, 1)
        yield self._finder(user_inputs, switches).find(dims.moved(dims.first, step))

    def _other_branches(self, user_inputs: UserInputs, first: Run, reached: set[Node]) -> Iterator[Run]:
        switches = [
            (value, setting)
            for value, data in first.inputs.feeds.items()
            if not user_inputs.gives(value) and np.size(data) == 1
            for setting in (
                [not data] if value.declared.type == "bool" else compared_with(value, self._infos)[1:]
            )
        ]
        branches = [node for node in self._model.nodes if node.bodies]
        for value, setting in switches[:_FLIPS]:
            hidden = [n for n in branches if any(not reached.issuperset(b.nodes) for b in n.bodies.values())]
            if any(value in inputs_reaching(node) for node in hidden[:8]):
                finder = self._finder(user_inputs, {**first.inputs.switches, value: setting})
                run = finder.find(first.sizes, first.integer_fill)
                if not run.trace.stop and not reached.issuperset(run.trace.ran):
                    reached |= run.trace.ran
                    yield run

    def _other_sizes(self, user_inputs: UserInputs, first: Run) -> Iterator[Run]:
        finder = self._finder(user_inputs.resizable(), first.inputs.switches)
        dims, solver, known = finder.dims, finder.solver, user_inputs.sizes | first.sizes
        used = {name: known.get(name, size) for name, size in dims.first.items()}
        dims.tie_equal({name: size for name, size in first.sizes.items() if name in used})
        batch = 1 if any(used[name] > 1 for name in dims.batches) else 2
        if batch == 2 and dims.batches and dims.batches <= first.sizes.keys():  # We had to choose 1.
            batch, plan = 1, solver.as_they_are(dims.at_batch(used, 2))
            if plan.largest <= limits.BATCHED_BYTES:
                run = finder.attempt(plan, first.integer_fill)
                if not run.trace.stop:
                    yield run
                    return
                self.refused_batch = None if run.trace.stop.limit else run
        longer = dims.longer(used, kept=[name for name, size in first.sizes.items() if size < 2])
        starts = (dims.at_batch(longer, batch), dims.at_batch(used, batch), longer) if used else ()
        other = finder.search(map(solver.plan, starts), first.integer_fill, _TRACES_FOR_EXTRAS, avoid=known)
        if other and not other.trace.stop:
            yield other
