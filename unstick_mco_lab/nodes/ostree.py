"""A stand-in for rpm-ostree."""

from __future__ import annotations

import hashlib
import json

from .calls import ProgramError, values
from .host import OS_IMAGE
from .render import split_kargs
from .settings import OLD

TRANSPORT = "ostree-unverified-registry:"
LOCAL_TRANSPORT = "ostree-unverified-image:containers-storage:"
BUSY = "error: Transaction in progress: upgrade"
KARG_EDITS = ("--append", "--append-if-missing", "--delete", "--delete-if-present")


def rpm_ostree(call):
    (verb, *words), options = call.parse(*KARG_EDITS)
    host = call.machine.host
    if verb == "status":
        return _status_json(host, options) if "--json" in options else _status_text(host)
    if verb == "kargs" and not values(options, *KARG_EDITS):
        return " ".join(host.default_deployment.kargs)
    call.require_root("error: rpmostreed OS operation not allowed for user")
    if host.faults.ostree_busy:
        raise ProgramError(BUSY)
    if verb == "kargs":
        host.stage(kargs=_edited_kargs(list(host.default_deployment.kargs), options))
    elif verb == "rebase" and host.flavour != OLD and words[0].startswith(TRANSPORT):
        image = words[0].removeprefix(TRANSPORT)
        if error := call.machine.pull_error(image, None):
            raise ProgramError(error)
        host.stage(image=image)
    elif verb == "cleanup":
        host.staged = None if values(options, "-p", "--pending") else host.staged
        host.rollback = None if values(options, "-r", "--rollback") else host.rollback
        return "Transaction complete; bootconfig swap: yes"
    else:
        raise call.unsupported()
    return 'Staging deployment...done\nChanges queued for next boot. Run "systemctl reboot" to start a reboot'


def _edited_kargs(kargs, options):
    def given(option):
        return [arg for value in values(options, option) for arg in split_kargs(value)]

    for arg in given("--delete"):
        if arg not in kargs:
            raise ProgramError(f"error: No karg '{arg}' found")
    kargs = [arg for arg in kargs if arg not in given("--delete") + given("--delete-if-present")]
    return (*kargs, *given("--append"), *(arg for arg in given("--append-if-missing") if arg not in kargs))


def _deployments(host):
    roles = {"staged": host.staged, "booted": host.booted, "rollback": host.rollback}
    return [(role, deployment) for role, deployment in roles.items() if deployment]


def _status_json(host, options):
    only_booted = values(options, "-b", "--booted")
    status = {
        "deployments": [
            _describe(host, *item) for item in _deployments(host) if item[0] == "booted" or not only_booted
        ],
        "transaction": ["upgrade", ":1.42", "/org/projectatomic/rpmostree1/rhcos"] if host.faults.ostree_busy else None,
        "cached-update": None,
    }
    return json.dumps(status, indent=2, separators=(",", " : "))


def _transport(host, deployment):
    if host.flavour == OLD:
        return "pivot://"
    return LOCAL_TRANSPORT if deployment.image in host.pinned_images else TRANSPORT


def _describe(host, role, deployment):
    checksum = hashlib.sha256(deployment.image.encode()).hexdigest()
    if host.flavour == OLD:
        origin = {
            "origin": checksum,
            "custom-origin": [f"pivot://{deployment.image}", "Managed by machine-config-operator"],
        }
    else:
        origin = {
            "container-image-reference": _transport(host, deployment) + deployment.image,
            "container-image-reference-digest": deployment.image.partition("@")[2],
        }
    return {
        "id": f"rhcos-{checksum}.0",
        "osname": "rhcos",
        "serial": 0,
        "checksum": checksum,
        "version": OS_IMAGE[host.flavour].split()[-2],
        **origin,
        "booted": role == "booted",
        "staged": role == "staged",
        "pinned": False,
        "unlocked": "none",
        "packages": host.faults.layered_packages,
        "requested-packages": host.faults.layered_packages,
        "requested-local-packages": [],
        "base-removals": [],
        "requested-base-removals": [],
        "base-local-replacements": [],
        "requested-base-local-replacements": [],
    }


def _status_text(host):
    rows = [
        f"{'*' if role == 'booted' else ' '} {_transport(host, deployment)}{deployment.image}"
        for role, deployment in _deployments(host)
    ]
    return "\n".join([f"State: {'busy' if host.faults.ostree_busy else 'idle'}", "Deployments:", *rows])
