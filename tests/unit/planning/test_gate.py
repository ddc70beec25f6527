"""The gate in the plan: no repair lets nodes move to a fatal config, and the hold names its source."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._diagnosis.diagnose import Judge
from plugins.module_utils._planning.gate import rollout_hold
from plugins.module_utils._subjects.catalogue import RULES
from tests.unit.builders import machine_config, node
from tests.unit.mco.render.clusters import after, edited, kubelet_config, settled
from tests.unit.planning.test_plan import CONSENT, plan_of, reasons
from tests.unit.subjects.proxy.test_daemon_env import PROXY, daemon_set

DROP_IN = {"/etc/containers/registries.conf.d/99-x.conf": '[[registry]]\nlocation = ""\n'}
CROSSED_THRESHOLDS = {"imageGCHighThresholdPercent": 50, "imageGCLowThresholdPercent": 70}
FATAL = [
    machine_config("60-fatal", "worker", DROP_IN),
    kubelet_config("60-fatal", "worker", **CROSSED_THRESHOLDS),
]


@pytest.fixture(scope="module")
def healthy():
    return settled()


def with_bad_registry_entry(cluster):
    return after(cluster, edited(cluster.image, registrySources={"insecureRegistries": ["$REGISTRY"]}))


def with_drift(cluster):
    current = cluster.nodes["worker-0"].current
    reason = f'unexpected on-disk state validating against {current}: content mismatch for file "/etc/mco/proxy.env"'
    return cluster.changed([node("worker-0", "worker", current, state="Degraded", reason=reason)])


def with_cordon(cluster):
    return cluster.changed([node("worker-0", "worker", cluster.nodes["worker-0"].current, cordoned=True)])


def with_failing_pull(cluster):
    current, target = cluster.nodes["worker-0"].current, cluster.pools["worker"].target
    failing = node("worker-0", "worker", current, target, "Degraded", "podman pull: proxyconnect tcp: no such host")
    return cluster.changed([failing, daemon_set(HTTP_PROXY=PROXY)])


@pytest.mark.parametrize("fault", [with_bad_registry_entry, with_drift, with_cordon, with_failing_pull])
@pytest.mark.parametrize("fatal", FATAL, ids=["cri-o", "kubelet"])
def test_a_fatal_config_holds_each_repair_and_is_named(healthy, fault, fatal):
    choices = {**CONSENT, "uncordon": ("worker-0",)}
    assert plan_of(fault(after(healthy, machine_config("60-fine", "worker", {"/etc/x": "x"}))), **choices).runnable

    plan = plan_of(fault(after(healthy, fatal)), **choices)

    assert plan.repairs and not plan.runnable
    assert "60-fatal" in reasons(plan)


def test_ignoring_its_finding_does_not_open_the_gate(healthy):
    cluster = with_cordon(after(healthy, FATAL[0]))
    ignored = ("machine_config_invalid", "registry_entry_invalid", "custom_config_failed", "config_fatal")
    assert not plan_of(cluster, ignore=ignored, uncordon=("worker-0",), **CONSENT).runnable


def test_a_fatal_config_in_another_pool_holds_nothing(healthy):
    cluster = with_drift(after(healthy, machine_config("60-fatal", "master", DROP_IN)))
    assert [repair.key for repair in plan_of(cluster, **CONSENT).runnable] == ["worker-0"]


def test_a_pool_that_someone_else_paused_is_not_released_and_so_holds_nothing(healthy):
    cluster = after(healthy, machine_config("60-fatal", "infra", DROP_IN), edited(healthy.pools["infra"], paused=True))
    assert [repair.role for repair in plan_of(with_bad_registry_entry(cluster), **CONSENT).runnable] == [
        "clean_registry_sources"
    ]


@pytest.mark.parametrize("fatal", FATAL, ids=["unrendered", "not yet generated"])
def test_what_the_controller_has_yet_to_act_on_is_judged_too(healthy, fatal):
    cluster = healthy.changed([fatal])
    assert "60-fatal" in rollout_hold(cluster, Judge(Options(), RULES), cluster.pools["worker"]).reason
    assert rollout_hold(cluster, Judge(Options(), RULES), cluster.pools["master"]) is None


def after_a_death(healthy):
    """worker-0 has not come back from a change that no check knows as fatal, and worker-1 is cordoned."""
    cluster = after(healthy, machine_config("60-odd", "worker", {"/etc/odd": "x"}))
    old, new = healthy.pools["worker"].target, cluster.pools["worker"].target
    dead = node("worker-0", "worker", old, new, "Working", ready=False, cordoned=True)
    return cluster.changed([dead, node("worker-1", "worker", old, cordoned=True)])


def test_a_change_that_took_a_node_down_is_barred_under_any_name_until_it_is_corrected(healthy):
    def runnable(config):
        cluster = after(after_a_death(healthy), config)
        return {repair.key for repair in plan_of(cluster, uncordon=("worker-1",), **CONSENT).runnable}

    assert runnable(machine_config("70-other", "worker", {"/etc/other": "x"})) == set()
    assert "worker-1" in runnable(machine_config("60-odd", "worker", {"/etc/odd": "corrected"}))


def test_a_dead_node_holds_a_config_repair_only_if_that_gives_its_pool_a_new_target(healthy):
    cluster = after_a_death(healthy)
    refused_entry = after(cluster, edited(cluster.image, registrySources={"insecureRegistries": [""]}))
    assert [repair.role for repair in plan_of(refused_entry).runnable] == ["clean_registry_sources"]
    assert not plan_of(with_bad_registry_entry(cluster), **CONSENT).runnable


def test_a_policy_that_is_not_json_is_barred_as_preflight_bars_it(healthy):
    broken = machine_config("99-z", "worker", {"/etc/containers/policy.json": '{"default": ['})
    plan = plan_of(with_drift(after(healthy, broken)), **CONSENT)
    assert not plan.runnable and "99-z" in reasons(plan)
