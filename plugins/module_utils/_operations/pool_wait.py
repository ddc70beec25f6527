"""The operation that waits for a change to be rendered and rolled out. It needs only read permissions."""

from __future__ import annotations

import time

from .._base.errors import InputError, Refusal, WaitTimeout
from .._engine.waiting import PoolWait, Stuck
from .._engine.watcher import Watcher
from .._kube.api import Api
from .._kube.objects import Json
from .._reports.report import build_report, pool_rows
from .._sources.manifest_files import read_change, read_names
from .arguments import CONNECTION, DIAGNOSIS, EXECUTION, NAMES, REPORTING, SOURCE
from .diagnosis import judged, plan_for
from .operation import Call, Operation
from .preflight import CHANGE
from .reading import cluster_name, judge_of


def _pool_wait(call: Call) -> Json:
    params = call.params
    if params["source"]:
        raise Refusal("a dump never changes: unset mco_source to wait for a cluster")
    given = [*read_names(params["objects"], "mco_objects"), *read_change(params["manifests"], params["deletions"])]
    for item in (item for item in given if item.unopened and not params["objects"]):
        raise InputError(f"{item.place}: {item.ref} could not be opened: {item.left_out}")
    warnings = [
        f"the MachineConfigs that {item.ref} leads to cannot be foreseen; name them in mco_objects"
        for item in given
        if item.may_reach_nodes and not params["objects"]
    ]
    if call.check_mode:
        return {"skipped": True, "msg": "in check mode the change has not been made, so there is nothing to wait for"}
    started = time.monotonic()
    with Api(params) as api:
        change, rollout = [item for item in given if item.kind], params["wait_until"] == "updated"
        wait = PoolWait(Watcher(api, call.show), judge_of(params), change, rollout, params["stuck_grace"])
        try:
            wait.run()
            failure = {}
        except (Stuck, WaitTimeout) as error:
            failure = _failure(call, wait, str(error))
    names = {pool.name for pool in wait.pools}
    pools = [row for row in pool_rows(wait.snapshot) if row["name"] in names] if wait.snapshot else []
    return {
        "server": api.server,
        "pools": pools,
        "elapsed": round(time.monotonic() - started),
        **failure,
        **({"warnings": warnings} if warnings else {}),
    }


def _failure(call: Call, wait: PoolWait, message: str) -> Json:
    """The failed result, with the diagnosis of the cluster as it was last seen."""
    if wait.snapshot is None:
        return {"failed": True, "msg": message}
    diagnosis, plan = wait.judge(wait.snapshot), plan_for(call, wait.snapshot, wait.judge)
    named = [finding.summary for finding in wait.blocking]
    message += f" ({'; '.join(named)})" if named else ""
    return judged(build_report(cluster_name(call.params), wait.snapshot, diagnosis, plan), message)


POOL_WAIT = Operation(
    {
        **CONNECTION,
        **SOURCE,
        **DIAGNOSIS,
        **CHANGE,
        "objects": NAMES,
        "pools": NAMES,
        "wait_until": {"type": "str", "choices": ["rendered", "updated"], "default": "updated"},
        "stuck_grace": {"type": "int", "default": 10},
        "timeout": EXECUTION["timeout"],
        "settle_timeout": EXECUTION["settle_timeout"],
        "report_dir": REPORTING["report_dir"],
    },
    _pool_wait,
)
