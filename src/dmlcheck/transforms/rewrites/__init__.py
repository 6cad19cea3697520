"""Rewrites of single nodes: one small module for each family of operators."""

import importlib
from functools import cache

from dmlcheck.transforms.rewrites.rewrite import Rewrite

_FAMILIES = (
    "convolution",
    "products",
    "einsum",
    "reshaping",
    "indexing",
    "resampling",
    "elementwise",
    "transformers",
)


@cache
def catalogue() -> tuple[Rewrite, ...]:
    modules = (importlib.import_module(f"{__name__}.{name}") for name in _FAMILIES)
    found = (item for module in modules for item in vars(module).values() if isinstance(item, Rewrite))
    return tuple(dict.fromkeys(found))
