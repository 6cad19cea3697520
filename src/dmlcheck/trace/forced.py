"""The sizes that are the same for every input that a model accepts. A fault at such a size is certain."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.queries import TensorInfos
from dmlcheck.analysis.releases import Release
from dmlcheck.model.graph import Node
from dmlcheck.model.tensor_info import UNKNOWN, Dim, union
from dmlcheck.rules.evaluate import GENERATED, IN_A_BRANCH, RuleResults, run_rules
from dmlcheck.trace.demands import Demand, demands
from dmlcheck.trace.dims import Sizes
from dmlcheck.trace.dry_run import dry_run

_ARBITRARY = 1_000_003  # Stands for the sizes that stay open. No model has it in a weight.


def confirmed(
    analyses: Sequence[Analysis], rules: Mapping[Release, RuleResults], sizes: Sizes
) -> Mapping[Release, RuleResults]:
    """The hits of a run at these sizes, without our doubt about those that the model leaves no choice in."""
    hits = (entry for results in rules.values() for entry in results.hits.items())
    if not sizes or not any(hit.caveat == GENERATED and rule.severity == "error" for (rule, _), hit in hits):
        return rules
    infos, result = _with_constant_sizes(analyses[0], sizes), {}
    for analysis in analyses:
        traced, always = rules[analysis.release], run_rules(replace(analysis, infos=infos, infos_per_set=()))
        caveats = {key: hit.caveat for key, hit in always.hits.items() if hit.caveat in ("", IN_A_BRANCH)}
        doubted = (key for key, hit in traced.hits.items() if hit.caveat == GENERATED and key in caveats)
        surer = {key: traced.hits[key]._replace(caveat=caveats[key]) for key in doubted}
        result[analysis.release] = traced._replace(hits={**traced.hits, **surer})
    return result


def _with_constant_sizes(analysis: Analysis, sizes: Sizes) -> TensorInfos:
    """Adds each size that stays the same while the open dimensions go from 1 to very large."""
    forced, infos = _forced_sizes(analysis, sizes), dict(analysis.infos)
    choices = (dict.fromkeys(sizes, 1), sizes, dict(zip(sizes, count(_ARBITRARY))))
    runs = [_inferred(analysis, choice | forced) for choice in choices]
    for value, info in analysis.infos.items():
        if shape := reduce(union, (run.get(value, UNKNOWN) for run in runs)).shape:
            before = info.shape if info.shape and len(info.shape) == len(shape) else [None] * len(shape)
            dims = (new if isinstance(new, int) else old for new, old in zip(shape, before, strict=True))
            infos[value] = info._replace(shape=tuple(dims))
    return infos


def _inferred(analysis: Analysis, sizes: Sizes) -> TensorInfos:
    model, sets = analysis.model, [replace(one, dims=sizes | one.dims) for one in analysis.user_inputs.sets]
    inputs = replace(sets[0], further_sets=tuple(sets[1:])).infos(model)
    return dry_run(model, inputs, waived=set(model.nodes)).infos


def _forced_sizes(analysis: Analysis, sizes: Sizes) -> Sizes:
    """Those of the sizes that a node outside any branch demands. One that is forced may force another."""
    nodes, forced = analysis.model.graph.nodes, Sizes()
    while len(forced) < len(sizes):
        infos = _inferred(analysis, forced)
        found = {name: sizes[name] for node in nodes for name in _fixed_by(node, infos, sizes)}
        if found.keys() <= forced.keys():
            break
        forced |= found
    return forced


def _fixed_by(node: Node, infos: TensorInfos, sizes: Sizes) -> Iterator[str]:
    """The dimensions that meet an equality at their size and at no other, whatever the rest are."""
    names = {dim for value in node.reads for dim in infos.get(value, UNKNOWN).shape or ()}
    for name in filter(names.__contains__, sizes):
        at_size, above = (_demands_at(node, infos, name, sizes[name] + more) for more in (0, 1))
        pairs = zip(at_size, above, strict=False)
        if any(a.relation == "equal" and a.is_met and not b.is_met for a, b in pairs):
            yield name


def _demands_at(node: Node, infos: TensorInfos, name: str, size: int) -> list[Demand]:
    fresh = count(_ARBITRARY)
    named = defaultdict(fresh.__next__, {name: size})

    def number(dim: Dim) -> int:
        return dim if isinstance(dim, int) else named[dim] if dim else next(fresh)

    own = {value: infos.get(value, UNKNOWN) for value in node.reads}
    return demands(
        node, {v: i._replace(shape=i.shape and tuple(map(number, i.shape))) for v, i in own.items()}
    )
