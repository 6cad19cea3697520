"""Checks the DLLs that an application would load from its output folder."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from dmlcheck.commands.doctor.checkup import Checkup, Item
from dmlcheck.commands.doctor.versions import check_directml
from dmlcheck.errors import UsageError
from dmlcheck.runtime.application import DIRECTML, RUNTIME, Application, below
from dmlcheck.runtime.binaries import ANY_CPU, Binary, DamagedBinary, format_version, read_binary
from dmlcheck.runtime.directml_version import built_with

PACKAGES = {RUNTIME: "Microsoft.ML.OnnxRuntime.DirectML", DIRECTML: "Microsoft.AI.DirectML"}
BUILD_FOR_X64 = "In .NET, build for x64 or arm64 instead of Any CPU"


def check_application(path: Path) -> Checkup:
    """`path` is the folder, or the one executable in it that matters."""
    try:
        if path.is_dir() or (path.is_file() and path.suffix.lower() == ".exe"):
            return Checkup(tuple(Examination(Application(path)).items()))
        cause = "is not a folder" if path.exists() else "does not exist"
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    raise UsageError(f"{path} {cause}; --app takes the folder that holds the application's .exe")


class Examination:
    """Judges the runtime first, because its release decides which DirectML.dll is loaded."""

    def __init__(self, application: Application) -> None:
        self._app = application
        self._runtime: Binary | None = None

    def items(self) -> Iterator[Item]:
        application = self._app
        programs = ", ".join(f"{each.path.name} ({each.architecture})" for each in application.programs)
        if programs:
            yield Item("ok", "program", programs)
        else:
            yield Item("note", "program", "no .exe here, so the DLLs are compared only with each other")
        yield from self._check(RUNTIME, application.runtime(), self._check_runtime)
        yield from self._check(DIRECTML, application.directml(self._runtime), self._check_directml)

    def _check(
        self, name: str, loaded: Path | None, check: Callable[[Binary], Iterator[Item]]
    ) -> Iterator[Item]:
        copies = self._app.copies(name)
        path = loaded or next(iter(copies), None)
        if path is None:
            yield self._missing(name)
            return
        try:
            library = read_binary(path)
        except DamagedBinary as damage:
            yield Item("problem", name, f"{self._app.relative(path)} {damage}", self._remedy(name, path))
            return
        found = list(check(library))
        if loaded:
            yield from found
            yield from self._unused_copies(name, library, copies)
        else:
            yield self._left_behind(name, library)
            yield from (item for item in found if item.state == "problem")

    def _check_runtime(self, runtime: Binary) -> Iterator[Item]:
        self._runtime = runtime
        found = f"{format_version(runtime.version)}, {self._describe(runtime)}"
        problems = list(self._wrong_architecture(RUNTIME, runtime))
        if "OrtGetApiBase" in runtime.exports and not any(name.endswith("_DML") for name in runtime.exports):
            remedy = f"Take it from {PACKAGES[RUNTIME]}, and remove every other package that brings one."
            problems.append(Item("problem", RUNTIME, f"{found}; built without DirectML", remedy))
        yield from problems or [Item("ok" if runtime.version else "unknown", RUNTIME, found)]

    def _check_directml(self, directml: Binary) -> Iterator[Item]:
        problems = list(self._wrong_architecture(DIRECTML, directml))
        release = self._runtime.version if self._runtime else None
        remedy = self._remedy(DIRECTML, directml.path)
        age = check_directml(directml.version, release, self._describe(directml), remedy)
        yield from problems
        if age.state == "problem" or not problems:
            yield age

    def _wrong_architecture(self, name: str, library: Binary) -> Iterator[Item]:
        # A folder can hold installers and tools too, so one program that fits is enough.
        if self._runtime and self._fits(self._runtime) and name != RUNTIME:
            partners, fits = [self._runtime], library.architecture == self._runtime.architecture
        else:
            partners, fits = self._app.programs, self._fits(library)
        if not fits:
            partner = partners[0]
            wanted = "x64" if partner.architecture == ANY_CPU else partner.architecture
            text = f"wrong architecture: it is {library.architecture}, and {partner.path.name} is {wanted}"
            remedy = f"Use the {wanted} file from {PACKAGES[name]}, or build everything for one architecture."
            if wanted == "x86":
                remedy += ' In .NET, turn off "Prefer 32-bit".'
            yield Item("problem", name, text, remedy)

    def _fits(self, library: Binary) -> bool:
        return not self._app.programs or library.architecture in self._app.runs_as

    def _unused_copies(self, name: str, loaded: Binary, copies: list[Path]) -> Iterator[Item]:
        for path in set(copies) - {loaded.path}:
            with suppress(DamagedBinary):
                if (other := read_binary(path)).version != loaded.version:
                    found = f"{format_version(other.version)}, at {self._app.relative(path)}"
                    yield Item("note", name, f"{found}; the program does not load this copy")

    def _left_behind(self, name: str, library: Binary) -> Item:
        found = f"{format_version(library.version)}, only at {self._app.relative(library.path)}"
        text = f"{found}. Windows does not search there, and loads its own copy from System32"
        return Item("problem", name, text, f"{BUILD_FOR_X64}, or copy that file beside the .exe.")

    def _missing(self, name: str) -> Item:
        text = "missing, so Windows loads its own copy from System32, if it has one"
        if elsewhere := below(self._app.folder, name):
            remedy = "Copy it beside the .exe, or pass its folder to --app if the program is there."
            return Item("problem", name, f"{text}. There is one at {self._app.relative(elsewhere)}", remedy)
        return Item("problem", name, text, f"{self._remedy(name)} {BUILD_FOR_X64}, which copies it for you.")

    def _remedy(self, name: str, replaces: Path | None = None) -> str:
        needed = built_with(self._runtime.version) if self._runtime and name == DIRECTML else None
        package = f"{PACKAGES[name]} {format_version(needed)}" if needed else PACKAGES[name]
        place = "the folder of the .exe"
        if replaces and replaces.parent != self._app.folder:
            place = self._app.relative(replaces.parent)
        return f"Copy it from the NuGet package {package} to {place}."

    def _describe(self, library: Binary) -> str:
        beside = library.path.parent == self._app.folder
        return library.architecture + ("" if beside else f", at {self._app.relative(library.path)}")
