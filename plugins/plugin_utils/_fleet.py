"""The bases of the actions that make a fleet of hosts: one for each cluster's task, one for a task on them all."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._base.errors import InputError
from ..module_utils._base.redaction import scrub_text
from ..module_utils._kube.objects import Json
from ..module_utils._operations.diagnosis import judged
from ..module_utils._reports.report import SCHEMA_VERSION, unknown_report
from ..module_utils._reports.verdict import failure_of
from ._action import OperationAction
from ._ledger import Entry, Ledger
from ._reports.artifacts import PREFIXES
from ._reports.fleet import summary_of
from ._reports.fleet_types import RepairOutcome


def host_of(task_vars: Json) -> str:
    return str(task_vars.get("inventory_hostname", "localhost"))


def play_hosts(task_vars: Json) -> list[str]:
    """Failed ones and those of other batches too."""
    return [str(host) for host in task_vars.get("ansible_play_hosts_all") or [host_of(task_vars)]]


def ledger_of(module: str, task: Any, task_vars: Json) -> Ledger:
    return Ledger(module, task.get_play()._uuid, play_hosts(task_vars))


def with_failed_hooks(entries: dict[str, Entry], task_vars: Json) -> dict[str, Entry]:
    """A host that dropped out of the play between its hooks has failed, whatever its modules recorded."""
    gone = set(play_hosts(task_vars)) - set(task_vars.get("ansible_play_hosts", ()))
    failed = {
        host: entry._replace(summary={**entry.summary, "outcome": RepairOutcome.FAILED.value}, halt=f"{host} failed")
        for host, entry in entries.items()
        if entry.hooked and host in gone
    }
    return {**entries, **failed}


def artifacts(module: str, task_vars: Json) -> Iterator[tuple[str, Json]]:
    """The summaries that an earlier job of the workflow published, with their variables' names."""
    for name in task_vars:
        value: Any = task_vars[name] if name.startswith(PREFIXES[module]) else None
        if isinstance(value, dict) and "schema_version" in value:
            if value["schema_version"] != SCHEMA_VERSION or not {"host", "cluster", "status", "plan"} <= set(value):
                raise InputError(f"{name} is not a summary that this release can read")
            yield name, value


class MemberAction(OperationAction):
    """Leaves the host's summary in the ledger, however the task ends."""

    module: ClassVar[str]

    def entry(self, result: Json, host: str) -> Entry:
        return Entry(summary_of(result["report"], host))

    def begins_round(self) -> bool:
        return True

    def conclude(self, result: Json, task_vars: Json) -> None:
        super().conclude(result, task_vars)
        host = host_of(task_vars)
        report = result.get("report") or unknown_report(host, scrub_text(str(result.get("msg"))), live=True)
        entry = self.entry({**result, "report": report}, host)
        ledger = ledger_of(self.module, self._task, task_vars)
        ledger.record(entry._replace(reported="report" in result), self.begins_round())

    def _run_there(self, arguments: Json, task_vars: Json) -> Json:
        """Ansible would drop a host whose bastion is down from the play, and so from the reports."""
        try:
            return super()._run_there(arguments, task_vars)
        except AnsibleConnectionFailure as error:
            reason = scrub_text(f"cannot reach {self._task.delegate_to or host_of(task_vars)}: {error}")
            report = unknown_report(arguments["cluster_name"], reason, live="source" not in arguments)
            return judged(report, failure_of(report, arguments.get("fail_on", "critical")))


class FleetAction(OperationAction):
    """Works on the control node's ledger, and reads no cluster."""

    def work(self, params: Json, task_vars: Json) -> Json:
        raise NotImplementedError

    def check_invocation(self, task_vars: Json) -> list[str]:
        """The hosts' own tasks have checked it, and their refusals must reach the fleet's report."""
        return super().check_invocation(task_vars) if self._task.args.get("results_of") == "artifacts" else []

    def _is_local(self, params: Json) -> bool:
        return True

    def _run_here(self, params: Json, task_vars: Json) -> Json:
        return {"changed": False, **self.work(params, task_vars)}
