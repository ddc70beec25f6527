"""Stand-ins for systemctl and journalctl."""

from __future__ import annotations

import json
import time

from .calls import ProgramError, values
from .host import CRIO, KUBELET
from .render import SYSTEMD
from .settings import OLD

REBOOT_DELAY = 0.2  # lets the command's answer out first, as a real shutdown mostly does
DENIED = "Failed to execute operation: Interactive authentication required."


def reboot(call):
    call.require_root(DENIED)
    call.machine.request_reboot(REBOOT_DELAY)
    return ""


def systemctl(call):
    (verb, *names), options = call.parse("-p", "--property", "-n", "--lines")
    units = [name if "." in name else f"{name}.service" for name in names]
    host = call.machine.host
    if verb in ("is-active", "is-failed", "is-enabled"):
        return _query(host, verb, units, quiet=bool(values(options, "-q", "--quiet")))
    if verb == "show":
        return "\n\n".join(_show(host, unit, options) for unit in units)
    if verb == "status":
        text = "\n".join(f"* {unit}\n     Active: {host.units.get(unit, 'inactive')}" for unit in units)
        return _succeed_if(all(host.units.get(unit) == "active" for unit in units), text, 3)
    if verb == "reboot":
        return reboot(call)
    if (verb, units) == ("restart", ["rpm-ostreed.service"]):
        call.require_root(DENIED)
        host.faults.ostree_busy = False
        return ""
    if verb not in (*CHANGES, "daemon-reload", "reset-failed"):
        raise call.unsupported()
    call.require_root(DENIED)
    for unit in units if verb in CHANGES else ():
        if verb != "mask" and host.disk.enablement(unit) == "not-found":
            raise ProgramError(f"Failed to {verb} {unit}: Unit {unit} not found.", 5)
        CHANGES[verb](call.machine, unit)
    return ""


def _succeed_if(condition, text, status):
    if not condition:
        raise ProgramError(status=status, stdout=text)
    return text


def _query(host, verb, units, quiet):
    if verb == "is-enabled":
        states, good, failure = [host.disk.enablement(unit) for unit in units], {"enabled", "static"}, 1
    else:
        states = [host.units.get(unit, "inactive") for unit in units]
        good, failure = ({"active"}, 3) if verb == "is-active" else ({"failed"}, 1)
    return _succeed_if(good & set(states), "" if quiet else "\n".join(states), failure)


def _show(host, unit, options):
    active, enablement = host.units.get(unit, "inactive"), host.disk.enablement(unit)
    properties = {
        "Id": unit,
        "LoadState": enablement if enablement in ("masked", "not-found") else "loaded",
        "ActiveState": active,
        "SubState": {"active": "running", "inactive": "dead"}.get(active, active),
        "UnitFileState": "" if enablement == "not-found" else enablement,
    }
    wanted = [name for value in values(options, "-p", "--property") for name in value.split(",")] or properties
    shown = {name: value for name, value in properties.items() if name in wanted}
    return "\n".join(value if "--value" in options else f"{name}={value}" for name, value in shown.items())


def _start(machine, unit):
    error = machine.host.start(unit)
    if error:
        raise ProgramError(error)


def _start_if_stopped(machine, unit):
    if machine.host.units.get(unit) != "active":
        _start(machine, unit)


def _cut_streams(machine, unit):
    """An exec stream passes through both the kubelet and CRI-O."""
    if unit in (CRIO, KUBELET):
        machine.end_sessions("exec")


def _restart(machine, unit):
    _cut_streams(machine, unit)
    _start(machine, unit)


def _try_restart(machine, unit):
    if machine.host.units.get(unit) == "active":
        _restart(machine, unit)


def _stop(machine, unit):
    _cut_streams(machine, unit)
    machine.host.stop(unit)


def _reload(machine, unit):
    if unit == KUBELET:
        raise ProgramError(f"Failed to reload {unit}: Job type reload is not applicable for unit {unit}.", 3)
    if machine.host.units.get(unit) != "active":
        raise ProgramError(f"{unit} is not active, cannot reload.")
    _start(machine, unit)


def _unmask(machine, unit):
    if machine.disk.enablement(unit) == "masked":
        machine.disk.remove(f"{SYSTEMD}/{unit}")


def _mask(machine, unit):
    path = f"{SYSTEMD}/{unit}"
    if machine.disk.exists(path) and machine.disk.enablement(unit) != "masked":
        raise ProgramError(f"Failed to mask unit: File {path} already exists.")
    machine.disk.link(path, "/dev/null")


def _enable(machine, unit):
    if machine.disk.enablement(unit) == "masked":
        raise ProgramError(f"Failed to enable unit: Unit file {SYSTEMD}/{unit} is masked.")
    machine.disk.enable(unit)


CHANGES = {
    "start": _start_if_stopped,
    "restart": _restart,
    "try-restart": _try_restart,
    "stop": _stop,
    "reload": _reload,
    "enable": _enable,
    "disable": lambda machine, unit: machine.disk.disable(unit),
    "mask": _mask,
    "unmask": _unmask,
}


def journalctl(call):
    matches, options = call.parse("-o", "--output", "-u", "--unit", "-n", "--lines", "-p", "--since", "--output-fields")
    host = call.machine.host
    wanted = {}
    for name, value in (match.split("=", 1) for match in matches if match != "0"):
        wanted.setdefault(name, []).append(value)
    if units := values(options, "-u", "--unit"):
        wanted["_SYSTEMD_UNIT"] = [name if "." in name else f"{name}.service" for name in units]
    if values(options, "-b", "--boot"):
        wanted["_BOOT_ID"] = [host.boot_id.replace("-", "")]
    entries = [entry for entry in host.journal if all(entry.get(name) in wanted[name] for name in wanted)]
    for count in values(options, "-n", "--lines"):
        entries = entries[max(0, len(entries) - int(count)) :]
    if values(options, "-r", "--reverse"):
        entries.reverse()
    output = [*values(options, "-o", "--output"), "short"][0]
    if not entries and output == "short" and not values(options, "-q", "--quiet"):
        return "-- No entries --"
    return "\n".join(_journal_line(host, entry, output) for entry in entries)


def _journal_line(host, entry, output):
    if output == "json":
        if host.flavour == OLD:  # systemd 239 pads its JSON
            return "{ " + json.dumps(entry, separators=(", ", " : "))[1:-1] + " }"
        return json.dumps(entry, separators=(",", ":"))
    if output == "cat":
        return entry["MESSAGE"]
    when = time.strftime("%b %d %H:%M:%S", time.gmtime(int(entry["__REALTIME_TIMESTAMP"]) / 1e6))
    return f"{when} {host.name} {entry.get('_SYSTEMD_UNIT', 'logger').partition('.')[0]}[1024]: {entry['MESSAGE']}"
