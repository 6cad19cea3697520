"""Derives sizes for the dynamic dimensions from what the nodes demand.

A dry run finds the first demand that is not met. Doubling each dimension in turn shows which ones the
demand depends on, and on which of its two sides. A dimension on one side is solved for by bisection. One
on both sides, as before a skip connection, is rounded up to a multiple. Then the dry run goes on.
"""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from dmlcheck import limits
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.model.dependence import Dependence
from dmlcheck.model.graph import Model, Node
from dmlcheck.trace.demands import Demand, demands
from dmlcheck.trace.dims import DynamicDims, Sizes
from dmlcheck.trace.dry_run import Clash, DryRun, dry_run

_LARGEST_SIZE = 2**22
_START_COST = 50  # A dry run costs at least as much as this many nodes.
_PREFERRED_UP_TO = 512  # A window that needs more than this is too long for real inputs as well.
# Strides and windows multiply to a power of two, with at most one small odd factor.
_STEPS = [odd << power for odd in (1, 3, 5, 7) for power in range(11)]

Probe = Callable[[Sizes], TensorInfos]  # The values that some sizes lead to.
_Measure = Callable[[Sizes], Demand | None]  # One demand, after a change of sizes. None if it is not reached.


class Plan(NamedTuple):
    """Sizes that are worth a trace."""

    sizes: Sizes
    unmet: frozenset[Node]  # No size that we found meets a demand of these.
    largest: int  # The bytes of the largest value that grows with the sizes, as far as they can be foreseen.
    room: int  # The bytes that a trace allows for one result. More means that the foresight was wrong.


class Solver:
    """Fits sizes to one model. It tries a limited number of them, and none after `deadline`."""

    def __init__(self, model: Model, dims: DynamicDims, inputs: Probe, deadline: float) -> None:
        self._model, self._dims, self._inputs, self._deadline = model, dims, inputs, deadline
        self._dependence = Dependence(model)
        self._nodes_left = limits.INFERRED_NODES
        self.blamed: dict[Node, list[str]] = {}  # The dimensions that an unmet demand depended on.

    def plan(self, sizes: Sizes) -> Plan:
        """Sizes near these that meet the demands, made smaller while they cost much and the model allows."""
        plan = self.fit(sizes)
        while plan.largest > limits.CHOSEN_BYTES:
            if not (smaller := self.shrunk(plan)) or smaller.largest >= plan.largest:
                break
            plan = smaller
        return self.at_batch_one(plan) if plan.largest > limits.BATCHED_BYTES else plan

    def shrunk(self, plan: Plan) -> Plan | None:
        """With the longest dimensions halved, or else all. None if the model leaves no room for that."""
        lengths = {name: size for name, size in plan.sizes.items() if name not in self._dims.batches}
        for above in (max(lengths.values(), default=0) // 2, 0):
            halves = {name: size // 2 for name, size in lengths.items() if size > max(above, 3)}
            smaller = self.fit(self._dims.moved(plan.sizes, halves))
            if sum(smaller.sizes.values()) < sum(plan.sizes.values()) and smaller.unmet <= plan.unmet:
                return smaller
        return None

    def at_batch_one(self, plan: Plan) -> Plan:
        single = self.fit(self._dims.at_batch(plan.sizes, 1))
        return single if single.unmet <= plan.unmet else plan

    def fit(self, sizes: Sizes) -> Plan:
        waived: set[Node] = set()
        run = self._dry_run(sizes, waived)
        while (clash := run.clash) and sizes and self._may_go_on():
            found = self._past(clash, sizes, run, waived)
            is_exact = clash.demand.relation in ("equal", "broadcast")
            if not found and is_exact and (wishes := _wishes(run) - waived):
                found = self._past(clash, sizes, run, waived | wishes)  # A need comes before a preference.
                waived |= wishes if found else set()
            if not found:
                waived.add(clash.node)
            sizes, run = found or (sizes, self._dry_run(sizes, waived))
        return self._plan(sizes, run, waived)

    def _past(
        self, clash: Clash, sizes: Sizes, run: DryRun, waived: set[Node]
    ) -> tuple[Sizes, DryRun] | None:
        """Sizes with which the dry run gets further."""
        for moved in self.moves(sizes, clash, partial(self._infos_at, clash.node, waived)):
            further = self._dry_run(moved, waived)
            to_one = moved != sizes and moved == self._dims.at_batch(sizes, 1) and 2 in sizes.values()
            if further.progress > run.progress or (to_one and further.progress == run.progress):
                return moved, further
        return None

    def as_they_are(self, sizes: Sizes, waived: Collection[Node] = ()) -> Plan:
        return self._plan(sizes, self._dry_run(sizes, waived), waived)

    def _plan(self, sizes: Sizes, run: DryRun, waived: Collection[Node]) -> Plan:
        unmet = frozenset([*waived, run.clash.node] if run.clash else waived)
        room = max(run.largest(lambda value: value.producer), 2 * limits.CHOSEN_BYTES)
        return Plan(sizes, unmet, run.largest(self._dependence.shape.get), room)

    def _dry_run(self, sizes: Sizes, waived: Collection[Node] = (), until: Node | None = None) -> DryRun:
        run = dry_run(self._model, self._inputs(sizes), waived, until)
        self._nodes_left -= _START_COST + run.progress[0]
        return run

    def moves(self, sizes: Sizes, clash: Clash, probe: Probe) -> Iterator[Sizes]:
        """Sizes that may settle a clash, the likeliest first. `probe` is a dry run, or else a trace."""

        def measure(change: Sizes) -> Demand | None:
            if not self._may_go_on() or max(change.values()) > _LARGEST_SIZE:
                return None
            found = demands(clash.node, probe(self._dims.moved(sizes, change)))
            return found[clash.position] if clash.position < len(found) else None

        demand, batches = clash.demand, self._dims.batches
        doubled = {
            # If an earlier node refuses twice the size, it may still take a power of two.
            name: measure({name: 2 * sizes[name]}) or measure({name: 2 << sizes[name].bit_length()})
            for name in self._dims.reaching(clash.node)
            if sizes[name]  # An empty past is meant to be.
        }
        free = {name: after for name, after in doubled.items() if after}
        on_got = [name for name, after in free.items() if after.got != demand.got]
        on_wanted = [name for name, after in free.items() if after.wanted != demand.wanted]
        levers = [name for name in free if name in on_got + on_wanted]
        self.blamed[clash.node] = levers
        lengths = {name: sizes[name] for name in levers or free if name not in batches}
        if demand.relation in ("at least", "preferably"):
            changes = _grown({n: s for n, s in lengths.items() if n not in on_wanted}, measure, self._dims)
        else:
            changes = self._equated(sizes, demand, on_got, on_wanted, measure)
        for change in changes:
            yield self._dims.moved(sizes, change)
        if demand.relation not in ("at least", "preferably") and levers:
            for change in _rounded_up(lengths, demand):
                if (after := measure(change)) and after.is_met:
                    yield self._dims.moved(sizes, change)

    def _equated(
        self, sizes: Sizes, demand: Demand, on_got: list[str], on_wanted: list[str], measure: _Measure
    ) -> Iterator[Sizes]:
        """Changes of dimensions that are on one side of the demand, which make the two sides equal."""
        dims = self._dims
        sides = {n: 1 if n in on_got else -1 for n in on_got + on_wanted if (n in on_got) != (n in on_wanted)}
        lengths = [name for name in sides if name not in dims.batches]
        is_fixed = len(set(sides.values())) == 1  # By a weight or a constant.

        def solved(names: Sequence[str], others: Sizes) -> Iterator[Sizes]:
            def excess(size: int) -> int | None:
                after = measure(others | dict.fromkeys(names, size))
                return after and (after.got - after.wanted) * sides[names[0]]

            if size := _root(excess, sizes[names[0]]):
                yield others | dict.fromkeys(names, size)

        if is_fixed and (batches := [name for name in sides if name in dims.batches]):
            # Exporters write the batch size of their example, most often 1, into a constant.
            yield from solved(batches, {})
            yield dict.fromkeys(dims.batches, 1)
        if demand.relation == "multiple":
            return
        if is_fixed and len(lengths) > 1:  # A product, such as the number of patches. Square is usual.
            yield from solved(lengths[-2:], {})
            # Else a spectrogram, or a few frames of a video: one size is a power of two.
            first, *rest = lengths
            powers = range(1, 11 if len(rest) == 1 else 6)
            found = [change for power in powers for change in solved(rest[-2:], {first: 2**power})]
            yield from sorted(found, key=lambda change: max(change.values()))
        # The shorter side grows, so that nothing becomes degenerate.
        for name in sorted(sides, key=lambda n: (n in dims.batches, sides[n] * (demand.got - demand.wanted))):
            for change in solved([name], {}):
                terms = [other for other in sides if sides[other] != sides[name]]
                if change[name] == sum(sizes[term] for term in terms):
                    dims.tie(name, terms)
                yield change

    def _infos_at(self, node: Node, waived: Collection[Node], sizes: Sizes) -> TensorInfos:
        run = self._dry_run(sizes, waived, until=node)
        return {} if run.clash else run.infos

    def _may_go_on(self) -> bool:
        return self._nodes_left > 0 and time.monotonic() < self._deadline


def _wishes(run: DryRun) -> set[Node]:
    """The nodes that the dry run passed, and that prefer some sizes to others on which they also run."""
    nodes = {value.producer for value in run.infos if value.producer}
    return {node for node in nodes if any(d.relation == "preferably" for d in demands(node, run.infos))}


def _root(excess: Callable[[int], int | None], near: int) -> int | None:
    """The roundest size at which a rising function is 0. Where it is None, the size counts as too small."""
    low, high, size, unknown = 0, None, 1 << max(near.bit_length() - 1, 0), 0
    while (found := excess(size)) != 0:
        unknown += found is None
        low, high = (size, high) if found is None or found < 0 else (low, size)
        size = 2 * size if high is None else (low + high) // 2
        if size == low or unknown > 4:
            return None
    return size


def _grown(lengths: Sizes, measure: _Measure, dims: DynamicDims) -> Iterator[Sizes]:
    """The lengths, doubled until the demand is met."""
    while lengths and (after := measure(lengths := {name: 2 * size for name, size in lengths.items()})):
        if after.relation == "preferably" and max(lengths.values()) > _PREFERRED_UP_TO:
            return
        if after.is_met:
            # A signal that is barely long enough gives one frame. For an image, more would cost too much.
            yield {name: size if name in dims.images else 2 * size for name, size in lengths.items()}
            yield lengths
            return


def _rounded_up(lengths: Sizes, demand: Demand) -> Iterator[Sizes]:
    """The lengths at the next multiple of one step after another, and then at one more than that."""
    steps = [*_STEPS]
    if demand.relation == "multiple":
        missing = demand.wanted // math.gcd(demand.got, demand.wanted)
        steps += [missing << power for power in range(7)]
    for extra in (0, 1) if lengths else ():
        choices = {tuple(size + -size % step + extra for size in lengths.values()) for step in steps}
        for choice in sorted(choices - {tuple(lengths.values())}, key=lambda sizes: (sum(sizes), sizes)):
            yield dict(zip(lengths, choice, strict=True))
