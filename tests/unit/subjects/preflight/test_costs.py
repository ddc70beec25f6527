"""What a change costs, whom it reaches through other operators, and what it runs into on a node."""

import json

import pytest

from plugins.module_utils._kube import kinds
from tests.unit.builders import condition, obj
from tests.unit.mco.render.clusters import ignition, kubelet_config, rolled_out, settled, with_file
from tests.unit.subjects.preflight.test_preflight import costs, judge
from tests.unit.subjects.preflight.verdicts import alarms, patch

MOTD, ON_MASTERS = with_file("50-motd"), with_file("50-motd", role="master")
WORKERS = {"infra": (2, "reboot"), "worker": (3, "reboot")}
EVERYONE = {**WORKERS, "master": (3, "reboot")}
ROLE = "machineconfiguration.openshift.io/role"


def ids(verdict):
    return {item.id for item in verdict.counted.findings if item.severity != "info"}


def test_the_limits():
    assert ids(judge(settled(), MOTD, reject_reboots_over=5, reject_control_plane=True)) == set()
    assert ids(judge(settled(), MOTD, reject_reboots_over=4)) == {"change_too_costly:reboots"}
    assert ids(judge(settled(), ON_MASTERS, reject_control_plane=True)) == {"change_too_costly:control-plane"}
    keys = ignition("99-master-ssh", "master", passwd={"users": [{"name": "core", "sshAuthorizedKeys": ["new"]}]})
    assert ids(judge(settled(), keys, reject_reboots_over=0, reject_control_plane=True)) == set()


def profile(role="infra", snippet=None, **spec):
    spec = {
        "cpu": {"reserved": "0-1", "isolated": "2-7"},
        "nodeSelector": {f"node-role.kubernetes.io/{role}": ""},
        **spec,
    }
    notes = {"annotations": {"kubeletconfig.experimental": json.dumps(snippet)}} if snippet else {}
    return obj(kinds.PERFORMANCE_PROFILE, "du", spec, **notes)


def tuned(**wish):
    return obj(kinds.TUNED, "t", {"recommend": [{"profile": "p", **wish}]}, namespace="tuning")


def node_settings(**spec):
    return {**patch(kinds.NODE_SETTINGS, **spec), "kind": "Node"}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (profile(), {"infra": (2, "reboot")}),
        (profile("worker"), WORKERS),
        (tuned(match=[{"label": "es"}]), {}),
        (tuned(machineConfigLabels={ROLE: "master"}), {"master": (3, "reboot")}),
        (patch(kinds.API_SERVER, audit={"profile": "None"}), {}),
        (patch(kinds.API_SERVER, tlsSecurityProfile={"type": "Old", "old": {}}), EVERYONE),
        (node_settings(workerLatencyProfile="MediumUpdateAverageReaction"), WORKERS),
        (node_settings(cgroupMode="v2"), EVERYONE),
        ({**patch(kinds.API_SERVER, featureSet="TechPreviewNoUpgrade"), "kind": "FeatureGate"}, EVERYONE),
    ],
)
def test_an_operators_object_is_charged_to_the_pools_that_it_reaches(item, expected):
    verdict = judge(settled(), item)
    assert (alarms(verdict), costs(verdict)) == (set(), expected)


def test_an_object_that_is_there_already_costs_nothing():
    there = [
        profile(globallyDisableIrqLoadBalancing=False, kernelPageSize="4k"),
        tuned(machineConfigLabels={ROLE: "master"}),
    ]
    there += [patch(kinds.API_SERVER, tlsSecurityProfile={"type": "Old"}), patch(kinds.NODE_SETTINGS, cgroupMode="v2")]
    cluster = settled("4.20.2", *there)
    assert costs(judge(cluster, profile(), *there[1:3], node_settings(cgroupMode="v2"))) == {}
    assert costs(judge(cluster, delete=[profile()])) == {"infra": (2, "reboot")}


def test_a_profiles_kubelet_config_is_judged():
    users = kubelet_config("pods", "worker", maxPods=300)
    assert alarms(judge(settled("4.20.2", users), profile("worker"))) == {"kubelet_config_conflict"}
    assert alarms(judge(settled(), profile("worker"), users)) == {"kubelet_config_conflict"}
    assert alarms(judge(settled("4.20.2", users), profile())) == set()
    assert alarms(judge(settled(), profile(snippet={"imageGCHighThresholdPercent": 50}))) == {"custom_config_failed"}


@pytest.mark.parametrize(
    ("item", "why"),
    [(profile("cnf"), "matches no pool"), (profile(cpu={"reserved": "0-3", "isolated": "2-7"}), "shares CPUs")],
)
def test_a_profile_that_its_operator_refuses_is_noted(item, why):
    (note,) = (finding for finding in judge(settled(), item).counted.findings if finding.rule == "manifest_refused")
    assert why in note.summary and note.severity == "info"


def pod(name, node, ready=True, **labels):
    status = {"phase": "Running", "conditions": [condition("Ready", str(ready))]}
    return obj(kinds.POD, name, {"nodeName": node}, status, namespace="shop", labels={"app": "db", **labels})


def budget(name="db", expected=1, healthy=1, needed=1, **labels):
    counts = {"expectedPods": expected, "currentHealthy": healthy, "desiredHealthy": needed}
    status = {**counts, "disruptionsAllowed": max(0, healthy - needed), "observedGeneration": 1}
    spec = {"selector": {"matchLabels": {"app": "db", **labels}}, "minAvailable": needed}
    return obj(kinds.DISRUPTION_BUDGET, name, spec, status, namespace="shop", generation=1)


PRIMARY = [budget(role="primary"), pod("db-0", "worker-1", role="primary")]


@pytest.mark.parametrize(
    ("objects", "blocked"),
    [
        ([budget(), pod("db-0", "worker-1")], True),
        ([budget(), pod("db-0", "master-1")], False),
        ([budget(expected=2, healthy=2), pod("db-0", "worker-1"), pod("db-1", "worker-1")], False),
        ([budget(expected=2), pod("db-0", "worker-1"), pod("db-1", "master-0", ready=False)], True),
        ([budget(expected=2), pod("db-0", "master-0"), pod("db-1", "worker-1", ready=False)], False),
        ([budget(name, 2, 2) for name in "ab"] + [pod("db-0", "worker-1")], True),
        ([*PRIMARY, pod("db-1", "worker-2", role="replica")], False),
        ([*PRIMARY, pod("db-1", "worker-2", ready=False, role="replica")], True),
        (PRIMARY, True),
    ],
)
def test_a_drain_that_would_block_is_foreseen(objects, blocked):
    cluster = settled().changed(objects)
    found = [item.summary for item in judge(cluster, MOTD).counted.findings if item.rule == "node_drain_blocked"]
    assert [summary.startswith("the drain of worker-1 would") for summary in found] == [True] * blocked
    keys = ignition("99-worker-ssh", passwd={"users": [{"name": "core", "sshAuthorizedKeys": ["new"]}]})
    assert alarms(judge(cluster, keys)) == set()


def test_a_budget_whose_pods_are_unseen_blocks_and_one_that_the_change_relaxes_does_not():
    assert alarms(judge(settled().changed([budget()]), MOTD)) == {"node_drain_blocked"}
    assert alarms(judge(settled().changed([budget(), pod("db-0", "worker-1")]), MOTD, budget(needed=0))) == set()
    respelt = {**budget(), "spec": {"selector": budget()["spec"]["selector"], "maxUnavailable": "0%"}}
    assert alarms(judge(settled().changed([budget(), pod("db-0", "worker-1")]), MOTD, respelt)) == {
        "node_drain_blocked"
    }


def file_with(path="/etc/app.conf", text="x", **more):
    source = "data:," + "".join(f"%{byte:02X}" for byte in text.encode())
    return ignition("60-app", storage={"files": [{"path": path, "contents": {"source": source}, **more}]})


DROP_IN, POLICY = "/etc/crio/crio.conf.d/99-x", "/etc/containers/policy.json"


@pytest.mark.parametrize(
    ("item", "why"),
    [
        (file_with("/usr/bin/tool"), "read-only"),
        (file_with("/data/x"), "read-only"),
        (file_with("/usr/local/bin/tool"), ""),
        (file_with("/opt/x"), ""),
        (file_with(user={"name": "appuser"}), "user appuser"),
        (file_with(group={"name": "apps"}), "group apps"),
        (file_with(user={"name": "appuser", "id": 1001}, group={"name": "openvswitch"}), ""),
        (ignition("60-os", spec={"osImageURL": "registry.example.com/os@latest"}), "not an image's name"),
        (ignition("60-os", spec={"osImageURL": "docker://registry.example.com/os:1"}), "not an image's name"),
        (ignition("60-os", spec={"osImageURL": f"registry.example.com:5000/a/os@sha256:{'0' * 64}"}), ""),
        (file_with(DROP_IN, '[crio.runtime]\npids_limit = "2048"'), "not a whole number"),
        (file_with(DROP_IN, '[crio.runtime]\nlog_level = "verbose"'), "log_level"),
        (file_with(DROP_IN, '[crio.runtime]\npids_limit = 2048\nlog_level = "DEBUG"\nlater = 1'), ""),
        (file_with("/etc/containers/storage.conf", '[storage.options]\nadditionalimagestores = "/a"'), "an array"),
        (file_with("/etc/kubernetes/kubelet.conf", 'maxPods: "300"'), "not a whole number"),
        (file_with(POLICY, '{"default": [{"type": "accept"}]}'), "unknown type"),
        (kubelet_config("k", "worker", maxPod=500), "maxPod, which the controller drops"),
        (kubelet_config("k", "worker", tlsCurvePreferences=[23]), "tlsCurvePreferences, which the controller drops"),
        (kubelet_config("k", "worker", singleProcessOOMKill=True), ""),
        (kubelet_config("k", "worker", serializeImagePulls="false"), "true or false"),
        (patch(kinds.POOL, "master", maxUnavailable="100%"), "quorum"),
        (patch(kinds.POOL, "worker", maxUnavailable="100%"), ""),
        (
            ignition(
                "60-big", storage={"files": [{"path": "/etc/a", "contents": {"source": "data:," + "a" * 1500000}}]}
            ),
            "nearly",
        ),
    ],
)
def test_what_fails_on_a_node(item, why):
    said = [
        f"{item.summary} {item.evidence}" for item in judge(settled(), item).counted.findings if item.severity != "info"
    ]
    assert [why in text for text in said] == [True] * bool(why), said


def test_an_account_that_an_earlier_config_made_is_known():
    making = ignition("50-user", systemd={"units": [{"name": "u.service", "contents": "ExecStart=useradd -r appuser"}]})
    owned = file_with(user={"name": "appuser"})
    assert alarms(judge(rolled_out(settled("4.20.2", making)), owned)) == set()
    assert alarms(judge(settled(), making, owned)) == {"machine_config_invalid"}


def test_a_setting_that_is_left_out_or_stated_as_its_default():
    old, bare = patch(kinds.API_SERVER, tlsSecurityProfile={"type": "Old"}), patch(kinds.API_SERVER, audit={})
    cluster = settled("4.20.2", old)
    assert costs(judge(cluster, bare)) == {}
    assert costs(judge(cluster, bare, last_applied={cluster.api_server.ref: old})) == EVERYONE
    default = patch(kinds.API_SERVER, tlsSecurityProfile={"type": "Intermediate", "intermediate": {}})
    assert (
        costs(judge(settled("4.20.2", bare, patch(kinds.NODE_SETTINGS)), default, node_settings(cgroupMode="v2"))) == {}
    )
    assert costs(judge(settled("4.20.2", profile(additionalKernelArgs=["a"])), profile())) == {"infra": (2, "reboot")}
