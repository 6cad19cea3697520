"""Reads `--inputs` and `--expect`: finds the sets of arrays, and decides which value each array is for."""

import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

from dmlcheck.errors import UsageError, unknown
from dmlcheck.model.graph import Model, Value
from dmlcheck.options import Data

_OTHER_FORMATS = {
    **dict.fromkeys((".json", ".jsonl"), "JSON"),
    **dict.fromkeys((".csv", ".tsv"), "a table of text"),
    **dict.fromkeys((".pt", ".pth"), "a PyTorch file"),
    **dict.fromkeys((".pkl", ".pickle"), "a pickle"),
    **dict.fromkeys((".bin", ".raw"), "raw bytes, with no type or shape"),
    ".safetensors": "a safetensors file",
}


class InputSet(NamedTuple):
    """The user's data for one run of the model."""

    where: str  # How a message names it, with its flag.
    name: str
    data: dict[Value, Any]
    unused: tuple[str, ...]  # The arrays and files that feed no input.


class _Slots(NamedTuple):
    """The values that arrays are read for: a model's inputs, or its outputs."""

    flag: str
    noun: str
    required: list[Value]
    with_default: list[Value]
    optional: Collection[str] = ()  # The names of those that need no array.

    @property
    def values(self) -> list[Value]:
        return [*self.required, *self.with_default]


class _Entry(NamedTuple):
    """One stored value. It is read only if it feeds an input."""

    label: str  # How a message names it within its set.
    name: str
    position: int | None  # Among the inputs, for one that is stored without a name.
    read: Callable[[Value], Any]


def read_input_sets(data: Data, model: Model, optional: Collection[str]) -> list[InputSet]:
    """`optional` names the inputs that need no file."""
    with_default = [value for value in model.graph.inputs if value.initializer is not None]
    return _read_sets(data, _Slots("--inputs", "input", model.inputs, with_default, optional))


def read_output_sets(data: Data, model: Model) -> list[InputSet]:
    return _read_sets(data, _Slots("--expect", "output", model.graph.outputs, []))


def _read_sets(path: Data, slots: _Slots) -> list[InputSet]:
    if not isinstance(path, Path):
        return [_set_in_memory(arrays, f"set {index + 1}", slots) for index, arrays in enumerate(path)]
    if not path.exists():
        raise UsageError(f"{slots.flag} {path}: no such file or folder")
    places, skipped = [path], []
    if path.is_dir():
        files = _listing(path, slots)
        folders = [file for file in files if file.name.lower().startswith("test_data_set") and file.is_dir()]
        loose = [file for file in files if _is_input_file(file, slots)]
        archives = [file for file in files if file.suffix.lower() == ".npz"]
        places = folders or (archives if archives and not loose else places)
        skipped = [file.name for file in loose if folders]
        skipped += [file.name for file in archives if folders or loose]
    first, *others = (_read_set(place, slots) for place in places)
    return [first._replace(unused=(*first.unused, *skipped)), *others]


def _set_in_memory(arrays: Mapping[str, object], name: str, slots: _Slots) -> InputSet:
    entries = [_Entry(f"'{key}'", key, None, partial(_copied, data)) for key, data in arrays.items()]
    return _assigned(f"{slots.flag.lstrip('-')} ({name})", name, entries, slots)


def _read_set(path: Path, slots: _Slots) -> InputSet:
    with ExitStack() as open_files:
        if path.is_dir():
            files = _listing(path, slots)
            entries = [_file_entry(file, slots) for file in files if _is_input_file(file, slots)]
        else:
            entries = _entries_of_file(path, slots, open_files)
        if not entries and slots.required:
            raise UsageError(f"{slots.flag} {path}: holds no arrays; {_forms(slots)}")
        return _assigned(f"{slots.flag} {path}", path.name, entries, slots)


def _assigned(where: str, name: str, entries: list[_Entry], slots: _Slots) -> InputSet:
    feeding = _match(where, entries, slots)
    extras = [entry for entry in entries if entry not in feeding.values()]
    unfed = [v for v in slots.values if v not in feeding and v.name not in slots.optional]
    # An extra array may be a label or an output. But while an input has none, it may be misnamed.
    if extras and (unfed or not feeding):
        cause = unknown(slots.noun, extras[0].name, (value.name for value in unfed or slots.values))
        raise UsageError(f"{where}: {extras[0].label}: {cause}")
    data = {}
    for value, entry in feeding.items():
        with _reading(f"{where}: {entry.label}"):
            data[value] = entry.read(value)
    return InputSet(where, name, data, tuple(entry.label for entry in extras))


def _match(source: str, entries: list[_Entry], slots: _Slots) -> dict[Value, _Entry]:
    """By the exact name, else by the position, else by the name as a file system lets it be written."""
    in_order, noun = slots.values, slots.noun
    by_name = {value.name: value for value in in_order}
    exact = {entry.name for entry in entries}
    others = [value for value in slots.values if value.name not in exact]
    by_file_name = {_as_file_name(value.name): value for value in others}
    namesakes = Counter(_as_file_name(value.name) for value in others)
    feeding: dict[Value, _Entry] = {}
    for entry in entries:
        where, file_name = f"{source}: {entry.label}", _as_file_name(entry.name)
        if entry.name in by_name:
            value = by_name[entry.name]
        elif entry.position is not None:
            if entry.position >= len(in_order):
                count = f"{len(in_order)} {noun}{'s' * (len(in_order) != 1)}"
                raise UsageError(f"{where} is one too many: the model has only {count}")
            value = in_order[entry.position]
        elif namesakes[file_name] > 1:
            names = " or ".join(f"'{v.name}'" for v in others if _as_file_name(v.name) == file_name)
            raise UsageError(f"{where} could be for {noun} {names}; use an .npz with the exact names")
        elif namesakes[file_name]:
            value = by_file_name[file_name]
        else:
            continue
        if feeding.setdefault(value, entry) is not entry:
            raise UsageError(f"{where} and {feeding[value].label} are both for {noun} '{value.name}'")
    return feeding


def _forms(slots: _Slots) -> str:
    return (
        f"pass an .npz, .npy or {slots.noun}_N.pb file, a folder of such files, or a folder of "
        f"test_data_set_N folders; in Python, np.savez('{slots.noun}s.npz', **arrays) writes one"
    )


def _as_file_name(name: str) -> str:
    """A file's name cannot hold every character, and macOS stores accents apart from their letters."""
    return re.sub(r"\W", "_", unicodedata.normalize("NFC", name))


def _listing(folder: Path, slots: _Slots) -> list[Path]:
    """Without hidden files, and with 2 before 10."""
    with _reading(f"{slots.flag} {folder}"):
        files = [file for file in folder.iterdir() if not file.name.startswith(".")]
    return sorted(files, key=lambda file: (len(file.name), file.name))


def _is_input_file(file: Path, slots: _Slots) -> bool:
    """Other .pb files are expected outputs, or models."""
    if file.suffix.lower() == ".pb":
        names = (_as_file_name(value.name) for value in slots.values)
        return file.name.lower().startswith(slots.noun) or _as_file_name(file.stem) in names
    return file.suffix.lower() == ".npy"


def _entries_of_file(path: Path, slots: _Slots, open_files: ExitStack) -> list[_Entry]:
    suffix = path.suffix.lower()
    with _reading(f"{slots.flag} {path}"):
        with path.open("rb") as file:
            start = file.read(8)
        if start.startswith(b"PK"):
            archive = open_files.enter_context(zipfile.ZipFile(path))
            if members := [m for m in archive.namelist() if re.search(r"(^|/)(?!\._)[^/]*\.(?i:npy)$", m)]:
                return [_member_entry(archive, member) for member in members]
            if suffix == ".npz":
                return []
    if start.startswith(np.lib.format.MAGIC_PREFIX) or suffix == ".pb":
        entry = _file_entry(path, slots)
        is_for_the_only_input = len(slots.required) == 1 and entry.position is None
        return [entry._replace(position=0) if is_for_the_only_input else entry]
    kind = _OTHER_FORMATS.get(suffix, "not NumPy data")
    raise UsageError(f"{slots.flag} {path}: this is {kind}; {_forms(slots)}")


def _member_entry(archive: zipfile.ZipFile, member: str) -> _Entry:
    def read(_: Value) -> Any:
        with archive.open(member) as file:
            return np.lib.format.read_array(file)

    name = member[: -len(".npy")]
    return _Entry(f"'{name}'", name, _number_in(name, "arr_"), read)


def _file_entry(file: Path, slots: _Slots) -> _Entry:
    if file.suffix.lower() != ".pb":
        return _Entry(file.name, file.stem, None, partial(_read_npy, file))
    position = _number_in(file.stem.lower(), f"{slots.noun}_")
    with _reading(f"{slots.flag} {file}"):
        try:
            name = onnx.TensorProto.FromString(file.read_bytes()).name
        except DecodeError:  # A sequence or an optional, or damage that reading it will report.
            name = ""
    if not any(value.name == name for value in slots.values):
        # ONNX numbers these files by position, even where an input is called "input_1".
        name = file.stem if position is None else ""
    return _Entry(file.name, name, position, partial(_read_protobuf, file))


def _number_in(name: str, prefix: str) -> int | None:
    match = re.fullmatch(prefix + "([0-9]{1,9})", name)
    return int(match[1]) if match else None


def _copied(data: Any, value: Value) -> Any:
    """The caller's own arrays are never passed on."""
    kind = (value.declared.type or "").removeprefix("optional(").partition("(")[0]
    if data is None and (value.declared.type or "").startswith("optional"):
        return None
    if kind == "map" or (kind == "seq" and isinstance(data, dict)):
        return dict(data)
    if kind == "seq" and isinstance(data, (list, tuple)):
        return [dict(item) if isinstance(item, dict) else np.asarray(item).copy() for item in data]
    array = np.asarray(data).copy()
    if array.dtype.kind == "O" and not all(isinstance(item, str) for item in array.flat):
        raise TypeError(f"expected an array of numbers or of text, not {type(data).__name__}")
    return array


def _read_npy(path: Path, _: Value) -> Any:
    with path.open("rb") as file:
        return np.lib.format.read_array(file)


def _read_protobuf(file: Path, value: Value) -> Any:
    kind, content = (value.declared.type or "").partition("(")[0], file.read_bytes()
    if kind == "seq":
        return numpy_helper.to_list(onnx.SequenceProto.FromString(content))
    if kind == "optional":
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(content))
    tensor = onnx.TensorProto.FromString(content)
    if tensor.external_data:
        raise ValueError("its data is external")
    return numpy_helper.to_array(tensor)


@contextmanager
def _reading(where: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # NumPy, zipfile and protobuf each have their own.
        cause = getattr(error, "strerror", None) or error
        if "allow_pickle" in str(error):
            cause = "it holds pickled objects, which are not safe to load; save text with .astype(str)"
        raise UsageError(f"{where}: cannot be read: {cause}") from None
