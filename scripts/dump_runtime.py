"""Rewrites opsets/cpu.yaml and opsets/contrib.yaml from the installed onnxruntime, 1.24.4."""

import os
from collections import defaultdict
from typing import Any

import onnx
from table_format import type_cell, write_rows

from dmlcheck.model.schemas import qualified
from dmlcheck.tables import FOLDER

INTERNAL_DOMAINS = ("com.ms.internal.nhwc",)
OPEN_ENDED = 2**31 - 1


def absorb(alternatives: list[dict[str, set[str]]], types: dict[str, set[str]]) -> None:
    """Unites typed kernels that differ in one constraint, which allows nothing new."""
    for other in alternatives:
        if other.keys() == types.keys() and sum(other[name] != types[name] for name in types) <= 1:
            alternatives.remove(other)
            return absorb(alternatives, {name: other[name] | types[name] for name in types})
    return alternatives.append(types)


def cpu_rows(state: Any) -> dict[str, list[dict[str, Any]]]:
    typed: dict[tuple[str, int, int], list[dict[str, set[str]]]] = defaultdict(list)
    for kernel in sorted(state.get_all_opkernel_def(), key=lambda k: str(sorted(k.type_constraints.items()))):
        if kernel.provider == "CPUExecutionProvider" and kernel.domain not in INTERNAL_DOMAINS:
            types = {name: set(allowed) for name, allowed in sorted(kernel.type_constraints.items())}
            absorb(typed[qualified(kernel.domain, kernel.op_name), *kernel.version_range], types)
    rows = defaultdict(list)
    for (op, since, end), alternatives in sorted(typed.items()):
        versions = {"since": since} if end in (since, OPEN_ENDED) else {"since": since, "end": end}
        for types in alternatives:
            rows[op].append({**versions, "types": {name: type_cell(types[name]) for name in types}})
    return rows


def contrib_rows(state: Any) -> dict[str, list[dict[str, Any]]]:
    rows = defaultdict(list)
    for schema in sorted(state.get_all_operator_schema(), key=lambda s: s.since_version):
        if schema.domain in INTERNAL_DOMAINS or onnx.defs.has(
            schema.name, schema.since_version, schema.domain
        ):
            continue
        row = {
            "since": schema.since_version,
            "inputs": " ".join(parameter.typeStr for parameter in schema.inputs),
            "outputs": " ".join(parameter.typeStr for parameter in schema.outputs),
        }
        fixed = {p.typeStr: type_cell(p.types) for p in schema.outputs if len(p.types) == 1}
        rows[qualified(schema.domain, schema.name)].append({**row, "fixed": fixed} if fixed else row)
    return rows


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime.capi import _pybind_state

    write_rows(FOLDER / "cpu.yaml", cpu_rows(_pybind_state))
    write_rows(FOLDER / "contrib.yaml", contrib_rows(_pybind_state))
