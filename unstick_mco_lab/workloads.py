"""Kubernetes' own scheduler, and its controllers of Deployments, ReplicaSets and disruption budgets."""

from __future__ import annotations

from .controlplane import LAB_USER
from .objects import new
from .process import THRIFTY_GO, Process
from .tools import tool


class WorkloadControllers:
    def __init__(self, plane):
        self._plane, self._processes = plane, []

    @property
    def running(self):
        return bool(self._processes)

    def start(self):
        """They run until the lab's next load. The lab's own stand-in for budgets rests meanwhile."""
        common = [f"--kubeconfig={self._plane.kubeconfig_for(LAB_USER)}", "--leader-elect=false", "--secure-port=0"]
        programs = {
            "kube-controller-manager": ["--controllers=deployment,replicaset,disruption"],
            "kube-scheduler": ["--feature-gates=DynamicResourceAllocation=false"],
        }
        self.stop()
        for name, flags in programs.items():
            command = [tool("kube-apiserver").with_name(name), *common, *flags]
            self._processes.append(Process(command, self._plane.folder / f"{name}.log", THRIFTY_GO))

    def stop(self):
        while self._processes:
            self._processes.pop().stop()


def deployment(name, namespace="shop", strategy=None, **pod):
    """A Deployment of one pod for the workers, and the budget that keeps that pod."""
    labels = {"app": name}
    containers = [{"name": name, "image": f"registry.example.com/{name}"}]
    spec = {"containers": containers, "nodeSelector": {"node-role.kubernetes.io/worker": ""}, **pod}
    selector = {"selector": {"matchLabels": labels}}
    template = {"metadata": {"labels": labels}, "spec": spec}
    return [
        new("Deployment", name, namespace, spec={**selector, "template": template, "strategy": strategy}),
        new("PodDisruptionBudget", name, namespace, spec={**selector, "minAvailable": 1}),
    ]
