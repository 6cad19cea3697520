"""Find the ONNX node that breaks on DirectML, why, and what to do about it.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from typing import TYPE_CHECKING

from dmlcheck._version import __version__ as __version__
from dmlcheck.errors import DmlcheckError, FixRefused, ProviderUnavailable, UnreadableModel, UsageError
from dmlcheck.results import Finding

if TYPE_CHECKING:
    from dmlcheck.api.functions import check, compare, fix
    from dmlcheck.api.results import Fixed, Report
    from dmlcheck.commands.compare.result import Comparison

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

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports the API at its first use, so that the command starts without it."""
        if name not in __all__:
            raise AttributeError(f"module 'dmlcheck' has no attribute '{name}'")
        from dmlcheck.api import functions

        return getattr(functions, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
