"""Tells a report which of its findings `dmlcheck fix` can cure, by planning the cure as `fix` does."""

from dataclasses import replace

from dmlcheck import limits
from dmlcheck.analysis.analyze import Analysis
from dmlcheck.results import Finding
from dmlcheck.transforms import declarations
from dmlcheck.transforms.edit import Key
from dmlcheck.transforms.opset import choose
from dmlcheck.transforms.plan import Planner, keys_of
from dmlcheck.transforms.rewrites import catalogue


def _offers() -> dict[str, str]:
    ways = {declarations.RULE: [declarations.OFFER]} | {rule: [what] for rule, what in choose.OFFERS.items()}
    for rewrite in catalogue():
        ways.setdefault(rewrite.rule, []).append(rewrite.what)
    return {rule: "; or as ".join(dict.fromkeys(whats)) for rule, whats in ways.items()}


# By rule, what completes "`dmlcheck fix` rewrites it as ...". Not every node of such a rule can be rewritten.
OFFERS = _offers()


def with_offers(findings: list[Finding], analysis: Analysis) -> list[Finding]:
    """Traced facts in `analysis.infos` let it offer a rewrite where inference finds no rank."""
    curable = [finding for finding in findings if finding.rule in OFFERS]
    if not curable:
        return findings
    if sum(len(finding.nodes) for finding in curable) > limits.OFFERED_NODES:
        return [_with_untried_offer(finding) if finding.rule in OFFERS else finding for finding in findings]
    planner = Planner(analysis, curable, [analysis.infos])
    cures: dict[Key, str] = {}
    for change in planner.versions.edits():
        cures = dict.fromkeys(change.cures, choose.OFFERS[change.rule]) | cures
    for change in planner.rewrites():
        cures[change.key] = change.what
    if analysis.assumed.undeclared:  # Otherwise no declaration is behind the finding.
        cures |= dict.fromkeys(planner.stale, declarations.OFFER)
    cures = {key: what for key, what in cures.items() if key[1] or key not in planner.refusals}
    return [_with_offer(finding, cures) for finding in findings]


def _with_untried_offer(finding: Finding) -> Finding:
    return replace(finding, help=f"try `dmlcheck fix`; by hand: {finding.help}")


def _with_offer(finding: Finding, cures: dict[Key, str]) -> Finding:
    keys = keys_of(finding)
    offered = [cures[key] for key in keys if key in cures]
    if not offered:
        return finding
    which = "it" if len(offered) == len(keys) else f"{len(offered)} of these {len(keys)} nodes"
    return replace(
        finding,
        fixable=True,
        help=f"`dmlcheck fix` rewrites {which} as {offered[0]}; by hand: {finding.help}",
    )
