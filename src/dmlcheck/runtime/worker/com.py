"""Calls COM objects through ctypes. An object starts with a pointer to its table of functions."""

from __future__ import annotations

import ctypes
import uuid
from typing import Any

RELEASE = 2  # Of IUnknown.


class ComError(OSError):
    """A call returned an HRESULT that means failure."""

    def __init__(self, call: str, result: int) -> None:
        super().__init__(f"{call} failed with {result & 0xFFFFFFFF:08X}")


class ComObject(ctypes.c_void_p):
    """A pointer to an interface. A `with` block releases it."""

    def __enter__(self) -> ComObject:
        return self

    def __exit__(self, *exception: object) -> None:
        self.call(RELEASE)

    def call(self, slot: int, *arguments: Any, returns: Any = ctypes.c_int32) -> int:
        """Each argument is a ctypes value, whose type makes the prototype."""
        table = ctypes.cast(self, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        return _call(table[slot], returns, self, *arguments)

    def require(self, name: str, slot: int, *arguments: Any) -> None:
        if (result := self.call(slot, *arguments)) < 0:
            raise ComError(name, result)

    def create(self, name: str, slot: int, *arguments: Any) -> ComObject:
        """Calls a method that returns an object through one more argument."""
        created = ComObject()
        self.require(name, slot, *arguments, ctypes.pointer(created))
        return created


def create(dll: str, name: str, *arguments: Any) -> ComObject:
    """Calls an exported function that returns an object through one more argument."""
    function = getattr(library(dll), name, None)
    if function is None:
        raise OSError(f"{dll} is too old: it has no {name}")
    created, address = ComObject(), ctypes.cast(function, ctypes.c_void_p).value or 0
    if (result := _call(address, ctypes.c_int32, *arguments, ctypes.pointer(created))) < 0:
        raise ComError(name, result)
    return created


def guid(text: str) -> ctypes.c_char_p:
    return ctypes.c_char_p(uuid.UUID(text).bytes_le)


def library(name: str) -> Any:
    """Our own handle: `windll` shares its prototypes with other code. Raises OSError outside Windows."""
    return getattr(ctypes, "WinDLL", ctypes.CDLL)(name)


def _call(address: int, returns: Any, *arguments: Any) -> int:
    prototype = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
    return int(prototype(returns, *map(type, arguments))(address)(*arguments))
