import pytest
import yaml

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.options import NotGiven
from plugins.module_utils._operations.arguments import REMEDIATING, REPAIRING
from plugins.module_utils._operations.preflight import PREFLIGHT
from plugins.module_utils._operations.reading import options_of
from plugins.module_utils._operations.repairing import REMEDIATE
from plugins.plugin_utils._arguments import resolve_arguments, with_absolute_paths, with_environment
from tests.shared_data import ROOT
from tests.unit import surface


def resolved(task, **variables):
    return resolve_arguments(REMEDIATE.argument_spec, task, variables.get)


def test_the_task_beats_the_variable_and_a_blank_is_no_value():
    task = {"max_reboots": 0, "fail_on": " ", "verify_ssl": False}
    variables = {"mco_max_reboots": 5, "mco_fail_on": "never", "mco_timeout": "", "mco_validate_certs": True}
    assert resolved(task, **variables) == {"max_reboots": 0, "fail_on": "never", "validate_certs": False}


@pytest.mark.parametrize("text", ["a, b", "a\r\nb\n", '["a", "b"]', "['a', 'b']", "- a\n- b"])
def test_a_survey_can_give_a_list(text):
    assert resolved({}, mco_pools=text) == {"pools": ["a", "b"]}


def test_a_blank_item_of_a_list_is_no_item():
    assert resolved({}, mco_pools=["a", "", " ", None]) == {"pools": ["a"]}


def test_a_survey_can_give_a_map():
    assert resolved({}, mco_kubelet_overrides="worker:\n  maxPods: 300") == {
        "kubelet_overrides": {"worker": {"maxPods": 300}}
    }
    assert resolved({}, mco_approved_plan='{"a": "plan-1"}') == {"approved_plan": {"a": "plan-1"}}
    assert resolved({}, mco_registry_allow="*.example.com,r.example.com:5000")["registry_allow"] == [
        "*.example.com",
        "r.example.com:5000",
    ]


def test_a_task_that_names_its_cluster_gets_nothing_of_the_hosts():
    assert resolved({"kubeconfig": "/own"}, mco_host="h", mco_api_key="t") == {"kubeconfig": "/own"}


def test_a_host_that_a_map_of_approvals_leaves_out_is_not_approved():
    assert options_of({"cluster_name": "a", "approved_plan": {"a": "plan-1"}}).approved_plan == "plan-1"
    assert options_of({"cluster_name": "b", "approved_plan": {"a": "plan-1"}}).approved_plan == NotGiven("b")


@pytest.mark.parametrize(
    "params",
    [
        {"only": ["registry_conflict"]},
        {"ignore": ["pool_pause:worker"]},
        {"max_reboots": -1},
        {"registry_allow": ["$REGISTRY"]},
    ],
)
def test_a_value_that_cannot_be_meant_is_refused_by_name(params):
    with pytest.raises(InputError, match=f"mco_{next(iter(params))}"):
        options_of(params)


@pytest.mark.parametrize("text", ["[fd00::1]:5000", "[fd00::1]", "[fd00::1]:5000,[::1],a.example.com"])
def test_an_ipv6_registry_is_no_yaml_list(text):
    assert resolved({}, mco_registry_allow=text) == {"registry_allow": text.split(",")}


def test_the_text_of_manifests_is_left_to_their_reader():
    text = "  kind: MachineConfig\n  mode: 0o644\n  contents: |\n    a\n"
    variables = {"mco_manifests": text, "mco_deletions": '["a.yaml"]'}
    assert resolve_arguments(PREFLIGHT.argument_spec, {}, variables.get) == {
        "manifests": text,
        "deletions": '["a.yaml"]',
    }


def test_a_module_in_another_folder_gets_absolute_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {"kubeconfig": "a:/b:~/c", "ca_cert": "ca.crt", "context": "prod"}
    assert with_absolute_paths(REMEDIATE.argument_spec, given) == {
        "kubeconfig": f"{tmp_path}/a:/b:~/c",
        "ca_cert": f"{tmp_path}/ca.crt",
        "context": "prod",
    }


@pytest.mark.parametrize(
    ("given", "added"),
    [
        ({}, {"kubeconfig": "x"}),
        ({"context": "c"}, {"kubeconfig": "x"}),
        ({"kubeconfig": "y"}, {}),
        ({"host": "h"}, {}),
    ],
)
def test_the_kubeconfig_variable_is_added_only_where_it_is_used(given, added):
    assert with_environment(given, {"KUBECONFIG": "x"}) == {**given, **added}


def test_next_knows_every_option_of_remediate():
    assert REMEDIATE.argument_spec == REMEDIATING


def test_the_group_of_repairs_has_every_module_that_takes_the_repair_options():
    group = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["action_groups"]["repairs"]
    modules = surface.current()["modules"]
    assert group == [name for name, module in modules.items() if set(REPAIRING) <= set(module["options"])]
