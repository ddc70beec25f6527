"""Runs commands with a node's folder as their root, in user, mount, PID and network namespaces of their own.

All that they see of this machine is read-only: its shared libraries, three devices, and copies of common programs.
"""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import threading
from pathlib import Path

from ..isolation import require_isolation
from .programs import PROGRAMS

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
SCRIPTS = Path(__file__).with_name("bin")
COPIED = """
    [ awk base64 basename bash cat chgrp chmod chown chroot cksum cmp comm cp cut date dd diff dirname echo
    env expr false find flock grep gzip head id install ln ls md5sum mkdir mkfifo mktemp mv nice nohup od paste
    printenv printf pwd readlink realpath rm rmdir sed seq setsid sha1sum sha256sum sha512sum sleep sort stat sync
    tac tail tar tee test timeout touch tr true truncate uname uniq unlink wc whoami xargs
"""
DEVICES = ("null", "zero", "urandom")
DEVICE_LINKS = {"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
SYSTEM = ("usr", "lib", "lib64", "dev", "proc")
LOCKED_FLAGS = {"nosuid": os.ST_NOSUID, "nodev": os.ST_NODEV, "noexec": os.ST_NOEXEC}


def program(name):
    found = shutil.which(name, path=f"{PATH}:/sbin:/bin")
    if found is None:
        raise FileNotFoundError(f"the lab's nodes need the program {name}")
    return found


@contextlib.contextmanager
def session(machine, route, argv, **options):
    """A process that ends with the block, or when the machine ends its sessions."""

    def end():
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    with subprocess.Popen(argv, start_new_session=True, **options) as process:
        machine.sessions.append(route)
        machine.open_sessions[end] = route
        try:
            yield process
        finally:
            end()
            del machine.open_sessions[end]


def install_scripts(folder, usr):
    for script in folder.iterdir():
        shutil.copyfile(script, usr / "bin" / script.name)
        (usr / "bin" / script.name).chmod(0o755)


class Sandboxes:
    def __init__(self, usr, spool):
        self._usr, self._spool = usr, spool
        self._lock = threading.Lock()

    def usr(self):
        """The folder that every node has as /usr."""
        with self._lock:
            if not self._usr.exists():
                self._install_programs()
        return self._usr

    def enter(self, machine, view):
        """The argv prefix that runs a command in the daemon's "container", or in core's "login"."""
        # The inner shell stays as PID 1, so that the command gets signals as any process does.
        return [*self._prefix(machine, view, "--net"), "/usr/bin/sh", "-c", '"$@"; exit', "sh"]

    def for_daemon(self, machine):
        """The same for upstream's daemon, on the host. It needs the API server, so it stays in the lab's network."""
        require_isolation()
        return self._prefix(machine, "host", "--uts", "--ipc")

    def _prefix(self, machine, view, *namespaces):
        folder = machine.host.folder
        self.usr()
        with self._lock:
            if not (folder / "container").exists():
                self._prepare(machine.name, folder)
        mount = shlex.join([program("mount"), "-n", "-a", "-T", str(folder / f"{view}.fstab")])
        chroot = shlex.join([program("chroot"), str(folder / view)])
        unshare = [program("unshare"), "--map-root-user", "--mount", "--pid", *namespaces, "--kill-child"]
        return [*unshare, program("sh"), "-c", f'{mount} && exec {chroot} "$@"', "sh"]

    def _install_programs(self):
        programs = self._usr / "bin"
        programs.mkdir(parents=True)
        for name in COPIED.split():
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(program(name), programs / name)
        install_scripts(SCRIPTS, self._usr)
        (self._usr / "etc").mkdir()
        links = {"bin/sh": "bash", "sbin": "bin", "local": "../var/usrlocal", "lib": "../lib", "lib64": "../lib64"}
        for name, target in {**links, **{f"bin/{name}": "host-call" for name in PROGRAMS}}.items():
            (self._usr / name).symlink_to(target)

    def _prepare(self, name, folder):
        container, login, host = folder / "container", folder / "login", folder / "host"
        for path in (login, host, folder / "dev/lab", *(container / part for part in (*SYSTEM, "rootfs"))):
            path.mkdir(parents=True)
        for part in ("etc", "run", "tmp", "var"):
            (container / part).mkdir()
        for part in ("bin", "sbin"):
            (container / part).symlink_to("usr/bin")
        for device in DEVICES:
            (folder / "dev" / device).touch()
        for link, target in DEVICE_LINKS.items():
            (folder / "dev" / link).symlink_to(target)
        (folder / "dev/node").write_text(name)

        def system(root):
            return [(host / part, root / part, "rbind") for part in SYSTEM]

        (folder / "disk/usr/etc").mkdir(exist_ok=True)
        base = self._host_mounts(folder, host)
        _write_fstab(folder / "host.fstab", base)
        _write_fstab(folder / "container.fstab", [*base, *system(container), (host, container / "rootfs", "rbind")])
        # One user is mapped, so core's lack of rights is a read-only disk, and sudo is a chroot to the writable one.
        writable = [(host / part, login / part, "bind") for part in ("tmp", "var/tmp", "var/home/core")]
        as_core = [_read_only(folder / "disk", login), *system(login), *writable, (host, login / "sysroot", "rbind")]
        _write_fstab(folder / "login.fstab", [*base, *as_core])

    def _host_mounts(self, folder, host):
        units = self._usr / "systemd"  # where systemd's own client runs, it must not see this machine's units
        return [
            (folder / "disk", host, "bind"),
            _read_only(self._usr, host / "usr"),
            _read_only(folder / "disk/usr/etc", host / "usr/etc"),
            *(
                _read_only(Path("/", name).resolve(), host / name)
                for name in ("lib", "lib64")
                if Path("/", name).exists()
            ),
            *([_read_only(units, host / "lib/systemd")] if units.exists() else []),
            _read_only(folder / "dev", host / "dev"),
            *(_read_only(Path("/dev", device), host / "dev" / device) for device in DEVICES),
            (self._spool, host / "dev/lab", "bind"),
            ("proc", host / "proc", "ro,nosuid,nodev,noexec"),
            _read_only(folder / "cmdline", host / "proc/cmdline"),
            _read_only(folder / "boot_id", host / "proc/sys/kernel/random/boot_id"),
        ]


def _read_only(source, target):
    """A user namespace may not drop the flags of a mount that it inherits, so they are repeated."""
    flags = os.statvfs(source).f_flag
    return source, target, ",".join(["bind", "ro", *(name for name, bit in LOCKED_FLAGS.items() if flags & bit)])


def _write_fstab(path, mounts):
    def field(value):
        return str(value).replace(" ", "\\040")

    rows = [
        (field(source), field(target), "proc" if source == "proc" else "none", how) for source, target, how in mounts
    ]
    path.write_text("".join(" ".join(row) + "\n" for row in rows))
