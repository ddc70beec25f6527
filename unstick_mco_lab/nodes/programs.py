"""Answers the stand-in host programs. bin/host-call, inside the sandbox, passes each call here through a FIFO."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import threading

from .calls import Call, NotYet, ProgramError, RunOffline
from .ostree import rpm_ostree
from .space import df, du
from .systemd import journalctl, reboot, systemctl


def podman(call):
    words, _options = call.parse("--authfile", "--format", "--retry", "--retry-times", "--cert-dir")
    words = words[1:] if words[:1] in (["image"], ["manifest"]) else words
    if len(words) != 2 or words[0] not in ("pull", "inspect", "exists", "rmi"):
        raise call.unsupported()
    call.require_root("Error: open /var/lib/kubelet/config.json: permission denied")
    image = words[1].removeprefix("docker://")
    error = call.machine.pull_error(image, call.proxy)
    if error and words[0] != "rmi":
        raise ProgramError(error, 125 if call.argv[0] == "podman" else 1)
    digest = image.partition("@")[2] or f"sha256:{hashlib.sha256(image.encode()).hexdigest()}"
    if words[0] == "inspect":
        return json.dumps({"Name": image.partition("@")[0], "Digest": digest, "Os": "linux"}, indent=4)
    return digest.partition(":")[2] if words[0] == "pull" else ""


def relabel(call):
    """The lab has no SELinux; the call is only recorded."""
    call.require_root(f"{call.argv[0]}: Permission denied")
    return ""


PROGRAMS = {
    "systemctl": systemctl,
    "journalctl": journalctl,
    "reboot": reboot,
    "rpm-ostree": rpm_ostree,
    "df": df,
    "du": du,
    "podman": podman,
    "skopeo": podman,
    "restorecon": relabel,
    "chcon": relabel,
    "selinuxenabled": lambda call: "",
    "hostname": lambda call: call.machine.name,
}


class HostPrograms:
    def __init__(self, fleet, spool):
        self._fleet, self.spool = fleet, spool
        self.known = dict(PROGRAMS)
        spool.mkdir(exist_ok=True)
        (spool / "calls").unlink(missing_ok=True)
        os.mkfifo(spool / "calls")
        self._calls = os.open(spool / "calls", os.O_RDWR)
        self._thread = threading.Thread(target=self._serve, name="host programs", daemon=True)
        self._thread.start()

    def close(self):
        os.write(self._calls, b"\n")
        self._thread.join()

    def _serve(self):
        with open(self._calls) as calls:
            while name := calls.readline().strip():
                with contextlib.suppress(OSError, KeyError):  # the caller or its node is gone
                    self._answer(self.spool / os.path.basename(name))

    def _answer(self, folder):
        node, user, proxy, *argv = (folder / "request").read_text(errors="replace").split("\0")[:-1]
        machine = self._fleet[node]
        call = Call(machine, argv, user != "core", proxy, user == "daemon")
        with self._fleet.lock:
            (machine.daemon_calls if call.from_daemon else machine.host_calls).append(argv)
            try:
                status, stdout, stderr = 0, self.known[argv[0]](call), ""
            except (NotYet, RunOffline) as answer:
                status, stdout, stderr = "again" if isinstance(answer, NotYet) else "offline", "", ""
            except ProgramError as error:
                status, stdout, stderr = error.status, error.stdout, str(error)
            except (ValueError, IndexError) as error:
                status, stdout, stderr = 1, "", f"{argv[0]}: invalid arguments: {error}"
        for name, text in (("stdout", stdout), ("stderr", stderr)):
            (folder / name).write_text(text and f"{text}\n")
        with open(os.open(folder / "status", os.O_WRONLY | os.O_NONBLOCK), "w") as reply:
            reply.write(f"{status}\n")
