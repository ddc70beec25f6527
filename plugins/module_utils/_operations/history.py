"""The operation that says why nodes rebooted: each pool's rollouts, and what brought them."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.errors import InputError
from .._base.text import listing
from .._kube import kinds
from .._kube.objects import Json
from .._mco.pools import Pool
from .._mco.snapshot import Snapshot
from .._planning.plan import Plan
from .._reports.history import history_of, rendered_configs
from .._reports.report import build_report
from .arguments import CONNECTION, DIAGNOSIS, NAMES, REPORT_FILES, SOURCE
from .operation import Call, Operation
from .reading import cluster_name, judge_of, read_snapshot


def _history_info(call: Call) -> Json:
    most = call.params["most_rollouts"]
    if most < 1:
        raise InputError("mco_most_rollouts must be at least 1")
    snapshot = _read(call, ())
    configs = [item for pool in _pools(call, snapshot) for item in rendered_configs(snapshot, pool)[-most - 1 :]]
    # Only a first read tells which of the hundreds of rendered configs are worth fetching whole.
    if not all(config.has_body for config in configs):
        snapshot = _read(call, [config.name for config in configs])
    history, limits = history_of(snapshot, _pools(call, snapshot), most)
    report = build_report(cluster_name(call.params), snapshot, judge_of(call.params)(snapshot), Plan())
    return {"history": history, "limits": limits, "report": {**report, "history": history, "history_limits": limits}}


def _read(call: Call, bodies: Sequence[str]) -> Snapshot:
    snapshot = read_snapshot(call.params, bodies, context=(kinds.TUNED, kinds.PERFORMANCE_PROFILE, kinds.ACM_POLICY))
    if snapshot.error:
        raise snapshot.error
    for kind in (kinds.POOL, kinds.MACHINE_CONFIG):
        if not snapshot.all(kind):
            raise InputError(f"there is no history to tell: {snapshot.why_incomplete(kind)}")
    return snapshot


def _pools(call: Call, snapshot: Snapshot) -> list[Pool]:
    if unknown := [name for name in call.params["pools"] if name not in snapshot.pools]:
        raise InputError(f"there is no pool {listing(unknown)}")
    return [snapshot.pools[name] for name in dict.fromkeys(call.params["pools"] or snapshot.pools)]


HISTORY_INFO = Operation(
    {
        **CONNECTION,
        **SOURCE,
        **DIAGNOSIS,
        **REPORT_FILES,
        "pools": NAMES,
        "most_rollouts": {"type": "int", "default": 20},
    },
    _history_info,
)
