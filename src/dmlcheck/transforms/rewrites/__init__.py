"""Rewrites of single nodes: one small module for each family of operators."""

import importlib
import pkgutil
from functools import cache

from dmlcheck.transforms.rewrites.rewrite import Rewrite


@cache
def catalogue() -> tuple[Rewrite, ...]:
    """Every rewrite that a module of this package declares."""
    modules = (importlib.import_module(f"{__name__}.{info.name}") for info in pkgutil.iter_modules(__path__))
    found = (item for module in modules for item in vars(module).values() if isinstance(item, Rewrite))
    return tuple(dict.fromkeys(found))
