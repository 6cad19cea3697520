# The kernels of ONNX Runtime's DirectML provider. releases.yaml names the source of each release;
# scripts/add_release.py adds one.
#   since        serves a node only if its schema version EQUALS this number
#   ort          the releases that have the row
#   cpu_inputs   inputs that are read from CPU memory; cpu_outputs likewise
#   query        a further test that can leave the node to the CPU (src/dmlcheck/analysis/queries.py)
#   types        allowed types by constraint name; a constraint that is not listed is not checked.
#                ints: all 8 to 64-bit integers. basic: ints, bool, double, float and float16
Abs:
  - {"since": 6, "ort": "1.12-1.13", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 6, "ort": "1.14+", "types": {"T": "float float16 int16 int32 int64 int8"}}
  - {"since": 13, "ort": "1.12-1.13", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 13, "ort": "1.14+", "types": {"T": "float float16 int16 int32 int64 int8"}}
Acos:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
Acosh:
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
Add:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 14, "ort": "1.12+", "types": {"T": "float float16 ints"}}
Affine:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
And:
  - {"since": 7, "ort": "1.12+", "types": {"T": "bool"}}
ArgMax:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
ArgMin:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
Asin:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
Asinh:
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
Atan:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
Atanh:
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
AveragePool:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 10, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 19, "ort": "1.17+", "types": {"T": "float float16"}}
BatchNormalization:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 14, "ort": "1.12+", "query": "BatchNormalization", "types": {"T": "float float16"}}
  - {"since": 15, "ort": "1.12+", "query": "BatchNormalization", "types": {"T": "float float16"}}
BitShift:
  - {"since": 11, "ort": "1.12+", "types": {"T": "uint16 uint32 uint64 uint8"}}
BitwiseAnd:
  - {"since": 18, "ort": "1.16+", "types": {"T": "ints"}}
BitwiseNot:
  - {"since": 18, "ort": "1.16+", "types": {"T": "ints"}}
BitwiseOr:
  - {"since": 18, "ort": "1.16+", "types": {"T": "ints"}}
BitwiseXor:
  - {"since": 18, "ort": "1.16+", "types": {"T": "ints"}}
Cast:
  - {"since": 6, "ort": "1.12+", "types": {"T1": "basic", "T2": "basic"}}
  - {"since": 9, "ort": "1.12+", "types": {"T1": "basic", "T2": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T1": "basic", "T2": "basic"}}
  - {"since": 19, "ort": "1.18+", "types": {"T1": "basic", "T2": "basic"}}
  - {"since": 21, "ort": "1.20+", "types": {"T1": "basic", "T2": "basic"}}
CastLike:
  - {"since": 15, "ort": "1.12+", "types": {"T1": "basic", "T2": "basic"}}
  - {"since": 19, "ort": "1.18+", "types": {"T1": "basic", "T2": "basic"}}
  - {"since": 21, "ort": "1.21+", "types": {"T1": "basic", "T2": "basic"}}
Ceil:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Celu:
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16"}}
Clip:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [1, 2], "types": {"T": "float float16"}}
  - {"since": 12, "ort": "1.12+", "cpu_inputs": [1, 2], "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1, 2], "types": {"T": "float float16 ints"}}
Col2Im:
  - {"since": 18, "ort": "1.19+", "cpu_inputs": [1, 2], "types": {"T": "basic"}}
Concat:
  - {"since": 4, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
ConcatFromSequence:
  - {"since": 11, "ort": "1.14+", "types": {"T": "basic seq(basic)"}}
ConstantOfShape:
  - {"since": 9, "ort": "1.12+", "cpu_inputs": [0], "types": {"T1": "int64", "T2": "basic"}}
  - {"since": 21, "ort": "1.21+", "cpu_inputs": [0], "types": {"T1": "int64", "T2": "basic"}}
Conv:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
ConvInteger:
  - {"since": 10, "ort": "1.12+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int32"}}
ConvTranspose:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
Cos:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
Cosh:
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
Crop:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
CumSum:
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 14, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
DFT:
  - {"since": 17, "ort": "1.13-1.14", "cpu_inputs": [1], "types": {"T1": "float", "T2": "int64"}}
  - {"since": 17, "ort": "1.15-1.18", "cpu_inputs": [1], "types": {"T1": "float float16", "T2": "int64"}}
  - {"since": 17, "ort": "1.19+", "cpu_inputs": [1, 2], "types": {"T1": "double float float16", "T2": "int32 int64"}}
  - {"since": 20, "ort": "1.19+", "cpu_inputs": [1, 2], "types": {"T1": "double float float16", "T2": "int32 int64"}}
DepthToSpace:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
DequantizeLinear:
  - {"since": 10, "ort": "1.12+", "types": {"T": "int32 int8 uint8"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "int32 int8 uint8"}}
  - {"since": 19, "ort": "1.18+", "types": {"T1": "int32 int8 uint8", "T2": "float float16"}}
  - {"since": 21, "ort": "1.20+", "types": {"T1": "int4 int8 uint4 uint8", "T2": "float float16"}}
Div:
  - {"since": 7, "ort": "1.12-1.15", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 7, "ort": "1.16+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12-1.15", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 13, "ort": "1.16+", "types": {"T": "float float16 ints"}}
  - {"since": 14, "ort": "1.12-1.15", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 14, "ort": "1.16+", "types": {"T": "float float16 ints"}}
Dropout:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
DynamicQuantizeLinear:
  - {"since": 11, "ort": "1.12-1.16", "types": {"T1": "float", "T2": "uint8"}}
  - {"since": 11, "ort": "1.17+", "types": {"T1": "float", "T2": "int8 uint8"}}
Einsum:
  - {"since": 12, "ort": "1.12+", "query": "EinSum", "types": {"T": "float float16"}}
Elu:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
Equal:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16", "T1": "bool"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
  - {"since": 19, "ort": "1.18+", "types": {"T": "float float16 ints", "T1": "bool"}}
Erf:
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Exp:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Expand:
  - {"since": 8, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
EyeLike:
  - {"since": 9, "ort": "1.12+", "types": {"T1": "basic", "T2": "basic"}}
Flatten:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 21, "ort": "1.21+", "types": {"T": "basic"}}
Floor:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
GRU:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 14, "ort": "1.12+", "query": "RecurrentNeuralNetwork", "types": {"T": "float float16"}}
Gather:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
GatherElements:
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
GatherND:
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
Gemm:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
GlobalAveragePool:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
GlobalLpPool:
  - {"since": 2, "ort": "1.12+", "types": {"T": "float float16"}}
GlobalMaxPool:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
Greater:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16", "T1": "bool"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
GreaterOrEqual:
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
  - {"since": 16, "ort": "1.14+", "types": {"T": "float float16 ints", "T1": "bool"}}
GridSample:
  - {"since": 16, "ort": "1.15+", "types": {"T1": "float float16 ints", "T2": "float float16"}}
GroupNorm:
  - {"since": 21, "ort": "1.21+", "types": {"M": "float float16", "T": "float float16"}}
HardSigmoid:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
Hardmax:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Identity:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 14, "ort": "1.12-1.13", "types": {"T": "basic"}}
  - {"since": 14, "ort": "1.14+", "types": {"V": "basic"}}
  - {"since": 16, "ort": "1.14+", "types": {"V": "basic"}}
  - {"since": 19, "ort": "1.18+", "types": {"V": "basic"}}
  - {"since": 21, "ort": "1.21+", "types": {"V": "basic"}}
If:
  - {"since": 7, "ort": "1.16+", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16"}}
  - {"since": 11, "ort": "1.16+", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16"}}
  - {"since": 13, "ort": "1.16-1.19", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16 string"}}
  - {"since": 13, "ort": "1.20+", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 16, "ort": "1.16-1.19", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16 string"}}
  - {"since": 16, "ort": "1.20+", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 19, "ort": "1.16-1.19", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16 float8 string"}}
  - {"since": 19, "ort": "1.20+", "cpu_inputs": [0], "types": {"B": "bool", "V": "basic bfloat16 float8 string seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
ImageScaler:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
InstanceNormalization:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
IsInf:
  - {"since": 10, "ort": "1.12+", "types": {"T1": "float", "T2": "bool"}}
  - {"since": 20, "ort": "1.18+", "types": {"T1": "float", "T2": "bool"}}
IsNaN:
  - {"since": 9, "ort": "1.12+", "types": {"T1": "float float16", "T2": "bool"}}
  - {"since": 13, "ort": "1.12+", "types": {"T1": "float float16", "T2": "bool"}}
  - {"since": 20, "ort": "1.18+", "types": {"T1": "float float16", "T2": "bool"}}
LRN:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
LSTM:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 14, "ort": "1.12+", "query": "RecurrentNeuralNetwork", "types": {"T": "float float16"}}
LayerNormalization:
  - {"since": 1, "ort": "1.13", "query": "LayerNormalization", "types": {"T": "float float16", "U": "float"}}
  - {"since": 1, "ort": "1.14-1.17", "query": "LayerNormalization", "types": {"T": "float float16", "V": "float float16"}}
  - {"since": 1, "ort": "1.18+", "query": "LayerNormalization", "types": {"T": "float float16", "U": "float float16", "V": "float float16"}}
  - {"since": 17, "ort": "1.13+", "query": "LayerNormalization", "types": {"T": "float float16", "U": "float"}}
LeakyRelu:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 16, "ort": "1.14+", "types": {"T": "float float16"}}
Less:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16", "T1": "bool"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
LessOrEqual:
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints", "T1": "bool"}}
  - {"since": 16, "ort": "1.14+", "types": {"T": "float float16 ints", "T1": "bool"}}
Log:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
LogSoftmax:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
LpNormalization:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
LpPool:
  - {"since": 2, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 18, "ort": "1.17+", "types": {"T": "float float16"}}
MatMul:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
MatMulInteger:
  - {"since": 10, "ort": "1.12+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int32"}}
Max:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 8, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
MaxPool:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 8, "ort": "1.12+", "query": "MaxPool", "types": {"I": "int64", "T": "float float16 int8 uint8"}}
  - {"since": 10, "ort": "1.12+", "query": "MaxPool", "types": {"I": "int64", "T": "float float16 int8 uint8"}}
  - {"since": 11, "ort": "1.12+", "query": "MaxPool", "types": {"I": "int64", "T": "float float16 int8 uint8"}}
  - {"since": 12, "ort": "1.12+", "query": "MaxPool", "types": {"I": "int64", "T": "float float16 int8 uint8"}}
MaxRoiPool:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
MaxUnpool:
  - {"since": 9, "ort": "1.12+", "cpu_inputs": [2], "types": {"T1": "float float16", "T2": "int64"}}
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [2], "types": {"T1": "float float16", "T2": "int64"}}
Mean:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 8, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
MeanVarianceNormalization:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
MemcpyFromHost:
  - {"since": 1, "ort": "1.12-1.13", "cpu_inputs": [0], "types": {"T": "basic"}}
  - {"since": 1, "ort": "1.14-1.19", "cpu_inputs": [0], "types": {"T": "basic seq(basic)"}}
  - {"since": 1, "ort": "1.20+", "cpu_inputs": [0], "types": {"T": "basic int4 uint4 seq(basic)"}}
MemcpyToHost:
  - {"since": 1, "ort": "1.12-1.13", "cpu_outputs": [0], "types": {"T": "basic"}}
  - {"since": 1, "ort": "1.14-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)"}}
  - {"since": 1, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)"}}
Min:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 8, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
Mod:
  - {"since": 10, "ort": "1.12+", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
Mul:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 14, "ort": "1.12+", "types": {"T": "float float16 ints"}}
Neg:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16 int16 int32 int64 int8"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 int16 int32 int64 int8"}}
NonZero:
  - {"since": 9, "ort": "1.14-1.15", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 9, "ort": "1.16+", "types": {"T": "bool float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 13, "ort": "1.14-1.15", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 13, "ort": "1.16+", "types": {"T": "bool float float16 int16 int32 int8 uint16 uint32 uint8"}}
Not:
  - {"since": 1, "ort": "1.12+", "types": {"T": "bool"}}
OneHot:
  - {"since": 9, "ort": "1.12+", "cpu_inputs": [1], "types": {"T1": "int32 int64 uint32 uint64", "T2": "basic", "T3": "basic"}}
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [1], "types": {"T1": "int32 int64 uint32 uint64", "T2": "basic", "T3": "basic"}}
OptionalGetElement:
  - {"since": 15, "ort": "1.16+", "types": {"O": "optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string)", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 18, "ort": "1.16+", "types": {"O": "basic bfloat16 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(string)", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
OptionalHasElement:
  - {"since": 15, "ort": "1.16+", "types": {"B": "bool", "O": "optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string)"}}
  - {"since": 18, "ort": "1.16+", "types": {"B": "bool", "O": "basic bfloat16 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(string)"}}
Or:
  - {"since": 7, "ort": "1.12+", "types": {"T": "bool"}}
PRelu:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16 int16 int32 int8"}}
  - {"since": 16, "ort": "1.14+", "types": {"T": "float float16 int16 int32 int8"}}
Pad:
  - {"since": 2, "ort": "1.12+", "query": "Pad", "types": {"T": "basic"}}
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [1, 2], "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1, 2], "types": {"T": "basic"}}
  - {"since": 18, "ort": "1.16+", "cpu_inputs": [1, 2, 3], "types": {"T": "basic"}}
  - {"since": 19, "ort": "1.19+", "cpu_inputs": [1, 2, 3], "types": {"T": "basic"}}
  - {"since": 21, "ort": "1.21+", "cpu_inputs": [1, 2, 3], "types": {"T": "basic"}}
ParametricSoftplus:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
Pow:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 int32", "T1": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 int32", "T1": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 15, "ort": "1.12+", "types": {"T": "float float16 int32", "T1": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
QLinearConv:
  - {"since": 10, "ort": "1.12+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int8 uint8", "T4": "int32"}}
QLinearMatMul:
  - {"since": 10, "ort": "1.12+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int8 uint8"}}
  - {"since": 21, "ort": "1.21+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int8 uint8"}}
QuantizeLinear:
  - {"since": 10, "ort": "1.12+", "types": {"T1": "float int32", "T2": "int8 uint8"}}
  - {"since": 13, "ort": "1.12+", "types": {"T1": "float int32", "T2": "int8 uint8"}}
  - {"since": 19, "ort": "1.18+", "types": {"T1": "float float16 int32", "T2": "int8 uint8"}}
  - {"since": 21, "ort": "1.20+", "types": {"T1": "float float16", "T2": "int4 int8 uint4 uint8"}}
RNN:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 14, "ort": "1.12+", "query": "RecurrentNeuralNetwork", "types": {"T": "float float16"}}
Range:
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [0, 1, 2], "types": {"T": "float int16 int32 int64"}}
Reciprocal:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
ReduceL1:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
ReduceL2:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
ReduceLogSum:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
ReduceLogSumExp:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
ReduceMax:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 20, "ort": "1.18+", "cpu_inputs": [1], "types": {"T": "basic"}}
ReduceMean:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
ReduceMin:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 12, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 20, "ort": "1.19+", "cpu_inputs": [1], "types": {"T": "basic"}}
ReduceProd:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
ReduceSum:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
ReduceSumSquare:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 int32 int64 uint32 uint64"}}
  - {"since": 18, "ort": "1.15+", "cpu_inputs": [1], "types": {"T": "float float16 int32 int64 uint32 uint64"}}
Relu:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 14, "ort": "1.12+", "types": {"T": "float float16 int16 int32 int8"}}
Reshape:
  - {"since": 5, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 14, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 19, "ort": "1.18+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 21, "ort": "1.20+", "cpu_inputs": [1], "types": {"T": "basic"}}
Resize:
  - {"since": 10, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12-1.16", "cpu_inputs": [1, 2, 3], "query": "Resize", "types": {"T1": "float float16", "T2": "float float16"}}
  - {"since": 11, "ort": "1.17+", "cpu_inputs": [1, 2, 3], "query": "Resize", "types": {"T1": "float float16 int8 uint8", "T2": "float float16"}}
  - {"since": 13, "ort": "1.12-1.16", "cpu_inputs": [1, 2, 3], "query": "Resize", "types": {"T1": "float float16", "T2": "float float16"}}
  - {"since": 13, "ort": "1.17+", "cpu_inputs": [1, 2, 3], "query": "Resize", "types": {"T1": "float float16 int8 uint8", "T2": "float float16"}}
  - {"since": 18, "ort": "1.19+", "cpu_inputs": [1, 2, 3], "query": "Resize", "types": {"T1": "float float16 int8 uint8", "T2": "float float16"}}
  - {"since": 19, "ort": "1.19+", "cpu_inputs": [1, 2, 3], "query": "Resize", "types": {"T1": "float float16 int8 uint8", "T2": "float float16"}}
ReverseSequence:
  - {"since": 10, "ort": "1.12+", "types": {"T": "basic"}}
RoiAlign:
  - {"since": 10, "ort": "1.12+", "types": {"T1": "float float16", "T2": "int32 int64"}}
  - {"since": 16, "ort": "1.15+", "types": {"T1": "float float16", "T2": "int32 int64"}}
Round:
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
STFT:
  - {"since": 17, "ort": "1.15+", "cpu_inputs": [1, 3], "types": {"T1": "float float16", "T2": "int32 int64"}}
ScaledTanh:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
Scatter:
  - {"since": 9, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
ScatterElements:
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 16, "ort": "1.15+", "query": "Scatter", "types": {"T": "basic", "Tind": "int32 int64"}}
ScatterND:
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 16, "ort": "1.14+", "query": "Scatter", "types": {"T": "basic"}}
Selu:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
SequenceAt:
  - {"since": 11, "ort": "1.14+", "cpu_inputs": [1], "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16)", "T": "basic bfloat16"}}
SequenceConstruct:
  - {"since": 11, "ort": "1.14+", "types": {"S": "seq(basic) seq(bfloat16)", "T": "basic bfloat16"}}
SequenceEmpty:
  - {"since": 11, "ort": "1.14+", "types": {"S": "seq(basic) seq(bfloat16)"}}
SequenceErase:
  - {"since": 11, "ort": "1.14+", "cpu_inputs": [1], "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16)"}}
SequenceInsert:
  - {"since": 11, "ort": "1.14+", "cpu_inputs": [2], "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16)"}}
SequenceLength:
  - {"since": 11, "ort": "1.14+", "cpu_outputs": [0], "types": {"I": "int64", "S": "seq(basic) seq(bfloat16)"}}
Shape:
  - {"since": 1, "ort": "1.14-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)", "T1": "int64"}}
  - {"since": 1, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
  - {"since": 13, "ort": "1.14-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)", "T1": "int64"}}
  - {"since": 13, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
  - {"since": 15, "ort": "1.14-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)", "T1": "int64"}}
  - {"since": 15, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
  - {"since": 19, "ort": "1.18-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)", "T1": "int64"}}
  - {"since": 19, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
  - {"since": 21, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
Shrink:
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
Sigmoid:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Sign:
  - {"since": 9, "ort": "1.12-1.13", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 9, "ort": "1.14+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12-1.13", "types": {"T": "float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 13, "ort": "1.14+", "types": {"T": "float float16 ints"}}
SimplifiedLayerNormalization:
  - {"since": 1, "ort": "1.18+", "query": "LayerNormalization", "types": {"T": "float float16", "U": "float float16", "V": "float float16"}}
Sin:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
Sinh:
  - {"since": 9, "ort": "1.12+", "types": {"T": "float float16"}}
Size:
  - {"since": 1, "ort": "1.14-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)", "T1": "int64"}}
  - {"since": 1, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
  - {"since": 13, "ort": "1.14-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)", "T1": "int64"}}
  - {"since": 13, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
  - {"since": 19, "ort": "1.18-1.19", "cpu_outputs": [0], "types": {"T": "basic seq(basic)", "T1": "int64"}}
  - {"since": 19, "ort": "1.20+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
  - {"since": 21, "ort": "1.21+", "cpu_outputs": [0], "types": {"T": "basic int4 uint4 seq(basic)", "T1": "int64"}}
Slice:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 10, "ort": "1.12+", "cpu_inputs": [1, 2, 3, 4], "query": "Slice", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [1, 2, 3, 4], "query": "Slice", "types": {"T": "basic", "Tind": "int32 int64"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1, 2, 3, 4], "query": "Slice", "types": {"T": "basic", "Tind": "int32 int64"}}
Softmax:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Softplus:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
Softsign:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
SpaceToDepth:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
Split:
  - {"since": 2, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 18, "ort": "1.16+", "cpu_inputs": [1], "types": {"T": "basic"}}
Sqrt:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Squeeze:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 21, "ort": "1.20+", "cpu_inputs": [1], "types": {"T": "basic"}}
Sub:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16 ints"}}
  - {"since": 14, "ort": "1.12+", "types": {"T": "float float16 ints"}}
Sum:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 8, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
Tan:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
Tanh:
  - {"since": 6, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "float float16"}}
ThresholdedRelu:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 10, "ort": "1.12+", "types": {"T": "float float16"}}
Tile:
  - {"since": 6, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
TopK:
  - {"since": 1, "ort": "1.12+", "types": {"I": "int64", "T": "float float16 ints"}}
  - {"since": 10, "ort": "1.12+", "cpu_inputs": [1], "types": {"I": "int64", "T": "float float16 ints"}}
  - {"since": 11, "ort": "1.12+", "cpu_inputs": [1], "types": {"I": "int64", "T": "float float16 ints"}}
Transpose:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 21, "ort": "1.21+", "types": {"T": "basic"}}
Trilu:
  - {"since": 14, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
Unsqueeze:
  - {"since": 1, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 11, "ort": "1.12+", "types": {"T": "basic"}}
  - {"since": 13, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "basic"}}
  - {"since": 21, "ort": "1.20+", "cpu_inputs": [1], "types": {"T": "basic"}}
Upsample:
  - {"since": 7, "ort": "1.12+", "types": {"T": "float float16"}}
  - {"since": 9, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "float float16"}}
  - {"since": 10, "ort": "1.12+", "cpu_inputs": [1], "types": {"T": "float float16"}}
Where:
  - {"since": 9, "ort": "1.12-1.13", "types": {"B": "bool", "T": "bool float float16 int16 int32 int8 uint16 uint32 uint8"}}
  - {"since": 9, "ort": "1.14+", "types": {"B": "bool", "T": "basic"}}
  - {"since": 16, "ort": "1.14+", "types": {"B": "bool", "T": "basic"}}
Xor:
  - {"since": 7, "ort": "1.12+", "types": {"T": "bool"}}
com.microsoft.dml::DmlFusedAdd:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedBatchNormalization:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedConv:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedConvTranspose:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedGemm:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedInstanceNormalization:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedMatMul:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedMeanVarianceNormalization:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::DmlFusedSum:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft.dml::FusedAdd:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedBatchNormalization:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedConv:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedConvTranspose:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedGemm:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedInstanceNormalization:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedMatMul:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedMeanVarianceNormalization:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft.dml::FusedSum:
  - {"since": 1, "ort": "1.12", "types": {"T": "float float16"}}
com.microsoft::Attention:
  - {"since": 1, "ort": "1.14+", "query": "Attention", "types": {"M": "int32", "T": "float float16"}}
com.microsoft::BiasAdd:
  - {"since": 1, "ort": "1.15+", "types": {"T": "float float16"}}
com.microsoft::BiasGelu:
  - {"since": 1, "ort": "1.14+", "types": {"T": "float float16"}}
com.microsoft::BiasSplitGelu:
  - {"since": 1, "ort": "1.15+", "types": {"T": "float float16"}}
com.microsoft::ConvTransposeWithDynamicPads:
  - {"since": 1, "ort": "1.12+", "cpu_inputs": [2], "types": {"T": "float float16"}}
com.microsoft::DequantizeLinear:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T1": "float", "T2": "uint8"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "int32 int8 uint8", "T2": "float float16"}}
com.microsoft::DynamicQuantizeMatMul:
  - {"since": 1, "ort": "1.18+", "types": {"T1": "float", "T2": "int8 uint8"}}
com.microsoft::EmbedLayerNormalization:
  - {"since": 1, "ort": "1.14+", "types": {"T": "float float16"}}
com.microsoft::FastGelu:
  - {"since": 1, "ort": "1.18+", "types": {"T": "float float16"}}
com.microsoft::FusedMatMul:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float float16"}}
com.microsoft::FusedMatMulActivation:
  - {"since": 1, "ort": "1.15+", "types": {"T": "float float16"}}
com.microsoft::Gelu:
  - {"since": 1, "ort": "1.12+", "types": {"T": "float float16"}}
com.microsoft::GroupNorm:
  - {"since": 1, "ort": "1.15+", "types": {"M": "float float16", "T": "float float16"}}
com.microsoft::GroupQueryAttention:
  - {"since": 1, "ort": "1.18+", "cpu_inputs": [6], "types": {"M": "int32", "T": "float float16"}}
com.microsoft::MatMulIntegerToFloat:
  - {"since": 1, "ort": "1.18+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "float float16"}}
com.microsoft::MatMulNBits:
  - {"since": 1, "ort": "1.18+", "query": "MatMulNBits", "types": {"T1": "float float16", "T2": "uint8"}}
com.microsoft::MultiHeadAttention:
  - {"since": 1, "ort": "1.15+", "types": {"M": "int32", "T": "float float16"}}
com.microsoft::NhwcConv:
  - {"since": 1, "ort": "1.15+", "types": {"T": "float float16"}}
com.microsoft::QAttention:
  - {"since": 1, "ort": "1.18+", "query": "QAttention", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "float float16", "T4": "int32"}}
com.microsoft::QLinearAdd:
  - {"since": 1, "ort": "1.12+", "types": {"T": "int8 uint8"}}
com.microsoft::QLinearAveragePool:
  - {"since": 1, "ort": "1.17+", "types": {"T": "int8 uint8"}}
com.microsoft::QLinearConcat:
  - {"since": 1, "ort": "1.17+", "types": {"T8": "int8 uint8", "TF": "float", "TV": "float int8 uint8"}}
com.microsoft::QLinearGlobalAveragePool:
  - {"since": 1, "ort": "1.17+", "types": {"T": "int8 uint8"}}
com.microsoft::QLinearSigmoid:
  - {"since": 1, "ort": "1.14+", "query": "QLinearSigmoid", "types": {"T": "int8 uint8"}}
com.microsoft::QuantizeLinear:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T1": "float", "T2": "uint8"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "float float16 int32", "T2": "int8 uint8"}}
com.microsoft::QuickGelu:
  - {"since": 1, "ort": "1.15+", "types": {"T": "float float16"}}
com.microsoft::RotaryEmbedding:
  - {"since": 1, "ort": "1.16+", "types": {"M": "int64", "T": "float float16"}}
com.microsoft::SkipLayerNormalization:
  - {"since": 1, "ort": "1.14", "types": {"T": "float float16"}}
  - {"since": 1, "ort": "1.15+", "query": "SkipLayerNormalization", "types": {"T": "float float16"}}
com.microsoft::SkipSimplifiedLayerNormalization:
  - {"since": 1, "ort": "1.18+", "query": "SkipLayerNormalization", "types": {"T": "float float16"}}
