"""Each way in which a node can fail its change, and what is left afterwards."""

import json
import threading

import pytest

from tests.integration.calls import CONSENT
from tests.integration.config_cases import paused
from tests.integration.nodes.operate import assert_healthy, cordon, rebooted, run
from tests.integration.proof.cases import leftovers, settings
from tests.integration.proof.killing import AFTER, OBJECT, Killer
from tests.integration.rollout.changes import DEADLY, MAX_PODS, MOTD, roll
from tests.schemas import valid
from unstick_mco_lab import scenarios
from unstick_mco_lab.manifests import digest_mirrors, kubelet_config, machine_config
from unstick_mco_lab.objects import new

pytestmark = pytest.mark.thorough
WORKERS = {"master": 0, "worker": 3}
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def assert_as_before(lab, result, start, reboots):
    assert (result["state"], result["failed"]) == ("taken_back", True), result["msg"]
    assert_healthy(lab, reboots)
    assert (settings(lab), leftovers(lab), valid(result["report"])["status"]) == (start, [], "healthy")


def once_updated(lab, name, act, after=0):
    def wait_and_act():
        machine = lab.machines[name]
        lab.wait_for(lambda: machine.reboots and machine.annotation("state") == "Done" and not machine.cordoned)
        threading.Event().wait(after)
        with lab.lock:
            act(machine)

    threading.Thread(target=wait_and_act, daemon=True).start()


def test_a_canary_whose_runtime_dies_in_the_soak(lab):
    start = settings(lab.load("healthy", "4.20", WORKERS))
    once_updated(lab, "worker-0", lambda machine: machine.host.stop("crio.service"), after=2)
    result = roll(lab, MOTD, soak=60, stuck_after=3)
    assert "did not stay Done and Ready" in result["msg"]
    assert_as_before(lab, result, start, {"worker-0": 2})


def test_a_canary_whose_daemon_set_pod_does_not_come_back(lab):
    start = settings(lab.load("healthy", "4.20", WORKERS))
    labels, containers = {"app": "csi"}, [{"name": "csi", "image": "registry.example.com/csi"}]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    owner = lab.api.create(
        new("DaemonSet", "csi", "shop", spec={"selector": {"matchLabels": labels}, "template": template})
    )
    pod = new("Pod", "csi-0", "shop", spec={"containers": containers, "nodeName": "worker-0"})
    pod["metadata"]["ownerReferences"] = [
        {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "csi", "uid": owner["metadata"]["uid"]}
    ]
    lab.api.create(pod)
    lab.settle()
    unready = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    once_updated(lab, "worker-0", lambda machine: lab.api.patch_status("Pod", "csi-0", unready, "shop"))
    result = roll(lab, MOTD, soak=3, settle_timeout=8)
    assert "the pods of the DaemonSets shop/csi are not" in result["msg"]
    assert_as_before(lab, result, start, {"worker-0": 2})


def test_a_canary_that_cannot_pull_its_new_os(lab):
    start, image = settings(lab.load("healthy", "4.20", WORKERS)), "registry.example.com/os@sha256:" + "a" * 64
    lab.machines["worker-0"].faults.unpullable.add(image)
    result = roll(lab, machine_config("50-os", "worker", osImageURL=image), stuck_after=3)
    assert (result["state"], result["status"]) == ("taken_back", "healthy"), result["msg"]
    assert (settings(lab), lab.problems(), set(rebooted(lab)) - {"worker-0"}) == (start, {}, set())


def test_a_master_that_dies_is_the_only_one_touched(lab):
    start = settings(lab.load("healthy", "4.20", {"master": 3, "worker": 1}))
    deadly = {**DEADLY, "metadata": machine_config("50-mount-storage", "master")["metadata"]}
    assert_as_before(lab, roll(lab, deadly, stuck_after=3), start, {"master-0": 2})


def test_a_manifest_that_the_api_refuses_takes_the_others_back(lab, proxy):
    start = settings(lab.load("healthy", "4.20", WORKERS))
    proxy.once("POST", "/kubeletconfigs", lambda exchange: exchange.answer(422))
    assert_as_before(lab, roll(lab, MOTD, MAX_PODS, **proxy.connection), start, {})


def test_a_fatal_config_that_arrives_in_the_run_reaches_no_node(lab, proxy):
    lab.load("healthy", "4.20", WORKERS)
    fatal = machine_config("zz-fatal", "worker", {"/etc/containers/registries.conf.d/x.conf": "[[registry]"})
    proxy.once("POST", "/machineconfigs", lambda exchange: lab.api.create(fatal))
    result = roll(lab, MOTD, **proxy.connection)
    lab.settle()
    assert ("zz-fatal" in result["msg"], rebooted(lab), paused(lab)) == (True, {}, {"worker"})


def test_stop_leaves_the_failure_to_look_at_and_undo_brings_the_node_back(lab):
    start = settings(lab.load("healthy", "4.20", WORKERS))
    result = roll(lab, DEADLY, stuck_after=3, on_failure="stop")
    assert (result["state"], paused(lab), rebooted(lab)) == ("stopped", {"worker"}, {"worker-0": 1})
    assert f"mco_run_id={result['run_id']}" in result["msg"]
    assert not run("remediate", lab, **CONSENT, stuck_after=3)["changed"]
    undone = run(
        "undo",
        lab,
        run_id=result["run_id"],
        max_reboots=1,
        stuck_after=3,
        kubeconfig=str(lab.tier_kubeconfigs["repair-nodes"]),
    )
    assert (undone.get("msg"), settings(lab), leftovers(lab)) == (None, start, [])
    assert_healthy(lab, {"worker-0": 2})


@pytest.mark.parametrize(("consent", "state"), [(3, "stopped"), (6, "taken_back")])
def test_past_the_canaries_the_way_back_must_fit_the_consent(lab, consent, state):
    lab.load("healthy", "4.20", WORKERS)
    lab.machines["worker-2"].faults.stays_off = True
    result = roll(lab, MOTD, stuck_after=3, max_reboots=consent, host_timeout=5)
    assert (result["state"], result["report"]["rollout"]["failure"]["nodes"]) == (state, ["worker-2"]), result["msg"]
    assert sum(lab.reboots().values()) <= consent
    assert paused(lab) == ({"worker"} if state == "stopped" else set())


def test_a_new_finding_about_another_node_stops_the_run_and_blames_nobody(lab):
    lab.load("healthy", "4.20", {"master": 1, "worker": 2})
    once_updated(lab, "worker-0", lambda machine: cordon(lab, "master-0"))
    result = roll(lab, MOTD, soak=60, stuck_after=3)
    assert (result["state"], result["report"]["rollout"]["failure"]["culprits"]) == ("stopped", []), result["msg"]


def test_a_master_whose_etcd_member_stays_away_fails(lab):
    lab.load("healthy", "4.20", {"master": 3, "worker": 1})

    def lose_member(machine):
        lab.reporter.unhealthy_members.add(machine.name)
        lab.reporter.sync()

    once_updated(lab, "master-0", lose_member)
    result = roll(lab, machine_config("50-x", "master", {"/etc/x": "x"}), soak=3, settle_timeout=8, on_failure="stop")
    assert "etcd lacks its member on master-0" in result["msg"] and rebooted(lab) == {"master-0": 1}


def test_a_failed_gate_is_heard_although_the_rest_has_no_consent(lab):
    start = settings(lab.load("healthy", "4.20", WORKERS))
    roll(lab, MOTD, has_gate=True)
    result = roll(lab, has_gate=True, gate_failed="no", max_reboots=0)
    assert_as_before(lab, result, start, {"worker-0": 2})


def test_a_run_that_was_killed_before_its_first_write_needs_its_manifests_again(lab, proxy):
    lab.load("healthy", "4.20", WORKERS)
    options = {**CONSENT, "manifests": [MOTD]}
    assert (
        Killer(lab, proxy).run("rollout", options, lambda moment, write: (moment, write.kind) == (AFTER, OBJECT))
        is None
    )
    assert "give its manifests again" in roll(lab)["msg"]
    assert roll(lab, MAX_PODS)["state"] == "done"


def test_a_gate_cannot_be_dropped_half_way(lab):
    lab.load("healthy", "4.20", WORKERS)
    assert roll(lab, MOTD, has_gate=True, finish_by="2020-01-01T00:00:00Z")["state"] == "waiting"
    assert "have yet to pass the gate" in roll(lab, MOTD)["msg"]
    assert roll(lab, has_gate=True, gate_passed="worker-1")["at_gate"] == "worker-0"
    assert roll(lab, has_gate=True, gate_passed="worker-0")["state"] == "done"


def test_edits_and_deletions_of_every_kind_are_applied_as_oc_would_and_undone(lab):
    def site(lab):
        mirrors = digest_mirrors("old", {"a.example.com": "mirror.example.com"})
        scenarios.create(lab, MOTD, mirrors, kubelet_config("max-pods", "worker", {"maxPods": 200, "podsPerCore": 9}))

    start = settings(lab.load(scenarios.Scenario(site), "4.20", {"master": 0, "worker": 2}))
    pool = {**new("MachineConfigPool", "worker"), "spec": {"maxUnavailable": 2, "paused": False}}
    change = [machine_config("50-motd", "worker", {"/etc/motd": "Bye\n"}), MAX_PODS, pool]
    options = {"deletions": ["ImageDigestMirrorSet/old"]}
    done = roll(lab, *change, digest_mirrors("new", {"b.example.com": "mirror.example.com"}), **options)
    assert (done.get("msg"), rebooted(lab)) == (None, {"worker-0": 1, "worker-1": 1})
    edited = lab.api.get("KubeletConfig", "max-pods")
    assert edited["spec"] == MAX_PODS["spec"] == json.loads(edited["metadata"]["annotations"][LAST_APPLIED])["spec"]
    assert roll(lab, *change, **options)["state"] == "unchanged"

    undone = run("undo", lab, run_id=done["run_id"], **CONSENT)
    assert (undone.get("msg"), settings(lab)) == (None, start)
    assert LAST_APPLIED not in lab.api.get("KubeletConfig", "max-pods")["metadata"]["annotations"]
    assert not run("undo", lab, run_id=done["run_id"], **CONSENT)["changed"]
