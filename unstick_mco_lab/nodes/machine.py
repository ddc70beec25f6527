"""One node: its host, its kubelet's reports, and the daemon that runs on it."""

from __future__ import annotations

import time
from urllib.parse import urlsplit

from ..kinds import MCO_GROUP
from ..objects import annotation, timestamp
from .daemon_new import NewDaemon
from .daemon_old import OldDaemon
from .disk import FORCE_FILE
from .host import OS_IMAGE, Host
from .real_daemon import RealDaemon
from .render import Render
from .settings import NEW, OLD, Faults
from .validation import host_problems, karg_problems

DAEMONS = {OLD: OldDaemon, NEW: NewDaemon}


class Machine:
    def __init__(self, fleet, name, address, render):
        self.name, self.address, self.flavour = name, address, fleet.flavour
        self._fleet = fleet
        self.api, self.cache, self.timing, self.lock = fleet.api, fleet.cache, fleet.timing, fleet.lock
        self.faults = Faults()
        self.host = Host(name, fleet.workdir / name, self.release, self.faults, render)
        self.disk, self.root = self.host.disk, self.host.disk.root
        self.daemon = None
        self.daemon_pod = None  # the uid of the pod that the daemon runs in
        self.powered = True
        self.node = None
        self.open_sessions = {}  # the function that ends a session -> its route
        self._reboot_at = self._boot_at = self._reported = None
        self.reset_counts()

    def reset_counts(self):
        self.reboots = self.undrained_reboots = self.updates = 0
        self.sessions = []  # "exec" or "ssh", one for each connection
        self.host_calls = []  # the argv of each call of systemctl, rpm-ostree and the like
        self.daemon_calls = []  # the same for upstream's daemon

    @property
    def release(self):
        return self._fleet.release

    @property
    def busy(self):
        """Whether upstream's daemon is at work. A stand-in never takes long enough for that to matter."""
        return bool(self._fleet.real and self.daemon and (self.daemon.busy or self._reboot_at))

    @property
    def alive(self):
        return self.powered and self.host.kubelet_runs

    @property
    def cordoned(self):
        return bool(self.node["spec"].get("unschedulable"))

    def annotation(self, key):
        self.refresh()
        return annotation(self.node, key)

    def refresh(self):
        """False if the Node has been deleted."""
        found = self.cache.get("Node", self.name)
        self.node = found or self.node
        return found is not None

    def workloads(self):
        """The pods that a drain must remove."""
        return [pod for pod in self.cache.list("Pod") if pod["spec"].get("nodeName") == self.name and _drains(pod)]

    def disk_problems(self, rendered_mc):
        """Every way in which the host is not what this render asks for, including those that no daemon notices."""
        with self.lock:
            try:
                render, host, on_disk = Render(rendered_mc), self.host, self.disk.current_config()
            except ValueError as error:
                return [f"currentconfig is damaged: {error}"]
            problems = [*host_problems(host, render), *karg_problems(host.booted, render)]
            leftovers = [path for path in sorted(self.disk.ever_managed - render.paths) if self.disk.exists(path)]
            leftovers += [arg for arg in host.booted.kargs if arg in host.ever_managed_kargs - set(render.kargs)]
            problems += [f"{item} is left over from another render" for item in leftovers]
            if on_disk is None or on_disk.name != render.name:
                problems.append(f"currentconfig names {on_disk and on_disk.name}, not {render.name}")
            if self.disk.exists(FORCE_FILE):
                problems.append(f"{FORCE_FILE} is left behind")
            return list(dict.fromkeys(problems))

    def pull_error(self, image, proxy):
        """What podman says if the pull fails. The only proxy that exists is the one in the cluster's Proxy status."""
        registry = image.partition("/")[0]
        source = f"Error: Error initializing source docker://{image}"
        if proxy and proxy != ((self.cache.get("Proxy", "cluster") or {}).get("status") or {}).get("httpsProxy"):
            return (
                f'{source}: error pinging docker registry {registry}: Get "https://{registry}/v2/": '
                f"proxyconnect tcp: dial tcp: lookup {urlsplit(proxy).hostname} on 10.0.128.2:53: no such host"
            )
        if image in self.faults.unpullable:
            return f"{source}: Error reading manifest in {registry}: manifest unknown: manifest unknown"
        return None

    def register(self, labels, rendered_name, kubelet_port):
        annotations = {"currentConfig": rendered_name, "desiredConfig": rendered_name, "state": "Done", "reason": ""}
        if self.flavour == NEW:
            annotations["desiredDrain"] = annotations["lastAppliedDrain"] = f"uncordon-{rendered_name}"
        usual = {"kubernetes.io/hostname": self.name, "kubernetes.io/os": "linux", "node.openshift.io/os_id": "rhcos"}
        metadata = {
            "name": self.name,
            "labels": {**usual, **labels},
            "annotations": {f"{MCO_GROUP}/{key}": value for key, value in annotations.items()},
        }
        status = {
            **self._status(),
            "addresses": [{"type": "InternalIP", "address": self.address}, {"type": "Hostname", "address": self.name}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
        }
        self.node = self.api.create({"kind": "Node", "metadata": metadata, "status": status})
        self._reported = self.alive, self.host.boot_id

    def start_daemon(self, env, pod_uid):
        self.stop_daemon()
        real = self._fleet.real
        self.daemon = RealDaemon(real, self, env) if real else DAEMONS[self.flavour](self, env)
        self.daemon_pod = pod_uid

    def stop_daemon(self):
        if self._fleet.real and self.daemon:
            self.daemon.kill()
        self.daemon = self.daemon_pod = None

    def restart_daemon(self):
        """As when its container is killed: nothing is rolled back, and the pod stays."""
        with self.lock:
            if self.daemon:
                self.start_daemon(self.daemon.env, self.daemon_pod)

    def request_reboot(self, delay=0.0):
        if not self.faults.ignores_reboot and self._reboot_at is None:
            self._reboot_at = time.monotonic() + delay

    def reboot(self):
        """Go down now. The node comes back after `timing.reboot`."""
        with self.lock:
            self.refresh()
            self.reboots += 1
            self.undrained_reboots += not self.cordoned or bool(self.workloads())
            self.powered, self._reboot_at, self._boot_at = False, None, time.monotonic() + self.timing.reboot
            self.end_sessions()
            self.stop_daemon()
            self.host.shut_down()

    def end_sessions(self, only_route=None):
        for end, route in list(self.open_sessions.items()):
            if only_route in (None, route):
                end()

    def heartbeat(self):
        """Report the status again, which gives the Node a new resourceVersion."""
        with self.lock:
            self.api.patch_status("Node", self.name, {"status": self._status()})
            self._reported = self.alive, self.host.boot_id

    def tick(self):
        if not self.refresh():
            return
        now = time.monotonic()
        if self._reboot_at is not None and now >= self._reboot_at:
            self.reboot()
        elif not self.powered and now >= self._boot_at and not self.faults.stays_off:
            self.host.boot()
            self.powered = True
        if self._reported != (self.alive, self.host.boot_id):
            self.heartbeat()
        if not self.alive:
            self.stop_daemon()
        for path, content in self.faults.enforced_files.items():
            if self.disk.read(path) != content:
                self.disk.write(path, content)
        if self.daemon:
            self.daemon.step()

    def _status(self):
        before = {item["type"]: item for item in (self.node or {}).get("status", {}).get("conditions", [])}
        conditions = []
        for kind, status, reason, message in self._conditions():
            unchanged = before.get(kind, {}).get("status") == status
            since = before[kind].get("lastTransitionTime") if unchanged else timestamp()
            times = {"lastHeartbeatTime": timestamp(), "lastTransitionTime": since}
            conditions.append({"type": kind, "status": status, "reason": reason, "message": message, **times})
        node_info = {
            "bootID": self.host.boot_id,
            "osImage": OS_IMAGE[self.flavour],
            "kubeletVersion": f"v1.{self.release.kubernetes_minor}.5",
            "operatingSystem": "linux",
            "architecture": "amd64",
        }
        return {
            "conditions": conditions,
            "nodeInfo": node_info,
            "allocatable": {"pods": "250", "cpu": "4", "memory": "16Gi"},
        }

    def _conditions(self):
        if not self.alive:
            silent = "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status."
            return [("DiskPressure", *silent), ("Ready", *silent)]
        return [
            ("DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
            ("Ready", "True", "KubeletReady", "kubelet is posting ready status"),
        ]


def _drains(pod):
    metadata = pod["metadata"]
    owners = {owner["kind"] for owner in metadata.get("ownerReferences", [])}
    return "DaemonSet" not in owners and "kubernetes.io/config.mirror" not in metadata.get("annotations", {})
