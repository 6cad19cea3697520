"""Reads `dmlcheck.toml`, or `[tool.dmlcheck]` in `pyproject.toml`.

A key is spelt as its flag is. The file describes the models; what depends on the machine is a flag only,
which also means that a repository cannot choose a program for dmlcheck to run.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from dmlcheck import files
from dmlcheck.analysis.releases import releases_named
from dmlcheck.errors import UsageError, unknown
from dmlcheck.gate.policy import FAIL_ON, Ignore
from dmlcheck.gate.sections import Sections
from dmlcheck.gate.settings import ModelSettings, SettingsLayer, parse_shape, parse_size, resolve
from dmlcheck.options import Options

_FLAGS_ONLY = "static provider require adapter device-id python runtime repro format output also".split()
_TOP_LEVEL_ONLY = ("baseline", "models")
_MISNAMED = (".dmlcheck.toml", "dmlcheck.toml.txt")  # Windows hides the suffix that Notepad adds.
_FILE_NAMES = (*_MISNAMED, "dmlcheck.toml", "pyproject.toml")


class Config(NamedTuple):
    """The configuration file that applies, if there is one."""

    sections: Sections
    file: Path | None = None
    layers: tuple[SettingsLayer, ...] = ()
    baseline: Path | None = None
    warnings: tuple[str, ...] = ()  # About settings that were written where they are not read.

    def settings_for(self, models: Sequence[str], flags: Mapping[str, Any]) -> dict[str, ModelSettings]:
        """The flags win over the file. One that was left out is None, and overrides nothing."""
        passed = SettingsLayer({name: value for name, value in flags.items() if value is not None})
        return resolve(models, [*self.layers, passed], self.sections)

    def unused_sections(self, models: Iterable[str]) -> list[str]:
        unmatched = self.sections.unmatched(models)
        warning = "this section matches no model, so its settings are not used"
        return [layer.origin + warning for layer in self.layers if layer.glob in unmatched]


def load(named: Path | None) -> Config:
    """The file that was named, else the nearest one in or above the current folder."""
    warnings: list[str] = []
    nearby = (folder / name for folder in (Path(), *Path.cwd().parents) for name in _FILE_NAMES)
    # Path.is_file would raise in a folder that is another user's.
    for file in [named] if named else filter(os.path.isfile, nearby):
        if not named and file.name in _MISNAMED:
            warnings.append(f"{file} is not read; rename it to dmlcheck.toml")
        elif (table := _our_table(file, warnings)) is not None:
            return _parse(file, table)._replace(warnings=tuple(warnings))
    if named:
        raise UsageError(warnings[0] if warnings else f"{named} has no [tool.dmlcheck] table")
    return Config(Sections(Path(), ()), warnings=tuple(warnings))


def _our_table(file: Path, warnings: list[str]) -> Any:
    text = files.read_text(file)
    shared = file.name.lower() == "pyproject.toml"
    from dmlcheck.gate import windows_toml

    try:
        with _blaming(f"{file}: not valid TOML: "):
            document = windows_toml.loads(text)
    except UsageError:
        if shared and "dmlcheck" not in text:
            return None  # Whatever is wrong with it is not our business.
        raise
    if shared:
        warnings += [
            f"{file}: [{wrong}] is not read; write [{right}]" for wrong, right in _misspelt(document)
        ]
    match document:
        case {"tool": {"dmlcheck": table}} if shared or len(document) == 1:
            return table
    return None if shared else document


def _misspelt(pyproject: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The tables that seem to be meant for dmlcheck, each with its right name."""
    from difflib import get_close_matches

    outer = {(name,): table for name, table in pyproject.items() if isinstance(table, dict)}
    inner = [(*path, key) for path, table in outer.items() for key in table if isinstance(table[key], dict)]
    for path in (*outer, *inner):
        if path in (("models",), ("tool", "models")) and ("tool", "dmlcheck") in inner:
            yield ".".join(path), "tool.dmlcheck.models"
        elif path != ("tool", "dmlcheck") and get_close_matches(path[-1].lower(), ["dmlcheck"], cutoff=0.76):
            yield ".".join(f'"{key}"' if "." in key else key for key in path), "tool.dmlcheck"


def _parse(file: Path, table: Any) -> Config:
    root = file.parent
    with _blaming(f"{file}: "):
        top = dict(_expect(table, dict, "a table"))
        if "\\ufffd" in ascii(top):
            raise ValueError("a setting has characters in an unknown encoding; save the file as UTF-8")
        with _blaming("baseline: "):
            baseline = root / _path(top.pop("baseline")) if "baseline" in top else None
        with _blaming("models: "):
            sections = _expect(top.pop("models", {}), dict, 'tables such as [models."*.onnx"]')
    layers = [_layer(top, f"{file}: ", root, None)]
    for glob, section in sections.items():
        origin = f'{file}: models."{glob}": '
        with _blaming(origin):
            pattern = _portable(glob)
        layers.append(_layer(section, origin, root, pattern))
    globs = [layer.glob for layer in layers if layer.glob is not None]
    return Config(Sections(root, globs), file, tuple(layers), baseline)


def _layer(table: Any, origin: str, root: Path, glob: str | None) -> SettingsLayer:
    settings: dict[str, Any] = {}
    with _blaming(origin):
        for key, value in _expect(table, dict, "a table").items():
            if key not in _KEYS:
                raise _unknown_key(key, in_section=glob is not None)
            name, convert = _KEYS[key]
            with _blaming(f"{key}: "):
                settings[name] = root / convert(value) if convert is _path else convert(value)
        # Options knows the ranges; asking it now lets the error name this file.
        Options(**{field.name: settings[field.name] for field in fields(Options) if field.name in settings})
    return SettingsLayer(settings, origin, glob)


def _unknown_key(key: str, *, in_section: bool) -> UsageError:
    if key in _FLAGS_ONLY:
        return UsageError(f"'{key}' cannot be set in a file; pass --{key}")
    if in_section and key in _TOP_LEVEL_ONLY:
        return UsageError(f"'{key}' belongs at the top, before any table")
    if in_section and f".{key}" in files.MODEL_SUFFIXES:
        return UsageError('a file name needs quotes, as in [models."model.onnx"]')
    return unknown("key", key, [*_KEYS, *(() if in_section else _TOP_LEVEL_ONLY)])


@contextmanager
def _blaming(prefix: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, RecursionError, UsageError) as error:
        raise UsageError(f"{prefix}{error}") from None


def _expect(value: Any, kind: Any, words: str) -> Any:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise ValueError(f"expected {words}, not {value!r}")
    return value


def _text(value: Any) -> Any:
    return _expect(value, str, "text in quotes")  # Unquoted, release 1.20 would be read as 1.2.


def _releases(value: Any) -> str:
    text = ",".join(map(_text, value if isinstance(value, list) else [value]))
    releases_named(text)  # Now an error can name this file.
    return text


def _path(value: Any) -> Path:
    return Path(_portable(_text(value)))


def _portable(path: str) -> str:
    """With forward slashes, and the home folder for `~`."""
    if "\0" in path:
        raise ValueError("a path cannot hold a null character")
    expanded = os.path.expanduser(path.replace("\\", "/"))  # noqa: PTH111 (Path raises on an unknown user)
    return expanded.replace("\\", "/")


def _number(value: Any) -> float:
    return float(_expect(value, int | float, "a number"))


def _size(value: Any) -> int:
    return parse_size(str(_expect(value, int | str, "a whole number")))


def _shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, list):
        return tuple(map(_size, value))
    return parse_shape(_expect(value, str, 'a shape such as [1, 3, 224, 224] or "1x3x224x224"'))


def _value(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_value, value))
    return value if isinstance(value, bool) else _expect(value, int | float | str, "a number, text or a list")


def _fail_on(value: Any) -> Any:
    if _text(value) not in FAIL_ON:
        raise unknown("level", value, FAIL_ON)
    return value


def _ignores(value: Any) -> list[Ignore]:
    entries = value if isinstance(value, list) else [value]
    return [one for entry in entries for one in Ignore.parse(_expect(entry, str, '"RULE" or "RULE:NODE"'))]


def _by_name(convert: Callable[[Any], object]) -> Callable[[Any], dict[str, object]]:
    def table(value: Any) -> dict[str, object]:
        return {name: convert(entry) for name, entry in _dotted(_expect(value, dict, "{ NAME = ... }"))}

    return table


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML nests `input.1 = ...`, and PyTorch gives inputs such names."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


# For each key: the field of `Options` or `Policy` that it sets, and how to read it.
_KEYS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "ort": ("ort", _releases),
    "target": ("target", _text),
    "dim": ("dims", _by_name(_size)),
    "shape": ("shapes", _by_name(_shape)),
    "value": ("values", _by_name(_value)),
    "inputs": ("inputs", _path),
    "seed": ("seed", _size),
    "atol": ("atol", _number),
    "rtol": ("rtol", _number),
    "timeout": ("timeout", _number),
    "fail-on": ("fail_on", _fail_on),
    "ignore": ("ignore", _ignores),
    "max-cpu-nodes": ("max_cpu_nodes", _size),
}
