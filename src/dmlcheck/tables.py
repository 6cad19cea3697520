"""Finds and reads the YAML tables under opsets/."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent
# A wheel carries the tables inside the package; a checkout has them at its root.
FOLDER = _PACKAGE / "opsets" if (_PACKAGE / "opsets").is_dir() else _PACKAGE.parent.parent / "opsets"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # The C loader is ten times as fast.


@cache
def table(name: str) -> Any:
    return yaml.load(_text(name), _LOADER)


def rows(name: str, op: str) -> list[Any]:
    """One operator's rows of a generated table. A model needs a tenth of them, so only those are parsed."""
    return list(yaml.load(_blocks(name).get(op, "[]"), _LOADER))


@cache
def _blocks(name: str) -> dict[str, str]:
    return dict(re.findall(r"^(\S+):\n((?: .*\n)+)", _text(name), re.MULTILINE))


def _text(name: str) -> str:
    return (FOLDER / f"{name}.yaml").read_text("utf-8")
