"""Reads the version and the architecture of a program or library, on any OS and without loading it."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pefile

ANY_CPU = "Any CPU"
MACHINES = {0x014C: "x86", 0x8664: "x64", 0xAA64: "arm64", 0x01C4: "arm"}
ELF_MACHINES = {0x03: "x86", 0x3E: "x64", 0xB7: "arm64", 0x28: "arm"}
ELF_MACHINE_FIELD = slice(18, 20)
DIRECTORIES = [0, 1, 2]  # Exports, imports and resources.
DOTNET_DIRECTORY = 14
DOTNET_FLAGS_OFFSET = 16
IL_ONLY, NEEDS_32_BITS = 0x1, 0x2  # "Prefer 32-bit" sets the second too, and does give a 32-bit process.

A_DATE = 100_000  # onnxruntime.dll calls itself 1.24.20260316, which is no patch number.

Version = tuple[int, ...]


class DamagedBinary(Exception):
    """The file is not one that the system would load."""


class Binary(NamedTuple):
    """A program or a library."""

    path: Path
    architecture: str
    version: Version | None
    exports: frozenset[str] = frozenset()
    imports: tuple[str, ...] = ()  # The DLLs that are loaded with it.


def format_version(version: Version | None) -> str:
    return ".".join(map(str, version)) if version else "unknown version"


def read_binary(path: Path) -> Binary:
    """A Windows program or DLL."""
    import pefile  # Late: most checks read no binary.

    data = _content(path)  # A mapping would lock the file against the user's next build.
    try:
        image = pefile.PE(data=data, fast_load=True)
        if any(section.PointerToRawData + section.SizeOfRawData > len(data) for section in image.sections):
            raise DamagedBinary("is truncated")
        image.parse_data_directories(DIRECTORIES)
        imports = tuple(
            each.dll.decode("ascii", "replace") for each in getattr(image, "DIRECTORY_ENTRY_IMPORT", ())
        )
        return Binary(path, _architecture(image), _version(image), _exports(image), imports)
    except pefile.PEFormatError as error:
        raise DamagedBinary("is not a Windows binary") from error


def read_shared_object(path: Path) -> Binary:
    """A library of Linux or macOS. Only its file name tells its version."""
    header, architecture = _content(path, 64), ""
    if header.startswith(b"\x7fELF"):
        machine = int.from_bytes(header[ELF_MACHINE_FIELD], "little")
        architecture = ELF_MACHINES.get(machine, f"machine type {machine:#x}")
    elif sys.platform != "darwin":
        raise DamagedBinary("is not a library")
    numbers = re.search(r"(\d+)\.(\d+)\.(\d+)", path.resolve().name)
    return Binary(path, architecture, tuple(map(int, numbers.groups())) if numbers else None)


def _content(path: Path, length: int = -1) -> bytes:
    try:
        if not path.is_file():  # Reading a pipe would wait for ever.
            raise DamagedBinary("is not a file")
        with path.open("rb") as file:
            data = file.read(length)
    except OSError as error:
        raise DamagedBinary(f"cannot be read: {error.strerror}") from error
    if data.startswith(b"version https://git-lfs"):
        raise DamagedBinary("is a Git LFS pointer, not the file itself")
    if not data:
        raise DamagedBinary("is empty")
    return data


def _architecture(image: "pefile.PE") -> str:
    machine = MACHINES.get(image.FILE_HEADER.Machine, f"machine type {image.FILE_HEADER.Machine:#x}")
    for dotnet in image.OPTIONAL_HEADER.DATA_DIRECTORY[DOTNET_DIRECTORY : DOTNET_DIRECTORY + 1]:
        if machine == "x86" and dotnet.VirtualAddress:
            flags = image.get_dword_at_rva(dotnet.VirtualAddress + DOTNET_FLAGS_OFFSET) or 0
            if flags & (IL_ONLY | NEEDS_32_BITS) == IL_ONLY:
                return ANY_CPU
    return machine


def _version(image: "pefile.PE") -> Version | None:
    """From the text that Explorer shows, or else from the numeric fields."""
    for block in (block for blocks in getattr(image, "FileInfo", ()) for block in blocks):
        for strings in getattr(block, "StringTable", ()):
            text = re.match(rb"(\d+)\.(\d+)\.(\d+)", strings.entries.get(b"FileVersion", b""))
            if text and any(numbers := tuple(map(int, text.groups()))):
                return numbers if numbers[2] < A_DATE else numbers[:2]
    for fixed in getattr(image, "VS_FIXEDFILEINFO", ()):
        if fixed.FileVersionMS:
            return (*divmod(fixed.FileVersionMS, 0x10000), fixed.FileVersionLS >> 16)
    return None


def _exports(image: "pefile.PE") -> frozenset[str]:
    symbols = image.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(image, "DIRECTORY_ENTRY_EXPORT") else ()
    return frozenset(symbol.name.decode("ascii", "replace") for symbol in symbols if symbol.name)
