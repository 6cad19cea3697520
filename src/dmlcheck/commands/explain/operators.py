"""What dmlcheck's rules and kernel tables say about the operator that a log names. It imports onnx."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dmlcheck.analysis.kernels import Kernel, history
from dmlcheck.analysis.releases import LAST_WHEEL, Version, VersionRange, abbreviate, releases, spell
from dmlcheck.commands.explain.knowledge import Site, sites
from dmlcheck.commands.explain.origin import Origin
from dmlcheck.rules import catalogue
from dmlcheck.rules.rule import Rule
from dmlcheck.transforms.fixable import OFFERS

MOST_RULES = 2  # That are described. The others are only named.


class OperatorRules(NamedTuple):
    """The rules of one operator that can explain an error, the likeliest first."""

    op: str
    rules: list[Rule]
    versions: Sequence[Version]  # That the log can be from. Empty if it can be from any.

    def step(self, model: str, output: str) -> str:
        described, others = self.rules[:MOST_RULES], self.rules[MOST_RULES:]
        lines = [f"The {self.op} may break a known rule:"]
        lines += [f"- {r.slug} ({r.releases}): {r.message}. What to do: {r.advice}." for r in described]
        if others:
            lines.append(f"- also {', '.join(rule.slug for rule in others)}")
        fixable = [rule for rule in self.rules if rule.slug in OFFERS]
        # The rule may hold in only some of the releases, and the command must be given one of those.
        known = [each.version for each in releases() if each.version in self.versions]
        holds = [version for version in known if (fixable or self.rules)[0].releases.covers(version)]
        # Of two, either can be the user's. A cure for the newer may leave nodes that fail in the older.
        wanted = holds if len(holds) == 2 else holds[-1:]
        ort = f" --ort {abbreviate(list(map(spell, wanted)))}" if holds else ""
        if fixable:
            return "\n".join([*lines, f"`dmlcheck fix {model} -o {output}{ort}` rewrites such a node."])
        return "\n".join([*lines, f"`dmlcheck {model}{ort}` shows whether it does."])


def rules_for(op: str, origin: Origin) -> OperatorRules:
    """Without a release in the log, the rules of the last wheel are taken."""
    found: list[Rule] = []
    for site, versions in _possibilities(origin):
        of_op = (
            rule for rule in catalogue().values() if op in (each.rpartition("::")[2] for each in rule.ops)
        )
        throwing = [rule for rule in of_op if rule.effect == "throws" and not rule.of_npu]
        possible = [
            r for r in throwing if can_throw_at(r.slug, site) and any(map(r.releases.covers, versions))
        ]
        found += sorted(possible, key=lambda rule: rule.severity != "error")
    return OperatorRules(op, list(dict.fromkeys(found)), origin.versions)


def _possibilities(origin: Origin) -> Iterator[tuple[Site | None, Sequence[Version]]]:
    for reading in [each for each in origin.readings if each.site] or origin.readings:
        own = [version for version in Origin(releases=reading.fits).versions if version in origin.versions]
        yield reading.site, own or origin.versions
    if not origin.readings:
        yield None, origin.versions or [LAST_WHEEL]


def can_throw_at(slug: str, site: Site | None) -> bool:
    if site is None or slug in site.rules:
        return True
    return not site.only_these_rules and not any(slug in _throwing_early(other) for other in sites().values())


def _throwing_early(site: Site) -> Sequence[str]:
    """The rules that stop a node before its kernel is created."""
    return site.rules if site.counter and site.only_these_rules else ()


def kernel_facts(op: str, since: int) -> tuple[str, str]:
    """A clue, and in words which releases have a kernel for this version of the operator."""
    on_gpu, on_cpu = (
        [*history(provider, op), *history(provider, f"com.microsoft::{op}")]
        for provider in ("directml", "cpu")
    )
    words = f"DirectML has {_when(on_gpu, since)}. The CPU provider has {_when(on_cpu, since)}."
    if any(kernel.implements(since) for kernel in on_gpu):
        return "directml-has-it", words
    return "directml-has-another-version" if on_gpu else "directml-lacks-it", words


def _when(kernels: Sequence[Kernel], since: int) -> str:
    ranges = [kernel.releases for kernel in kernels if kernel.implements(since)]
    if not ranges:
        return "kernels only for other versions of it" if kernels else "no kernel for it"
    ends = [each.last for each in ranges if each.last]
    whole = VersionRange(min(each.first for each in ranges), max(ends) if len(ends) == len(ranges) else None)
    return f"a kernel for it {whole.in_words()}"
