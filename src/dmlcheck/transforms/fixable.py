"""Marks the findings that `dmlcheck fix` can cure. It plans the edits as `fix` does."""

from collections.abc import Sequence
from dataclasses import replace

from dmlcheck import limits
from dmlcheck.analysis.analyze import Analysis
from dmlcheck.results import Finding
from dmlcheck.transforms import declarations
from dmlcheck.transforms.edit import Edit, Key
from dmlcheck.transforms.opset import choose
from dmlcheck.transforms.plan import Planner, keys_of
from dmlcheck.transforms.rewrites import catalogue


def _offers() -> dict[str, str]:
    ways = {declarations.RULE: [declarations.OFFER]} | {
        rule: [description] for rule, description in choose.OFFERS.items()
    }
    for rewrite in catalogue():
        ways.setdefault(rewrite.rule, []).append(rewrite.description)
    return {rule: ", or as ".join(dict.fromkeys(descriptions)) for rule, descriptions in ways.items()}


# By rule, what completes "`dmlcheck fix` rewrites it as ...". Not every node of such a rule can be rewritten.
OFFERS = _offers()


def with_offers(
    findings: list[Finding], analysis: Analysis, others: Sequence[Analysis] = ()
) -> list[Finding]:
    """Sets `fixable`, and adds the command to the help. `analysis.infos` may hold traced types and shapes."""
    curable = [finding for finding in findings if finding.rule in OFFERS]
    if not curable:
        return findings
    if sum(len(finding.nodes) for finding in curable) > limits.OFFERED_NODES:
        return [
            replace(f, help=f"{f.help}, or try `dmlcheck fix`") if f.rule in OFFERS else f for f in findings
        ]
    planner = Planner(analysis, curable, [analysis.infos], others=others)
    edits = [*planner.versions.edits(), *planner.rewrites()]
    if analysis.assumed.undeclared:  # Otherwise no declaration is behind the finding.
        edits.append(planner.redeclare({}))
    cures = {key: edit for edit in edits for key in edit.cures if key[1] or key not in planner.refusals}
    return [_with_offer(finding, cures) for finding in findings]


def _with_offer(finding: Finding, cures: dict[Key, Edit]) -> Finding:
    edits = [cures[key] for key in keys_of(finding) if key in cures]
    if not edits:
        return finding
    total = len(finding.nodes)
    if edits[0].is_of_one_node:
        # The finding of a fusion names each node of the group, and to rewrite one of them is enough.
        ops = sorted({node.op_type for edit in edits for node in edit.patches})
        alike = sum(node.op.rpartition("::")[2] in ops for node in finding.nodes)
        whole = "it" if alike == total else f"the {' or '.join(ops)}"
        some = f"{len(edits)} of these {total} nodes" if len(edits) < alike else whole
        action = f"rewrite {some} as {edits[0].description}"
    else:
        action = "correct the declared shapes" if finding.rule == declarations.RULE else "convert the model"
        action += f", which helps {len(edits)} of these {total} nodes" if len(edits) < total else ""
    return replace(finding, fixable=True, help=f"{finding.help}, or run `dmlcheck fix` to {action}")
