"""A node's operating system: deployments, services, the journal and the boot."""

from __future__ import annotations

import time
import uuid
from typing import NamedTuple

from .disk import VENDOR_UNITS, Disk
from .render import Render
from .settings import NEW, OLD
from .startup import start_error

CRIO, KUBELET = "crio.service", "kubelet.service"
BASE_KARGS = ("rw", "console=tty0", "ignition.platform.id=metal", "ostree=/ostree/boot.1/rhcos/0/0")
OS_IMAGE = {
    OLD: "Red Hat Enterprise Linux CoreOS 46.82.202107152218-0 (Ootpa)",
    NEW: "Red Hat Enterprise Linux CoreOS 9.6.20251023-0 (Plow)",
}
SSH_KEYS = {OLD: "/home/core/.ssh/authorized_keys", NEW: "/home/core/.ssh/authorized_keys.d/ignition"}


class Deployment(NamedTuple):
    image: str
    kargs: tuple


class Host:
    def __init__(self, name, folder, release, faults, render):
        """A host with nothing but the render's OS on it."""
        self.name, self.folder, self.release, self.faults = name, folder, release, faults
        self.flavour = release.flavour
        self.disk = Disk(folder / "disk")
        self.booted = Deployment(render.image, (*BASE_KARGS, *render.kargs))
        self.staged = self.rollback = None
        self.ever_managed_kargs = set(render.kargs)
        self.units = {}  # name -> active or failed; the rest are inactive
        self.free_kib = {}  # mount point -> what df says is free, or None for an error; the rest have room
        self.pinned_images = set()  # those that a PinnedImageSet has put into local storage
        self.journal = []
        self.boot_id = None
        self._write_base()
        self.boot()

    @property
    def default_deployment(self):
        return self.staged or self.booted

    @property
    def kubelet_runs(self):
        return self.units.get(KUBELET) == "active"

    def install(self, render):
        self.disk.update_files(Render({"metadata": {"name": ""}}), render)
        self.write_ssh_keys(render)
        self.disk.store_current_config(render)
        self.boot()

    def stage(self, **changes):
        self.staged = self.default_deployment._replace(**changes)

    def stage_kargs(self, old, new):
        if old.kargs != new.kargs:
            self.ever_managed_kargs.update(new.kargs)
            self.stage(kargs=(*(arg for arg in self.default_deployment.kargs if arg not in old.kargs), *new.kargs))

    def write_ssh_keys(self, render):
        self.disk.write(SSH_KEYS[self.flavour], "".join(f"{key}\n" for key in render.ssh_keys), 0o600)

    def shut_down(self):
        self.units = {}
        if self.staged and not self.faults.loses_staged_os:
            self.rollback, self.booted = self.booted, self.staged
        self.staged = None
        self.disk.empty("run")
        self.disk.empty("tmp")

    def boot(self):
        self.boot_id = str(uuid.uuid4())
        (self.folder / "boot_id").write_text(f"{self.boot_id}\n")
        (self.folder / "cmdline").write_text(" ".join(self.booted.kargs) + "\n")
        self.units = dict.fromkeys(VENDOR_UNITS - {CRIO, KUBELET}, "active")
        self.start(CRIO)
        self.start(KUBELET)

    def start(self, unit):
        """Start or restart a unit. Returns systemctl's complaint, or None."""
        if self.disk.enablement(unit) == "masked":
            return f"Failed to start {unit}: Unit {unit} is masked."
        if unit == KUBELET and self.units.get(CRIO) != "active":
            return f"A dependency job for {unit} failed. See 'journalctl -xe' for details."
        error = self._start_error(unit)
        if error:
            self.stop(unit)
            self.units[unit] = "failed"
            self.record(error, _SYSTEMD_UNIT=unit)
            return (
                f"Job for {unit} failed because the control process exited with error code.\n"
                f'See "systemctl status {unit}" and "journalctl -xe" for details.'
            )
        self.units[unit] = "active"
        return None

    def stop(self, unit):
        self.units.pop(unit, None)
        if unit == CRIO:
            self.units.pop(KUBELET, None)

    def record(self, message, **fields):
        stamp = {"__REALTIME_TIMESTAMP": str(time.time_ns() // 1000), "_BOOT_ID": self.boot_id.replace("-", "")}
        self.journal.append({**stamp, "_UID": "0", "_HOSTNAME": self.name, "MESSAGE": message, **fields})

    def _start_error(self, unit):
        if unit in self.faults.failing_units:
            return f"{unit}: Main process exited, code=exited, status=1/FAILURE"
        return start_error(self.disk, unit)

    def _write_base(self):
        self.disk.write("/etc/hostname", f"{self.name}\n")
        self.disk.write("/etc/os-release", _os_release(self.release))
        self.disk.write("/etc/passwd", "root:x:0:0::/root:/bin/bash\ncore:x:1000:1000::/var/home/core:/bin/bash\n")
        self.disk.write("/etc/group", "root:x:0:\ncore:x:1000:\n")


def _os_release(release):
    """From 4.19 RHCOS goes by RHEL's name and version."""
    if release.number >= (4, 19):
        fields = {"ID": "rhel", "VERSION_ID": "9.6"}
    else:
        fields = {"ID": "rhcos", "VERSION_ID": release.minor, "RHEL_VERSION": "9.2" if release.is_new else "8.2"}
    fields.update(PLATFORM_ID=f"platform:el{9 if release.is_new else 8}", VARIANT_ID="coreos")
    fields.update(OPENSHIFT_VERSION=release.minor, PRETTY_NAME=OS_IMAGE[release.flavour])
    return "".join(f'{name}="{value}"\n' for name, value in fields.items())
