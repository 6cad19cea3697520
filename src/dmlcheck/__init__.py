"""Find the ONNX node that breaks on DirectML, why, and what to do about it.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from dmlcheck.api import check
from dmlcheck.errors import DmlcheckError, ProviderUnavailable, UnreadableModel, UsageError
from dmlcheck.report.result import Finding, Report

__version__ = "0.1.0"
__all__ = [
    "DmlcheckError",
    "Finding",
    "ProviderUnavailable",
    "Report",
    "UnreadableModel",
    "UsageError",
    "check",
]
