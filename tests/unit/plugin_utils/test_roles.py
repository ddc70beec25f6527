"""The roles' variables: their specs, their spelling, and the hooks that they name."""

import os
import re

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader

from plugins.module_utils._base.errors import InputError
from plugins.plugin_utils._arguments import overridden
from plugins.plugin_utils._hooks import checked_hook
from plugins.plugin_utils._invocation import with_next_role
from plugins.plugin_utils._spelling import check_extra_vars, check_role_names
from tests.shared_data import ROOT
from tests.unit.role_specs import ROLES, files_of, role_of


@pytest.mark.parametrize("name", ROLES)
def test_the_argument_specs_are_those_of_the_module(name):
    stale = [path.name for path, text in files_of(name).items() if path.read_text() != text]
    assert stale == [], "write them again: python -m tests.unit.role_specs"


@pytest.mark.parametrize("name", ROLES)
def test_a_role_accepts_its_own_variables_and_defaults(name):
    role, defaults = role_of(name), yaml.safe_load((ROOT / "roles" / name / "defaults" / "main.yml").read_text())
    variables = {**defaults, **dict.fromkeys(map(role.variable, role.options)), f"{name}_result": {}}
    assert check_role_names(role, {**variables, f"{name}_mine": {"changed": False}, "pools": "a"}) == []


@pytest.mark.parametrize(
    ("role", "typed", "said"),
    [
        ("remediate", "remediate_olny", "did you mean remediate_only?"),
        ("remediate", "remidiate_only", "did you mean remediate_only?"),
        ("remediate", "REMEDIATE_POOLS", "did you mean remediate_pools?"),
        ("remediate", "remediate_hosts", "has no option hosts"),
        ("clean_daemon_env", "clean_daemon_env_orphans", "has no option orphans"),
        ("clean_daemon_env", "clean_daemon_env_triage", "has no option triage"),
        ("prune_rendered_configs", "prune_rendered_configs_prune_keep", "did you mean prune_rendered_configs_keep?"),
        ("undo", "undo_before_repair", "has no option before_repair"),
        ("health_check", "health_check_fail_no", "did you mean health_check_fail_on?"),
        ("preflight", "preflight_manifest", "did you mean preflight_manifests?"),
    ],
)
def test_a_misspelt_or_unsupported_variable_is_refused(role, typed, said):
    with pytest.raises(InputError, match=f"^{typed} .*{re.escape(said)}"):
        check_role_names(role_of(role), {typed: "x"})


def test_a_parameter_without_the_prefix_is_refused():
    with pytest.raises(InputError, match=r"did you mean remediate_pools\?"):
        check_role_names(role_of("remediate"), {"pools": "worker"}, ["pools"])


@pytest.mark.parametrize("role", ["health_check", "remediate"])
def test_a_role_warns_of_a_name_that_may_be_the_users(role):
    (warning,) = check_role_names(role_of(role), {f"{role}_ticket": "x"})
    assert f"{role}_ticket" in warning


def test_a_role_variable_cut_short_at_a_space_is_refused():
    with pytest.raises(InputError, match=r"remediate_ignore=a,b\?"):
        check_extra_vars(["remediate_ignore=a, b"], role_of("remediate"))


def test_text_is_read_by_type_and_a_blank_is_no_value():
    role = role_of("undo")
    variables = {"undo_pools": "a, b", "undo_max_reboots": " ", "undo_unsafe": False}
    assert role.values(role.options, variables.get) == {"pools": ["a", "b"], "undo_unsafe": False}


def test_a_role_that_names_its_own_cluster_never_gets_anothers_token():
    shared = {"host": "https://one", "api_key": "token", "pools": ["a"]}
    assert overridden(shared, {"kubeconfig": "two"}) == {"kubeconfig": "two", "pools": ["a"]}


def test_next_keeps_the_shown_plan_and_the_next_roles_login_limits_and_opt_out():
    shown = {"kubeconfig": "reader", "pools": ["worker"], "allow_repairs": True}
    remediates = {"kubeconfig": "admin", "pools": ["master"], "only": ["a"], "allow_repairs": False}
    assert with_next_role(shown, remediates) == {**remediates, "pools": ["worker"]}


def test_a_hook_is_found_in_the_current_folder_and_then_beside_the_playbook(tmp_path, monkeypatch):
    (tmp_path / "plays").mkdir()
    for path in ("both.yml", "plays/both.yml", "plays/beside.yml"):
        (tmp_path / path).write_text("- debug:\n")
    monkeypatch.chdir(tmp_path)
    found = [checked_hook("x", name, str(tmp_path / "plays"), DataLoader()) for name in ("both.yml", "beside.yml")]
    assert list(map(os.path.relpath, found)) == ["both.yml", "plays/beside.yml"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "not a file"),
        ("a: [", "YAML"),
        ("debug:", "not a list of tasks"),
        ("- hosts: all", "not a list of tasks"),
    ],
)
def test_a_bad_hook_is_refused(text, said, tmp_path):
    if text:
        (tmp_path / "hook.yml").write_text(text)
    with pytest.raises(InputError, match=said):
        checked_hook("after_repair", tmp_path / "hook.yml", str(tmp_path), DataLoader())
