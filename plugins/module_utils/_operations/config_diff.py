"""The operation that says what differs between rendered configs, and so why nodes reboot."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.errors import InputError
from .._base.text import listing
from .._kube import kinds
from .._kube.objects import Json
from .._mco.machine_configs import pool_name_of
from .._mco.pools import Pool
from .._mco.snapshot import Snapshot
from .._reports.differences import describe_difference
from .arguments import CONNECTION, NAMES, SOURCE
from .operation import Call, Operation
from .reading import read_snapshot


def _config_diff_info(call: Call) -> Json:
    old, new, names = call.params["old_config"], call.params["new_config"], call.params["pools"]
    snapshot = read_snapshot(call.params, filter(None, (old, new)))
    if snapshot.error:
        raise snapshot.error
    absent = [name for name in (old, new) if name and name not in snapshot.machine_configs]
    if absent and kinds.MACHINE_CONFIG in snapshot.complete:
        raise InputError(f"there is no MachineConfig {listing(absent)}")
    unknown = [name for name in names if name not in snapshot.pools]
    if unknown or not (snapshot.pools or (old and new)):
        raise InputError(f"there is no pool {listing(unknown) or 'to compare'}")
    pairs = _pairs(snapshot, [snapshot.pools[name] for name in names], old, new)
    diffs = [describe_difference(snapshot, *pair, call.params["show_contents"]) for pair in pairs]
    return {"diffs": diffs, "server": snapshot.server}


def _pairs(snapshot: Snapshot, pools: list[Pool], old: str, new: str) -> Iterator[tuple[str, str, Pool | None]]:
    """What is not named is taken from the pool: its current config and its target."""
    named = snapshot.machine_configs.get(new or old)
    owner = snapshot.pools.get(pool_name_of(named)) if named else None
    if old and new:
        yield old, new, pools[0] if pools else owner
        return
    if (old or new) and not pools and not owner:
        raise InputError(f"the pool of {old or new} cannot be told; name both configs, or the pool")
    for pool in pools or ([owner] if owner else snapshot.pools.values()):
        running = [node.current for node in snapshot.nodes_of(pool) if node.current not in ("", pool.target)]
        # A node can be on a config that the pool's status never named, such as one that was reverted half-way.
        starts = [old] if old else dict.fromkeys(running or [pool.current or pool.target])
        yield from ((start, new or pool.target, pool) for start in starts)


CONFIG_DIFF_INFO = Operation(
    {
        **CONNECTION,
        **SOURCE,
        "pools": NAMES,
        "old_config": {"type": "str"},
        "new_config": {"type": "str"},
        "show_contents": NAMES,
    },
    _config_diff_info,
)
