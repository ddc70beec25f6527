"""The host programs as upstream's daemon calls them. They come before the usual ones when it runs on the nodes."""

from __future__ import annotations

import hashlib
import json
import re

from . import ostree, programs, systemd
from .calls import NotYet, ProgramError, RunOffline

UNIT_FILE_VERBS = ("is-enabled", "enable", "disable", "mask", "unmask", "preset")
REBOOT_DELAY = 1  # the daemon still has lines to log
# What each release tells the journal when an update begins, and when all of it is on the disk.
UPDATE_BEGINS = "Starting update from "
UPDATE_IS_WRITTEN = re.compile(
    r"Performing post config change|Rebooting node|skipping reboot|^PENDING=1$", re.MULTILINE
)


def systemctl(call):
    """Unit files are left to a copy of systemd's own client, which works on the node's disk alone."""
    verb = call.parse()[0][0]
    if verb in UNIT_FILE_VERBS:
        raise RunOffline
    if verb == "list-units":
        units = call.machine.host.units
        return "\n".join(f"{unit} loaded failed failed" for unit in units if units[unit] == "failed")
    if call.argv[1:] in (["try-restart", "rpm-ostreed"], ["restart", "update-ca-trust.service"]):
        return ""
    return systemd.systemctl(call)


def systemd_run(call):
    if "machine-config-daemon-reboot" not in call.argv:
        raise call.unsupported()
    call.machine.request_reboot(REBOOT_DELAY)
    return ""


def journalctl(call):
    """The last boot always ended well."""
    return "" if {"--list-boots", "-1"} & set(call.argv) else systemd.journalctl(call)


def log(call):
    """`logger`, with its input as the last argument."""
    machine, text = call.machine, call.argv[-1]
    daemon = machine.daemon
    if daemon and UPDATE_BEGINS in text:
        daemon.updating = True
    elif daemon and daemon.updating and UPDATE_IS_WRITTEN.search(text):
        _hang_if_asked(call)
        daemon.updating = False
        machine.updates += 1
    if "--journald" in call.argv:
        fields = dict(line.split("=", 1) for line in text.splitlines())
        machine.host.record(fields.pop("MESSAGE"), **fields)
    else:
        machine.host.record(text)
    return ""


def rpm_ostree(call):
    argv, machine = call.argv, call.machine
    if argv[1] == "--version":
        return "rpm-ostree:\n Version: '2025.6'\n Features:\n  - rust\n  - compose\n  - container"
    if argv[1] == "rebase":
        _hang_if_asked(call)
        if call.from_daemon and not machine.release.is_new:
            return _rebase(call)
    return ostree.rpm_ostree(call)


def _rebase(call):
    """4.6 rebases on a repository that it has taken out of the image."""
    (_verb, source), options = call.parse("--custom-origin-url", "--custom-origin-description")
    repository, machine = source.rpartition(":")[0], call.machine
    if machine.faults.ostree_busy:
        raise ProgramError(ostree.BUSY)
    if not machine.disk.exists(repository):
        raise ProgramError(f"error: opendir({repository}): No such file or directory")
    machine.host.stage(image=options["--custom-origin-url"][0].removeprefix("pivot://"))
    return ""


def oc(call):
    """`oc image extract`"""
    words, options = call.parse("--path", "--registry-config")
    if words[:2] != ["image", "extract"]:
        raise call.unsupported()
    if error := call.machine.pull_error(words[2], call.proxy):
        raise ProgramError(error)
    call.machine.disk.write(options["--path"][0].partition(":")[2] + "/srv/repo/config", "")
    return ""


def podman(call):
    verb, image = call.argv[1], call.argv[-1]
    if verb == "inspect" and "--type=image" in call.argv:
        return json.dumps([{"Labels": {"com.coreos.ostree-commit": hashlib.sha256(image.encode()).hexdigest()}}])
    answers = {"version": "5.4.0", "images": "[]", "kill": "", "rm": ""}
    return answers[verb] if verb in answers else programs.podman(call)


def _hang_if_asked(call):
    if call.from_daemon and call.machine.faults.update_hangs:
        raise NotYet


PROGRAMS = {
    "systemctl": systemctl,
    "systemd-run": systemd_run,
    "journalctl": journalctl,
    "lab-log": log,
    "rpm-ostree": rpm_ostree,
    "oc": oc,
    "podman": podman,
    "getent": lambda call: f"{call.argv[-1]}:*:19000:0:99999:7:::",
    **dict.fromkeys(("mount", "nmstatectl", "ostree", "update-ca-trust", "usermod"), lambda call: ""),
}
