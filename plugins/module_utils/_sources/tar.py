"""Walks the headers of a tar stream: ustar, GNU and pax.

The standard tarfile takes a damaged header for the end of the archive, reads a header of any size into memory,
and spends longer on a must-gather's headers than zlib does on much of its data.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._model.errors import InputError
from . import limits
from .streams import Stream

BLOCK = 512

_DAMAGED = "the tar is cut short or damaged; copy or download it again"
_OCTAL = re.compile(rb" *([0-7]*)[ \0]*")
_PAX_RECORD = re.compile(rb"(\d{1,7}) ([^=]{1,200})=")
_FILES, _FOLDER, _WITHOUT_DATA = b"07\0", b"5", b"123456"
_LONG_NAME, _PAX, _IGNORED = b"L", b"xX", b"gKV"


class Entry(NamedTuple):
    name: str
    size: int
    # False for links, devices and sparse files.
    regular: bool


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") or _is_header(head)


def entries(stream: Stream) -> Iterator[Entry]:
    """All but the folders. At each, the stream stands at the entry's data."""
    extended: dict[bytes, bytes] = {}
    while (header := stream.read(BLOCK)) != bytes(BLOCK):
        if not _is_header(header):
            raise InputError(_DAMAGED)
        kind, size = header[156:157], _number(header[124:136])
        start = stream.position
        if kind in _LONG_NAME + _PAX + _IGNORED:
            extended.update(_extension(stream, kind, size))
        else:
            size = 0 if kind in _WITHOUT_DATA else _pax_size(extended, size)
            name = (extended.get(b"path") or _name(header)).decode("utf-8", "replace")
            if kind != _FOLDER and not name.endswith("/"):
                yield Entry(name, size, kind in _FILES and b"sparse" not in extended)
            extended = {}
        stream.skip(start + size + -size % BLOCK - stream.position)
    # Reading to the end checks the checksum, and that zeros in the middle did not pass for the end.
    while rest := stream.read(limits.MIB):
        if rest.count(0) != len(rest):
            raise InputError("the tar is damaged, or several were joined: data follows its end")


def _is_header(block: bytes) -> bool:
    stated = _OCTAL.fullmatch(block[148:156])
    if len(block) < BLOCK or not stated:
        return False
    # The checksum counts its own field as spaces. Most of a header is zeros, which add nothing but time.
    return int(stated[1] or b"0", 8) == sum(block.translate(None, b"\0")) - sum(block[148:156]) + 8 * ord(" ")


def _number(field: bytes) -> int:
    if field[0] == 0x80:
        return int.from_bytes(field[1:], "big")
    octal = _OCTAL.fullmatch(field)
    if not octal:
        raise InputError(_DAMAGED)
    return int(octal[1] or b"0", 8)


def _name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    prefix = header[345:500].partition(b"\0")[0] if header[257:263] == b"ustar\0" else b""
    return prefix + b"/" + name if prefix else name


def _extension(stream: Stream, kind: bytes, size: int) -> dict[bytes, bytes]:
    """What an extra header says about the entry after it."""
    if size > limits.TAR_HEADER_BYTES:
        raise InputError("the tar has an oversized header")
    data = stream.read(size)
    if kind == _LONG_NAME:
        return {b"path": data.partition(b"\0")[0]}
    found, position = {}, 0
    while kind in _PAX and position < len(data):
        record = _PAX_RECORD.match(data, position)
        if not record or not record.end() < position + int(record[1]) <= len(data):
            raise InputError(_DAMAGED)
        position += int(record[1])
        key = b"sparse" if record[2].startswith(b"GNU.sparse") else record[2]
        if key in (b"path", b"size", b"sparse"):
            found[key] = data[record.end() : position - 1]
    return found


def _pax_size(extended: dict[bytes, bytes], default: int) -> int:
    size = extended.get(b"size")
    if size is not None and not (size.isdigit() and len(size) < 20):
        raise InputError(_DAMAGED)
    return int(size) if size else default
