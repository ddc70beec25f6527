"""What an administrator does to a cluster, and the waits for the nodes' answers."""

import contextlib

from tests.integration.nodes import operate
from unstick_mco_lab import reactions
from unstick_mco_lab.controller.ignition import files_of
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.manifests import machine_config
from unstick_mco_lab.objects import name_of

# A real 4.6 daemon reports a failing pull after three minutes.
PATIENCE = 400
# In place of ageing the cluster, which rewrites every object and so wakes the real programs.
IMPATIENT = {"stuck_after": 1}


def until(lab, what, condition):
    condition.__name__ = what
    return lab.wait_for(condition, PATIENCE)


def run(module, lab, **options):
    """With the waits that real daemons need, where the module waits at all."""
    accepted = operate.calls.operation_of(module).argument_spec
    waits = {"timeout": PATIENCE + 60 * len(lab.reboots()), "settle_timeout": PATIENCE // 2}
    return operate.run(module, lab, **{**{name: waits[name] for name in waits if name in accepted}, **options})


def findings(report, rule=None):
    """Those of one rule, or else all that count."""
    return [item for item in report["findings"] if item["rule"] == rule or (not rule and item["severity"] != "info")]


def diagnose(lab, **options):
    return run("health_check", lab, fail_on="never", **options)["report"]


def change(lab, name, files=None, units=None, **spec):
    config = machine_config(name, "worker", files, **spec)
    if units:
        config["spec"]["config"]["systemd"] = {"units": units}
    lab.api.create(config)
    reactions.await_rendering(lab)


def revert(lab, name):
    lab.api.delete("MachineConfig", name)
    reactions.await_rendering(lab)


@contextlib.contextmanager
def one_update(lab):
    """What is done inside reaches the nodes together."""
    pools = [name_of(pool) for pool in lab.api.list("MachineConfigPool")]
    for pool in pools:
        operate.pause(lab, pool)
    yield
    for pool in pools:
        operate.pause(lab, pool, False)


def upgrade(lab):
    """Returns the new OS image."""
    lab.upgrade()
    until(lab, "every config to be generated again", lambda: not reactions.stale_sources(lab))
    reactions.await_rendering(lab)
    await_daemons(lab)
    return lab.target("worker")["spec"]["osImageURL"]


def await_daemons(lab):
    """Until every daemon is as its DaemonSet states."""

    def rolled_out():
        daemons = lab.api.get("DaemonSet", "machine-config-daemon", MCO_NAMESPACE)
        counts = {daemons["status"].get(count) for count in ("updatedNumberScheduled", "numberReady")}
        seen = daemons["status"].get("observedGeneration") == daemons["metadata"]["generation"]
        return seen and counts == {len(lab.reboots())}

    until(lab, "the daemons to restart", rolled_out)


def await_text(lab, path, text):
    def rendered():
        pool = lab.cache.get("MachineConfigPool", "worker")
        target = lab.cache.get("MachineConfig", pool["spec"].get("configuration", {}).get("name"))
        return text in files_of(target).get(path, "")

    until(lab, f"{text} in the workers' {path}", rendered)


def await_failure(lab, name, text=""):
    machine = lab.machines[name]

    def failed():
        return machine.annotation("state") == "Degraded" and text in machine.annotation("reason")

    until(lab, f"{name} to be Degraded with {text!r}", failed)
    return machine


def await_done(lab):
    """Until each node is Done on its pool's target, and the pool has counted it."""

    def done():
        for pool in lab.cache.list("MachineConfigPool"):
            target, status = pool["spec"]["configuration"]["name"], pool.get("status", {})
            machines = [machine for machine in lab.machines if machine.name.rpartition("-")[0] == name_of(pool)]
            states = {(machine.annotation("state"), machine.annotation("currentConfig")) for machine in machines}
            counted = status.get("readyMachineCount") == len(machines) and not status.get("degradedMachineCount")
            if machines and not pool["spec"].get("paused") and (states != {("Done", target)} or not counted):
                return False
        return True

    until(lab, "every node to be Done", done)
