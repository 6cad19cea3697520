"""Which provider can take one node, looked at alone, and what would bring it to DirectML."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from dmlcheck.analysis.kernels import TYPE_GROUPS, Kernel, expand_types, history, kernels
from dmlcheck.analysis.queries import QUERIES, TensorInfos
from dmlcheck.analysis.releases import Release, spell
from dmlcheck.model.graph import Node
from dmlcheck.model.schemas import Schema, since_version
from dmlcheck.model.tensor_info import type_name
from dmlcheck.results import Placement

Types = tuple[str | None, ...]  # "" for an optional input or output that is left out.

_DEVICE_TYPES = frozenset((*TYPE_GROUPS["basic"], "int4", "uint4"))
_SEQUENCE_OPS = frozenset(
    "ConcatFromSequence If OptionalGetElement OptionalHasElement SequenceAt SequenceConstruct "
    "SequenceEmpty SequenceErase SequenceInsert SequenceLength".split()
)


class NodePlacement(NamedTuple):
    """Where one node runs, why, and what would move it to DirectML."""

    where: Placement
    reason: str = ""
    remedy: str = ""
    kernel: Kernel | None = None  # DirectML's, whenever operator, version and constrained types match.
    opset: int | None = None  # A lower opset at which DirectML would take the node.


def types_of(node: Node, infos: TensorInfos) -> tuple[Types, Types]:
    inputs = tuple([infos[value].type if value else "" for value in node.inputs])
    return inputs, tuple([infos[value].type if value else "" for value in node.outputs])


def directml_placement(node: Node, infos: TensorInfos, release: Release) -> NodePlacement:
    """ "dml" if DirectML takes the node, else "cpu" with the reason; the CPU itself is not asked."""
    assert node.schema
    placed = _by_types(node.op, node.schema, *types_of(node, infos), release)
    query = placed.kernel and placed.kernel.query
    if query and (refusal := QUERIES[query](node, infos, release.version)):
        reason = f"DirectML does not support {node.op_type} with {refusal.what}"
        return NodePlacement("cpu", reason, refusal.remedy, placed.kernel)
    return placed


def cpu_has_kernel(node: Node, infos: TensorInfos, release: Release, *, through_casts: bool = False) -> bool:
    """With `through_casts`: once float16 is cast to float32, as the runtime does for want of a kernel."""
    assert node.schema
    inputs, outputs = types_of(node, infos)
    if through_casts:
        if "float16" not in inputs or node.bodies:
            return False
        inputs, outputs = (
            tuple("float" if t == "float16" else t for t in side) for side in (inputs, outputs)
        )
    return any(
        k.releases.covers(release.version) for k in _matching("cpu", node.op, node.schema, inputs, outputs)
    )


@cache
def _matching(provider: str, op: str, found: Schema, inputs: Types, outputs: Types) -> list[Kernel]:
    """The kernels of any release for this version of the operator and these types."""
    bound = _bound(found, inputs, outputs)
    return [k for k in history(provider, op) if k.implements(found.since) and not k.refused_type(bound)]


def _bound(found: Schema, inputs: Types, outputs: Types) -> dict[str, str | None]:
    """The runtime checks only the first input or output that is present under each constraint."""
    bound: dict[str, str | None] = {}
    for constraint, type_ in found.constrained(inputs, outputs):
        if type_ != "" and not bound.get(constraint):
            bound[constraint] = type_
    return bound


@cache
def _by_types(op: str, found: Schema, inputs: Types, outputs: Types, release: Release) -> NodePlacement:
    name, bound = op.rpartition("::")[2], _bound(found, inputs, outputs)
    added = (kernel.releases.first for kernel in _matching("directml", op, found, inputs, outputs))
    later = [version for version in added if version > release.version]
    upgrade = f"use onnxruntime {spell(min(later))} or later" if later else ""
    kernel = next(iter(kernels("directml", op, found.since, release.version)), None)
    if kernel is None:
        opsets = supported_opsets(op, release)
        if not opsets:
            return NodePlacement("cpu", f"DirectML has no kernel for {name}", upgrade)
        remedy = f"{name} runs on DirectML {opsets_in_words(opsets, release)}"
        lower = max((opset for opset in opsets if opset < found.since), default=None)
        reason = f"DirectML has no kernel for {name} as of opset {found.since}"
        return NodePlacement("cpu", reason, "; ".join(filter(None, (remedy, upgrade))), opset=lower)

    unsupported = f"DirectML's {name} does not support"
    for constraint, types in kernel.types.items():
        if refused := kernel.refused_type({constraint: bound.get(constraint)}):
            allowed = sorted(type_name(t) for t in expand_types(types) if "(" not in t)
            remedy = upgrade or (f"cast to one of {', '.join(allowed)}" if allowed else "")
            return NodePlacement("cpu", f"{unsupported} {type_name(refused)}", remedy)
    for type_ in filter(None, inputs + outputs):
        if not (op in _SEQUENCE_OPS if type_.startswith("seq(") else type_ in _DEVICE_TYPES):
            return NodePlacement("cpu", f"{unsupported} {type_name(type_)}", kernel=kernel)
    if None in inputs + outputs:
        return NodePlacement("unknown", "the type of an input or output is unknown", kernel=kernel)
    if "double" in inputs + outputs:
        return NodePlacement("dml", "if the adapter supports float64", kernel=kernel)
    if op in ("DFT", "GridSample") and "float16" in inputs:
        return NodePlacement("dml", "if the adapter has native 16-bit shaders", kernel=kernel)
    return NodePlacement("dml", kernel=kernel)


def supported_opsets(op: str, release: Release) -> list[int]:
    """The opsets of its domain at which an operator has a DirectML kernel."""
    versions = schema_versions(op, release)
    return [opset for opset, since in versions.items() if kernels("directml", op, since, release.version)]


def schema_versions(op: str, release: Release) -> dict[int, int]:
    """By opset of its domain, the version of an operator that is in force, wherever there is one."""
    newest = 1 if "::" in op else release.opset
    return {opset: since for opset in range(1, newest + 1) if (since := since_version(op, opset))}


def consecutive_ranges(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each stretch of consecutive numbers."""
    stretches: list[tuple[int, int]] = []
    for number in numbers:
        first = stretches.pop()[0] if stretches and stretches[-1][1] == number - 1 else number
        stretches.append((first, number))
    return stretches


def opsets_in_words(opsets: list[int], release: Release) -> str:
    words = []
    for first, last in consecutive_ranges(opsets):
        if last == release.opset:
            words.append(f"from opset {first}")
        elif first <= 7:  # The runtime supports nothing older.
            words.append(f"up to opset {last}")
        else:
            words.append(f"at opset {first}" + (f" to {last}" if last > first else ""))
    return " and ".join(words)
