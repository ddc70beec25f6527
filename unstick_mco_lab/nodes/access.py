"""The ways into the nodes: each has a kubelet port and an SSH port on its own loopback address."""

from __future__ import annotations

import contextlib
import selectors
import socket
import threading
from functools import partial

from . import real_programs
from .kubelet import Kubelet
from .programs import HostPrograms
from .real_system import RealSystem
from .sandbox import Sandboxes
from .ssh import Ssh


class Access:
    def __init__(self, fleet, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self._fleet, self._folder = fleet, folder
        self._programs = HostPrograms(fleet, folder / "spool")
        self._sandboxes = Sandboxes(folder / "usr", self._programs.spool)
        self._kubelet = Kubelet(fleet, self._sandboxes, folder)
        self.ssh = Ssh(self._sandboxes, folder / "ssh")
        self._listeners = []
        self._selector = selectors.DefaultSelector()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._accept, name="node ports", daemon=True)
        self._thread.start()

    def real_system(self, binary, kubeconfig):
        """Fit the nodes out for upstream's daemon."""
        self._programs.known.update(real_programs.PROGRAMS)
        return RealSystem(binary, kubeconfig, self._sandboxes, self._folder)

    def open(self, machine):
        """Start listening for this machine. Returns its kubelet's port."""
        self.ssh.add(machine, self._listen(machine, self.ssh.serve))
        return self._listen(machine, self._kubelet.serve)

    def shut(self):
        """Close every port and end every session."""
        while self._listeners:
            listener = self._listeners.pop()
            self._selector.unregister(listener)
            listener.close()
        for machine in self._fleet:
            machine.end_sessions()
        self.ssh.forget_all()

    def close(self):
        if not self._closed.is_set():
            self._closed.set()
            self._thread.join()
            self.shut()
            self._selector.close()
            self._programs.close()

    def _listen(self, machine, serve):
        listener = socket.create_server((machine.address, 0))
        listener.setblocking(False)
        self._listeners.append(listener)
        self._selector.register(listener, selectors.EVENT_READ, partial(_serve, serve, machine))
        return listener.getsockname()[1]

    def _accept(self):
        while not self._closed.is_set():
            for key, _events in self._selector.select(timeout=0.25):
                with contextlib.suppress(OSError):  # the port was shut meanwhile
                    threading.Thread(target=key.data, args=(key.fileobj.accept()[0],), daemon=True).start()


def _serve(serve, machine, connection):
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with connection, contextlib.suppress(OSError, EOFError):  # either end may hang up at any time
        serve(machine, connection)
