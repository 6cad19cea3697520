"""The conversions that come before the cures: --freeze, and then --float16.

They narrow the inputs or the precision, so their results cannot be held to the rule that an edit changes
nothing. Each is measured in its own way, and the cures are then compared with the converted model.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dmlcheck.commands.check.checker import Checker
from dmlcheck.commands.fix.conversion import Conversion, Workbench
from dmlcheck.commands.fix.to_fixed_sizes import to_fixed_sizes
from dmlcheck.commands.fix.to_float16 import to_float16
from dmlcheck.model.graph import Model
from dmlcheck.model.user_inputs import read_user_inputs
from dmlcheck.options import Options
from dmlcheck.trace.stage import Progress


class Converted(NamedTuple):
    """The model that the cures start from."""

    model: Model
    options: Options  # Without the names of dimensions that no longer exist.
    conversions: tuple[Conversion, ...]


def convert(
    model: Model,
    checker: Checker,
    options: Options,
    progress: Progress,
    folder: Path,
    *,
    freeze: bool = False,
    float16: bool = False,
    allow_unproved: bool = False,
) -> Converted:
    """The result has its weights in `folder`. Raises UsageError if it cannot be made or measured."""
    conversions: list[Conversion] = []
    if freeze:
        # A frozen model has lost the names of its dimensions. The same command is to work on it again.
        shapes = [value.declared.sizes for value in model.inputs if value.declared.is_tensor]
        sizes = set() if None in shapes else {size for shape in shapes for size in shape or ()}
        dims = {name: size for name, size in options.dims.items() if size not in sizes}
        given = read_user_inputs(model, dims, options.shapes, options.values, options.inputs)
        options = replace(options, dims={})
        bench = Workbench(checker, options, progress, folder)
        model, conversion = to_fixed_sizes(model, given, bench, allow_unproved=allow_unproved)
        conversions.append(conversion)
    if float16:
        model, done = to_float16(model, Workbench(checker, options, progress, folder))
        conversions += done
    return Converted(model, options, tuple(conversions))
