"""Forward-only byte streams that decompress, stay within the limits and fail with InputError."""

from __future__ import annotations

import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..._base.errors import InputError
from .. import limits

_COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b\x08)|(?P<xz>\xfd7zXZ\x00)|(?P<bzip2>BZh[1-9]1AY&SY)")
_CHUNK = 256 * 1024


@contextmanager
def failures_named() -> Iterator[None]:
    """Turns what the standard library raises on a bad file into InputError. Its own messages may quote the file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise _explain(error) from None


def _explain(error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(error.strerror.lower())
    if isinstance(error, ImportError):
        return InputError(f"this Python lacks the module {error.name}; unpack the archive and pass the folder")
    if isinstance(error, EOFError):
        return InputError("the compressed data is cut short; copy or download it again")
    if isinstance(error, (zipfile.BadZipFile, tarfile.TarError)):
        return InputError("the archive is cut short or damaged; copy or download it again")
    if isinstance(error, MemoryError):
        return InputError("unpacking it needs more memory than there is")
    what = "compressed data" if isinstance(error, (OSError, zlib.error)) else "archive"
    return InputError(f"the {what} is damaged; copy or download it again")


class Budget:
    """What one pass over a dump has unpacked."""

    def __init__(self) -> None:
        self._bytes = self._members = 0

    def count_member(self) -> None:
        self._members += 1
        if self._members > limits.MEMBERS:
            raise InputError(f"it holds more than {limits.MEMBERS:,} files")
        self.expect(0)

    def expect(self, size: int) -> None:
        if self._bytes + size > limits.UNPACKED_BYTES:
            raise InputError(f"it unpacks to more than {limits.UNPACKED_BYTES >> 30} GiB")

    def spend(self, size: int) -> None:
        self.expect(size)
        self._bytes += size


class Stream:
    """Bytes that are read forward only. `size` is where they end, if known. After one failure every read fails."""

    def __init__(self, file: Any, budget: Budget, size: int | None = None, seekable: bool = False) -> None:
        self._file, self._budget, self._seekable = file, budget, seekable
        self._ahead = memoryview(b"")
        self._failure: InputError | None = None
        self.size = size
        self.position = 0

    def peek(self, size: int) -> bytes:
        data = self.read(size)
        self._ahead = memoryview(data + self._ahead)
        self.position -= len(data)
        return data

    def read(self, size: int) -> bytes:
        """The next bytes: fewer than `size` only at the end."""
        return bytes(self._take(size)) if self._holds(size) else b"".join(self._pieces(size))

    def _holds(self, size: int) -> bool:
        """Whether that many bytes are at hand, as they are for nearly every header of a tar."""
        return 0 <= size <= len(self._ahead) and (self.size is None or self.position + size <= self.size)

    def _take(self, size: int) -> memoryview:
        piece, self._ahead = self._ahead[:size], self._ahead[size:]
        self.position += len(piece)
        return piece

    def _pieces(self, size: int) -> Iterator[memoryview]:
        """The next bytes, with no copy made: most of a dump is only skipped."""
        if self.size is not None:
            size = min(size, self.size - self.position)
        while size > 0:
            self._ahead = self._ahead or memoryview(self._fetch(min(size, limits.MIB)))
            if not self._ahead:
                if self.size is not None:
                    raise InputError("it is cut short; copy or download it again")
                return
            piece = self._take(size)
            size -= len(piece)
            yield piece

    def _fetch(self, size: int) -> bytes:
        if self._failure is None:
            try:
                return self._file.read(size)
            except Exception as error:
                self._failure = error if isinstance(error, InputError) else _explain(error)
        raise self._failure

    def skip(self, size: int) -> None:
        if self._holds(size):
            self._take(size)
        elif self._seekable and self.size is not None:
            self.position, self._ahead = min(self.position + size, self.size), memoryview(b"")
            self._file.seek(self.position)
        else:
            for _ in self._pieces(size):
                pass

    def whole(self, most: int) -> bytes:
        chunks, total = [], 0
        while max(total, self.size or 0) <= most:
            chunks.append(self.read(limits.MIB))
            total += len(chunks[-1])
            if len(chunks[-1]) < limits.MIB:
                return b"".join(chunks)
        raise InputError(f"it is larger than {most // limits.MIB} MiB")

    def tail(self, size: int) -> bytes:
        """The last whole lines within that many bytes."""
        self.skip(max(0, (self.size or 0) - self.position - size))
        data = b""
        while chunk := self.read(_CHUNK):
            data = (data + chunk)[-size:]
        return data.partition(b"\n")[2] if self.position > len(data) else data

    def part(self, size: int) -> Stream:
        """The next bytes, as a stream of their own."""
        return Stream(self, self._budget, size)

    def decompressed(self) -> Stream:
        """The stream without its layers of gzip, xz and bzip2; itself if it has none."""
        stream, layers = self, 0
        while found := _COMPRESSED.match(stream.peek(10)):
            layers += 1
            if layers > limits.LAYERS:
                raise InputError(f"it is compressed more than {limits.LAYERS} times over")
            stream = Stream(_Unpacked(found.lastgroup, stream, self._budget), self._budget)
        return stream


class _Unpacked:
    """A decompressor whose output is charged to the budget."""

    def __init__(self, method: str | None, packed: Stream, budget: Budget) -> None:
        with failures_named():
            self._file = _decompressor(method, _Packed(packed))
        self._budget = budget

    def read(self, size: int) -> bytes:
        """The next block, whatever size was asked for: a small read costs a decompressor as much as a large one."""
        data = self._file.read1(_CHUNK)
        self._budget.spend(len(data))
        return data


class _Packed:
    """A decompressor's input. gzip reads file names and padding byte by byte, and would do so without end."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._single_bytes = 0

    def seekable(self) -> bool:
        return False

    def read(self, size: int) -> bytes:
        self._single_bytes += size == 1
        if self._single_bytes > limits.GZIP_PADDING_BYTES:
            raise InputError(f"its gzip padding and names exceed {limits.GZIP_PADDING_BYTES // limits.MIB} MiB")
        return self._stream.read(size)


def _decompressor(method: str | None, packed: Any) -> io.BufferedIOBase:
    if method == "gzip":
        return gzip.GzipFile(fileobj=packed, mode="rb")
    # Some Pythons are built without these two.
    if method == "xz":
        import lzma

        return lzma.LZMAFile(packed)
    import bz2

    return bz2.BZ2File(packed)
