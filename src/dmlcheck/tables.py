"""Finds and reads the tables under opsets/.

They are YAML, for the sake of comments, and each row is one line of JSON. So a check does not import PyYAML,
which with its parsing would take a tenth of the time of --static.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A wheel carries the tables inside the package; a checkout has them at its root.
FOLDER = _PACKAGE / "opsets" if (_PACKAGE / "opsets").is_dir() else _PACKAGE.parent.parent / "opsets"


@cache
def table(name: str) -> dict[Any, Any]:
    """By key: its row, or the list of its rows."""
    return {
        int(key) if key.isdigit() else key: rows(name, key) if text[0] == "\n" else _row(name, key, text)
        for key, text in _entries(name).items()
    }


def rows(name: str, op: str) -> list[Any]:
    """One operator's rows. A model needs a tenth of a table, so only those are parsed."""
    return [_row(name, op, line.removeprefix("  - ")) for line in _entries(name).get(op, "").splitlines()[1:]]


def _row(name: str, key: str, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise ValueError(
            f"opsets/{name}.yaml: a row of {key} is not one line of JSON: {text.strip()}"
        ) from None


@cache
def _entries(name: str) -> dict[str, str]:
    """What follows each key, up to the next key or comment."""
    text = (FOLDER / f"{name}.yaml").read_text("utf-8")
    return dict(re.findall(r'^"?([\w.:]+)"?:(\s.*(?:\n .*)*)', text, re.MULTILINE))
