"""Reads a live cluster leanly: MachineConfigs as metadata, and bodies only for the sources and the renders in use."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Callable

from .._kube import kinds
from .._kube.api import Api, ApiError
from .._kube.kinds import MCO_NAMESPACE, Kind
from .._kube.objects import Json, KubeObject, Ref, dig, dig_list, dig_map, dig_text
from .._mco.context import ADMIN_ACKS, ADMIN_GATES, ALWAYS_READ, is_called_for
from .._mco.daemon.budgets import doubtful_namespaces
from .._mco.daemon.drain import drain_blockers
from .._mco.machine_configs import ROLE_LABEL, MachineConfig
from .._mco.snapshot import CONTROLLER, DAEMON, Snapshot, index
from .._mco.workloads import claims_of, deployment_of

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SELECTORS: dict[Kind, dict[str, str]] = {
    kinds.CLUSTER_OPERATOR: {"fieldSelector": "metadata.name=machine-config"},
    kinds.POD: {"labelSelector": f"k8s-app in ({DAEMON},{CONTROLLER})"},
}
# These are read last, and only as far as the other objects call for.
_LATER = (kinds.MACHINE_CONFIG, kinds.DISRUPTION_BUDGET, *kinds.CONTEXT_KINDS)
_LISTED = [kind for kind in kinds.SNAPSHOT_KINDS if kind not in _LATER]
_ORDER = (*_LISTED, *_LATER)
_RARE = {*kinds.OPTIONAL_KINDS, kinds.MACHINE_OS_CONFIG, kinds.MACHINE_OS_BUILD}
_MOST_DAEMON_LOGS = 3
# From the API server's cache, a large list costs it a fraction of what it does from etcd, but may be a moment old.
_CACHED = {"resourceVersion": "0"}
_BULKY = (kinds.NODE, kinds.POD, kinds.CONFIG_NODE, kinds.MACHINE)
_READS_AT_ONCE = 8
# What is nested in their specs is large, and may be a Secret.
_SHALLOW = (kinds.ACM_POLICY.name, kinds.MACHINE.name)


def read_cluster(api: Api, bodies: Iterable[str] = (), previous: Snapshot | None = None) -> Snapshot:
    """The cluster now. A failed read is told in `Snapshot.error`, beside whatever could be read.

    `bodies` names further MachineConfigs to fetch whole. Those that `previous` holds unchanged are not fetched again.
    """
    # A kind comes with an upgrade or a feature gate, so a run that waits need not ask for it again and again.
    reading = _Reading(api, unserved=previous.unserved & _RARE if previous else ())
    for kind in _LISTED:
        reading.collect(kind)
    named = configs_in_use(reading.snapshot()) | set(bodies)

    def machine_configs() -> list[Json]:
        known = [config.raw for config in previous.machine_configs.values() if config.has_body] if previous else None
        return _with_bodies(api, _config_names(api), _source_configs(api) if known is None else known, named, map)

    def service() -> str:
        return previous.managed_service if previous else _managed_service(api)

    return _finish(reading, machine_configs, lambda: _list(api, kinds.DISRUPTION_BUDGET), service)


def read_cluster_cached(api: Api, bodies: Iterable[str] = (), context: Collection[Kind] = ()) -> Snapshot:
    """As read_cluster, but quicker: several kinds at once, and the bulky ones from the cache. Never before a write.

    The kinds in `context` are read whether or not the cluster's state calls for them.
    """
    reading = _Reading(api, cached=_BULKY)
    # The first read goes alone: it finds a dead server or a stale login, and only a live etcd can answer it.
    reading.collect(_LISTED[0])
    if reading.given_up:
        return _finish(reading, list, list, str)
    of_pools = configs_in_use(reading.snapshot())
    with ThreadPoolExecutor(_READS_AT_ONCE) as threads:
        # Whatever depends on no other answer is asked for at once, since a real cluster is a round trip away.
        bulky = [threads.submit(reading.collect, kind) for kind in _LISTED if kind in _BULKY]
        listed = threads.submit(_config_names, api, **_CACHED)
        sources = threads.submit(_source_configs, api, **_CACHED)
        budgets, service = threads.submit(_list, api, kinds.DISRUPTION_BUDGET), threads.submit(_managed_service, api)
        small = dict.fromkeys([*(kind for kind in _LISTED[1:] if kind not in _BULKY), *ALWAYS_READ, *context])
        others = [threads.submit(reading.collect, kind) for kind in small]
        # The pools name nearly every rendered config that is in use, so those need not wait for the nodes.
        early = [threads.submit(_config_of, api, name) for name in of_pools if name]
        for read in (*bulky, *others):
            read.result()
        seen = reading.snapshot()
        named = configs_in_use(seen) | set(bodies)

        def machine_configs() -> list[Json]:
            at_hand = [*sources.result(), *filter(None, (read.result() for read in early))]
            found = _with_bodies(api, listed.result(), at_hand, named, threads.map)
            # That a config is missing is a finding, so the cache's word is not enough for it.
            lacking = (named | _expected_sources(seen)) - {"", *(config["metadata"]["name"] for config in found)}
            return _with_bodies(api, _config_names(api), _source_configs(api), named, threads.map) if lacking else found

        return _finish(reading, machine_configs, budgets.result, service.result)


def _finish(
    reading: _Reading, configs: Callable[[], list[Json]], budgets: Callable[[], list[Json]], service: Callable[[], str]
) -> Snapshot:
    reading.collect(kinds.MACHINE_CONFIG, configs)
    reading.collect(kinds.DISRUPTION_BUDGET, lambda: _drain_blockers(reading.api, reading.snapshot(), budgets()))
    seen = reading.snapshot()
    for kind in kinds.CONTEXT_KINDS:
        if is_called_for(seen, kind) and not reading.has_tried(kind) and reading.collect(kind):
            seen = reading.snapshot()
    return replace(reading.snapshot(), managed_service="" if reading.error else service())


def _expected_sources(snapshot: Snapshot) -> set[str]:
    owners = [*snapshot.all(kinds.KUBELET_CONFIG), *snapshot.all(kinds.RUNTIME_CONFIG)]
    generated = {name for owner in owners for name in owner.finalizers if name.startswith("9")}
    return generated.union(*(pool.target_sources for pool in snapshot.pools.values()))


def read_whole_cluster(api: Api, bodies: Iterable[str] = (), previous: Snapshot | None = None) -> Snapshot:
    """As read_cluster, but a failed read raises: nothing is written on half a picture."""
    snapshot = read_cluster(api, bodies, previous)
    if snapshot.error:
        raise snapshot.error
    return snapshot


def read_pools_and_nodes(api: Api) -> Snapshot:
    reading = _Reading(api)
    for kind in (kinds.POOL, kinds.NODE):
        reading.collect(kind)
    return reading.snapshot()


def with_logs(api: Api, snapshot: Snapshot) -> Snapshot:
    """Add the log tails that could explain a drain, or a degraded pool or node. A healthy cluster costs no request."""
    troubled = [*snapshot.pools.values(), *filter(None, [snapshot.operator])]
    controllers = snapshot.mco_pods(CONTROLLER)
    logs = {}
    draining = any(node.being_drained for node in snapshot.nodes.values())
    if controllers and (draining or any(item.is_true("Degraded") for item in troubled)):
        logs[CONTROLLER] = api.log_tail(controllers[0].ref.path, CONTROLLER)
    degraded = [name for name, node in snapshot.nodes.items() if node.degraded and node.ready][:_MOST_DAEMON_LOGS]
    for pod in snapshot.mco_pods(DAEMON) if degraded else ():
        if pod.spec.get("nodeName") in degraded:
            logs[pod.spec["nodeName"]] = api.log_tail(pod.ref.path, DAEMON)
    return replace(snapshot, logs=logs) if logs else snapshot


def with_obstacles(api: Api, snapshot: Snapshot) -> Snapshot:
    """Adds what could stop a rollout that has not begun: the pods of doubtful budgets, and the admin gates."""
    namespaces = sorted(doubtful_namespaces(snapshot.all(kinds.DISRUPTION_BUDGET)))
    pods = [pod for namespace in namespaces for pod in api.items(kinds.POD, namespace, trim=_trim)]
    gates = [item for ref in (ADMIN_GATES, ADMIN_ACKS) for item in _if_readable(api, kinds.CONFIG_MAP, ref)]
    return snapshot.changed([*pods, *gates])


def configs_in_use(snapshot: Snapshot) -> set[str]:
    names = {name for pool in snapshot.pools.values() for name in (pool.target, pool.current)}
    for node in snapshot.nodes.values():
        names.update((node.current, node.desired))
        if node.degraded:
            names.update(re.findall(r"rendered-[\w.-]*\w", node.reason))
    return names


class _Reading:
    """Gathers kinds one by one. It goes on after a forbidden read, but not once the server has stopped answering."""

    def __init__(self, api: Api, cached: Iterable[Kind] = (), unserved: Iterable[Kind] = ()) -> None:
        self.api = api
        self._gaps: dict[str, str] = {}
        self._unserved = set(unserved)
        self._selectors = {**_SELECTORS, **{kind: {**_SELECTORS.get(kind, {}), **_CACHED} for kind in cached}}
        self._found: dict[Kind, dict[Ref, KubeObject]] = {}
        self._errors: dict[Kind, ApiError] = {}
        self.given_up = False

    @property
    def error(self) -> ApiError | None:
        return next((self._errors[kind] for kind in _ORDER if kind in self._errors), None)

    def has_tried(self, kind: Kind) -> bool:
        return kind in self._found or kind.name in self._gaps

    def collect(self, kind: Kind, read: Callable[[], list[Json]] | None = None) -> bool:
        """Reads a kind, and returns whether it has any object."""
        if self.given_up and kind not in self._unserved:
            self._gaps[kind.name] = "an earlier read failed"
        elif kind not in self._unserved:
            self._read(kind, read)
        return bool(self._found.get(kind))

    def _read(self, kind: Kind, read: Callable[[], list[Json]] | None) -> None:
        try:
            self._found[kind] = index(read() if read else _list(self.api, kind, **self._selectors.get(kind, {})))
        except ApiError as error:
            excused = error.status == 403 and kind in kinds.OPTIONAL_KINDS
            if error.status == 404 or (excused and not _may_be_served(self.api, kind)):
                self._unserved.add(kind)
            elif excused:
                self._gaps[kind.name] = f"this account may not list {kind.plural}: apply rbac/diagnose.yml again"
            elif kind in kinds.CONTEXT_KINDS and error.status:
                # Another operator's API fails while its conversion webhook is down, as it may be in any rollout.
                self._gaps[kind.name] = str(error)
            else:
                self._gaps[kind.name] = str(error)
                self._errors[kind] = error
                self.given_up |= error.status != 403

    def snapshot(self) -> Snapshot:
        objects = {ref: item for kind in _ORDER for ref, item in self._found.get(kind, {}).items()}
        return Snapshot(
            objects,
            self.api.now(),
            frozenset(self._found),
            live=True,
            gaps={**self._gaps, **{kind.name: f"the cluster has no {kind.name} API" for kind in self._unserved}},
            error=self.error,
            server=self.api.server,
            unserved=frozenset(self._unserved),
        )


def _list(api: Api, kind: Kind, **selectors: str) -> list[Json]:
    """The objects of a kind, in the newest version that the server has."""
    namespace = MCO_NAMESPACE if kind in (kinds.POD, kinds.DAEMON_SET, kinds.DEPLOYMENT) else ""
    *newer, oldest = kind.variants
    for variant in newer:
        try:
            return api.items(variant, namespace, False, _trim, **selectors)
        except ApiError as error:
            if error.status != 404:
                raise
    return api.items(oldest, namespace, False, _trim, **selectors)


def _may_be_served(api: Api, kind: Kind) -> bool:
    """Asks discovery, which every account may read: the server forbids a kind before it looks whether it has it."""
    try:
        groups = (api.get(f"/apis/{variant.api_version}") for variant in kind.variants)
        return any(dig_text(item, "name") == kind.plural for group in groups for item in dig_list(group, "resources"))
    except ApiError:
        return True


def _config_names(api: Api, **age: str) -> list[Json]:
    return api.items(kinds.MACHINE_CONFIG, "", True, _trim, **age)


def _source_configs(api: Api, **age: str) -> list[Json]:
    """Nearly every source has a role label and no rendered config does, so one request brings the sources."""
    return api.items(kinds.MACHINE_CONFIG, "", False, _trim, labelSelector=ROLE_LABEL, **age)


def _with_bodies(
    api: Api, listed: list[Json], at_hand: list[Json], named: set[str], each: Callable[..., Iterable[Json | None]]
) -> list[Json]:
    """The listed configs, with the bodies of the sources and of those named. `each` is a `map`, perhaps on threads."""
    whole = {config["metadata"]["name"]: config for config in at_hand}
    found, wanted = [], []
    for config in map(MachineConfig, listed):
        known = whole.get(config.name)
        if known and known["metadata"].get("resourceVersion") == config.metadata.get("resourceVersion"):
            found.append(known)
        elif config.has_body or (config.rendered and config.name not in named):
            found.append(config.raw)
        else:
            wanted.append(config.name)
    return [*found, *filter(None, each(partial(_config_of, api), wanted))]


def _config_of(api: Api, name: str) -> Json | None:
    config = api.get(kinds.MACHINE_CONFIG.path(name))
    if config:
        _trim(config)
    return config


def _drain_blockers(api: Api, snapshot: Snapshot, budgets: list[Json]) -> list[Json]:
    """The disruption budgets, the pods of the nodes being drained, and what tells whether a blocked pod can move."""
    found = list(budgets)
    draining = [node for node in snapshot.nodes.values() if node.being_drained]
    for node in draining:
        found += api.items(kinds.POD, trim=_trim, fieldSelector=f"spec.nodeName={node.name}")
    blockers = drain_blockers(snapshot.changed(found), draining) if draining else []
    for namespace in sorted({blocker.pod.ref.namespace for blocker in blockers if blocker.budgets}):
        found += api.items(kinds.POD, namespace, trim=_trim, fieldSelector="status.phase=Pending")
    owners = filter(None, (deployment_of(blocker.pod) for blocker in blockers if blocker.budgets))
    workloads = [item for ref in dict.fromkeys(owners) for item in _if_readable(api, kinds.DEPLOYMENT, ref)]
    claims = dict.fromkeys(ref for item in workloads for ref in claims_of(KubeObject(item)))
    return [*found, *workloads, *(item for ref in claims for item in _if_readable(api, kinds.VOLUME_CLAIM, ref))]


def _if_readable(api: Api, kind: Kind, ref: Ref) -> list[Json]:
    """The object, unless it is gone, or the account has a role of release 1.0.0."""
    try:
        item = api.get(kind.path(ref.name, ref.namespace))
    except ApiError as error:
        if error.status != 403:
            raise
        return []
    if item:
        _trim(item)
    return [item] if item else []


def _managed_service(api: Api) -> str:
    try:
        if api.get("/apis/aro.openshift.io"):
            return "ARO"
        webhooks = [hook for item in api.items(kinds.WEBHOOKS) for hook in dig_list(item, "webhooks")]
    except ApiError as error:
        # Without the permission the webhook itself still denies what it forbids.
        if error.status in (403, 404):
            return ""
        raise
    return "ROSA or OSD" if any(dig_text(hook, "name").endswith(".managed.openshift.io") for hook in webhooks) else ""


def _trim(item: Json) -> None:
    """Drop what no rule reads: it is bulky, and the last-applied annotation repeats file bodies."""
    dig_map(item, "metadata", "annotations").pop(_LAST_APPLIED, None)
    if item["kind"] == kinds.NODE.name:
        dig_map(item, "status").pop("images", None)
    elif item["kind"] == kinds.POD.name:
        item["metadata"].pop("managedFields", None)
        spec = dig_map(item, "spec")
        spec["volumes"] = [volume for volume in dig_list(spec, "volumes") if dig(volume, "persistentVolumeClaim")]
    elif item["kind"] in _SHALLOW:
        item["spec"] = {key: value for key, value in dig_map(item, "spec").items() if isinstance(value, str)}
