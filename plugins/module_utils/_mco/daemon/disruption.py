"""What moving a node from one rendered config to another costs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, dig, dig_list, dig_map, dig_text
from ..generators.registry_files import Registry, parse_conf
from ..releases import BUILT_IN_DISRUPTION_RULES, Behaviour
from ..render.config_diff import FILE, UNIT, USER, Change, diff_configs
from ..snapshot import Snapshot

NONE, RELOAD, DRAIN, REBOOT = "none", "reload", "drain", "reboot"
ACTIONS = (NONE, RELOAD, DRAIN, REBOOT)

# Stands for "reload or drain, by what changed in registries.conf".
_SPECIAL = "special"
_POLICY_ACTIONS = {
    "None": NONE,
    "Reload": RELOAD,
    "Restart": RELOAD,
    "DaemonReload": RELOAD,
    "Drain": DRAIN,
    "Special": _SPECIAL,
}
_BUILT_IN_SERVICES = {"/etc/containers": "crio", "/etc/crio": "crio", "/etc/pki/ca-trust": "coreos-update-ca-trust"}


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
    if not snapshot.has(Behaviour.REBOOTLESS_UPDATES):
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
    if not snapshot.has(Behaviour.REBOOTLESS_UPDATES):
        return REBOOT
    policy = _policy(snapshot)
    actions = [REBOOT]
    if change.kind == USER:
        actions = _actions_of(dig(policy, "sshkey")) or [NONE]
    elif change.kind == UNIT:
        rules = {dig_text(rule, "name"): _actions_of(rule) for rule in dig_list(policy, "units")}
        actions = rules.get(change.name) or actions
    elif change.kind == FILE:
        built_in = BUILT_IN_DISRUPTION_RULES.items()
        rules = {path: [_POLICY_ACTIONS[action]] for path, (action, span) in built_in if span.covers(snapshot.release)}
        rules.update({dig_text(rule, "path").rstrip("/"): _actions_of(rule) for rule in dig_list(policy, "files")})
        matching = [path for path in rules if _is_within(change.name, path)]
        actions = rules[max(matching, key=len)] if matching else actions
    if _SPECIAL in actions:
        spares_additions = snapshot.has(Behaviour.REGISTRY_ADDITIONS_NEED_NO_DRAIN)
        safe = spares_additions and change.old and change.new and _only_adds(change.old.text, change.new.text)
        actions = [(RELOAD if safe else DRAIN) if action == _SPECIAL else action for action in actions]
    return costliest(actions)


def services_for(snapshot: Snapshot, change: Change) -> set[str]:
    """The services that the daemon reloads or restarts for a change, without `.service`."""
    policy = _policy(snapshot)
    rules = [rule for rule in dig_list(policy, "units") if dig_text(rule, "name") == change.name]
    rules += [rule for rule in dig_list(policy, "files") if _is_within(change.name, dig_text(rule, "path"))]
    actions = [action for rule in rules for action in dig_list(rule, "actions")]
    names = [dig_text(action, verb, "serviceName") for action in actions for verb in ("reload", "restart")]
    names += [name for folder, name in _BUILT_IN_SERVICES.items() if _is_within(change.name, folder)]
    return {name.removesuffix(".service") for name in names if name}


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _policy(snapshot: Snapshot) -> Json:
    """The NodeDisruptionPolicy in force.

    The daemon reads the status, which is the spec merged with the built-in rules.
    """
    settings = snapshot.get(kinds.MACHINE_CONFIGURATION, "cluster")
    if not settings:
        return {}
    effective = dig_map(settings.status, "nodeDisruptionPolicyStatus", "clusterPolicies")
    if effective or not snapshot.has(Behaviour.NODE_DISRUPTION_POLICY):
        return effective
    return dig_map(settings.spec, "nodeDisruptionPolicy")


def _actions_of(rule: object) -> list[str]:
    return [_POLICY_ACTIONS.get(dig_text(action, "type"), REBOOT) for action in dig_list(rule, "actions")]


def _only_adds(old_text: str | None, new_text: str | None) -> bool:
    """Whether registries.conf only gains search registries and digest mirrors, which cannot affect a running pod."""
    if old_text is None or new_text is None:
        return False
    old, new = parse_conf(old_text), parse_conf(new_text)
    before, after = ({registry.scope: registry for registry in conf.registries} for conf in (old, new))
    if new.search[: len(old.search)] != old.search or not set(before) <= set(after):
        return False
    return all(_only_gains_digest_mirrors(before.get(scope), registry) for scope, registry in after.items())


def _only_gains_digest_mirrors(old: Registry | None, new: Registry) -> bool:
    if old is None:
        return bool(new.mirrors) and all(mirror.by_digest for mirror in new.mirrors)
    kept = {mirror.location for mirror in old.mirrors} <= {mirror.location for mirror in new.mirrors}
    same_flags = (old.insecure, old.blocked) == (new.insecure, new.blocked)
    return kept and same_flags and all(mirror.by_digest or mirror in old.mirrors for mirror in new.mirrors)
