"""Errors whose text is written for the user: one line that names the cause."""

import os
from collections.abc import Iterable


class DmlcheckError(Exception):
    """Base class of the errors that dmlcheck raises on purpose."""


class UsageError(DmlcheckError):
    """An option, or a file that an option names, is wrong."""


class UnreadableModel(DmlcheckError):
    """The file is not an ONNX model that a runtime could load."""


class ProviderUnavailable(DmlcheckError):
    """A provider that was asked for by name cannot be used."""


class FixRefused(DmlcheckError):
    """`fix` gives no model, because the result could not be verified or is not what was asked for."""


def describe_bug(error: Exception) -> str:
    """One line for an exception that nobody expected."""
    if os.environ.get("DMLCHECK_DEBUG"):
        raise error
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"a bug in dmlcheck ({type(error).__name__}: {error}); set DMLCHECK_DEBUG=1 to see the traceback"


def unknown(kind: str, name: str, names: Iterable[str], *, otherwise: str = "") -> UsageError:
    """The error for a misspelt name: suggests the nearest one, or else says `otherwise` or lists all."""
    import difflib

    choices = sorted(set(names))
    folded = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(name.lower(), folded, n=1):
        hint = f"did you mean '{folded[nearest[0]]}'?"
    elif otherwise:
        hint = otherwise
    elif choices:
        hint = "choose from " + ", ".join(choices[:12]) + (", ..." if len(choices) > 12 else "")
    else:
        hint = f"there is no {kind} to choose from"
    return UsageError(f"unknown {kind} '{name}'; {hint}")
