"""Runs the node modules against the lab, and stages what they repair."""

from plugins.module_utils._kube.kinds import MCO_PREFIX
from tests.integration import calls
from unstick_mco_lab.manifests import machine_config
from unstick_mco_lab.nodes.disk import FORCE_FILE, REGISTRIES
from unstick_mco_lab.objects import name_of

# With one or two control-plane nodes nothing would be rebooted.
SMALL = {"master": 0, "worker": 2}
BOOKKEEPING = ("leases", "secrets", "events")


def run(module, lab, **options):
    """SSH is always given the lab's own config, so it reaches nothing else."""
    operation = calls.operation_of(module)
    usual = {"ssh_config": str(lab.machines.ssh_config), "recheck_after": 1}
    known = {name: value for name, value in usual.items() if name in operation.argument_spec}
    return calls.call(operation, lab, **{**known, **options})


def succeeds(module, lab, **options):
    result = run(module, lab, **options)
    assert not result.get("failed"), (result["msg"], holds(result))
    return result


def holds(result):
    repairs = result.get("report", {}).get("plan", {}).get("repairs", [])
    return "; ".join(hold["reason"] for repair in repairs for hold in repair["holds"])


def cluster_writes(lab):
    return [(write.verb, write.resource, write.name) for write in lab.writes() if write.resource not in BOOKKEEPING]


def disks(lab):
    """Between two steps of the lab: within one, a retrying daemon writes its files and takes them back."""
    with lab.lock:
        return [machine.disk.snapshot() for machine in lab.machines]


def refused(module, lab, why, **options):
    """The module holds its repair for that reason, and neither the cluster nor any disk has changed."""
    lab.mark()
    before = disks(lab)
    result = run(module, lab, **{**calls.CONSENT, **options})
    assert why in holds(result), (result.get("msg"), holds(result))
    assert (result["changed"], cluster_writes(lab), rebooted(lab)) == (False, [], {})
    assert disks(lab) == before
    return result


def rebooted(lab):
    return {name: count for name, count in lab.reboots().items() if count}


def assert_healthy(lab, reboots):
    lab.settle()
    assert (lab.problems(), rebooted(lab)) == ({}, reboots)
    assert not any(machine.undrained_reboots or machine.disk.exists(FORCE_FILE) for machine in lab.machines)
    assert not any("Drain" in str(write.body) for write in lab.writes() if write.resource == "nodes")


def annotate(lab, name, **values):
    lab.api.patch(
        "Node", name, {"metadata": {"annotations": {MCO_PREFIX + key: value for key, value in values.items()}}}
    )


def cordon(lab, name, cordoned=True):
    lab.api.patch("Node", name, {"spec": {"unschedulable": cordoned or None}})


def pause(lab, pool, paused=True):
    lab.api.patch("MachineConfigPool", pool, {"spec": {"paused": paused}})


def await_reason(lab, name, text):
    machine = lab.machines[name]
    lab.wait_for(
        lambda: machine.annotation("state") != "Done" and text in machine.annotation("reason"),
        240 if lab.upstream else 60,
    )
    return machine


def drift(lab, name, path=REGISTRIES, text="# edited by hand\n"):
    machine = lab.machines[name]
    with lab.lock:
        machine.disk.write(path, text)
        machine.restart_daemon()
    return await_reason(lab, name, "mismatch")


def change(lab, files, pool="worker", **spec):
    """Returns once the pool has the new target."""
    before, config = name_of(lab.target(pool)), machine_config("50-change", pool, files)
    config["spec"].update(spec)
    lab.api.create(config)
    lab.wait_for(lambda: name_of(lab.target(pool)) != before, 60)
    return name_of(lab.target(pool))


def revert(lab, pool="worker"):
    before = name_of(lab.target(pool))
    lab.api.delete("MachineConfig", "50-change")
    lab.wait_for(lambda: name_of(lab.target(pool)) != before, 60)
