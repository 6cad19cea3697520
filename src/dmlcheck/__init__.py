"""Find the ONNX node that breaks on DirectML, why, and what to do about it.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from dmlcheck._version import __version__ as __version__
from dmlcheck.api import check
from dmlcheck.errors import DmlcheckError, ProviderUnavailable, UnreadableModel, UsageError
from dmlcheck.results import Finding, Report

__all__ = [
    "DmlcheckError",
    "Finding",
    "ProviderUnavailable",
    "Report",
    "UnreadableModel",
    "UsageError",
    "check",
]
