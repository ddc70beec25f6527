from graphlib import TopologicalSorter

import pytest

from plugins.module_utils._diagnosis import linking
from plugins.module_utils._diagnosis.findings import Finding
from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.objects import Ref
from plugins.module_utils._subjects.catalogue import RULES
from tests.unit.builders import machine_config, obj
from tests.unit.diagnosis.clusters import FATAL, NEW, cluster

REGISTRIES, KUBELET = "99-master-generated-registries", "99-master-generated-kubelet"
OWNER = obj(kinds.KUBELET_CONFIG, "qps")
BOTH_LISTS = {"registrySources": {"allowedRegistries": ["quay.io"], "blockedRegistries": ["docker.io"]}}
SNAPSHOT = cluster(
    machine_config(KUBELET, "master", owner=OWNER),
    machine_config(NEW, files=FATAL),
    obj(kinds.IMAGE, "cluster", BOTH_LISTS),
)


def finding(rule, key="x", kind="MachineConfig", severity="critical", **more):
    return Finding(rule, key, severity, (Ref(kind, key),), "", "", **more)


@pytest.mark.parametrize(
    ("symptom", "cause", "linked"),
    [
        (finding("generated_config_stale", REGISTRIES), finding("registry_sources_conflict"), True),
        (finding("generated_config_stale", KUBELET), finding("registry_sources_conflict"), False),
        (finding("generated_config_stale", KUBELET), finding("generated_config_orphaned", KUBELET), True),
        (finding("generated_config_stale", REGISTRIES), finding("generated_config_orphaned", KUBELET), False),
        (finding("generated_config_stale", KUBELET), finding("custom_config_failed", "qps", "KubeletConfig"), True),
        (finding("generated_config_stale", KUBELET), finding("custom_config_failed", "b", "KubeletConfig"), False),
        (finding("node_image_pull_failed", "proxy"), finding("daemon_proxy_stale"), True),
        (finding("node_image_pull_failed", "credentials"), finding("daemon_proxy_stale"), False),
        (finding("node_image_pull_failed", "policy"), finding("registry_policy_blocks_release"), True),
        (finding("node_os_mismatch"), finding("daemon_proxy_stale"), True),
        (finding("node_config_drift"), finding("daemon_proxy_stale"), False),
        (finding("node_config_drift"), finding("registry_entry_invalid"), False),
        (finding("node_down_in_update", bad_configs=(NEW,)), finding("registry_entry_invalid"), True),
        (finding("node_down_in_update", bad_configs=("other",)), finding("registry_entry_invalid"), False),
        (finding("pool_blocked", "w0", "Node"), finding("node_config_drift", "w1", "Node"), False),
    ],
)
def test_links_follow_the_evidence(symptom, cause, linked):
    found = {item.id: item for item in linking.link(SNAPSHOT, [symptom, cause], RULES)}
    assert found[symptom.id].caused_by == ((cause.id,) if linked else ())


def test_a_warning_that_causes_something_critical_comes_before_other_warnings():
    findings = [
        finding("finalizer_stale", severity="warning"),
        finding("node_os_mismatch"),
        finding("daemon_proxy_stale", severity="warning"),
    ]
    ordered = [item.rule for item in linking.link(SNAPSHOT, findings, RULES)]
    assert ordered == ["daemon_proxy_stale", "node_os_mismatch", "finalizer_stale"]


def test_links_name_real_rules_and_form_no_cycle():
    graph = TopologicalSorter()
    for rule in RULES:
        for source in (cause.source for cause in rule.causes):
            with_trait = [other.id for other in RULES if source in other.traits]
            graph.add(rule.id, *(with_trait or [source]))
    assert set(graph.static_order()) <= {rule.id for rule in RULES}
