import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.proxy import masked
from plugins.module_utils._subjects.proxy.repairs import DaemonsRolledOut, plan_daemon_env
from tests.unit.builders import machine_config, node, obj, snapshot
from tests.unit.mco.render.clusters import after, edited, rolled_out, settled, with_file
from tests.unit.product import diagnose, plan_for

PROXY = "http://user:hunter2@proxy.example.com:3128"
PULL_FAILED = "failed to run command nice (6 tries): podman pull: proxyconnect tcp: dial tcp: no such host"


def daemon_set(status=None, **variables):
    env = [{"name": "NODE_NAME", "value": "x"}, *({"name": name, "value": value} for name, value in variables.items())]
    containers = [
        {"name": "sidecar", "env": [{"name": "HTTP_PROXY", "value": "its-own"}]},
        {"name": "machine-config-daemon", "env": env},
    ]
    spec = {"template": {"spec": {"containers": containers}}}
    return obj(kinds.DAEMON_SET, "machine-config-daemon", spec, status, namespace=kinds.MCO_NAMESPACE, generation=2)


def plan_of(cluster):
    return plan_for(cluster, Options(), [plan_daemon_env])


def test_only_the_daemon_containers_proxy_variables_change():
    (repair,) = plan_of(settled("4.7.9").changed([daemon_set(HTTPS_PROXY=PROXY, DEBUG="1")])).repairs
    assert repair.steps[0].after == daemon_set(DEBUG="1")["spec"]["template"]["spec"]["containers"]
    assert (repair.holds, repair.reboots) == ((), ())


def test_it_waits_while_a_node_is_updating():
    cluster = settled("4.7.9")
    busy = node("worker-0", "worker", "rendered-worker-old", cluster.pools["worker"].target, "Working", age=60)
    busy["metadata"]["managedFields"] = []
    (repair,) = plan_of(cluster.changed([daemon_set(HTTP_PROXY=PROXY), busy])).repairs
    assert "under way on worker-0" in repair.holds[0].reason

    # A daemon that says Working for the retry of a failing pull would be waited for in vain.
    reason = "failed to run command nice (6 tries): running nice -- ionice -c 3 podman pull -q quay.io/os failed"
    busy["metadata"]["annotations"]["machineconfiguration.openshift.io/reason"] = reason
    (repair,) = plan_of(cluster.changed([daemon_set(HTTP_PROXY=PROXY), busy])).repairs
    assert repair.holds == () and "worker-0 is in mid-update" in repair.notes[0]


def test_the_updates_that_it_releases_are_counted():
    before = settled("4.7.9")
    cluster = after(before, with_file("50-new", role="infra"))
    failing = node(
        "infra-0", "infra", before.pools["infra"].target, cluster.pools["infra"].target, "Degraded", PULL_FAILED
    )
    (repair,) = plan_of(cluster.changed([daemon_set(HTTP_PROXY=PROXY), failing])).repairs
    assert (repair.reboots, repair.holds[0].variable) == (("infra-0", "infra-1"), "mco_max_reboots")


@pytest.mark.parametrize(("live", "stale"), [(False, False), (True, True)])
def test_a_password_that_only_the_dumps_proxy_has_masked_is_no_difference(live, stale):
    proxy = obj(kinds.PROXY, "cluster", status={"httpProxy": PROXY.replace("hunter2", "****")})
    cluster = snapshot(proxy, daemon_set(HTTP_PROXY=PROXY), live=live)
    assert bool(diagnose(cluster, Options()).of("daemon_proxy_stale")) is stale


@pytest.mark.parametrize("url", ["http://u:p@ss/w0rd@proxy:1", "u:w0rd@proxy:1", "http://u@example.com:w0rd@proxy:1"])
def test_any_password_is_masked(url):
    assert "w0rd" not in masked({"HTTP_PROXY": url})["HTTP_PROXY"]
    assert masked({"HTTP_PROXY": "http://proxy:1"}) == {"HTTP_PROXY": "http://proxy:1"}


@pytest.mark.parametrize(("observed", "updated", "waits"), [(1, 8, True), (2, 6, True), (2, 7, False)])
def test_the_rollout_does_not_wait_for_a_node_that_is_down(observed, updated, waits):
    status = {
        "observedGeneration": observed,
        "desiredNumberScheduled": 8,
        "updatedNumberScheduled": updated,
        "numberReady": 7,
    }
    cluster = settled().changed([daemon_set(status), node("worker-0", "worker", "x", ready=False)])
    assert bool(DaemonsRolledOut().unmet(cluster)) is waits


def test_a_drop_in_that_loses_the_proxy_is_found():
    before = settled()
    status = {"httpProxy": PROXY}
    proxied = rolled_out(
        after(before, obj(kinds.PROXY, "cluster", status, status), edited(before.controller_config, proxy=status))
    )
    assert not diagnose(proxied, Options()).of("runtime_proxy_missing")

    unit = {"name": "crio.service", "dropins": [{"name": "10-mco-default-env.conf", "contents": "[Service]\nNice=1\n"}]}
    broken = rolled_out(after(proxied, machine_config("50-crio", "infra", units=[unit])))
    (finding,) = diagnose(broken, Options()).of("runtime_proxy_missing")
    assert (finding.pools, "crio.service" in finding.summary, "kubelet" in finding.summary) == (("infra",), True, False)

    other_change = broken.changed([machine_config("60-motd", "infra", {"/etc/motd": "hello"})])
    assert diagnose(other_change, Options()).of("runtime_proxy_missing")
    not_yet_rendered = proxied.changed(item.raw for item in (*before.pools.values(), *before.nodes.values()))
    assert not diagnose(not_yet_rendered, Options()).of("runtime_proxy_missing")
