"""Deletes old rendered configs under the Lease. They are too large for the journal, so this cannot be undone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._base.errors import InputError, Refusal
from ..._base.options import Options
from ..._base.text import listing
from ..._engine.admission import require_cluster
from ..._engine.lease import Lease
from ..._kube import kinds
from ..._kube.api import Api, ApiError
from ..._kube.objects import KubeObject
from ..._mco.machine_configs import MachineConfig
from ..._mco.snapshot import Snapshot
from ..._mco.topology import run_by_others
from ..._sources.live import read_pools_and_nodes, read_whole_cluster
from .policy import named_configs, prunable, reasons_cluster_is_busy, reasons_not_to_prune


def find_prunable(api: Api, options: Options, keep: int) -> list[MachineConfig]:
    """The configs that can go, or a refusal."""
    snapshot = read_whole_cluster(api)
    require_cluster(options, snapshot)
    unknown = [name for name in options.pools if name not in snapshot.pools]
    if unknown:
        raise InputError(f"there is no pool {listing(unknown)}")
    service = run_by_others(snapshot)
    _refuse([f"{service} runs this cluster's nodes"] if service else reasons_not_to_prune(snapshot))
    return prunable(snapshot, _in_use(api, snapshot), keep, options.pools)


def delete_each(api: Api, lease: Lease, configs: Sequence[MachineConfig]) -> Iterator[MachineConfig]:
    """Yields each config once it is deleted. One that has come into use, or was made anew, is passed over."""
    for config in configs:
        snapshot = read_pools_and_nodes(api)
        if snapshot.error:
            raise snapshot.error
        _refuse(reasons_cluster_is_busy(snapshot))
        if config.name in _in_use(api, snapshot):
            continue
        lease.confirm()
        preconditions = {"uid": config.uid, "resourceVersion": config.metadata.get("resourceVersion")}
        try:
            api.request("DELETE", config.ref.path, {"preconditions": preconditions})
        except ApiError as error:
            if error.status == 409:
                continue
            # A repeated request finds nothing where its first copy got through.
            if error.status != 404:
                raise
        yield config


def _refuse(reasons: list[str]) -> None:
    if reasons:
        raise Refusal(f"nothing is pruned while {listing(dict.fromkeys(reasons), 4)}")


def _in_use(api: Api, snapshot: Snapshot) -> set[str]:
    return named_configs(snapshot, _builds(api))


def _builds(api: Api) -> list[KubeObject]:
    """Reads the MachineOSBuilds. Up to 4.18 builds are served as v1alpha1 only."""
    for version in ("v1", "v1alpha1"):
        try:
            return [KubeObject(raw) for raw in api.items(kinds.MACHINE_OS_BUILD._replace(version=version))]
        except ApiError as error:
            if error.status != 404:
                raise
    return []
