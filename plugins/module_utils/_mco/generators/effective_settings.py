"""Which settings of several owners reach a pool, and which of them its nodes run today."""

from __future__ import annotations

from typing import Any

from ..custom_configs import CustomConfig
from ..machine_configs import MachineConfig
from ..pools import Pool
from ..render.rendering import writer_of
from ..snapshot import Snapshot
from .generation import feeds
from .generators import GENERATORS
from .ownership import config_of, owns
from .settings import Key, Settings, stated


def consumers(snapshot: Snapshot, *pools: Pool) -> list[Pool]:
    """The pools that receive what is generated for any of these."""
    return [item for item in snapshot.pools.values() if any(item is pool or feeds(pool, item) for pool in pools)]


def running_configs(snapshot: Snapshot, pool: Pool) -> list[MachineConfig | None]:
    """What the pool's nodes run, or its own current config if it has none. None for one that is not at hand."""
    names = {node.current for node in snapshot.nodes_of(pool) if node.current} or {pool.current}
    return [snapshot.body_of(name) for name in sorted(names)]


def source_of(snapshot: Snapshot, pool: Pool, subject: str, key: Key) -> MachineConfig | None:
    """The source whose file decides a setting for the pool."""
    return writer_of(snapshot, pool, GENERATORS[subject].file_of(snapshot, key))


def lost_settings(snapshot: Snapshot, pool: Pool, owner: CustomConfig) -> Settings:
    """The owner's settings that the pool's target lacks. Without the target, its sources have to tell."""
    generator, target = GENERATORS[owner.subject], snapshot.body_of(pool.target)
    lost = {}
    for key, value in stated(owner.settings).items():
        carrier = target if target and is_readable(snapshot, target, owner.subject, key) else None
        carrier = carrier or source_of(snapshot, pool, owner.subject, key)
        if carrier is None or not generator.contains(generator.read(carrier), key, value):
            lost[key] = value
    return lost


def is_readable(snapshot: Snapshot, config: MachineConfig, subject: str, key: Key) -> bool:
    """Whether the config shows this setting's file, which a dump may have redacted."""
    file = config.files.get(GENERATORS[subject].file_of(snapshot, key))
    return config.has_body and (file is None or file.data is not None)


def shadowed_settings(snapshot: Snapshot, pool: Pool, owner: CustomConfig, selected: Pool) -> Settings:
    """The settings written for `selected` whose file `pool` gets from elsewhere. It needs no file's contents."""
    config = config_of(snapshot, owner, selected)
    own = config if config and owns(owner, config) else None
    return {
        key: value
        for key, value in stated(owner.settings).items()
        if own is None or source_of(snapshot, pool, owner.subject, key) is not own
    }


def running_values(snapshot: Snapshot, pool: Pool, subject: str, key: Key, candidates: list[Any]) -> list[Any]:
    """The one candidate that all nodes run, as a list: empty where they run none, several or something unknown."""
    generator = GENERATORS[subject]
    source = source_of(snapshot, pool, subject, key)
    heirs = [item for item in consumers(snapshot, pool) if source_of(snapshot, item, subject, key) is source]
    witnesses = [item for item in heirs if snapshot.nodes_of(item)] or [pool]
    configs = [config for item in witnesses for config in running_configs(snapshot, item)]
    if not all(configs):
        return []
    readings = [generator.read(config) for config in configs if config]
    running = [value for value in candidates if all(generator.contains(found, key, value) for found in readings)]
    return running if len(running) == 1 else []
