"""The nodes' half of incidents B and D. Each starts from a settled cluster."""

from __future__ import annotations

from ..controller import ignition
from ..objects import ROLE, name_of, new
from .render import SYSTEMD, Render

DROPIN_NAME = "10-mco-default-env.conf"
PIVOT_DROPIN = f"{SYSTEMD}/pivot.service.d/{DROPIN_NAME}"


def incident_b(lab, mismatched=2):
    """With a stale proxy on the daemons: an upgrade that none can pull, and some that were killed while they tried."""
    # The real operator rolls the daemons out before it starts the new controller, so no pull meets that restart.
    _pause_pools(lab, True)
    lab.upgrade()
    lab.settle()
    _pause_pools(lab, False)
    lab.settle()
    with lab.lock:
        failing = [machine for machine in lab.machines if "proxyconnect" in machine.annotation("reason")]
        failing.sort(key=lambda machine: not machine.name.startswith(("master", "worker")))
        for machine in failing[:mismatched]:
            kill_in_os_update(machine)


def _pause_pools(lab, paused):
    for pool in lab.api.list("MachineConfigPool"):
        lab.api.patch("MachineConfigPool", name_of(pool), {"spec": {"paused": paused}})


def incident_d(lab, pool="master"):
    """The pool's first node takes a render whose drop-in is empty, with the writer that leaves the old text."""
    current = name_of(lab.target(pool))
    machines = [machine for machine in lab.machines if machine.annotation("currentConfig") == current]
    for machine in machines:
        machine.faults.keeps_empty_dropins = True
        machine.disk.write(PIVOT_DROPIN, "[Unit]\n")
    units = [{"name": "pivot.service", "dropins": [{"name": DROPIN_NAME, "contents": ""}]}]
    spec = {"config": ignition.config("3.1.0", units=units)}
    lab.api.create(new("MachineConfig", f"00-{pool}-pivot", labels={ROLE: pool}, spec=spec))
    lab.wait_for(lambda: any(PIVOT_DROPIN in machine.annotation("reason") for machine in machines))
    for machine in machines:
        machine.faults.keeps_empty_dropins = False


def kill_in_os_update(machine):
    """Leave the disk naming the desired render, with its files, while the old OS stays booted."""
    with machine.lock:
        desired = Render(machine.cache.get("MachineConfig", machine.annotation("desiredConfig")))
        machine.disk.update_files(machine.disk.current_config(), desired)
        machine.disk.store_current_config(desired)
        machine.restart_daemon()
