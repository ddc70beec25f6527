"""Single nodes outside any pool, for tests that play the node controller and the administrator themselves."""

from __future__ import annotations

import itertools
import subprocess

from ..controller import ignition
from ..kinds import MCO_GROUP, MCO_NAMESPACE
from ..objects import annotation, is_true, name_of, new
from ..tools import tool
from .disk import FORCE_FILE, REGISTRIES
from .pods import is_daemon

OLD_OS, NEW_OS = (f"quay.io/lab/os@sha256:{digit * 64}" for digit in "12")
GOOD_REGISTRIES = 'unqualified-search-registries = ["docker.io"]\n'
FATAL_REGISTRIES = GOOD_REGISTRIES + '[[registry]]\nprefix = ""\ninsecure = true\n'
CHRONY = "/etc/chrony.conf"


class Bench:
    def __init__(self, lab, flavour):
        self.lab, self.flavour = lab.load("healthy", flavour, nodes={}), flavour
        self._numbers = itertools.count()

    def render(self, files=None, units=(), image=OLD_OS, **spec):
        texts = {CHRONY: "pool ntp.example.com\n", REGISTRIES: GOOD_REGISTRIES, **(files or {})}
        config = ignition.config("3.1.0", [ignition.file(path, text) for path, text in texts.items()], units)
        return self.store({"config": config, "osImageURL": image, **spec})

    def store(self, spec):
        return self.lab.api.create(new("MachineConfig", f"rendered-bench-{next(self._numbers)}", spec=spec))

    def node(self, render=None):
        timing = self.lab.machines.timing
        timing.retry = timing.reboot = 0.05
        timing.drain_timeout = 60
        render = render or self.render()
        return BenchNode(self.lab, self.lab.machines.add(f"node-{next(self._numbers)}", {}, name_of(render)), render)


class BenchNode:
    def __init__(self, lab, machine, render=None):
        self.lab, self.machine, self.render = lab, machine, render
        self.name, self.disk, self.faults = machine.name, machine.disk, machine.faults

    def __getitem__(self, key):
        return annotation(self.object, key)

    @property
    def object(self):
        return self.lab.cache.get("Node", self.name)

    @property
    def ready(self):
        return is_true(self.object, "Ready")

    @property
    def cordoned(self):
        return self.object["spec"].get("unschedulable", False)

    @property
    def pod(self):
        pods = self.lab.cache.list("Pod", MCO_NAMESPACE)
        return next((pod for pod in pods if is_daemon(pod) and pod["spec"]["nodeName"] == self.name), None)

    def annotate(self, **values):
        annotations = {f"{MCO_GROUP}/{key}": value for key, value in values.items()}
        self.lab.api.patch("Node", self.name, {"metadata": {"annotations": annotations}})

    def point_at(self, render):
        self.annotate(desiredConfig=name_of(render))

    def uncordon(self):
        self.lab.api.patch("Node", self.name, {"spec": {"unschedulable": None}})

    def force(self):
        with self.machine.lock:
            self.disk.write(FORCE_FILE, "")

    def ssh(self, command, stdin="", user="core", options=()):
        argv = [tool("ssh"), "-F", self.lab.machines.ssh_config, *options, f"{user}@{self.machine.address}", command]
        return subprocess.run(argv, input=stdin, capture_output=True, text=True, timeout=120, check=False)

    def sudo(self, script):
        result = self.ssh("sudo -n bash -es", script)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def wait(self, predicate):
        def holds():
            with self.lab.lock:
                return predicate()

        try:
            return self.lab.wait_for(holds, timeout=60)
        except TimeoutError:
            raise AssertionError(f"{self.name} is {self['state']}: {self['reason']}") from None

    def wait_done(self, render):
        self.wait(lambda: (self["state"], self["currentConfig"]) == ("Done", name_of(render)) and self._idle())

    def wait_reason(self, text):
        self.wait(lambda: text in self["reason"])
        return self["reason"]

    def wait_down(self):
        self.wait(lambda: self.machine.powered and not self.machine.alive and not self.ready)

    def let_sync(self):
        """Wake the daemon and let it look, twice: the way to show that it does nothing."""
        daemon = self.machine.daemon
        for _round in range(2):
            with self.lab.lock:
                seen = daemon.syncs
                self.annotate(nudge=str(seen))
            self.wait(lambda seen=seen: daemon.syncs > seen)

    def _idle(self):
        return self.ready and self.machine.daemon and not self.machine.daemon.starting
