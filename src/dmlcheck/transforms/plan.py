"""From findings to the changes that would cure them. Nothing is run here."""

from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from dmlcheck.analysis.analyze import Scene
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import Fact
from dmlcheck.results import Finding
from dmlcheck.transforms import declarations
from dmlcheck.transforms.builder import Draft
from dmlcheck.transforms.edit import Change, Key, NoRewrite, malformed_is_refused
from dmlcheck.transforms.invariants import Known
from dmlcheck.transforms.opset.choose import Versions
from dmlcheck.transforms.rewrites import catalogue

_DECLARATIONS: Key = declarations.RULE, ""


def keys_of(finding: Finding) -> list[Key]:
    return [(finding.rule, node.path) for node in finding.nodes] or [(finding.rule, "")]


class Planner:
    """Chooses the next changes for a model, and keeps the reason for each that it cannot make."""

    def __init__(
        self,
        scene: Scene,
        findings: Sequence[Finding],
        seen: Sequence[Mapping[Value, Fact]],
        loadable: int = 0,
    ) -> None:
        """`seen` has the facts of each run; `loadable` is the highest opset that can be run here."""
        self._scene, self._findings = scene, findings
        self.known = Known(scene.model, seen)
        self.versions = Versions(scene, self.known, findings, loadable)
        self.refusals = self.versions.refusals
        self.stale = frozenset(key for f in findings if f.rule == declarations.RULE for key in keys_of(f))

    def next_changes(self, barred: Container[Key]) -> list[Change]:
        """Changes that can be made together. Each kind goes alone, since it decides what the next may do."""
        usable = (c for c in self.versions.changes() if c.key not in barred and self._can_measure(c, barred))
        changes = [*islice(usable, 1)]
        if not changes:
            by_node: dict[str, Change] = {}
            for change in self.rewrites():
                if change.key not in barred and self._can_measure(change, barred):
                    by_node.setdefault(change.subject, change)
            changes = list(by_node.values())
        measured = [value for change in changes for value in _measured(change)]
        if (self.stale or measured) and _DECLARATIONS not in barred:
            shapes = declarations.corrected(self.known, measured)
            if shapes:
                return [
                    Change(rule=declarations.RULE, what=declarations.OFFER, cures=self.stale, shapes=shapes)
                ]
        return changes

    def _can_measure(self, change: Change, barred: Container[Key]) -> bool:
        """Whether the declarations that the runtime would fold into the change can be freed first."""
        if _DECLARATIONS not in barred and not self._stacked:
            return True
        doubted = declarations.unproved(self.known, _measured(change))
        staying = [value for value in doubted if _DECLARATIONS in barred or value in self._stacked]
        if staying:
            why = f"the declared shape of '{staying[0].name}' is not proved, and cannot be removed"
            self.refusals.update(dict.fromkeys(change.cures, why))
        return not staying

    @cached_property
    def _stacked(self) -> set[Value]:
        return set(filter(declarations.shapes_an_empty_loop, self.known.values))

    def rewrites(self) -> Iterator[Change]:
        nodes = {node.path: node for node in self._scene.model.nodes}
        for rule, path in (key for finding in self._findings for key in keys_of(finding)):
            if path in nodes and (change := self._rewritten(rule, nodes[path])):
                yield change

    def _rewritten(self, rule: str, node: Node) -> Change | None:
        found = next((r for r in catalogue() if r.rule == rule and (node.op in r.ops or not r.ops)), None)
        if found is None or not node.output(0):
            return None
        key = rule, node.path
        try:
            with malformed_is_refused():
                if rule == "cpu-fallback" and not self._scene.plan.placed[node].kernel:
                    return None  # Its version or its types are the cause, not its attributes.
                draft = Draft(node, self.known)
                patch = draft.finish(found.build(draft))
        except NoRewrite as refusal:
            self.refusals.setdefault(key, str(refusal))
            return None
        return Change(
            rule=rule,
            what=draft.what or found.what,
            subject=node.path,
            cures=frozenset({key}),
            patches={node: patch},
        )


def _measured(change: Change) -> list[Value]:
    """The inputs of the nodes whose replacements read sizes at run time."""
    return [
        value
        for node, patch in change.patches.items()
        if any(new.op_type in ("Shape", "Size") and new.op_type != node.op for new in patch)
        for value in node.reads
    ]
