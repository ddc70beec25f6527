import json

from plugins.module_utils._operations.repairing import CLEAN_DAEMON_ENV
from tests.integration.calls import call
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.scenarios import BOGUS_PROXY

NEW_PROXY = {"httpProxy": "http://second.example.com:3128", "noProxy": ".cluster.local"}


def containers(lab):
    return lab.api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)["spec"]["template"]["spec"]["containers"]


def variables(container):
    return {item["name"]: item.get("value") for item in container.get("env", [])}


def test_a_removed_proxy_leaves_the_daemons_and_nothing_else_changes(lab):
    lab.load("stale_daemon_proxy", "4.6")
    expected = containers(lab)
    expected[0]["env"] = [item for item in expected[0]["env"] if item.get("value") != BOGUS_PROXY]

    result = call(CLEAN_DAEMON_ENV, lab, diff=True)

    assert (result["changed"], result["status"], containers(lab)) == (True, "healthy", expected)
    pods = [pod for pod in lab.api.list("Pod", MCO_NAMESPACE) if pod["metadata"]["name"].startswith("machine-config-d")]
    assert pods and not any("HTTP_PROXY" in variables(pod["spec"]["containers"][0]) for pod in pods)
    assert "proxy-fake" in json.dumps(result["diff"])
    assert "must-not-leak" not in json.dumps(result)


def test_a_changed_proxy_waits_for_the_controller_config(lab):
    lab.load("stale_daemon_proxy", "4.20")
    lab.api.patch("Proxy", "cluster", {"spec": NEW_PROXY})
    lab.settle()
    status = lab.api.get("Proxy", "cluster")["status"]

    (repair,) = call(CLEAN_DAEMON_ENV, lab)["report"]["plan"]["repairs"]
    assert "remove the proxy from Proxy/cluster" in repair["holds"][0]["reason"]
    assert lab.writes() == []

    lab.api.patch("ControllerConfig", "machine-config-controller", {"spec": {"proxy": status}})
    lab.settle()
    assert call(CLEAN_DAEMON_ENV, lab)["changed"]
    found = variables(containers(lab)[0])
    assert (found["HTTP_PROXY"], found["NO_PROXY"], "HTTPS_PROXY" in found) == (
        NEW_PROXY["httpProxy"],
        status["noProxy"],
        False,
    )
