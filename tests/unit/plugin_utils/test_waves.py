import importlib
import pkgutil
import socket

import pytest

import plugins.action
from plugins.module_utils._base.errors import InputError, Refusal
from plugins.module_utils._kube.api import Api
from plugins.module_utils._mco.topology import identity_of
from plugins.plugin_utils._waves import in_waves, twins_refusal
from tests.unit.builders import snapshot
from tests.unit.diagnosis.clusters import cluster, rolling
from tests.unit.plugin_utils.reports.reports import EMPTY_ENTRY, report_of
from unstick_mco_lab import rbac

MODULES = [module.name for module in pkgutil.iter_modules(plugins.action.__path__)]


@pytest.mark.parametrize(
    ("due", "canaries", "waves"),
    [
        ("abcdef", "", ["a", "bc", "de", "f"]),
        ("abcde", "dbd", ["d", "b", "ac", "e"]),
        ("abc", "x", ["a", "bc"]),
        ("", "x", []),
    ],
)
def test_canaries_go_alone_and_first(due, canaries, waves):
    assert ["".join(wave) for wave in in_waves(list(due), canaries, 2)] == waves


def test_an_empty_wave_is_refused():
    with pytest.raises(InputError, match="mco_wave_size"):
        in_waves(["a"], [], 0)


def test_a_clone_with_the_same_id_is_another_cluster_and_unread_clusters_are_no_twins():
    cloned = rolling()
    cloned["metadata"]["uid"] = "another"
    states = {"a": cluster(), "clone": cluster(cloned), "dead": snapshot(), "gone": snapshot()}
    identities = {host: identity_of(state) for host, state in states.items()}
    assert twins_refusal(identities) == ""
    assert twins_refusal({**identities, "b": identity_of(cluster(rolling()))}).startswith("a and b are one cluster")


def test_an_opt_out_holds_the_plan_and_offers_no_way_round():
    plans = [report_of("c", EMPTY_ENTRY, allow_repairs=allowed)["plan"] for allowed in (True, False)]
    (hold,) = plans[1]["repairs"][0]["holds"]
    assert "opted out" in hold["reason"] and not hold["variable"]
    assert plans[0]["digest"] == plans[1]["digest"]


def test_the_transport_sends_no_write_to_a_cluster_that_opted_out():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        options = {"host": f"https://127.0.0.1:{closed.getsockname()[1]}", "api_key": "x", "allow_repairs": False}
        with Api(options) as api, pytest.raises(Refusal, match="mco_allow_repairs"):
            api.request("DELETE", "/api/v1/nodes/a")


@pytest.mark.parametrize("module", MODULES)
def test_a_module_that_reaches_a_cluster_has_a_tier_and_one_that_repairs_honours_the_opt_out(module):
    options = importlib.import_module(f"plugins.action.{module}").ActionModule.operation.argument_spec
    tier = rbac.documented_tiers().get(module)
    assert bool(tier) == ("kubeconfig" in options), "see the table in rbac/README.md"
    only_reads = tier in (None, rbac.DIAGNOSE) or module.endswith("_info")
    assert only_reads or "allow_repairs" in options


def test_the_roles_have_no_wildcard_and_only_the_top_tier_reaches_nodes():
    def grants(tier):
        rules = [rule for manifest in rbac.manifests(tier) for rule in manifest.get("rules", ())]
        assert "*" not in str(rules)
        return {(verb, resource) for rule in rules for verb in rule["verbs"] for resource in rule["resources"]}

    diagnose, api, nodes, workloads = map(grants, rbac.TIERS)
    assert {resource for verb, resource in workloads} == {"deployments", "pods", "events"}
    assert {verb for verb, resource in diagnose} == {"get", "list"}
    assert not {resource for verb, resource in diagnose} & {"secrets", "pods/exec"}
    assert not {resource for verb, resource in api} & {"nodes", "pods/exec", "pods/eviction"}
    assert {("get", "pods/exec"), ("create", "pods/exec")} <= nodes
