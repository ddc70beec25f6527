"""Objects from which another controller makes MachineConfigs: which pools each reaches, and what it is refused for.

The contents of those configs are not predicted, but for the KubeletConfig of a PerformanceProfile.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, Ref, dig, dig_list, dig_map, dig_text
from ..._kube.selectors import selects
from ..custom_configs import POOL_SELECTOR
from ..generators.generation import feeds
from ..generators.kubelet_checks import SECTION
from ..machine_configs import ROLE_LABEL
from ..pools import Pool
from ..releases import Behaviour
from ..snapshot import Snapshot
from .manifests import Manifest, updated

_SNIPPET = "kubeletconfig.experimental"
_DEFAULTS = {"tlsSecurityProfile": "Intermediate", "cgroupMode": "v2", "workerLatencyProfile": "Default"}
# The API server fills these in, so a manifest that lacks them does not remove them.
_FILLED_IN = ("kernelPageSize", "globallyDisableIrqLoadBalancing")
_CPU_SETS = ("reserved", "isolated", "offlined")
_CPU_RANGE = re.compile(r"\s*(\d{1,5})(?:-(\d{1,5}))?\s*")
_MODELLED = {
    "PerformanceProfile": kinds.PERFORMANCE_PROFILE,
    "Tuned": kinds.TUNED,
    "APIServer": kinds.API_SERVER,
    "Node": kinds.NODE_SETTINGS,
}


class Effect(NamedTuple):
    # Their nodes are assumed to reboot.
    pools: tuple[Pool, ...] = ()
    # Why its operator or the API would turn the object down.
    refusal: str = ""
    put: tuple[Json, ...] = ()
    remove: tuple[Ref, ...] = ()


def effect_of(snapshot: Snapshot, item: Manifest, last_applied: Json | None) -> Effect:
    """An object that is on the cluster as the manifest has it reaches no pool."""
    kind = _MODELLED.get(item.ref.kind)
    if not kind:
        return Effect(tuple(snapshot.pools.values()))
    old = snapshot.get(kind, item.ref.name, item.ref.namespace if kind.namespaced else "")
    if item.delete and not old and snapshot.knows_all(kind):
        return Effect()
    raw = updated(old, item, last_applied or _presumed_applied(old)) if old else item.raw
    new = None if item.delete else KubeObject({**raw, "kind": kind.name})
    old = old or (KubeObject(item.raw) if item.delete else None)
    if kind == kinds.API_SERVER:
        moves = _differ(old, new, "tlsSecurityProfile") and snapshot.has(Behaviour.KUBELET_TLS_FOLLOWS_API_SERVER)
        return Effect(tuple(snapshot.pools.values()) if moves else ())
    if kind == kinds.NODE_SETTINGS:
        return _of_node_settings(snapshot, old, new)._replace(put=(new.raw,) if new else ())
    if old and new and _unordered(new.spec) == _unordered(old.spec) and _snippet(old) == _snippet(new):
        return Effect()
    if kind == kinds.TUNED:
        wishes = [wish for version in filter(None, (old, new)) for wish in dig_list(version.spec, "recommend")]
        return Effect(_selecting(snapshot, [dig_map(wish, "machineConfigLabels") for wish in wishes]))
    return _of_profile(snapshot, old, new)


def _differ(old: KubeObject | None, new: KubeObject | None, key: str) -> bool:
    """To state the default changes nothing, where the object is known to have had it."""
    before, after = (item.spec.get(key) or None if item else None for item in (old, new))
    values = [dig(value, "type") if dig(value, "type") == "Intermediate" else value for value in (before, after)]
    return bool(before != after) and not (old and all(value in (None, _DEFAULTS[key]) for value in values))


def _presumed_applied(old: KubeObject) -> Json:
    """Where nothing is on record, a manifest of a `cluster` object is a patch, and any other is the whole object."""
    if old.ref.kind in (kinds.API_SERVER.name, kinds.NODE_SETTINGS.name):
        return {}
    spec = {key: value for key, value in old.spec.items() if key not in _FILLED_IN}
    spec["workloadHints"] = {
        key: value for key, value in dig_map(spec, "workloadHints").items() if (key, value) != ("realTime", True)
    }
    spec = {key: value for key, value in spec.items() if value != {}}
    return {"spec": spec, "metadata": {"annotations": {_SNIPPET: ""}}}


def _unordered(spec: Json) -> Json:
    return {key: sorted(map(json.dumps, value)) if isinstance(value, list) else value for key, value in spec.items()}


def _selecting(snapshot: Snapshot, label_sets: list[Json]) -> tuple[Pool, ...]:
    pools = snapshot.pools.values()
    return tuple(
        pool
        for pool in pools
        if any(labels and selects(pool.spec.get("machineConfigSelector"), labels) for labels in label_sets)
    )


def _of_node_settings(snapshot: Snapshot, old: KubeObject | None, new: KubeObject | None) -> Effect:
    if _differ(old, new, "cgroupMode"):
        is_refused = new and new.spec.get("cgroupMode") == "v1" and snapshot.has(Behaviour.CGROUP_V1_REMOVED)
        return Effect(tuple(snapshot.pools.values()), "this release has no cgroup v1" if is_refused else "")
    worker = snapshot.pools.get("worker")
    if not worker or not _differ(old, new, "workerLatencyProfile"):
        return Effect()
    profiles = {dig_text(item.spec, "workerLatencyProfile") if item else "" for item in (old, new)}
    leaps = profiles == {"Default", "LowUpdateSlowReaction"}
    pools = tuple(pool for pool in snapshot.pools.values() if pool is worker or feeds(worker, pool))
    return Effect(pools, "the latency profile must pass through MediumUpdateAverageReaction" if leaps else "")


def _of_profile(snapshot: Snapshot, old: KubeObject | None, new: KubeObject | None) -> Effect:
    versions = [version for version in (old, new) if version]
    pools = _selecting(snapshot, [_config_labels(version) for version in versions])
    name = f"performance-{versions[0].name}"
    earlier = snapshot.get(kinds.KUBELET_CONFIG, name)
    if not new:
        owned = [
            config.ref
            for config in snapshot.source_configs
            if earlier and config.owner(kinds.KUBELET_CONFIG) == earlier.ref
        ]
        return Effect(pools, remove=(earlier.ref, *owned) if earlier else ())
    matching = [
        pool
        for pool in snapshot.pools.values()
        if selects(pool.spec.get("nodeSelector"), dig_map(new.spec, "nodeSelector"))
    ]
    if len(matching) != 1:
        found = f"the pools {listing(pool.name for pool in matching)}" if matching else "no pool"
        return Effect(pools, f"its nodeSelector matches {found}, and must match exactly one")
    return Effect(pools, next(_profile_faults(new), ""), (_kubelet_config(snapshot, new, matching[0], old, earlier),))


def _config_labels(profile: KubeObject) -> Json:
    role = next(iter(dig_map(profile.spec, "nodeSelector")), "").rpartition("/")[2]
    return dig_map(profile.spec, "machineConfigLabel") or {ROLE_LABEL: role}


def _snippet(profile: KubeObject) -> Json | None:
    """The kubelet settings in the profile's annotation. None where they are not a JSON object."""
    try:
        settings = json.loads(str(profile.annotations.get(_SNIPPET, "{}")))
    except ValueError:
        return None
    return settings if isinstance(settings, dict) else None


def _profile_faults(profile: KubeObject) -> Iterator[str]:
    if _snippet(profile) is None:
        yield f"its annotation {_SNIPPET} is not a JSON object"
    taken: set[int] = set()
    for name in _CPU_SETS:
        text = dig_text(profile.spec, "cpu", name)
        ranges = [_CPU_RANGE.fullmatch(part) for part in text.split(",") if text]
        cpus = {cpu for found in ranges if found for cpu in range(int(found[1]), int(found[2] or found[1]) + 1)}
        if not all(ranges) or not (cpus or name == "offlined"):
            yield f"spec.cpu.{name} is not a list such as 0-1,4"
        elif cpus & taken:
            yield f"spec.cpu.{name} shares CPUs with another set: {listing(sorted(cpus & taken))}"
        taken |= cpus


def _kubelet_config(
    snapshot: Snapshot, profile: KubeObject, pool: Pool, old: KubeObject | None, earlier: KubeObject | None
) -> Json:
    """The one that the Node Tuning Operator writes, as far as the profile states it."""
    dropped = (_snippet(old) if old else None) or {}
    kept = {
        key: value for key, value in dig_map(earlier.spec if earlier else {}, SECTION).items() if key not in dropped
    }
    settings = {
        **kept,
        **(_snippet(profile) or {}),
        "cpuManagerPolicy": "static",
        "reservedSystemCPUs": dig_text(profile.spec, "cpu", "reserved").replace(" ", ""),
        "topologyManagerPolicy": dig(profile.spec, "numa", "topologyPolicy") or "best-effort",
    }
    owner = {"apiVersion": kinds.PERFORMANCE_PROFILE.api_version, "kind": profile.ref.kind, "name": profile.name}
    name, now = f"performance-{profile.name}", snapshot.now.isoformat(timespec="seconds")
    blank = {"name": name, "uid": f"new-{name}", "creationTimestamp": now, "ownerReferences": [owner]}
    metadata = {**earlier.metadata, "generation": earlier.generation + 1} if earlier else {**blank, "generation": 1}
    selector = {"matchLabels": dig_map(profile.spec, POOL_SELECTOR) or dict(pool.labels)}
    base = (
        earlier.raw if earlier else {"apiVersion": kinds.KUBELET_CONFIG.api_version, "kind": kinds.KUBELET_CONFIG.name}
    )
    return {**base, "metadata": metadata, "spec": {POOL_SELECTOR: selector, SECTION: settings}}
