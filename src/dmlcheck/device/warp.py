"""Sets aside the faults that mean nothing on WARP, the software adapter of Windows.

WARP is slow, so a timeout there is no hang. Wrong float16 results have been reported for it, for
models that are right in float32.
"""

from collections.abc import Mapping
from dataclasses import replace

from dmlcheck.device.fault import Observation
from dmlcheck.device.isolate import NodeResult
from dmlcheck.device.stage import DeviceRun
from dmlcheck.model.graph import Value
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.rules import observed

_TOO_SLOW = "WARP did not finish in time, which does not show that a GPU would hang"
_FLOAT16 = "WARP gives other float16 values than the CPU, which does not show that a GPU would"
_ADVICE = {_TOO_SLOW: "pass a longer --timeout, or smaller inputs", _FLOAT16: "check the model on a GPU"}


def without_doubtful_faults(run: DeviceRun, infos: Mapping[Value, TensorInfo]) -> DeviceRun:
    """Each becomes a note, and its nodes count as not run."""
    halves = {value for value, info in infos.items() if info.type == "float16"}
    in_float16 = {node.path for node in run.nodes if not halves.isdisjoint((*node.reads, *node.writes))}
    doubts = [(seen, _doubt(seen, in_float16)) for seen in run.observations]
    undecided = {node.path for seen, doubt in doubts if doubt for node in seen.finding.nodes}
    undecided -= {node.path for seen, doubt in doubts if not doubt for node in seen.finding.nodes}
    return replace(
        run,
        nodes={node: NodeResult() if node.path in undecided else run.nodes[node] for node in run.nodes},
        observations=tuple(_note(seen, doubt) if doubt else seen for seen, doubt in doubts),
        stop_reason=_TOO_SLOW if any(doubt == _TOO_SLOW for _, doubt in doubts) else run.stop_reason,
    )


def _doubt(seen: Observation, in_float16: set[str]) -> str | None:
    if seen.finding.effect == "hang":
        return _TOO_SLOW
    if seen.finding.effect != "wrong-result" or (seen.fault and seen.fault.kind == "shape"):
        return None
    uses_float16 = [node.path in in_float16 for node in seen.finding.nodes] or [bool(in_float16)]
    # The nodes of a group fail together. Others fail alone, so one in float32 is enough to keep the fault.
    is_group = seen.finding.rule == observed.WHOLE_MODEL.slug
    return _FLOAT16 if (any if is_group else all)(uses_float16) else None


def _note(seen: Observation, doubt: str) -> Observation:
    note = observed.NOT_COMPARED.finding("device", message=doubt, help=_ADVICE[doubt])
    return Observation(replace(note, nodes=seen.finding.nodes, details=seen.finding.details))
