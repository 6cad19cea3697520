"""Seeded random shapes and attributes for convolution, pooling and resampling."""

import onnx
import pytest
from support import text_model
from transforms.oracle import cases_for, ints, listed
from transforms.unseen import assert_same_where_accepted, at_every_size, not_empty

from dmlcheck.model.load import load
from dmlcheck.model.tensor_info import TensorInfo
from dmlcheck.transforms.apply import apply_edits
from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.edit import Edit
from dmlcheck.transforms.invariants import Invariants
from dmlcheck.transforms.rewrites.resampling import gridsample_in_pieces

pytestmark = pytest.mark.slow  # test_catalogue.py runs each rewrite once in the quick set.


@cases_for("convtranspose-1d-output-padding")
def test_convtranspose_1d(rng, holds):
    stride, group, kernel = rng.randint(1, 4), rng.choice([1, 2]), rng.randint(3, 5)
    attributes = (
        f"strides=[{stride}], output_padding=[{rng.randrange(stride)}], group={group}, "
        f"dilations=[{rng.randint(1, 2)}], pads=[{rng.randint(0, 1)},{rng.randint(0, 1)}]"
    ) + rng.choice(["", f", kernel_shape=[{kernel}]"])
    holds(
        "convtranspose-1d-output-padding",
        f"""(float[n,4,m] x, float[4,3,{kernel}] w, float[{3 * group}] b) => (y) {{
        y = ConvTranspose<{attributes}>(x, w{rng.choice(["", ", b"])}) }}""",
        opset=rng.choice([9, 11, 13, 21]),
        only=not_empty,
    )


@cases_for("convtranspose-same-padding")
def test_convtranspose_same_padding(rng, holds):
    kernel, stride, side = rng.randint(2, 5), rng.choice([3, 5]), rng.choice(["UPPER", "LOWER"])
    holds(
        "convtranspose-same-padding",
        f"""(float[1,2,n,m] x, float[2,1,{kernel},3] w) => (y) {{
        y = ConvTranspose<strides=[{stride},2], auto_pad="SAME_{side}">(x, w) }}""",
        only=not_empty,
        dims={"n": 16},
    )


@cases_for("convtranspose-output-shape", "convtranspose-dilated-output-shape")
def test_convtranspose_output_shape(rng, holds):
    shape = [rng.randint(5, 8) for _ in range(3)]
    holds(
        "convtranspose-output-shape",
        f"""(float[n,1,3,3,3] x, float[1,2,3,3,3] w) => (y) {{
        y = ConvTranspose<strides=[2,2,2], dilations=[1,{rng.randint(1, 2)},1],
            output_shape={shape}>(x, w) }}""",
    )
    holds(
        "convtranspose-dilated-output-shape",
        f"""(float[n,1,4,4] x, float[1,2,3,3] w) => (y) {{
        y = ConvTranspose<dilations=[2,2], output_shape={[rng.randint(5, 6), 6]}>(x, w) }}""",
    )


@cases_for("pool-ceil-window-in-padding:AveragePool", "pool-window-too-large:AveragePool")
def test_pooling(rng, holds):
    op, size = rng.choice(["MaxPool", "AveragePool"]), rng.choice([3, 5, 7])
    attributes = f"kernel_shape=[2,{rng.randint(2, 3)}], strides=[2,2], pads=[1,0,1,0], ceil_mode=1"
    graph = f"(float[n,2,{size},{rng.randint(4, 7)}] x) => (y) {{ y = {op}<{attributes}>(x) }}"
    holds("pool-ceil-window-in-padding", graph)
    attributes = f"kernel_shape=[{size + 1},2], strides=[2,2], ceil_mode={rng.randint(0, 1)}"
    holds("pool-window-too-large", f"(float[n,2,{size},5] x) => (y) {{ y = {op}<{attributes}>(x) }}")


@cases_for("resize-rank:Resize")
def test_resize(rng, holds):
    scales = listed([1, 1, *(rng.choice([1.5, 2, 3]) for _ in range(3))])
    graph = f'(float[n,2,3,m,2] x) => (y) <float[5] scales={{{scales}}}> {{ y = Resize(x, "", scales) }}'
    holds("resize-rank", graph, hide=["sizes"])
    holds("resize-rank", graph.replace("Resize", 'Resize<mode="linear">'), hide=["sizes"])
    op, mode = rng.choice([("Upsample", 9), ("Resize", 10)]), rng.choice(["linear", "nearest"])
    scale = rng.choice([1.5, 2.3] + [0.6] * (op[1] == 10))
    holds(
        "resize-legacy-coordinates",
        f"""(float[n,2,7,5] x) => (y) <float[4] scales={{1,1,{scale},{scale}}}> {{
        big = {op[0]}<mode="{mode}">(x, scales) cut = Clip<min=0.0>(big) y = Softmax<axis=2>(cut) }}""",
        opset=op[1],
        hide=["sizes"],
    )


@cases_for("resize-roi-with-axes", "resize-to-one-pixel")
def test_resize_with_axes_and_to_one_pixel(rng, holds):
    axes, roi = rng.choice([[2, 3], [3, 2]]), [rng.choice([0, 0.25]), 0.5, 1, rng.choice([0.75, 1])]
    mode = rng.choice(["tf_crop_and_resize", "half_pixel"])
    graph = f"""(float[n,m,6,5] x) => (y) <float[4] roi={{{listed(roi)}}}, {ints("sizes", [4, 7])}> {{
        y = Resize<axes={axes}, mode="linear",
            coordinate_transformation_mode="{mode}">(x, roi, "", sizes) }}"""
    holds("resize-roi-with-axes", graph, opset=18, hide=["sizes"])
    graph = f"""(float[1,2,n,m] x) => (y) <{ints("sizes", [1, 2, *rng.choice([[1, 4], [5, 1], [1, 1]])])}> {{
        y = Resize<mode="{rng.choice(["linear", "nearest"])}",
            coordinate_transformation_mode="pytorch_half_pixel">(x, "", "", sizes) }}"""
    holds("resize-to-one-pixel", graph, hide=["sizes"])


def test_roialign_keeps_its_coordinates_at_opset_16(rng, holds):
    graph = f"""(float[n,m,8,8] x) => (y)
        <float[1,4] boxes={{1,{rng.randint(0, 2)},6,7}}, int64[1] at={{0}}> {{
        crop = RoiAlign<output_height=2, output_width={rng.randint(1, 3)}>(x, boxes, at)
        sum = ReduceSum<axes=[{rng.randint(0, 3)}]>(crop) y = Softmax<axis={rng.randint(1, 3)}>(sum) }}"""
    holds("roialign-legacy-coordinates", graph, opset=rng.choice([10, 11, 12]), hide=["sizes"])


@cases_for("npu-operator:Conv")
def test_conv_1d_on_an_npu(rng, holds):
    padding = rng.choice(['auto_pad="SAME_UPPER"', 'auto_pad="SAME_LOWER"', "pads=[2,1], dilations=[1]"])
    graph = f"""(float[n,2,m] x, float[4,1,3] w) => (y) {{
        y = Conv<group=2, strides=[{rng.randint(1, 3)}], {padding}>(x, w) }}"""
    holds("npu-operator", graph, only=not_empty, target="npu")


@cases_for("conv-empty-bias", "convtranspose-dynamic-pads")
def test_convolutions_with_inputs_that_directml_misreads(rng, holds):
    op, pads = rng.choice(["Conv", "ConvTranspose"]), [rng.randint(0, 1) for _ in range(4)]
    head = f"(float[n,2,m,4] x, float[2,2,1,3] w, float[2] b) => (y) <{ints('pads', pads)}>"
    holds("conv-empty-bias", f'{head} {{ y = {op}(x, w, "") }}', only=not_empty)
    node = "com.microsoft.ConvTransposeWithDynamicPads<strides=[2,2], dilations=[1,2]>(x, w, pads, b)"
    holds(
        "convtranspose-dynamic-pads", f"{head} {{ y = {node} }}", [{"n": 2, "m": 3}], only=not_empty, hide=()
    )


def test_convtranspose_same_padding_with_output_padding(rng, holds):
    attributes = f'strides=[3,2], output_padding=[{rng.randint(0, 2)},1], auto_pad="SAME_UPPER"'
    graph = f"(float[1,2,n,m] x, float[2,1,{rng.randint(2, 5)},3] w) => (y) {{ y = ConvTranspose<{attributes}>(x, w) }}"
    holds("convtranspose-same-padding", graph, only=not_empty)


@cases_for("convtranspose-large-kernel")
def test_inverse_stft(rng, holds):
    stride, outputs = rng.choice([256, 300, 1024]), rng.randint(1, 2)
    attributes = f"strides=[{stride}], pads=[{rng.randint(0, 9)},{rng.randint(0, 9)}], output_padding=[{rng.choice([0, 200])}]"
    graph = f"""(float[n,512,m] x, float[512,{outputs},1024] w, float[{outputs}] b) => (y) <float small={{0.01}}> {{
        quiet = Mul(x, small) y = ConvTranspose<{attributes}>(quiet, w, b) }}"""
    sizes, opset = [{"n": 2, "m": 3}], rng.choice([11, 17])
    holds("convtranspose-large-kernel", graph, sizes, opset, only=not_empty, hide=(), dims={"n": 1, "m": 4})


@cases_for("output-shape:AveragePool")
def test_pooling_with_same_padding(rng, holds):
    op, side = rng.choice(["MaxPool", "AveragePool"]), rng.choice(["UPPER", "LOWER"])
    for size, stride in ((rng.choice([9, 10]), 5), ("m", 2)):
        attributes = f'kernel_shape=[1,3], strides=[{stride},2], auto_pad="SAME_{side}", ceil_mode=1'
        graph = f"(float[n,2,{size},6] x) => (y) {{ y = {op}<{attributes}>(x) }}"
        holds(
            "output-shape",
            graph,
            opset=rng.choice([11, 19]),
            dims={"m": 4} if size == "m" else {},
            hide=["sizes"] * (size != "m"),
        )
    sizes, kernel, stride = rng.choice([("3,6,2", 3, 2), ("4,7,2", 2, 2), ("5,4,3", 2, 3)])
    attributes = (
        f'kernel_shape={[kernel] * 2}, strides={[stride] * 2}, auto_pad="SAME_{side}", channels_last=1'
    )
    graph = f"""(uint8[n,{sizes}] x) => (y) <float s={{0.1}}, uint8 z={{1}}> {{
        y = com.microsoft.QLinearAveragePool<{attributes}>(x, s, z, s, z) }}"""
    holds("output-shape", graph, only=not_empty, hide=())


@cases_for("resize-keep-aspect-ratio")
def test_resize_that_keeps_its_aspect_ratio(rng, holds):
    policy, size = rng.choice(["not_larger", "not_smaller"]), rng.choice([6, 12])
    for width, coordinates in ((8, "half_pixel"), (7, "align_corners")):
        graph = f"""(float[n,m,4,{width}] x) => (y) <{ints("sizes", [size, size])}> {{
            y = Resize<axes=[2,3], mode="linear", keep_aspect_ratio_policy="{policy}",
                coordinate_transformation_mode="{coordinates}">(x, "", "", sizes) }}"""
        holds("resize-keep-aspect-ratio", graph, opset=19, hide=["sizes"])


@cases_for("gridsample-large-grid")
def test_gridsample_in_pieces(rng, tmp_path):
    """The pieces are cut for a large grid that is only declared, and then run on small ones."""
    sizes = ["n", "m", "k"]
    axis = rng.randrange(3)
    sizes[axis] = 3001
    graph = f"(float[{sizes[0]},2,3,3] x, float[{listed(sizes)},2] grid) => (y) {{ y = GridSample(x, grid) }}"
    path = text_model(tmp_path, graph.replace("3001", "long"), 16)
    model, large = load(path), [3001 if size == 3001 else 80 for size in sizes]
    (node,) = model.nodes
    g = NodeBuilder(node, Invariants(model, [{node.reads[1]: TensorInfo("float", (*large, 2))}]))
    edit = Edit(rule="", description="", patches={node: g.finish(gridsample_in_pieces(g))})
    onnx.save(apply_edits(model, [edit]).proto, out := tmp_path / "pieces.onnx")
    assert sum(new.op_type == "GridSample" for new in edit.patches[node]) == 3
    names = dict.fromkeys([*(size for size in sizes if size != 3001), "long"], 7)
    assert_same_where_accepted(path, out, at_every_size(path, names, {}))
