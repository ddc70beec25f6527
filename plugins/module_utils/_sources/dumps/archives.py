"""The files of a folder or an archive, as a stream. Formats are told by content, and nothing is extracted."""

from __future__ import annotations

import os
import posixpath
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import NamedTuple

from ..._base.errors import InputError
from .. import limits
from . import tar
from .streams import Budget, Stream, failures_named

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_FORMATS = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf\x27\x1c": "7-Zip", b"Rar!\x1a\x07": "RAR"}
_LINK = "it is a link or a special file, and those are not followed out of a dump"


class Member(NamedTuple):
    """One file. In a tar it can be opened only once, and only until the next one is reached."""

    name: str
    open: Callable[[], AbstractContextManager[Stream]]
    # Where it is on disk, if it is.
    path: str = ""


def members(path: str, inner: tuple[str, ...] = ()) -> Iterator[Member]:
    """The files at a path, or in the archive that `inner` names there, level by level."""
    budget = Budget()
    with failures_named():
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)
    name = os.path.basename(os.path.abspath(path))
    found = _folder(path, name, budget) if is_folder else _unpack(_on_disk(name, path, budget), budget)
    for archive in inner:
        found = _unpack_named(found, archive, budget)
    return found


def is_archive(stream: Stream) -> bool:
    """Whether a stream, already decompressed, holds files."""
    head = stream.peek(tar.BLOCK)
    return head.startswith((*_ZIP_MAGIC, *_OTHER_FORMATS)) or tar.is_tar(head)


def _unpack_named(outer: Iterator[Member], name: str, budget: Budget) -> Iterator[Member]:
    for member in outer:
        if member.name == name:
            yield from _unpack(member, budget)
            return


def _unpack(member: Member, budget: Budget) -> Iterator[Member]:
    with member.open() as packed:
        stream = packed.decompressed()
        head = stream.peek(tar.BLOCK)
        for magic, name in _OTHER_FORMATS.items():
            if head.startswith(magic):
                raise InputError(f"{name} archives are not read; unpack it and pass the folder")
        if head.startswith(_ZIP_MAGIC):
            if stream is not packed or not os.path.isfile(member.path):
                raise InputError("a zip inside another archive cannot be streamed; unpack the outer one first")
            yield from _zip(member.path, budget)
        elif tar.is_tar(head):
            yield from _tar(stream, budget)
        else:
            yield Member(member.name, lambda: nullcontext(stream))


def _on_disk(name: str, path: str, budget: Budget) -> Member:
    @contextmanager
    def opened() -> Iterator[Stream]:
        with ExitStack() as stack:
            with failures_named():
                file = stack.enter_context(open(path, "rb"))
                size = os.fstat(file.fileno()).st_size if file.seekable() else None
            yield Stream(file, budget, size, seekable=size is not None)

    return Member(name, opened, path)


def _unreadable(name: str, why: str) -> Member:
    def refuse() -> AbstractContextManager[Stream]:
        raise InputError(why)

    return Member(name, refuse)


def _folder(top: str, top_name: str, budget: Budget) -> Iterator[Member]:
    inside = os.path.join(os.path.realpath(top), "")
    pending = [(top, top_name)]
    while pending:
        folder, prefix = pending.pop()
        try:
            with failures_named(), os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except InputError as error:
            if folder == top:
                raise
            yield _unreadable(prefix + "/", str(error))
            continue
        for entry in entries:
            budget.count_member()
            name = f"{prefix}/{entry.name}"
            if _is_clutter(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, name))
            elif os.path.isfile(entry) and (not entry.is_symlink() or os.path.realpath(entry).startswith(inside)):
                yield _on_disk(name, entry.path, budget)
            else:
                yield _unreadable(name, _LINK)


def _is_clutter(name: str) -> bool:
    """Whether it is one of the files that macOS, editors and git leave behind."""
    return name.startswith(("._", ".#")) or name.endswith(("~", ".swp")) or name in ("__MACOSX", ".git", ".DS_Store")


def _clean_path(name: str) -> str:
    """A member's path with forward slashes, or "" for clutter. It is never used as a path on disk."""
    if len(name) > limits.PATH_LENGTH:
        raise InputError(f"a path in it is longer than {limits.PATH_LENGTH:,} characters")
    name = posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/")
    return "" if "__MACOSX/" in name or _is_clutter(posixpath.basename(name)) else name


def _zip(path: str, budget: Budget) -> Iterator[Member]:
    @contextmanager
    def opened(info: zipfile.ZipInfo) -> Iterator[Stream]:
        with failures_named():
            file = archive.open(info)
        with closing(file):
            yield Stream(file, budget, info.file_size)

    with failures_named():
        archive = zipfile.ZipFile(path)
    with archive:
        budget.expect(sum(info.file_size for info in archive.infolist()))
        for info in archive.infolist():
            budget.count_member()
            name = _clean_path(info.filename)
            if not name or info.filename.endswith(("/", "\\")):
                continue
            if info.flag_bits & 1:
                raise InputError("the zip is encrypted; unpack it and pass the folder")
            # The standard library inflates the other methods without a bound.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError("the zip uses a method other than deflate; unpack it and pass the folder")
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            yield _unreadable(name, _LINK) if is_link else Member(name, partial(opened, info))


def _tar(stream: Stream, budget: Budget) -> Iterator[Member]:
    for entry in tar.entries(stream):
        budget.count_member()
        budget.expect(entry.size)
        if name := _clean_path(entry.name):
            yield Member(name, partial(_tar_member, stream, entry.size)) if entry.regular else _unreadable(name, _LINK)


def _tar_member(stream: Stream, size: int) -> AbstractContextManager[Stream]:
    return nullcontext(stream.part(size))
