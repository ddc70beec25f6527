"""One exec: a sandboxed command, wired to the streams of its connection."""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import socket
import threading
from subprocess import DEVNULL, PIPE

from .sandbox import session
from .streams import STATUS, STDERR, STDIN, STDOUT

CHUNK = 32768


class Execution:
    def __init__(self, machine, streams, channels, connection):
        self._machine, self._streams, self._channels, self._connection = machine, streams, channels, connection
        self._input = b""  # arguments and stdin so far, for `cut_exec_matching`
        self._sent = 0

    def run(self, sandbox, command, env):
        argv, self._input = [*sandbox, *command], " ".join(command).encode()
        stdin = PIPE if STDIN in self._channels else DEVNULL
        with session(self._machine, "exec", argv, env=env, stdin=stdin, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
            feeder = threading.Thread(target=self._feed, args=(process,), daemon=True)
            feeder.start()
            try:
                # A negative code means that the node ended the session; the client then gets no status either.
                if self._forward(process) and process.wait() >= 0 and self._allowance() is None:
                    self._streams.send(STATUS, json.dumps(_status(process.returncode)).encode())
                    self._streams.finish()
                    feeder.join(self._streams.LINGER)
            finally:
                self._connection.shutdown(socket.SHUT_RDWR)

    def _allowance(self):
        """How many more bytes of stdout pass before the cut, or None if this stream is not to be cut."""
        faults = self._machine.faults
        if faults.cut_exec_after is None or faults.cut_exec_matching.encode() not in self._input:
            return None
        return max(0, faults.cut_exec_after - self._sent)

    def _feed(self, process):
        with contextlib.suppress(OSError, EOFError, ValueError):
            for data in self._streams.stdin():
                self._input += data
                with contextlib.suppress(BrokenPipeError):  # the command need not read its input
                    if data and process.stdin:
                        process.stdin.write(data)
                    elif process.stdin:
                        process.stdin.close()
        # As on a real node, the command outlives a client that hangs up; it only loses its input.
        if process.stdin:
            process.stdin.close()

    def _forward(self, process):
        """Copy the output until it ends. False if the stream is cut first."""
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ, STDOUT)
            selector.register(process.stderr, selectors.EVENT_READ, STDERR)
            while selector.get_map():
                for key, _events in selector.select():
                    data = os.read(key.fd, CHUNK)
                    if not data:
                        selector.unregister(key.fileobj)
                    elif key.data in self._channels and not self._send(key.data, data):
                        return False
        return True

    def _send(self, channel, data):
        allowance = self._allowance() if channel == STDOUT else None
        self._streams.send(channel, data[:allowance])
        self._sent += len(data) if channel == STDOUT else 0
        return allowance is None or len(data) < allowance


def _status(code):
    if code == 0:
        return {"metadata": {}, "status": "Success"}
    return {
        "metadata": {},
        "status": "Failure",
        "message": f"command terminated with non-zero exit code: exit status {code}",
        "reason": "NonZeroExitCode",
        "details": {"causes": [{"reason": "ExitCode", "message": str(code)}]},
    }
