"""Rewrites of Fourier transforms."""

from dmlcheck.transforms.builder import NodeBuilder
from dmlcheck.transforms.references import signals
from dmlcheck.transforms.rewrites.rewrite import rewrite

rewrite("stft-complex", "an STFT of the real part, and one of the imaginary part")(signals.complex_stft)
rewrite("dft-inverse-onesided", "an inverse DFT of a full spectrum")(signals.inverse_real_dft)


@rewrite("dft-without-axis", "a DFT with an explicit axis")
def dft_with_axis(g: NodeBuilder) -> str:
    return g.copy(g.input(0), g.input(1), g.constant(-2))
