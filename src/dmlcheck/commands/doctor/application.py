"""Checks the DLLs in an application's output folder, as Windows would find them from its executable."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dmlcheck.commands.doctor.binaries import ANY_CPU, Binary, DamagedBinary, Version, read_binary, spell
from dmlcheck.commands.doctor.checkup import Check
from dmlcheck.commands.doctor.versions import DIRECTML, built_with, judge_directml
from dmlcheck.errors import UsageError

RUNTIME = "onnxruntime.dll"
PACKAGES = {RUNTIME: "Microsoft.ML.OnnxRuntime.DirectML", DIRECTML: "Microsoft.AI.DirectML"}
SEARCH_DEPTH = 5  # Enough for bin/x64/Release/net8.0/win-x64.
BUILD_FOR_X64 = "In .NET, build for x64 or arm64 instead of Any CPU"


def check_application(path: Path) -> list[Check]:
    """`path` is the folder, or the one executable in it that matters."""
    try:
        if path.is_dir():
            return list(Application(path, _named(path, "*.exe")).checks())
        if path.is_file() and path.suffix.lower() == ".exe":
            return list(Application(path.parent, [path]).checks())
        cause = "is not a folder" if path.exists() else "does not exist"
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    raise UsageError(f"{path} {cause}; --app takes the folder that holds the application's .exe")


class Application:
    def __init__(self, folder: Path, executables: list[Path]) -> None:
        self.folder = folder
        self.programs: list[Binary] = []
        for executable in executables:
            with suppress(DamagedBinary):
                self.programs.append(read_binary(executable))
        self.runtime: Binary | None = None

    def checks(self) -> Iterator[Check]:
        programs = ", ".join(f"{program.path.name} ({program.architecture})" for program in self.programs)
        if programs:
            yield Check("ok", "program", programs)
        else:
            yield Check("note", "program", "no .exe here, so the DLLs are compared only with each other")
        for name, judge in ((RUNTIME, self._judge_runtime), (DIRECTML, self._judge_directml)):
            path = self._find(name)
            if path is None:
                yield self._missing(name)
                continue
            try:
                yield from judge(read_binary(path))
            except DamagedBinary as damage:
                yield Check("problem", name, f"{self._relative(path)} {damage}", self._fetch(name))

    def _judge_runtime(self, runtime: Binary) -> Iterator[Check]:
        self.runtime = runtime
        found = f"{spell(runtime.version)}, {self._describe(runtime)}"
        problems = list(self._wrong_architecture(RUNTIME, runtime))
        # Only .NET Core and its successors look under runtimes/, and their builds have a .deps.json.
        if runtime.path.parent != self.folder and not _named(self.folder, "*.deps.json"):
            problems.append(self._left_behind(RUNTIME, runtime))
        if "OrtGetApiBase" in runtime.exports and not any(name.endswith("_DML") for name in runtime.exports):
            remedy = f"Take it from {PACKAGES[RUNTIME]}, and remove every other package that brings one."
            problems.append(Check("problem", RUNTIME, f"{found}; built without DirectML", remedy))
        yield from problems or [Check("ok" if runtime.version else "unknown", RUNTIME, found)]

    def _judge_directml(self, directml: Binary) -> Iterator[Check]:
        problems = list(self._wrong_architecture(DIRECTML, directml))
        if directml.path.parent != self.folder:
            problems.append(self._left_behind(DIRECTML, directml))
        age = judge_directml(directml.version, self._release, self._describe(directml), self._fetch(DIRECTML))
        yield from problems
        if age.state == "problem" or not problems:
            yield age

    def _wrong_architecture(self, name: str, library: Binary) -> Iterator[Check]:
        # A folder can hold installers and tools too, so one program that fits is enough.
        partners = [self.runtime] if self.runtime and self._fits(self.runtime) and name != RUNTIME else []
        if partners:
            fits = library.architecture == partners[0].architecture
        else:
            partners, fits = self.programs, self._fits(library)
        if not fits:
            partner = partners[0]
            wanted = "x64" if partner.architecture == ANY_CPU else partner.architecture
            text = (
                f"wrong architecture: it is {library.architecture}, and {partner.path.name} runs as {wanted}"
            )
            remedy = f"Use the {wanted} file from {PACKAGES[name]}, or build everything for one architecture."
            if wanted == "x86":
                remedy += ' In .NET, turn off "Prefer 32-bit".'
            yield Check("problem", name, text, remedy)

    def _fits(self, library: Binary) -> bool:
        return not self.programs or library.architecture in self._process_architectures

    @property
    def _process_architectures(self) -> list[str]:
        """What the programs can run as. An Any CPU program is a 64-bit process on 64-bit Windows."""
        kinds = [program.architecture for program in self.programs]
        return [kind for each in kinds for kind in (("x64", "arm64") if each == ANY_CPU else (each,))]

    def _find(self, name: str) -> Path | None:
        """The copy beside the program, or else the one under runtimes/ for the program's architecture."""
        wanted = [f"win-{kind}" for kind in (*self._process_architectures, "x64")]
        packaged = _named(self.folder, f"runtimes/*/native/{name}")
        preferred = [path for platform in wanted for path in packaged if path.parts[-3].lower() == platform]
        return next(iter(_named(self.folder, name) + preferred + packaged), None)

    def _left_behind(self, name: str, library: Binary) -> Check:
        text = (
            f"{spell(library.version)}, only at {self._relative(library.path)}, as an Any CPU build leaves "
            "it. Windows does not search there, and falls back on its own copy in System32"
        )
        return Check("problem", name, text, f"{BUILD_FOR_X64}, or copy that file beside the .exe.")

    def _missing(self, name: str) -> Check:
        text = "missing, so Windows falls back on its own copy in System32, if it has one"
        for depth in range(1, SEARCH_DEPTH + 1):
            for elsewhere in _named(self.folder, "*/" * depth + name)[:1]:
                remedy = "Copy it beside the .exe, or pass its folder to --app if the program is there."
                return Check("problem", name, f"{text}. There is one at {self._relative(elsewhere)}", remedy)
        return Check("problem", name, text, f"{self._fetch(name)} {BUILD_FOR_X64}, which copies it for you.")

    def _fetch(self, name: str) -> str:
        needed = built_with(self._release) if name == DIRECTML else None
        package = f"{PACKAGES[name]} {spell(needed)}" if needed else PACKAGES[name]
        return f"Copy it from the NuGet package {package} to the folder of the .exe."

    @property
    def _release(self) -> Version | None:
        return self.runtime.version if self.runtime else None

    def _describe(self, library: Binary) -> str:
        beside = library.path.parent == self.folder
        return library.architecture + ("" if beside else f", at {self._relative(library.path)}")

    def _relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _named(folder: Path, pattern: str) -> list[Path]:
    """Globs without regard to case, as Windows does."""
    either_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)
    return sorted(path for path in folder.glob(either_case) if path.is_file())
