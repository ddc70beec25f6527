"""The real `oc` arrives where the unit tests demand that the product does, and as the same user."""

import os
import subprocess

import pytest

from plugins.module_utils._kube.api import Api
from tests.unit.kube.connection_cases import CASES, PATH, Case, world_in
from unstick_mco_lab.tools import tool

SAMPLE = ("the_first_file_sets_the_current_context", "impersonation", "a_proxy_url_with_a_password")
FLAGS = {
    "kubeconfig": "kubeconfig",
    "context": "context",
    "host": "server",
    "api_key": "token",
    "ca_cert": "certificate-authority",
    "client_cert": "client-certificate",
    "client_key": "client-key",
    "impersonate_user": "as",
}


def run_oc(world, case):
    flags = [f"--{FLAGS[name]}={value}" for name, value in case.options.items() if name in FLAGS]
    flags += [f"--as-group={group}" for group in case.options.get("impersonate_groups", ())]
    flags += ["--insecure-skip-tls-verify"] if case.options.get("validate_certs") is False else []
    environment = {"PATH": os.environ["PATH"], **world.environment(case)}
    # `oc get --raw` would drop a path in the server's URL.
    command = [tool("oc"), *flags, "version"]
    return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SAMPLE else pytest.mark.thorough) for name in CASES]
)
def test_oc_arrives_at_the_same_place(name, tmp_path):
    with world_in(tmp_path) as world:
        case = CASES[name](world)
        run = run_oc(world, case)
        assert (world.arrivals(), run.returncode == 0) == (case.arrives or {}, bool(case.arrives)), run.stderr


@pytest.mark.thorough
def test_a_plugin_is_told_the_same(tmp_path):
    with world_in(tmp_path) as world:
        user = world.plugin(token="own")
        user["exec"]["provideClusterInfo"] = True
        extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "mco"}}]
        cluster = {"tls-server-name": "localhost", "proxy-url": world.proxy.url, "extensions": extensions}
        with Api({"kubeconfig": world.config(cluster, user)}) as api:
            api.get(PATH)
        run_oc(world, Case({}))
        ours, theirs = world.plugin_runs()
        assert ours == theirs
