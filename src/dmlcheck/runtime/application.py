"""Works out which onnxruntime.dll and DirectML.dll an application loads. It only reads files."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dmlcheck.runtime.binaries import ANY_CPU, Binary, DamagedBinary, read_binary

RUNTIME, DIRECTML = "onnxruntime.dll", "DirectML.dll"
LOOKS_BESIDE_ITSELF = (1, 21)  # From here the runtime prefers the DirectML.dll in its own folder.
_SEARCH_DEPTH = 5  # Enough for bin/x64/Release/net8.0/win-x64.


class Application:
    """An output folder, and the programs in it. Raises OSError if it cannot be listed."""

    def __init__(self, path: Path) -> None:
        """`path` is the folder, or the one executable in it that matters."""
        self.folder = path if path.is_dir() else path.parent
        self._executables = named(path, "*.exe") if path.is_dir() else [path]

    @cached_property
    def programs(self) -> list[Binary]:
        """Read only when needed: System32 has hundreds."""
        programs = []
        for executable in self._executables:
            with suppress(DamagedBinary):
                programs.append(read_binary(executable))
        return programs

    @property
    def runs_as(self) -> list[str]:
        """The programs' architectures. An Any CPU program is a 64-bit process on 64-bit Windows."""
        kinds = [program.architecture for program in self.programs]
        return [k for kind in kinds for k in (("x64", "arm64") if kind == ANY_CPU else (kind,))]

    def runtime(self) -> Path | None:
        """None if the program gets the one of Windows."""
        beside, packaged = named(self.folder, RUNTIME), self._packaged(RUNTIME)
        # Only .NET Core and its successors look under runtimes/. They try what a .deps.json lists first.
        manifests = [path.read_bytes().lower() for path in named(self.folder, "*.deps.json")]
        listed = [p for p in packaged if any(self.relative(p).lower().encode() in m for m in manifests)]
        # From 1.24.2, most builds of the C# package look there themselves if all else fails.
        bindings = [path.read_bytes() for path in named(self.folder, "Microsoft.ML.OnnxRuntime.dll")]
        searches = manifests or any(b"DllImportResolver" in binding for binding in bindings)
        return next(iter(listed + beside + (packaged if searches else [])), None)

    def directml(self, runtime: Binary | None) -> Path | None:
        """The copy that this runtime loads. None if that is the one of Windows."""
        folders = [self.folder]
        if runtime and (runtime.version or ()) >= LOOKS_BESIDE_ITSELF:
            folders.insert(0, runtime.path.parent)
        return next((path for folder in folders for path in named(folder, DIRECTML)), None)

    def copies(self, name: str) -> list[Path]:
        """Those beside the program and under runtimes/, whether they are loaded or not."""
        return named(self.folder, name) + self._packaged(name)

    def relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _packaged(self, name: str) -> list[Path]:
        """The copy under runtimes/ for the program's architecture, or else any."""
        packaged = named(self.folder, f"runtimes/*/native/{name}")
        wanted = [f"win-{kind}" for kind in (*self.runs_as, "x64")] if packaged else []
        preferred = [path for platform in wanted for path in packaged if path.parts[-3].lower() == platform]
        return (preferred + packaged)[:1]


def named(folder: Path, pattern: str) -> list[Path]:
    """Globs without regard to case, as Windows does."""
    either_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)
    return sorted(path for path in folder.glob(either_case) if path.is_file())


def below(folder: Path, pattern: str) -> Path | None:
    """The nearest match in a subfolder."""
    depths = range(1, _SEARCH_DEPTH + 1)
    return next((path for depth in depths for path in named(folder, "*/" * depth + pattern)), None)
