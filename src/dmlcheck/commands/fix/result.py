"""What `fix` did to a model, and what is left."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dmlcheck.commands.check.assemble import StageResults
from dmlcheck.commands.fix.conversion import Conversion
from dmlcheck.commands.fix.verify_model import OutputComparison
from dmlcheck.commands.fix.verify_nodes import NodeComparison
from dmlcheck.model.graph import Model, Node
from dmlcheck.transforms.edit import Edit, Key, origin


class Change(NamedTuple):
    """One change, as plain data."""

    rule: str  # The rule whose finding it cures, or else the flag that asked for it, such as "on-cpu".
    description: str
    nodes: tuple[str, ...] = ()  # Their paths in the original model. Empty for a change of the whole model.

    @classmethod
    def of(cls, edit: Edit) -> "Change":
        cured = () if edit.opsets else sorted(path for _, path in edit.cures if path)
        paths = [edit.subject] if edit.is_of_one_node else cured
        return cls(edit.rule, edit.description, tuple(dict.fromkeys(map(origin, paths))))


class AppliedEdit(NamedTuple):
    """An edit that was applied, with the comparison of each of its nodes."""

    edit: Edit
    base: Model  # The model that it was applied to.
    comparisons: Mapping[Node, NodeComparison]

    @property
    def not_compared(self) -> list[Node]:
        return [n for n, c in self.comparisons.items() if not c.matched and n not in self.edit.unchanged]


@dataclass(frozen=True)
class FixResult:
    """The edits, the comparisons, and the check of the fixed model."""

    final: StageResults  # It has a device stage if a provider was named, unless the device was lost.
    applied: tuple[AppliedEdit, ...] = ()
    dropped: tuple[tuple[Edit, str], ...] = ()  # Each with the harm that it would do.
    refusals: Mapping[Key, str] = field(default_factory=dict)  # Why a finding got no edit.
    outputs: OutputComparison | None = None  # None if nothing changed.
    converted_opset: int | None = None  # The opset at which the original ran, if its own is too new.
    ran_out_of_rounds: bool = False
    conversions: tuple[Conversion, ...] = ()  # Made first. All else is about the converted model.
    provider: str | None = None  # The one that was named: "dml" or "webgpu".
    is_on_warp: bool = False  # The device was the software adapter of Windows.
    still_on_directml: tuple[str, ...] = ()  # The nodes of --on-cpu for which no way was found.
    written: Path | None = None

    @property
    def changes(self) -> tuple[Change, ...]:
        converted = (Change(step.name, step.description) for step in self.conversions if step.changed)
        return (*converted, *(Change.of(each.edit) for each in self.applied))

    @property
    def loads(self) -> bool:
        return self.final.load is not None and self.final.load.state == "loaded"

    @property
    def not_compared(self) -> list[Node]:
        return [node for applied in self.applied for node in applied.not_compared]

    @property
    def with_reference(self) -> list[Node]:
        """The rewritten nodes that the CPU cannot run exactly. Our reference stood in for each."""
        return [n for each in self.applied for n, c in each.comparisons.items() if c.has_reference]

    @property
    def is_right_on_device(self) -> bool:
        """Whether the named provider ran the whole fixed model, with the same outputs as the CPU."""
        return self.final.device is not None and self.final.device.whole_passed

    @property
    def passed(self) -> bool:
        has_errors = any(finding.severity == "error" for finding in self.final.findings)
        return not has_errors and (self.is_right_on_device or not self.provider)

    def obstacles(self, *, allow_unproved: bool) -> Iterator[str]:
        """Why the fixed model is not written."""
        for path in self.still_on_directml:
            yield f"--on-cpu: no way is known to keep '{path}' off DirectML"
        if not allow_unproved and not self.loads:
            yield "the fixed model does not load; pass --allow-unproved to write it anyway"
        elif not allow_unproved and self.not_compared:
            yield "a rewritten node was not compared; pass --inputs that run it, or --allow-unproved"
