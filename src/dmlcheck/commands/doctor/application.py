"""Checks the DLLs in an application's output folder, as Windows would find them from its executable."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dmlcheck.commands.doctor.binaries import ANY_CPU, Binary, DamagedBinary, format_version, read_binary
from dmlcheck.commands.doctor.checkup import Checkup, Item
from dmlcheck.commands.doctor.versions import DIRECTML, built_with, check_directml
from dmlcheck.errors import UsageError

RUNTIME = "onnxruntime.dll"
PACKAGES = {RUNTIME: "Microsoft.ML.OnnxRuntime.DirectML", DIRECTML: "Microsoft.AI.DirectML"}
SEARCH_DEPTH = 5  # Enough for bin/x64/Release/net8.0/win-x64.
BUILD_FOR_X64 = "In .NET, build for x64 or arm64 instead of Any CPU"


def check_application(path: Path) -> Checkup:
    """`path` is the folder, or the one executable in it that matters."""
    try:
        if path.is_dir():
            return Checkup(tuple(Application(path, _named(path, "*.exe")).items()))
        if path.is_file() and path.suffix.lower() == ".exe":
            return Checkup(tuple(Application(path.parent, [path]).items()))
        cause = "is not a folder" if path.exists() else "does not exist"
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    raise UsageError(f"{path} {cause}; --app takes the folder that holds the application's .exe")


class Application:
    """An output folder, and the programs in it."""

    def __init__(self, folder: Path, executables: list[Path]) -> None:
        self.folder = folder
        self.programs: list[Binary] = []
        for executable in executables:
            with suppress(DamagedBinary):
                self.programs.append(read_binary(executable))
        # What the programs can run as. An Any CPU program is a 64-bit process on 64-bit Windows.
        kinds = [program.architecture for program in self.programs]
        self._runs_as = [k for kind in kinds for k in (("x64", "arm64") if kind == ANY_CPU else (kind,))]
        self.runtime: Binary | None = None

    def items(self) -> Iterator[Item]:
        programs = ", ".join(f"{program.path.name} ({program.architecture})" for program in self.programs)
        if programs:
            yield Item("ok", "program", programs)
        else:
            yield Item("note", "program", "no .exe here, so the DLLs are compared only with each other")
        for name, check in ((RUNTIME, self._check_runtime), (DIRECTML, self._check_directml)):
            path = self._find(name)
            if path is None:
                yield self._missing(name)
                continue
            try:
                yield from check(read_binary(path))
            except DamagedBinary as damage:
                yield Item("problem", name, f"{self._relative(path)} {damage}", self._remedy(name))

    def _check_runtime(self, runtime: Binary) -> Iterator[Item]:
        self.runtime = runtime
        found = f"{format_version(runtime.version)}, {self._describe(runtime)}"
        problems = list(self._wrong_architecture(RUNTIME, runtime))
        # Only .NET Core and its successors look under runtimes/, and their builds have a .deps.json.
        if runtime.path.parent != self.folder and not _named(self.folder, "*.deps.json"):
            problems.append(self._left_behind(RUNTIME, runtime))
        if "OrtGetApiBase" in runtime.exports and not any(name.endswith("_DML") for name in runtime.exports):
            remedy = f"Take it from {PACKAGES[RUNTIME]}, and remove every other package that brings one."
            problems.append(Item("problem", RUNTIME, f"{found}; built without DirectML", remedy))
        yield from problems or [Item("ok" if runtime.version else "unknown", RUNTIME, found)]

    def _check_directml(self, directml: Binary) -> Iterator[Item]:
        problems = list(self._wrong_architecture(DIRECTML, directml))
        if directml.path.parent != self.folder:
            problems.append(self._left_behind(DIRECTML, directml))
        release = self.runtime.version if self.runtime else None
        age = check_directml(directml.version, release, self._describe(directml), self._remedy(DIRECTML))
        yield from problems
        if age.state == "problem" or not problems:
            yield age

    def _wrong_architecture(self, name: str, library: Binary) -> Iterator[Item]:
        # A folder can hold installers and tools too, so one program that fits is enough.
        if self.runtime and self._fits(self.runtime) and name != RUNTIME:
            partners, fits = [self.runtime], library.architecture == self.runtime.architecture
        else:
            partners, fits = self.programs, self._fits(library)
        if not fits:
            partner = partners[0]
            wanted = "x64" if partner.architecture == ANY_CPU else partner.architecture
            text = f"wrong architecture: it is {library.architecture}, and {partner.path.name} is {wanted}"
            remedy = f"Use the {wanted} file from {PACKAGES[name]}, or build everything for one architecture."
            if wanted == "x86":
                remedy += ' In .NET, turn off "Prefer 32-bit".'
            yield Item("problem", name, text, remedy)

    def _fits(self, library: Binary) -> bool:
        return not self.programs or library.architecture in self._runs_as

    def _find(self, name: str) -> Path | None:
        """The copy beside the program, or else the one under runtimes/ for the program's architecture."""
        wanted = [f"win-{kind}" for kind in (*self._runs_as, "x64")]
        packaged = _named(self.folder, f"runtimes/*/native/{name}")
        preferred = [path for platform in wanted for path in packaged if path.parts[-3].lower() == platform]
        return next(iter(_named(self.folder, name) + preferred + packaged), None)

    def _left_behind(self, name: str, library: Binary) -> Item:
        found = f"{format_version(library.version)}, only at {self._relative(library.path)}"
        text = f"{found}. Windows does not search there, and loads its own copy from System32"
        return Item("problem", name, text, f"{BUILD_FOR_X64}, or copy that file beside the .exe.")

    def _missing(self, name: str) -> Item:
        text = "missing, so Windows loads its own copy from System32, if it has one"
        for depth in range(1, SEARCH_DEPTH + 1):
            for elsewhere in _named(self.folder, "*/" * depth + name)[:1]:
                remedy = "Copy it beside the .exe, or pass its folder to --app if the program is there."
                return Item("problem", name, f"{text}. There is one at {self._relative(elsewhere)}", remedy)
        return Item("problem", name, text, f"{self._remedy(name)} {BUILD_FOR_X64}, which copies it for you.")

    def _remedy(self, name: str) -> str:
        needed = built_with(self.runtime.version) if self.runtime and name == DIRECTML else None
        package = f"{PACKAGES[name]} {format_version(needed)}" if needed else PACKAGES[name]
        return f"Copy it from the NuGet package {package} to the folder of the .exe."

    def _describe(self, library: Binary) -> str:
        beside = library.path.parent == self.folder
        return library.architecture + ("" if beside else f", at {self._relative(library.path)}")

    def _relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _named(folder: Path, pattern: str) -> list[Path]:
    """Globs without regard to case, as Windows does."""
    either_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)
    return sorted(path for path in folder.glob(either_case) if path.is_file())
