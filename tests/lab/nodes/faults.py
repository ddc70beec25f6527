"""The nodes' half of incidents B and D. Each starts from a settled cluster, and does whatever is not done yet."""

from __future__ import annotations

from ..controller import ignition
from ..kinds import MCO_NAMESPACE
from ..objects import ROLE, new
from .pods import DAEMON
from .render import SYSTEMD, Render
from .settings import NEW

DEAD_PROXY = "http://user:pass@clusterhttpsproxy.example.com:1111"
DROPIN_NAME = "10-mco-default-env.conf"
PIVOT_DROPIN = f"{SYSTEMD}/pivot.service.d/{DROPIN_NAME}"


def incident_b(lab, mismatched=2):
    """An upgrade that no daemon can pull, and `mismatched` nodes whose daemon was killed while it tried."""
    _leave_proxy_on_daemons(lab)
    lab.settle()
    if not _failing_pulls(lab):
        lab.upgrade()
        lab.settle()
    with lab.lock:
        built_in_first = sorted(
            _failing_pulls(lab), key=lambda machine: not machine.name.startswith(("master", "worker"))
        )
        for machine in built_in_first[:mismatched]:
            kill_in_os_update(machine)


def incident_d(lab, pool="master"):
    """The pool's first node takes a render whose drop-in is empty, with the writer that leaves the old text."""
    machines = [
        machine for machine in lab.machines if machine.annotation("currentConfig").startswith(f"rendered-{pool}-")
    ]
    first = min(machines, key=lambda machine: machine.name)
    with lab.lock:
        first.faults.keeps_empty_dropins = True
        first.disk.write(PIVOT_DROPIN, "[Unit]\n")
        unit = Render(lab.target(pool)).units.get("pivot.service")
        if unit and unit.dropins.get(PIVOT_DROPIN) == b"":
            first.restart_daemon()
        else:
            units = [{"name": "pivot.service", "dropins": [{"name": DROPIN_NAME, "contents": ""}]}]
            spec = {"config": ignition.config("3.1.0", units=units)}
            lab.api.create(new("MachineConfig", f"00-{pool}-pivot", labels={ROLE: pool}, spec=spec))
    lab.wait_for(lambda: PIVOT_DROPIN in first.annotation("reason"))
    first.faults.keeps_empty_dropins = False


def kill_in_os_update(machine):
    """Leave the disk naming the desired render, with its files, while the old OS stays booted."""
    with machine.lock:
        desired = Render(machine.cache.get("MachineConfig", machine.annotation("desiredConfig")))
        machine.disk.update_files(machine.disk.current_config(), desired)
        machine.disk.store_current_config(desired)
        machine.restart_daemon()


def _failing_pulls(lab):
    return [machine for machine in lab.machines if "proxyconnect" in machine.annotation("reason")]


def _leave_proxy_on_daemons(lab):
    with lab.lock:
        containers = lab.api.get("DaemonSet", DAEMON, MCO_NAMESPACE)["spec"]["template"]["spec"]["containers"]
        env = containers[0]["env"]
        if all(variable["name"] != "HTTPS_PROXY" for variable in env):
            lab.operator.stalled = lab.flavour == NEW  # else it would remove them
            env += [{"name": name, "value": DEAD_PROXY} for name in ("HTTP_PROXY", "HTTPS_PROXY")]
            lab.api.patch(
                "DaemonSet", DAEMON, {"spec": {"template": {"spec": {"containers": containers}}}}, MCO_NAMESPACE
            )
