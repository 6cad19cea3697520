"""What `fix --float16` reports: the size, the loss, the nodes in float32, and where the ranges came from."""

from collections.abc import Sequence

from dmlcheck.commands.fix.conversion import Conversion
from dmlcheck.model.dependence import DATA
from dmlcheck.model.graph import Model
from dmlcheck.report.wording import count
from dmlcheck.text import clip, first_few
from dmlcheck.trace.search import Run
from dmlcheck.transforms.precision import Reasons

NAME = "float16"
_SHOWN_RUNS = 3


def converted(
    original: Model, result: Model, kept: Reasons, largest: float, runs: Sequence[Run], *, mends: bool
) -> Conversion:
    before, after = _file_size(original), _file_size(result)
    notes = [
        f"size: {_megabytes(after)}, {after / before:.0%} of {_megabytes(before)}",
        f"largest difference from float32: {largest:.3g} (on the CPU, node by node)",
        *_reasons(kept),
        f"the ranges and the difference come from {_source(runs)}",
        *(f"inputs: {clip(str(run.inputs), 300)}" for run in runs[:_SHOWN_RUNS]),
    ]
    if defaults := [value.name for value in result.graph.inputs if value.stored.type == "float"]:
        notes.append(f"weights that are also inputs of the model stay float32, such as '{defaults[0]}'")
    wide = [{"path": n.path, "op": n.op, "reason": kept[n]} for n in original.nodes if n in kept]
    facts = {
        "bytes_before": before,
        "bytes_after": after,
        "largest_difference": largest,
        "ranges_from": "user" if all(map(is_real, runs)) else "generated",
        "float32_nodes": wide,
    }
    if mends:
        description = f"moved {count(len(kept), 'node')} to float32, to prevent overflow"
    else:
        but = f", and kept {count(len(kept), 'node')} in float32" if kept else ""
        description = f"converted the model to float16{but}"
    return Conversion(NAME, description, tuple(notes), facts)


def not_converted(kept: Reasons, *, mends: bool) -> Conversion:
    if mends:
        note = "the inputs and outputs of the model, and of its subgraphs, keep their types"
        return Conversion(NAME, "the overflow could not be repaired", (note,), changed=False)
    return Conversion(NAME, "no node could be converted", tuple(_reasons(kept)), changed=False)


def already_float16(runs: Sequence[Run]) -> Conversion:
    description = "the model is float16 already, and no overflow was seen"
    return Conversion(NAME, description, (f"the ranges come from {_source(runs)}",), changed=False)


def is_real(run: Run) -> bool:
    return not run.inputs.generated_bits & DATA


def _source(runs: Sequence[Run]) -> str:
    generated = "generated inputs; pass real ones with --inputs to be sure"
    return "your inputs" if all(map(is_real, runs)) else generated


def _reasons(kept: Reasons) -> list[str]:
    groups: dict[str, list[str]] = {}
    for node, why in kept.items():
        groups.setdefault(why, []).append(node.path)
    return [f"float32 where {why}: {first_few(paths)}" for why, paths in groups.items()]


def _file_size(model: Model) -> int:
    return sum(path.stat().st_size for path in {model.path, *model.weights.files.values()})


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{size:,} bytes"
