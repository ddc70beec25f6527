"""The cluster as the controller would leave it after some writes. Nodes stay as they are."""

from __future__ import annotations

import hashlib
import json

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, dig_list, dig_map, dig_text
from ..generators.generation import BUILD_ANNOTATION, frozen_by, regenerate_custom_configs
from ..generators.ownership import all_owners, pools_of
from ..generators.proxy_propagation import propagate_proxy, proxy_doubt
from ..generators.registries import regenerate_registries
from ..ignition.merge import entries
from ..machine_configs import MachineConfig
from ..nodes import Node
from ..os_images import is_overridden, overrides_image, stream_is_unread, stream_of
from ..pools import Pool
from ..releases import Behaviour
from ..snapshot import Snapshot, remembered
from .config_diff import FILE, RESPELLED, UNPREDICTABLE, diff_configs
from .controller_build import is_outdated, running_build
from .render_errors import render_error
from .rendering import merge_sources, missing_inputs, sources_of, unrendered

# On a rendered config that exists only in a forecast. Its name is not the one that the controller would give it.
PREDICTED = "unstick.mco/predicted"


def forecast(before: Snapshot, after: Snapshot) -> Snapshot:
    """`after`, which is `before` with users' writes applied, with what would then be generated and rendered."""
    generated = after
    for react in (propagate_proxy, regenerate_registries, _with_retries, regenerate_custom_configs):
        generated = react(before, generated)
    written = [raw for pool in generated.pools.values() for raw in _render(before, generated, pool)]
    return generated.changed(put=written) if written else generated


@remembered
def nodes_to_update(snapshot: Snapshot, pool: Pool) -> list[Node]:
    """The pool's nodes whose disk differs from its target, or may."""
    nodes = [node for node in snapshot.nodes_of(pool) if pool.target and node.disk_config not in ("", pool.target)]
    differs = {name: _differs(snapshot, name, pool.target) for name in {node.disk_config for node in nodes}}
    return [node for node in nodes if differs[node.disk_config]]


def _with_retries(before: Snapshot, after: Snapshot) -> Snapshot:
    """`after`, with each failed owner that has gained a pool marked as edited: the controller retries for ever."""
    retried = [
        {**owner.raw, "metadata": {**owner.metadata, "generation": (owner.metadata.get("generation") or 0) + 1}}
        for owner in all_owners(after)
        if owner.failed and pools_of(after, owner) and not pools_of(before, owner)
    ]
    return after.changed(put=retried) if retried else after


def _differs(snapshot: Snapshot, old_name: str, new_name: str) -> bool:
    old, new = snapshot.body_of(old_name), snapshot.body_of(new_name)
    return not (old and new) or snapshot.has(Behaviour.EMPTY_UPDATE_REBOOTS) or bool(diff_configs(old, new))


def _render(before: Snapshot, after: Snapshot, pool: Pool) -> list[Json]:
    """The objects that the render controller would write for one pool."""
    sources = sources_of(after, pool)
    known = before.pools.get(pool.name)
    doubt = proxy_doubt(before, after)
    same_sources = known is not None and not doubt and _inputs(before, known) == _inputs(after, pool)
    if frozen_by(after, pool) or (same_sources and missing_inputs(after, pool)):
        return []
    error = render_error(before, after, pool)
    if error:
        return _if_changed(pool, _with_render_error(after, pool, error))
    if same_sources and pool.target in after.machine_configs and not unrendered(after, pool).changes:
        return _if_changed(pool, _retargeted(after, pool, pool.target, sources))
    rendered = _rendered_config(after, pool, sources, doubt or _os_doubt(before, after, pool))
    return [rendered.raw, _retargeted(after, pool, rendered.name, sources)]


def _inputs(snapshot: Snapshot, pool: Pool) -> object:
    return stream_of(snapshot, pool), [(source.name, source.spec) for source in sources_of(snapshot, pool)]


def _os_doubt(before: Snapshot, after: Snapshot, pool: Pool) -> str:
    """Why the pool's OS image may change, where its stream was not read. Otherwise it is taken to stay."""
    if not stream_is_unread(after, pool) or any(overrides_image(after, item) for item in sources_of(after, pool)):
        return ""
    target, known = after.machine_configs.get(pool.target), before.pools.get(pool.name)
    stays = target and not is_outdated(after, target) and not is_overridden(target)
    if stays and stream_of(before, known) == stream_of(after, pool):
        return ""
    return f"the OS image of pool {pool.name} is not known: {after.why_incomplete(kinds.OS_IMAGE_STREAM)}"


def _if_changed(pool: Pool, raw: Json) -> list[Json]:
    return [] if raw == pool.raw else [raw]


def _rendered_config(snapshot: Snapshot, pool: Pool, sources: list[MachineConfig], doubt: str) -> MachineConfig:
    merged = merge_sources(snapshot, sources, pool)
    doubts = [*missing_inputs(snapshot, pool), *filter(None, [doubt])]
    writers = {path: source for source in sources for path in source.files}
    generated = {path for path, source in writers.items() if source.controller_hash or source.generated}
    existing = [config for config in snapshot.machine_configs.values() if _is_render_of(config, pool)]
    for config in [] if doubts else sorted(existing, key=lambda config: config.name != pool.target):
        if not diff_configs(config, _spelled_as(config, merged, generated)):
            return config
    target = snapshot.body_of(pool.target)
    spec = (_spelled_as(target, merged, generated) if target else merged).spec
    return _predicted(snapshot, pool, spec, listing(doubts))


def _is_render_of(config: MachineConfig, pool: Pool) -> bool:
    named = config.name == pool.target or config.name.rpartition("-")[0] == f"rendered-{pool.name}"
    return named and config.has_body


def _spelled_as(model: MachineConfig, merged: MachineConfig, paths: set[str]) -> MachineConfig:
    """The merge, with the model's spelling of each generated file that has the same bytes. Only bytes are predicted."""
    spelling = {
        change.name: change.old.entry
        for change in diff_configs(model, merged).changes
        if change.kind == FILE and change.how == RESPELLED and change.name in paths
    }
    config = dig_map(merged.spec, "config")
    files = [spelling.get(dig_text(entry, "path"), entry) for entry in entries(config, "storage", "files")]
    respelled = {**config, "storage": {**dig_map(config, "storage"), "files": files}}
    # Without a ControllerConfig or a template that states it, the OS image is taken to stay.
    spec = {**merged.spec, "config": respelled, "osImageURL": merged.os_image or model.os_image}
    return MachineConfig({**merged.raw, "spec": spec})


def _predicted(snapshot: Snapshot, pool: Pool, spec: Json, doubt: str) -> MachineConfig:
    digest = hashlib.sha256(
        json.dumps([spec, doubt] if doubt else spec, sort_keys=True, default=str).encode()
    ).hexdigest()
    annotations = {PREDICTED: "true", BUILD_ANNOTATION: running_build(snapshot), UNPREDICTABLE: doubt}
    metadata = {
        "name": f"rendered-{pool.name}-predicted{digest[:12]}",
        "creationTimestamp": _now(snapshot),
        "annotations": {key: value for key, value in annotations.items() if value},
        "ownerReferences": [
            {"apiVersion": kinds.POOL.api_version, "kind": kinds.POOL.name, "name": pool.name, "uid": pool.uid}
        ],
    }
    kind = kinds.MACHINE_CONFIG
    return MachineConfig({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec})


def _retargeted(snapshot: Snapshot, pool: Pool, target: str, sources: list[MachineConfig]) -> Json:
    raw, names = pool.raw, [source.name for source in sources]
    if target != pool.target or (pool.target_sources and set(names) != set(pool.target_sources)):
        kind = kinds.MACHINE_CONFIG
        listed = [{"apiVersion": kind.api_version, "kind": kind.name, "name": name} for name in names]
        configuration = {"name": target, "source": listed}
        raw = {**raw, "spec": {**pool.spec, "configuration": configuration}}
        arrived = all(node.done and node.current == target for node in snapshot.nodes_of(pool))
        # An empty pool arrives at once, but a plan's later repairs still need to know what it had before an upgrade.
        earlier = None if snapshot.nodes_of(pool) else snapshot.machine_configs.get(pool.current)
        if arrived and not (earlier and is_outdated(snapshot, earlier)):
            raw["status"] = {**pool.status, "configuration": configuration}
        updating = not arrived and not (pool.paused and snapshot.has(Behaviour.PAUSED_POOL_IS_NOT_UPDATING))
        raw = _with_conditions(snapshot, raw, Updated=arrived, Updating=updating)
    if pool.is_true("RenderDegraded"):
        raw = _with_conditions(snapshot, raw, RenderDegraded=False, Degraded=pool.is_true("NodeDegraded"))
    return raw


def _with_render_error(snapshot: Snapshot, pool: Pool, error: str) -> Json:
    stated = pool.condition("RenderDegraded")
    if stated and stated.status == "True" and error in stated.message:
        return pool.raw
    message = f"Failed to render configuration for pool {pool.name}: {error}"
    return _with_conditions(snapshot, pool.raw, message, RenderDegraded=True, Degraded=True)


def _with_conditions(snapshot: Snapshot, raw: Json, message: str = "", **statuses: bool) -> Json:
    conditions = {dig_text(item, "type"): item for item in dig_list(raw, "status", "conditions")}
    for name, value in statuses.items():
        if message or dig_text(conditions.get(name), "status") != str(value):
            since = _now(snapshot)
            conditions[name] = {"type": name, "status": str(value), "message": message, "lastTransitionTime": since}
    return {**raw, "status": {**dig_map(raw, "status"), "conditions": list(conditions.values())}}


def _now(snapshot: Snapshot) -> str:
    return snapshot.now.isoformat(timespec="seconds").replace("+00:00", "Z")
