# Operators that onnxruntime defines and ONNX does not: as in 1.24.4, or else in the first release
# that has them. Written by scripts/cpu_kernels.py.
#   inputs, outputs   the type constraint of each; the last one may repeat
#   fixed             constraints of outputs that allow a single type
Affine:
  - {"since": 1, "inputs": "T", "outputs": "T"}
  - {"since": 10, "inputs": "T", "outputs": "T"}
Crop:
  - {"since": 1, "inputs": "T", "outputs": "T"}
  - {"since": 10, "inputs": "T", "outputs": "T"}
DisentangledAttention_TRT:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
DynamicSlice:
  - {"since": 1, "inputs": "T Tind Tind Tind", "outputs": "T"}
  - {"since": 10, "inputs": "T Tind Tind Tind", "outputs": "T"}
EfficientNMS_TRT:
  - {"since": 1, "inputs": "T T T", "outputs": "tensor(int32) T T tensor(int32)", "fixed": {"tensor(int32)": "int32"}}
GRUUnit:
  - {"since": 1, "inputs": "T T T T", "outputs": "T"}
  - {"since": 10, "inputs": "T T T T", "outputs": "T"}
GivenTensorFill:
  - {"since": 1, "inputs": "T", "outputs": "T"}
  - {"since": 10, "inputs": "T", "outputs": "T"}
ImageScaler:
  - {"since": 1, "inputs": "T", "outputs": "T"}
  - {"since": 10, "inputs": "T", "outputs": "T"}
LayerNormalization:
  - {"since": 1, "inputs": "T V V", "outputs": "V U U"}
MeanVarianceNormalization:
  - {"since": 1, "inputs": "T", "outputs": "T"}
MemcpyFromHost:
  - {"since": 1, "inputs": "T", "outputs": "T"}
MemcpyToHost:
  - {"since": 1, "inputs": "T", "outputs": "T"}
MultilevelCropAndResize_TRT:
  - {"since": 1, "inputs": "T T T T T", "outputs": "T", "fixed": {"T": "float"}}
ParametricSoftplus:
  - {"since": 1, "inputs": "T", "outputs": "T"}
  - {"since": 10, "inputs": "T", "outputs": "T"}
PyramidROIAlign_TRT:
  - {"since": 1, "inputs": "T T T T T", "outputs": "T", "fixed": {"T": "float"}}
Scale:
  - {"since": 1, "inputs": "T", "outputs": "T"}
  - {"since": 10, "inputs": "T", "outputs": "T"}
ScaledTanh:
  - {"since": 1, "inputs": "T", "outputs": "T"}
  - {"since": 10, "inputs": "T", "outputs": "T"}
SimplifiedLayerNormalization:
  - {"since": 1, "inputs": "T V", "outputs": "V U"}
ThresholdedRelu:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft.nchwc::AveragePool:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft.nchwc::Conv:
  - {"since": 1, "inputs": "T T T T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft.nchwc::GlobalAveragePool:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft.nchwc::GlobalMaxPool:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft.nchwc::MaxPool:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft.nchwc::ReorderInput:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft.nchwc::ReorderOutput:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft.nchwc::Upsample:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft::Attention:
  - {"since": 1, "inputs": "T T T M T T M", "outputs": "T T"}
com.microsoft::AttnLSTM:
  - {"since": 1, "inputs": "T T T T T1 T T T T T T T T1 T", "outputs": "T T T"}
com.microsoft::BeamSearch:
  - {"since": 1, "inputs": "F I I I I T T M M I I I", "outputs": "I T T", "fixed": {"I": "int32"}}
com.microsoft::BiasAdd:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
com.microsoft::BiasDropout:
  - {"since": 1, "inputs": "T T T T1 T2", "outputs": "T T2", "fixed": {"T2": "bool"}}
com.microsoft::BiasGelu:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::BiasSoftmax:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::BiasSplitGelu:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::BifurcationDetector:
  - {"since": 1, "inputs": "T T T T", "outputs": "T T", "fixed": {"T": "int64"}}
com.microsoft::BitmaskBiasDropout:
  - {"since": 1, "inputs": "T T T T1 T2", "outputs": "T T3", "fixed": {"T3": "uint32"}}
com.microsoft::BitmaskDropout:
  - {"since": 1, "inputs": "T T1 T2", "outputs": "T T3", "fixed": {"T3": "uint32"}}
com.microsoft::CDist:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::CausalConvWithState:
  - {"since": 1, "inputs": "T T T T", "outputs": "T T"}
com.microsoft::ComplexMul:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::ComplexMulConj:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::ConvTransposeWithDynamicPads:
  - {"since": 1, "inputs": "T T tensor(int64) T", "outputs": "T"}
com.microsoft::CropAndResize:
  - {"since": 1, "inputs": "T1 T1 T2 T2", "outputs": "T1"}
com.microsoft::DecoderAttention:
  - {"since": 1, "inputs": "T T T T T B T T B B B B", "outputs": "T T T"}
com.microsoft::DecoderMaskedMultiHeadAttention:
  - {"since": 1, "inputs": "T T T M T T T M M M T", "outputs": "T T T QK"}
com.microsoft::DecoderMaskedSelfAttention:
  - {"since": 1, "inputs": "T T T M T T M M M", "outputs": "T T"}
com.microsoft::DequantizeBFP:
  - {"since": 1, "inputs": "T1 T2 T2", "outputs": "T3"}
com.microsoft::DequantizeLinear:
  - {"since": 1, "inputs": "T1 T2 T1", "outputs": "T2"}
com.microsoft::DequantizeWithOrder:
  - {"since": 1, "inputs": "Q S", "outputs": "F"}
com.microsoft::DynamicQuantizeLSTM:
  - {"since": 1, "inputs": "T T2 T2 T T1 T T T T T2 T T2", "outputs": "T T T", "fixed": {"T": "float"}}
com.microsoft::DynamicQuantizeMatMul:
  - {"since": 1, "inputs": "T1 T2 T1 T2 T1", "outputs": "T1", "fixed": {"T1": "float"}}
com.microsoft::DynamicTimeWarping:
  - {"since": 1, "inputs": "F", "outputs": "I", "fixed": {"I": "int32"}}
com.microsoft::EPContext:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::EmbedLayerNormalization:
  - {"since": 1, "inputs": "T1 T1 T T T T T T1 T1", "outputs": "T T1 T", "fixed": {"T1": "int32"}}
com.microsoft::EngramGate:
  - {"since": 1, "inputs": "T T T T T", "outputs": "T"}
com.microsoft::ExpandDims:
  - {"since": 1, "inputs": "T tensor(int32)", "outputs": "T"}
com.microsoft::FastGelu:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::FusedConv:
  - {"since": 1, "inputs": "T T T T", "outputs": "T"}
com.microsoft::FusedGemm:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
com.microsoft::FusedMatMul:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::FusedMatMulActivation:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::GatedAdd:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
com.microsoft::GatedDeltaNet:
  - {"since": 1, "inputs": "T T T TI TS TS TS TS TS TI TI", "outputs": "T TS TS", "fixed": {"TS": "float"}}
com.microsoft::GatedRMSNorm:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
com.microsoft::GatedRelativePositionBias:
  - {"since": 1, "inputs": "T T T T T T M", "outputs": "T"}
com.microsoft::GatherBlockQuantized:
  - {"since": 1, "inputs": "T1 Tind T2 T1", "outputs": "T2"}
com.microsoft::GatherND:
  - {"since": 1, "inputs": "T Tind", "outputs": "T"}
com.microsoft::Gelu:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::GemmFastGelu:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
com.microsoft::GemmFloat8:
  - {"since": 1, "inputs": "TA TB TC TS TS TS", "outputs": "TR"}
com.microsoft::GemmaRotaryEmbedding:
  - {"since": 1, "inputs": "U T T T T", "outputs": "T T", "fixed": {"T": "float16"}}
com.microsoft::GreedySearch:
  - {"since": 1, "inputs": "I I I T I I I", "outputs": "I", "fixed": {"I": "int32"}}
com.microsoft::GridSample:
  - {"since": 1, "inputs": "T1 T1", "outputs": "T2"}
com.microsoft::GroupNorm:
  - {"since": 1, "inputs": "T M M", "outputs": "T"}
com.microsoft::GroupQueryAttention:
  - {"since": 1, "inputs": "T T T T T M M T T tensor(int64) T T", "outputs": "T T T T"}
com.microsoft::Inverse:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::Irfft:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::IsAllFinite:
  - {"since": 1, "inputs": "V", "outputs": "T", "fixed": {"T": "bool"}}
com.microsoft::LinearAttention:
  - {"since": 1, "inputs": "T T T S T T", "outputs": "T S"}
com.microsoft::LinearAttentionGate:
  - {"since": 1, "inputs": "T TF TF T", "outputs": "T T"}
com.microsoft::LongformerAttention:
  - {"since": 1, "inputs": "T T T T T T G", "outputs": "T"}
com.microsoft::MRotaryEmbedding:
  - {"since": 1, "inputs": "T M T T", "outputs": "T"}
com.microsoft::MatMulBlockQuantizedFp4Weight:
  - {"since": 1, "inputs": "T T1 T2 T3 T3 T", "outputs": "T"}
com.microsoft::MatMulBlockQuantizedFp8Weight:
  - {"since": 1, "inputs": "T T1 T2 T2 T", "outputs": "T"}
com.microsoft::MatMulBnb4:
  - {"since": 1, "inputs": "T1 T2 T1", "outputs": "T1"}
com.microsoft::MatMulFpQ4:
  - {"since": 1, "inputs": "T1 T2 T3", "outputs": "T1", "fixed": {"T1": "float"}}
com.microsoft::MatMulInteger16:
  - {"since": 1, "inputs": "T1 T2", "outputs": "T3"}
com.microsoft::MatMulIntegerToFloat:
  - {"since": 1, "inputs": "T1 T2 T3 T3 T1 T2 T3", "outputs": "T3"}
com.microsoft::MatMulNBits:
  - {"since": 1, "inputs": "T1 T2 T1 T3 T4 T1", "outputs": "T1"}
com.microsoft::MatMulNBitsMlp:
  - {"since": 1, "inputs": "T1 T1 T1 T2 T1 T1 T2 T1 T1", "outputs": "T1 T1"}
com.microsoft::MatMulNBitsQkv:
  - {"since": 1, "inputs": "T1 T1 T1 T2 T1 T1 T2 T1 T1 T2 T1 T1", "outputs": "T1 T1 T1 T1"}
com.microsoft::MaxpoolWithMask:
  - {"since": 1, "inputs": "T tensor(int32)", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft::MoE:
  - {"since": 1, "inputs": "T T T T T T T T", "outputs": "T"}
com.microsoft::MulInteger:
  - {"since": 1, "inputs": "T T T T", "outputs": "T1", "fixed": {"T1": "int32"}}
com.microsoft::MultiHeadAttention:
  - {"since": 1, "inputs": "T T T T M T T T M M", "outputs": "T T T QK"}
com.microsoft::MurmurHash3:
  - {"since": 1, "inputs": "T1", "outputs": "T2"}
com.microsoft::NGramHashMapping:
  - {"since": 1, "inputs": "M M M M", "outputs": "M M"}
com.microsoft::NGramRepeatBlock:
  - {"since": 1, "inputs": "Tid T", "outputs": "T", "fixed": {"T": "float"}}
com.microsoft::NhwcConv:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
com.microsoft::NhwcFusedConv:
  - {"since": 1, "inputs": "T T T T", "outputs": "T", "fixed": {"T": "float16"}}
com.microsoft::NhwcMaxPool:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::PackedAttention:
  - {"since": 1, "inputs": "T T T M M T", "outputs": "T"}
com.microsoft::PackedMultiHeadAttention:
  - {"since": 1, "inputs": "T T T T M M T", "outputs": "T"}
com.microsoft::Pad:
  - {"since": 1, "inputs": "T tensor(int64) T", "outputs": "T"}
com.microsoft::PagedAttention:
  - {"since": 1, "inputs": "T T T T T S S S T T", "outputs": "T T T"}
com.microsoft::QAttention:
  - {"since": 1, "inputs": "T1 T2 T3 T3 T3 T4 T1 T2 T3", "outputs": "T3 T3"}
com.microsoft::QEmbedLayerNormalization:
  - {"since": 1, "inputs": "T1 T1 T2 T2 T2 T2 T2 T1 T T T T T T2 T2 T2 T2 T2", "outputs": "T T1", "fixed": {"T": "float", "T1": "int32"}}
com.microsoft::QGemm:
  - {"since": 1, "inputs": "TA T TA TB T TB TC T TYZ", "outputs": "TY"}
com.microsoft::QLinearAdd:
  - {"since": 1, "inputs": "T tensor(float) T T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearAveragePool:
  - {"since": 1, "inputs": "T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearConcat:
  - {"since": 1, "inputs": "TF T8 TV", "outputs": "T8"}
com.microsoft::QLinearConv:
  - {"since": 1, "inputs": "T1 tensor(float) T1 T2 tensor(float) T2 tensor(float) T3 T4", "outputs": "T3"}
com.microsoft::QLinearGlobalAveragePool:
  - {"since": 1, "inputs": "T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearLeakyRelu:
  - {"since": 1, "inputs": "T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearMul:
  - {"since": 1, "inputs": "T tensor(float) T T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearReduceMean:
  - {"since": 1, "inputs": "T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearSigmoid:
  - {"since": 1, "inputs": "T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearSoftmax:
  - {"since": 1, "inputs": "T tensor(float) T tensor(float) T", "outputs": "T"}
com.microsoft::QLinearWhere:
  - {"since": 1, "inputs": "B T TF T T TF T TF T", "outputs": "T"}
com.microsoft::QMoE:
  - {"since": 1, "inputs": "T T T1 T2 T T1 T2 T T1 T2 T T1 T1 T1", "outputs": "T"}
com.microsoft::QOrderedAttention:
  - {"since": 1, "inputs": "Q S S S S Q Q Q S S S S S S S S S G Q S", "outputs": "Q", "fixed": {"Q": "int8"}}
com.microsoft::QOrderedGelu:
  - {"since": 1, "inputs": "Q S S", "outputs": "Q", "fixed": {"Q": "int8"}}
com.microsoft::QOrderedLayerNormalization:
  - {"since": 1, "inputs": "Q S F F S", "outputs": "Q", "fixed": {"Q": "int8"}}
com.microsoft::QOrderedLongformerAttention:
  - {"since": 1, "inputs": "Q S Q S S S S F Q S S S G S", "outputs": "Q", "fixed": {"Q": "int8"}}
com.microsoft::QOrderedMatMul:
  - {"since": 1, "inputs": "Q S Q S S S Q S", "outputs": "Q", "fixed": {"Q": "int8"}}
com.microsoft::QuantizeBFP:
  - {"since": 1, "inputs": "T1", "outputs": "T2 T3 T3", "fixed": {"T2": "uint8", "T3": "int64"}}
com.microsoft::QuantizeLinear:
  - {"since": 1, "inputs": "T1 T1 T2", "outputs": "T2"}
com.microsoft::QuantizeWithOrder:
  - {"since": 1, "inputs": "F S", "outputs": "Q", "fixed": {"Q": "int8"}}
com.microsoft::QuickGelu:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::Range:
  - {"since": 1, "inputs": "T T T", "outputs": "T"}
com.microsoft::ReduceSumInteger:
  - {"since": 1, "inputs": "T1", "outputs": "T2"}
com.microsoft::RelativePositionBias:
  - {"since": 1, "inputs": "T U U", "outputs": "T"}
com.microsoft::RemovePadding:
  - {"since": 1, "inputs": "T M", "outputs": "T M M M", "fixed": {"M": "int32"}}
com.microsoft::RestorePadding:
  - {"since": 1, "inputs": "T M", "outputs": "T"}
com.microsoft::Rfft:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::RotaryEmbedding:
  - {"since": 1, "inputs": "T M T T", "outputs": "T"}
com.microsoft::SampleOp:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::Sampling:
  - {"since": 1, "inputs": "I I I T I I I I I", "outputs": "I T", "fixed": {"I": "int32", "T": "float"}}
com.microsoft::SkipGroupNorm:
  - {"since": 1, "inputs": "T M M T T", "outputs": "T T"}
com.microsoft::SkipLayerNormalization:
  - {"since": 1, "inputs": "T T T T T", "outputs": "T U U T", "fixed": {"U": "float"}}
com.microsoft::SkipSimplifiedLayerNormalization:
  - {"since": 1, "inputs": "T T T T", "outputs": "T U U T", "fixed": {"U": "float"}}
com.microsoft::Snpe:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::SparseAttention:
  - {"since": 1, "inputs": "T T T T T M M M M T T", "outputs": "T T T"}
com.microsoft::SparseToDenseMatMul:
  - {"since": 1, "inputs": "T T1", "outputs": "T1"}
com.microsoft::Tokenizer:
  - {"since": 1, "inputs": "T", "outputs": "T", "fixed": {"T": "string"}}
com.microsoft::TorchEmbedding:
  - {"since": 1, "inputs": "T tensor(int64) tensor(int64) tensor(bool)", "outputs": "T"}
com.microsoft::TransposeMatMul:
  - {"since": 1, "inputs": "T T", "outputs": "T"}
com.microsoft::Trilu:
  - {"since": 1, "inputs": "T tensor(int64)", "outputs": "T"}
com.microsoft::UnfoldTensor:
  - {"since": 1, "inputs": "T", "outputs": "T"}
com.microsoft::Unique:
  - {"since": 1, "inputs": "T", "outputs": "T tensor(int64) tensor(int64)", "fixed": {"tensor(int64)": "int64"}}
com.microsoft::VarlenCausalConvWithState:
  - {"since": 1, "inputs": "T T M T T M", "outputs": "T T T"}
com.microsoft::WhisperBeamSearch:
  - {"since": 1, "inputs": "F I I I I T T M M I I I I I T", "outputs": "I T T V T", "fixed": {"I": "int32", "V": "float"}}
com.microsoft::WordConvEmbedding:
  - {"since": 1, "inputs": "T T1 T1 T1", "outputs": "T1", "fixed": {"T1": "float"}}
