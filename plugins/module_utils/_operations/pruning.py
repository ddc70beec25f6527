"""The operation that deletes old rendered configs. It is never part of remediate."""

from __future__ import annotations

import secrets

from .._base.errors import InputError, Refusal, UnstickError
from .._base.options import Options
from .._base.text import count
from .._engine.events import leave_event
from .._engine.lease import Lease, clear_abandoned_lease
from .._engine.permissions import Permissions
from .._kube.api import Api
from .._kube.objects import Json
from .._mco.machine_configs import MachineConfig
from .._planning.consent import OPTED_OUT
from .._planning.repair import Repair, Stage
from .._planning.steps import Delete
from .._subjects.pruning.performers import delete_each, find_prunable
from .arguments import CONNECTION, CONSENT, DIAGNOSIS, EXECUTION, NAMES, SOURCE
from .operation import Call, Operation
from .reading import options_of

ROLE = "prune_rendered_configs"


def _prune(call: Call) -> Json:
    options, keep = options_of(call.params), call.params["prune_keep"]
    if call.params["source"]:
        raise Refusal("a dump can only be diagnosed: unset mco_source to prune a cluster")
    if keep < 0:
        raise InputError("mco_prune_keep cannot be negative")
    if not options.allow_repairs:
        return {"pruned": [], "msg": OPTED_OUT}
    with Api(call.params) as api:
        try:
            result = _prune_cluster(call, api, options, keep)
        except UnstickError as error:
            result = {"failed": True, "msg": str(error)}
        return {**result, "server": api.server}


def _prune_cluster(call: Call, api: Api, options: Options, keep: int) -> Json:
    old = find_prunable(api, options, keep)
    if not (call.check_mode or old):
        clear_abandoned_lease(api)
    if call.check_mode or not old:
        return _result(call, old)
    steps = tuple(Delete(config.ref, config.uid, {}) for config in old)
    Permissions(api).require([Repair(ROLE, "all", Stage.NODE, "delete old rendered configs", steps=steps)])
    deleted, run_id = [], f"prune-{secrets.token_hex(3)}"
    try:
        with Lease(api, run_id, call.show) as lease:
            # Another run may have come and gone while this one waited for the Lease.
            for config in delete_each(api, lease, find_prunable(api, options, keep)):
                deleted.append(config)
                call.show(f"deleted {config.name}")
                leave_event(api, run_id, config.ref, f"delete {config.ref}", config.uid)
    except UnstickError as error:
        return {**_result(call, deleted), "failed": True, "msg": f"{error} ({len(deleted)} deleted before that)"}
    return _result(call, deleted)


def _result(call: Call, configs: list[MachineConfig]) -> Json:
    names = [config.name for config in configs]
    summary = f"{'would delete' if call.check_mode else 'deleted'} {count(len(names), 'rendered config')}"
    diff = {"diff": [{"prepared": f"delete {config.ref}\n"} for config in configs]} if call.diff else {}
    return {"changed": bool(names), "pruned": names, "msg": summary, **diff}


PRUNE_RENDERED_CONFIGS = Operation(
    {
        **CONNECTION,
        **SOURCE,
        "cluster_name": DIAGNOSIS["cluster_name"],
        "cluster_id": EXECUTION["cluster_id"],
        "allow_repairs": CONSENT["allow_repairs"],
        "pools": NAMES,
        "prune_keep": {"type": "int", "default": 3},
    },
    _prune,
)
