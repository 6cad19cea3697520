"""Reads `dmlcheck.toml`, or `[tool.dmlcheck]` in `pyproject.toml`.

A key is spelt as its flag is. The file describes the models; what depends on the machine is a flag only,
which also means that a repository cannot choose a program for dmlcheck to run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from dmlcheck import files
from dmlcheck.errors import UsageError, unknown
from dmlcheck.gate.policy import FAIL_ON, Ignore
from dmlcheck.gate.settings import Layer, parse_shape, parse_size
from dmlcheck.options import Options

_FLAGS_ONLY = ("static", "provider", "require", "device-id", "python", "repro", "format", "output", "also")
_TOP_LEVEL_ONLY = ("baseline", "models")


class Config(NamedTuple):
    file: Path | None = None
    layers: tuple[Layer, ...] = ()
    baseline: Path | None = None


def load(named: Path | None) -> Config:
    """The file that was named, else the nearest one in or above the current folder."""
    if named:
        table = _our_table(named)
        if table is None:
            raise UsageError(f"{named} has no [tool.dmlcheck] table")
        return _parse(named, table)
    for folder in (Path(), *Path.cwd().parents):
        for file in (folder / "dmlcheck.toml", folder / "pyproject.toml"):
            if file.is_file() and (table := _our_table(file)) is not None:
                return _parse(file, table)
    return Config()


def _our_table(file: Path) -> Any:
    text = files.read_text(file)
    shared = file.name == "pyproject.toml"
    if shared and "dmlcheck" not in text:
        return None  # Whatever else is wrong with it is not our business.
    from dmlcheck.gate import windows_toml

    with _blaming(f"{file}: not valid TOML: "):
        document = windows_toml.loads(text)
    match document:
        case {"tool": {"dmlcheck": table}} if shared or len(document) == 1:
            return table
    return None if shared else document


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
        layers.append(_layer(section, f'{file}: models."{glob}": ', root, glob.replace("\\", "/")))
    return Config(file, tuple(layers), baseline)


def _layer(table: Any, origin: str, root: Path, glob: str | None) -> Layer:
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
    return Layer(settings, origin, root, glob)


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


def _path(value: Any) -> Path:
    return Path(_text(value).replace("\\", "/"))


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
    "ort": ("ort", _text),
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
