"""Drift that no daemon has reported."""

from tests.integration.nodes.operate import run
from unstick_mco_lab.nodes.disk import REGISTRIES


def test_health_check_finds_latent_drift_on_request_and_plans_the_same(lab):
    lab.load("healthy", "4.6", nodes={"master": 1, "worker": 2})
    for name in ("worker-0", "worker-1"):
        lab.machines[name].disk.write(REGISTRIES, "# edited\n")
    plain = run("health_check", lab)["report"]
    assert (plain["status"], [machine.sessions for machine in lab.machines]) == ("healthy", [[], [], []])

    report = run("health_check", lab, check_drift=True, kubeconfig=str(lab.kubeconfig))["report"]
    (finding,) = report["findings"]
    assert (report["status"], finding["rule"], report["plan"]) == ("at_risk", "node_config_drift", plain["plan"])
    assert finding["summary"] == f"{REGISTRIES} on worker-0 and worker-1: content differs"
    assert (
        run("node_drift_info", lab, nodes=["worker-0"])["nodes"][0]["drift"][0]["source"]
        == "01-worker-container-runtime"
    )

    lab.machines["master-0"].faults.exec_refused = lab.machines["master-0"].faults.ssh_refused = True
    report = run("health_check", lab, check_drift=True, kubeconfig=str(lab.kubeconfig))["report"]
    assert (report["status"], report["error"]) == ("unknown", "the files on master-0 could not be read")
    assert lab.writes() == []
