"""Removes private details from a repro: notes, stack traces, file paths and unrelated code.

A repro is meant for a public bug report. None of this changes what the model computes.
"""

import re
from collections.abc import Iterator
from typing import Any

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto

# Fields of free text, in whichever message of ONNX has them.
_NOTES = frozenset(("doc_string", "metadata_props", "denotation", "external_data", "quantization_annotation"))
_NAMES = frozenset(("name", "input", "output", "dim_param"))
# Slashes alone do not make a name a file path: PyTorch calls its nodes "/encoder/layer.0/MatMul".
_FILE_PATH = re.compile(
    r"\\|\b[A-Za-z]:/|~/|(?<![\w.])/(home|Users|root|mnt|tmp|opt|usr|var)/|\.(py|ipynb|onnx|pt|pth|h5|pb)\b"
)
# The folders of a path in a message. They may hold spaces, and the start of the path may be cut off.
_FOLDERS = re.compile(
    r"""
      (?: \b[A-Za-z]: | (?<![\w.-]) [.~]* | (?<=\.\.\.\ ) [\w.-]+ ) [\\/]+ (?: [^\\/:"<>|\n]+ [\\/]+ )+
      (?: (?: (?<=home/) | (?<=Users[\\/]) ) [^\\/:"'\n]+ )?  # A home folder ends in its owner's name.
    | (?: \b[A-Za-z]:[\\/]+ | \b (?: [\w.-]+ [\\/]+ )+ ) (?= [\w-]+ \. [A-Za-z] )  # A relative path.
    """,
    re.VERBOSE,
)


class Anonymizer:
    """Cleans one model, and the text about it. A name that holds a file path gets the same alias in both."""

    def __init__(self, model: ModelProto) -> None:
        self._aliases: dict[str, str] = {}
        names = {name for _, _, names in _name_fields(model) for name in names}
        # In text, these are found first, so that a node's name is not taken for folders.
        special = sorted((n for n in names if _FILE_PATH.search(n) or "/" in n[1:]), key=lambda n: -len(n))
        self._names = re.compile(rf"(?<![\w/\\])({'|'.join(map(re.escape, special)) or '(?!)'})(?![\w/\\])")

    def clean(self, model: ModelProto) -> None:
        """Changes the model in place."""
        _drop_uncalled_functions(model)
        model.DiscardUnknownFields()
        for message in _messages(model):
            for field in _NOTES.intersection(message.DESCRIPTOR.fields_by_name):
                message.ClearField(field)
            if isinstance(message, GraphProto):
                message.name = "repro"  # Converters name a graph after the file that it came from.
        for message, field, names in _name_fields(model):
            if (aliases := [self.name(name) for name in names]) == names:
                continue
            if isinstance(getattr(message, field), str):
                setattr(message, field, aliases[0])
            else:
                getattr(message, field)[:] = aliases

    def name(self, name: str) -> str:
        """The name of a node, value or dimension, or its alias."""
        if not _FILE_PATH.search(name):
            return name
        return self._aliases.setdefault(name, f"dmlcheck_renamed_{len(self._aliases)}")

    def text(self, text: str) -> str:
        """With only the last part of each file path."""
        parts = self._names.split(text)
        return "".join(self.name(p) if index % 2 else _FOLDERS.sub("", p) for index, p in enumerate(parts))


def _messages(message: Any) -> Iterator[Any]:
    """The message and all within it. Only fields that hold messages are read, so no weights are copied."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type:
            content = getattr(message, field.name)
            is_single = hasattr(content, "DESCRIPTOR")
            for child in [content] * message.HasField(field.name) if is_single else content:
                yield from _messages(child)


def _name_fields(model: ModelProto) -> Iterator[tuple[Any, str, list[str]]]:
    for message in _messages(model):
        for field in message.DESCRIPTOR.fields:
            if field.name in _NAMES and not field.message_type:
                content = getattr(message, field.name)
                yield message, field.name, [content] if isinstance(content, str) else list(content)


def _drop_uncalled_functions(model: ModelProto) -> None:
    uncalled = {(f.domain, f.name, f.overload): f for f in model.functions}
    waiting: list[GraphProto | FunctionProto] = [model.graph]
    while waiting:
        for node in (message for message in _messages(waiting.pop()) if isinstance(message, NodeProto)):
            if function := uncalled.pop((node.domain, node.op_type, node.overload), None):
                waiting.append(function)
    for function in uncalled.values():
        model.functions.remove(function)
