"""How far a change has come: applied, generated, rendered. Each is told by content, so there is no race to lose."""

from __future__ import annotations

from collections.abc import Sequence

from ..._kube.kinds import POLICY_KINDS, PROXY, REGISTRY_KINDS, Kind
from ..._kube.objects import KubeObject, dig_map
from ..custom_configs import CustomConfig
from ..generators.generation import feeds, frozen_by, generation_lag
from ..generators.ownership import all_owners, is_pending, owner_of, pools_of
from ..generators.proxy_propagation import proxy_lag
from ..generators.registries import generator_error, registries_lag
from ..ignition.merge import pruned
from ..machine_configs import MachineConfig
from ..nodes import Node
from ..pools import Pool
from ..snapshot import Snapshot
from .manifests import Manifest
from .render_errors import stated_render_error
from .rendering import render_lag, sources_of


def not_applied(snapshot: Snapshot, change: Sequence[Manifest]) -> list[str]:
    """The parts of the change that the API server does not hold yet."""
    reasons = []
    for item in {item.ref: item for item in change}.values():
        found = snapshot.objects.get(item.ref)
        if _cannot_be_seen(snapshot, item):
            continue
        if item.delete:
            reasons += [f"{item.ref} is not deleted yet"] if found else []
        elif not found:
            reasons.append(f"{item.ref} does not exist")
        elif not _matches_manifest(found, item):
            reasons.append(f"{item.ref} is not as {item.origin} says")
    return reasons


def _cannot_be_seen(snapshot: Snapshot, item: Manifest) -> bool:
    """Whether it is an image policy that the account may not read, or whose namespace is not stated."""
    kind = item.kind if item.kind in POLICY_KINDS else None
    return kind is not None and (not snapshot.knows_all(kind) or (kind.namespaced and not item.ref.namespace))


def _matches_manifest(found: KubeObject, item: Manifest) -> bool:
    spec = {key: value for key, value in dig_map(item.raw, "spec").items() if key != "configuration"}
    labels = dig_map(item.raw, "metadata", "labels")
    return _includes(found.spec, spec) and all(found.labels.get(key) == value for key, value in labels.items())


def _includes(found: object, stated: object) -> bool:
    """Whether the stored value says all that is stated. The server may add defaults, and drop what is empty."""
    if isinstance(stated, dict):
        return all(_includes(dig_map(found).get(key), value) for key, value in stated.items())
    if isinstance(stated, list) and isinstance(found, list):
        return len(found) == len(stated) and all(map(_includes, found, stated))
    return found == stated or (not stated and not pruned(found))


def pools_reached(snapshot: Snapshot, change: Sequence[Manifest]) -> list[Pool]:
    """The pools that the change affects. All of them where that cannot be told, as for a deleted object."""
    objects = [snapshot.objects.get(item.ref) for item in change]
    return [
        pool for pool in snapshot.pools.values() if not change or any(reaches(snapshot, item, pool) for item in objects)
    ]


def reaches(snapshot: Snapshot, item: KubeObject | None, pool: Pool) -> bool:
    if isinstance(item, MachineConfig):
        return pool.consumes(item) or item.name in (*pool.target_sources, *pool.current_sources)
    if isinstance(item, CustomConfig):
        return any(feeds(selected, pool) for selected in pools_of(snapshot, item))
    if isinstance(item, Node):
        return snapshot.pool_of(item) is pool
    # A pool's selector may hand nodes to any other pool.
    return True


def refusals(snapshot: Snapshot, pools: Sequence[Pool], change: Sequence[Manifest]) -> list[str]:
    """Why the change will never be rendered, though nothing may lag. With no change named, any object counts."""
    refs = {item.ref for item in change}
    frozen = {owner.ref for pool in pools for owner in frozen_by(snapshot, pool)}
    reasons = []
    for owner in all_owners(snapshot):
        ours = owner.ref in refs if change else any(reaches(snapshot, owner, pool) for pool in pools)
        if owner.outcome and owner.failed and not is_pending(snapshot, owner) and (ours or owner.ref in frozen):
            reasons.append(f"{owner.ref} has failed: {owner.outcome.message}")
    if _involves(change, *REGISTRY_KINDS) and generator_error(snapshot):
        reasons.append(f"the controller refuses the registry settings: {generator_error(snapshot)}")
    for item in map(snapshot.objects.get, sorted(refs)):
        if isinstance(item, MachineConfig) and not any(pool.consumes(item) for pool in snapshot.pools.values()):
            reasons.append(f"no pool selects {item.ref}")
    return reasons


def not_rendered(snapshot: Snapshot, pool: Pool, change: Sequence[Manifest]) -> list[str]:
    """Why the pool's target does not hold everything that is applied."""
    reasons = proxy_lag(snapshot) if _involves(change, PROXY) else []
    reasons += registries_lag(snapshot) if _involves(change, *REGISTRY_KINDS) else []
    reasons += [*template_lag(snapshot), *_deletion_lag(snapshot, pool)]
    reasons += [*generation_lag(snapshot, pool), *render_lag(snapshot, pool)]
    return [*reasons, f"pool {pool.name} is RenderDegraded"] if stated_render_error(pool) else reasons


def _involves(change: Sequence[Manifest], *kinds: Kind) -> bool:
    return not change or any(item.kind in kinds for item in change)


def _deletion_lag(snapshot: Snapshot, pool: Pool) -> list[str]:
    owners = [owner_of(snapshot, config) for config in sources_of(snapshot, pool)]
    return [f"the config of {owner.ref} is not deleted yet" for owner in owners if owner and owner.deleting]


def template_lag(snapshot: Snapshot) -> list[str]:
    controller = snapshot.controller_config
    if not controller or "observedGeneration" not in controller.status:
        return []
    completed = controller.condition("TemplateControllerCompleted")
    done = controller.observed and (completed is None or completed.status == "True")
    return [] if done else ["the controller has not yet rewritten its templates"]
