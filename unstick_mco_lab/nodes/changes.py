"""Whether the daemon accepts a change between two renders, and what the change costs."""

from __future__ import annotations

from .disk import REGISTRIES
from .registries import needs_no_drain

REBOOT = {"type": "Reboot"}
NOTHING = {"type": "None"}
RELOAD_CRIO = {"type": "Reload", "reload": {"serviceName": "crio.service"}}
RESTART_CRIO = {"type": "Restart", "restart": {"serviceName": "crio.service"}}

# In the shape of MachineConfiguration's status.nodeDisruptionPolicyStatus.clusterPolicies.
DEFAULT_POLICIES = {
    "files": [
        {"path": path, "actions": [action]}
        for path, action in {
            "/var/lib/kubelet/config.json": NOTHING,
            "/etc/machine-config-daemon/no-reboot/containers-gpg.pub": RELOAD_CRIO,
            "/etc/containers/policy.json": RELOAD_CRIO,
            REGISTRIES: {"type": "Special"},
            "/etc/containers/registries.d": RELOAD_CRIO,
            "/etc/crio/policies": RELOAD_CRIO,
            "/etc/nmstate/openshift": NOTHING,
            "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt": RESTART_CRIO,
        }.items()
    ],
    "sshkey": {"actions": [NOTHING]},
}


def unreconcilable(old, new):
    """Why the daemon refuses the change, or None."""
    if old.section("passwd", "groups") != new.section("passwd", "groups"):
        return "ignition Passwd Groups section contains changes"
    users = new.section("passwd", "users")
    if users != old.section("passwd", "users") and any(user.get("name") != "core" for user in users):
        return "ignition passwd user section contains unsupported changes: non-core user"
    for name in ("disks", "filesystems", "raid", "directories", "links"):
        wanted = new.section("storage", name)
        if wanted != old.section("storage", name) and (wanted or name != "links"):
            return f"ignition {name} section contains changes"
    for entry in new.section("storage", "files"):
        if entry.get("append"):
            return f"ignition file {entry['path']} includes append"
    if bool(old.spec.get("fips")) != bool(new.spec.get("fips")):
        return "detected change to FIPS flag; refusing to modify FIPS on a running cluster"
    return None


def disruption(old, new, policies):
    """The actions that follow the change under node disruption policies. A reboot replaces all others."""
    if (old.image, old.kargs, old.packages) != (new.image, new.kargs, new.packages):
        return [REBOOT]
    by_path = {policy["path"].rstrip("/"): policy["actions"] for policy in policies.get("files") or []}
    by_unit = {policy["name"]: policy["actions"] for policy in policies.get("units") or []}
    actions = []
    for path in _changed(old.files, new.files):
        covering = [prefix for prefix in by_path if f"{path}/".startswith(f"{prefix}/")]
        actions += by_path[max(covering, key=len)] if covering else [REBOOT]
    for name in _changed(old.units, new.units):
        actions += by_unit.get(name, [REBOOT])
    if old.ssh_keys != new.ssh_keys:
        actions += (policies.get("sshkey") or {}).get("actions") or []
    return [REBOOT] if REBOOT in actions else actions


def needs_drain(old, new, actions):
    types = {action["type"] for action in actions}
    if types & {"Reboot", "Drain"}:
        return True
    return "Special" in types and not needs_no_drain(old.content(REGISTRIES), new.content(REGISTRIES))


def _changed(old, new):
    return sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
