"""Chooses the adapter that --adapter or --device-id names. A software adapter is never chosen silently."""

from __future__ import annotations

from typing import Any, Dict

from . import windows
from .protocol import WorkerError

Adapter = Dict[str, Any]
_USE_WARP = "pass --adapter warp to run DirectML on WARP, the software adapter of Windows"


def choose(wanted: int | str | None, of_plugin: list[Adapter] | None = None) -> Adapter:
    """`wanted` is an index, a value of --adapter, or None for the fastest GPU. "all" starts with that too.

    The adapters are those of Windows, unless a plugin provider lists its own.
    The result has the other GPUs as `not_tried`.
    """
    if of_plugin is None:
        listed = windows.adapters(with_npus=isinstance(wanted, str) and wanted not in ("all", "warp"))
    else:
        listed = [{"kind": "gpu", "luid": index, **adapter} for index, adapter in enumerate(of_plugin)]
    gpus = _without_repeats([adapter for adapter in listed if adapter["kind"] == "gpu"])
    if wanted == "warp" and of_plugin is None:
        driver = next((adapter["driver"] for adapter in listed if adapter["kind"] == "warp"), None)
        chosen = {"name": "WARP", "kind": "warp", "device_id": None, "driver": driver, "luid": None}
    elif isinstance(wanted, str) and wanted != "all":
        chosen = _by_name(wanted, gpus + [adapter for adapter in listed if adapter["kind"] == "npu"])
    elif not listed and of_plugin is None:  # Windows did not answer. The provider may still work.
        return {"kind": "gpu", "device_id": wanted if isinstance(wanted, int) else 0, "not_tried": []}
    elif isinstance(wanted, int):
        chosen = _by_index(wanted, listed)
    elif gpus:
        chosen = gpus[0]
    else:
        raise WorkerError("this machine has no GPU" + (f"; {_USE_WARP}" if listed else ""), "no-gpu")
    return {**chosen, "not_tried": [gpu for gpu in gpus if gpu["luid"] != chosen["luid"]]}


def _without_repeats(adapters: list[Adapter]) -> list[Adapter]:
    first: dict[object, Adapter] = {}
    for adapter in adapters:
        first.setdefault(adapter["luid"], adapter)
    return list(first.values())


def _by_index(index: int, listed: list[Adapter]) -> Adapter:
    known = {adapter["device_id"]: adapter for adapter in listed}
    if index not in known:
        choices = ", ".join(f"{number} is {known[number]['name']}" for number in sorted(known))
        raise WorkerError(f"there is no adapter {index}; {choices or 'there are none'}", "no-gpu")
    if known[index]["kind"] == "warp":
        raise WorkerError(f"adapter {index} is a software adapter; {_USE_WARP}", "no-gpu")
    return known[index]


def _by_name(name: str, hardware: list[Adapter]) -> Adapter:
    """A whole name wins over a longer one that contains it."""
    words = _plain(name)
    if words == "npu":
        matches = [adapter for adapter in hardware if adapter["kind"] == "npu"]
        if not matches:
            raise WorkerError("this machine has no NPU that the provider can use", "no-gpu")
    else:
        matches = [adapter for adapter in hardware if words in _plain(adapter["name"])]
        matches = [adapter for adapter in matches if words == _plain(adapter["name"])] or matches
    if len(matches) == 1:
        return matches[0]
    if matches:
        problem = f"matches several adapters: {_list(matches)}; pass more of the name, or --device-id"
    else:
        problem = f"matches no adapter; this machine has {_list(hardware) or 'no GPU and no NPU'}"
    raise WorkerError(f"--adapter '{name}' {problem}", "no-adapter")


def _plain(name: str) -> str:
    """Drivers write "Intel(R) Arc(TM) A770", and people write "intel arc"."""
    return " ".join(name.casefold().replace("(r)", " ").replace("(tm)", " ").split())


def _list(adapters: list[Adapter]) -> str:
    return ", ".join(map(_label, adapters))


def _label(adapter: Adapter) -> str:
    where = "an NPU" if adapter["kind"] == "npu" else f"--device-id {adapter['device_id']}"
    return f"{adapter['name']} ({where})"
