"""The 4.20 daemon: it asks the controller to drain, watches for drift, and reboots only when it must."""

from __future__ import annotations

import os
import time

from .changes import DEFAULT_POLICIES, REBOOT, disruption, needs_drain
from .daemon import Daemon, SyncError
from .disk import FORCE_FILE
from .host import CRIO
from .validation import file_problems

SEE_CONTROLLER = "Please see machine-config-controller logs for more information"


class DriftMonitor:
    """Polls where the real one uses inotify: it checks the files only when one of them has changed."""

    INTERVAL = 0.25

    def __init__(self, host, render):
        self._host, self._render = host, render
        self._places = [str(host.disk.locate(path)) for path in render.paths]
        self._seen, self._looked_at = self._look(), time.monotonic()

    def problem(self):
        if time.monotonic() - self._looked_at < self.INTERVAL:
            return None
        before, self._seen, self._looked_at = self._seen, self._look(), time.monotonic()
        return None if before == self._seen else next(file_problems(self._host, self._render), None)

    def _look(self):
        return [_signature(place) for place in self._places]


class NewDaemon(Daemon):
    monitor = None

    def step(self):
        drift = self.monitor and self.monitor.problem()
        if drift:
            self.report(SyncError(drift))
        super().step()

    def start_up(self):
        if self.annotation("post-config-action"):
            self.annotate(**{"post-config-action": ""})
        current, desired = self.annotated("currentConfig"), self.annotated("desiredConfig")
        self.host.rollback = None
        current = self.disk_wins(current)
        if self.forced:
            self.log(f"Skipping on-disk validation; {FORCE_FILE} present")
            yield from self._update(current, desired)
        self.monitor = self.monitor or DriftMonitor(self.host, current)
        self.validate(current)
        yield from self._finish_or_update(current, desired)

    def sync_steady(self):
        if self.annotation("desiredDrain") and not self._drain_settled():
            return
        change = self.pending_change()
        if change:
            old, new = self.on_disk() or change[0], change[1]
            if not self.forced:
                self.validate(old)
            yield from self._update(old, new)

    def missing(self, name):
        return f"missing MachineConfig {name}\n{super().missing(name)}"

    def try_pull(self, image):
        cause = self.pull_error(image)
        command = f"rpm-ostree rebase --experimental ostree-unverified-registry:{image}"
        return cause and f"Failed to update OS to {image} (will retry): error running {command}: error: {cause}"

    def pull_failure(self, image, error):
        """The cause is only in the log."""
        return f"Failed to update OS to {image} after retries: timed out waiting for the condition"

    def _finish_or_update(self, current, desired):
        if current.name != desired.name:
            yield from self._update(current, desired)
            return
        failure = f"failed to uncordon node: {self.machine.name} after 10 minutes. {SEE_CONTROLLER}"
        yield from self._request(f"uncordon-{current.name}", self.timing.uncordon_timeout, failure)
        self.set_done(current)
        self.log(f"In desired config {current.name}")
        self.monitor = self.monitor or DriftMonitor(self.host, current)

    def _update(self, old, new):
        self.monitor = None
        self.begin_update(old, new)
        forced = self.forced
        self.disk.remove(FORCE_FILE)
        actions = [REBOOT] if forced else disruption(old, new, self._policies())
        if needs_drain(old, new, actions):
            yield from self._drain()
        self._write(old, new, all_units=forced)
        try:
            yield from self._update_os(old, new, forced)
        except SyncError:
            self._write(new, old, all_units=False)
            raise
        self.disk.store_current_config(new)
        self.machine.updates += 1
        if REBOOT in actions:
            self.annotate(**{"post-config-action": "Rebooting"})
            yield from self.reboot(new)
        for action in actions:
            self._perform(action)
        while not self.host.kubelet_runs:
            yield
        self.annotated("currentConfig")
        yield from self._finish_or_update(new, self.annotated("desiredConfig"))

    def _write(self, old, new, all_units):
        self.write_files(old, new, all_units)
        if old.ssh_keys != new.ssh_keys:
            self.host.write_ssh_keys(new)

    def _update_os(self, old, new, forced):
        yield from self.wait_for_os()
        os_changed = forced or old.image != new.image
        if os_changed or old.kargs != new.kargs:
            if self.faults.ostree_busy:
                raise SyncError(
                    "failed to remove pending deployment: error running rpm-ostree cleanup -p: "
                    "error: Transaction in progress: upgrade"
                )
            self.host.staged = None
        if os_changed and new.image and new.image != self.host.booted.image:
            yield from self.pull(new.image)
            self.host.stage(image=new.image)
        self.host.stage_kargs(old, new)

    def _perform(self, action):
        if action["type"] == "Special":
            self.host.start(CRIO)
        elif action["type"] in ("Reload", "Restart"):
            self.host.start(action[action["type"].lower()]["serviceName"])

    def _policies(self):
        status = (self.api.get("MachineConfiguration", "cluster") or {}).get("status") or {}
        return (status.get("nodeDisruptionPolicyStatus") or {}).get("clusterPolicies") or DEFAULT_POLICIES

    def _drain(self):
        request = f"drain-{self.annotation('desiredConfig')}"
        if self.annotation("controlPlaneTopology") == "SingleReplica":
            self.log("Drain not required, skipping")
        elif self.annotation("lastAppliedDrain") == request:
            self.log("drain is already completed on this node")
        else:
            self.log("Update prepared; requesting cordon and drain via annotation to controller")
            failure = f"failed to drain node: {self.machine.name} after 1 hour. {SEE_CONTROLLER}"
            yield from self._request(request, self.timing.drain_timeout, failure)

    def _request(self, request, timeout, failure):
        self.annotate(desiredDrain=request)
        yield from self.wait(self._drain_settled, timeout, failure)

    def _drain_settled(self):
        """Equality is all that the real daemon tests, whatever the two say."""
        return self.annotation("desiredDrain") == self.annotation("lastAppliedDrain")


def _signature(place):
    try:
        found = os.lstat(place)
    except OSError:
        return None
    return found.st_ino, found.st_ctime_ns, found.st_size, found.st_mode
