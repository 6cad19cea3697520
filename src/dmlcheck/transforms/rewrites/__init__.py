"""Rewrites of single nodes: one small module for each family of operators."""

import importlib
import pkgutil
from functools import cache

from dmlcheck.transforms.rewrites.rewrite import DECLARED, Rewrite


@cache
def catalogue() -> tuple[Rewrite, ...]:
    """Every rewrite that a module of this package declares."""
    for info in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{info.name}")
    return tuple(sorted(DECLARED, key=lambda found: found.build.__module__))
