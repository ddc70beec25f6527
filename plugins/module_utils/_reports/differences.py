"""Describes the difference between two rendered configs. Bodies are shown only where they are safe or asked for."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from fnmatch import fnmatchcase

from .._base.text import count, listing, short
from .._kube.objects import Json, dig_list
from .._mco.daemon.disruption import action_for, disruption
from .._mco.ignition.files import File, Unit
from .._mco.machine_configs import MachineConfig
from .._mco.pools import Pool
from .._mco.render.config_diff import FILE, KERNEL_ARGUMENT, RESPELLED, SECTION, UNIT, USER, Change, diff_configs
from .._mco.render.reconciling import unreconcilable_reason
from .._mco.render.rendering import sources_of
from .._mco.render.writers import Writers
from .._mco.snapshot import Snapshot

_HARMLESS = (
    "/etc/kubernetes/kubelet.conf",
    "/etc/node-sizing-enabled.env",
    "/etc/containers/registries.conf",
    "/etc/containers/registries.conf.d/*",
    "/etc/containers/policy.json",
    "/etc/containers/storage.conf",
    "/etc/crio/crio.conf.d/00-default",
    "/etc/crio/crio.conf.d/01-ctrcfg-*",
    "/etc/chrony.conf",
    "/etc/sysctl.d/*",
)
# Hidden even on request.
_SECRET = ("/var/lib/kubelet/config.json", "*pull-secret*", "*auth.json", "*.key", "*kubeconfig*", "*.keytab", "*_key")
_MOST_BYTES = 256 * 1024
_MOST_LINES = 200


def describe_difference(snapshot: Snapshot, old: str, new: str, pool: Pool | None, asked: Sequence[str]) -> Json:
    """Lists what changes from `old` to `new`. `asked` has patterns of further paths and units whose text to show."""
    configs = [snapshot.machine_configs.get(name) or MachineConfig({"metadata": {"name": name}}) for name in (old, new)]
    diff = diff_configs(configs[0], configs[1]) if old != new else None
    cost = disruption(snapshot, old, new)
    writers = Writers(sources_of(snapshot, pool) if pool and diff else [])
    listed = pool is not None and (old, new) == (pool.current, pool.target)
    before, after = (set(pool.current_sources), set(pool.target_sources)) if pool and listed else (set(), set())
    return {
        "pool": pool.name if pool else None,
        "old": old,
        "new": new,
        "action": cost.action,
        "why": cost.why,
        "assumed": not cost.certain,
        "unreconcilable": unreconcilable_reason(snapshot, configs[0], configs[1]),
        "sources_added": sorted(after - before),
        "sources_removed": sorted(before - after),
        "changes": [_describe(snapshot, change, writers, asked) for change in diff.changes] if diff else [],
        "unknown": list(diff.unknown) if diff else [],
    }


def _describe(snapshot: Snapshot, change: Change, writers: Writers, asked: Sequence[str]) -> Json:
    described = {
        "kind": change.kind,
        "name": change.name,
        "change": change.how,
        "action": action_for(snapshot, change),
        "sources": writers.of_new_side(change),
        "old": _summary(change, change.old),
        "new": _summary(change, change.new),
    }
    if change.kind in (FILE, UNIT) and change.how != RESPELLED:
        texts = _text(change.old), _text(change.new)
        if _matches(change.name, (*_HARMLESS, *asked)) and not _matches(change.name, _SECRET) and None not in texts:
            described["diff"] = _unified(texts[0] or "", texts[1] or "")
    return described


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _summary(change: Change, side: object) -> object:
    """Describes one side of a change without its body. It gives no digest: that of a short secret could be guessed."""
    if isinstance(side, File):
        return {"mode": f"{side.mode:04o}", "bytes": None if side.data is None else len(side.data)}
    if isinstance(side, Unit):
        return {"enabled": side.enabled, "masked": side.masked, "dropins": sorted(side.dropins)}
    if change.kind == USER and isinstance(side, dict):
        return {"ssh_keys": len(dig_list(side, "sshAuthorizedKeys")), "has_password": "passwordHash" in side}
    return {"entries": len(side)} if change.kind == SECTION and isinstance(side, (list, dict)) else side


def _text(side: File | Unit | None) -> str | None:
    """The text to compare, or None if it cannot be shown. A diff would show a private key without its header."""
    if side is None:
        return ""
    if isinstance(side, File):
        text = side.text
    elif None in (side.contents, *side.dropins.values()):
        return None
    else:
        text = "\n".join([side.contents or "", *(f"# {name}\n{body}" for name, body in sorted(side.dropins.items()))])
    return None if text is None or len(text) > _MOST_BYTES or "\0" in text or "PRIVATE KEY" in text else text


def _unified(old: str, new: str) -> list[str]:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2))[2:]
    return lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], f"... {len(lines) - _MOST_LINES} more lines"]


def difference_screen(difference: Json) -> list[str]:
    title = " ".join(filter(None, (difference["pool"], short(f"{difference['old']} -> {difference['new']}"))))
    lines = [f"{title}  {difference['action'].upper()}  {count(len(difference['changes']), 'change')}"]
    for change in difference["changes"]:
        name = change["name"] or (
            "order" if change["kind"] == KERNEL_ARGUMENT else f"{change['old']} -> {change['new']}"
        )
        origin = f"  (from {listing(change['sources'])})" if change["sources"] else ""
        lines.append(f"  {change['action']:<7}{change['change']} {change['kind'].replace('_', ' ')} {name}{origin}")
        lines += [f"           {line}" for line in change.get("diff", ())]
    notes = {
        "SOURCES": ", ".join(
            f"{sign}{name}"
            for sign, key in (("+", "sources_added"), ("-", "sources_removed"))
            for name in difference[key]
        ),
        "REFUSED": difference["unreconcilable"],
        "UNKNOWN": listing(difference["unknown"], 3),
    }
    return lines + [f"  {label}  {text}" for label, text in notes.items() if text]
