"""What is known to go wrong on DirectML: one small module for each family of operators."""

import importlib
from functools import cache

from dmlcheck.rules.rule import Rule

FAMILIES = {
    "loading": "Loading and placement",
    "ranks": "Ranks",
    "sizes": "Sizes",
    "output_shapes": "Output shapes",
    "omitted_inputs": "Omitted inputs",
    "convolution": "Convolution",
    "pooling": "Pooling",
    "products": "Matrix products",
    "reshaping": "Reshaping",
    "indexing": "Indexing",
    "resampling": "Resampling",
    "sampling": "Sampling at coordinates",
    "quantization": "Quantization",
    "elementwise": "Element-wise operators",
    "signals": "Signals and recurrence",
    "transformers": "Fused transformer operators",
    "attention_masks": "Attention masks",
    "attention_past": "Attention with a past",
    "fusions": "Nodes that are fused",
    "qdq_groups": "Quantized groups",
    "numbers": "NaN and infinity",
    "overflow": "Overflow inside an operator",
    "platforms": "Targets and advice",
    "observed": "Seen in a run",
}


def family(name: str) -> list[Rule]:
    module = importlib.import_module(f"{__name__}.{name}")
    return [rule for rule in vars(module).values() if isinstance(rule, Rule)]


@cache
def catalogue() -> dict[str, Rule]:
    return {rule.slug: rule for name in FAMILIES for rule in family(name)}
