"""What moving a node from one rendered config to another costs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from . import kinds
from .config_diff import FILE, UNIT, USER, Change, diff_configs
from .objects import Json, dig, dig_list, dig_map, dig_text
from .snapshot import Snapshot
from .text import listing

NONE, RELOAD, DRAIN, REBOOT = "none", "reload", "drain", "reboot"
ACTIONS = (NONE, RELOAD, DRAIN, REBOOT)

REGISTRIES_CONF = "/etc/containers/registries.conf"
# Stands for "reload or drain, by what changed in registries.conf".
_SPECIAL = "special"
# The daemon's built-in rules: path or folder, action, first release.
_BUILT_IN = (
    ("/etc/kubernetes/kubelet-ca.crt", NONE, (4, 7)),
    ("/var/lib/kubelet/config.json", NONE, (4, 7)),
    (REGISTRIES_CONF, _SPECIAL, (4, 7)),
    ("/etc/containers/policy.json", RELOAD, (4, 10)),
    ("/etc/machine-config-daemon/no-reboot/containers-gpg.pub", RELOAD, (4, 10)),
    ("/etc/mco/internal-registry-pull-secret.json", NONE, (4, 14)),
    ("/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt", RELOAD, (4, 14)),
    ("/etc/containers/registries.d", RELOAD, (4, 16)),
    ("/etc/nmstate/openshift", NONE, (4, 16)),
    ("/etc/crio/policies", RELOAD, (4, 17)),
)
_POLICY_ACTIONS = {
    "None": NONE,
    "Reload": RELOAD,
    "Restart": RELOAD,
    "DaemonReload": RELOAD,
    "Drain": DRAIN,
    "Special": _SPECIAL,
}


class Disruption(NamedTuple):
    action: str
    why: str
    # False where a reboot is assumed for want of knowledge.
    certain: bool = True


def costliest(actions: Iterable[str]) -> str:
    return max(actions, key=ACTIONS.index, default=NONE)


def disruption(snapshot: Snapshot, old_name: str, new_name: str) -> Disruption:
    if old_name == new_name:
        return Disruption(NONE, "the config is the same")
    if not snapshot.since(4, 7):
        return Disruption(REBOOT, "up to 4.6 every new config reboots the node")
    old, new = snapshot.body_of(old_name), snapshot.body_of(new_name)
    if not old or not new:
        return Disruption(REBOOT, f"assumed: the contents of {new_name if old else old_name} are not at hand", False)
    diff = diff_configs(old, new)
    costs = [(change, action_for(snapshot, change)) for change in diff.changes]
    action = costliest(cost for change, cost in costs)
    if action != REBOOT and diff.unknown:
        return Disruption(REBOOT, f"assumed: {listing(diff.unknown, 3)}", False)
    if action != REBOOT and costs and snapshot.release is None:
        return Disruption(REBOOT, "assumed: the release is unknown", False)
    return Disruption(action, listing(change for change, cost in costs if cost == action) or "the contents are equal")


def action_for(snapshot: Snapshot, change: Change) -> str:
    """What one change costs, by the release's rules and the cluster's NodeDisruptionPolicy."""
    if not snapshot.since(4, 7):
        return REBOOT
    policy = _policy(snapshot)
    actions = [REBOOT]
    if change.kind == USER:
        actions = _stated(dig(policy, "sshkey")) or [NONE]
    elif change.kind == UNIT:
        rules = {dig_text(rule, "name"): _stated(rule) for rule in dig_list(policy, "units")}
        actions = rules.get(change.name) or actions
    elif change.kind == FILE:
        rules = {path: [action] for path, action, first in _BUILT_IN if snapshot.since(*first)}
        rules.update({dig_text(rule, "path").rstrip("/"): _stated(rule) for rule in dig_list(policy, "files")})
        matching = [path for path in rules if f"{change.name}/".startswith(f"{path}/")]
        actions = rules[max(matching, key=len)] if matching else actions
    if _SPECIAL in actions:
        safe = snapshot.since(4, 8) and change.old and change.new and _only_adds(change.old.text, change.new.text)
        actions = [(RELOAD if safe else DRAIN) if action == _SPECIAL else action for action in actions]
    return costliest(actions)


def _policy(snapshot: Snapshot) -> Json:
    """The daemon reads the status, which is the spec merged with the built-in rules."""
    settings = snapshot.get(kinds.MACHINE_CONFIGURATION, "cluster")
    if not settings:
        return {}
    effective = dig_map(settings.status, "nodeDisruptionPolicyStatus", "clusterPolicies")
    return effective or (dig_map(settings.spec, "nodeDisruptionPolicy") if snapshot.since(4, 17) else {})


def _stated(rule: object) -> list[str]:
    return [_POLICY_ACTIONS.get(dig_text(action, "type"), REBOOT) for action in dig_list(rule, "actions")]


class _Registry(NamedTuple):
    settings: dict[str, str]
    # Whether each mirror serves digests only.
    mirrors: dict[str, bool]


def _only_adds(old_text: str | None, new_text: str | None) -> bool:
    """Whether registries.conf only gains search registries and digest mirrors, which cannot affect a running pod."""
    if old_text is None or new_text is None:
        return False
    (old_search, old), (new_search, new) = _parse_registries(old_text), _parse_registries(new_text)
    if new_search[: len(old_search)] != old_search or not set(old) <= set(new):
        return False
    return all(_only_gains_digest_mirrors(old.get(scope), registry) for scope, registry in new.items())


def _only_gains_digest_mirrors(old: _Registry | None, new: _Registry) -> bool:
    if old is None:
        return bool(new.mirrors) and all(new.mirrors.values())
    if any(old.settings.get(key) != new.settings.get(key) for key in ("prefix", "location", "blocked", "insecure")):
        return False
    kept = set(old.mirrors) <= set(new.mirrors)
    return kept and all(by_digest or old.mirrors.get(name) is False for name, by_digest in new.mirrors.items())


def _parse_registries(text: str) -> tuple[list[str], dict[str, _Registry]]:
    """Python 3.9 has no TOML parser; this reads the subset that the controller writes."""
    head, *tables = re.split(r"(?m)^\s*\[\[registry\]\]", text)
    search = re.search(r"(?m)^\s*unqualified-search-registries\s*=\s*\[([^\]]*)", head)
    registries = {}
    for table in tables:
        settings, *mirrors = map(_settings, re.split(r"(?m)^\s*\[\[registry\.mirror\]\]", table))
        by_digest = {
            mirror.get("location", ""): "mirror-by-digest-only" in settings
            or mirror.get("pull-from-mirror") == "digest-only"
            for mirror in mirrors
        }
        registries[settings.get("prefix") or settings.get("location", "")] = _Registry(settings, by_digest)
    return re.findall(r"""[^\s,"']+""", search[1]) if search else [], registries


def _settings(table: str) -> dict[str, str]:
    pairs = re.findall(r"""(?m)^\s*([\w-]+)\s*=\s*["']?([^"'\s]*)""", table)
    return {key: value for key, value in pairs if value not in ("", "false")}
