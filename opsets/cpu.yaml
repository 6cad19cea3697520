# The kernels of the CPU provider. Used to tell a fallback from a node with no kernel anywhere.
# Written by scripts/cpu_kernels.py; releases.yaml says where each release was read. Windows is taken
# to have the kernels of Linux x86-64. A release that was read from its document may have fewer
# combinations of types than its rows allow, since the document unites them. It also omits the
# kernels that constrain no type, which are taken from the next release.
#   ort          the releases that have this row; without it, all
#   since, end   the schema versions served; without end, only since itself
#   types        as in directml.yaml. float8: the four 8-bit floating-point types
Abs:
  - {"since": 6, "types": {"T": "double float ints"}}
  - {"since": 13, "types": {"T": "double float ints"}}
Acos:
  - {"since": 7, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Acosh:
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Add:
  - {"since": 7, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 7, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 14, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 14, "ort": "1.21+", "types": {"T": "double float ints"}}
Affine:
  - {"since": 1, "types": {"T": "float"}}
AffineGrid:
  - {"since": 20, "ort": "1.17+", "types": {"T1": "double float", "T2": "int64"}}
And:
  - {"since": 7, "types": {"T": "bool", "T1": "bool"}}
ArgMax:
  - {"since": 1, "ort": "1.12-1.19", "types": {"T": "float int32 int8 uint8"}}
  - {"since": 1, "ort": "1.20+", "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 11, "ort": "1.12-1.19", "end": 12, "types": {"T": "double float int32 int8 uint8"}}
  - {"since": 11, "ort": "1.20+", "end": 12, "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 13, "ort": "1.12-1.19", "types": {"T": "double float int32 int8 uint8"}}
  - {"since": 13, "ort": "1.20+", "types": {"T": "double float int32 int64 int8 uint8"}}
ArgMin:
  - {"since": 1, "ort": "1.12-1.19", "types": {"T": "float int32"}}
  - {"since": 1, "ort": "1.20+", "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 11, "ort": "1.12-1.19", "end": 12, "types": {"T": "double float int32"}}
  - {"since": 11, "ort": "1.20+", "end": 12, "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 13, "ort": "1.12-1.19", "types": {"T": "double float int32"}}
  - {"since": 13, "ort": "1.20+", "types": {"T": "double float int32 int64 int8 uint8"}}
Asin:
  - {"since": 7, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Asinh:
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Atan:
  - {"since": 7, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Atanh:
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Attention:
  - {"since": 23, "ort": "1.23+", "types": {"T1": "float", "T2": "float", "U": "bool float"}}
  - {"since": 23, "ort": "1.23+", "types": {"T1": "float16", "T2": "float16", "U": "bool float16"}}
  - {"since": 24, "ort": "1.24+", "types": {"T1": "float", "T2": "float", "U": "bool float"}}
  - {"since": 24, "ort": "1.24+", "types": {"T1": "float16", "T2": "float16", "U": "bool float16"}}
AveragePool:
  - {"since": 7, "types": {"T": "float"}}
  - {"since": 10, "types": {"T": "float"}}
  - {"since": 11, "types": {"T": "float"}}
  - {"since": 19, "ort": "1.16+", "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
BatchNormalization:
  - {"since": 7, "types": {"T": "double float"}}
  - {"since": 9, "types": {"T": "double float"}}
  - {"since": 14, "ort": "1.12-1.15", "types": {"T": "double float", "U": "double float"}}
  - {"since": 14, "ort": "1.16+", "types": {"T": "double", "U": "double"}}
  - {"since": 14, "ort": "1.16+", "types": {"T": "float", "U": "float"}}
  - {"since": 15, "ort": "1.12-1.15", "types": {"T": "double float", "T1": "double float", "T2": "double float"}}
  - {"since": 15, "ort": "1.16+", "types": {"T": "double", "T1": "double", "T2": "double"}}
  - {"since": 15, "ort": "1.16+", "types": {"T": "float", "T1": "float", "T2": "float"}}
BitCast:
  - {"since": 26, "ort": "1.25+", "types": {"T1": "bfloat16 double float float16 ints", "T2": "bfloat16 double float float16 ints"}}
BitShift:
  - {"since": 11, "types": {"T": "uint32 uint64 uint8"}}
BitwiseAnd:
  - {"since": 18, "ort": "1.14+", "types": {"T": "ints"}}
BitwiseNot:
  - {"since": 18, "ort": "1.14+", "types": {"T": "ints"}}
BitwiseOr:
  - {"since": 18, "ort": "1.14+", "types": {"T": "ints"}}
BitwiseXor:
  - {"since": 18, "ort": "1.14+", "types": {"T": "ints"}}
BlackmanWindow:
  - {"since": 17, "types": {"T1": "int32 int64", "T2": "double float ints"}}
Cast:
  - {"since": 6, "ort": "1.12-1.15", "end": 9, "types": {"T1": "basic bfloat16 string", "T2": "basic bfloat16 string"}}
  - {"since": 6, "ort": "1.16-1.22", "end": 9, "types": {"T1": "basic bfloat16 float8 string", "T2": "basic bfloat16 float8 string"}}
  - {"since": 6, "ort": "1.23", "end": 9, "types": {"T1": "basic bfloat16 float8 int4 string uint4", "T2": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 6, "ort": "1.24+", "end": 9, "types": {"T1": "basic bfloat16 float8 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
  - {"since": 13, "ort": "1.12-1.15", "types": {"T1": "basic bfloat16 string", "T2": "basic bfloat16 string"}}
  - {"since": 13, "ort": "1.16-1.22", "types": {"T1": "basic bfloat16 float8 string", "T2": "basic bfloat16 float8 string"}}
  - {"since": 13, "ort": "1.23", "types": {"T1": "basic bfloat16 float8 int4 string uint4", "T2": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 13, "ort": "1.24+", "types": {"T1": "basic bfloat16 float8 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
  - {"since": 19, "ort": "1.16-1.22", "types": {"T1": "basic bfloat16 float8 string", "T2": "basic bfloat16 float8 string"}}
  - {"since": 19, "ort": "1.23", "types": {"T1": "basic bfloat16 float8 int4 string uint4", "T2": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 19, "ort": "1.24+", "types": {"T1": "basic bfloat16 float8 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
  - {"since": 21, "ort": "1.18-1.22", "types": {"T1": "basic bfloat16 float8 string", "T2": "basic bfloat16 float8 string"}}
  - {"since": 21, "ort": "1.23", "types": {"T1": "basic bfloat16 float8 int4 string uint4", "T2": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 21, "ort": "1.24+", "types": {"T1": "basic bfloat16 float8 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
  - {"since": 23, "ort": "1.23", "types": {"T1": "basic bfloat16 float8 int4 string uint4", "T2": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 23, "ort": "1.24+", "types": {"T1": "basic bfloat16 float8 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
  - {"since": 24, "ort": "1.24-1.26", "types": {"T1": "basic bfloat16 float8 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
  - {"since": 24, "ort": "1.27+", "types": {"T1": "basic bfloat16 float8 float8e8m0 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 float8e8m0 int2 int4 string uint2 uint4"}}
  - {"since": 25, "ort": "1.24-1.26", "types": {"T1": "basic bfloat16 float8 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
  - {"since": 25, "ort": "1.27+", "types": {"T1": "basic bfloat16 float8 float8e8m0 int2 int4 string uint2 uint4", "T2": "basic bfloat16 float8 float8e8m0 int2 int4 string uint2 uint4"}}
Ceil:
  - {"since": 6, "ort": "1.12-1.13", "types": {"T": "float"}}
  - {"since": 6, "ort": "1.14+", "types": {"T": "double float"}}
  - {"since": 13, "ort": "1.12-1.13", "types": {"T": "float"}}
  - {"since": 13, "ort": "1.14+", "types": {"T": "double float"}}
Celu:
  - {"since": 12, "types": {"T": "float"}}
Clip:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 11, "types": {"T": "float"}}
  - {"since": 12, "ort": "1.12-1.14", "types": {"T": "double float int64 int8 uint64 uint8"}}
  - {"since": 12, "ort": "1.15-1.18", "types": {"T": "double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 12, "ort": "1.19+", "types": {"T": "double float float16 int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 13, "ort": "1.12-1.14", "types": {"T": "double float int64 int8 uint64 uint8"}}
  - {"since": 13, "ort": "1.15-1.18", "types": {"T": "double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 13, "ort": "1.19+", "types": {"T": "double float float16 int32 int64 int8 uint32 uint64 uint8"}}
Col2Im:
  - {"since": 18, "ort": "1.14+", "types": {"T": "float"}}
Compress:
  - {"since": 9, "types": {"T": "basic bfloat16 string", "T1": "bool"}}
  - {"since": 11, "types": {"T": "basic bfloat16 string", "T1": "bool"}}
Concat:
  - {"since": 4, "types": {"T": "basic bfloat16 string"}}
  - {"since": 11, "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string"}}
ConcatFromSequence:
  - {"since": 11, "types": {"S": "seq(basic) seq(bfloat16) seq(string)"}}
ConstantOfShape:
  - {"since": 9, "ort": "1.12-1.17", "types": {"T1": "int64", "T2": "basic"}}
  - {"since": 9, "ort": "1.18+", "types": {"T1": "int64", "T2": "basic bfloat16"}}
  - {"since": 20, "ort": "1.17+", "types": {"T1": "int64", "T2": "basic bfloat16 float8"}}
  - {"since": 21, "ort": "1.18+", "types": {"T1": "int64", "T2": "basic bfloat16 float8"}}
  - {"since": 23, "ort": "1.23+", "types": {"T1": "int64", "T2": "basic bfloat16 float8"}}
  - {"since": 24, "ort": "1.24+", "types": {"T1": "int64", "T2": "basic bfloat16 float8"}}
  - {"since": 25, "ort": "1.24+", "types": {"T1": "int64", "T2": "basic bfloat16 float8"}}
Conv:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 11, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
ConvInteger:
  - {"since": 10, "ort": "1.12-1.23", "types": {"T1": "uint8", "T2": "uint8", "T3": "int32"}}
  - {"since": 10, "ort": "1.24+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int32"}}
ConvTranspose:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 11, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Cos:
  - {"since": 7, "ort": "1.12-1.28", "types": {"T": "float"}}
  - {"since": 7, "ort": "1.29+", "types": {"T": "double float"}}
  - {"since": 22, "ort": "1.21-1.28", "types": {"T": "float"}}
  - {"since": 22, "ort": "1.29+", "types": {"T": "double float"}}
Cosh:
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Crop:
  - {"since": 1, "types": {"T": "float"}}
CumProd:
  - {"since": 26, "ort": "1.25+", "types": {"T": "double float int32 int64 uint32 uint64", "T2": "int32 int64"}}
CumSum:
  - {"since": 11, "types": {"T": "double float int32 int64", "T2": "int32 int64"}}
  - {"since": 14, "types": {"T": "double float int32 int64", "T2": "int32 int64"}}
DFT:
  - {"since": 17, "types": {"T1": "double float", "T2": "int32 int64"}}
  - {"since": 20, "ort": "1.17+", "types": {"T1": "double float", "T2": "int32 int64"}}
DeformConv:
  - {"since": 19, "ort": "1.25+", "types": {"T": "double float"}}
  - {"since": 22, "ort": "1.25+", "types": {"T": "double float"}}
DepthToSpace:
  - {"since": 1, "types": {"T": "double float"}}
  - {"since": 11, "ort": "1.12-1.20", "types": {"T": "double float"}}
  - {"since": 11, "ort": "1.21-1.27", "types": {"T": "double float uint8"}}
  - {"since": 11, "ort": "1.28+", "types": {"T": "double float int8 uint8"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float"}}
  - {"since": 13, "ort": "1.21-1.27", "types": {"T": "double float uint8"}}
  - {"since": 13, "ort": "1.28+", "types": {"T": "double float int8 uint8"}}
DequantizeLinear:
  - {"since": 10, "types": {"T": "int32 int8 uint8"}}
  - {"since": 13, "types": {"T": "int32 int8 uint8"}}
  - {"since": 19, "ort": "1.16+", "types": {"T1": "float8 int32 int8 uint8", "T2": "float float16"}}
  - {"since": 21, "ort": "1.18", "types": {"T1": "float8 int16 int32 int8 uint16 uint8", "T2": "float float16"}}
  - {"since": 21, "ort": "1.19+", "types": {"T1": "float8 int16 int32 int4 int8 uint16 uint4 uint8", "T2": "float float16"}}
  - {"since": 23, "ort": "1.23+", "types": {"T1": "float8 int16 int32 int4 int8 uint16 uint4 uint8", "T2": "float float16"}}
  - {"since": 24, "ort": "1.24+", "types": {"T1": "float8 int16 int32 int4 int8 uint16 uint4 uint8", "T2": "float float16"}}
  - {"since": 25, "ort": "1.24+", "types": {"T1": "float8 int16 int2 int32 int4 int8 uint16 uint2 uint4 uint8", "T2": "float float16"}}
Det:
  - {"since": 11, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Div:
  - {"since": 7, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 7, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 14, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 14, "ort": "1.21+", "types": {"T": "double float ints"}}
Dropout:
  - {"since": 7, "types": {"T": "double float float16"}}
  - {"since": 10, "types": {"T": "double float float16", "T1": "bool"}}
  - {"since": 12, "types": {"T": "double float", "T1": "double float", "T2": "bool"}}
  - {"since": 13, "types": {"T": "double float", "T1": "double float", "T2": "bool"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "double float", "T1": "double float", "T2": "bool"}}
DynamicQuantizeLinear:
  - {"since": 11, "types": {"T2": "uint8"}}
DynamicSlice:
  - {"since": 1, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
Einsum:
  - {"since": 12, "types": {"T": "double float int32 int64"}}
Elu:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Equal:
  - {"since": 7, "types": {"T": "bool double float int32 int64", "T1": "bool"}}
  - {"since": 11, "ort": "1.12-1.20", "types": {"T": "bool double float int32 int64", "T1": "bool"}}
  - {"since": 11, "ort": "1.21+", "types": {"T": "bool double float ints", "T1": "bool"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "bool double float int32 int64", "T1": "bool"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "bool double float ints", "T1": "bool"}}
  - {"since": 19, "ort": "1.16-1.20", "types": {"T": "bool double float int32 int64 string", "T1": "bool"}}
  - {"since": 19, "ort": "1.21+", "types": {"T": "bool double float ints string", "T1": "bool"}}
Erf:
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 13, "types": {"T": "float"}}
Exp:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
Expand:
  - {"since": 8, "types": {"T": "basic string"}}
  - {"since": 13, "types": {"T": "basic string"}}
EyeLike:
  - {"since": 9, "types": {"T1": "double float int32 int64 uint64", "T2": "double float int32 int64 uint64"}}
  - {"since": 22, "ort": "1.21+", "types": {"T1": "double float int32 int64 uint64", "T2": "double float int32 int64 uint64"}}
Flatten:
  - {"since": 1, "types": {"T": "basic bfloat16 string"}}
  - {"since": 9, "types": {"T": "basic bfloat16 string"}}
  - {"since": 11, "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string"}}
  - {"since": 21, "ort": "1.18+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "basic bfloat16 string"}}
Floor:
  - {"since": 6, "ort": "1.12-1.13", "types": {"T": "float"}}
  - {"since": 6, "ort": "1.14+", "types": {"T": "double float"}}
  - {"since": 13, "ort": "1.12-1.13", "types": {"T": "float"}}
  - {"since": 13, "ort": "1.14+", "types": {"T": "double float"}}
GRU:
  - {"since": 7, "types": {"T": "double float", "T1": "int32"}}
  - {"since": 14, "types": {"T": "double float", "T1": "int32"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "double float", "T1": "int32"}}
Gather:
  - {"since": 1, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 11, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
GatherElements:
  - {"since": 11, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
GatherND:
  - {"since": 11, "types": {"T": "basic bfloat16 string", "indices": "int64"}}
  - {"since": 12, "types": {"T": "basic bfloat16 string", "indices": "int64"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string", "indices": "int64"}}
Gelu:
  - {"since": 20, "ort": "1.18+", "types": {"T": "float"}}
Gemm:
  - {"since": 7, "ort": "1.12-1.28", "types": {"T": "double float"}}
  - {"since": 7, "ort": "1.29", "types": {"T": "double float float16"}}
  - {"since": 7, "ort": "1.30+", "types": {"T": "double float"}}
  - {"since": 9, "ort": "1.12-1.28", "types": {"T": "double float"}}
  - {"since": 9, "ort": "1.29", "types": {"T": "double float float16"}}
  - {"since": 9, "ort": "1.30+", "types": {"T": "double float"}}
  - {"since": 11, "ort": "1.12-1.28", "types": {"T": "double float"}}
  - {"since": 11, "ort": "1.29", "types": {"T": "double float float16"}}
  - {"since": 11, "ort": "1.30+", "types": {"T": "double float"}}
  - {"since": 13, "ort": "1.12-1.28", "types": {"T": "double float"}}
  - {"since": 13, "ort": "1.29", "types": {"T": "double float float16"}}
  - {"since": 13, "ort": "1.30+", "types": {"T": "double float"}}
GlobalAveragePool:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
GlobalLpPool:
  - {"since": 2, "types": {"T": "float"}}
GlobalMaxPool:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Greater:
  - {"since": 7, "types": {"T": "double float", "T1": "bool"}}
  - {"since": 9, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 9, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
GreaterOrEqual:
  - {"since": 12, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 12, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
  - {"since": 16, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 16, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
GridSample:
  - {"since": 16, "types": {"T1": "float", "T2": "float"}}
  - {"since": 20, "ort": "1.17+", "types": {"T1": "double", "T2": "double"}}
  - {"since": 20, "ort": "1.17+", "types": {"T1": "float", "T2": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T1": "double", "T2": "double"}}
  - {"since": 22, "ort": "1.21+", "types": {"T1": "float", "T2": "float"}}
HammingWindow:
  - {"since": 17, "types": {"T1": "int32 int64", "T2": "double float ints"}}
HannWindow:
  - {"since": 17, "types": {"T1": "int32 int64", "T2": "double float ints"}}
HardSigmoid:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Hardmax:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 11, "types": {"T": "float"}}
  - {"since": 13, "types": {"T": "float"}}
Identity:
  - {"since": 1, "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string"}}
  - {"since": 14, "types": {"V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 16, "types": {"V": "basic bfloat16 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 19, "ort": "1.16+", "types": {"V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 21, "ort": "1.18+", "types": {"V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 23, "ort": "1.23+", "types": {"V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 24, "ort": "1.24+", "types": {"V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 25, "ort": "1.24+", "types": {"V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
If:
  - {"since": 1, "types": {"B": "bool", "V": "basic bfloat16 string"}}
  - {"since": 11, "types": {"B": "bool", "V": "basic bfloat16 string"}}
  - {"since": 13, "types": {"B": "bool", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 16, "types": {"B": "bool", "V": "basic bfloat16 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 19, "ort": "1.16+", "types": {"B": "bool", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 21, "ort": "1.18+", "types": {"B": "bool", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 23, "ort": "1.23+", "types": {"B": "bool", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 24, "ort": "1.24+", "types": {"B": "bool", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 25, "ort": "1.24+", "types": {"B": "bool", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
ImageScaler:
  - {"since": 1, "types": {"T": "float"}}
InstanceNormalization:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
IsInf:
  - {"since": 10, "types": {"T1": "double float", "T2": "bool"}}
  - {"since": 20, "ort": "1.17", "types": {"T1": "double float float8", "T2": "bool"}}
  - {"since": 20, "ort": "1.18+", "types": {"T1": "bfloat16 double float float16 float8", "T2": "bool"}}
IsNaN:
  - {"since": 9, "ort": "1.12-1.13", "types": {"T1": "float float16", "T2": "bool"}}
  - {"since": 9, "ort": "1.14+", "types": {"T1": "double float float16", "T2": "bool"}}
  - {"since": 13, "ort": "1.12-1.13", "types": {"T1": "float float16", "T2": "bool"}}
  - {"since": 13, "ort": "1.14+", "types": {"T1": "double float float16", "T2": "bool"}}
  - {"since": 20, "ort": "1.17", "types": {"T1": "double float float16 float8", "T2": "bool"}}
  - {"since": 20, "ort": "1.18+", "types": {"T1": "bfloat16 double float float16 float8", "T2": "bool"}}
LRN:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 13, "types": {"T": "float"}}
LSTM:
  - {"since": 7, "types": {"T": "double float", "T1": "int32"}}
  - {"since": 14, "types": {"T": "double float", "T1": "int32"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "double float", "T1": "int32"}}
LayerNormalization:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T": "double float", "U": "double float", "V": "double float"}}
  - {"since": 1, "ort": "1.16+", "types": {"T": "float", "U": "float", "V": "float"}}
  - {"since": 1, "ort": "1.16-1.29", "types": {"T": "double", "U": "double", "V": "double"}}
  - {"since": 1, "ort": "1.20-1.29", "types": {"T": "float16", "U": "float16", "V": "float16"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "bfloat16", "U": "float", "V": "bfloat16"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "double", "U": "float", "V": "double"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "float16", "U": "float", "V": "float16"}}
  - {"since": 17, "ort": "1.14-1.19", "types": {"T": "double float", "U": "float"}}
  - {"since": 17, "ort": "1.20-1.29", "types": {"T": "double float float16", "U": "float"}}
  - {"since": 17, "ort": "1.30+", "types": {"T": "bfloat16 double float float16", "U": "float"}}
LeakyRelu:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 16, "types": {"T": "float"}}
Less:
  - {"since": 7, "types": {"T": "double float", "T1": "bool"}}
  - {"since": 9, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 9, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
LessOrEqual:
  - {"since": 12, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 12, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
  - {"since": 16, "ort": "1.12-1.20", "types": {"T": "double float int32 int64", "T1": "bool"}}
  - {"since": 16, "ort": "1.21+", "types": {"T": "double float ints", "T1": "bool"}}
Log:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
LogSoftmax:
  - {"since": 1, "types": {"T": "double float"}}
  - {"since": 11, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
Loop:
  - {"since": 1, "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 string"}}
  - {"since": 11, "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 string"}}
  - {"since": 13, "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 16, "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 19, "ort": "1.16+", "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 21, "ort": "1.18+", "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 23, "ort": "1.23+", "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 24, "ort": "1.24+", "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
  - {"since": 25, "ort": "1.24+", "types": {"B": "bool", "I": "int64", "V": "basic bfloat16 float8 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(float8) seq(string)"}}
LpNormalization:
  - {"since": 1, "types": {"T": "double float"}}
  - {"since": 22, "ort": "1.25+", "types": {"T": "double float"}}
LpPool:
  - {"since": 2, "types": {"T": "float"}}
  - {"since": 11, "types": {"T": "float"}}
  - {"since": 18, "ort": "1.14+", "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
MatMul:
  - {"since": 1, "ort": "1.12-1.28", "types": {"T": "double float"}}
  - {"since": 1, "ort": "1.29", "types": {"T": "double float float16"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "double float"}}
  - {"since": 9, "ort": "1.12-1.28", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 9, "ort": "1.29", "types": {"T": "double float float16 int32 int64 uint32 uint64"}}
  - {"since": 9, "ort": "1.30+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12-1.28", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.29", "types": {"T": "double float float16 int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.30+", "types": {"T": "double float int32 int64 uint32 uint64"}}
MatMulInteger:
  - {"since": 10, "ort": "1.12-1.15", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int32"}}
  - {"since": 10, "ort": "1.16-1.23", "types": {"T1": "int8", "T2": "int8", "T3": "int32"}}
  - {"since": 10, "ort": "1.16-1.23", "types": {"T1": "uint8", "T2": "int8 uint8", "T3": "int32"}}
  - {"since": 10, "ort": "1.24+", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int32"}}
Max:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 8, "types": {"T": "double float"}}
  - {"since": 12, "ort": "1.12-1.23", "types": {"T": "double float float16 int32 int64 uint32 uint64"}}
  - {"since": 12, "ort": "1.24+", "types": {"T": "double float float16 int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 13, "ort": "1.12-1.23", "types": {"T": "double float float16 int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.24+", "types": {"T": "double float float16 int32 int64 int8 uint32 uint64 uint8"}}
MaxPool:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 8, "end": 11, "types": {"I": "int64", "T": "double float"}}
  - {"since": 12, "types": {"I": "int64", "T": "double float int8 uint8"}}
  - {"since": 22, "ort": "1.21+", "types": {"I": "int64", "T": "double float int8 uint8"}}
MaxRoiPool:
  - {"since": 1, "types": {"T": "float"}}
MaxUnpool:
  - {"since": 9, "types": {"T1": "float", "T2": "int64"}}
  - {"since": 11, "types": {"T1": "float", "T2": "int64"}}
  - {"since": 22, "ort": "1.21+", "types": {"T1": "float", "T2": "int64"}}
Mean:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 8, "types": {"T": "float"}}
  - {"since": 13, "types": {"T": "float"}}
MeanVarianceNormalization:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 13, "types": {"T": "float"}}
MelWeightMatrix:
  - {"since": 17, "types": {"T1": "int32 int64", "T2": "float", "T3": "double float ints"}}
MemcpyFromHost:
  - {"since": 1, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 seq(basic) seq(bfloat16) seq(float8)"}}
MemcpyToHost:
  - {"since": 1, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 seq(basic) seq(bfloat16) seq(float8)"}}
Min:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 8, "types": {"T": "double float"}}
  - {"since": 12, "ort": "1.12-1.23", "types": {"T": "double float float16 int32 int64 uint32 uint64"}}
  - {"since": 12, "ort": "1.24+", "types": {"T": "double float float16 int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 13, "ort": "1.12-1.23", "types": {"T": "double float float16 int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.24+", "types": {"T": "double float float16 int32 int64 int8 uint32 uint64 uint8"}}
Mod:
  - {"since": 10, "types": {"T": "double float float16 ints"}}
  - {"since": 13, "types": {"T": "double float float16 ints"}}
Mul:
  - {"since": 7, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 7, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 14, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 14, "ort": "1.21+", "types": {"T": "double float ints"}}
Multinomial:
  - {"since": 7, "types": {"T1": "float", "T2": "int32 int64"}}
Neg:
  - {"since": 6, "ort": "1.12-1.20", "types": {"T": "double float int32 int64 int8"}}
  - {"since": 6, "ort": "1.21+", "types": {"T": "double float int16 int32 int64 int8"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float int32 int64 int8"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "double float int16 int32 int64 int8"}}
NonMaxSuppression:
  - {"since": 10, "types": {}}
  - {"since": 11, "types": {}}
NonZero:
  - {"since": 9, "types": {"T": "bool float int32 int64 uint8"}}
  - {"since": 13, "types": {"T": "bool float int32 int64 uint8"}}
Not:
  - {"since": 1, "types": {"T": "bool"}}
OneHot:
  - {"since": 9, "ort": "1.12-1.15", "types": {"T1": "float int32 int64", "T2": "float int32 int64", "T3": "float int32 int64 string"}}
  - {"since": 9, "ort": "1.16+", "types": {"T1": "float", "T2": "int64", "T3": "int64 string"}}
  - {"since": 9, "ort": "1.16+", "types": {"T1": "float int32 int64", "T2": "float", "T3": "float"}}
  - {"since": 9, "ort": "1.16+", "types": {"T1": "int64", "T2": "float", "T3": "int32"}}
  - {"since": 9, "ort": "1.16+", "types": {"T1": "int32 int64", "T2": "int32", "T3": "float"}}
  - {"since": 9, "ort": "1.16+", "types": {"T1": "int64", "T2": "int64", "T3": "float int64 string"}}
  - {"since": 11, "ort": "1.12-1.15", "types": {"T1": "float int32 int64", "T2": "float int32 int64", "T3": "float int32 int64 string"}}
  - {"since": 11, "ort": "1.16+", "types": {"T1": "float", "T2": "int64", "T3": "int64 string"}}
  - {"since": 11, "ort": "1.16+", "types": {"T1": "float int32 int64", "T2": "float", "T3": "float"}}
  - {"since": 11, "ort": "1.16+", "types": {"T1": "int64", "T2": "float", "T3": "int32"}}
  - {"since": 11, "ort": "1.16+", "types": {"T1": "int32 int64", "T2": "int32", "T3": "float"}}
  - {"since": 11, "ort": "1.16+", "types": {"T1": "int64", "T2": "int64", "T3": "float int64 string"}}
Optional:
  - {"since": 15, "types": {"O": "optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string)", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
OptionalGetElement:
  - {"since": 15, "types": {"O": "optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string)", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
  - {"since": 18, "ort": "1.14+", "types": {"O": "basic bfloat16 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(string)", "V": "basic bfloat16 string seq(basic) seq(bfloat16) seq(string)"}}
OptionalHasElement:
  - {"since": 15, "types": {"B": "bool", "O": "optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string)"}}
  - {"since": 18, "ort": "1.14+", "types": {"B": "bool", "O": "basic bfloat16 string optional(basic) optional(bfloat16) optional(seq(basic)) optional(seq(bfloat16)) optional(seq(string)) optional(string) seq(basic) seq(bfloat16) seq(string)"}}
Or:
  - {"since": 7, "types": {"T": "bool", "T1": "bool"}}
PRelu:
  - {"since": 7, "types": {"T": "float"}}
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 16, "types": {"T": "float"}}
Pad:
  - {"since": 2, "types": {"T": "double float"}}
  - {"since": 11, "types": {"T": "double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 13, "types": {"T": "bool double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 18, "ort": "1.14+", "types": {"T": "bool double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 19, "ort": "1.16+", "types": {"T": "bool double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 21, "ort": "1.18+", "types": {"T": "bool double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "bool double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "bool double float int32 int64 int8 uint32 uint64 uint8"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "bool double float int32 int64 int8 uint32 uint64 uint8"}}
ParametricSoftplus:
  - {"since": 1, "types": {"T": "float"}}
Pow:
  - {"since": 7, "types": {"T": "double float"}}
  - {"since": 12, "types": {"T": "double float int32 int64", "T1": "double float int32 int64"}}
  - {"since": 13, "types": {"T": "double float int32 int64", "T1": "double float int32 int64"}}
  - {"since": 15, "types": {"T": "double float int32 int64", "T1": "double float int32 int64"}}
QLinearConv:
  - {"since": 10, "ort": "1.12-1.15", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int8 uint8", "T4": "int32"}}
  - {"since": 10, "ort": "1.16+", "types": {"T1": "int8", "T2": "int8", "T3": "int8", "T4": "int32"}}
  - {"since": 10, "ort": "1.16+", "types": {"T1": "uint8", "T2": "int8 uint8", "T3": "uint8", "T4": "int32"}}
QLinearMatMul:
  - {"since": 10, "ort": "1.12-1.15", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int8 uint8"}}
  - {"since": 10, "ort": "1.16+", "types": {"T1": "int8", "T2": "int8", "T3": "int8"}}
  - {"since": 10, "ort": "1.16+", "types": {"T1": "uint8", "T2": "int8 uint8", "T3": "uint8"}}
  - {"since": 21, "ort": "1.20+", "types": {"T1": "int8", "T2": "int8", "T3": "int8", "TS": "float"}}
  - {"since": 21, "ort": "1.20+", "types": {"T1": "uint8", "T2": "int8 uint8", "T3": "uint8", "TS": "float"}}
QuantizeLinear:
  - {"since": 10, "types": {"T1": "float", "T2": "int8 uint8"}}
  - {"since": 13, "types": {"T1": "float", "T2": "int8 uint8"}}
  - {"since": 19, "ort": "1.16+", "types": {"T1": "float float16", "T2": "float8 int8 uint8"}}
  - {"since": 21, "ort": "1.18", "types": {"T1": "float float16", "T2": "float8 int16 int8 uint16 uint8"}}
  - {"since": 21, "ort": "1.19+", "types": {"T1": "float float16", "T2": "float8 int16 int4 int8 uint16 uint4 uint8"}}
  - {"since": 23, "ort": "1.23", "types": {"T1": "float float16", "T2": "float8 int16 int4 int8 uint16 uint4 uint8"}}
  - {"since": 23, "ort": "1.24+", "types": {"T1": "float float16", "T2": "float float16", "T3": "float8 int16 int4 int8 uint16 uint4 uint8"}}
  - {"since": 24, "ort": "1.24+", "types": {"T1": "float float16", "T2": "float float16", "T3": "float8 int16 int4 int8 uint16 uint4 uint8"}}
  - {"since": 25, "ort": "1.24+", "types": {"T1": "float float16", "T2": "float float16", "T3": "float8 int16 int2 int4 int8 uint16 uint2 uint4 uint8"}}
RMSNormalization:
  - {"since": 23, "ort": "1.23+", "types": {"T": "double", "V": "double"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "float", "V": "float"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "float16", "V": "float16"}}
RNN:
  - {"since": 7, "types": {"T": "float", "T1": "int32"}}
  - {"since": 14, "types": {"T": "float", "T1": "int32"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float", "T1": "int32"}}
RandomNormal:
  - {"since": 1, "types": {"T": "double float"}}
RandomNormalLike:
  - {"since": 1, "types": {"T1": "basic bfloat16 string", "T2": "double float"}}
RandomUniform:
  - {"since": 1, "types": {"T": "double float"}}
RandomUniformLike:
  - {"since": 1, "types": {"T1": "basic bfloat16 string", "T2": "double float"}}
Range:
  - {"since": 11, "types": {"T": "double float int16 int32 int64"}}
  - {"since": 27, "ort": "1.28+", "types": {"T": "double float int16 int32 int64"}}
Reciprocal:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
ReduceL1:
  - {"since": 1, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 1, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 1, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 11, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 11, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 13, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 13, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 18, "ort": "1.14", "types": {"T": "float int32"}}
  - {"since": 18, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 18, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
ReduceL2:
  - {"since": 1, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 1, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 1, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 11, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 11, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 13, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 13, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 18, "ort": "1.14", "types": {"T": "float int32"}}
  - {"since": 18, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 18, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
ReduceLogSum:
  - {"since": 1, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 1, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 1, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 11, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 11, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.12-1.14", "types": {"T": "float int32"}}
  - {"since": 13, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 13, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 18, "ort": "1.14", "types": {"T": "float int32"}}
  - {"since": 18, "ort": "1.15-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 18, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
ReduceLogSumExp:
  - {"since": 1, "ort": "1.12-1.14", "types": {"T": "double float int32"}}
  - {"since": 1, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.12-1.14", "types": {"T": "double float int32"}}
  - {"since": 11, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.12-1.14", "types": {"T": "double float int32"}}
  - {"since": 13, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
  - {"since": 18, "ort": "1.14", "types": {"T": "double float int32"}}
  - {"since": 18, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
ReduceMax:
  - {"since": 1, "types": {"T": "double float int32 int64"}}
  - {"since": 11, "types": {"T": "double float int32 int64"}}
  - {"since": 12, "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 13, "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 18, "ort": "1.14+", "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 20, "ort": "1.17+", "types": {"T": "bool double float int32 int64 int8 uint8"}}
ReduceMean:
  - {"since": 1, "ort": "1.12-1.19", "types": {"T": "double float int32"}}
  - {"since": 1, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.12-1.19", "types": {"T": "double float int32"}}
  - {"since": 11, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.12-1.19", "types": {"T": "double float int32"}}
  - {"since": 13, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 18, "ort": "1.14-1.19", "types": {"T": "double float int32"}}
  - {"since": 18, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
ReduceMin:
  - {"since": 1, "types": {"T": "double float int32 int64"}}
  - {"since": 11, "types": {"T": "double float int32 int64"}}
  - {"since": 12, "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 13, "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 18, "ort": "1.14+", "types": {"T": "double float int32 int64 int8 uint8"}}
  - {"since": 20, "ort": "1.17+", "types": {"T": "bool double float int32 int64 int8 uint8"}}
ReduceProd:
  - {"since": 1, "ort": "1.12-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 1, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.12-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 11, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.12-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 13, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
  - {"since": 18, "ort": "1.14-1.19", "types": {"T": "float int32 int64"}}
  - {"since": 18, "ort": "1.20+", "types": {"T": "double float int32 int64"}}
ReduceSum:
  - {"since": 1, "types": {"T": "double float int32 int64"}}
  - {"since": 11, "types": {"T": "double float int32 int64"}}
  - {"since": 13, "types": {"T": "double float int32 int64"}}
ReduceSumSquare:
  - {"since": 1, "ort": "1.12-1.14", "types": {"T": "double float int32"}}
  - {"since": 1, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.12-1.14", "types": {"T": "double float int32"}}
  - {"since": 11, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.12-1.14", "types": {"T": "double float int32"}}
  - {"since": 13, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
  - {"since": 18, "ort": "1.14", "types": {"T": "double float int32"}}
  - {"since": 18, "ort": "1.15+", "types": {"T": "double float int32 int64"}}
RegexFullMatch:
  - {"since": 20, "ort": "1.17+", "types": {"T1": "string", "T2": "bool"}}
Relu:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
  - {"since": 14, "types": {"T": "double float int32 int8"}}
Reshape:
  - {"since": 1, "types": {"T": "basic bfloat16 string"}}
  - {"since": 5, "types": {"T": "basic bfloat16 string", "shape": "int64"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string", "shape": "int64"}}
  - {"since": 14, "types": {"T": "basic bfloat16 string", "shape": "int64"}}
  - {"since": 19, "ort": "1.16-1.17", "types": {"T": "basic bfloat16 float8 string", "shape": "int64"}}
  - {"since": 19, "ort": "1.18+", "types": {"T": "basic bfloat16 string", "shape": "int64"}}
  - {"since": 21, "ort": "1.18+", "types": {"T": "basic bfloat16 float8 string", "shape": "int64"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "basic bfloat16 float8 string", "shape": "int64"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 string", "shape": "int64"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 string", "shape": "int64"}}
Resize:
  - {"since": 10, "types": {"T": "float int32 int8 uint8"}}
  - {"since": 11, "types": {"T1": "float int32 int8 uint8"}}
  - {"since": 13, "types": {"T1": "float int32 int8 uint8"}}
  - {"since": 18, "ort": "1.14+", "types": {"T1": "float int32 int8 uint8"}}
  - {"since": 19, "ort": "1.15+", "types": {"T1": "float int32 int8 uint8"}}
ReverseSequence:
  - {"since": 10, "types": {"T": "basic bfloat16 string"}}
RoiAlign:
  - {"since": 10, "types": {"T1": "double float", "T2": "int64"}}
  - {"since": 16, "types": {"T1": "double float", "T2": "int64"}}
RotaryEmbedding:
  - {"since": 23, "ort": "1.23+", "types": {"M": "int64", "T": "float float16"}}
Round:
  - {"since": 11, "types": {"T": "double float float16"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "double float float16"}}
STFT:
  - {"since": 17, "types": {"T1": "double float", "T2": "int32 int64"}}
Scale:
  - {"since": 1, "types": {"T": "float"}}
ScaledTanh:
  - {"since": 1, "types": {"T": "float"}}
Scan:
  - {"since": 8, "types": {"I": "int64", "V": "basic bfloat16 string"}}
  - {"since": 9, "types": {"V": "basic bfloat16 string"}}
  - {"since": 11, "types": {"V": "basic bfloat16 string"}}
  - {"since": 16, "types": {"V": "basic bfloat16 string"}}
  - {"since": 19, "ort": "1.16+", "types": {"V": "basic bfloat16 float8 string"}}
  - {"since": 21, "ort": "1.18+", "types": {"V": "basic bfloat16 float8 string"}}
  - {"since": 23, "ort": "1.23+", "types": {"V": "basic bfloat16 float8 string"}}
  - {"since": 24, "ort": "1.24+", "types": {"V": "basic bfloat16 float8 string"}}
  - {"since": 25, "ort": "1.24+", "types": {"V": "basic bfloat16 float8 string"}}
Scatter:
  - {"since": 9, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
ScatterElements:
  - {"since": 11, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 16, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 18, "ort": "1.14+", "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
ScatterND:
  - {"since": 11, "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string"}}
  - {"since": 16, "types": {"T": "basic bfloat16 string"}}
  - {"since": 18, "ort": "1.14+", "types": {"T": "basic bfloat16 string"}}
Selu:
  - {"since": 6, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
SequenceAt:
  - {"since": 11, "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16) seq(string)", "T": "basic bfloat16 string"}}
SequenceConstruct:
  - {"since": 11, "types": {"S": "seq(basic) seq(bfloat16) seq(string)", "T": "basic bfloat16 string"}}
SequenceEmpty:
  - {"since": 11, "types": {"S": "seq(basic) seq(bfloat16) seq(string)"}}
SequenceErase:
  - {"since": 11, "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16) seq(string)"}}
SequenceInsert:
  - {"since": 11, "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16) seq(string)"}}
SequenceLength:
  - {"since": 11, "types": {"I": "int64", "S": "seq(basic) seq(bfloat16) seq(string)"}}
Shape:
  - {"since": 1, "types": {"T": "basic bfloat16 string", "T1": "int64"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string", "T1": "int64"}}
  - {"since": 15, "types": {"T": "basic bfloat16 string", "T1": "int64"}}
  - {"since": 19, "ort": "1.16-1.17", "types": {"T": "basic bfloat16 float8 string", "T1": "int64"}}
  - {"since": 19, "ort": "1.18+", "types": {"T": "basic bfloat16 string", "T1": "int64"}}
  - {"since": 21, "ort": "1.18+", "types": {"T": "basic bfloat16 float8 string", "T1": "int64"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "basic bfloat16 float8 string", "T1": "int64"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 string", "T1": "int64"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 string", "T1": "int64"}}
Shrink:
  - {"since": 9, "types": {"T": "bfloat16 double float float16 ints"}}
Sigmoid:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
Sign:
  - {"since": 9, "types": {"T": "bfloat16 double float float16 ints"}}
  - {"since": 13, "types": {"T": "bfloat16 double float float16 ints"}}
SimplifiedLayerNormalization:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T": "double float", "U": "double float", "V": "double float"}}
  - {"since": 1, "ort": "1.16+", "types": {"T": "float", "U": "float", "V": "float"}}
  - {"since": 1, "ort": "1.16-1.29", "types": {"T": "double", "U": "double", "V": "double"}}
  - {"since": 1, "ort": "1.20-1.29", "types": {"T": "float16", "U": "float16", "V": "float16"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "bfloat16", "U": "float", "V": "bfloat16"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "double", "U": "float", "V": "double"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "float16", "U": "float", "V": "float16"}}
Sin:
  - {"since": 7, "types": {"T": "double float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "double float"}}
Sinh:
  - {"since": 9, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Size:
  - {"since": 1, "types": {"T": "bool double float ints string", "T1": "int64"}}
  - {"since": 13, "types": {"T": "bool double float ints string", "T1": "int64"}}
  - {"since": 19, "ort": "1.16+", "types": {"T": "bool double float ints string", "T1": "int64"}}
  - {"since": 21, "ort": "1.18+", "types": {"T": "bool double float ints string", "T1": "int64"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "bool double float ints string", "T1": "int64"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "bool double float ints string", "T1": "int64"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "bool double float ints string", "T1": "int64"}}
Slice:
  - {"since": 1, "types": {"T": "basic bfloat16 string"}}
  - {"since": 10, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 11, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
Softmax:
  - {"since": 1, "types": {"T": "double float"}}
  - {"since": 11, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
Softplus:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Softsign:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
SpaceToDepth:
  - {"since": 1, "ort": "1.12-1.27", "types": {"T": "double float"}}
  - {"since": 1, "ort": "1.28+", "types": {"T": "double float int8 uint8"}}
  - {"since": 13, "ort": "1.12-1.27", "types": {"T": "double float"}}
  - {"since": 13, "ort": "1.28+", "types": {"T": "double float int8 uint8"}}
Split:
  - {"since": 2, "ort": "1.12-1.13", "types": {"T": "float int32 int64 int8 string uint8"}}
  - {"since": 2, "ort": "1.14+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 11, "ort": "1.12-1.13", "types": {"T": "float int32 int64 int8 string uint8"}}
  - {"since": 11, "ort": "1.14+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "ort": "1.12-1.13", "types": {"T": "float int32 int64 int8 string uint8"}}
  - {"since": 13, "ort": "1.14+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 18, "ort": "1.14+", "types": {"T": "basic bfloat16 string"}}
SplitToSequence:
  - {"since": 11, "ort": "1.12-1.16", "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16) seq(string)", "T": "double float int32 int64 string"}}
  - {"since": 11, "ort": "1.17-1.22", "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16) seq(string)", "T": "double float float16 int32 int64 string"}}
  - {"since": 11, "ort": "1.23+", "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16) seq(string)", "T": "bool double float float16 int32 int64 string"}}
  - {"since": 24, "ort": "1.24+", "types": {"I": "int32 int64", "S": "seq(basic) seq(bfloat16) seq(string)", "T": "bool double float float16 int32 int64 string"}}
Sqrt:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
Squeeze:
  - {"since": 1, "types": {"T": "basic bfloat16 string"}}
  - {"since": 11, "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string"}}
  - {"since": 21, "ort": "1.18+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "basic bfloat16 string"}}
StringConcat:
  - {"since": 20, "ort": "1.17+", "types": {"T": "string"}}
StringNormalizer:
  - {"since": 10, "types": {"X": "string"}}
StringSplit:
  - {"since": 20, "ort": "1.17+", "types": {"T1": "string", "T2": "string", "T3": "int64"}}
Sub:
  - {"since": 7, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 7, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 13, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 13, "ort": "1.21+", "types": {"T": "double float int32 int64 uint32 uint64"}}
  - {"since": 14, "ort": "1.12-1.20", "types": {"T": "double float int32 int64"}}
  - {"since": 14, "ort": "1.21+", "types": {"T": "double float ints"}}
Sum:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 8, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
Tan:
  - {"since": 7, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Tanh:
  - {"since": 6, "types": {"T": "double float"}}
  - {"since": 13, "types": {"T": "double float"}}
TensorScatter:
  - {"since": 24, "ort": "1.25-1.28", "types": {"T": "basic bfloat16 string"}}
  - {"since": 24, "ort": "1.29+", "types": {"T": "basic bfloat16"}}
TfIdfVectorizer:
  - {"since": 9, "types": {"T": "int32 int64 string", "T1": "float"}}
ThresholdedRelu:
  - {"since": 1, "types": {"T": "float"}}
  - {"since": 10, "types": {"T": "float"}}
  - {"since": 22, "ort": "1.21+", "types": {"T": "float"}}
Tile:
  - {"since": 6, "ort": "1.12-1.14", "types": {"T": "bool double float ints", "T1": "int64"}}
  - {"since": 6, "ort": "1.15+", "types": {"T": "bool double float ints string", "T1": "int64"}}
  - {"since": 13, "ort": "1.12-1.14", "types": {"T": "bool double float ints", "T1": "int64"}}
  - {"since": 13, "ort": "1.15+", "types": {"T": "bool double float ints string", "T1": "int64"}}
TopK:
  - {"since": 1, "types": {"I": "int64", "T": "double float"}}
  - {"since": 10, "types": {"I": "int64", "T": "double float"}}
  - {"since": 11, "ort": "1.12-1.25", "types": {"I": "int64", "T": "double float int32 int64"}}
  - {"since": 11, "ort": "1.26+", "types": {"I": "int64", "T": "double float int16 int32 int64 int8 uint8"}}
  - {"since": 24, "ort": "1.24-1.25", "types": {"I": "int64", "T": "double float int32 int64"}}
  - {"since": 24, "ort": "1.26+", "types": {"I": "int64", "T": "double float int16 int32 int64 int8 uint8"}}
Transpose:
  - {"since": 1, "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string"}}
  - {"since": 21, "ort": "1.18", "types": {"T": "basic bfloat16 string"}}
  - {"since": 21, "ort": "1.19+", "types": {"T": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 int4 string uint4"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "basic bfloat16 float8 int2 int4 string uint2 uint4"}}
Trilu:
  - {"since": 14, "ort": "1.12-1.18", "types": {"T": "double float int64"}}
  - {"since": 14, "ort": "1.19-1.28", "types": {"T": "bool double float int64"}}
  - {"since": 14, "ort": "1.29+", "types": {"T": "bool double float int32 int64"}}
Unique:
  - {"since": 11, "ort": "1.12-1.15", "types": {"T": "float int64 int8 string"}}
  - {"since": 11, "ort": "1.16+", "types": {"T": "double float int64 int8 string"}}
Unsqueeze:
  - {"since": 1, "types": {"T": "basic bfloat16 string"}}
  - {"since": 11, "types": {"T": "basic bfloat16 string"}}
  - {"since": 13, "types": {"T": "basic bfloat16 string"}}
  - {"since": 21, "ort": "1.18+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 23, "ort": "1.23+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 24, "ort": "1.24+", "types": {"T": "basic bfloat16 string"}}
  - {"since": 25, "ort": "1.24+", "types": {"T": "basic bfloat16 string"}}
Upsample:
  - {"since": 7, "types": {"T": "float int32 int8 uint8"}}
  - {"since": 9, "types": {"T": "float int32 int8 uint8"}}
Where:
  - {"since": 9, "types": {"T": "double float int32 int64 string uint8"}}
  - {"since": 16, "types": {"T": "double float int32 int64 string uint8"}}
Xor:
  - {"since": 7, "types": {"T": "bool", "T1": "bool"}}
ai.onnx.ml::ArrayFeatureExtractor:
  - {"since": 1, "types": {"T": "double float int32 int64 string"}}
ai.onnx.ml::Binarizer:
  - {"since": 1, "types": {"T": "float"}}
ai.onnx.ml::CastMap:
  - {"since": 1, "types": {"T1": "map(int64,float) map(int64,string)", "T2": "float int64 string"}}
ai.onnx.ml::CategoryMapper:
  - {"since": 1, "types": {"T1": "int64 string", "T2": "int64 string"}}
ai.onnx.ml::DictVectorizer:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T1": "map(int64,double) map(int64,float) map(int64,string) map(string,double) map(string,float) map(string,int64)", "T2": "double float int64 string"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "map(int64,string)", "T2": "string"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "map(int64,double) map(string,double)", "T2": "double"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "map(int64,float) map(string,float)", "T2": "float"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "map(string,int64)", "T2": "int64"}}
ai.onnx.ml::FeatureVectorizer:
  - {"since": 1, "types": {"T1": "double float int32 int64"}}
ai.onnx.ml::Imputer:
  - {"since": 1, "types": {"T": "float int64"}}
ai.onnx.ml::LabelEncoder:
  - {"since": 1, "types": {"T1": "int64 string", "T2": "int64 string"}}
  - {"since": 2, "types": {"T1": "float int64 string", "T2": "float int64 string"}}
  - {"since": 4, "ort": "1.17+", "types": {"T1": "double", "T2": "double int64 string"}}
  - {"since": 4, "ort": "1.17+", "types": {"T1": "float", "T2": "float int64 string"}}
  - {"since": 4, "ort": "1.17+", "types": {"T1": "int64", "T2": "double float int64 string"}}
  - {"since": 4, "ort": "1.17+", "types": {"T1": "string", "T2": "double float int16 int64 string"}}
ai.onnx.ml::LinearClassifier:
  - {"since": 1, "types": {"T1": "double float int32 int64", "T2": "int64 string"}}
ai.onnx.ml::LinearRegressor:
  - {"since": 1, "types": {"T": "float"}}
ai.onnx.ml::Normalizer:
  - {"since": 1, "types": {"T": "double float int32 int64"}}
ai.onnx.ml::OneHotEncoder:
  - {"since": 1, "types": {"T": "double float int64 string"}}
ai.onnx.ml::SVMClassifier:
  - {"since": 1, "types": {"T1": "double float int32 int64", "T2": "int64 string"}}
ai.onnx.ml::SVMRegressor:
  - {"since": 1, "types": {"T": "float"}}
ai.onnx.ml::Scaler:
  - {"since": 1, "types": {"T": "double float int32 int64"}}
ai.onnx.ml::TreeEnsemble:
  - {"since": 5, "ort": "1.21+", "types": {"T": "double float"}}
ai.onnx.ml::TreeEnsembleClassifier:
  - {"since": 1, "types": {"T1": "double float int32 int64", "T2": "int64 string"}}
  - {"since": 3, "types": {"T1": "double float int32 int64", "T2": "int64 string"}}
ai.onnx.ml::TreeEnsembleRegressor:
  - {"since": 1, "types": {"T": "double float"}}
  - {"since": 3, "types": {"T": "double float"}}
ai.onnx.ml::ZipMap:
  - {"since": 1, "types": {"T": "seq(map(int64,float)) seq(map(string,float))"}}
com.microsoft.nchwc::AveragePool:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft.nchwc::Conv:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft.nchwc::GlobalAveragePool:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft.nchwc::GlobalMaxPool:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft.nchwc::MaxPool:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft.nchwc::ReorderInput:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft.nchwc::ReorderOutput:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft.nchwc::Upsample:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::Attention:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::AttnLSTM:
  - {"since": 1, "types": {"T": "double float", "T1": "int32"}}
com.microsoft::BeamSearch:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::BiasGelu:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::BifurcationDetector:
  - {"since": 1, "types": {"T": "int64"}}
com.microsoft::CDist:
  - {"since": 1, "types": {"T": "double float"}}
com.microsoft::CausalConvWithState:
  - {"since": 1, "ort": "1.25+", "types": {"T": "float"}}
com.microsoft::ConvTransposeWithDynamicPads:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::CropAndResize:
  - {"since": 1, "types": {"T1": "float", "T2": "int32"}}
com.microsoft::DecoderMaskedMultiHeadAttention:
  - {"since": 1, "ort": "1.20+", "types": {"T": "float"}}
com.microsoft::DequantizeLinear:
  - {"since": 1, "ort": "1.12-1.16", "types": {"T1": "int8 uint8", "T2": "float"}}
  - {"since": 1, "ort": "1.17-1.18", "types": {"T1": "int16 int32 int8 uint16 uint8", "T2": "float"}}
  - {"since": 1, "ort": "1.19+", "types": {"T1": "int16 int32 int4 int8 uint16 uint4 uint8", "T2": "float"}}
com.microsoft::DynamicQuantizeLSTM:
  - {"since": 1, "types": {"T": "float", "T1": "int32", "T2": "int8 uint8"}}
com.microsoft::DynamicQuantizeMatMul:
  - {"since": 1, "types": {"T1": "float", "T2": "int8 uint8"}}
com.microsoft::DynamicTimeWarping:
  - {"since": 1, "ort": "1.20+", "types": {"F": "float", "I": "int32"}}
com.microsoft::EmbedLayerNormalization:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::EngramGate:
  - {"since": 1, "ort": "1.30+", "types": {"T": "float float16"}}
com.microsoft::ExpandDims:
  - {"since": 1, "types": {"T": "basic bfloat16 string", "axis": "int32"}}
com.microsoft::FastGelu:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::FusedConv:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::FusedGemm:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::FusedMatMul:
  - {"since": 1, "ort": "1.12-1.25", "types": {"T": "float"}}
  - {"since": 1, "ort": "1.26+", "types": {"T": "double float"}}
com.microsoft::GatedAdd:
  - {"since": 1, "ort": "1.30+", "types": {"T": "float float16"}}
com.microsoft::GatedRMSNorm:
  - {"since": 1, "ort": "1.30+", "types": {"T": "float float16"}}
com.microsoft::GatherBlockQuantized:
  - {"since": 1, "ort": "1.20-1.21", "types": {"T1": "int4 uint4", "T2": "float float16", "Tind": "int32 int64"}}
  - {"since": 1, "ort": "1.22+", "types": {"T1": "int4 uint4 uint8", "T2": "float float16", "Tind": "int32 int64"}}
com.microsoft::GatherND:
  - {"since": 1, "types": {"T": "basic bfloat16 string", "Tind": "int32 int64"}}
com.microsoft::Gelu:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::GreedySearch:
  - {"since": 1, "ort": "1.13+", "types": {"T": "float"}}
com.microsoft::GridSample:
  - {"since": 1, "types": {"T1": "float", "T2": "float"}}
com.microsoft::GroupQueryAttention:
  - {"since": 1, "ort": "1.18-1.19", "types": {"M": "int32", "T": "float"}}
  - {"since": 1, "ort": "1.20-1.26", "types": {"M": "int32", "T": "float float16"}}
  - {"since": 1, "ort": "1.27+", "types": {"M": "int32", "T": "float", "T_CACHE": "float int8 uint8", "T_KV_SCALE": "float"}}
  - {"since": 1, "ort": "1.27+", "types": {"M": "int32", "T": "float16", "T_CACHE": "float16 int8 uint8", "T_KV_SCALE": "float"}}
com.microsoft::Inverse:
  - {"since": 1, "types": {"T": "double float float16"}}
com.microsoft::LinearAttention:
  - {"since": 1, "ort": "1.25+", "types": {"T": "float"}}
com.microsoft::LinearAttentionGate:
  - {"since": 1, "ort": "1.30+", "types": {"T": "float float16", "TF": "float"}}
com.microsoft::MRotaryEmbedding:
  - {"since": 1, "ort": "1.29+", "types": {"M": "int64", "T": "float float16"}}
com.microsoft::MatMulBnb4:
  - {"since": 1, "ort": "1.16+", "types": {"T1": "float", "T2": "uint8"}}
com.microsoft::MatMulFpQ4:
  - {"since": 1, "ort": "1.16+", "types": {"T1": "float", "T2": "uint8", "T3": "int64"}}
com.microsoft::MatMulInteger16:
  - {"since": 1, "types": {"T1": "int16", "T2": "int16", "T3": "int32"}}
com.microsoft::MatMulIntegerToFloat:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "float"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "int8", "T2": "int8", "T3": "float"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "uint8", "T2": "int8 uint8", "T3": "float"}}
com.microsoft::MatMulNBits:
  - {"since": 1, "ort": "1.16-1.17", "types": {"T1": "float", "T2": "uint8"}}
  - {"since": 1, "ort": "1.18-1.19", "types": {"T1": "float", "T2": "uint8", "T3": "float uint8", "T4": "int32"}}
  - {"since": 1, "ort": "1.20-1.22", "types": {"T1": "float float16", "T2": "uint8", "T3": "float float16 uint8", "T4": "int32"}}
  - {"since": 1, "ort": "1.23+", "types": {"T1": "float", "T2": "uint8", "T3": "float uint8", "T4": "int32"}}
  - {"since": 1, "ort": "1.23+", "types": {"T1": "float16", "T2": "uint8", "T3": "float16 uint8", "T4": "int32"}}
com.microsoft::MaxpoolWithMask:
  - {"since": 1, "ort": "1.12", "types": {"X": "float"}}
  - {"since": 1, "ort": "1.13+", "types": {"T": "float"}}
com.microsoft::MoE:
  - {"since": 1, "ort": "1.24+", "types": {"T": "float"}}
com.microsoft::MultiHeadAttention:
  - {"since": 1, "ort": "1.15+", "types": {"T": "float"}}
com.microsoft::MurmurHash3:
  - {"since": 1, "types": {"T1": "double float int32 int64 string uint32 uint64", "T2": "int32 uint32"}}
com.microsoft::NGramHashMapping:
  - {"since": 1, "ort": "1.30+", "types": {"M": "int32 int64"}}
com.microsoft::NGramRepeatBlock:
  - {"since": 1, "types": {"T": "float", "Tid": "int64"}}
com.microsoft::NhwcMaxPool:
  - {"since": 1, "types": {"T": "int8 uint8"}}
com.microsoft::Pad:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::QAttention:
  - {"since": 1, "types": {"T1": "uint8", "T2": "int8 uint8", "T3": "float", "T4": "int32"}}
com.microsoft::QEmbedLayerNormalization:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::QGemm:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T": "float", "TA": "int8 uint8", "TB": "int8 uint8", "TC": "int32", "TY": "float int8 uint8", "TYZ": "int8 uint8"}}
  - {"since": 1, "ort": "1.16+", "types": {"T": "float", "TA": "int8", "TB": "int8", "TC": "int32", "TY": "float int8", "TYZ": "int8"}}
  - {"since": 1, "ort": "1.16+", "types": {"T": "float", "TA": "uint8", "TB": "int8 uint8", "TC": "int32", "TY": "float uint8", "TYZ": "uint8"}}
com.microsoft::QLinearAdd:
  - {"since": 1, "types": {"T": "int8 uint8"}}
com.microsoft::QLinearAveragePool:
  - {"since": 1, "types": {}}
com.microsoft::QLinearConcat:
  - {"since": 1, "types": {}}
com.microsoft::QLinearConv:
  - {"since": 1, "ort": "1.12-1.15", "types": {"T1": "int8 uint8", "T2": "int8 uint8", "T3": "int8 uint8", "T4": "int32"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "int8", "T2": "int8", "T3": "int8", "T4": "int32"}}
  - {"since": 1, "ort": "1.16+", "types": {"T1": "uint8", "T2": "int8 uint8", "T3": "uint8", "T4": "int32"}}
com.microsoft::QLinearGlobalAveragePool:
  - {"since": 1, "types": {}}
com.microsoft::QLinearLeakyRelu:
  - {"since": 1, "types": {"T": "int8 uint8"}}
com.microsoft::QLinearMul:
  - {"since": 1, "types": {"T": "int8 uint8"}}
com.microsoft::QLinearSigmoid:
  - {"since": 1, "types": {"T": "int8 uint8"}}
com.microsoft::QLinearSoftmax:
  - {"since": 1, "ort": "1.13+", "types": {"T": "int8 uint8"}}
com.microsoft::QLinearWhere:
  - {"since": 1, "ort": "1.14+", "types": {"T": "int8 uint8"}}
com.microsoft::QMoE:
  - {"since": 1, "ort": "1.23+", "types": {"T": "float", "T1": "uint8", "T2": "float"}}
  - {"since": 1, "ort": "1.23+", "types": {"T": "float16", "T1": "uint8", "T2": "float16"}}
com.microsoft::QuantizeLinear:
  - {"since": 1, "ort": "1.12-1.16", "types": {"T1": "float", "T2": "int8 uint8"}}
  - {"since": 1, "ort": "1.17-1.18", "types": {"T1": "float", "T2": "int16 int8 uint16 uint8"}}
  - {"since": 1, "ort": "1.19+", "types": {"T1": "float", "T2": "int16 int4 int8 uint16 uint4 uint8"}}
com.microsoft::QuickGelu:
  - {"since": 1, "ort": "1.14+", "types": {"T": "float"}}
com.microsoft::Range:
  - {"since": 1, "types": {"T": "double float int16 int32 int64"}}
com.microsoft::RotaryEmbedding:
  - {"since": 1, "ort": "1.16-1.19", "types": {"M": "int64", "T": "float"}}
  - {"since": 1, "ort": "1.20+", "types": {"M": "int64", "T": "float float16"}}
com.microsoft::SampleOp:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::Sampling:
  - {"since": 1, "ort": "1.14+", "types": {"T": "float"}}
com.microsoft::SkipLayerNormalization:
  - {"since": 1, "ort": "1.12-1.19", "types": {"T": "double float"}}
  - {"since": 1, "ort": "1.20-1.29", "types": {"T": "double float float16"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "bfloat16 double float float16"}}
com.microsoft::SkipSimplifiedLayerNormalization:
  - {"since": 1, "ort": "1.16-1.19", "types": {"T": "double float"}}
  - {"since": 1, "ort": "1.20-1.29", "types": {"T": "double float float16"}}
  - {"since": 1, "ort": "1.30+", "types": {"T": "bfloat16 double float float16"}}
com.microsoft::SparseAttention:
  - {"since": 1, "ort": "1.19-1.21", "types": {"M": "int32", "T": "float"}}
  - {"since": 1, "ort": "1.22+", "types": {"M": "int32", "T": "float float16"}}
com.microsoft::SparseToDenseMatMul:
  - {"since": 1, "types": {"T": "sparse_double sparse_float sparse_int32 sparse_int64 sparse_uint32 sparse_uint64", "T1": "double float int32 int64 uint32 uint64"}}
com.microsoft::Tokenizer:
  - {"since": 1, "types": {"T": "string"}}
com.microsoft::TransposeMatMul:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::Trilu:
  - {"since": 1, "types": {"T": "double float int64"}}
com.microsoft::UnfoldTensor:
  - {"since": 1, "ort": "1.20+", "types": {"T": "basic bfloat16 string"}}
com.microsoft::Unique:
  - {"since": 1, "types": {"T": "float"}}
com.microsoft::WhisperBeamSearch:
  - {"since": 1, "ort": "1.17+", "types": {"T": "float"}}
com.microsoft::WordConvEmbedding:
  - {"since": 1, "types": {"T": "int32", "T1": "float"}}
