"""Reads likely sizes from the files that Hugging Face saves with a model."""

import json
from pathlib import Path
from typing import Any

_FILES = ("config.json", "preprocessor_config.json")
_IMAGE_KEYS = ("image_size", "size", "crop_size")  # Each overrides those before it.
_LARGEST = 4096


def size_hints(model: Path) -> dict[str, int]:
    """Each setting that could be a size, by its name, and the image's "height" and "width"."""
    folder = model.absolute().parent
    folders = [folder.parent, folder] if folder.name == "onnx" else [folder]  # As on the hub.
    hints: dict[str, Any] = {}
    for settings in (_settings(folder / name) for name in _FILES for folder in folders):
        hints |= settings
        for size in filter(None, map(settings.get, _IMAGE_KEYS)):
            sides = size if isinstance(size, dict) else {"shortest_edge": size}
            hints |= {side: sides.get(side, sides.get("shortest_edge")) for side in ("height", "width")}
    return {name: size for name, size in hints.items() if type(size) is int and 0 < size <= _LARGEST}


def _settings(path: Path) -> dict[str, Any]:
    """Empty for a file that is absent or broken: it may belong to some other program."""
    try:
        settings = json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}
