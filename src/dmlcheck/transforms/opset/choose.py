"""Chooses the opset and the IR version that a model should have, for every release that it is checked for."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from onnx import defs

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.analysis.lookup import supported_opsets
from dmlcheck.model.graph import Node
from dmlcheck.model.schemas import schema, since_version
from dmlcheck.model.tensor_info import ELEMENT_CODES
from dmlcheck.results import Finding
from dmlcheck.transforms.edit import Edit, Key, NoRewrite, Patch, malformed_is_refused
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.opset.downgrade import downgrade_node
from dmlcheck.transforms.opset.upgrade import upgrade_node

_ML = "ai.onnx.ml"
_OLDEST, _OLDEST_BY_CHOICE = 7, 11  # The runtime has nothing below 7, and several faults below 11.
_LAST_WITHOUT_GELU, _LAST_QUANTIZE_BY_AXIS = 19, 20
_FIRST_SOUND_OPSET = {"resize-legacy-coordinates": 11, "roialign-legacy-coordinates": 16}
_CURED_BY_LOWERING = ("cpu-fallback", "no-kernel", "quantize-axis")
_LAST_ELEMENT_CODE = {3: 15, 4: 16, 9: 20, 10: 22, 11: 23, 12: 24, 13: 26}  # From that IR version on.

OFFERS = {
    "ir-version": "a model with a lower IR version",
    "opset-version": "a model with a lower opset",
    "winml-version": "a model with a lower opset and IR version",
    **dict.fromkeys(_CURED_BY_LOWERING, "a model with a lower opset"),
    **dict.fromkeys(_FIRST_SOUND_OPSET, "a model with a higher opset"),
}


class VersionChooser:
    """Proposes edits of the opset and IR version, the best first. `refusals` explains the others."""

    def __init__(
        self, analyses: Sequence[Analysis], invariants: Invariants, findings: Sequence[Finding], loadable: int
    ) -> None:
        self._analyses, self._analysis, self._model = analyses, analyses[0], analyses[0].model
        self._invariants = invariants
        self._opset, self._loadable = self._model.opsets.get("", 0), loadable
        self._found = {(f.rule, node.path) for f in findings for node in f.nodes}
        self._rules = {finding.rule for finding in findings}
        self._on_directml = cache(supported_opsets)
        self.refusals: dict[Key, str] = {}

    def edits(self) -> Iterator[Edit]:
        if self._rules.isdisjoint(OFFERS):
            return
        yield from self._ir()
        yield from self._ml_opset()
        rule, limit = self._limit("opset-version", "opset")
        if self._opset > limit:
            # By way of one that loads here, since only from there on can nodes be compared.
            opset = self._loadable if limit < self._loadable < self._opset else limit
            yield from self._to(opset, rule, frozenset({(rule, "")}), is_required=True)
            return
        yield from self._lower()
        for rule, opset in _FIRST_SOUND_OPSET.items():
            if rule in self._rules and opset <= limit:
                yield from self._to(opset, rule, frozenset(key for key in self._found if key[0] == rule))

    def _limit(self, rule: str, name: str) -> tuple[str, int]:
        """The lowest limit in force, and the rule that it belongs to."""
        own = min(getattr(analysis.release, name) for analysis in self._analyses)
        winml = getattr(self._analysis.target.winml, name, None)
        return ("winml-version", winml) if winml is not None and winml <= own else (rule, own)

    def _ir(self) -> Iterator[Edit]:
        (rule, limit), model = self._limit("ir-version", "ir"), self._model
        if model.proto.ir_version <= limit:
            return
        last = max(code for version, code in _LAST_ELEMENT_CODE.items() if version <= limit)
        types = {info.type for info in self._analysis.assumed.infos.values() if info.type}
        newer = sorted(t for t in types if ELEMENT_CODES.get(t, 0) > last or ("optional" in t and limit < 8))
        if newer:
            self.refusals[rule, ""] = f"IR version {limit} does not have the type {newer[0]}"
        elif limit < 4 and len(model.inputs) < len(model.graph.inputs):
            self.refusals[rule, ""] = f"IR version {limit} has no inputs with defaults"
        else:
            yield _required(rule, "IR version", model.proto.ir_version, limit, ir=limit)

    def _ml_opset(self) -> Iterator[Edit]:
        (rule, limit), opset = self._limit("opset-version", "ml_opset"), self._model.opsets.get(_ML, 0)
        if opset <= limit:
            return
        if newer := [n for n in self._model.nodes if n.op.startswith(f"{_ML}::") and n.since > limit]:
            self.refusals[rule, ""] = f"{_ML} opset {limit} has no {newer[0].op_type}-{newer[0].since}"
        else:
            yield _required(rule, f"{_ML} opset", opset, limit, opsets={_ML: limit})

    def _lower(self) -> Iterator[Edit]:
        """The opsets at which DirectML gains the most nodes, and among equals the highest."""
        paths = {path for _, path in self._found}
        wanted = {
            (rule, node.path): opsets
            for node in self._model.nodes
            if node.path in paths
            for rule in _CURED_BY_LOWERING
            if (rule, node.path) in self._found and (opsets := self._good_opsets(rule, node))
        }
        if not wanted:
            return
        held = {
            (node.op, analysis.release)
            for analysis in self._analyses
            for node, placed in analysis.placement.items()
            if placed.kernel and "::" not in node.op
        }
        cures, gains = {}, {}
        for opset in range(self._opset - 1, _OLDEST_BY_CHOICE - 1, -1):
            cures[opset] = frozenset(key for key, opsets in wanted.items() if opset in opsets)
            loses = any(
                schema(op, opset) and opset not in self._on_directml(op, release) for op, release in held
            )
            gains[opset] = 0 if loses else len(cures[opset])
        for gain in sorted(set(gains.values()) - {0}, reverse=True):
            opset = next(opset for opset in gains if gains[opset] == gain)
            yield from self._to(opset, min(cures[opset])[0], cures[opset])

    def _good_opsets(self, rule: str, node: Node) -> Collection[int]:
        if rule == "quantize-axis":
            return range(_OLDEST, _LAST_QUANTIZE_BY_AXIS + 1)
        if node.op == "Gelu" or any(node in each.optimizations.gelu for each in self._analyses):
            return range(_OLDEST, _LAST_WITHOUT_GELU + 1)
        curable = [each.release for each in self._analyses if each.placement[node].opset]
        good = [set(self._on_directml(node.op, release)) for release in curable]
        return set.intersection(*good) if good else ()

    def _to(self, opset: int, rule: str, cures: frozenset[Key], is_required: bool = False) -> Iterator[Edit]:
        patches: dict[Node, Patch] = {}
        is_known = self._opset <= defs.onnx_opset_version()  # Else any operator may have changed.
        for node in self._model.nodes:
            if "::" in node.op or (is_known and since_version(node.op, opset) == node.since):
                continue
            try:
                patches[node] = self._converted(node, opset)
            except NoRewrite as refusal:
                self.refusals.update(dict.fromkeys(cures, f"{refusal} (at {node.path})"))
                return
        yield Edit(
            rule=rule,
            description=f"opset {opset} (was {self._opset})",
            subject=f"opset {opset}",
            cures=cures,
            patches=patches,
            unchanged=frozenset(
                node for node, patch in patches.items() if is_known and _is_unchanged(node, patch)
            ),
            opsets={"": opset},
            is_required=is_required,
        )

    def _converted(self, node: Node, opset: int) -> Patch:
        if not node.schema or not node.schema.onnx:  # The runtime's own, which no opset changes.
            return [node.proto]
        with malformed_is_refused():
            return (downgrade_node if opset < self._opset else upgrade_node)(node, self._invariants, opset)


def _required(rule: str, name: str, old: int, new: int, **changes: Any) -> Edit:
    text, cures = f"{name} {new} (was {old})", frozenset({(rule, "")})
    return Edit(rule=rule, description=text, subject=name, cures=cures, is_required=True, **changes)


def _is_unchanged(node: Node, patch: Patch) -> bool:
    """At most, it has lost attributes that were at their defaults."""
    same_inputs = list(filter(None, patch[0].input)) == list(filter(None, node.proto.input))
    same_attributes = all(attribute in node.proto.attribute for attribute in patch[0].attribute)
    return len(patch) == 1 and patch[0].op_type == node.op_type and same_inputs and same_attributes
