"""Files of a config that a node no longer has. The daemon deletes only those of the config that it last completed.

So what it wrote for an update that failed, and was then reverted, stays for good.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..ignition.files import UNIT_FOLDER, Unit
from ..machine_configs import MachineConfig, pool_name_of
from ..nodes import Node
from ..snapshot import Snapshot, remembered
from .drift import DELIVERED_APART, FILE, Leftover, Wanted, path_drift, wanted_paths
from .host_paths import is_read_only, no_original_stamp, original_copy, pristine_copy, resolved
from .host_state import LINK, OTHER, Found, HostState

_RECENT_CONFIGS = 10
# The daemon leaves these on purpose, as they reach the node by other means too.
_NEVER_STALE = (
    *DELIVERED_APART,
    "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt",
    "/etc/docker/certs.d/",
)


def former_configs(snapshot: Snapshot, node: Node) -> list[str]:
    """The rendered configs whose files are looked for: the one that the node is told, and its pool's newest."""
    pool = snapshot.pool_of(node)
    recent = _newest_by_pool(snapshot).get(pool.name, []) if pool else []
    in_use = ("", node.current, pool.target if pool else node.desired)
    return [name for name in dict.fromkeys([node.desired, *recent]) if name not in in_use]


@remembered
def _newest_by_pool(snapshot: Snapshot) -> dict[str, list[str]]:
    by_pool: dict[str, list[str]] = {}
    rendered = [config for config in snapshot.machine_configs.values() if config.rendered]
    for config in sorted(rendered, key=lambda config: config.created or snapshot.now, reverse=True):
        by_pool.setdefault(pool_name_of(config), []).append(config.name)
    return {pool: names[:_RECENT_CONFIGS] for pool, names in by_pool.items()}


def candidates(snapshot: Snapshot, node: Node, former: MachineConfig, held: MachineConfig) -> dict[str, Wanted]:
    """What the former config writes to paths that neither the node's own configs nor its pool's target have."""
    pool = snapshot.pool_of(node)
    bodies = [snapshot.body_of(name) for name in (node.current, pool.target if pool else node.desired)]
    owned = set().union(*(_owned(snapshot, config) for config in (held, *bodies) if config))
    return {
        path: wanted
        for path, wanted in wanted_paths(snapshot, former).items()
        if wanted.data is not None
        and resolved(path) not in owned
        and not (wanted.optional or is_read_only(path) or path.startswith(_NEVER_STALE))
    }


@remembered
def _owned(snapshot: Snapshot, config: MachineConfig) -> set[str]:
    units = (unit.path for unit in config.units.values())
    return set(map(resolved, [*config.files, *wanted_paths(snapshot, config), *units]))


def paths_to_read(snapshot: Snapshot, node: Node, formers: Iterable[MachineConfig], held: MachineConfig) -> list[str]:
    """What `find_leftovers` needs to know of the host."""
    paths = []
    for former in formers:
        for path in candidates(snapshot, node, former, held):
            paths += [path, pristine_copy(path), original_copy(path), no_original_stamp(path), *_links(former, path)]
    return list(dict.fromkeys(paths))


def find_leftovers(
    snapshot: Snapshot, node: Node, formers: Sequence[MachineConfig], held: MachineConfig, state: HostState
) -> list[Leftover]:
    """The files that are just what a former config wrote, and that the daemon is known to have written.

    It keeps a record for each file, but none for a unit. So a unit counts only beside a file of its config, or while
    the node is still told to apply that config. Units come first, so that a removal that is cut short leaves the proof.
    """
    found: dict[str, Leftover] = {}
    for former in formers:
        wanted = candidates(snapshot, node, former, held)
        there = list(_as_written(former, wanted, state))
        files = [item for item in there if wanted[item.path].kind == FILE and item.records]
        if files or former.name == node.desired:
            units = [item for item in there if wanted[item.path].kind != FILE]
            found = {**{item.path: item for item in units}, **{item.path: item for item in files}, **found}
    return sorted(found.values(), key=lambda item: (not item.path.startswith(UNIT_FOLDER), item.path))


def _as_written(former: MachineConfig, wanted: dict[str, Wanted], state: HostState) -> Iterator[Leftover]:
    for path, content in wanted.items():
        stamp, original = no_original_stamp(path), original_copy(path)
        if path_drift(path, content, state.paths[path]):
            continue
        records = tuple(filter(state.has, (stamp, original)))
        if state.has(original) and not state.has(stamp):
            if state.paths[original].kind != OTHER and state.paths[original] != state.paths[path]:
                yield Leftover(path, former.name, records, original)
        elif not state.has(pristine_copy(path)):
            links = (link for link in _links(former, path) if state.paths[link] == Found(LINK, content=path))
            yield Leftover(path, former.name, records, links=tuple(links))


def _links(config: MachineConfig, path: str) -> list[str]:
    """Where the links that enable the unit at this path can be."""
    unit = next((unit for unit in config.units.values() if unit.path == path), None)
    return [f"{UNIT_FOLDER}/{folder}/{unit.name}" for folder in _install_folders(unit)] if unit else []


def _install_folders(unit: Unit) -> list[str]:
    settings = re.findall(r"(?m)^[ \t]*(Wanted|Required)By[ \t]*=(.*)$", unit.contents or "")
    suffixes = {"Wanted": "wants", "Required": "requires"}
    named = [f"{target}.{suffixes[key]}" for key, targets in settings for target in targets.split()]
    return [folder for folder in dict.fromkeys(["multi-user.target.wants", *named]) if "/" not in folder]
