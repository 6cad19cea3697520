"""Reports where NaN and infinity start in the traces of a model, and which outputs they reach.

The trace goes on from 65504 after a float16 overflow, so that it finds later ones too. A replay then keeps
the infinities, as a GPU does. An overflow reaches an output that is not finite in the replay, or differs:
x / Sqrt(inf) is a finite 0, and wrong.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.dependence import DATA
from dmlcheck.model.graph import Node
from dmlcheck.results import Finding, Severity
from dmlcheck.rules.evaluate import GENERATED
from dmlcheck.rules.numbers import FLOAT16_OVERFLOW, NAN_WEIGHTS
from dmlcheck.rules.rule import Rule
from dmlcheck.trace.search import Run
from dmlcheck.trace.tracer import Tracer
from dmlcheck.trace.tracker import Harm, NonFiniteTracker, Origin, seriousness
from dmlcheck.trace.values import weight_range


class _Seen(NamedTuple):
    """An origin to report, from one run."""

    severity: Severity
    is_harmless: bool  # An overflow that leaves the outputs as they are.
    details: tuple[str, ...]


class NonFiniteAnalysis:
    """The findings about NaN and infinity, from all runs of one model."""

    def __init__(self, analysis: Analysis, tracer: Tracer) -> None:
        self._analysis, self._tracer = analysis, tracer
        self._weight_range = cache(lambda value: weight_range(value, analysis.model.weights))
        self._is_random = any(node.is_random for node in analysis.model.nodes)

    def tracker(self, first: NonFiniteTracker | None = None) -> NonFiniteTracker:
        return NonFiniteTracker(self._weight_range, self._is_random, first)

    def findings(self, runs: Sequence[tuple[Run, NonFiniteTracker]]) -> list[Finding]:
        # Where real values went, generated ones add nothing: they may be outside the model's domain.
        settled = {node for run, _ in runs if not run.inputs.generated_bits & DATA for node in run.trace.ran}
        worst: dict[Origin, _Seen] = {}
        for run, tracker in runs:
            for origin, seen in self._seen_in(run, tracker):
                if not (run.inputs.generated_bits & DATA and origin.node in settled):
                    worst[origin] = min(worst.get(origin, seen), seen, key=_rank)
        position = {node: index for index, node in enumerate(self._analysis.model.nodes)}
        groups: dict[tuple[Rule, str | None, tuple[bool, bool]], tuple[_Seen, list[Node]]] = {}
        for origin in sorted(worst, key=lambda o: (position[o.node], o.rule.slug, o.message or "")):
            seen = worst[origin]
            groups.setdefault((origin.rule, origin.message, _rank(seen)), (seen, []))[1].append(origin.node)
        return [
            rule.finding("trace", nodes, message=message, severity=seen.severity, details=seen.details)
            for (rule, message, _), (seen, nodes) in groups.items()
        ]

    def _seen_in(self, run: Run, first: NonFiniteTracker) -> Iterator[tuple[Origin, _Seen]]:
        last, stop = first, run.trace.stop
        if run.trace.was_clipped:
            last = self.tracker(first)
            skip = stop.node if stop else None
            stop = self._tracer.run(run.inputs.feeds, last.observe, skip, clip_overflow=False).stop or stop
        harms = dict(last.harms)
        earlier = [harm for origin, harm in harms.items() if origin.rule is FLOAT16_OVERFLOW]
        for origin, is_negative in first.overflows.items():
            if origin in harms:
                continue
            if earlier and origin not in last.overflows:  # It would be next, once those are fixed.
                harms[origin] = max(earlier, key=seriousness)
            elif stop or (not is_negative and _is_replayed_as_a_unit(origin.node, run)):
                harms[origin] = Harm("dmlcheck could not tell whether this reaches an output")
            elif not is_negative:  # Else it does what a mask does.
                yield origin, _Seen("warning", True, (first.origins[origin], "no output changes from it"))
        for origin, harm in harms.items():
            depends_on = self._analysis.dependence.contents[harm.output] if harm.output else 0
            is_generated = run.inputs.generated_bits & (depends_on or ~0)
            details = (
                last.origins.get(origin) or first.origins.get(origin, ""),
                harm.detail,
                f"inputs: {run.inputs}" if run.inputs.user_inputs.set_name else "",
                GENERATED if is_generated and origin.rule is not NAN_WEIGHTS else "",
            )
            severity: Severity = "error" if harm.is_fatal and not is_generated else "warning"
            yield origin, _Seen(severity, False, tuple(filter(None, details)))


def _is_replayed_as_a_unit(node: Node, run: Run) -> bool:
    """Whether the runtime ran a loop around the node, and so may have hidden the overflow."""
    owner = node.graph.owner
    return owner is not None and (
        owner.op == "Scan" or owner in run.trace.long_loops or _is_replayed_as_a_unit(owner, run)
    )


def _rank(seen: _Seen) -> tuple[bool, bool]:
    return seen.severity != "error", seen.is_harmless
