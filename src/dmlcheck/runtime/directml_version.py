"""Whether a DirectML.dll is new enough for the onnxruntime that loads it."""

from dmlcheck.analysis.releases import releases
from dmlcheck.runtime.binaries import Version, format_version

_OLDEST_THAT_STARTS = (1, 8)  # It has feature level 5_0.
_ASKS_FOR_LEVEL_5 = (1, 14)  # Earlier releases of onnxruntime ask for 2_0.
_WINDOWS_MAJOR = 10


def built_with(runtime: Version | None) -> Version | None:
    """The DirectML of that release. One newer than the table needs at least the last that is known."""
    known = [row.directml for row in releases() if runtime and row.directml and row.version <= runtime[:2]]
    return tuple(map(int, known[-1].split("."))) if known else None


def version_problem(directml: Version, runtime: Version | None) -> str | None:
    """What is known to be wrong with this pair."""
    if directml[0] >= _WINDOWS_MAJOR:
        return "this version number marks Windows' own copy"
    if runtime is None:
        return "too old for any onnxruntime since 1.12" if directml < _OLDEST_THAT_STARTS else None
    needed = built_with(runtime)
    if needed is None or (directml >= _OLDEST_THAT_STARTS and directml[:2] >= needed[:2]):
        return None
    refused = directml < _OLDEST_THAT_STARTS and runtime >= _ASKS_FOR_LEVEL_5
    effect = "It cannot start (887A0004)" if refused else "Nodes can fail (80070057)"
    return f"too old: onnxruntime {format_version(runtime[:2])} needs {format_version(needed)}. {effect}"
