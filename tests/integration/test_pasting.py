"""Ten everyday incidents end healthy by pasting what the screen printed, and nothing else."""

import json
import shlex
import subprocess

import pytest

from tests.integration import everyday
from tests.integration.calls import playbook
from tests.integration.proof.cases import single_node
from unstick_mco_lab import scenarios
from unstick_mco_lab.manifests import kubelet_config
from unstick_mco_lab.objects import new
from unstick_mco_lab.scenarios import Scenario
from unstick_mco_lab.tools import tool

NODES = {"master": 3, "worker": 2}
TRACKING = "argocd.argoproj.io/tracking-id"


def kept_by_argo(lab):
    scenarios.three_kubelet_configs(lab)
    for name in ("set-allocatable", "logrotation", "max-pods"):
        mark = {TRACKING: f"nodes:machineconfiguration.openshift.io/KubeletConfig:openshift-gitops/{name}"}
        lab.api.patch("KubeletConfig", name, {"metadata": {"annotations": mark}})


def beside_a_profile(lab):
    profile = lab.api.create(new("PerformanceProfile", "du", spec={"cpu": {"reserved": "0-1"}}))
    owner = {key: profile[key] for key in ("apiVersion", "kind")} | {"name": "du", "uid": profile["metadata"]["uid"]}
    generated = kubelet_config("performance-du", "worker", {"topologyManagerPolicy": "best-effort"})
    generated["metadata"]["ownerReferences"] = [owner]
    scenarios.create(lab, generated, kubelet_config("max-pods", "worker", {"maxPods": 500}))


def as_the_tuning_operator_does(lab):
    for profile in lab.api.list("PerformanceProfile"):
        settings = json.loads(profile["metadata"]["annotations"]["kubeletconfig.experimental"])
        lab.api.patch("KubeletConfig", "performance-du", {"spec": {"kubeletConfig": settings}})


# The cluster, and a word that must stand beside the command.
INCIDENTS = {
    "refused_config": (Scenario(disturb=everyday.refused_config, nodes=NODES), "this deletes"),
    "broken_dropin": (Scenario(disturb=everyday.broken_dropin, nodes={**NODES, "infra": 1}), "this deletes"),
    "blocked_drain": ("blocked_drain", "downtime"),
    "paused_pool": ("paused_with_change", "someone's pause"),
    "cordoned_node": ("cordoned_node", "someone's cordon"),
    "incident_d": ("incident_d", ""),
    "three_kubelet_configs": ("three_kubelet_configs", ""),
    "kept_by_argo": (Scenario(kept_by_argo, nodes=NODES), "preflight passes"),
    "beside_a_profile": (Scenario(beside_a_profile, nodes=NODES), "preflight passes"),
    "single_node": (Scenario(single_node, nodes={"master": 1}), "downtime"),
}
SAMPLE = ("broken_dropin", "kept_by_argo")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in SAMPLE else pytest.mark.thorough) for name in INCIDENTS]
)
def test_the_incident_ends_healthy(lab, tmp_path, name):
    scenario, said = INCIDENTS[name]
    lab.load(scenario, "4.20")
    options = {
        "mco_kubeconfig": lab.tier_kubeconfigs["repair-workloads"],
        "mco_ssh_config": lab.machines.ssh_config,
        "mco_report_dir": "reports",
        "mco_recheck_after": 1,
    }
    check = ["unstick.mco.health_check", "-e", " ".join(f"{key}={value}" for key, value in options.items())]
    screen = playbook(*check, cwd=tmp_path).stdout
    commands = [shlex.split(line) for line in screen.splitlines() if line.startswith(("NEXT ", "OR ", "         oc "))]
    assert said in screen and commands, screen

    if commands[0][0] == "oc":
        assert TRACKING not in "".join(path.read_text() for path in tmp_path.glob("reports/*.yaml"))
        for command in commands:
            subprocess.run(
                [tool("oc"), *command[1:]], env={"KUBECONFIG": str(lab.kubeconfig), "HOME": str(tmp_path)}, check=True
            )
            as_the_tuning_operator_does(lab)
    else:
        (command,) = commands
        pasted = playbook(*command[2:], cwd=tmp_path)
        assert pasted.returncode == 0, pasted.stdout

    lab.settle()
    assert lab.problems() == {} and max(lab.reboots().values()) <= 1
    assert "HEALTHY" in playbook(*check, cwd=tmp_path).stdout and not list(tmp_path.glob("reports/*.yaml"))
