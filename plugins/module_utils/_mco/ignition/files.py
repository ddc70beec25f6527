"""The files and units of an Ignition config (specs 2 and 3), decoded on demand."""

from __future__ import annotations

import base64
import gzip
import io
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote_to_bytes

from ..._base.errors import InputError
from ..._kube.objects import Json, dig, dig_list, dig_text

UNIT_FOLDER = "/etc/systemd/system"
DEFAULT_MODE = 0o644
# etcd holds about 1.5 MB per object, so only a compression bomb gets near this.
MAX_FILE_BYTES = 64 * 1024 * 1024


def decode_source(source: str, compression: str = "") -> bytes:
    """The bytes of a data URL."""
    header, comma, payload = source.partition(",")
    if not header.startswith("data:") or not comma:
        raise InputError("the source is not a data URL")
    try:
        data = unquote_to_bytes(payload)
        if header.endswith(";base64"):
            data = base64.b64decode(data.translate(None, b"\r\n"), validate=True)
    except ValueError as error:
        raise InputError("the data URL is not validly encoded") from error
    return _gunzip(data) if compression == "gzip" else data


def encode_source(data: bytes) -> str:
    return "data:text/plain;charset=utf-8;base64," + base64.b64encode(data).decode()


def _gunzip(data: bytes) -> bytes:
    """The decompressed bytes. As in Go, streams that follow one another are one file."""
    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise InputError("the contents are not valid gzip") from None
    if not data:
        raise InputError("the contents are not valid gzip")
    if len(plain) > MAX_FILE_BYTES:
        raise InputError(f"the gzip contents are larger than {MAX_FILE_BYTES >> 20} MiB")
    return plain


@dataclass(frozen=True)
class File:
    path: str
    mode: int
    entry: Json = field(repr=False)

    @cached_property
    def data(self) -> bytes | None:
        """The contents, or None where they are redacted, remote or undecodable."""
        contents = self.entry.get("contents")
        if contents is not None and (not isinstance(contents, dict) or "_REDACTED" in contents):
            return None
        source = dig(contents, "source")
        if source in (None, ""):
            return b""
        try:
            return decode_source(source, dig_text(contents, "compression")) if isinstance(source, str) else None
        except InputError:
            return None

    @property
    def text(self) -> str | None:
        return None if self.data is None else self.data.decode("utf-8", "replace")


@dataclass(frozen=True)
class Unit:
    """A systemd unit. Contents are "" where absent or empty, and None where redacted."""

    name: str
    contents: str | None = field(repr=False)
    enabled: bool | None
    masked: bool
    dropins: dict[str, str | None] = field(repr=False)

    @property
    def path(self) -> str:
        return f"{UNIT_FOLDER}/{self.name}"

    def dropin_path(self, dropin: str) -> str:
        return f"{self.path}.d/{dropin}"


def files_of(config: object) -> dict[str, File]:
    files = {}
    for entry in dig_list(config, "storage", "files"):
        path, mode = dig_text(entry, "path"), dig(entry, "mode")
        if path:
            files[path] = File(path, mode if isinstance(mode, int) else DEFAULT_MODE, entry)
    return files


def units_of(config: object) -> dict[str, Unit]:
    units = {}
    for entry in dig_list(config, "systemd", "units"):
        name = dig_text(entry, "name")
        if name:
            dropins = {dig_text(dropin, "name"): _contents(dropin) for dropin in dig_list(entry, "dropins")}
            units[name] = Unit(name, _contents(entry), entry.get("enabled"), bool(entry.get("mask")), dropins)
    return units


def _contents(entry: object) -> str | None:
    contents = dig(entry, "contents") or ""
    return contents if isinstance(contents, str) else None
