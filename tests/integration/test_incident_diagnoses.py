"""Each incident gets the right cause, naming the right object, both live and from a must-gather."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube.api import Api
from plugins.module_utils._sources.dumps.dump import read_dump
from plugins.module_utils._sources.live import read_cluster, with_logs
from tests.unit.product import diagnose
from unstick_mco_lab.scenarios import SCENARIOS

A = {
    "registry_sources_conflict": "Image/cluster",
    "generated_config_orphaned": "KubeletConfig/master-burst-qps",
}

# By scenario: the status, each root cause with an object that it must name, and the symptoms that must be linked.
EXPECTED = {
    "healthy": ("healthy", {}, set()),
    "incident_a": ("stuck", A, {"generated_config_stale", "finalizer_stale"}),
    "incident_a_old_names": ("stuck", A, {"generated_config_stale", "finalizer_stale"}),
    "incident_b": (
        "stuck",
        {"daemon_proxy_stale": "DaemonSet/openshift-machine-config-operator/machine-config-daemon"},
        {"node_image_pull_failed", "node_os_mismatch"},
    ),
    "incident_c": ("at_risk", {"kubelet_config_conflict": "KubeletConfig/logrotation"}, set()),
    "incident_d": ("stuck", {"node_config_drift": "Node/master-0"}, set()),
    "incident_e": ("stuck", {"registry_entry_invalid": "Image/cluster"}, {"node_down_in_update", "pool_blocked"}),
    "refused_registry_entry": ("at_risk", {"registry_entry_invalid": "Image/cluster"}, set()),
    "blocked_drain": ("stuck", {"node_drain_blocked": "PodDisruptionBudget/shop/database"}, {"pool_blocked"}),
}
SAMPLE = {"incident_a": "4.6", "incident_b": "4.6", "incident_c": "4.6", "incident_d": "4.20", "incident_e": "4.6"}


def live_diagnosis(lab):
    with Api({"kubeconfig": str(lab.kubeconfig)}) as api:
        return diagnose(with_logs(api, read_cluster(api)), Options())


def gist(diagnosis):
    return [(item.id, item.severity, item.objects, item.summary, item.caused_by) for item in diagnosis.findings]


def case(scenario, flavour):
    return pytest.param(scenario, flavour, marks=() if SAMPLE.get(scenario) == flavour else pytest.mark.thorough)


@pytest.mark.parametrize(
    ("scenario", "flavour"), [case(name, flavour) for name in EXPECTED for flavour in SCENARIOS[name].flavours]
)
def test_diagnosis(lab, tmp_path, scenario, flavour):
    status, causes, symptoms = EXPECTED[scenario]
    lab.load(scenario, flavour)

    live = live_diagnosis(lab)
    dumped = diagnose(read_dump(str(lab.dump(tmp_path / "must-gather"))), Options())

    assert (live.status, live.error) == (status, ""), gist(live)
    roots = [finding for finding in live.findings if finding.severity != "info" and not finding.caused_by]
    assert {finding.rule for finding in roots} == set(causes), gist(live)
    for rule, culprit in causes.items():
        assert culprit in [str(ref) for finding in live.of(rule) for ref in finding.objects]
    assert symptoms <= {finding.rule for finding in live.findings if finding.caused_by}
    assert (dumped.status, gist(dumped)) == (live.status, gist(live))
    assert lab.writes() == []
