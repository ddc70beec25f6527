"""Reads the cluster or the dump that a module's options name."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .._base.errors import InputError
from .._base.options import NotGiven, Options
from .._diagnosis.diagnose import Judge
from .._kube.api import Api
from .._kube.kinds import Kind
from .._kube.objects import parse_time
from .._mco.generators.registry_files import fault_of
from .._mco.snapshot import Snapshot
from .._sources.live import read_cluster_cached, with_logs
from .._sources.runs import with_lease, with_open_runs
from .._subjects.catalogue import RULE_IDS, RULES


def read_snapshot(params: Mapping[str, Any], bodies: Iterable[str] = (), context: Collection[Kind] = ()) -> Snapshot:
    if params.get("source"):
        from .._sources.dumps.dump import read_dump

        return read_dump(params["source"], bodies)
    with Api(params) as api:
        snapshot = read_cluster_cached(api, bodies, context)
        return snapshot if snapshot.error else with_lease(api, with_open_runs(api, with_logs(api, snapshot)))


def cluster_name(params: Mapping[str, Any]) -> str:
    return params.get("cluster_name") or "cluster"


def options_of(params: Mapping[str, Any]) -> Options:
    """The operator's choices, with the values that a fleet states per host resolved for this one."""
    resolved = dict(params)
    for name in ("cluster_id", "approved_plan"):
        value = params.get(name)
        if isinstance(value, dict):
            # A host that the map leaves out has no approval, which is not the same as needing none.
            value = value.get(cluster_name(params)) or NotGiven(cluster_name(params))
        resolved[name] = value if value is None or isinstance(value, NotGiven) else str(value).strip()
    options = Options.from_params(resolved)
    for name in ("only", "ignore"):
        if unknown := [item for item in getattr(options, name) if item.partition(":")[0] not in RULE_IDS]:
            raise InputError(f"mco_{name} names no known rule: {', '.join(unknown)}; docs/rules.md lists them")
    for entry in filter(fault_of, options.registry_allow):
        raise InputError(f"mco_registry_allow: '{entry}' {fault_of(entry)}")
    for name, form in (("revert", "Kind"), ("restart_workloads", "namespace"), ("delete_pods", "namespace")):
        if odd := [item for item in getattr(options, name) if not re.fullmatch(r"[^/\s]+/[^/\s]+", item)]:
            raise InputError(f"mco_{name}: write {', '.join(odd)} as {form}/name")
    for name in ("max_reboots", "stuck_after", "timeout", "settle_timeout", "reject_reboots_over", "soak", "node_time"):
        if (getattr(options, name) or 0) < 0:
            raise InputError(f"mco_{name} cannot be negative")
    if options.finish_by and not parse_time(options.finish_by):
        raise InputError("mco_finish_by must be an ISO time with its zone, such as 2027-01-09T05:00:00+01:00")
    return options


def judge_of(params: Mapping[str, Any]) -> Judge:
    """Diagnoses by every subject's rules, with the operator's choices."""
    return Judge(options_of(params), RULES)
