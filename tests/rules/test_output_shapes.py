"""Both sides of the shape comparison against an oracle: the CPU, and the provider's executed code."""

import json
import lzma
import random

import numpy as np
import onnx
import onnxruntime
import pytest
from support import DATA, text_model

from dmlcheck.commands.check.checker import Checker
from dmlcheck.model.load import load
from dmlcheck.options import Options
from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.output_shapes import SIZES

BOUNDS = [*range(-7, 8), -(2**63), -(2**31), 1 - 2**31, 2**31 - 1, 2**31, 2**63 - 1]
SAME = ["SAME_UPPER", "SAME_LOWER"]


def sizes_by_axis(path):
    """The first comparison that is made for each axis of the only node."""
    analysis = Checker().run_static(load(str(path)), Options(static=True)).analysis
    (node,) = analysis.model.nodes
    sizes = reversed([*SIZES[node.op](NodeContext(analysis, node))]) if node.op in SIZES else ()
    return {int(size.what.split()[1]): size for size in sizes if size.what.startswith("axis")}


def a_slice(rng):
    size, step = rng.randint(0, 5), rng.choice([-3, -1, 1, 1, 2, 2**63 - 1])
    bounds = f"int64[1] a={{{rng.choice(BOUNDS)}}}, int64[1] b={{{rng.choice(BOUNDS)}}}"
    return [size], f"<{bounds}, int64[1] c={{0}}, int64[1] d={{{step}}}> {{ y = Slice(x, a, b, c, d) }}"


def a_pool(rng):
    kernel = rng.randint(1, 4)
    padding = rng.choice([f'auto_pad="{rng.choice(SAME)}"', f"pads={[rng.randrange(kernel) for _ in 'be']}"])
    settings = f"kernel_shape=[{kernel}], strides=[{rng.randint(1, 4)}], ceil_mode=1, {padding}"
    return [1, 1, rng.randint(4, 9)], f"{{ y = {rng.choice(['MaxPool', 'AveragePool'])}<{settings}>(x) }}"


def a_conv_transpose(rng):
    stride, kernel = rng.randint(1, 4), rng.randint(1, 4)
    settings = (
        f"strides=[1,{stride}], dilations=[1,{rng.randint(1, 2)}], output_padding=[0,{rng.randrange(stride)}]"
    )
    weights = f"<float[1,1,1,{kernel}] w={{{','.join('1' * kernel)}}}>"
    node = f'y = ConvTranspose<auto_pad="{rng.choice(SAME)}", {settings}>(x, w)'
    return [1, 1, 1, rng.randint(1, 7)], f"{weights} {{ {node} }}"


def a_resize(rng):
    settings = f'axes=[1,2], keep_aspect_ratio_policy="{rng.choice(["not_larger", "not_smaller"])}"'
    sizes = f"<int64[2] s={{{rng.randint(1, 9)},{rng.randint(1, 9)}}}>"
    return [1, rng.randint(1, 9), rng.randint(1, 9)], f'{sizes} {{ y = Resize<{settings}>(x, "", "", s) }}'


@pytest.mark.parametrize("generate", [a_slice, a_pool, a_conv_transpose, a_resize])
@pytest.mark.parametrize("count", [30, pytest.param(500, marks=pytest.mark.slow)])
def test_the_expected_sizes_are_the_cpus(tmp_path, generate, count):
    rng, compared = random.Random(count), 0
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    for _ in range(count):
        shape, body = generate(rng)
        path = text_model(tmp_path, f"(float{shape} x) => (y) {body}", 18)
        session = onnxruntime.InferenceSession(
            onnx.parser.parse_model(path.read_text()).SerializeToString(), options
        )
        (result,) = session.run(None, {"x": np.zeros(shape, np.float32)})
        for axis, size in sizes_by_axis(path).items():
            assert size.expected == result.shape[axis], path.read_text()
            compared += 1
    assert compared > count / 3


@pytest.mark.slow
def test_directmls_sizes_are_those_of_the_providers_executed_code(tmp_path):
    path, compared = tmp_path / "model.onnxtxt", 0
    with lzma.open(DATA / "executed.jsonl.xz") as lines:
        cases = [case for case in map(json.loads, lines) if case["provider_shapes"]]
    for case in cases:
        path.write_text(case["model"])
        for axis, size in sizes_by_axis(path).items():
            assert size.directml == case["provider_shapes"][0][axis], case["model"]
            compared += 1
    assert compared > 200
