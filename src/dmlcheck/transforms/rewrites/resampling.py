"""Rewrites of Resize and GridSample."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite

_MOST_GRID_POINTS = 2**23  # DirectML finds a point by a float32 index, and each has two coordinates.


def _crops(g: NodeBuilder) -> bool:
    return bool(g.node.attribute("coordinate_transformation_mode") == "tf_crop_and_resize")


def _is_given(g: NodeBuilder, name: str) -> bool:
    """Before opset 13, an input is left out by passing an empty tensor."""
    present = [given for given in g.inputs[2:] if given and g.info(given).count != 0]
    if len(present) > 1:
        raise NoRewrite("whether it uses its scales or its sizes depends on the input")
    return name in present


def for_all_axes(g: NodeBuilder) -> list[str]:
    """The inputs of a Resize that has `axes`, as they would be without it."""
    data, roi, scales, sizes = map(g.input, range(4))
    if g.node.attribute("keep_aspect_ratio_policy") != "stretch" and _is_given(g, sizes):
        raise NoRewrite("it sets keep_aspect_ratio_policy")
    rank = g.rank(data)
    axes = [axis % rank for axis in g.node.attribute("axes")]

    def widened(given: Sequence[Any], others: Sequence[Any]) -> list[Any]:
        return [given[axes.index(axis)] if axis in axes else others[axis] for axis in range(rank)]

    if _crops(g):
        edges = g.numbers(roi)
        roi = g.constant(widened(edges, [0] * rank) + widened(edges[len(axes) :], [1] * rank), like=roi)
    if _is_given(g, sizes):
        given = g.info(sizes).numbers or [g.op("Gather", sizes, g.constant([i])) for i in range(len(axes))]
        return [data, roi if _crops(g) else "", "", g.vector(widened(given, g.sizes(data)))]
    return [data, roi if _crops(g) else "", g.constant(widened(g.numbers(scales), [1] * rank), like=scales)]


@rewrite("resize-roi-with-axes", "a Resize that has no roi, or no axes")
def resize_roi(g: NodeBuilder) -> str:
    return g.copy(*for_all_axes(g), axes=None) if _crops(g) else g.copy(g.input(0), "", *g.inputs[2:])


@rewrite("resize-rank", "a Resize with its batch and channels in one axis", "Resize")
def resize_rank(g: NodeBuilder) -> str:
    if g.node.since < 11 or _crops(g) or g.rank(g.input(0)) != 5:
        raise NoRewrite("the rewrite needs rank 5, opset 11 or higher, and no tf_crop_and_resize")
    data, roi, scales, sizes = [*(for_all_axes(g) if g.node.attribute("axes") else g.inputs), "", ""][:4]
    batch, channels, *space = g.sizes(data)
    # The CPU interpolates three axes only at rank 5. DirectML does not count an axis that stays 1.
    merged = [*[1] * (g.node.attribute("mode") != "nearest"), g.product([batch, channels])]
    if _is_given(g, sizes):
        wanted = (g.info(sizes).items or ())[:2]
        stretches = g.node.attribute("keep_aspect_ratio_policy", "stretch") == "stretch"
        keeps_both = stretches and wanted == g.shape(data)[:2] and None not in wanted
        sizes = g.vector([*merged, g.op("Gather", sizes, g.constant([2, 3, 4]))])
    else:
        keeps_both = g.numbers(scales)[:2] == [1, 1]
        scales = g.constant(g.numbers(scales)[2 - len(merged) :], like=scales)
    if not keeps_both:
        raise NoRewrite("it may resize the batch or the channels")
    result = g.copy(g.reshape(data, [*merged, *space]), roi, scales, sizes, axes=None)
    return g.reshape(
        result, [batch, channels, *(g.size(result, axis, len(merged) + 3) for axis in (-3, -2, -1))]
    )


@rewrite("resize-to-one-pixel", "a Slice of the first element, and a Resize")
def resize_to_one_pixel(g: NodeBuilder) -> str:
    stretches = g.node.attribute("keep_aspect_ratio_policy", "stretch") == "stretch"
    sizes = g.info(g.input(3)).items or ()
    if 1 not in sizes or not stretches or g.node.attribute("antialias"):
        raise NoRewrite("the axis that shrinks to 1 is not the same for every input")
    pairs = zip(g.node.attribute("axes") or range(len(sizes)), sizes, strict=True)
    axes = [axis for axis, size in pairs if size == 1]
    return g.copy(g.crop(g.input(0), [0] * len(axes), [1] * len(axes), axes), *g.inputs[1:])


@rewrite("resize-keep-aspect-ratio", "a Resize with the scale or the sizes that the policy gives")
def resize_without_policy(g: NodeBuilder) -> str:
    """The policy rounds each size, but samples with the common scale. Scales round down."""
    data, roi, _, sizes = g.inputs
    axes = g.node.attribute("axes") or range(g.rank(data))
    before = np.array([g.fixed_size(data, axis) for axis in axes], np.float32)
    if not before.all():
        raise NoRewrite("its input is empty")
    ratios = np.array(g.numbers(sizes), np.float32) / before
    scale = ratios.min() if g.node.attribute("keep_aspect_ratio_policy") == "not_larger" else ratios.max()
    after = np.floor((scale * before).astype(float) + 0.5)
    if (after == np.floor(scale * before)).all():
        scales = g.tensor(np.full(len(axes), scale), "float")
        return g.copy(data, roi, scales, keep_aspect_ratio_policy=None)
    if not _crops(g) and g.node.attribute("coordinate_transformation_mode") != "align_corners":
        raise NoRewrite("no scales or sizes give both its shape and its sampling points")
    return g.copy(data, roi, "", g.constant(after), keep_aspect_ratio_policy=None)


@rewrite("gridsample-large-grid", "several GridSamples on parts of the grid, and a Concat")
def gridsample_in_pieces(g: NodeBuilder) -> str:
    """The result is the same at any size. The number of pieces suits the largest grid that was seen."""
    data, grid = g.inputs
    infos = g.info(grid), *g.invariants.seen(g.node.reads[1])
    largest = max((info.sizes[:-1] for info in infos if info.sizes), key=math.prod, default=None)
    if largest is None or (g.node.since >= 20 and g.rank(grid) != 4) or len(largest) != 3:
        raise NoRewrite("the rewrite needs a 4-D grid whose size is known, or was seen in a run")
    axis = largest.index(max(largest))
    count = -(-largest[axis] // (_MOST_GRID_POINTS // (math.prod(largest) // largest[axis])))
    size = g.size(grid, axis, rank=4)
    edges = [0, *(g.calculate("Div", g.product([size, n]), count) for n in range(1, count)), size]
    pieces = [
        g.copy(data if axis else g.crop(data, [start], [end], [0]), g.crop(grid, [start], [end], [axis]))
        for start, end in itertools.pairwise(edges)
    ]
    return g.op("Concat", *pieces, axis=axis + 1 if axis else 0)
