"""Reads small text files however an editor saved them, and writes files whole or not at all."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dmlcheck.errors import UsageError

TEXT_MODEL_SUFFIXES = (".onnxtxt", ".onnxtext")
MODEL_SUFFIXES = (".onnx", *TEXT_MODEL_SUFFIXES)
_LOCK_SECONDS = 60


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 as PowerShell writes it, with any line ends. Other bytes become U+FFFD.

    A code page is never guessed: a wrong guess would change a name without a word.
    """
    text = data.decode(json.detect_encoding(data), "replace")
    # Ctrl-Z is the end-of-file mark that `copy` appends.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def same_file(one: Path, other: Path) -> bool:
    """Sees through links and letter case, and also works for files that are yet to be written."""
    try:
        return one.samefile(other)
    except OSError:
        return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


def check_destination(path: Path, keep: Iterable[Path] = ()) -> None:
    """Raises if `path` is a folder or one of `keep`. Call it before the slow work."""
    with _writing(path):
        if path.is_dir():
            raise UsageError(f"cannot write {path}: it is a folder")
        if any(same_file(path, other) for other in keep):
            raise UsageError(f"will not write {path}: this run also uses that file for something else")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise UsageError(f"cannot write {path}: {folder} is not a folder")


def check_text_destination(path: Path, keep: Iterable[Path] = ()) -> None:
    """As `check_destination`, and text may not take the name of a model."""
    if path.suffix.lower() in MODEL_SUFFIXES:
        raise UsageError(f"will not write {path}: that is the name of a model")
    check_destination(path, keep)


def check_replaceable(path: Path, kind: str, is_that_kind: Callable[[Path], bool]) -> None:
    """Raises if `path` holds anything but what would be written there. Weights can look like any text."""
    with _writing(path):
        if path.is_file() and not is_blank(path) and not is_that_kind(path):
            raise UsageError(
                f"will not write {path}: the file exists and is not {kind}; delete it or choose another name"
            )


def is_blank(path: Path) -> bool:
    """Empty, or one line end, as `touch` and `echo` leave a file."""
    return path.stat().st_size <= len("\r\n".encode("utf-16")) and read_text(path) in ("", "\n")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs from changing `path`. The lock is a file beside it, which is removed afterwards."""
    import filelock  # Late: it is slow to import.

    target = Path(os.path.realpath(path))
    lock = target.with_name(f".{target.name}.lock")
    with _writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.SoftFileLock(lock, timeout=_LOCK_SECONDS):
                yield
        except filelock.Timeout:
            raise UsageError(
                f"cannot write {path}: another run has locked it; if none is running, delete {lock}"
            ) from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a temporary file to write, which takes the place of `path` if the block ends well."""
    with _writing(path):
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            yield path
            return
        target = Path(os.path.realpath(path))  # A link stays a link.
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".dmlcheck-{os.urandom(6).hex()}{target.suffix}")
        try:
            yield temporary
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode("utf-8", "backslashreplace"))


def real_location(path: str | Path) -> Path:
    """`path` with the links among its folders followed.

    The file itself stays unresolved: in a Hugging Face cache it is a link to a blob.
    """
    path = Path(path)
    try:
        return Path(os.path.realpath(path.parent), path.name)
    except ValueError:  # A name from a stored file that this system cannot spell, so it is no link.
        return path.absolute()


def relative_path(path: str | Path, folder: Path) -> str:
    """`path` as seen from `folder`, with forward slashes, so that it is the same on every machine.

    A link keeps its name, since its target differs between machines, unless it leads towards `folder`.
    """
    absolute, base = Path(path).absolute(), os.path.realpath(folder)
    routes: list[Path] = []  # The first follows every link, and each later one follows fewer.
    for parent in absolute.parents:
        rest = absolute.relative_to(parent)
        if routes and ".." in rest.parts:
            break
        with suppress(ValueError):  # On another drive.
            route = Path(os.path.relpath(Path(os.path.realpath(parent), rest), base))
            if route not in routes:  # On Windows this keeps the letter case that is on the disk.
                routes.append(route)
    return min(reversed(routes), key=lambda route: route.parts.count(".."), default=absolute).as_posix()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror or error}") from None
