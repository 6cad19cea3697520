r"""Reads TOML in which a Windows path was pasted between double quotes.

Strict TOML refuses "data\inputs.npz" and, worse, reads a tab into "models\tts.onnx". No setting has a use
for a control character, so a backslash is itself unless it starts `\\`, `\"` or a Unicode escape.
In a network path, such as "\\server\share", the first two backslashes are themselves too.
"""

import re
import tomllib
from typing import Any

_TOKEN = re.compile(
    r"""
      \#.*                                  # Left alone: a comment,
    | '{3}[\s\S]*?'{3,5} | '[^'\n]*'        # a literal string,
    | "{3}(?:\\[\s\S]|[^\\])*?"{3,5}        # and a string of several lines.
    | "(?P<string>(?:\\.|[^"\\\n])*)"
    | "(?P<folder>[^"\n]*\\)"               # A path that ends in a backslash.
    """,
    re.VERBOSE,
)
_BACKSLASH = re.compile(r'(\\[\\"]|\\u[0-9a-fA-F]{4}|\\U00[0-9a-fA-F]{6})|\\')


def loads(text: str) -> dict[str, Any]:
    return tomllib.loads(_TOKEN.sub(_keep_backslashes, text))


def _keep_backslashes(token: re.Match[str]) -> str:
    string = token["string"] or token["folder"]
    if not string:
        return token[0]
    if string.startswith(r"\\") and "" in _BACKSLASH.findall(string):  # It has a lone backslash.
        return '"' + string.replace("\\", r"\\") + '"'
    return '"' + _BACKSLASH.sub(lambda match: match[1] or r"\\", string) + '"'
