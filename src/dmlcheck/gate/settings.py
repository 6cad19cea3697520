"""Merges the configuration and the flags into what applies to each model."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from dmlcheck.errors import UnreadableModel, UsageError, unknown
from dmlcheck.gate.policy import IgnoreList, Policy
from dmlcheck.gate.sections import Sections
from dmlcheck.options import Options

# The settings that are tables, and what their keys name.
_NAMED = {"dims": "dimension", "shapes": "input", "values": "input"}
Names = dict[str, set[str]]  # A model's inputs and dimensions.


class SettingsLayer(NamedTuple):
    """The flags, or one table of the configuration. Its keys are the fields of `Options` and `Policy`."""

    settings: Mapping[str, Any]
    origin: str = ""  # The file and the table, as an error message starts with them. Empty for the flags.
    glob: str | None = None


class ModelSettings(NamedTuple):
    """How one model is checked, and what makes it fail the gate."""

    options: Options
    policy: Policy


def resolve(
    models: Sequence[str], layers: Sequence[SettingsLayer], sections: Sections
) -> dict[str, ModelSettings]:
    """Later layers win. A size or a value goes to the models that have its name."""
    names = cache(_names_in)
    globs_of = {model: (None, *sections.matching(model)) for model in models}
    models_of = defaultdict[str | None, list[str]](list)
    for model, globs in globs_of.items():
        for glob in globs:
            models_of[glob].append(model)

    settings_of = defaultdict[str | None, dict[int, Mapping[str, Any]]](dict)  # With the layers' positions.
    for position, layer in enumerate(layers):
        try:
            _check_rules(layer)
            _check_names(layer, models_of[layer.glob], sections, names)
        except UsageError as error:
            raise UsageError(f"{layer.origin}{error}") from None
        ignores = IgnoreList(layer.settings.get("ignore", ()))
        settings_of[layer.glob][position] = {**layer.settings, "ignore": [ignores]}

    resolved = {}
    for model, globs in globs_of.items():
        applying = ChainMap(*(settings_of[glob] for glob in globs))
        merged = _merge(applying[position] for position in sorted(applying))
        for key, kind in _NAMED.items():
            if merged.get(key):
                has = (names(model) or {}).get(kind, ())
                merged[key] = {name: value for name, value in merged[key].items() if name in has}
        policy = {field.name: merged.pop(field.name) for field in fields(Policy) if field.name in merged}
        resolved[model] = ModelSettings(Options(**merged), Policy(**policy))
    return resolved


def parse_size(text: str) -> int:
    if not re.fullmatch(r"\s*[0-9]{1,19}\s*", text):
        raise ValueError(f"'{text}' is not a size, such as 128")
    return int(text)


def parse_shape(text: str) -> tuple[int, ...]:
    """`1x3x224x224`, or as Netron and numpy print it. Nothing at all is a scalar."""
    sizes = text.strip().strip("[]()").strip().rstrip(",")
    try:
        return tuple(map(parse_size, re.split("[xX,\N{MULTIPLICATION SIGN}]", sizes))) if sizes else ()
    except ValueError:
        raise ValueError(f"'{text}' is not a shape, such as 1x3x224x224") from None


def _merge(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for settings in layers:
        for key, value in settings.items():
            if key in _NAMED:
                merged[key] = {**merged.get(key, {}), **value}
            elif key == "ignore":
                merged[key] = (*merged.get(key, ()), *value)
            else:
                merged[key] = value
    return merged


def _check_rules(layer: SettingsLayer) -> None:
    if ignores := layer.settings.get("ignore"):
        from dmlcheck.rules import catalogue

        if misspelt := {ignore.rule for ignore in ignores}.difference(catalogue()):
            raise unknown("rule", min(misspelt), catalogue())


def _check_names(
    layer: SettingsLayer, models: Sequence[str], sections: Sections, names: Callable[[str], Names | None]
) -> None:
    for key, kind in _NAMED.items():
        for name in layer.settings.get(key, ()) if models else ():
            seen: set[str] = set()
            # A commit hook checks only the models that changed, which makes no name in the file wrong.
            for model in chain(models, sections.project_models(layer.glob) if layer.origin else ()):
                found = names(model)
                seen.update(found[kind] if found else ())
                # A model that cannot be read may be the one that has the name, and has its own error.
                if name in seen or (found is None and model in models):
                    break
            else:
                raise unknown(kind, name, seen)


def _names_in(model: str) -> Names | None:
    from dmlcheck.model.load import input_names

    try:
        inputs, dimensions = input_names(model)
    except UnreadableModel:
        return None
    return {"input": set(inputs), "dimension": set(dimensions)}
