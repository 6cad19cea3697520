"""Finds and reads the YAML tables under opsets/.

Importing PyYAML and parsing take a tenth of a static check, so a wheel also carries the results, as
Python carries bytecode. They are looked up by their text: a table that was edited is parsed afresh.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A wheel carries the tables inside the package; a checkout has them at its root.
FOLDER = _PACKAGE / "opsets" if (_PACKAGE / "opsets").is_dir() else _PACKAGE.parent.parent / "opsets"
PREPARSED = "tables.json"


@cache
def table(name: str) -> Any:
    return _parse(_text(name))


def rows(name: str, op: str) -> list[Any]:
    """One operator's rows of a generated table. A model needs a tenth of them, so only those are parsed."""
    block = _blocks(name).get(op)
    return list(_parse(block)) if block else []


def preparse() -> str:
    """The contents of PREPARSED: what a check may ask for, as JSON by its YAML."""
    blocks = [block for name in ("contrib", "cpu", "directml") for block in _blocks(name).values()]
    return json.dumps(
        {text: json.dumps(_parse(text)) for text in (*blocks, _text("limits"), _text("releases"))}
    )


def _parse(text: str) -> Any:
    if known := _preparsed().get(text):
        return json.loads(known)
    import yaml

    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # C is ten times as fast.


@cache
def _preparsed() -> dict[str, str]:
    file = _PACKAGE / PREPARSED
    return json.loads(file.read_bytes()) if file.exists() else {}


@cache
def _blocks(name: str) -> dict[str, str]:
    return dict(re.findall(r"^(\S+):\n((?: .*\n)+)", _text(name), re.MULTILINE))


def _text(name: str) -> str:
    return (FOLDER / f"{name}.yaml").read_text("utf-8")
