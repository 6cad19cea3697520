"""Plans the edits that would cure a list of findings. Nothing is run here."""

from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.kernels import history
from dmlcheck.model.graph import Node, Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.results import Finding
from dmlcheck.transforms import declarations
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import Edit, Key, NoRewrite, malformed_is_refused
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.opset.choose import VersionChooser
from dmlcheck.transforms.rewrites import catalogue

_DECLARATIONS: Key = declarations.RULE, ""


def keys_of(finding: Finding) -> list[Key]:
    return [(finding.rule, node.path) for node in finding.nodes] or [(finding.rule, "")]


class Planner:
    """Chooses the next edits for a model, and keeps the reason for each that it cannot make."""

    def __init__(
        self,
        analysis: Analysis,
        findings: Sequence[Finding],
        seen: Sequence[Mapping[Value, TensorInfo]],
        loadable: int = 0,
        others: Sequence[Analysis] = (),
    ) -> None:
        """`seen` has the types and shapes of each run. `loadable` is the highest opset that runs here.

        `others` are the analyses for further releases, which the edits must suit too.
        """
        self._analysis, self._analyses, self._findings = analysis, [analysis, *others], findings
        self.invariants = Invariants(analysis.model, seen)
        self.versions = VersionChooser(self._analyses, self.invariants, findings, loadable)
        self.refusals = self.versions.refusals
        self._stale = frozenset(key for f in findings if f.rule == declarations.RULE for key in keys_of(f))

    def next_edits(self, dropped: Container[Key], untouched: Container[str] = ()) -> list[Edit]:
        """Edits that can be applied together. Each kind goes alone, since it decides what the next may do.

        The nodes with the paths in `untouched` get no rewrite.
        """
        edits = [*islice((edit for edit in self.versions.edits() if self.is_usable(edit, dropped)), 1)]
        if not edits:
            by_node: dict[str, Edit] = {}
            for edit in self.rewrites():
                if edit.subject not in untouched and self.is_usable(edit, dropped):
                    by_node.setdefault(edit.subject, edit)
            # A patch has its own copy of a node's bodies, so it waits for the edits inside them.
            owners = {n.path for e in by_node.values() for node in e.patches for n in _owners(node)}
            edits = [edit for path, edit in by_node.items() if path not in owners]
        return self.declarations_first(edits, dropped)

    def declarations_first(self, edits: list[Edit], dropped: Container[Key]) -> list[Edit]:
        """The edits, or else the correction of the declared shapes that they have to wait for."""
        measured = [value for edit in edits for value in _measured(edit)]
        if (self._stale or measured) and _DECLARATIONS not in dropped:
            shapes = declarations.corrected(self.invariants, measured)
            return [self.redeclare(shapes)] if shapes else edits
        return edits

    def redeclare(self, shapes: declarations.Shapes) -> Edit:
        return Edit(rule=declarations.RULE, description=declarations.OFFER, cures=self._stale, shapes=shapes)

    def is_usable(self, edit: Edit, dropped: Container[Key]) -> bool:
        return edit.key not in dropped and self._can_measure(edit, dropped)

    def _can_measure(self, edit: Edit, dropped: Container[Key]) -> bool:
        """Whether the declarations that the runtime would fold into the edit can be corrected first."""
        if _DECLARATIONS not in dropped and not self._stacked:
            return True
        doubted = declarations.unproved(self.invariants, _measured(edit))
        staying = [value for value in doubted if _DECLARATIONS in dropped or value in self._stacked]
        if staying:
            why = f"the declared shape of '{staying[0].name}' may be wrong, and cannot be removed"
            self.refusals.update(dict.fromkeys(edit.cures, why))
        return not staying

    @cached_property
    def _stacked(self) -> set[Value]:
        return set(filter(declarations.shapes_an_empty_loop, self.invariants.values))

    def rewrites(self) -> Iterator[Edit]:
        nodes = {node.path: node for node in self._analysis.model.nodes}
        for rule, path in dict.fromkeys(key for finding in self._findings for key in keys_of(finding)):
            if path in nodes and (edit := self._rewritten(rule, nodes[path])):
                yield edit

    def _rewritten(self, rule: str, node: Node) -> Edit | None:
        found = next((r for r in catalogue() if r.rule == rule and (node.op in r.ops or not r.ops)), None)
        if found is None or not node.output(0):
            return None
        key, placements = (rule, node.path), [analysis.placement[node] for analysis in self._analyses]
        try:
            with malformed_is_refused():
                is_refused = any(p.where == "cpu" and p.kernel for p in placements)
                if rule == "cpu-fallback" and history("directml", node.op) and not is_refused:
                    return None  # Its version or its types are the cause, not its attributes.
                builder = NodeBuilder(node, self.invariants)
                patch = builder.finish(found.build(builder))
        except NoRewrite as refusal:
            self.refusals.setdefault(key, str(refusal))
            return None
        return Edit(
            rule=rule,
            description=builder.description or found.description,
            subject=node.path,
            cures=frozenset({key}),
            patches={node: patch},
            deletes=found.deletes,
        )


def _owners(node: Node) -> Iterator[Node]:
    while owner := node.graph.owner:
        yield (node := owner)


def _measured(edit: Edit) -> list[Value]:
    """The inputs of the nodes whose replacements read sizes at run time."""
    return [
        value
        for node, patch in edit.patches.items()
        if any(new.op_type in ("Shape", "Size") and new.op_type != node.op for new in patch)
        for value in node.reads
    ]
