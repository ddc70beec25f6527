"""Readiness for a named release."""

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.options import Options
from plugins.module_utils._diagnosis.diagnose import Judge
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.context import ADMIN_ACKS, ADMIN_GATES
from plugins.module_utils._subjects.catalogue import RULES
from plugins.module_utils._subjects.preflight.verdicts import judge_upgrade
from tests.unit.builders import machine_config, obj
from tests.unit.mco.render.clusters import settled
from tests.unit.subjects.preflight.test_preflight import MIRRORS, judge
from tests.unit.subjects.preflight.verdicts import alarms, patch

SIGSTORE, BOOT_IMAGES = "ack-4.20-sigstore-in-4.21", "ack-4.18-boot-image-opt-out-in-4.19"
V1 = patch(kinds.NODE_SETTINGS, cgroupMode="v1")
RUNC = machine_config("00-runc", "worker", {"/etc/crio/crio.conf.d/01-r": '[crio.runtime]\ndefault_runtime = "runc"'})


def blockers(cluster, target):
    options = Options(target_version=target)
    findings = judge_upgrade(cluster, Judge(options, RULES)(cluster), options).counted.findings
    return {item.key for item in findings if item.rule == "upgrade_blocked"}


def on(platform, **more):
    return obj(kinds.INFRASTRUCTURE, "cluster", status={"platformStatus": {"type": platform, **more}})


def config_map(ref, **data):
    return {**obj(kinds.CONFIG_MAP, ref.name, namespace=ref.namespace), "data": data}


def boot_images(mode, **stated):
    status = {"bootImageSkewEnforcementStatus": {"mode": mode, mode.lower(): stated}}
    return obj(kinds.MACHINE_CONFIGURATION, "cluster", status=status)


def with_node(cluster, name, labels=None, **info):
    raw = cluster.nodes[name].raw
    metadata = {**raw["metadata"], "labels": {**raw["metadata"]["labels"], **(labels or {})}}
    return cluster.changed([{**raw, "metadata": metadata, "status": {**raw["status"], "nodeInfo": info}}])


@pytest.mark.parametrize(
    ("version", "objects", "target", "expected"),
    [
        ("4.14.9", [], "5.0", set()),
        ("4.16.9", [V1, on("AWS"), MIRRORS], "4.18", set()),
        ("4.16.9", [V1, on("AWS"), MIRRORS], "4.22.3", {"ClusterOnCgroupV1", BOOT_IMAGES, SIGSTORE}),
        ("4.18.9", [V1], "4.18.30", set()),
        (
            "4.18.9",
            [on("GCP"), patch(kinds.MACHINE_CONFIGURATION, managedBootImages={"machineManagers": []})],
            "4.19",
            set(),
        ),
        ("4.20.9", [MIRRORS, config_map(ADMIN_ACKS, **{SIGSTORE: "true"})], "4.21", set()),
        ("4.20.9", [config_map(ADMIN_GATES, **{"ack-4.20-apis": "a", "ack-4.19-old": "b"})], "4.21", {"ack-4.20-apis"}),
        ("4.20.9", [obj(kinds.CLUSTER_IMAGE_POLICY, "openshift")], "4.21", {"ConflictingClusterImagePolicy"}),
        ("4.21.9", [on("VSphere")], "4.22", {"ack-4.21-boot-image-opt-out-in-4.22"}),
        ("4.21.9", [on("Azure", azure={"cloudName": "AzureStackCloud"})], "4.22", set()),
        ("4.22.1", [boot_images("Automatic", ocpVersion="4.12.5")], "5.0", {"ClusterBootImageSkewError"}),
        ("4.22.1", [boot_images("Manual", rhcosVersion="412.86.202301311551-0")], "5.0", {"ClusterBootImageSkewError"}),
        ("4.22.1", [boot_images("Manual", rhcosVersion="9.6.20250523-0")], "5.0", set()),
        ("4.22.1", [boot_images("None")], "5.1", {"unknown-release"}),
        ("4.18.9", [machine_config("50-os", "worker", osImageURL="a.example/os:1")], "4.18.30", {"os-image:50-os"}),
        ("4.19.0-okd-scos.9", [RUNC], "4.20", {"runc:00-runc"}),
        ("4.19.9", [RUNC], "5.0", set()),
    ],
)
def test_every_blocker_on_the_way_is_named(version, objects, target, expected):
    assert blockers(settled(version, *objects), target) == expected


def test_blockers_that_nodes_bring():
    cluster = with_node(settled("4.18.9"), "worker-0", {"node.openshift.io/os_id": "rhel"}, architecture="arm64")
    assert blockers(cluster, "4.19") == {"RHELNodes", "ack-4.18-aarch64-bootloader-4.19"}


@pytest.mark.parametrize(
    ("version", "kubelet", "target", "blocked"),
    [
        ("4.16.9", "v1.29.5", "4.18", False),
        ("4.16.9", "v1.29.5", "4.19", True),
        ("4.15.9", "v1.28.5", "4.17", True),
        ("4.16.9", "v1.27.5", "4.17", True),
    ],
)
def test_a_paused_pools_kubelet_may_fall_only_so_far_behind(version, kubelet, target, blocked):
    cluster = with_node(settled(version), "worker-0", kubeletVersion=kubelet)
    assert blockers(cluster, target) == set()
    worker = cluster.pools["worker"].raw
    paused = cluster.changed([{**worker, "spec": {**worker["spec"], "paused": True}}])
    assert blockers(paused, target) == ({"kubelet-skew:worker"} if blocked else set())


@pytest.mark.parametrize(("target", "said"), [("latest", "such as 4.21"), ("4.2", "quote"), ("4.20.1", "is further")])
def test_a_target_that_cannot_be_meant_is_an_error(target, said):
    with pytest.raises(InputError, match=said):
        blockers(settled("4.20.2"), target)


def test_with_manifests_the_cluster_is_judged_as_it_would_be():
    cluster, cure = settled("4.18.9", V1), {**patch(kinds.NODE_SETTINGS, cgroupMode="v2"), "kind": "Node"}
    assert alarms(judge(cluster, MIRRORS, target_version="4.19")) == {"upgrade_blocked"}
    assert alarms(judge(cluster, cure, target_version="4.19")) == set()
