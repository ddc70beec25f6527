"""The operations that read hosts: node_drift_info, and the drift that a diagnosis includes on request."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._base.errors import InputError
from .._base.text import listing
from .._diagnosis.diagnose import conclude
from .._diagnosis.findings import Diagnosis
from .._hosts.survey import inspect_nodes
from .._kube.api import Api
from .._kube.objects import Json
from .._mco.daemon import drift
from .._mco.daemon.drift import Drift, Inspection
from .._mco.machine_configs import MachineConfig
from .._mco.render.rendering import sources_of
from .._mco.scope import chosen_nodes
from .._mco.snapshot import Snapshot
from .._sources.live import read_whole_cluster
from .._subjects.nodes.disk_rules import NODE_CONFIG_DRIFT
from .._subjects.nodes.latent_drift import with_latent_drift
from .arguments import CONNECTION, HOST_ACCESS, NAMES, SOURCE
from .operation import Call, Operation
from .reading import options_of


def with_drift(snapshot: Snapshot, diagnosis: Diagnosis, params: Mapping[str, Any]) -> Diagnosis:
    """The diagnosis with what the hosts show. Plan from the one before: a plan never depends on host reads."""
    if not snapshot.connected or diagnosis.error:
        return diagnosis
    options = options_of(params)
    with Api(params) as api:
        found = inspect_nodes(api, snapshot, chosen_nodes(snapshot, options), options)
    skipped = [(NODE_CONFIG_DRIFT, f"{name}: {why}") for name, why in found.skipped.items()]
    skipped += [(NODE_CONFIG_DRIFT, why) for why in found.unreachable.values()]
    error = f"the files on {listing(found.unreachable)} could not be read" if found.unreachable else ""
    base = replace(diagnosis, skipped=(*diagnosis.skipped, *skipped), error=error)
    return conclude(snapshot, options, with_latent_drift(snapshot, diagnosis.findings, found.inspections), base)


def _node_drift_info(call: Call) -> Json:
    if call.params["source"]:
        raise InputError("a dump does not hold the nodes' disks, and no address in one is ever contacted")
    options = options_of(call.params)
    with Api(call.params) as api:
        snapshot = read_whole_cluster(api)
        found = inspect_nodes(api, snapshot, chosen_nodes(snapshot, options), options)
    result = {
        "nodes": [_node_json(snapshot, inspection) for inspection in found.inspections],
        "drifted": [inspection.node.name for inspection in found.inspections if inspection.drift],
        "not_compared": [{"name": name, "why": why} for name, why in {**found.skipped, **found.unreachable}.items()],
    }
    if found.unreachable:
        result.update(failed=True, msg="; ".join(list(found.unreachable.values())[:3]))
    return result


def _node_json(snapshot: Snapshot, inspection: Inspection) -> Json:
    node, config, state = inspection.node, inspection.config, inspection.state
    pool = snapshot.pool_of(node)
    sources = sources_of(snapshot, pool) if pool and inspection.drift else []
    return {
        "name": node.name,
        "config": config.name,
        "disk_config": state.record.name if state.record else None,
        "booted_image": state.ostree.image if state.ostree else None,
        "boot_id": state.boot_id,
        "drift": [{**item._asdict(), "source": _source(snapshot, sources, item)} for item in inspection.drift],
    }


def _source(snapshot: Snapshot, sources: list[MachineConfig], difference: Drift) -> str | None:
    """The MachineConfig that has the last word on what has drifted."""

    def states(source: MachineConfig) -> bool:
        if difference.kind == drift.ENABLEMENT:
            return difference.name in source.units and source.units[difference.name].enabled is not None
        if difference.kind == drift.KERNEL_ARGUMENT:
            return any(f" {difference.name} " in f" {entry} " for entry in source.kernel_arguments)
        if difference.kind == drift.OS_IMAGE:
            return source.os_image == difference.expected
        return difference.name in drift.wanted_paths(snapshot, source)

    return next((source.name for source in reversed(sources) if states(source)), None)


NODE_DRIFT_INFO = Operation({**CONNECTION, **SOURCE, **HOST_ACCESS, "nodes": NAMES, "pools": NAMES}, _node_drift_info)
