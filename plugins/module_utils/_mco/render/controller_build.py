"""Which build of the controller is running, and which generated configs an earlier one left."""

from __future__ import annotations

import re
from datetime import datetime

from ..machine_configs import MachineConfig
from ..snapshot import CONTROLLER, Snapshot, remembered

# A new controller regenerates everything within seconds. The operator itself complains after ten minutes.
CATCH_UP_SECONDS = 600

_TEMPLATE = re.compile(r"00-(master|worker)|01-(master|worker)-(kubelet|container-runtime)")
_STATED = re.compile(r"version mismatch for \S+ expected (\w+)|\(my version: (\w+)\)")


@remembered
def running_build(snapshot: Snapshot) -> str:
    """The hash of the running controller, or "". Its templates are the first thing that it writes."""
    templates = {config.controller_hash for config in snapshot.source_configs if _TEMPLATE.fullmatch(config.name)}
    reporters = [*snapshot.pools.values(), *filter(None, [snapshot.operator])]
    messages = (condition.message for item in reporters for condition in item.conditions)
    stated = {found[1] or found[2] for found in map(_STATED.search, messages) if found}
    targets = (snapshot.machine_configs.get(pool.target) for pool in snapshot.pools.values())
    rendered = set() if templates else {config.controller_hash for config in targets if config}
    for builds in (templates, stated, rendered):
        if len(builds - {""}) == 1:
            return max(builds)
    return ""


def is_outdated(snapshot: Snapshot, config: MachineConfig) -> bool:
    return bool(running_build(snapshot)) and config.controller_hash not in ("", running_build(snapshot))


def outdated_configs(snapshot: Snapshot) -> list[MachineConfig]:
    """The sources that an earlier controller wrote, and that some pool consumes."""
    outdated = [config for config in snapshot.source_configs if is_outdated(snapshot, config)]
    return [config for config in outdated if any(pool.consumes(config) for pool in snapshot.pools.values())]


def running_since(snapshot: Snapshot) -> datetime | None:
    """The latest sign that the controller began to regenerate everything."""
    progressing = snapshot.operator.condition("Progressing") if snapshot.operator else None
    refusals = (pool.condition("RenderDegraded") for pool in snapshot.pools.values())
    signs = [progressing, *(found for found in refusals if found and _STATED.search(found.message))]
    moments = [found.since for found in signs if found and found.status == "True"]
    # The ControllerConfig's conditions also move with each rotated certificate, long after an upgrade.
    if not _has_rolled_out(snapshot):
        synced = [found.since for found in snapshot.controller_config.conditions] if snapshot.controller_config else []
        moments += synced or [pod.created for pod in snapshot.mco_pods(CONTROLLER) if not moments]
    return max(filter(None, moments), default=None)


def _has_rolled_out(snapshot: Snapshot) -> bool:
    """Whether every pool has completed a config that the running controller rendered."""
    completed = [snapshot.machine_configs.get(pool.current) for pool in snapshot.pools.values()]
    return all(config and config.controller_hash == running_build(snapshot) for config in completed)
