"""Whether the model of the controller accounts for a pool's target: as current, or as behind for a known reason."""

from __future__ import annotations

from datetime import datetime

from ..._kube.objects import KubeObject, dig, dig_list, parse_time
from ..daemon.progress import newest
from ..generators.generation import frozen_by, generation_lag
from ..generators.ownership import owners_for
from ..machine_configs import REGISTRIES, MachineConfig
from ..os_images import is_overridden, stream_object
from ..pools import Pool
from ..releases import Behaviour
from ..snapshot import Snapshot, remembered
from .change_progress import template_lag
from .config_diff import FILE, OS_IMAGE, Change
from .controller_build import is_outdated
from .render_errors import render_error
from .rendering import source_list_lag, sources_of, unrendered


@remembered
def unexplained_changes(snapshot: Snapshot, pool: Pool) -> list[Change]:
    """Where the pool's target differs from the merge of its sources, and nothing says why."""
    changes, target = unrendered(snapshot, pool).changes, snapshot.body_of(pool.target)
    if not changes or not target or _cannot_render(snapshot, pool) or _is_of_another_release(snapshot, target):
        return []
    rendered = _written(pool, "configuration") or target.created
    sources = sources_of(snapshot, pool)
    # The controller takes some seconds, and may be down. What an edit took out of a source cannot be seen any more.
    edited = [source for source in sources if _is_later(source, rendered)]
    sources_moved = bool(edited or source_list_lag(snapshot, pool))
    contested = {path for source in sources if _is_contested(snapshot, source) for path in source.files}

    def is_explained(change: Change) -> bool:
        if change.kind != OS_IMAGE:
            return sources_moved or (change.kind == FILE and change.name in contested)
        fresh = [*edited, *(source for source in sources if source.name not in pool.target_sources)]
        stated = any(source.os_image == change.new for source in fresh)
        return stated or (sources_moved and is_overridden(target)) or _stream_moved(snapshot, pool, rendered)

    return [change for change in changes if not is_explained(change)]


def _cannot_render(snapshot: Snapshot, pool: Pool) -> bool:
    waiting = frozen_by(snapshot, pool) or generation_lag(snapshot, pool) or template_lag(snapshot)
    return bool(waiting or pool.is_true("RenderDegraded") or render_error(snapshot, snapshot, pool))


def _is_of_another_release(snapshot: Snapshot, target: MachineConfig) -> bool:
    """An upgrade need not bring another build of the controller."""
    items = filter(None, (target, snapshot.controller_config))
    versions = {item.mco_annotation("release-image-version") for item in items} - {""}
    return is_outdated(snapshot, target) or len(versions) > 1


def _is_contested(snapshot: Snapshot, source: MachineConfig) -> bool:
    """Whether several owners write it. The controller overlooks a write by which a config changes hands."""
    name = source.generated
    pool = snapshot.pools.get(name.pool) if name and name.subject != REGISTRIES else None
    return bool(name and pool and len(owners_for(snapshot, pool, name.subject)) > 1)


def _stream_moved(snapshot: Snapshot, pool: Pool, rendered: datetime | None) -> bool:
    streams = stream_object(snapshot)
    inherited = snapshot.pools.get("worker") if snapshot.has(Behaviour.CUSTOM_POOLS_INHERIT_STREAM) else None
    moments = [_written(item, "osImageStream") for item in filter(None, (pool, inherited if pool.custom else None))]
    moments += (
        [parse_time(dig(entry, "time")) for entry in dig_list(streams.metadata, "managedFields")] if streams else []
    )
    latest = newest(moments)
    return bool(latest and rendered and latest > rendered)


def _is_later(source: MachineConfig, rendered: datetime | None) -> bool:
    """Whether the source was written after that moment, or may have been."""
    written = _written(source) or (source.created if (source.metadata.get("generation") or 1) == 1 else None)
    return not written or not rendered or written > rendered


def _written(item: KubeObject, *field: str) -> datetime | None:
    """When the spec, or one field of it, was last written, where that is on record."""
    keys = [f"f:{key}" for key in ("spec", *field)]
    entries = [entry for entry in dig_list(item.metadata, "managedFields") if dig(entry, "fieldsV1", *keys) is not None]
    return newest(parse_time(dig(entry, "time")) for entry in entries)
