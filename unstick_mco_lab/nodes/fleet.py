"""All the nodes of one lab."""

from __future__ import annotations

import ipaddress
import shutil
import threading
from pathlib import Path

from .access import Access
from .machine import Machine
from .pods import Pods
from .render import Render
from .settings import Timing

FIRST_ADDRESS = ipaddress.ip_address("127.0.1.10")
REAL_TIMING = {"reboot": 2, "sigkill": 10}  # long enough for upstream's programs to see a reboot, and to exit by choice


class Machines:
    def __init__(self, api, cache, workdir):
        self.api, self.cache, self.release = api, cache, None
        self.real = None  # what runs upstream's daemon, if the nodes do
        self.workdir = Path(workdir).resolve() / "machines"
        self.lock = threading.RLock()  # hold it to change several things between two ticks
        self.timing = Timing()
        self.machines = {}
        self._installing = {}
        self.controller_log = str
        self._pods = Pods(self)
        self._access = Access(self, self.workdir.with_name("access"))
        self.ssh_config = self._access.ssh.config

    def __getitem__(self, name):
        return self._installing.get(name) or self.machines[name]

    def __iter__(self):
        return iter(list(self.machines.values()))

    @property
    def flavour(self):
        return self.release.flavour

    @property
    def busy(self):
        with self.lock:
            return self._pods.busy or any(machine.busy for machine in self)

    def use_real_daemon(self, binary, kubeconfig):
        self.real = self._access.real_system(binary, kubeconfig)

    def await_retries(self):
        """Be busy until each real daemon that keeps failing has tried again."""
        with self.lock:
            for machine in self if self.real else ():
                if machine.daemon:
                    machine.daemon.await_retry()

    def add(self, name, labels, rendered_name):
        rendered = self.api.get("MachineConfig", rendered_name)
        if rendered is None:
            raise LookupError(f"cannot install {name}: there is no MachineConfig {rendered_name}")
        render = Render(rendered)
        machine = Machine(self, name, str(FIRST_ADDRESS + len(self.machines)), render)
        self._install(machine, render)
        with self.lock:
            machine.register(labels, rendered_name, self._access.open(machine))
            self.machines[name] = machine
            self._pods.tick()
            machine.tick()
        return machine

    def tick(self):
        with self.lock:
            for machine in self:
                machine.tick()
            self._pods.tick()

    def reboots(self):
        return {machine.name: machine.reboots for machine in self}

    def undrained_reboots(self):
        """Only the nodes that went down uncordoned or with workloads."""
        return {machine.name: machine.undrained_reboots for machine in self if machine.undrained_reboots}

    def updates(self):
        return {machine.name: machine.updates for machine in self}

    def reset_counts(self):
        with self.lock:
            for machine in self:
                machine.reset_counts()

    def clear(self):
        """Remove every node with its pods and its disk."""
        with self.lock:
            self.stop_daemons()
            self._access.shut()
            names, self.machines = set(self.machines), {}
            for pod in self.cache.list("Pod"):
                if pod["spec"].get("nodeName") in names:
                    self.api.delete("Pod", pod["metadata"]["name"], pod["metadata"]["namespace"])
            for name in names:
                self.api.delete("Node", name)
            shutil.rmtree(self.workdir, ignore_errors=True)
            self.timing, self._pods = Timing(**REAL_TIMING) if self.real else Timing(), Pods(self)

    def stop_daemons(self):
        with self.lock:
            for machine in self:
                machine.stop_daemon()

    def close(self):
        """Stop serving. It needs no API server, and the disks stay."""
        self.stop_daemons()
        self._access.close()

    def _install(self, machine, render):
        if not self.real:
            machine.host.install(render)
            return
        self._installing[machine.name] = machine  # its host programs must answer already
        try:
            self.real.install(machine, render)
        finally:
            del self._installing[machine.name]
