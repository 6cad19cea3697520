"""Whether a DirectML.dll is new enough for the onnxruntime beside it."""

from dmlcheck.analysis.releases import releases
from dmlcheck.commands.doctor.checkup import Item
from dmlcheck.runtime.application import DIRECTML as DIRECTML
from dmlcheck.runtime.binaries import Version, format_version

OLDEST_THAT_STARTS = (1, 8)  # It has feature level 5_0.
ASKS_FOR_LEVEL_5 = (1, 14)  # Earlier releases of onnxruntime ask for 2_0.
WINDOWS_MAJOR = 10


def built_with(runtime: Version | None) -> Version | None:
    """The DirectML of that release. One newer than the table needs at least the last that is known."""
    known = [row.directml for row in releases() if runtime and row.directml and row.version <= runtime[:2]]
    return tuple(map(int, known[-1].split("."))) if known else None


def check_directml(version: Version | None, runtime: Version | None, where: str, remedy: str) -> Item:
    found, needed = f"{format_version(version)}, {where}", built_with(runtime)
    if version is None:
        return Item("unknown", DIRECTML, f"{found}; cannot tell whether it is new enough")
    if version[0] >= WINDOWS_MAJOR:
        return Item("problem", DIRECTML, f"{found}; this version number marks Windows' own copy", remedy)
    if runtime is None or needed is None:
        if runtime is None and version < OLDEST_THAT_STARTS:
            return Item("problem", DIRECTML, f"{found}; too old for any onnxruntime since 1.12", remedy)
        return Item("unknown", DIRECTML, f"{found}; the version that this onnxruntime needs is not known")
    if version < OLDEST_THAT_STARTS or version[:2] < needed[:2]:
        wanted = f"onnxruntime {format_version(runtime[:2])} needs {format_version(needed)}"
        refused = version < OLDEST_THAT_STARTS and runtime >= ASKS_FOR_LEVEL_5
        effect = "It cannot start (887A0004)" if refused else "Nodes can fail (80070057)"
        return Item("problem", DIRECTML, f"{found}; too old: {wanted}. {effect}", remedy)
    if version < needed:  # The table has one patch of each release, and an earlier one may differ.
        return Item("note", DIRECTML, f"{found}; {format_version(needed)} is newer, with the same operators")
    return Item("ok", DIRECTML, found)
