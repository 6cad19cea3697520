"""Find the ONNX node that breaks on DirectML, why, and what to do about it.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from dmlcheck._version import __version__ as __version__
from dmlcheck.api.functions import check, compare, fix
from dmlcheck.api.results import Fixed, Report
from dmlcheck.commands.compare.result import Comparison
from dmlcheck.errors import DmlcheckError, FixRefused, ProviderUnavailable, UnreadableModel, UsageError
from dmlcheck.results import Finding

__all__ = [
    "Comparison",
    "DmlcheckError",
    "Finding",
    "FixRefused",
    "Fixed",
    "ProviderUnavailable",
    "Report",
    "UnreadableModel",
    "UsageError",
    "check",
    "compare",
    "fix",
]
