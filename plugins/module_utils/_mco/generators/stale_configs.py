"""Generated configs that are outdated or missing, told apart from a controller that is merely still at work."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._kube import kinds
from ..custom_configs import KIND_OF_SUBJECT, CustomConfig
from ..daemon.progress import older_than
from ..machine_configs import REGISTRIES, MachineConfig
from ..pools import Pool
from ..render.controller_build import CATCH_UP_SECONDS, is_outdated, outdated_configs, running_since
from ..snapshot import Snapshot
from .ownership import all_owners, base_name, config_name, config_of, edited_at, is_pending, orphans, owner_of, pools_of
from .registries import generator_error

_LOG_TROUBLE = re.compile(r"Error syncing|Dropping |Ignoring MC|could not |has not completed")


class Missing(NamedTuple):
    owner: CustomConfig
    pool: Pool
    name: str


def is_catching_up(snapshot: Snapshot, patience: float) -> bool:
    """Whether a new controller has only just taken over, and the operator has not given up on it."""
    in_use = filter(None, (snapshot.machine_configs.get(pool.current) for pool in snapshot.pools.values()))
    if not any(is_outdated(snapshot, config) for config in (*in_use, *snapshot.source_configs)):
        return False
    since, gave_up = running_since(snapshot), snapshot.operator and snapshot.operator.is_true("Degraded")
    return bool(since and not gave_up and not older_than(snapshot, since, min(patience, CATCH_UP_SECONDS)))


def why_not_regenerated(snapshot: Snapshot, config: MachineConfig) -> str:
    """The visible reason why an outdated config will stay so, or ""."""
    name = config.generated
    if name is None:
        return ""
    if name.subject == REGISTRIES:
        error = generator_error(snapshot)
        if error:
            return f"the controller refuses the registry settings: {error}"
        successor = successor_of(snapshot, config)
        return f"{successor.name} has taken its place" if successor else ""
    if KIND_OF_SUBJECT[name.subject] not in snapshot.complete:
        return ""
    if any(orphan.config is config for orphan in orphans(snapshot, name.subject)):
        return "nothing generates it any more"
    owner = owner_of(snapshot, config)
    if owner and owner.outcome and owner.failed and not is_pending(snapshot, owner):
        return f"{owner.ref} fails: {owner.outcome.message}"
    return ""


def successor_of(snapshot: Snapshot, config: MachineConfig) -> MachineConfig | None:
    """The up-to-date config of the same pool and subject, which the controller now writes under another name."""
    pool = snapshot.pools.get(config.generated.pool) if config.generated else None
    if not pool or not config.generated:
        return None
    successor = snapshot.machine_configs.get(base_name(snapshot, pool, config.generated.subject))
    return successor if successor and not is_outdated(snapshot, successor) else None


def stale_configs(snapshot: Snapshot, patience: float) -> list[MachineConfig]:
    waiting = is_catching_up(snapshot, patience)
    return [config for config in outdated_configs(snapshot) if not waiting or why_not_regenerated(snapshot, config)]


def missing_generated_configs(snapshot: Snapshot, patience: float) -> list[Missing]:
    """The configs that an owner's Success promises, and that do not exist."""
    if kinds.MACHINE_CONFIG not in snapshot.complete or is_catching_up(snapshot, patience):
        return []
    missing = []
    for owner in all_owners(snapshot):
        if owner.succeeded and not is_pending(snapshot, owner):
            for pool in pools_of(snapshot, owner):
                name = config_name(snapshot, owner, pool)
                promised = name in owner.finalizers or (snapshot.source_configs and _surely_handled(owner))
                if promised and not config_of(snapshot, owner, pool):
                    missing.append(Missing(owner, pool, name))
    return missing


def _surely_handled(owner: CustomConfig) -> bool:
    """Whether its Success is for the present spec. Before 4.14 one may be left from before the selector was edited."""
    return owner.observed or owner.metadata.get("generation") == 1 or edited_at(owner) is not None


def controller_errors(log: list[str]) -> list[str]:
    """The lines of the controller's log that say why it does not generate or render something."""
    return [line for line in log if _LOG_TROUBLE.search(line)]
