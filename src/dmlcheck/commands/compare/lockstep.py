"""Finds changed nodes that the outputs do not show, by walking two recordings backwards in step.

The walk starts wherever the models agree, and ends where they are built differently. It finds a node whose
different result a later node drops, as Where does. It also finds unlike nodes that gave the same result.
These may be two spellings of one function, so each is run alone on extreme values.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dmlcheck.commands.compare.locate import changed_attributes, differences, is_telling
from dmlcheck.commands.compare.probe import behaves_alike
from dmlcheck.commands.compare.recording import Execution, Recorder, Recording, Tensor
from dmlcheck.commands.compare.untested import SLIGHT, Change
from dmlcheck.model.graph import Node, Value

Pair = tuple[Tensor, Tensor]
Writers = tuple[Execution | None, Execution | None]


class _Unlike(NamedTuple):
    """Two nodes that stand in the same place. A side is None if it has no node there."""

    a: Execution | None
    b: Execution | None
    gap: float = 0.0  # Between their results.
    is_hidden: bool = True  # The gap does not reach the place at which the walk started.


def unlike_nodes(
    recorders: tuple[Recorder, Recorder],
    runs: Sequence[tuple[Recording, Recording]],
    outputs: Sequence[tuple[Value, Value]],
    limit: float,
) -> Iterator[Change]:
    """Tensors that are no more than `limit` apart agree."""
    found = defaultdict[tuple[Node | None, Node | None], list[_Unlike]](list)
    for a, b in runs:
        ends = [(a.latest[x], b.latest[y]) for x, y in outputs if x in a.latest and y in b.latest]
        for each in _walk([*ends, *_agreeing(a, b, limit)], limit):
            found[each.a.node if each.a else None, each.b.node if each.b else None].append(each)
    for nodes, seen in found.items():
        a_run, b_run, gap, _ = max(seen, key=lambda each: each.gap)
        details = differences(a_run, b_run, limit) if a_run and b_run else iter(())
        detail = next(details, "the other model has no such node")
        if gap > limit:
            if not all(each.is_hidden for each in seen):
                yield Change(*nodes, detail, had_effect=True)
            elif gap > SLIGHT:
                yield Change(*nodes, detail, had_effect=False)
        elif any(_is_exercised(nodes, run, limit) for run in runs):
            continue
        elif not behaves_alike(recorders, (a_run, b_run), SLIGHT):
            yield Change(*nodes, detail, had_effect=False)


def _is_exercised(nodes: Sequence[Node | None], run: Sequence[Recording], limit: float) -> bool:
    """Whether the nodes showed here what sets them apart. Other nodes have then made up for it."""
    results = [one.latest.get(node.writes[0]) for node, one in zip(nodes, run, strict=True) if node]
    first, last = results[0], results[-1]
    if not first or not last:
        return False
    return first.distance(last) > limit if all(nodes) else not _passed_on(first.writer, limit)


def _agreeing(a: Recording, b: Recording, limit: float) -> Iterator[Pair]:
    """Results of the same operator, where each has only the other for a match."""
    kinds = defaultdict[object, tuple[list[Tensor], list[Tensor]]](lambda: ([], []))
    for side, recording in enumerate((a, b)):
        for each in recording.executions:
            for tensor in (t for t in each.writes[:1] if t.is_data and is_telling(t)):
                kinds[each.node.op, tensor.info.shape][side].append(tensor)
    for in_a, in_b in kinds.values():
        pairs = [(x, y) for x in in_a for y in in_b if x.distance(y) <= limit]
        counts = Counter(tensor for pair in pairs for tensor in pair)
        yield from ((x, y) for x, y in pairs if counts[x] == counts[y] == 1)


def _walk(starts: Sequence[Pair], limit: float) -> Iterator[_Unlike]:
    waiting, done = [(pair, False) for pair in starts], set[tuple[Pair, bool]]()
    while waiting:
        (x, y), is_hidden = step = waiting.pop()
        if step in done or x.info.shape != y.info.shape or not (x.is_data or y.is_data):
            continue
        done.add(step)
        gap = x.distance(y)
        is_hidden = is_hidden or gap <= limit
        nodes, before = _step_back(x, y, limit)
        waiting += [(pair, is_hidden) for pair in before]
        is_idle = nodes and not all(nodes) and before  # Then the gap is older than the node.
        if nodes and (is_hidden or before):
            yield _Unlike(*nodes, 0 if is_idle else gap, is_hidden)


def _step_back(x: Tensor, y: Tensor, limit: float) -> tuple[Writers | None, list[Pair]]:
    """The writers of the two tensors if they are unlike, and the tensors with which the walk goes on."""
    a, b = x.writer, y.writer
    if a and b and a.node.op == b.node.op and len(a.reads) == len(b.reads):
        pairs, agree = _paired_reads(a, b, limit), x.distance(y) <= limit
        apart = [(p, q) for p, q in pairs if p.distance(q) > limit]
        # Two inputs can make up for each other, as factors do. Labels are judged with the outputs.
        if agree and (apart[1:] or (a.node.op in ("ArgMax", "ArgMin") and x.value.is_output)):
            pairs = [pair for pair in pairs if pair not in apart]
        is_changed = any(changed_attributes(a.node, b.node)) or (bool(apart) and not agree)
        is_the_cause = is_changed and not any(p.is_data or q.is_data for p, q in apart)
        return (a, b) if is_the_cause and not a.node.bodies else None, pairs
    in_a, in_b = _passed_on(a, limit), _passed_on(b, limit)
    shared = _same_data(a, b, limit) if a and b else []
    if a and in_a and (not shared or _is_extra(a, in_a, b)):
        return (a, None), [(in_a, y)]
    if b and in_b and (not shared or _is_extra(b, in_b, a)):
        return (None, b), [(x, in_b)]
    return (a, b) if shared or ((a or b) and x.distance(y) > limit) else None, shared


def _is_extra(idle: Execution, source: Tensor, rival: Execution | None) -> bool:
    """Whether a node that changed nothing was added, and does not stand in the place of `rival`."""
    before = source.writer
    return idle.node.op == "Cast" or bool(before and rival and before.node.op == rival.node.op)


def _paired_reads(a: Execution, b: Execution, limit: float) -> list[Pair]:
    """In order, unless the two operands are swapped."""
    orders = [b.reads, b.reads[::-1]] if len(b.reads) == 2 else [b.reads]
    choices = (list(zip(a.reads, order, strict=True)) for order in orders)
    return min(choices, key=lambda pairs: sum(x.distance(y) > limit for x, y in pairs))


def _same_data(a: Execution, b: Execution, limit: float) -> list[Pair]:
    """Their data inputs in pairs. Empty unless all agree."""
    in_a, in_b = (dict.fromkeys(t for t in each.reads if t.is_data) for each in (a, b))
    pairs = list(zip(in_a, in_b, strict=False))
    return pairs if len(in_a) == len(in_b) and all(x.distance(y) <= limit for x, y in pairs) else []


def _passed_on(execution: Execution | None, limit: float) -> Tensor | None:
    """The input that the node left as it was. Only a Cast may have rounded it."""
    if not execution:
        return None
    slack, results = limit if execution.node.op == "Cast" else 0, execution.writes[:1]
    return next((x for x in execution.reads for y in results if x.is_data and x.distance(y) <= slack), None)
