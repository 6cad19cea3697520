# The highest rank that DirectML takes, for operators that stop below its general limit of 8.
# The provider does not look at ranks when it takes a node, so above the limit the node throws.
#   rule      the rule that reports it; operator-rank if absent
#   evidence  documented: the limit is in the DirectML reference, and the provider passes the rank on
#   provider  with such a limit, the highest rank that the provider's own code takes
#   directml  the reference page: https://learn.microsoft.com/windows/win32/api/directml/ns-directml-dml_NAME_operator_desc
# Resize is not here: the provider drops dimensions of size 1 first (see the rule resize-rank).
AveragePool: {"rank": 5, "directml": "average_pooling", "evidence": "source"}
Conv: {"rank": 5, "directml": "convolution", "evidence": "source"}
ConvInteger: {"rank": 4, "directml": "convolution_integer", "evidence": "documented", "provider": 5}
ConvTranspose: {"rank": 5, "directml": "convolution", "evidence": "source"}
GlobalAveragePool: {"rank": 5, "directml": "average_pooling", "evidence": "source"}
GlobalLpPool: {"rank": 5, "directml": "lp_pooling", "evidence": "source"}
GlobalMaxPool: {"rank": 5, "directml": "max_pooling", "evidence": "source"}
# A shader inside the provider: DmlGridSample.h
GridSample: {"rank": 4, "evidence": "source"}
LRN: {"rank": 4, "directml": "local_response_normalization", "evidence": "documented"}
LpPool: {"rank": 5, "directml": "lp_pooling", "evidence": "source"}
MatMul: {"rank": 4, "directml": "gemm", "evidence": "reported", "rule": "matmul-rank"}
MatMulInteger: {"rank": 4, "directml": "matrix_multiply_integer", "evidence": "documented"}
MaxPool: {"rank": 5, "directml": "max_pooling", "evidence": "source"}
MaxUnpool: {"rank": 4, "directml": "max_unpooling", "evidence": "documented", "provider": 5}
QLinearConv: {"rank": 4, "directml": "quantized_linear_convolution", "evidence": "source"}
QLinearMatMul: {"rank": 4, "directml": "quantized_linear_matrix_multiply", "evidence": "documented"}
Trilu: {"rank": 4, "directml": "diagonal_matrix1", "evidence": "source", "rule": "trilu-rank"}
com.microsoft::DynamicQuantizeMatMul: {"rank": 4, "directml": "matrix_multiply_integer_to_float", "evidence": "documented"}
com.microsoft::FusedMatMul: {"rank": 4, "directml": "gemm", "evidence": "documented"}
com.microsoft::GroupNorm: {"rank": 4, "directml": "mean_variance_normalization", "evidence": "source"}
com.microsoft::MatMulIntegerToFloat: {"rank": 4, "directml": "matrix_multiply_integer_to_float", "evidence": "documented"}
com.microsoft::MatMulNBits: {"rank": 4, "directml": "gemm", "evidence": "documented"}
com.microsoft::QLinearAveragePool: {"rank": 5, "directml": "quantized_linear_average_pooling", "evidence": "source"}
com.microsoft::QLinearGlobalAveragePool: {"rank": 5, "directml": "quantized_linear_average_pooling", "evidence": "source"}
