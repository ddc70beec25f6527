import pytest

from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.daemon.disruption import disruption
from tests.unit.builders import machine_config, obj
from tests.unit.mco.render.clusters import REGISTRIES_CONF, after, ignition, settled, with_file

SSH_KEY = ignition("50-x", passwd={"users": [{"name": "core", "sshAuthorizedKeys": ["two"]}]})
UNIT = ignition("50-x", systemd={"units": [{"name": "a.service", "contents": "[Unit]"}]})
SEARCH = "unqualified-search-registries = ['a', 'b']\n"
MIRRORED = SEARCH + '[[registry]]\n prefix = ""\n location = "q"\n[[registry.mirror]]\n location = "m"\n'
BY_DIGEST = MIRRORED + ' pull-from-mirror = "digest-only"\n'


def cost(cluster, *put):
    result = after(cluster, *put)
    return disruption(result, cluster.pools["worker"].target, result.pools["worker"].target)


@pytest.mark.parametrize(
    ("version", "change", "action"),
    [
        ("4.6.1", SSH_KEY, "reboot"),
        ("4.7.1", SSH_KEY, "none"),
        ("4.9.1", with_file("50-x", "/etc/containers/policy.json"), "reboot"),
        ("4.10.1", with_file("50-x", "/etc/containers/policy.json"), "reload"),
        ("4.15.1", with_file("50-x", "/etc/containers/registries.d/a.yaml"), "reboot"),
        ("4.16.1", with_file("50-x", "/etc/containers/registries.d/a.yaml"), "reload"),
        ("4.20.1", with_file("50-x", "/etc/containers/registries.dx"), "reboot"),
        ("4.20.1", with_file("50-x", "/var/lib/kubelet/config.json"), "none"),
        ("4.20.1", UNIT, "reboot"),
        ("4.20.1", ignition("50-x", spec={"kernelArguments": ["quiet"]}), "reboot"),
    ],
)
def test_the_cost_by_release(version, change, action):
    assert cost(settled(version), change).action == action


@pytest.mark.parametrize(
    ("version", "old", "new", "action"),
    [
        ("4.7.1", SEARCH, BY_DIGEST, "drain"),
        ("4.20.1", SEARCH, BY_DIGEST, "reload"),
        ("4.8.1", SEARCH, MIRRORED.replace('"q"\n', '"q"\n mirror-by-digest-only = true\n'), "reload"),
        ("4.20.1", SEARCH, MIRRORED, "drain"),
        ("4.20.1", MIRRORED, BY_DIGEST, "reload"),
        ("4.20.1", BY_DIGEST, MIRRORED, "drain"),
        ("4.20.1", BY_DIGEST, SEARCH, "drain"),
        ("4.20.1", BY_DIGEST, BY_DIGEST.replace('"q"\n', '"q"\n blocked = true\n'), "drain"),
        ("4.20.1", SEARCH, SEARCH + '[[registry]]\n location = "r"\n insecure = true\n', "drain"),
        ("4.20.1", SEARCH, SEARCH.replace("'b'", '"b", "c"'), "reload"),
        ("4.20.1", SEARCH, SEARCH.replace("'a'", "'c', 'a'"), "drain"),
    ],
)
def test_registries_conf_needs_a_drain_unless_it_only_gains(version, old, new, action):
    old, new = (machine_config("50-x", "worker", {REGISTRIES_CONF: text}) for text in (old, new))
    assert cost(settled(version, old), new).action == action


def test_the_closest_node_disruption_policy_counts_and_the_costliest_change_wins():
    def rule(action, **subject):
        return {**subject, "actions": [{"type": action}]}

    policy = {
        "files": [rule("None", path="/etc/app"), rule("Drain", path="/etc/app/hot")],
        "units": [rule("Restart", name="a.service")],
        "sshkey": rule("Reboot"),
    }
    status = {"nodeDisruptionPolicyStatus": {"clusterPolicies": policy}}
    cluster = settled("4.20.2", obj(kinds.MACHINE_CONFIGURATION, "cluster", status=status))
    assert cost(cluster, with_file("60-y", "/etc/app/cold")).action == "none"
    assert cost(cluster, UNIT).action == "reload"
    assert cost(cluster, UNIT, with_file("60-y", "/etc/app/hot/a")) == ("drain", "file /etc/app/hot/a", True)
    assert cost(cluster, SSH_KEY).action == "reboot"


def test_a_reboot_is_assumed_where_a_config_is_not_at_hand():
    cluster = settled()
    assumed = disruption(cluster, "rendered-worker-gone", cluster.pools["worker"].target)
    assert (assumed.action, assumed.certain) == ("reboot", False)
