"""Child processes that cannot outlive the lab."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

# The lab holds the other end of stdin. However the lab ends, `read` returns and the child's own group is killed.
TETHER = 'exec 3<&0; (read -r line <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-'
# Collecting garbage less often trades some memory for a good part of a Go program's CPU time.
THRIFTY_GO = {"GOGC": "800", "GOMEMLIMIT": "700MiB"}


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def poll(predicate, what, timeout=180, interval=0.05):
    """The first true value of `predicate()`."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return value


class Process:
    def __init__(self, command, log, env=None):
        self.name, self.log = Path(command[0]).name, log
        with log.open("wb") as output:
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", TETHER, self.name, *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={"PATH": os.defpath, **(env or {})},
                start_new_session=True,
            )
        self.pid = self._child.pid

    @property
    def status(self):
        """None while it runs."""
        return self._child.poll()

    @property
    def cpu_seconds(self):
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def check(self):
        if self.status is not None:
            tail = self.log.read_text(errors="replace")[-2000:]
            raise ChildProcessError(f"{self.name} ended with status {self._child.returncode}:\n{tail}")

    def suspend(self, suspended):
        self._child.send_signal(signal.SIGSTOP if suspended else signal.SIGCONT)

    def stop(self):
        self._child.kill()
        self._child.wait()
        self._child.stdin.close()
