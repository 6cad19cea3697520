"""Whether fixed sizes would let graph fusion take more nodes, and the command that fixes them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dmlcheck.analysis.analyze import Analysis
from dmlcheck.model.graph import Value
from dmlcheck.options import Options
from dmlcheck.results import Finding, Freezing
from dmlcheck.rules.platforms import dynamic_shapes
from dmlcheck.text import shell_word

if TYPE_CHECKING:
    from dmlcheck.trace.search import Run

_WORTH_SAYING = 0.01  # Of the nodes.

Shapes = Mapping[Value, tuple[int, ...]]


def freezing(path: str, analysis: Analysis, runs: "Sequence[Run]", options: Options) -> Freezing | None:
    """None without a gain, without sizes from the user or from a run, and for a model that has no file."""
    shapes = next((shapes for shapes in _usable_shapes(analysis, runs) if shapes), None)
    if not shapes or not Path(path).is_file():
        return None
    now, then = analysis.graph_fusion.share, analysis.frozen_graph_fusion.share
    if now is None or then is None or then < now + _WORTH_SAYING:
        return None
    model = f"./{path}" if path.startswith("-") else path
    output = f"{Path(path).stem.lstrip('-')}-frozen.onnx"
    flags = [*_size_flags(shapes), *_repeated_flags(analysis, options)]
    words = ["dmlcheck", "fix", model, "-o", output, "--freeze", *(word for flag in flags for word in flag)]
    return Freezing(then, " ".join(map(shell_word, words)))


def with_command(findings: list[Finding], frozen: Freezing | None) -> list[Finding]:
    """Adds the command to the advice on dynamic shapes."""
    if not frozen:
        return findings
    return [
        replace(f, help=f"{f.help}, or run `{frozen.command}`") if f.rule == dynamic_shapes.slug else f
        for f in findings
    ]


def _usable_shapes(analysis: Analysis, runs: "Sequence[Run]") -> Iterator[Shapes]:
    """Of the dynamic inputs. Without a run, those that the user gave. Fusion takes no empty tensor."""
    dynamic = [v for v in analysis.model.inputs if v.declared.is_tensor and v.declared.sizes is None]
    given = {value: sizes for value in dynamic if (sizes := analysis.infos[value].sizes) is not None}
    traced = [{v: np.shape(run.inputs.feeds[v]) for v in dynamic} for run in runs if not run.trace.stop]
    for shapes in traced if runs else [given]:
        if len(shapes) == len(dynamic) and all(map(all, shapes.values())):
            yield shapes


def _size_flags(shapes: Shapes) -> Iterator[tuple[str, str]]:
    """--dim, and --shape for an input with a dimension that has no name, or no single size."""
    sizes: dict[object, set[int]] = {}
    for value, shape in shapes.items():
        for dim, size in zip(value.declared.shape or (), shape, strict=False):
            sizes.setdefault(dim, set()).add(size)
    dims = {dim: min(seen) for dim, seen in sizes.items() if isinstance(dim, str) and len(seen) == 1}
    yield from (("--dim", f"{name}={size}") for name, size in dims.items())
    for value, shape in shapes.items():
        if tuple(dims.get(str(dim), dim) for dim in value.declared.shape or [None]) != shape:
            yield "--shape", f"{value.name}={'x'.join(map(str, shape)) or '[]'}"


def _repeated_flags(analysis: Analysis, options: Options) -> Iterator[tuple[str, str]]:
    """What `fix` needs to judge the model as this check did. Several sets of inputs have several sizes."""
    if options.ort:
        yield "--ort", options.ort
    if options.target != "gpu":
        yield "--target", options.target
    if isinstance(options.inputs, Path) and not analysis.user_inputs.further_sets:
        yield "--inputs", str(options.inputs)
    for name, value in options.values.items():
        yield "--value", f"{name}={value if isinstance(value, str) else np.asarray(value).tolist()}"
