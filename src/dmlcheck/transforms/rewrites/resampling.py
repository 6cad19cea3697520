"""Resize."""

from collections.abc import Sequence
from typing import Any

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import NoRewrite
from dmlcheck.transforms.rewrites.rewrite import rewrite


def _crops(d: NodeBuilder) -> bool:
    return bool(d.node.attribute("coordinate_transformation_mode") == "tf_crop_and_resize")


def _is_given(d: NodeBuilder, name: str) -> bool:
    """Before opset 13, an input is left out by passing an empty tensor."""
    present = [given for given in d.inputs[2:] if given and d.info(given).count != 0]
    if len(present) > 1:
        raise NoRewrite("whether it uses its scales or its sizes depends on the input")
    return name in present


def for_all_axes(d: NodeBuilder) -> list[str]:
    """The inputs of a Resize that has `axes`, as they would be without it."""
    data, roi, scales, sizes = map(d.input, range(4))
    if d.node.attribute("keep_aspect_ratio_policy") != "stretch" and _is_given(d, sizes):
        raise NoRewrite("it keeps the aspect ratio")
    rank = d.rank(data)
    axes = [axis % rank for axis in d.node.attribute("axes")]

    def widened(given: Sequence[Any], others: Sequence[Any]) -> list[Any]:
        return [given[axes.index(axis)] if axis in axes else others[axis] for axis in range(rank)]

    if _crops(d):
        edges = d.numbers(roi)
        roi = d.constant(widened(edges, [0] * rank) + widened(edges[len(axes) :], [1] * rank), like=roi)
    if _is_given(d, sizes):
        given = d.info(sizes).numbers or [d.op("Gather", sizes, d.constant([i])) for i in range(len(axes))]
        return [data, roi if _crops(d) else "", "", d.vector(widened(given, d.sizes(data)))]
    return [data, roi if _crops(d) else "", d.constant(widened(d.numbers(scales), [1] * rank), like=scales)]


@rewrite("resize-roi-with-axes", "a Resize that has no roi, or no axes")
def resize_roi(d: NodeBuilder) -> str:
    return d.same(*for_all_axes(d), axes=None) if _crops(d) else d.same(d.input(0), "", *d.inputs[2:])


@rewrite("resize-rank", "a Resize with its batch and channels in one axis", "Resize")
def resize_rank(d: NodeBuilder) -> str:
    if d.node.since < 11 or _crops(d) or d.rank(d.input(0)) != 5:
        raise NoRewrite("only a plain Resize of rank 5 is folded")
    data, roi, scales, sizes = [*(for_all_axes(d) if d.node.attribute("axes") else d.inputs), "", ""][:4]
    batch, channels, *space = d.sizes(data)
    merged = d.product([batch, channels])
    if _is_given(d, sizes):
        wanted = (d.info(sizes).items or ())[:2]
        stretches = d.node.attribute("keep_aspect_ratio_policy", "stretch") == "stretch"
        keeps_both = stretches and wanted == d.shape(data)[:2] and None not in wanted
        sizes = d.vector([merged, d.op("Gather", sizes, d.constant([2, 3, 4]))])
    else:
        keeps_both = d.numbers(scales)[:2] == [1, 1]
        scales = d.constant(d.numbers(scales)[1:], like=scales)
    if not keeps_both:
        raise NoRewrite("it may resize the batch or the channels")
    if d.node.attribute("mode") != "nearest":
        raise NoRewrite("the runtime does not interpolate three axes of a tensor of rank 4")
    result = d.same(d.reshape(data, [merged, *space]), roi, scales, sizes, axes=None)
    return d.reshape(result, [batch, channels, *(d.size(result, axis, rank=4) for axis in (1, 2, 3))])


@rewrite("resize-to-one-pixel", "a Slice of the first element, and a Resize")
def resize_to_one_pixel(d: NodeBuilder) -> str:
    stretches = d.node.attribute("keep_aspect_ratio_policy", "stretch") == "stretch"
    sizes = d.info(d.input(3)).items or ()
    if 1 not in sizes or not stretches or d.node.attribute("antialias"):
        raise NoRewrite("the axis that shrinks to 1 is not the same for every input")
    pairs = zip(d.node.attribute("axes") or range(len(sizes)), sizes, strict=True)
    axes = [axis for axis, size in pairs if size == 1]
    return d.same(d.crop(d.input(0), [0] * len(axes), [1] * len(axes), axes), *d.inputs[1:])
