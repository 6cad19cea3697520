"""Builds the smallest Windows binaries that have a version, exports or a .NET header. They hold no code."""

import struct

MACHINES = {"x86": 0x014C, "x64": 0x8664, "arm64": 0xAA64}
BASE = 0x1000  # The address of the only section.
HEADERS = 0x200
EXPORT, RESOURCE, DOTNET = 0, 2, 14


def binary(machine="x64", version=None, *, text=None, exports=(), dotnet_flags=None):
    section, directories = b"", [(0, 0)] * 16
    parts = {
        RESOURCE: version and (lambda at: _resource(at, _version_info(version, text))),
        EXPORT: exports and (lambda at: _exports(at, exports)),
        DOTNET: dotnet_flags and (lambda at: struct.pack("<IHHIII52x", 72, 2, 5, 0, 0, dotnet_flags)),
    }
    for index, make in parts.items():
        if make:
            part = make(BASE + len(section))
            directories[index] = (BASE + len(section), len(part))
            section += _padded(part, 16)
    section = _padded(section + b"\0", 0x200)

    wide = machine != "x86"
    optional = struct.pack("<H22x", 0x20B if wide else 0x10B)
    optional += struct.pack("<Q", 0x400000) if wide else struct.pack("<II", 0, 0x400000)
    optional += struct.pack("<II16xII4xH2x", BASE, 0x200, 2 * BASE, HEADERS, 3)
    optional += bytes(36 if wide else 20) + struct.pack("<I", 16)
    optional += b"".join(struct.pack("<II", *entry) for entry in directories)
    headers = b"MZ" + bytes(58) + struct.pack("<I", 64) + b"PE\0\0"
    headers += struct.pack("<HH12xHH", MACHINES[machine], 1, len(optional), 0x2002) + optional
    headers += struct.pack("<8sIIII12xI", b".rdata", len(section), BASE, len(section), HEADERS, 0x40000040)
    return _padded(headers, HEADERS) + section


def _padded(data, multiple):
    return data + bytes(-len(data) % multiple)


def _block(key, value=b"", children=b"", *, is_text=False):
    head = _padded(bytes(6) + f"{key}\0".encode("utf-16-le"), 4)
    body = head[6:] + _padded(value, 4) + children
    return struct.pack("<HHH", 6 + len(body), len(value) // (2 if is_text else 1), is_text) + body


def _version_info(version, text):
    major, minor, patch = map(int, version.split("."))
    fixed = struct.pack("<IIII36x", 0xFEEF04BD, 0x10000, major << 16 | minor, patch << 16)
    strings = b""
    if text:
        entry = _block("FileVersion", f"{text}\0".encode("utf-16-le"), is_text=True)
        strings = _block("StringFileInfo", b"", _block("040904e4", b"", entry, is_text=True), is_text=True)
    return _block("VS_VERSION_INFO", fixed, strings)


def _resource(at, data):
    """Three directories of one entry each (type, name, language), then the data's address and the data."""
    entries = ((16, 0x80000000 | 24), (1, 0x80000000 | 48), (0x409, 72))
    tree = b"".join(struct.pack("<14xHII", 1, *entry) for entry in entries)
    return tree + struct.pack("<II8x", at + 88, len(data)) + data


def _exports(at, names):
    count = len(names)
    functions, pointers, ordinals, strings = (at + 40 + size * count for size in (0, 4, 8, 10))
    offsets = [strings + sum(len(name) + 1 for name in names[:index]) for index in range(count)]
    return (
        struct.pack("<12xIIIIIII", strings, 1, count, count, functions, pointers, ordinals)
        + struct.pack(f"<{count}I{count}I{count}H", *[BASE] * count, *offsets, *range(count))
        + "".join(f"{name}\0" for name in names).encode()
    )
