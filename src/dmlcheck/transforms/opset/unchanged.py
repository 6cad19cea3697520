"""The operator versions that compute what the version before them computes, on the runtime's kernels.

Each of these only adds types, or an attribute or input whose default is the old behaviour, which the
schemas show. A version that is neither here nor among the adapters is never crossed: new versions do change
results without a trace in the schema, as HammingWindow-29 changes its coefficients.
"""

from dmlcheck.model.schemas import since_version
from dmlcheck.transforms.edit import NoRewrite

_ONLY_MOVE_DATA = "Cast CastLike DequantizeLinear Identity If Loop QuantizeLinear Reshape Scan Shape Size"
_RESHAPE_OR_FILL = "ConstantOfShape Flatten Pad Squeeze Transpose Unsqueeze"
_REDUCTIONS = """ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
    ReduceProd ReduceSumSquare"""
_BY_VERSION = {
    8: "MaxPool",
    9: "Cast Flatten Gemm Greater Less MatMul PRelu",
    10: "AveragePool MaxPool",
    11: f"""{_REDUCTIONS} AveragePool Compress Concat Conv ConvTranspose DepthToSpace Equal Flatten Gather
        Hardmax LogSoftmax Loop LpPool MaxPool MaxUnpool NonMaxSuppression OneHot ReduceSum Scan Slice Softmax
        Split Squeeze TopK Unsqueeze""",
    12: "ArgMax ArgMin GatherND Max MaxPool Min Pow ReduceMax ReduceMin",
    13: f"""{_REDUCTIONS} Abs Add Cast Ceil Clip Concat DepthToSpace Div Dropout Equal Erf Exp Expand Flatten
        Floor Gather GatherElements GatherND Gemm Greater Identity If IsNaN LRN Less Log Loop MatMul Max Mean
        MeanVarianceNormalization Min Mod Mul Neg NegativeLogLikelihoodLoss NonZero Pad Pow Reciprocal Relu
        Reshape ScatterElements ScatterND Shape Sigmoid Sign Size Slice SoftmaxCrossEntropyLoss SpaceToDepth
        Sqrt Sub Sum Tanh Tile Transpose""",
    14: "Add CumSum Div GRU Identity LSTM Mul RNN Relu Sub",
    15: "BatchNormalization Pow",
    16: "GreaterOrEqual Identity If LeakyRelu LessOrEqual Loop PRelu Scan ScatterElements ScatterND Where",
    18: "LpPool OptionalGetElement OptionalHasElement",
    19: f"{_ONLY_MOVE_DATA} Equal",
    20: "ConstantOfShape IsInf IsNaN ReduceMax ReduceMin",
    21: f"{_ONLY_MOVE_DATA} {_RESHAPE_OR_FILL} QLinearMatMul",
    22: """Acos Acosh Asin Asinh Atan Atanh AveragePool Bernoulli Conv ConvTranspose Cos Cosh DeformConv Det
        Dropout Elu EyeLike GRU GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample HardSigmoid HardSwish
        InstanceNormalization LSTM LpNormalization LpPool MaxPool MaxRoiPool MaxUnpool Mish Multinomial
        NegativeLogLikelihoodLoss RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike RoiAlign
        Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu""",
    23: f"{_ONLY_MOVE_DATA} {_RESHAPE_OR_FILL}",
    24: f"{_ONLY_MOVE_DATA} {_RESHAPE_OR_FILL} Attention SplitToSequence TopK",
    25: f"{_ONLY_MOVE_DATA} {_RESHAPE_OR_FILL}",
    27: "Range",
    28: """Cast Celu Compress DepthToSpace DequantizeLinear Einsum OneHot Optional OptionalGetElement
        OptionalHasElement QuantizeLinear ReduceLogSum ReverseSequence SpaceToDepth Unique""",
    29: "GatherND",
}
SAME_MEANING = frozenset((op, version) for version, ops in _BY_VERSION.items() for op in ops.split())


def versions_between(op: str, low: int, high: int) -> list[int]:
    """The versions of an operator that are newer than opset `low`, up to opset `high`."""
    return [version for version in range(low + 1, high + 1) if since_version(op, version) == version]


def check_same_meaning(op: str, version: int) -> None:
    if (op, version) not in SAME_MEANING:
        raise NoRewrite(f"{op}-{version} is not known to give the same results as the version before it")
