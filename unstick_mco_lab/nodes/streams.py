"""The two protocols in which the API server carries an exec to the kubelet, behind one interface."""

from __future__ import annotations

import base64
import hashlib
import struct
import threading
import zlib

STDIN, STDOUT, STDERR, STATUS, RESIZE = range(5)
PROTOCOL = "v4.channel.k8s.io"


class Streams:
    """`handshake` is the upgrade's headers, `stdin()` yields chunks and then b"" at its end, `send` writes."""

    def __init__(self, reader, connection):
        self._reader, self._connection = reader, connection
        self._lock = threading.Lock()

    def _read(self, size):
        data = self._reader.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _write(self, data):
        with self._lock:
            self._connection.sendall(data)


class WebSocket(Streams):
    GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    LINGER = 0.02  # older Python clients read the last frames only once the connection closes
    BINARY, CLOSE, PING, PONG = 2, 8, 9, 10

    def handshake(self, headers):
        accept = base64.b64encode(hashlib.sha1((headers["Sec-WebSocket-Key"] + self.GUID).encode()).digest()).decode()
        return {"Upgrade": "websocket", "Sec-WebSocket-Accept": accept, "Sec-WebSocket-Protocol": PROTOCOL}

    def open(self, channels):
        self.send(STDOUT if STDOUT in channels else STATUS, b"")

    def stdin(self):
        """Version 4 cannot end stdin without ending the whole stream."""
        channel = None
        while True:
            first, second = self._read(2)
            size = second & 0x7F
            if size > 125:
                size = int.from_bytes(self._read(2 if size == 126 else 8), "big")
            mask = self._read(4) if second & 0x80 else bytes(4)
            masked = int.from_bytes(self._read(size), "big")
            data = (masked ^ int.from_bytes((mask * (size // 4 + 1))[:size], "big")).to_bytes(size, "big")
            opcode = first & 0x0F
            if opcode == self.CLOSE:
                return
            if opcode == self.PING:
                self._frame(self.PONG, data)
            elif opcode != self.PONG and data:
                channel, data = (data[0], data[1:]) if opcode else (channel, data)
                if channel == STDIN and data:
                    yield data

    def send(self, channel, data):
        self._frame(self.BINARY, bytes([channel]) + data)

    def finish(self):
        self._frame(self.CLOSE, struct.pack(">H", 1000))

    def _frame(self, opcode, data):
        size = len(data)
        length = bytes([size]) if size < 126 else struct.pack(">BH", 126, size)
        self._write(bytes([0x80 | opcode]) + length + data)


class Spdy(Streams):
    """Clients open their streams in a fixed order, so the compressed headers that name them need no decoding."""

    SYN_STREAM, SYN_REPLY, PING, GOAWAY = (0x80030000 | kind for kind in (1, 2, 6, 7))
    FIN = 1
    LINGER = 5  # seconds for the API server to read the status and hang up

    def handshake(self, headers):
        return {"Upgrade": "SPDY/3.1", "X-Stream-Protocol-Version": PROTOCOL}

    def open(self, channels):
        self._ids, deflate = {}, zlib.compressobj()
        for channel in [STATUS, *sorted(channels)]:
            kind = None
            while kind != self.SYN_STREAM:
                kind, _flags, data = self._receive()
            self._ids[channel] = int.from_bytes(data[:4], "big")
            self._frame(self.SYN_REPLY, data[:4] + deflate.compress(bytes(4)) + deflate.flush(zlib.Z_SYNC_FLUSH))

    def stdin(self):
        while True:
            kind, flags, data = self._receive()
            if kind == self.GOAWAY:
                return
            if kind == self._ids.get(STDIN):
                if data:
                    yield data
                if flags & self.FIN:
                    yield b""

    def send(self, channel, data):
        self._frame(self._ids[channel], data)

    def finish(self):
        for stream in self._ids.values():
            self._frame(stream, b"", self.FIN)

    def _receive(self):
        """(a control frame's kind or a data frame's stream, flags, payload)"""
        kind, rest = struct.unpack(">II", self._read(8))
        data = self._read(rest & 0xFFFFFF)
        if kind == self.PING:
            self._frame(kind, data)
        return kind, rest >> 24, data

    def _frame(self, kind, data, flags=0):
        self._write(struct.pack(">II", kind, flags << 24 | len(data)) + data)
