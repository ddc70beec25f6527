"""Upstream's own machine-config-daemon on one node, with the members that the lab uses on a stand-in."""

from __future__ import annotations

import contextlib
import re
import signal
import time

from ..process import free_ports
from .render import SYSTEMD, Render

FAILED = re.compile(r"\] Marking (Degraded|Unreconcilable) due to")
STARTED = re.compile(r"\] In desired (state|config) ")
FAILED_STATES = ("Degraded", "Unreconcilable")
RESTART_DELAY = 10  # the kubelet's first back-off
LONGEST_RETRY = 240  # a back-off of 60 s, and the 170 s of a pull that fails on 4.6


class RealDaemon:
    def __init__(self, system, machine, env):
        self.machine, self.env = machine, env
        self.lines = []
        self.updating = False  # from the start of an update until it has failed or is all on the disk
        self._system = system
        self._wants_to_end = self._signalled = False
        self._awaited_since = None  # when a retry was last asked for, until one has failed
        self._configs = None
        self._dropins = {}
        self._start()

    @property
    def status(self):
        return self._run.status

    @property
    def exited(self):
        return not self._run.running

    @property
    def busy(self):
        """Whether it is at work that will end, or fail, with no help."""
        machine = self.machine
        if self._paused or (self.updating and machine.faults.update_hangs):
            return False
        if self.updating and machine.cordoned and machine.workloads():
            return False  # the drain is either blocked or makes changes that the lab sees
        if self.exited:
            return True
        if machine.annotation("state") in FAILED_STATES:
            awaited = self._awaited_since and time.monotonic() - self._awaited_since < LONGEST_RETRY
            return bool(awaited) or self.starting or (self.updating and not self._has_failed)
        behind = machine.annotation("currentConfig") != machine.annotation("desiredConfig")
        return self.starting or self.updating or behind or machine.annotation("state") == "Working"

    def await_retry(self):
        """Nothing hurries its back-off, so a failing daemon is busy until it has tried once more."""
        self._awaited_since = time.monotonic()

    def terminate(self):
        self._wants_to_end = True

    def kill(self):
        self._run.kill()
        self._put_dropins_back()

    def step(self):
        self._read_log()
        self._follow_configs()
        self._note_dropins()
        if self.exited:
            self._restart_in_time()
            return
        self._pause(self.machine.faults.retries_paused and self._has_failed and not self._wants_to_end)
        # The first process of a namespace gets no signal until it has a handler, which it has by its first line.
        if self._wants_to_end and not self._signalled and self.lines:
            self._signalled = True
            self._run.signal(signal.SIGTERM)

    def _start(self):
        release = self.machine.release
        flags = [
            "--kubeconfig=/var/lib/kubelet/kubeconfig",
            "--kubelet-healthz-enabled=false",
            f"--metrics-url=127.0.0.1:{free_ports(1)[0]}",
            *([f"--payload-version={release.version}"] if release.is_new else []),
        ]
        self._run = self._system.run(self.machine, flags, self.env)
        self.starting, self.updating, self.lines = True, False, []
        self._paused = self._has_failed = False
        self._exited_at = None

    def _restart_in_time(self):
        self._exited_at = self._exited_at or time.monotonic()
        if not self._wants_to_end and time.monotonic() - self._exited_at > RESTART_DELAY:
            self._run.kill()
            self._start()

    def _read_log(self):
        for line in self._run.new_lines():
            self.lines.append(line)
            if FAILED.search(line):
                self.starting, self.updating, self._has_failed, self._awaited_since = False, False, True, None
            elif STARTED.search(line):
                self.starting = self._has_failed = False

    def _follow_configs(self):
        """What a config may have put on the node is left over if it stays."""
        configs = [self.machine.annotation(key) for key in ("currentConfig", "desiredConfig")]
        if configs != self._configs:
            self.await_retry()
            self._configs = configs
            found = (self.machine.cache.get("MachineConfig", name) for name in configs)
            for render in map(Render, filter(None, found)):
                self.machine.disk.ever_managed |= render.paths
                self.machine.host.ever_managed_kargs.update(render.kargs)

    def _pause(self, wanted):
        wanted = wanted and self.machine.annotation("state") in FAILED_STATES
        if wanted != self._paused:
            self._paused = wanted
            self._run.signal(signal.SIGSTOP if wanted else signal.SIGCONT)

    def _note_dropins(self):
        if self.machine.faults.keeps_empty_dropins:
            for place in self.machine.disk.locate(SYSTEMD).glob("*.d/*.conf"):
                with contextlib.suppress(FileNotFoundError):
                    if content := place.read_bytes():
                        self._dropins[f"{SYSTEMD}/{place.parent.name}/{place.name}"] = content

    def _put_dropins_back(self):
        """No release has the faulty writer any more, so the lab leaves the disk as that writer did."""
        disk = self.machine.disk
        if self.machine.faults.keeps_empty_dropins:
            for unit in disk.current_config().units.values():
                for path, content in unit.dropins.items():
                    if not content and path in self._dropins:
                        disk.write(path, self._dropins[path])
