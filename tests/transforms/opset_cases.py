"""Small graphs for every operator that `fix` moves between opsets.

A case is tried at each opset at which it is valid ONNX. The sizes n, m and k are dynamic.
"""

X, IMAGE, SIGNAL = "float[n,m,k] x", "float[n,2,m,k] x", "float[n,2,m] x"
CASES = {}


def case(ops, inputs, nodes, constants="", outputs="y"):
    """`@` stands for each of `ops` in turn."""
    for op in ops.split():
        graph = f"({inputs}) => ({outputs}) {f'<{constants}>' if constants else ''} {{ {nodes} }}"
        CASES.setdefault(op, []).append(graph.replace("@", op))


def floats(name, *shape):
    count = 1
    for size in shape:
        count *= size
    values = ",".join(str((index * 7 % 11 + 1) / 8) for index in range(count))
    return f"float[{','.join(map(str, shape))}] {name}={{{values}}}"


case(
    """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Dropout Elu Erf Exp Floor Gelu HardSigmoid
    HardSwish Identity IsInf IsNaN LeakyRelu Log LpNormalization Mish Neg NonZero Reciprocal Relu Round Selu
    Shape Sigmoid Sign Sin Sinh Size Softplus Softsign Sqrt Squeeze Swish Tan Tanh ThresholdedRelu
    Transpose Unique""",
    X,
    "y = @(x)",
)
case("Gelu", X, 'y = @<approximate="tanh">(x)')
case("Celu Swish ThresholdedRelu", X, "y = @<alpha=0.5>(x)")
case("Dropout", X, "y, mask = @(x)", outputs="y, mask")
case("Dropout", X, "y = @<ratio=0.25>(x)")
case("Dropout", X, "y = @<seed=1>(x, ratio, trains)", "float ratio={0.25}, bool trains={0}")
case("Dropout", X, "y = @<seed=1>(x, ratio, trains)", "float ratio={0.25}, bool trains={1}")
case("Bernoulli RandomNormalLike RandomUniformLike", X, "y = @<seed=1.0>(x)")
case("RandomNormal RandomUniform", X, "y = @<seed=1.0, shape=[2,3]>()")
case("Multinomial", "float[n,3] x", "y = @<seed=1.0>(x)")
case("Cast", X, "y = @<to=10>(x)")
case("CastLike", f"{X}, double[1] like", "y = @(x, like)")

BINARY = "Add Div Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mul Pow PRelu Sub Sum"
case(BINARY, f"{X}, float[k] z", "y = @(x, z)")
case("GreaterOrEqual LessOrEqual Max Mean Min Sum", X, "z = Abs(x) y = @(x, z)")
case("Max Mean Min Sum", "float[2,3] x, float[2,3] z", "y = @(x, z)")
case("Pow", f"{X}, int64[k] z", "y = @(x, z)")
case("Equal", "int32[n,m] x, int32[m] z", "y = @(x, z)")
case("Mod", "int32[n,m] x", "y = @(x, z)", "int32 z={-2}")
case("Mod", X, "y = @<fmod=1>(x, z)", "float z={0.75}")
case("Where", f"{X}, bool[k] c", "z = Neg(x) y = @(c, x, z)")
case("Clip", "float16[n,m] x", "y = @<min=-0.5>(x)")
case("Clip", "float16[n,m] x", "y = @(x, low)", "float16 low={0}")
case("Clip", X, "y = @<min=-0.5>(x)")
case("Clip", X, "y = @<min=0.0, max=0.5>(x)")
case("Clip", X, 'y = @(x, "", high)', "float high={0.5}")
case("Clip", X, "y = @(x, low, high)", "float low={1}, float high={0.5}")

REDUCE = " ".join(
    f"Reduce{name}" for name in "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare".split()
)
case("ReduceLogSumExp", "float16[2,3] x", "y = @(x)")
case(REDUCE, X, "y = @<keepdims=0>(x)")
case(REDUCE, X, "y = @<noop_with_empty_axes=1>(x)")
case(REDUCE, "float[2,3] x", "y = @<axes=[0,-1]>(x)")
case(REDUCE, X, "y = @<axes=[-2], keepdims=0>(x)")
case(REDUCE, X, "y = @<noop_with_empty_axes=1>(x, axes)", "int64[1] axes={-2}")
case(REDUCE, X, "y = @(x, axes)", "int64[0] axes={}")
for axis in (0, 1, 2, -1, -2):
    case("ArgMax ArgMin Flatten Hardmax LogSoftmax Softmax", X, f"y = @<axis={axis}>(x)")
    case("Concat", X, f"y = @<axis={axis}>(x, x)")
    case("Shape", X, f"y = @<start={axis}>(x) z = @<end={axis}>(x)", outputs="y, z")
    case("Split", X, f"y, z = @<axis={axis}, num_outputs=2>(x)", outputs="y, z")
case("Hardmax LogSoftmax Softmax", X, "y = @(x)")
case("Hardmax LogSoftmax Softmax", "float[] x", "y = @<axis=1>(x)")
case("Hardmax LogSoftmax Softmax", "float[] x", "y = @<axis=-1>(x)")
case("CumSum", X, "y = @(x, axis)", "int64 axis={1}")
case("TopK", X, "y, z = @<k=1>(x)", outputs="y, z")
case("TopK", X, "y, z = @<axis=-2>(x, count)", "int64[1] count={2}", outputs="y, z")

case("Split", "float[n,5] x", "y, z = @<axis=-1, split=[2,3]>(x)", outputs="y, z")
case("Split", "float[n,5] x", "y, z = @<axis=1>(x, parts)", "int64[2] parts={2,3}", outputs="y, z")
case("Split", "float[n,5] x", "y, z = @<axis=1, num_outputs=2>(x)", outputs="y, z")
case("SplitToSequence", X, "parts = @(x) y = SequenceLength(parts)")
case("Squeeze Unsqueeze", "float[n,1,m] x", "y = @<axes=[-2]>(x)")
case("Squeeze Unsqueeze", "float[n,1,m] x", "y = @(x, axes)", "int64[1] axes={-2}")
case("Squeeze", X, "y = @(x, axes)", "int64[0] axes={}")
case("Reshape", X, "y = @(x, shape)", "int64[2] shape={0,-1}")
case("Reshape", X, "y = @<allowzero=1>(x, shape)", "int64[2] shape={1,-1}")
case("Reshape", X, "t = Transpose(x) shape = Shape(t) y = @<allowzero=1>(x, shape)")
case("Reshape", X, "sizes = Shape(x) t = Gather(sizes, at) y = @<allowzero=1>(x, t)", "int64[3] at={1,2,0}")
case("Expand Tile", "float[n,1] x", "y = @(x, shape)", "int64[2] shape={1,3}")
case("ConstantOfShape", X, "shape = Shape(x) y = @(shape)")
case("EyeLike", "float[n,m] x", "y = @(x)")
case("Range", "int64 x", "y = @(x, end, step)", "int64 end={7}, int64 step={2}")
case("Slice", X, "y = @<starts=[1], ends=[-1], axes=[1]>(x)")
case("Slice", X, "y = @(x, one, end, axes, one)", "int64[1] one={1}, int64[1] end={99}, int64[1] axes={-1}")
case("Slice", X, "y = @(x, back, end, back, back)", "int64[1] back={-1}, int64[1] end={-99}")
case("Pad", X, "y = @<pads=[0,1,0,0,2,1], value=0.5>(x)")
case("Pad", X, "y = @(x, pads, fill, axes)", "int64[2] pads={1,2}, float fill={2}, int64[1] axes={-2}")
case("Pad", "double[n] x", "y = @(x, pads, fill)", "int64[2] pads={1,2}, double fill={16777217}")
for mode in ("constant", "edge", "reflect", "wrap"):
    case("Pad", X, f'y = @<mode="{mode}">(x, pads)', "int64[6] pads={0,1,0,0,0,1}")
case("CenterCropPad", X, "y = @(x, shape)", "int64[3] shape={2,3,4}")
case("Gather GatherElements", "float[n,m] x", "y = @<axis=-1>(x, at)", "int64[1,2] at={0,-1}")
case("GatherND", X, "y = @(x, at)", "int64[1,2] at={0,-1}")
case("Compress", X, "y = @<axis=-1>(x, keep)", "bool[2] keep={0,1}")
case("OneHot", "int64[n,m] x", "y = @(x, depth, values)", "int64 depth={3}, float[2] values={0,1}")
case("Scatter", "float[n,m] x, float[1,1] new", "y = @<axis=1>(x, at, new)", "int64[1,1] at={0}")
for reduction in ("", '<reduction="add">', '<reduction="max">'):
    case("ScatterElements", "float[n,m] x, float[1,1] u", f"y = @{reduction}(x, at, u)", "int64[1,1] at={0}")
    case("ScatterND", "float[n,m] x, float[1,m] u", f"y = @{reduction}(x, at, u)", "int64[1,1] at={0}")
case("ReverseSequence", "float[3,2,n] x", "y = @(x, lengths)", "int64[2] lengths={2,3}")
case("DepthToSpace SpaceToDepth", "float[n,4,2,4] x", "y = @<blocksize=2>(x)")
case("Optional", X, "maybe = @(x) y = OptionalGetElement(maybe)")
case("OptionalGetElement OptionalHasElement", X, "maybe = Optional(x) y = @(maybe)")

case("Gemm MatMul", "float[n,m] x, float[m,k] w", "y = @(x, w)")
case("Gemm", "float[n,m] x, float[k,m] w, float[k] c", "y = @<transB=1, beta=0.5>(x, w, c)")
case("Einsum", "float[n,m] x", 'y = @<equation="ab,cb->ac">(x, x)')
case("Det", "float[n,2,2] x", "y = @(x)")
QUANTIZED = "float scale={0.125}, uint8 zero={3}"
case("QuantizeLinear", X, "y = @(x, scale, zero)", QUANTIZED)
case("DequantizeLinear", "uint8[n,m] x", "y = @(x, scale, zero)", QUANTIZED)
case("QuantizeLinear", IMAGE, "y = @(x, scale, zero)", "float[2] scale={0.5,2}, uint8[2] zero={3,4}")
case("QLinearMatMul", "uint8[n,n] x", "y = @(x, scale, zero, x, scale, zero, scale, zero)", QUANTIZED)

for window in (
    "kernel_shape=[4], strides=[2]",
    "kernel_shape=[3], strides=[2], pads=[1,1]",
    "kernel_shape=[5], strides=[3], pads=[1,0]",
    "kernel_shape=[2], strides=[2], ceil_mode=1",
    "kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1",
    'kernel_shape=[3], strides=[2], auto_pad="SAME_UPPER"',
    'kernel_shape=[3], strides=[2], auto_pad="SAME_LOWER", ceil_mode=1',
    'kernel_shape=[3], strides=[2], auto_pad="VALID"',
    "kernel_shape=[2], dilations=[2]",
):
    case("AveragePool LpPool MaxPool", SIGNAL, f"y = @<{window}>(x)")
    for signal in (SIGNAL, "float[n,2,6] x", "float[n,2,7] x"):
        case("AveragePool", signal, f"y = @<{window}, count_include_pad=1>(x)")
case("MaxUnpool", "float[1,1,2] x", "y = @<kernel_shape=[2], strides=[2]>(x, at)", "int64[1,1,2] at={1,2}")
case("GlobalAveragePool GlobalLpPool GlobalMaxPool", IMAGE, "y = @(x)")
case("MeanVarianceNormalization", IMAGE, "y = @<axes=[0,2,3]>(x)")
case("LRN", IMAGE, "y = @<size=3>(x)")
for padding in ("pads=[1,0]", 'auto_pad="SAME_UPPER"', 'auto_pad="SAME_LOWER"'):
    case("Conv ConvTranspose", SIGNAL, f"y = @<strides=[2], {padding}>(x, w)", floats("w", 2, 2, 3))
case("DeformConv", "float[1,1,3,3] x, float[1,8,2,2] at", "y = @(x, w, at)", floats("w", 1, 1, 2, 2))
case("MaxRoiPool", IMAGE, "y = @<pooled_shape=[2,2]>(x, box)", "float[1,5] box={0,0,0,2,2}")
for mode in ("", '<coordinate_transformation_mode="output_half_pixel">'):
    case("RoiAlign", IMAGE, f"y = @{mode}(x, box, at)", "float[1,4] box={0,0,1.5,2}, int64[1] at={0}")
case("NonMaxSuppression", "float[1,n,4] x, float[1,1,n] z", "y = @(x, z, most)", "int64[1] most={3}")
for mode in ("", '<mode="linear">', '<mode="cubic">', '<mode="nearest">'):
    case("GridSample", f"{IMAGE}, float[n,2,3,2] grid", f"y = @{mode}(x, grid)")
case("DFT", "float[n,m,k,1] x", "y = @(x)")
case("DFT", "float[n,m,k,1] x", 'y = @(x, "", axis)', "int64 axis={1}")
for mode in ("nearest", "linear"):
    case("Upsample", IMAGE, f'y = @<mode="{mode}", scales=[1.0,1.0,1.5,2.0]>(x)')
    for scales in ("1.5,2", "0.6,0.75", "0.6,2"):
        constants = f"float[4] scales={{1,1,{scales}}}"
        case(
            "Resize" if "0.6" in scales else "Resize Upsample",
            IMAGE,
            f'y = @<mode="{mode}">(x, scales)',
            constants,
        )
        case("Resize", IMAGE, f'y = @<mode="{mode}">(x, "", scales)', constants)
        case("Resize", IMAGE, f'y = @<mode="{mode}">(x, roi, scales)', f"{constants}, float[0] roi={{}}")
    case("Resize", IMAGE, f'y = @<mode="{mode}", axes=[3,2]>(x, "", "", sizes)', "int64[2] sizes={3,4}")

CHANNELS = f"{floats('scale', 2)}, float[2] bias={{0.5,-1}}"
case("BatchNormalization", IMAGE, "y = @(x, scale, bias, bias, scale)", CHANNELS)
case("InstanceNormalization", IMAGE, "y = @(x, scale, bias)", CHANNELS)
case("GroupNormalization", IMAGE, "y = @<num_groups=1>(x, scale, bias)", CHANNELS)
case("LayerNormalization RMSNormalization", "float[n,m,4] x", "y = @(x, scale)", floats("scale", 4))
case("LayerNormalization RMSNormalization", "float[n,2,3] x", "y = @<axis=1>(x, w)", floats("w", 2, 3))
case("LayerNormalization RMSNormalization", "float16[n,8] x, float16[8] w", "y = @(x, w)")
case("LayerNormalization", "float[n,2] x", "y, a, b = @(x, scale, bias)", CHANNELS, outputs="y, a, b")
HEADS = "float[n,2,m,4] q, float[n,2,k,4] v"
case("Attention", HEADS, "y = @(q, v, v)")
case("Attention", HEADS, "y = @<scale=0.25>(q, v, v)")
case("Attention", HEADS, "y = @<is_causal=1>(q, v, v)")
case("Attention", f"{HEADS}, bool[m,k] mask", "y = @(q, v, v, mask)")
case("Attention", f"{HEADS}, float[m,k] mask", "y = @(q, v, v, mask)")
case("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "float[n,4] x, int64[n] at", "y = @(x, at)")
for op, gates in (("RNN", 1), ("GRU", 3), ("LSTM", 4)):
    weights = f"{floats('w', 1, gates * 2, 3)}, {floats('r', 1, gates * 2, 2)}"
    case(op, "float[3,2,3] x", "y = @<hidden_size=2>(x, w, r)", weights)

for other in ("Abs(x)", "Concat<axis=0>(x, x)"):
    branches = f"then_branch = a () => (p) {{ p = Neg(x) }}, else_branch = b () => (q) {{ q = {other} }}"
    case("If", "float[2] x, bool c", f"y = @(c) <{branches}>")
ROUND = "(int64 i, bool on, float[] v) => (bool still, float[] w) { still = Not(on) w = Neg(v) }"
case("Loop", f"{X}, int64 rounds, bool go", f"y = @(rounds, go, x) <body = b {ROUND}>")
EACH = "(int64 i, bool on) => (bool still, float[] w) { still = Identity(on) w = Softmax<axis=1>(x) }"
case("Loop", "float[2,3,2] x", f'y = @(two, "") <body = b {EACH}>', "int64 two={2}")
case("Scan", X, "y = @(x) <num_scan_inputs=1, body = b (float[] v) => (float[] w) { w = Neg(v) }>")
