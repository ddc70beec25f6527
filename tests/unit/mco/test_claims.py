"""Who holds a pause or a cordon, and whether the hold is live."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from tests.unit.builders import node, obj
from tests.unit.diagnosis.clusters import (
    HOURS,
    OLD,
    cluster,
    judge,
    only,
    rolling,
    tainted,
    with_metadata,
    wrote,
)
from tests.unit.product import plan_for

SRIOV = "sriovnetwork.openshift.io/state"
JOB = "managedupgrade.appuio.io/upgrade-job"
SUITE = obj(kinds.COMPLIANCE_SUITE, "cis", {"autoApplyRemediations": True}, {"phase": "DONE"})
MAINTENANCE = obj(kinds.MAINTENANCE, "disk", {"nodeName": "w0", "reason": "a new disk"})
POLICY = obj(
    kinds.ACM_POLICY,
    "pause",
    {"remediationAction": "enforce"},
    {"relatedObjects": [{"object": {"kind": "MachineConfigPool", "metadata": {"name": "worker"}}}]},
    namespace="prod",
)


def paused(client, marker=None, **annotations):
    marks = [wrote(marker or client, HOURS, "metadata", "annotations", key) for key in annotations]
    return with_metadata(
        rolling(paused=True), annotations=annotations, managedFields=[wrote(client, HOURS, "spec", "paused"), *marks]
    )


def remediation(state):
    return obj(
        kinds.REMEDIATION, "audit", {}, {"applicationState": state}, labels={"compliance.openshift.io/suite": "cis"}
    )


def cordoned(client="manager", **annotations):
    item = node("w0", "worker", OLD, cordoned=True, desiredDrain=f"uncordon-{OLD}", lastAppliedDrain=f"uncordon-{OLD}")
    return with_metadata(item, annotations=annotations, managedFields=[wrote(client, HOURS, "spec", "unschedulable")])


@pytest.mark.parametrize(
    ("objects", "holder", "verdict"),
    [
        ([paused("kubectl-patch")], "the client kubectl-patch", None),
        ([paused("manager", **{SRIOV: "Paused"})], "SR-IOV", "leftover"),
        (
            [
                paused("manager", **{SRIOV: "Paused"}),
                with_metadata(node("w1", "worker", OLD), annotations={SRIOV: "Reboot_Required"}),
            ],
            "SR-IOV",
            "live",
        ),
        ([paused("kubectl-patch", "manager", **{SRIOV: "Paused"})], "the client kubectl-patch", None),
        ([paused("compliance-operator"), SUITE, remediation("Error")], "Compliance Operator", "live"),
        ([paused("compliance-operator"), SUITE, remediation("Applied")], "Compliance Operator", "leftover"),
        ([paused("kubectl-edit"), SUITE, remediation("Error")], "the client kubectl-edit", None),
        ([paused("manager", **{JOB: "ns/night"}), obj(kinds.UPGRADE_JOB, "night")], "UpgradeJob night", "live"),
        ([paused("manager", **{JOB: "ns/night"})], "UpgradeJob night", "leftover"),
        ([paused("config-policy-controller"), POLICY], "the ACM policy pause", "live"),
    ],
)
def test_a_pause_names_its_holder_and_time(objects, holder, verdict):
    finding = only(judge(*objects), "pool_paused")
    assert holder in finding.summary and "since 2026-01-05 01:12 UTC" in finding.summary
    assert [word for word in ("live", "leftover") if word in finding.summary] == ([verdict] if verdict else [])
    assert ("oc patch" in finding.advice) is (verdict != "live")


def test_a_job_that_was_not_read_is_not_taken_for_gone():
    complete = set(kinds.SNAPSHOT_KINDS) - {kinds.UPGRADE_JOB}
    assert "leftover" not in only(judge(paused("manager", **{JOB: "night"}), complete=complete), "pool_paused").summary


@pytest.mark.parametrize(
    ("objects", "holder", "key"),
    [
        ([cordoned("kubectl")], "the client kubectl", "outside"),
        ([cordoned(), MAINTENANCE], "NodeMaintenance/disk", "outside-live"),
        ([tainted(cordoned(), HOURS, "medik8s.io/drain")], "a NodeMaintenance", "outside-leftover"),
        ([cordoned(**{SRIOV: "Drain_Required"})], "SR-IOV", "outside-live"),
        ([cordoned("sriov-network-operator", **{SRIOV: "Idle"})], "SR-IOV", "outside-leftover"),
    ],
)
def test_a_cordon_names_its_holder_and_a_live_one_is_never_lifted(objects, holder, key):
    finding = only(judge(*objects), "node_left_cordoned")
    assert (finding.key, holder in finding.summary) == (key, True)
    assert judge(*objects, ignore=["node_left_cordoned:outside"]).status == "healthy"
    (repair,) = plan_for(cluster(*objects), Options(uncordon=["w0"])).repairs
    assert bool(repair.holds) is key.endswith("-live")
