"""What an object said when its pools last had a good config. Only what that rendered config proves is taken."""

from __future__ import annotations

from ..._base.text import listing
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, dig, dig_list
from ..._mco.custom_configs import POOL_SELECTOR, CustomConfig
from ..._mco.generators.generation import feeds
from ..._mco.generators.generators import GENERATORS, SECTIONS
from ..._mco.generators.mirror_sets import MIRROR_LISTS, mirrored
from ..._mco.generators.ownership import config_of, owns, pools_of
from ..._mco.generators.registry_files import (
    POLICY_JSON,
    REGISTRIES_CONF,
    REJECT,
    SEARCH_CONF,
    covers,
    parse_conf,
    parse_policy,
)
from ..._mco.generators.registry_sources import ALLOWED, BLOCKED, INSECURE, SEARCH, sources_in
from ..._mco.generators.settings import nest
from ..._mco.ignition.merge import as_spec3, spec_version
from ..._mco.machine_configs import MachineConfig
from ..._mco.pools import Pool
from ..._mco.render.attribution import last_written
from ..._mco.render.config_diff import (
    EXTENSION,
    FILE,
    FIPS,
    KERNEL_ARGUMENT,
    KERNEL_TYPE,
    OS_IMAGE,
    RESPELLED,
    SECTION,
    UNIT,
    USER,
    Change,
    Content,
    diff_configs,
    is_same_part,
)
from ..._mco.render.rendering import merge_sources, sources_of, writer_of
from ..._mco.render.validation import invalid_reason
from ..._mco.render.writers import Writers
from ..._mco.snapshot import Snapshot
from ..._planning.steps import with_value

_SCALARS = {OS_IMAGE: "osImageURL", KERNEL_TYPE: "kernelType", FIPS: "fips"}
# Where Ignition lists each kind of part, and the key that names one.
_LISTS = {FILE: ("storage", "files", "path"), UNIT: ("systemd", "units", "name"), USER: ("passwd", "users", "name")}


class Unproven(Exception):
    """The rendered config does not tell. The message says why."""


def earlier_spec(snapshot: Snapshot, item: KubeObject, pool: Pool, good: MachineConfig) -> Json | None:
    """The spec that the object had, or None if it had no part in that config."""
    if isinstance(item, MachineConfig):
        return _of_machine_config(snapshot, item, pool, good)
    if isinstance(item, CustomConfig):
        return _of_owner(snapshot, item, pool, good)
    return (
        _of_image(snapshot, item, good) if item.ref.kind == kinds.IMAGE.name else _of_mirror_set(snapshot, item, good)
    )


def _is_touched(item: KubeObject, good: MachineConfig) -> bool:
    """Whether the object may have been edited since the config was rendered."""
    written = last_written(item)
    return item.generation > 1 and not (written and good.created and written < good.created)


def _of_machine_config(snapshot: Snapshot, config: MachineConfig, pool: Pool, good: MachineConfig) -> Json | None:
    if not pool.current_sources:
        raise Unproven(f"pool {pool.name} does not list the sources of {good.name}")
    if config.name not in pool.current_sources:
        return None
    then = [source for source in sources_of(snapshot, pool) if source.name in pool.current_sources]
    others = [source for source in then if source is not config]
    unsure = [*(source.name for source in others if _is_touched(source, good) and not source.controller_hash)]
    unsure += sorted(set(pool.current_sources) - {source.name for source in then})
    without, writers = merge_sources(snapshot, others, pool), Writers(others)
    spec = {**config.spec, "config": as_spec3(config.spec.get("config"))}
    own = Writers([config])
    for change in diff_configs(merge_sources(snapshot, then, pool), good).changes:
        rivals = [source for source in others if source.name in writers.of(change._replace(old=None))]
        if change.how == RESPELLED or (
            not own.of(change._replace(old=None)) and any(_is_touched(source, good) for source in rivals)
        ):
            continue
        if unsure and not own.of(change._replace(old=None)):
            raise Unproven(f"{change} may as well have come from {listing(unsure)}")
        spec = _put_back(spec, change, without, good)
    if invalid_reason(MachineConfig({**config.raw, "spec": spec}), snapshot.release) or spec["config"] != as_spec3(
        config.spec.get("config")
    ):
        spec = with_value(spec, ["config", "ignition", "version"], spec_version(good.spec.get("config")))
    else:
        spec["config"] = config.spec.get("config")
    return spec


def _put_back(spec: Json, change: Change, without: MachineConfig, good: MachineConfig) -> Json:
    """The spec with one part as in the good config, or without it where the other sources supply it so."""
    supplied = Content(without).parts[change.kind].get(change.name)
    wanted = change.new is not None and not is_same_part(supplied, change.new)
    if change.kind in _SCALARS:
        return with_value(spec, [_SCALARS[change.kind]], change.new if wanted else None)
    if change.kind in (KERNEL_ARGUMENT, EXTENSION):
        key = "kernelArguments" if change.kind == KERNEL_ARGUMENT else "extensions"
        ours = list(dig_list(good.spec, key))
        for entry in dig_list(without.spec, key):
            if entry in ours:
                ours.remove(entry)
        return with_value(spec, [key], ours or None)
    ignition = as_spec3(good.spec.get("config"))
    if supplied and wanted and change.kind != FILE:
        raise Unproven(f"other sources have a share in {change}")
    if change.kind == SECTION:
        path = change.name.split(".")
        return with_value(spec, ["config", *path], dig(ignition, *path) if wanted else None)
    *path, key = _LISTS[change.kind]
    kept = [entry for entry in dig_list(spec, "config", *path) if dig(entry, key) != change.name]
    earlier = [entry for entry in dig_list(ignition, *path) if wanted and dig(entry, key) == change.name]
    return with_value(spec, ["config", *path], [*kept, *earlier] or None)


def _of_owner(snapshot: Snapshot, owner: CustomConfig, pool: Pool, good: MachineConfig) -> Json | None:
    selected = next((item for item in pools_of(snapshot, owner) if item is pool or feeds(item, pool)), pool)
    config = config_of(snapshot, owner, selected)
    if not config or not owns(owner, config) or config.name not in pool.current_sources:
        return None
    if any(writer_of(snapshot, pool, path) is not config for path in config.files):
        raise Unproven(f"another object's settings cover those of {owner.ref}")
    elsewhere = {path for source in sources_of(snapshot, pool) for path in source.files}
    files = [file.entry for path, file in good.files.items() if path in config.files or path not in elsewhere]
    then = MachineConfig(with_value(config.raw, ["spec", "config", "storage", "files"], files))
    settings = GENERATORS[owner.subject].recover(snapshot, then, selected.name, False)
    if settings is None:
        raise Unproven(f"its settings cannot be told from the defaults in {good.name}")
    return {POOL_SELECTOR: owner.selector, SECTIONS[owner.subject]: {}, **nest(settings)}


def _of_image(snapshot: Snapshot, image: KubeObject, good: MachineConfig) -> Json:
    conf, policy = parse_conf(good.text_of(REGISTRIES_CONF) or ""), parse_policy(good.text_of(POLICY_JSON) or "{}")
    if policy is None:
        raise Unproven(f"the policy.json of {good.name} cannot be read")
    closed = policy.default == REJECT
    insecure = [item.scope for item in conf.registries if item.insecure]
    lists = {
        INSECURE: [
            scope for scope in insecure if not any(covers(other, scope) for other in insecure if other != scope)
        ],
        ALLOWED: [scope for scope, verdict in policy.scopes.items() if closed and verdict != REJECT],
        BLOCKED: [scope for scope, verdict in policy.scopes.items() if not closed and verdict == REJECT],
        SEARCH: list(parse_conf(good.text_of(SEARCH_CONF) or "").search),
    }
    return with_value(image.spec, ["registrySources"], {name: items for name, items in lists.items() if items} or None)


def _of_mirror_set(snapshot: Snapshot, item: KubeObject, good: MachineConfig) -> Json | None:
    if item.created and good.created and item.created > good.created:
        return None
    others = [other for kind in kinds.MIRROR_KINDS for other in snapshot.all(kind) if other is not item]
    if touched := [other.ref for other in others if _is_touched(other, good)]:
        raise Unproven(f"{listing(touched)} has been edited too")
    theirs = {
        (entry.scope, mirror) for entry in mirrored(snapshot.changed(remove=[item.ref])) for mirror in entry.mirrors
    }
    by_digest, rules = item.ref.kind != kinds.TAG_MIRROR_SET.name, []
    entries = parse_conf(good.text_of(REGISTRIES_CONF) or "").registries
    for entry in entries:
        mirrors = [
            mirror.location
            for mirror in entry.mirrors
            if mirror.by_digest == by_digest and (entry.scope, mirror) not in theirs
        ]
        listed = any(covers(scope, entry.scope) for scope in dig_list(sources_in(snapshot), BLOCKED))
        policy = {"mirrorSourcePolicy": "NeverContactSource"} if entry.blocked and not listed else {}
        rules += [{"source": entry.scope, "mirrors": mirrors, **policy}] if mirrors else []
    key = next(key for kind, key in MIRROR_LISTS if kind.name == item.ref.kind)
    return {**item.spec, key: rules} if rules else None
