"""What a rollout does not begin, and what its preview says."""

import pytest

from tests.integration.nodes import operate
from tests.integration.rollout.changes import MOTD, roll
from tests.schemas import valid
from unstick_mco_lab import manifests, scenarios
from unstick_mco_lab.manifests import machine_config

NODES = {"master": 3, "worker": 2, "infra": 1}
MASTERS = machine_config("50-master-motd", "master", {"/etc/motd": "Welcome\n"})
IN_GIT = machine_config("50-in-git", "worker", {"/etc/in-git": "one\n"})
IN_GIT["metadata"]["labels"]["argocd.argoproj.io/instance"] = "nodes"
SITE = scenarios.Scenario(lambda lab: scenarios.create(lab, IN_GIT), flavours=("4.20",), nodes=NODES)
PROFILE = {"apiVersion": "performance.openshift.io/v2", "kind": "PerformanceProfile", "metadata": {"name": "du"}}
PROFILE["spec"] = {"nodeSelector": manifests.node_label("infra"), "cpu": {"isolated": "2-3", "reserved": "0-1"}}


def test_the_preview_and_every_refusal_write_nothing(lab):
    lab.load(SITE)
    preview = roll(lab, MOTD, MASTERS, check_mode=True, diff=True, soak=300)
    (repair,) = valid(preview["report"])["plan"]["repairs"]
    order = ["worker-0", "infra-0", "master-0", "worker-1", "master-1", "master-2"]
    assert (preview["state"], repair["details"]["order"], repair["pauses"]) == ("planned", order, sorted(NODES))
    assert repair["details"]["estimated_seconds"] == 6 * 900 + 3 * 300
    assert "this consent covers that way back" in " ".join(repair["notes"])
    assert ", ".join(order) in str(preview["diff"]) and "Welcome" not in str(preview)

    named = roll(lab, MOTD, check_mode=True, canary_nodes=["worker-1"])
    assert named["report"]["plan"]["repairs"][0]["details"]["canaries"] == ["worker-1", "infra-0"]
    unconsented = roll(lab, MOTD, check_mode=True, max_reboots=0)
    assert (unconsented.get("failed"), unconsented["report"]["plan"]["consent"]) == (None, {"mco_max_reboots": 3})

    fatal = machine_config("50-fatal", "worker", {"/etc/containers/registries.conf.d/x.conf": "[[registry]"})
    proxy = {"apiVersion": "config.openshift.io/v1", "kind": "Proxy", "metadata": {"name": "cluster"}}
    for why, change, options in (
        ("takes this run to 3 reboots", [MOTD], {"max_reboots": 2}),
        ("disrupts the control plane", [MASTERS], {"allow_control_plane": False}),
        ("preflight rejects it", [fatal], {}),
        ("Argo CD application nodes", [machine_config("50-in-git", "worker", {"/etc/in-git": "two\n"})], {}),
        ("Argo CD application nodes", [], {"deletions": ["MachineConfig/50-in-git"]}),
        ("the plan has changed", [MOTD], {"approved_plan": preview["report"]["plan"]["digest"]}),
        ("this cluster's id is", [MOTD], {"cluster_id": "another"}),
        ("mco_canary_nodes names master-1", [MOTD], {"canary_nodes": ["master-1"]}),
        ("does not add, remove or pause pools", [manifests.pool("gpu")], {}),
        ("does not add, remove or pause pools", [], {"deletions": ["MachineConfigPool/infra"]}),
        ("reaches every operator at once", [{**proxy, "spec": {"noProxy": "example.com"}}], {}),
        ("a rollout cannot apply that", [MOTD, PROFILE], {}),
        ("mco_pools", [MOTD], {"pools": ["master"]}),
        ("opted out", [MOTD], {"allow_repairs": False}),
        ("no rollout waits", [], {}),
        ("with its zone", [MOTD], {"finish_by": "2030-01-01T05:00:00"}),
    ):
        result = roll(lab, *change, fail_on="never", **options)
        assert (result["changed"], result["failed"]) == (False, True) and why in result["msg"], (why, result["msg"])
    assert lab.writes() == []


@pytest.mark.thorough
def test_a_cluster_in_trouble_is_refused(lab):
    operate.refused("rollout", lab.load("node_down", "4.20"), "the cluster is stuck", manifests=[MOTD])
    operate.cordon(lab.load("healthy", "4.20"), "worker-0")
    operate.refused("rollout", lab, "no further node unavailable", manifests=[MOTD])


@pytest.mark.thorough
def test_someone_else_s_pause_stays_and_cannot_stand_in_for_a_canary(lab):
    lab.load("healthy", "4.20", {"master": 0, "worker": 1, "infra": 1})
    operate.pause(lab, "infra")
    operate.refused("rollout", lab, "no node can try", manifests=[machine_config("50-x", "infra", {"/etc/x": "x"})])
    assert roll(lab, MOTD)["state"] == "done"
    assert operate.rebooted(lab) == {"worker-0": 1} and lab.api.get("MachineConfigPool", "infra")["spec"]["paused"]
