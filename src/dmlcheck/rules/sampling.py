"""Operators that read an image at given coordinates: GridSample and RoiAlign."""

import math

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import PROVIDER, Example, kernel_source, node_rule

MAX_GRID_POINTS = 2**23  # Each has two coordinates, and float32 holds every integer up to 2**24.


@node_rule(
    "GridSample",
    slug="gridsample-large-grid",
    message=f"DirectML gives wrong values for a GridSample of more than {MAX_GRID_POINTS} points",
    why="The execution provider's shader computes positions in the grid in float32, which is not exact for "
    "such large numbers. The later points then use the wrong coordinates. Batch, height and width count, "
    "and channels do not. Two 4K frames are too many.",
    advice="sample in several parts, for example one batch item at a time, and join them with Concat",
    effect="wrong-result",
    severity="error",
    evidence="source",
    source=f"{PROVIDER}/Operators/Shaders/grid_sample.hlsl",
    by_value=True,
    example=Example(
        16,
        "(float[2,1,4,4] x, float[2,2160,3840,2] grid) => (y) { y = GridSample(x, grid) }",
        {"[2,": "[1,"},
        options={"static": True},
    ),
)
def gridsample_large_grid(ctx: NodeContext) -> str | None:
    grid = ctx.input(1)
    # A dynamic size is at least 1, so the others can settle it.
    known = [grid.size(axis) for axis in range(grid.rank - 1) if isinstance(grid.dim(axis), int)]
    return f"the grid is {grid}" if math.prod(known) > MAX_GRID_POINTS else None


@node_rule(
    "RoiAlign",
    slug="roialign-legacy-coordinates",
    message="DirectML shifts RoiAlign by half a pixel below opset 16",
    why="Below opset 16, the mode is output_half_pixel. The execution provider uses half_pixel instead.",
    advice='convert to opset 16 or later, with coordinate_transformation_mode="output_half_pixel"',
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=kernel_source("RoiAlign"),
    releases="1.15+",
    example=Example(
        13,
        """(float[1,1,8,8] x) => (y) <float[1,4] boxes={1,1,6,6}, int64[1] batch={0}> {
        y = RoiAlign<output_height=2, output_width=2>(x, boxes, batch) }""",
        {'"": 13': '"": 16'},
    ),
)
def roialign_legacy_coordinates(ctx: NodeContext) -> bool:
    return ctx.node.since == 10
