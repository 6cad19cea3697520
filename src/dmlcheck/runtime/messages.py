"""Shortens the error messages of onnxruntime to what differs from one fault to another."""

import re

_NOISE = (
    r"\[ONNXRuntimeError\] : \d+ : \w+ : ",
    r".*Non-zero status code returned while running .*? Status Message: ?",
    r"Exception during initialization: ?",
    r"(?:[A-Za-z]:)?(?:[\\/][^\\/:\n]+)+[\\/](?=[\w.-]+\.(?:cc|cpp|h)\b)",  # The folders of a source file.
    r"\\?[\w.]+![0-9A-F]{8,16}: (?:\(caller: \w+\) )?\w+\(\d+\) tid\(\w+\)",  # Addresses and counters.
)
_SIGNATURE = r"(\.(?:cc|h):\d+) [^()]*::[^()]*(?:\([^()]*\)(?: const)?>?(?:::[\w<]*)?)+(?: \[with [^]]*\])?"
_LONGEST = 300


def short_error(message: str) -> str:
    text = " ".join(message[:4000].split())
    for noise in _NOISE:
        text = re.sub(noise, "", text)
    # GCC and Clang put the whole signature of the function after the line number.
    text = re.sub(_SIGNATURE, r"\1", text)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} ... {text[-_LONGEST // 2 :]}"


def error_signature(message: str) -> str:
    """Equal for two messages that differ only in names and numbers, other than an HRESULT."""
    return re.sub(r"'[^']*'|\b(?![8C][0-9A-F]{7}\b)\d+", "", short_error(message))
