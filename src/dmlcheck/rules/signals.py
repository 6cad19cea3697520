"""Fourier transforms and recurrent layers."""

from dmlcheck.rules.context import NodeContext
from dmlcheck.rules.rule import PROVIDER, PULLS, Example, kernel_source, node_rule

_RECURRENT = kernel_source("RecurrentNeuralNetwork")
_RNN = "(float[3,1,2] x, float[1,2,2] w, float[1,2,2] r) => (y) {{ y = RNN<hidden_size=2, {}>(x, w, r) }}"
_ACTIVATIONS = (
    "Elu HardSigmoid LeakyRelu Relu ScaledTanh Sigmoid Softplus Softsign Tanh ThresholdedRelu".split()
)


@node_rule(
    "DFT",
    slug="dft-inverse-onesided",
    message="DirectML rejects a DFT that is both inverse and onesided",
    why="The execution provider accepts the node, and then rejects this pair of attributes. The CPU supports "
    "the pair only in releases after 1.24.",
    advice="rebuild the full spectrum from its conjugate, and use onesided=0",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{PULLS}/27028",
    example=Example(
        17, "(float[1,5,2] x) => (y) { y = DFT<inverse=1, onesided=1>(x) }", {"sided=1": "sided=0"}
    ),
)
def dft_inverse_onesided(ctx: NodeContext) -> bool:
    return bool(ctx.attribute("inverse") and ctx.attribute("onesided"))


@node_rule(
    "DFT",
    slug="dft-float64",
    message="DirectML may fail on a float64 DFT",
    why="The kernel is registered for float64, but has no shader for it. On an adapter with float64, the "
    "node fails. On other adapters, it falls back to the CPU.",
    advice="cast to float32",
    effect="throws",
    severity="warning",
    evidence="source",
    source=f"{PROVIDER}/Operators/DmlDFT.h",
    example=Example(17, "(double[1,8,1] x) => (y) { y = DFT(x) }", {"double": "float"}),
)
def dft_float64(ctx: NodeContext) -> bool:
    return ctx.input().type == "double"


@node_rule(
    "STFT",
    slug="stft-complex",
    message="DirectML rejects an STFT of a complex signal",
    why="The execution provider requires a last dimension of 1.",
    advice="transform the real and imaginary parts separately, and combine the results",
    effect="throws",
    severity="error",
    evidence="source",
    source=f"{PROVIDER}/Operators/DmlSTFT.h",
    releases="1.15+",
    example=Example(
        17,
        """(float[1,16,2] x) => (y) <int64 step={8}, int64 length={8}> {
        y = STFT<onesided=0>(x, step, "", length) }""",
        {"[1,16,2]": "[1,16,1]"},
    ),
)
def stft_complex(ctx: NodeContext) -> bool:
    return ctx.input().rank == 3 and ctx.input().size(2) == 2


@node_rule(
    "GRU",
    "LSTM",
    "RNN",
    slug="rnn-activation",
    message="DirectML rejects this activation of a recurrent layer",
    why="The execution provider does not support Affine. Up to onnxruntime 1.20, it also requires upper and "
    "lower case exactly as in ONNX. The CPU ignores case.",
    advice="spell the name as ONNX does; for Affine, choose another activation or unroll the layer",
    effect="throws",
    severity="error",
    evidence="source",
    source=_RECURRENT,
    example=Example(
        14,
        _RNN.format('activations=["Affine"], activation_alpha=[0.5], activation_beta=[0.1]'),
        {"Affine": "Tanh"},
    ),
)
def rnn_activation(ctx: NodeContext) -> str | None:
    fold = str if ctx.analysis.release.version <= (1, 20) else str.lower
    known = set(map(fold, _ACTIVATIONS))
    return next(
        (f"activation {name}" for name in ctx.attribute("activations", ()) if fold(name) not in known), None
    )


@node_rule(
    "GRU",
    "RNN",
    slug="rnn-clip",
    message="DirectML ignores clip on GRU and RNN",
    why="The execution provider uses clip only for LSTM.",
    advice="check whether the threshold is ever reached; if so, unroll the layer with Clip nodes",
    effect="wrong-result",
    severity="warning",
    evidence="source",
    source=_RECURRENT,
    example=Example(14, _RNN.format("clip=0.1"), {", clip=0.1": ""}),
)
def rnn_clip(ctx: NodeContext) -> str | None:
    clip = ctx.attribute("clip")
    return f"clip={clip:g}" if clip is not None and clip < 1e38 else None
