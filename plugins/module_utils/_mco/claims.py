"""Who holds a pause or a cordon, since when, and whether they still need it."""

from __future__ import annotations

import shlex
from datetime import datetime
from typing import NamedTuple

from .._base.text import listing
from .._kube import kinds
from .._kube.objects import Ref, Write, dig, dig_list, dig_text
from .daemon.messages import quote
from .daemon.progress import cordoned_at
from .keepers import keeper_of, tool_behind
from .nodes import Node
from .pools import Pool
from .snapshot import Snapshot

_SRIOV_STATE = "sriovnetwork.openshift.io/state"
_SRIOV = "the SR-IOV operator"
_UPGRADE_JOB = "managedupgrade.appuio.io/upgrade-job"
_MAINTENANCE_TAINTS = ("medik8s.io/drain", "kubevirt.io/drain")


class Claim(NamedTuple):
    holder: str
    # What shows that the hold is live, or a leftover.
    why: str = ""
    # None where the cluster does not tell.
    live: bool | None = None
    ref: Ref | None = None
    # How a live hold ends.
    end: str = ""
    since: datetime | None = None

    def __str__(self) -> str:
        since = f" since {self.since:%Y-%m-%d %H:%M} UTC" if self.since else ""
        return (
            f"by {self.holder}{since}" + {True: ", and the hold is live", False: ", as a leftover", None: ""}[self.live]
        )


def pause_claim(snapshot: Snapshot, pool: Pool) -> Claim | None:
    write = pool.last_write("spec", "paused")
    client = write.client if write else ""
    found = _sriov_pause(snapshot, pool) or _upgrade_job(snapshot, pool) or _compliance(snapshot, client)
    return _dated(found or _kept(snapshot, pool.ref, client), write, None)


def cordon_claim(snapshot: Snapshot, node: Node) -> Claim | None:
    write = node.last_write("spec", "unschedulable")
    client = write.client if write else ""
    return _dated(_maintenance(snapshot, node) or _sriov_cordon(node, client), write, cordoned_at(node))


def _dated(claim: Claim | None, write: Write | None, since: datetime | None) -> Claim | None:
    """Any other holder is known only as the client that wrote the field."""
    # The API server records a client that gives no name as `unknown`.
    if write and not claim:
        claim = Claim("someone else" if write.client == "unknown" else f"the client {write.client}")
    return claim._replace(since=since or (write.at if write else None) or claim.since) if claim else None


def _sriov_is_busy(node: Node) -> bool:
    keys = (_SRIOV_STATE, "sriovnetwork.openshift.io/current-state")
    return any(node.annotations.get(key) not in (None, "", "Idle") for key in keys)


def _sriov_pause(snapshot: Snapshot, pool: Pool) -> Claim | None:
    if pool.pause_mark(_SRIOV_STATE) != "Paused":
        return None
    if busy := [node.name for node in snapshot.nodes_of(pool) if _sriov_is_busy(node)]:
        end = "It unpauses the pool when those nodes are Idle; `oc get sriovnetworknodestates -A` shows their progress."
        return Claim(_SRIOV, f"it is still configuring {listing(busy)}", True, end=end)
    if kinds.NODE not in snapshot.complete:
        return Claim(_SRIOV)
    return Claim(_SRIOV, "all of the pool's nodes are Idle, so it has nothing left to do", False)


def _sriov_cordon(node: Node, client: str) -> Claim | None:
    if _sriov_is_busy(node):
        end = "It uncordons the node when it is done; `oc get sriovnetworknodestates -A` shows its progress."
        return Claim(_SRIOV, "its state on the node is not Idle", True, end=end)
    return Claim(_SRIOV, "its state on the node is Idle", False) if "sriov" in client else None


def _upgrade_job(snapshot: Snapshot, pool: Pool) -> Claim | None:
    name = pool.pause_mark(_UPGRADE_JOB).rpartition("/")[2]
    if not name:
        return None
    holder = f"the upgrade controller, for the UpgradeJob {name}"
    job = next((job for job in snapshot.all(kinds.UPGRADE_JOB) if job.name == name), None)
    if not job:
        return Claim(holder, "that job is gone", False) if snapshot.knows_all(kinds.UPGRADE_JOB) else Claim(holder)
    if job.is_true("Succeeded") or job.is_true("Failed"):
        return Claim(holder, "that job has ended", False, job.ref)
    return Claim(holder, "that job has not ended", True, job.ref, "It unpauses the pool in that job's window.")


def _compliance(snapshot: Snapshot, client: str) -> Claim | None:
    """It leaves no mark on the pool, so it is the holder only where no other client is on record."""
    if client and "compliance" not in client:
        return None
    holder = "the Compliance Operator"
    for suite in snapshot.all(kinds.COMPLIANCE_SUITE):
        applies = (
            suite.spec.get("autoApplyRemediations") or "compliance.openshift.io/apply-remediations" in suite.annotations
        )
        waiting = [
            item.name
            for item in snapshot.all(kinds.REMEDIATION)
            if item.labels.get("compliance.openshift.io/suite") == suite.name
            if item.status.get("applicationState") not in ("Applied", "NeedsReview")
        ]
        if applies and waiting:
            end = "It unpauses the pool once those are applied: mend or delete one that cannot be."
            return Claim(holder, f"{suite.ref} has yet to apply {listing(waiting, 3)}", True, suite.ref, end)
    suites = snapshot.all(kinds.COMPLIANCE_SUITE)
    scanning = any(suite.status.get("phase") != "DONE" for suite in suites)
    if not scanning and snapshot.knows_all(kinds.REMEDIATION if suites else kinds.COMPLIANCE_SUITE):
        return Claim(holder, "no suite has a remediation left to apply", False) if client else None
    return Claim(holder) if client else None


def _kept(snapshot: Snapshot, ref: Ref, client: str) -> Claim | None:
    """The claim of a tool that applies the pause from a policy or from Git."""
    keeper = keeper_of(snapshot, ref) if tool_behind([client]) else None
    if not keeper:
        return None
    end = "Lift the pause at its source, since an edit in the cluster would be undone."
    return Claim(str(keeper), "it applies the pool with that pause", True, keeper.ref, end)


def _maintenance(snapshot: Snapshot, node: Node) -> Claim | None:
    for item in snapshot.all(kinds.MAINTENANCE):
        if dig_text(item.spec, "nodeName") == node.name:
            why = f"its reason is: {quote(dig_text(item.spec, 'reason')) or 'none'}"
            end = f"When the work is done, `oc delete nodemaintenance {shlex.quote(item.name)}` uncordons the node."
            return Claim(str(item.ref), why, True, item.ref, end, item.created)
    if not any(dig(taint, "key") in _MAINTENANCE_TAINTS for taint in dig_list(node.spec, "taints")):
        return None
    if snapshot.knows_all(kinds.MAINTENANCE):
        return Claim("a NodeMaintenance", "its drain taint is left, which must go too, but the object is gone", False)
    return Claim("a NodeMaintenance", "the node has its drain taint")
