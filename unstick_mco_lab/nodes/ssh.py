"""SSH to the nodes. Each connection is handed to a real sshd in inetd mode, so none runs while the lab is idle."""

from __future__ import annotations

import shlex

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ..tools import tool
from .sandbox import PATH, program, session

CLIENT_DEFAULTS = """\
Host *
    User core
    IdentityFile "{folder}/id_ed25519"
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile "{folder}/known_hosts"
    GlobalKnownHostsFile /dev/null
    StrictHostKeyChecking yes
    UpdateHostKeys no
    BatchMode yes
"""
SERVER = """\
HostKey "{folder}/host_key"
AuthorizedKeysFile "{folder}/id_ed25519.pub"
AllowUsers core
AuthenticationMethods publickey
KexAlgorithms curve25519-sha256
StrictModes no
DisableForwarding yes
PermitTTY no
PermitUserRC no
"""


class Ssh:
    def __init__(self, sandboxes, folder):
        self._sandboxes, self.folder = sandboxes, folder
        self.config = folder / "config"
        folder.mkdir(exist_ok=True)
        _new_key(folder / "id_ed25519")
        self._host_key = _new_key(folder / "host_key")
        (folder / "sshd_config").write_text(SERVER.format(folder=folder))
        (folder / "passwd").write_text(f"core:*:1000:1000::{folder}:/bin/sh\n")
        self.forget_all()

    def forget_all(self):
        self.config.write_text(CLIENT_DEFAULTS.format(folder=self.folder))
        (self.folder / "known_hosts").write_text("")

    def add(self, machine, port):
        entry = f"Host {machine.name} {machine.address}\n    HostName {machine.address}\n    Port {port}\n"
        self.config.write_text(entry + self.config.read_text())
        with open(self.folder / "known_hosts", "a") as known_hosts:
            known_hosts.write(f"[{machine.address}]:{port} {self._host_key}\n")

    def serve(self, machine, connection):
        if not machine.powered or machine.faults.ssh_refused:
            return
        clean = [program("env"), "-i", f"PATH={PATH}", "USER=core", "HOME=/var/home/core"]
        login = shlex.join([*clean, *self._sandboxes.enter(machine, "login"), "bash", "-c"])
        force = f'ForceCommand=exec {login} "${{SSH_ORIGINAL_COMMAND:-bash}}"'
        sshd = [str(tool("sshd")), "-i", "-e", "-f", str(self.folder / "sshd_config"), "-o", force]
        # sshd runs as core, who exists only in a passwd file of its own namespace; it then needs no rights at all.
        own_passwd = shlex.join([program("mount"), "-n", "--bind", str(self.folder / "passwd"), "/etc/passwd"])
        as_core = shlex.join([program("unshare"), "--map-user=1000", "--map-group=1000", *sshd])
        namespaces = [program("unshare"), "--map-root-user", "--mount", "--pid", "--mount-proc", "--kill-child"]
        argv = [*namespaces, program("sh"), "-c", f"{own_passwd} && exec {as_core}"]
        with (
            open(self.folder / "sshd.log", "ab") as log,
            session(machine, "ssh", argv, stdin=connection, stdout=connection, stderr=log) as process,
        ):
            process.wait()


def _new_key(path):
    key = Ed25519PrivateKey.generate()
    path.touch(0o600)
    path.write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption())
    )
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
    path.with_suffix(".pub").write_text(f"{public}\n")
    return public
