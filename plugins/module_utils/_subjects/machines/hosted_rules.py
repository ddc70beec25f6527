"""The NodePools of hosted clusters, as their management cluster has them. They are diagnosed, and never repaired."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.options import Options
from ..._base.text import listing
from ..._diagnosis.findings import Finding, Severity
from ..._diagnosis.rule import Rule, context_of
from ..._kube import kinds
from ..._kube.objects import Condition, KubeObject, Ref, dig_list, dig_text
from ..._mco.daemon.messages import DRIFT, classify, quote
from ..._mco.daemon.progress import older_than
from ..._mco.snapshot import Snapshot

HOSTED_POOL_FAILED = "hosted_pool_failed"

_CONFIG_MAPS = {"ValidMachineConfig": "config", "ValidTuningConfig": "tuningConfig"}
_UPDATES = ("UpdatingConfig", "UpdatingVersion")
# These are False for a while whenever a pool is made or grows.
_SLOW = {
    "ValidGeneratedPayload": "Read the log of the ignition-server in the hosted control plane's namespace.",
    "SupportedVersionSkew": "Set the NodePool's release to one that its control plane supports.",
    "ReachedIgnitionEndpoint": "Check DNS, the proxy and the firewall between new machines and the ignition server.",
    "AllNodesHealthy": "Look at the Machines in the hosted control plane's namespace, and at their nodes.",
}


def hosted_pool_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    for pool in snapshot.all(kinds.HOSTED_POOL):
        found = None if pool.deleting else _fault(snapshot, pool, options)
        if found:
            fault, severity, culprits, advice = found
            yield Finding(
                HOSTED_POOL_FAILED,
                f"{pool.ref.namespace}/{pool.name}",
                severity,
                (*culprits, pool.ref),
                f"{pool.ref} reports {fault.type}=False: {quote(fault.message) or fault.reason}",
                advice,
                evidence=(f"{fault.reason}: {quote(fault.message, most=400)}",),
                impact="no change reaches that pool of the hosted cluster" if severity is not Severity.INFO else "",
                do_not="try edits one after another: with upgradeType Replace, each one replaces all of its nodes",
                since=fault.since,
            )


def _fault(snapshot: Snapshot, pool: KubeObject, options: Options) -> tuple[Condition, Severity, list[Ref], str] | None:
    """The first of a pool's faults: the later ones follow from it."""
    for name, field in _CONFIG_MAPS.items():
        if fault := pool.condition_if(name, "False"):
            maps = _config_maps(pool, field, fault)
            advice = f"Correct the manifest in {listing(maps) or 'its ConfigMap'}, or take it out of spec.{field}."
            return fault, Severity.CRITICAL, maps, advice
    for name in _UPDATES:
        if (fault := pool.condition_if(name, "False")) and fault.reason == "InplaceUpgradeFailed":
            said, maps = classify(fault.message), _config_maps(pool, "config", fault)
            if said.kind in DRIFT:
                what = quote(said.subject) or "what the message names"
                return fault, Severity.CRITICAL, [], f"On that node, restore {what} to what its config says."
            advice = f"Mend that on the node, or correct the change in {listing(maps) or 'spec.release'}."
            return fault, Severity.CRITICAL, maps, advice
    for name, advice in _SLOW.items():
        fault = pool.condition_if(name, "False")
        has_machines = pool.spec.get("replicas") != 0
        if fault and has_machines and older_than(snapshot, fault.since, options.stuck_after):
            return fault, Severity.WARNING, [], advice
    fault = pool.condition_if("ReconciliationActive", "False")
    return (fault, Severity.INFO, [], "Ask whoever set spec.pausedUntil.") if fault else None


def _config_maps(pool: KubeObject, field: str, fault: Condition) -> list[Ref]:
    """The ConfigMaps that the message names, or else all that the field does."""
    names = [dig_text(item, "name") for item in dig_list(pool.spec, field)]
    named = re.findall(r'configmaps? "([\w.-]+)"', fault.message[:8000], re.IGNORECASE)
    return [Ref(kinds.CONFIG_MAP.name, name, pool.ref.namespace) for name in dict.fromkeys(named or names)]


RULES = (Rule(HOSTED_POOL_FAILED, hosted_pool_failed, gaps=[context_of(kinds.HOSTED_POOL)]),)
