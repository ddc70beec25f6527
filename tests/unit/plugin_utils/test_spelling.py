import re

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.plugin_utils._spelling import check_extra_vars, check_names
from tests.unit import surface


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("mco_allow_repair", "mco_allow_repairs"),
        ("mco_pool", "mco_pools"),
        ("mco_clusterid", "mco_cluster_id"),
        ("mco_approve_plan", "mco_approved_plan"),
        ("mco_manifest", "mco_manifests"),
        ("mco_olny", "mco_only"),
        ("mco_canary", "mco_canaries"),
        ("mco_reboots_max", "mco_max_reboots"),
        ("MCO_NODES", "mco_nodes"),
        ("mco-max-reboots", "mco_max_reboots"),
        ("mco_check_drif", "mco_check_drift"),
    ],
)
def test_a_name_close_to_a_real_one_is_refused(typed, meant):
    with pytest.raises(InputError, match=f"{typed} is not .* did you mean {meant}\\?"):
        check_names({typed: "x"}, {})


@pytest.mark.parametrize("name", ["mco_team", "mco_namespace", "mco_cluster_zone", "mco_version", "mco_report"])
def test_any_other_name_gets_a_warning(name):
    (warning,) = check_names({name: "x"}, {})
    assert name in warning


def test_real_names_results_and_artifacts_are_quiet():
    options = {f"mco_{name}": "" for module in surface.current()["modules"].values() for name in module["options"]}
    others = {"mco_pool": {"changed": False}, "mco_check_drif": {"schema_version": 1}, "mco_hosts": "a", "pool": "a"}
    assert check_names({**options, **others}, {}) == []


@pytest.mark.parametrize(
    ("argument", "said"),
    [
        ("mco_ignore=pool_paused, kubelet_config_conflict", "mco_ignore=pool_paused,kubelet_config_conflict?"),
        ("a=b mco_pools=worker infra mco_max_reboots=2", "mco_pools=worker,infra?"),
        ("mco_manifests=a.yaml b.yaml", "mco_manifests=a.yaml,b.yaml?"),
        ("mco_nodes= worker-0", "mco_nodes=worker-0?"),
        ("mco_allow_repairs false", "mco_allow_repairs=VALUE"),
        ("mco_pools = worker", "mco_pools=VALUE"),
        ("mco_ssh_args=-o ProxyJump=hunter2", "cuts mco_ssh_args short"),
        ("mco_ssh_args=-oPort=22 -oProxyJump=hunter2", "cuts mco_ssh_args short"),
        ("mco_manifests=a.yaml env/role=worker.yaml", "mco_manifests=a.yaml,env/role=worker.yaml?"),
        ("mco_password=first hunter2", "cuts mco_password short"),
    ],
)
def test_a_value_cut_short_at_a_space_is_refused(argument, said):
    with pytest.raises(InputError, match=re.escape(said)) as refusal:
        check_extra_vars([argument])
    assert "hunter2" not in str(refusal.value)


def test_whole_values_and_other_peoples_variables_pass():
    whole = ["mco_pools='a, b'  mco_only=", '{"mco_pools": "a, b"}', "@my vars.yml", "mco_pools={{ a | join(',') }}"]
    assert check_extra_vars([*whole, "", "mco_pools=a\nmco_nodes=b", "mco_pools=a note=two words"]) is None


@pytest.mark.parametrize("start", ["mco_ssh_args='-o Port=22'", "mco_ssh_args=-oPort=22", "mco_ssh_args=-v", "a=-o"])
def test_a_variable_may_follow_whole_ssh_arguments(start):
    assert check_extra_vars([f"{start} team=a mco_pools=b"]) is None


def test_the_groups_name_is_never_suggested_and_never_taken_for_a_limit():
    with pytest.raises(InputError, match="did you mean mco_cluster_id"):
        check_names({"mco_cluster": "prod"}, {})
    assert "mco_clusters" in check_names({"mco_clusters": ["prod"]}, {})[0]
    with pytest.raises(InputError, match="use mco_hosts or -l"):
        check_extra_vars(["mco_clusters=prod"])
