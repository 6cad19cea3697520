"""Turns the keywords of the API into `Options`. A value of the wrong type is a UsageError that names it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from dmlcheck.errors import UsageError, unknown
from dmlcheck.options import Data, Options

PathLike = str | os.PathLike[str]
Arrays = PathLike | Mapping[str, Any] | Sequence[Mapping[str, Any]]
T = TypeVar("T")


class RunKeywords(TypedDict, total=False):
    """The keywords of `check` that say where a model runs, and on which inputs."""

    provider: str
    device_id: int | None
    adapter: str | None
    python: PathLike | None
    runtime: PathLike | None
    dims: Mapping[str, int] | None
    shapes: Mapping[str, Sequence[int]] | None
    values: Mapping[str, object] | None
    inputs: Arrays | None
    seed: int
    atol: float | None
    rtol: float | None
    timeout: float


class FixKeywords(RunKeywords, total=False):
    """With the keywords that say what to predict for."""

    ort: str | Sequence[str] | None
    target: str


def options_from(keywords: Mapping[str, object], allowed: Iterable[str] | None = None) -> Options:
    """None stands for a keyword's default."""
    names = set(allowed or _READERS)
    for name in keywords.keys() - names:
        raise unknown("keyword", name, names)
    return Options(**{k: _READERS[k](k, value) for k, value in keywords.items() if value is not None})


def wrong_type(name: str, wanted: str, value: object) -> UsageError:
    return UsageError(f"{name} must be {wanted}, not {type(value).__name__}")


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(name, "True or False", value)
    return value


def path(name: str, value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise wrong_type(name, "a path", value)
    if not text or "\0" in text:
        raise UsageError(f"{name} is not a possible path: {text!r}")
    return text


def texts(name: str, value: object) -> list[str]:
    return [value] if isinstance(value, str) else _each(_text, name, value, "a string or a list of strings")


def arrays(name: str, value: object) -> Data:
    if isinstance(value, (str, os.PathLike)):
        return Path(path(name, value))
    sets = value if isinstance(value, (list, tuple)) else [value]
    for one in sets:
        if not isinstance(one, Mapping):
            raise wrong_type(name, "a dict of arrays by name, a list of such dicts, or a path", one)
    if not sets:
        raise UsageError(f"{name} is an empty list; pass at least one dict of arrays")
    return tuple(_named(_anything)(name, one) for one in sets)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    return value


def _integer(name: str, value: object) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise wrong_type(name, "an integer", value)
    return int(value)


def _number(name: str, value: object) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise wrong_type(name, "a number", value)
    return float(value)


def _anything(name: str, value: object) -> object:
    if value is None and name.startswith("values"):
        raise wrong_type(name, "a number or a list of numbers", value)
    return value


def _each(read: Callable[[str, object], T], name: str, value: object, wanted: str) -> list[T]:
    is_scalar = getattr(value, "ndim", None) == 0
    if not isinstance(value, Iterable) or isinstance(value, (str, bytes, Mapping)) or is_scalar:
        raise wrong_type(name, wanted, value)
    return [read(f"each item of {name}", item) for item in value]


def _named(read: Callable[[str, object], T]) -> Callable[[str, object], dict[str, T]]:
    def read_all(name: str, value: object) -> dict[str, T]:
        if not isinstance(value, Mapping):
            raise wrong_type(name, "a dict", value)
        return {_text(f"each key of {name}", k): read(f"{name}[{k!r}]", item) for k, item in value.items()}

    return read_all


_READERS: dict[str, Callable[[str, object], Any]] = {
    **dict.fromkeys(("provider", "adapter", "target"), _text),
    **dict.fromkeys(("device_id", "seed"), _integer),
    **dict.fromkeys(("atol", "rtol", "timeout"), _number),
    **dict.fromkeys(("python", "runtime"), path),
    "static": switch,
    "ort": lambda name, value: ",".join(texts(name, value)),
    "dims": _named(_integer),
    "shapes": _named(lambda name, value: _each(_integer, name, value, "a list of sizes")),
    "values": _named(_anything),
    "inputs": arrays,
}
