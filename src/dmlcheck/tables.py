"""Finds and reads the YAML tables under opsets/."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parent
# A wheel carries the tables inside the package; a checkout has them at its root.
FOLDER = _PACKAGE / "opsets" if (_PACKAGE / "opsets").is_dir() else _PACKAGE.parent.parent / "opsets"


@cache
def table(name: str) -> Any:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # The C loader is ten times as fast.
    return yaml.load((FOLDER / f"{name}.yaml").read_bytes(), loader)
