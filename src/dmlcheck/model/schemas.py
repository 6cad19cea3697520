"""Operator schemas: ONNX's own, and the signatures of those that only the runtime defines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar, cast

from onnx import AttributeProto, defs

from dmlcheck.tables import rows

T = TypeVar("T")
_STANDARD_DOMAINS = ("", "ai.onnx.ml")  # The runtime does not know the previews that ONNX also defines.


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    """The signature of one version of an operator."""

    since: int
    inputs: tuple[str, ...]  # The type constraint of each; the last one may repeat.
    outputs: tuple[str, ...]
    fixed: dict[str, str]  # Constraints that allow a single type.
    onnx: defs.OpSchema | None = None
    attributes: dict[str, tuple[int, AttributeProto | None]] = field(default_factory=dict)

    def attribute(self, name: str) -> tuple[int | None, AttributeProto | None]:
        """An attribute's type and default, where they are known."""
        return self.attributes.get(name, (None, None))

    def constrained(self, inputs: Sequence[T], outputs: Sequence[T]) -> Iterator[tuple[str, T]]:
        """Pairs what stands for each of a node's inputs and outputs with its type constraint."""
        for formal, actual in ((self.inputs, inputs), (self.outputs, outputs)):
            for index, item in enumerate(actual if formal else ()):
                yield formal[min(index, len(formal) - 1)], item


def canonical(domain: str) -> str:
    """The default domain has two spellings."""
    return "" if domain == "ai.onnx" else domain


def qualified(domain: str, op_type: str) -> str:
    return op_type if canonical(domain) == "" else f"{domain}::{op_type}"


def standard_opsets(opsets: Mapping[str, int]) -> dict[str, int]:
    """Those that ONNX's own code has a use for. A model may import thousands of others."""
    return {domain: opsets[domain] for domain in _STANDARD_DOMAINS if 0 < opsets.get(domain, 0) < 2**31}


@cache
def schema(op: str, opset: int) -> Schema | None:
    """The version of an operator that is in force at an opset of its domain."""
    domain, _, op_type = op.rpartition("::")
    if domain in _STANDARD_DOMAINS and 0 < opset < 2**31 and defs.has(op_type, opset, domain):
        return _from_onnx(op_type, defs.get_schema(op_type, opset, domain).since_version, domain)
    known = [row for row in rows("contrib", op) if row["since"] <= opset]
    if not known:
        return None
    row = known[-1]
    return Schema(
        row["since"], tuple(row["inputs"].split()), tuple(row["outputs"].split()), row.get("fixed", {})
    )


def since_version(op: str, opset: int) -> int:
    """The opset that introduced that version of the operator; 0 if there is none."""
    found = schema(op, opset)
    return found.since if found else 0


@cache
def _from_onnx(op_type: str, since: int, domain: str) -> Schema:
    found = defs.get_schema(op_type, since, domain)
    single = {output.type_str: next(iter(output.types)) for output in found.outputs if len(output.types) == 1}
    return Schema(
        since=found.since_version,
        inputs=tuple(parameter.type_str for parameter in found.inputs),
        outputs=tuple(parameter.type_str for parameter in found.outputs),
        fixed={name: type_[7:-1] for name, type_ in single.items() if type_.startswith("tensor(")},
        onnx=found,
        attributes={
            name: (
                int(cast(int, attribute.type)),
                attribute.default_value if attribute.default_value.type else None,
            )
            for name, attribute in found.attributes.items()
        },
    )
