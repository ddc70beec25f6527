"""What upstream's daemon needs of a node: more of an OS than a stand-in does, a first disk, and a sandbox to run in."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
from pathlib import Path

from ..kinds import KINDS
from ..process import THRIFTY_GO, Process, poll
from .dbus import SystemdSocket
from .disk import VENDOR_UNITS
from .real_programs import PROGRAMS
from .render import SYSTEMD
from .sandbox import PATH, install_scripts, program

BINARY = "/usr/bin/machine-config-daemon"
HOME = "/usr/daemon-home"
FOLDERS = f"/etc/docker/certs.d {SYSTEMD}/multi-user.target.wants /etc/yum.repos.d /var/log/pods"
KUBECONFIGS = ("/etc/kubernetes/kubeconfig", "/var/lib/kubelet/kubeconfig")
# The real templates change these units without bringing them.
SHIPPED_UNITS = {
    *(VENDOR_UNITS - {"kubelet.service"}),
    *(f"{name}.service" for name in ("ovsdb-server", "ovs-vswitchd", "rpm-ostreed", "zincati")),
}
SHIPPED_UNIT = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
# The 4.6 daemon asks a registry itself before it falls back on podman. With this it sends no request.
NO_REGISTRY = '[[registry]]\nlocation = "quay.io"\nblocked = true\n'


class RealSystem:
    def __init__(self, binary, kubeconfig, sandboxes, folder):
        self._kubeconfig, self._sandboxes, self._disks = kubeconfig, sandboxes, folder / "first-disks"
        self._furnish(sandboxes.usr(), binary)

    def install(self, machine, render):
        """The daemon writes the first disk. Other nodes with the same config get a copy, in later scenarios too."""
        host, disk = machine.host, machine.disk
        first = self._disks / hashlib.sha256(json.dumps(render.spec, sort_keys=True).encode()).hexdigest()
        if first.exists():
            shutil.rmtree(disk.root)
            shutil.copytree(first, disk.root, symlinks=True)
        else:
            self._write_first_disk(machine, render)
            shutil.copytree(disk.root, first, symlinks=True)
        disk.write("/etc/hostname", f"{machine.name}\n")
        disk.store_current_config(render)
        disk.ever_managed |= render.paths
        host.boot()

    def run(self, machine, flags, env):
        machine.disk.locate("/run/secrets").mkdir(exist_ok=True)
        machine.disk.link("/run/machine-config-daemon-bin", "/usr/bin")  # where it mounts its container's programs
        command = [BINARY, "start", "--root-mount=/", f"--node-name={machine.name}", *flags]
        env = {**env, **THRIFTY_GO, "PATH": PATH, "HOME": HOME, "LAB_CALLER": "daemon"}
        return Run(machine, [*self._sandboxes.for_daemon(machine), *command], env)

    def _write_first_disk(self, machine, render):
        host, disk = machine.host, machine.disk
        for folder in FOLDERS.split():
            disk.locate(folder).mkdir(parents=True, exist_ok=True)
        disk.link("/var/run", "../run")
        for path in KUBECONFIGS:
            disk.write(path, self._kubeconfig.read_bytes(), 0o600)
        # It gives the SSH keys to core, and its namespace has only one user.
        disk.write("/etc/passwd", "root:x:0:0::/root:/bin/bash\ncore:x:0:0::/var/home/core:/bin/bash\n")
        disk.write("/etc/group", "root:x:0:\ncore:x:0:\n")
        config = {**render.object, "apiVersion": KINDS["MachineConfig"].api_version, "kind": "MachineConfig"}
        disk.write("/tmp/first.json", json.dumps(config))
        run = self.run(machine, ["--once-from=/tmp/first.json", "--skip-reboot"], {})
        try:
            poll(lambda: not run.running, f"the first disk of {machine.name}", timeout=600)
        finally:
            run.kill()
        log = "".join(run.new_lines())
        built_for = re.search(r"\] Version: v(\d+\.\d+)\.", log)
        if built_for and built_for[1] != machine.release.minor:
            raise ValueError(f"the daemon is of {built_for[1]}, but the controller is of {machine.release.minor}")
        if run.status:
            raise ChildProcessError(f"the daemon could not install {machine.name}:\n{log[-3000:]}")
        host.staged, host.journal = None, []  # the node already boots this render's image and arguments
        host.shut_down()

    def _furnish(self, usr, binary):
        shutil.copy(binary, usr / "bin/machine-config-daemon")
        shutil.copy(program("systemctl"), usr / "bin/systemctl-offline")
        install_scripts(Path(__file__).with_name("real_bin"), usr)
        for name in PROGRAMS:
            with contextlib.suppress(FileExistsError):
                (usr / "bin" / name).symlink_to("host-call")
        files = {
            "daemon-home/.config/containers/registries.conf": NO_REGISTRY,
            "systemd/system-preset/99-default.preset": "disable *\n",
            **{f"systemd/system/{unit}": SHIPPED_UNIT for unit in SHIPPED_UNITS},
        }
        for path, text in files.items():
            (usr / path).parent.mkdir(parents=True, exist_ok=True)
            (usr / path).write_text(text)


class Run:
    """One process of the daemon. Its log stays in the node's folder."""

    def __init__(self, machine, command, env):
        folder = machine.host.folder
        log = folder / f"daemon-{len(list(folder.glob('daemon-*.log'))):03}.log"
        self._socket = SystemdSocket(machine.disk, lambda: _unit_files(machine.disk))
        self._process = Process(command, log, env)
        self._offset = 0

    @property
    def status(self):
        return self._process.status

    @property
    def running(self):
        return self.status is None

    def new_lines(self):
        with self._process.log.open("rb") as log:
            log.seek(self._offset)
            whole, newline, _unfinished = log.read().rpartition(b"\n")
        self._offset += len(whole + newline)
        return (whole + newline).decode(errors="replace").splitlines(keepends=True)

    def signal(self, number):
        """To the daemon itself: the child of `unshare` that is in another PID namespace. False if there is none."""
        pid = self._process.pid
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split() if self.running else ():
                if os.readlink(f"/proc/{child}/ns/pid") != os.readlink("/proc/self/ns/pid"):
                    os.kill(int(child), number)
                    return True
        return False

    def kill(self):
        """Returns when nothing of it can write to the disk any more."""
        if self.signal(signal.SIGKILL):
            poll(lambda: not self.running, "the daemon to end", interval=0.01)
        self._process.stop()
        self._socket.close()


def _unit_files(disk):
    own = [place.name for place in disk.locate(SYSTEMD).iterdir() if not place.is_dir()]
    paths = [*(f"/usr/lib/systemd/system/{unit}" for unit in SHIPPED_UNITS), *(f"{SYSTEMD}/{unit}" for unit in own)]
    return [(path, disk.enablement(os.path.basename(path))) for path in paths]
