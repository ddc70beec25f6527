from __future__ import annotations

import json
from datetime import datetime, timezone

from ..module_utils._base.errors import InputError
from ..module_utils._kube.objects import Json
from ..module_utils._operations.fleet import FLEET_REPORT
from ..module_utils._reports.report import unknown_report
from ..plugin_utils._fleet import FleetAction, artifacts, ledger_of, play_hosts, with_failed_hooks
from ..plugin_utils._ledger import Entry
from ..plugin_utils._publishing import write_fleet_reports, write_reports
from ..plugin_utils._reports.artifacts import artifact_name, without_templates
from ..plugin_utils._reports.fleet import fleet_report, fleet_screen, summary_of


class ActionModule(FleetAction):
    operation = FLEET_REPORT

    def work(self, params: Json, task_vars: Json) -> Json:
        module, folder = params["results_of"], params["report_dir"]
        if module == "artifacts":
            return self._report(_from_artifacts(task_vars), folder)
        summaries = _from_ledger(self._entries(module, task_vars), module, task_vars, folder)
        data = {artifact_name(module, summary["cluster"]): without_templates(summary) for summary in summaries}
        stats = {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
        return {**self._report(summaries, folder), **stats} if len(summaries) > 1 else stats

    def _entries(self, module: str, task_vars: Json) -> dict[str, Entry]:
        """A role sums up its own play. A task in a later play sums up what was last found on that play's hosts."""
        ledger = ledger_of(module, self._task, task_vars)
        entries = with_failed_hooks(ledger.entries(), task_vars)
        if entries or task_vars.get("ansible_role_name") == f"unstick.mco.{module}":
            return entries
        return {host: entry for host, entry in ledger.latest().items() if host in play_hosts(task_vars)}

    def _report(self, summaries: list[Json], folder: str | None) -> Json:
        fleet = fleet_report(summaries, datetime.now(timezone.utc))
        self.show(fleet_screen(fleet))
        files = {"report_files": write_fleet_reports(fleet, folder)} if folder else {}
        return {"status": fleet["status"], "counts": fleet["counts"], **files}


def _from_ledger(entries: dict[str, Entry], module: str, task_vars: Json, folder: str | None) -> list[Json]:
    """A host with no report is unknown, and must not keep the files of an earlier run."""
    errors = {host: entry.summary["error"] for host, entry in entries.items() if not entry.reported}
    later_batches = set(task_vars["ansible_play_hosts"]) - set(task_vars["ansible_play_batch"])
    for host in set(play_hosts(task_vars)) - set(entries) - later_batches:
        errors[host] = f"its {module} task did not start: see Ansible's output"
        entries[host] = Entry(summary_of(unknown_report(host, errors[host], live=True), host))
    if folder:
        for host, error in errors.items():
            write_reports(unknown_report(host, error, live=True), folder)
    return [entry.summary for entry in entries.values()]


def _from_artifacts(task_vars: Json) -> list[Json]:
    """A repair's summary is later than the check's. A host whose job slice left nothing is unknown."""
    published = [
        summary for module in ("health_check", "remediate", "rollout") for name, summary in artifacts(module, task_vars)
    ]
    if not published:
        raise InputError("no health_check or remediate job has passed its artifacts on to this one")
    summaries = {summary["cluster"]: summary for summary in json.loads(json.dumps(published))}
    seen = {"localhost", *(summary["host"] for summary in summaries.values())}
    missing = [host for host in play_hosts(task_vars) if host not in seen]
    reports = [unknown_report(host, "no job has published a result for it", live=True) for host in missing]
    return [*summaries.values(), *(summary_of(report, report["cluster"]) for report in reports)]
