"""The item of a checkup that says whether a DirectML.dll is new enough."""

from dmlcheck.commands.doctor.checkup import Item
from dmlcheck.runtime.application import DIRECTML as DIRECTML
from dmlcheck.runtime.binaries import Version, format_version
from dmlcheck.runtime.directml_version import built_with, version_problem


def check_directml(version: Version | None, runtime: Version | None, where: str, remedy: str) -> Item:
    found, needed = f"{format_version(version)}, {where}", built_with(runtime)
    if version is None:
        return Item("unknown", DIRECTML, f"{found}; cannot tell whether it is new enough")
    if problem := version_problem(version, runtime):
        return Item("problem", DIRECTML, f"{found}; {problem}", remedy)
    if needed is None:
        return Item("unknown", DIRECTML, f"{found}; the version that this onnxruntime needs is not known")
    if version < needed:  # The table has one patch of each release, and an earlier one may differ.
        return Item("note", DIRECTML, f"{found}; {format_version(needed)} is newer, with the same operators")
    return Item("ok", DIRECTML, found)
