"""The 4.6 daemon: it drains by itself, always reboots, and keeps a pending record in the journal."""

from __future__ import annotations

import hashlib
import time

from ..api import ApiError
from .daemon import Daemon, SyncError
from .disk import FORCE_FILE

PENDING_ID = "machine-config-daemon-pending-state"


class OldDaemon(Daemon):
    def start_up(self):
        record = self._pending_record()
        current, desired = self.annotated("currentConfig"), self.annotated("desiredConfig")
        pending = record and self.fetch(record["MESSAGE"])
        was_degraded = self.annotation("state") == "Degraded"
        if pending and record["BOOT_ID"] == self.host.boot_id:
            self.log("drain interrupted, retrying")
            yield from self._drain()
            yield from self._finalize(pending)
        current = self.disk_wins(current)
        if self.forced:
            self.log(f"Skipping on-disk validation; {FORCE_FILE} present")
            self.disk.remove(FORCE_FILE)
            yield from self._update(current, desired)
        self.validate(pending or current)
        if pending:
            self.set_done(pending)
            self._store_pending(pending, "0")
            current = pending
        if current.name != desired.name:
            yield from self._update(current, desired)
        if pending:
            self._cordon(False)
        if was_degraded:
            self.set_done(current)
        self.log(f"In desired config {current.name}")

    def sync_steady(self):
        try:
            change = self.pending_change()
        except SyncError as error:
            raise SyncError(f"prepping update: {error}") from error
        if change:
            yield from self._update(*change)

    def refusal(self, message):
        return f"{message}: unreconcilable"

    def try_pull(self, image):
        cause = self.pull_error(image)
        command = f"nice -- ionice -c 3 podman pull -q --authfile /var/lib/kubelet/config.json {image}"
        return cause and f"running {command} failed: {cause}"

    def pull_failure(self, image, error):
        return f"failed to run command nice (6 tries): timed out waiting for the condition: {error}\n: exit status 125"

    def _update(self, old, new):
        """Ends in a reboot or an error; it never returns."""
        self.begin_update(old, new)
        yield from self._drain()
        self._write(old, new)
        try:
            yield from self._update_os(old, new)
        except SyncError:
            self._write(new, old)
            raise
        self.machine.updates += 1
        yield from self._finalize(new)

    def _write(self, old, new):
        self.write_files(old, new)
        self.host.write_ssh_keys(new)
        self.disk.store_current_config(new)

    def _update_os(self, old, new):
        yield from self.wait_for_os()
        extracted = (old.image, old.packages) != (new.image, new.packages)
        if extracted:
            yield from self.pull(new.image)
        if new.image and new.image != self.host.booted.image:
            if not extracted:
                raise SyncError(_rebase_error(new.image, "opendir(/srv/repo): No such file or directory"))
            if self.faults.ostree_busy:
                raise SyncError(_rebase_error(new.image, "Transaction in progress: upgrade"))
            self.host.stage(image=new.image)
        self.host.stage_kargs(old, new)

    def _finalize(self, render):
        self._store_pending(render, "1")
        yield from self.reboot(render)

    def _pending_record(self):
        records = [entry for entry in self.host.journal if entry.get("MESSAGE_ID") == PENDING_ID]
        return records[-1] if records and records[-1]["PENDING"] == "1" else None

    def _store_pending(self, render, pending):
        self.host.record(render.name, MESSAGE_ID=PENDING_ID, BOOT_ID=self.host.boot_id, PENDING=pending)

    def _cordon(self, cordoned):
        if self.machine.cordoned != cordoned:
            self.api.patch("Node", self.machine.name, {"spec": {"unschedulable": cordoned or None}})

    def _drain(self):
        self._cordon(True)
        self.log("Update prepared; beginning drain")
        next_attempt = 0

        def drained():
            nonlocal next_attempt
            if time.monotonic() >= next_attempt:
                next_attempt = time.monotonic() + self.timing.retry
                for pod in self.machine.workloads():
                    self._evict(pod["metadata"])
            return not self.machine.workloads()

        failure = f"failed to drain node : {self.machine.name} after 1 hour"
        yield from self.wait(drained, self.timing.drain_timeout, failure)
        self.log("drain complete")

    def _evict(self, pod):
        name, namespace = pod["name"], pod["namespace"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name, "namespace": namespace}}
        try:
            self.api.request("POST", f"/api/v1/namespaces/{namespace}/pods/{name}/eviction", eviction)
        except ApiError as error:
            if error.status != 404:
                self.log(f'error when evicting pod "{name}" (will retry after 5s): {error.message}', "E")


def _rebase_error(image, cause):
    commit = hashlib.sha256(image.encode()).hexdigest()
    return (
        f"failed to update OS to {image} : with stdout output: : error running rpm-ostree rebase --experimental "
        f"/srv/repo:{commit} --custom-origin-url pivot://{image} --custom-origin-description Managed by "
        f"machine-config-operator: error: {cause}\n: exit status 1"
    )
