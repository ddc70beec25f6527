"""Walks a tar stream with tarfile, and adds the checks that it leaves out.

By itself, tarfile takes a damaged header for the end of the archive, and reads a header of any size into memory.
"""

from __future__ import annotations

import re
import tarfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base.errors import InputError
from .. import limits
from .streams import Stream, failures_named

BLOCK = tarfile.BLOCKSIZE

_DAMAGED = "the tar is cut short or damaged; copy or download it again"
_VOLUME_LABEL = b"V"
# Older Pythons take quadratic time over a long run of digits in a pax header.
_ENDLESS_NUMBER = re.compile(rb"(?<!\d)\d{512}")


class Entry(NamedTuple):
    name: str
    size: int
    # False for links, devices and sparse files.
    regular: bool


class _Headers:
    """The file that tarfile reads. It reads only headers, so all that it reads for one entry is bounded."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.allowance = limits.TAR_HEADER_BYTES
        self.last_read = b""

    def tell(self) -> int:
        return self._stream.position

    def seek(self, position: int) -> None:
        if position < self._stream.position:
            raise InputError(_DAMAGED)
        self._stream.skip(position - self._stream.position)

    def read(self, size: int) -> bytes:
        if size > self.allowance:
            raise InputError("the tar has an oversized header")
        self.allowance -= size
        self.last_read = self._stream.read(max(size, 0))
        if len(self.last_read) != size or (size > BLOCK and _ENDLESS_NUMBER.search(self.last_read)):
            raise InputError(_DAMAGED)
        return self.last_read


def is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head, "utf-8", "replace")
    except tarfile.HeaderError:
        # A tar whose first header is damaged should be called that.
        return head[257:263] in (b"ustar\0", b"ustar ")
    return True


def entries(stream: Stream) -> Iterator[Entry]:
    """The tar's entries, less its folders. At each, the stream stands at the entry's data."""
    headers: Any = _Headers(stream)
    with failures_named():
        archive: Any = tarfile.TarFile(fileobj=headers, encoding="utf-8", errors="replace")
    while True:
        with failures_named():
            info = archive.next()
        if info is None:
            break
        if info.size < 0:
            raise InputError(_DAMAGED)
        # tarfile would keep every header that it has read.
        archive.members.clear()
        archive.pax_headers.clear()
        headers.allowance = limits.TAR_HEADER_BYTES
        if not (info.isdir() or info.name.endswith("/") or info.type == _VOLUME_LABEL):
            yield Entry(info.name, info.size, info.isreg() and not info.issparse())
    if headers.last_read != bytes(BLOCK):
        raise InputError(_DAMAGED)
    # Reading to the end checks the checksum, and that zeros in the middle did not pass for the end.
    while rest := stream.read(limits.MIB):
        if rest.count(0) != len(rest):
            raise InputError("the tar is damaged, or several were joined: data follows its end")
