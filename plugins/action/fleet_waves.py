from __future__ import annotations

from ..module_utils._base.errors import InputError, Refusal
from ..module_utils._base.text import listing
from ..module_utils._kube.objects import Json
from ..module_utils._operations.fleet import FLEET_WAVES
from ..plugin_utils._fleet import FleetAction, ledger_of, play_hosts
from ..plugin_utils._inventory import host_pattern
from ..plugin_utils._reports.screen import labelled
from ..plugin_utils._waves import in_waves, twins_refusal


class ActionModule(FleetAction):
    operation = FLEET_WAVES

    def work(self, params: Json, task_vars: Json) -> Json:
        strangers = [host for host in params["canaries"] if host not in task_vars["groups"]["all"]]
        if strangers:
            raise InputError(f"mco_canaries names no host of the inventory: {listing(strangers)}")
        ledger = ledger_of(params["results_of"], self._task, task_vars).entries()
        entries = {host: ledger[host] for host in play_hosts(task_vars) if host in ledger}
        refusal = twins_refusal({host: entry.identity for host, entry in entries.items()})
        if refusal:
            raise Refusal(refusal)
        # A canary that needs no repair proves nothing. One that cannot take a change must not be passed over.
        unfit = [host for host in params["canaries"] if host in entries and host not in task_vars["ansible_play_hosts"]]
        if unfit and params["results_of"] == "rollout":
            raise Refusal(f"the canary {listing(unfit)} cannot take the change, so nothing was written to any cluster")
        due = [host for host, entry in entries.items() if entry.due]
        waves = in_waves(due, params["canaries"], params["wave_size"])
        for number, wave in enumerate(waves):
            canary = number == 0 or wave[0] in params["canaries"]
            self.show(labelled("CANARY" if canary else "WAVE", listing(wave, 12)))
        pattern = "".join(f"{host_pattern(host).rstrip(',')}," for wave in waves for host in wave) or "!all"
        return {"waves": waves, "pattern": pattern, "sizes": [len(wave) for wave in waves] or [1]}
