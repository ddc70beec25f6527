import os

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._kube.api import Api
from plugins.module_utils._kube.connection import from_environment, layer

AWX = {
    "K8S_AUTH_HOST": "https://127.0.0.1:1",
    "K8S_AUTH_API_KEY": "other",
    "K8S_AUTH_VERIFY_SSL": "False",
    "K8S_AUTH_PROXY": "p",
}
KUBECONFIG = {
    "current-context": "one",
    "contexts": [{"name": "one", "context": {"cluster": "one", "user": "one"}}],
    "clusters": [{"name": "one", "cluster": {"server": "https://127.0.0.1:2", "certificate-authority-data": "eA=="}}],
    "users": [{"name": "one", "user": {"token": "own"}}],
}


@pytest.fixture(autouse=True)
def no_ambient_cluster(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("K8S_AUTH_", "KUBE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))


def test_the_environment_names_the_cluster_where_nothing_else_does():
    assert layer({"validate_certs": True}, from_environment(AWX)) == {
        "host": AWX["K8S_AUTH_HOST"],
        "api_key": "other",
        "validate_certs": True,
        "proxy": "p",
    }


@pytest.mark.parametrize("stated", [{"kubeconfig": "/own"}, {"context": "own"}, {"host": "https://127.0.0.1:2"}])
def test_whoever_names_a_cluster_gets_nothing_of_another(stated):
    assert layer(stated, from_environment(AWX)) == {**stated, "proxy": "p"}


def test_a_token_without_an_address_and_a_kubeconfig_for_a_context_are_taken():
    assert layer({"host": "h"}, {"api_key": "t"}) == {"host": "h", "api_key": "t"}
    assert layer({"context": "c"}, {"kubeconfig": "k", "context": "d"}) == {"context": "c", "kubeconfig": "k"}


def test_each_group_gets_its_own_header():
    with Api({"kubeconfig": KUBECONFIG, "impersonate_user": "u", "impersonate_groups": ["a", "b"]}) as api:
        assert api.connection.identity_headers()[1:] == [
            ("Impersonate-User", "u"),
            ("Impersonate-Group", "a"),
            ("Impersonate-Group", "b"),
        ]


def test_no_cluster_at_all_says_how_to_name_one():
    with pytest.raises(InputError, match="mco_kubeconfig"):
        Api({})


def test_a_failing_credential_plugin_is_not_an_anonymous_login():
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "sh",
        "args": ["-c", "echo log in first >&2; exit 1"],
    }
    with pytest.raises(InputError, match=r"credential plugin.*log in first"):
        Api({"kubeconfig": {**KUBECONFIG, "users": [{"name": "one", "user": {"exec": plugin}}]}})
