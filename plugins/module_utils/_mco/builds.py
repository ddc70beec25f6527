"""The builds of on-cluster layering."""

from __future__ import annotations

from .._kube import kinds
from .._kube.objects import Condition, KubeObject, dig_text
from .pools import Pool
from .snapshot import Snapshot

CURRENT_BUILD = "current-machine-os-build"


def layering_config(snapshot: Snapshot, pool: Pool) -> KubeObject | None:
    configs = snapshot.all(kinds.MACHINE_OS_CONFIG)
    return next((item for item in configs if dig_text(item.spec, "machineConfigPool", "name") == pool.name), None)


def current_build(snapshot: Snapshot, pool: Pool) -> KubeObject | None:
    """The build that the pool's nodes get their image from. Failed ones of earlier configs stay, and do not count."""
    config = layering_config(snapshot, pool)
    if not config:
        return None
    own = [
        item
        for item in snapshot.all(kinds.MACHINE_OS_BUILD)
        if dig_text(item.spec, "machineOSConfig", "name") == config.name
    ]
    # The preview's API calls the field desiredConfig.
    for_target = [
        item
        for item in own
        if pool.target in (dig_text(item.spec, key, "name") for key in ("machineConfig", "desiredConfig"))
    ]
    named = snapshot.get(kinds.MACHINE_OS_BUILD, config.mco_annotation(CURRENT_BUILD))
    if named and (named in for_target or not for_target):
        return named
    return max(for_target, key=lambda item: item.created or snapshot.now, default=None)


def failure_of_build(build: KubeObject) -> Condition | None:
    return build.condition_if("Failed") or build.condition_if("Interrupted")


def is_running(build: KubeObject) -> bool:
    return not build.is_true("Succeeded") and not failure_of_build(build)
