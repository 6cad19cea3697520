"""Whether a DirectML.dll is new enough for the onnxruntime beside it."""

from dmlcheck.analysis.releases import releases
from dmlcheck.commands.doctor.binaries import Version, spell
from dmlcheck.commands.doctor.checkup import Check

DIRECTML = "DirectML.dll"
OLDEST_THAT_STARTS = (1, 8)  # The provider asks for feature level 5_0.
WINDOWS_MAJOR = 10


def built_with(runtime: Version | None) -> Version | None:
    """The DirectML of that release. One newer than the table needs at least the last that is known."""
    known = [row.directml for row in releases() if runtime and row.directml and row.version <= runtime[:2]]
    return tuple(map(int, known[-1].split("."))) if known else None


def judge_directml(version: Version | None, runtime: Version | None, where: str, remedy: str) -> Check:
    found, needed = f"{spell(version)}, {where}", built_with(runtime)
    if version is None:
        return Check("unknown", DIRECTML, f"{found}; cannot tell whether it is new enough")
    if version[0] >= WINDOWS_MAJOR:
        return Check(
            "problem", DIRECTML, f"{found}; numbered like Windows, so it is Windows' own copy", remedy
        )
    if runtime is None or needed is None:
        if runtime is None and version < OLDEST_THAT_STARTS:
            return Check("problem", DIRECTML, f"{found}; too old for any onnxruntime since 1.12", remedy)
        return Check("unknown", DIRECTML, f"{found}; the version that this onnxruntime needs is not known")
    wanted = f"onnxruntime {spell(runtime[:2])} needs {spell(needed)}"
    if version < OLDEST_THAT_STARTS:
        return Check("problem", DIRECTML, f"{found}; too old: {wanted}. It will not start (887A0004)", remedy)
    if version[:2] < needed[:2]:
        return Check(
            "problem", DIRECTML, f"{found}; too old: {wanted}. Ordinary nodes can fail (80070057)", remedy
        )
    if version < needed:  # The table has one patch of each release, and an earlier one may differ.
        return Check("note", DIRECTML, f"{found}; a patch behind {spell(needed)}, with the same operators")
    return Check("ok", DIRECTML, found)
