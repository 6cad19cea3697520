"""Finds and reads the YAML tables under opsets/."""

import re
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A wheel carries the tables inside the package; a checkout has them at its root.
FOLDER = _PACKAGE / "opsets" if (_PACKAGE / "opsets").is_dir() else _PACKAGE.parent.parent / "opsets"


@cache
def table(name: str) -> Any:
    return _parse(_text(name))


def rows(name: str, op: str) -> list[Any]:
    """One operator's rows of a generated table. A model needs a tenth of them, so only those are parsed."""
    block = _blocks(name).get(op)
    return list(_parse(block)) if block else []


def _parse(text: str) -> Any:
    import yaml

    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # C is ten times as fast.


@cache
def _blocks(name: str) -> dict[str, str]:
    return dict(re.findall(r"^(\S+):\n((?: .*\n)+)", _text(name), re.MULTILINE))


def _text(name: str) -> str:
    return (FOLDER / f"{name}.yaml").read_text("utf-8")
