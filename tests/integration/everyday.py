"""Stages the everyday incidents, for the tests that repair them."""

import time

from unstick_mco_lab import reactions
from unstick_mco_lab.controller import ignition
from unstick_mco_lab.manifests import machine_config
from unstick_mco_lab.nodes.disk import CURRENT_CONFIG
from unstick_mco_lab.objects import is_true, name_of
from unstick_mco_lab.workloads import deployment

PATIENCE = 400
LINK, BROKEN, EDITED = "99-worker-symlink", "99-worker-mirror", "50-site"
DROPIN = "/etc/containers/registries.conf.d/99-mirror.conf"


def refused_config(lab):
    config = {**ignition.config("3.1.0"), "storage": {"links": [{"path": "/etc/localtime", "target": "/etc/zone"}]}}
    lab.api.create(machine_config(LINK, "worker", config=config))

    def is_refused():
        return is_true(lab.cache.get("MachineConfigPool", "worker"), "Degraded")

    lab.wait_for(is_refused, PATIENCE)


def broken_dropin(lab):
    lab.api.create(
        machine_config(BROKEN, "worker", {DROPIN: '[[registry]\nlocation = "quay.io\n'}, kernelArguments=["quiet"])
    )
    await_death(lab)


def site_config(lab):
    lab.api.create(
        machine_config(EDITED, "worker", {DROPIN: "# none\n", "/etc/site": "a\n"}, kernelArguments=["site=a"])
    )


def broken_edit(lab):
    edited = machine_config(
        EDITED, "worker", {DROPIN: "[[registry]\n", "/etc/other": "b\n"}, kernelArguments=["site=b"]
    )
    lab.api.patch("MachineConfig", EDITED, {"spec": edited["spec"]})
    await_death(lab)


def await_death(lab):
    def a_node_is_down():
        return any(machine.powered and not machine.alive for machine in lab.machines) and any(
            not is_true(node, "Ready") for node in lab.cache.list("Node")
        )

    lab.wait_for(a_node_is_down, PATIENCE)


def paused_change(lab):
    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": True}})
    change(lab, "behind-the-pause")


def change(lab, word):
    lab.api.create(machine_config(f"60-{word}", "worker", kernelArguments=[word]))
    reactions.await_rendering(lab)


def protected_deployment(lab, **options):
    """Its only pod runs on the node that is drained first."""
    lab.workloads.start()
    others = [machine.name for machine in lab.machines if machine.name != "worker-0"]
    for name in others:
        lab.api.patch("Node", name, {"spec": {"unschedulable": True}})
    for item in deployment("web", **options):
        lab.api.create(item)

    def the_pod_runs():
        return lab.api.get("PodDisruptionBudget", "web", "shop").get("status", {}).get("currentHealthy")

    lab.wait_for(the_pod_runs, PATIENCE)
    for name in others:
        lab.api.patch("Node", name, {"spec": {"unschedulable": None}})
    change(lab, "behind-the-web")
    await_drain(lab)


def await_drain(lab):
    def a_drain_is_blocked():
        nodes = {pod["spec"].get("nodeName") for pod in lab.cache.list("Pod", "shop")}
        return any(name_of(node) in nodes and node["spec"].get("unschedulable") for node in lab.cache.list("Node"))

    lab.wait_for(a_drain_is_blocked, PATIENCE)


def await_reason(lab, text, name="worker-0"):
    def the_daemon_complains():
        return lab.machines[name].annotation("state") == "Degraded" and text in lab.machines[name].annotation("reason")

    lab.wait_for(the_daemon_complains, PATIENCE)


def lost_kernel_argument(lab):
    """It was deleted by hand, and the node has rebooted since."""
    machine = lab.machines["worker-0"]
    with machine.lock:
        machine.host.stage(kargs=tuple(arg for arg in machine.host.booted.kargs if arg != "site=a"))
    machine.reboot()
    await_reason(lab, "kernel arguments")


def wedged_ostree(lab):
    lab.machines["worker-0"].faults.ostree_busy = True
    change(lab, "behind-the-transaction")
    await_reason(lab, "Transaction in progress")
    time.sleep(2)  # Even the most impatient run leaves a transaction alone in its first second.


def damaged_record(lab):
    machine = lab.machines["worker-0"]
    whole = machine.disk.read(CURRENT_CONFIG)
    machine.disk.write(CURRENT_CONFIG, whole[: len(whole) // 2])
    machine.restart_daemon()
    await_reason(lab, "")
