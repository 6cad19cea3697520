"""Looks for one run that reaches the end of the model: plans sizes, traces them, and reacts to a stop."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dmlcheck import limits
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.model.graph import Model, Value
from dmlcheck.model.tensor_info import dtype_of
from dmlcheck.model.user_inputs import UserInputs
from dmlcheck.trace.decoders import find_decoder
from dmlcheck.trace.dims import DynamicDims, Sizes, inputs_reaching
from dmlcheck.trace.dry_run import first_clash
from dmlcheck.trace.generate import IntegerFill
from dmlcheck.trace.inputs import InputBuilder, Inputs, NoInputs
from dmlcheck.trace.solve import Plan, Solver
from dmlcheck.trace.tracer import Stop, Trace

_KEPT_FOR_ANSWERS = 3  # Traces that the solver leaves, so that what it found can be run.

_Choice = tuple[Plan, IntegerFill]


@dataclass(frozen=True, eq=False)
class Run:
    """One trace of the model, with its inputs and the choices that led to them."""

    inputs: Inputs
    trace: Trace
    sizes: Sizes
    integer_fill: IntegerFill
    blamed: tuple[str, ...] = ()  # If it stopped: the dimensions that may be the cause.


class Finder:
    """Looks for one run that reaches the end, within a budget of traces, time and memory."""

    def __init__(
        self,
        model: Model,
        builder: InputBuilder,
        hints: Mapping[str, int],
        trace: Callable[[Inputs], Trace],
        budget: float,
        user_inputs: UserInputs,
        switches: Mapping[Value, float],
    ) -> None:
        """`switches` are inputs that are set so that a certain branch runs."""
        fills = {v: np.array([x]).astype(dtype_of(v.declared.type or "")) for v, x in switches.items()}
        self._user_inputs = user_inputs = replace(user_inputs, fills=user_inputs.fills | fills)
        self._trace = trace
        self._deadline, self._traces_left = time.monotonic() + budget, 0
        shapes = builder.shapes(user_inputs)
        given = {value: user_inputs.shape(value) or () for value in user_inputs.data}
        self.dims, self.decoder = DynamicDims(shapes, hints), find_decoder(given | shapes)
        for name in self.decoder.masks if self.decoder.tokens else ():
            if name in self.dims.first:  # A mask covers the past and the new tokens.
                self.dims.assume(name, [*self.decoder.pasts[:1], self.decoder.tokens])
        self._build = partial(builder.build, user_inputs, switches, self.decoder)
        self.solver = Solver(model, self.dims, partial(builder.infos, user_inputs), self._deadline)

    def find(
        self, start: Sizes, integer_fill: IntegerFill = IntegerFill.VARIED, traces: int = limits.TRACES
    ) -> Run:
        """A run that reaches the end, or else the one that got furthest."""
        dims, lengths = self.dims, [name for name, size in start.items() if size]
        # For operators whose demands are unknown: they usually want sizes that are equal, or 1.
        equal = dims.at_batch(dims.moved(start, dict.fromkeys(lengths, 64)), 1)
        starts = (start, dims.at_batch(start, 1), equal, dims.moved(start, dict.fromkeys(lengths, 1)))
        plans = map(self.solver.plan, starts) if start else [Plan({}, frozenset(), 0, limits.TENSOR_BYTES)]
        run = self.search(plans, integer_fill, traces)
        assert run
        return run

    def search(
        self, plans: Iterable[Plan], integer_fill: IntegerFill, traces: int, avoid: Sizes | None = None
    ) -> Run | None:
        """Traces each plan. When one gets further than any before, what may get it further still is next."""
        self._traces_left = traces
        waiting: list[Iterator[_Choice]] = [((plan, integer_fill) for plan in plans)]
        tried: list[_Choice] = []
        too_large: set[str] = set()
        best: Run | None = None
        refusal: NoInputs | None = None
        while waiting and (not best or self._may_go_on()):
            if not (choice := next(waiting[-1], None)):
                waiting.pop()
                continue
            if choice in tried or (avoid and choice[0].sizes.items() <= avoid.items()):
                continue
            tried.append(choice)
            try:
                run = self.attempt(*choice)
            except NoInputs as error:
                refusal = refusal or error
                continue
            if not (stop := run.trace.stop):
                return run
            is_further = not best or len(run.trace.ran) > len(best.trace.ran)
            is_too_large = stop.limit == "result-size" and stop.cause not in too_large
            too_large.add(stop.cause)  # If it comes again, the sizes that were changed are not the reason.
            if is_further or is_too_large:
                waiting.append(self._follow_ups(run, stop, choice[0]))
            if is_further or (best and best.trace.stop and best.trace.stop.limit):
                best = run
            if stop.is_final or stop.is_unsupported:
                break
        if refusal and not best:
            raise refusal
        if best and (stop := best.trace.stop) and not stop.is_unsupported:
            blamed = self.solver.blamed.get(stop.node) or self.dims.reaching(stop.node)
            return replace(best, blamed=tuple(blamed))
        return best

    def attempt(self, plan: Plan, integer_fill: IntegerFill) -> Run:
        self._traces_left -= 1
        inputs = self._build(plan.sizes, integer_fill)._replace(room=min(plan.room, limits.TENSOR_BYTES))
        return Run(inputs, self._trace(inputs), plan.sizes, integer_fill)

    def _follow_ups(self, run: Run, stop: Stop, plan: Plan) -> Iterator[_Choice]:
        fill, solver = run.integer_fill, self.solver
        if stop.limit == "result-size":
            if smaller := solver.shrunk(plan):
                yield smaller, fill
            yield plan._replace(room=max(plan.room, limits.BATCHED_BYTES)), fill
            yield solver.at_batch_one(plan)._replace(room=limits.TENSOR_BYTES), fill
            return
        inputs = [value for value in inputs_reaching(stop.node) if not self._user_inputs.gives(value)]
        # Inference did not foresee this clash, so each step of the solver takes a trace.
        if stop.node not in plan.unmet and (clash := first_clash(stop.node, run.trace.infos)):
            for sizes in solver.moves(run.sizes, clash, partial(self._probe, plan, fill)):
                moved = solver.fit(sizes)
                yield moved._replace(room=max(moved.room, plan.room)), fill
        if inputs and stop.node not in plan.unmet:
            integers = any("int" in (value.declared.type or "") for value in inputs)
            for plainer in list(IntegerFill)[fill + 1 : None if integers else IntegerFill.ONES]:
                yield plan, plainer

    def _probe(self, plan: Plan, integer_fill: IntegerFill, sizes: Sizes) -> TensorInfos:
        probed, room = self.solver.as_they_are(sizes, plan.unmet), max(plan.room, limits.BATCHED_BYTES)
        is_hopeless = probed.unmet != plan.unmet or probed.largest > room
        if is_hopeless or self._traces_left < _KEPT_FOR_ANSWERS or not self._may_go_on():
            return {}
        return self.attempt(probed._replace(room=room), integer_fill).trace.infos

    def _may_go_on(self) -> bool:
        return self._traces_left > 0 and time.monotonic() < self._deadline
