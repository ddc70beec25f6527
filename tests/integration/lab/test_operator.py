import pytest

from unstick_mco_lab import scenarios
from unstick_mco_lab.cluster import CONTROLLER
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.operators import DAEMON


def daemon_variables(lab):
    lab.settle()
    container = lab.api.get("DaemonSet", DAEMON, MCO_NAMESPACE)["spec"]["template"]["spec"]["containers"][0]
    return {variable["name"] for variable in container["env"]} - {"NODE_NAME"}


def remove_proxy(lab):
    lab.api.patch("Proxy", "cluster", {"spec": {"httpProxy": None, "httpsProxy": None}})


@pytest.mark.parametrize(("flavour", "left"), [("4.6", {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}), ("4.20", set())])
def test_wanted_variables_return_and_only_the_new_operator_removes_others(lab, flavour, left):
    lab.load("proxied", flavour, nodes={})
    edit = [{"op": "remove", "path": "/spec/template/spec/containers/0/env/1"}]
    path = f"/apis/apps/v1/namespaces/{MCO_NAMESPACE}/daemonsets/{DAEMON}"
    lab.api.request("PATCH", path, edit, "application/json-patch+json")
    assert daemon_variables(lab) == {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}
    remove_proxy(lab)
    assert daemon_variables(lab) == left
    assert lab.api.get("ControllerConfig", CONTROLLER)["spec"].get("proxy") is None


def test_a_stalled_operator_passes_nothing_on(lab):
    lab.load("healthy", "4.6", nodes={})
    lab.operator.stalled = True
    scenarios.proxied(lab)
    assert daemon_variables(lab) == set()
    assert lab.api.get("Proxy", "cluster")["status"]["httpsProxy"]
    assert lab.api.get("ControllerConfig", CONTROLLER)["spec"].get("proxy") is None
    lab.operator.stalled = False
    assert "HTTPS_PROXY" in daemon_variables(lab)
