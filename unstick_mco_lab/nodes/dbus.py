"""systemd's private socket, as far as upstream's daemon uses it: it asks for the names of the unit files."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
import threading

SOCKET = "/run/systemd/private"
HEADER = struct.Struct("<4sIII")  # byte order, type, flags and version; then the body's size, serial, the fields' size
METHOD_RETURN = b"l\2\0\1"
REPLY_SERIAL, SIGNATURE = b"\5\1u\0", b"\x08\1g\0"


class SystemdSocket:
    def __init__(self, disk, unit_files):
        self._unit_files = unit_files
        place = disk.locate(SOCKET)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        folder = os.open(place.parent, os.O_RDONLY)
        try:
            self._listener.bind(f"/proc/self/fd/{folder}/{place.name}")  # a socket's path must be short
        finally:
            os.close(folder)
        self._listener.listen()
        threading.Thread(target=self._accept, name="systemd socket", daemon=True).start()

    def close(self):
        with self._listener, contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, connection):
        with connection, connection.makefile("rb") as reader, contextlib.suppress(OSError):
            while (line := reader.readline().strip(b"\0\r\n")) not in (b"BEGIN", b""):
                connection.sendall(_greeting(line) + b"\r\n")
            while len(header := reader.read(HEADER.size)) == HEADER.size:
                _start, body_size, serial, fields_size = HEADER.unpack(header)
                message = reader.read(fields_size + -fields_size % 8 + body_size)
                connection.sendall(_reply(serial, self._unit_files() if b"ListUnitFiles" in message else None))


def _greeting(line):
    if line.startswith(b"NEGOTIATE_UNIX_FD"):
        return b"AGREE_UNIX_FD"
    return b"OK " + b"0" * 32 if line.startswith(b"AUTH EXTERNAL") else b"REJECTED EXTERNAL"


def _reply(serial, pairs):
    """An empty reply, or one with an array of pairs of strings."""
    fields, body = REPLY_SERIAL + struct.pack("<I", serial), b""
    if pairs is not None:
        for pair in pairs:
            body = _aligned(body, 8)
            for text in map(str.encode, pair):
                body = _aligned(body, 4) + struct.pack("<I", len(text)) + text + b"\0"
        fields, body = fields + SIGNATURE + b"\5a(ss)\0", struct.pack("<I4x", len(body)) + body
    return HEADER.pack(METHOD_RETURN, len(body), serial, len(fields)) + _aligned(fields, 8) + body


def _aligned(data, size):
    return data + b"\0" * (-len(data) % size)
