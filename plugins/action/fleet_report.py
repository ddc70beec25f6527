from __future__ import annotations

import json
import os
from datetime import datetime, timezone
from typing import Any

from ansible import constants

from ..module_utils._base.errors import InputError, UnstickError
from ..module_utils._base.text import count, digest_of
from ..module_utils._kube.objects import Json
from ..module_utils._operations.fleet import FLEET_REPORT
from ..module_utils._reports.report import unknown_report
from ..plugin_utils._baseline import against_baseline
from ..plugin_utils._fleet import FleetAction, artifacts, ledger_of, play_hosts, with_failed_hooks
from ..plugin_utils._ledger import Entry
from ..plugin_utils._publishing import formats_of, left_out_of, write_file, write_fleet_reports, write_reports
from ..plugin_utils._reports.artifacts import artifact_name, without_templates
from ..plugin_utils._reports.fleet import fleet_report, summary_of, tally
from ..plugin_utils._reports.fleet_screen import fleet_screen
from ..plugin_utils._reports.fleet_types import FleetReport, Summary
from ..plugin_utils._reports.message import news_of
from ..plugin_utils._roles import Role


class ActionModule(FleetAction):
    operation = FLEET_REPORT

    def _arguments(self, task_vars: Json) -> Json:
        """A role that sums up gives its own variables to this task too."""
        arguments, spec = super()._arguments(task_vars), self.operation.argument_spec
        name = self._variable("__mco_summed_up", task_vars)
        own = Role(str(name), spec).values(spec, lambda each: self._variable(each, task_vars)) if name else {}
        return {**arguments, **own}

    def work(self, params: Json, task_vars: Json) -> Json:
        module, result = params["results_of"], dict[str, Any]()
        if module == "artifacts":
            summaries = _from_artifacts(task_vars)
        else:
            params = params if module == "health_check" else {**params, "baseline": None, "webhook": None}
            summaries = _from_ledger(self._entries(module, task_vars), params, task_vars)
            data = {artifact_name(module, summary["cluster"]): without_templates(summary) for summary in summaries}
            result = {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
        fleet = fleet_report(summaries, datetime.now(timezone.utc))
        is_fleet = len(summaries) > 1 or module == "artifacts"
        if is_fleet:
            self.show(fleet_screen(fleet))
            result.update(status=fleet["status"], counts=fleet["counts"])
        result.update(_written(summaries, params, task_vars, is_fleet))
        return {**result, **self._notified(fleet, params)} if params["webhook"] else result

    def _entries(self, module: str, task_vars: Json) -> dict[str, Entry]:
        """A role sums up its own play. A task in a later play sums up what was last found on that play's hosts."""
        ledger = ledger_of(module, self._task, task_vars)
        entries = with_failed_hooks(ledger.entries(), task_vars)
        if entries or task_vars.get("ansible_role_name") == f"unstick.mco.{module}":
            return entries
        return {host: entry for host, entry in ledger.latest().items() if host in play_hosts(task_vars)}

    def _notified(self, fleet: FleetReport, params: Json) -> Json:
        """A message that fails must not cost the job its artifacts."""
        from ..plugin_utils._webhook import notify

        if not any("changes" in cluster for cluster in fleet["clusters"]):
            return {
                "failed": True,
                "msg": "mco_webhook needs mco_baseline to tell what is new; it may be mco_report_dir",
            }
        news = [line for cluster in fleet["clusters"] if _is_untold(cluster) for line in news_of(cluster)]
        headline = f"Machine Config Operator on {count(len(fleet['clusters']), 'cluster')}: {tally(fleet)}"
        try:
            return {"notified": notify(params["webhook"], headline, news, params["report_dir"], self._task.check_mode)}
        except UnstickError as error:
            return {"notified": False, "failed": True, "msg": str(error)}


def _is_untold(cluster: Summary) -> bool:
    """With `serial` this task runs for each batch, and sees the earlier ones too."""
    name = digest_of([cluster["host"], cluster["observed_at"], cluster.get("changes")])
    folder = os.path.join(constants.DEFAULT_LOCAL_TMP, "unstick.mco.told")
    return not os.path.exists(os.path.join(folder, name)) and bool(write_file(folder, name, ""))


def _written(summaries: list[Json], params: Json, task_vars: Json, is_fleet: bool) -> Json:
    """Writes the fleet's reports. A host of the inventory that this run left out keeps its earlier summary."""
    folder, hosts = params["report_dir"], set(task_vars["groups"]["all"]) - {summary["host"] for summary in summaries}
    kept = left_out_of(folder, hosts) if folder and hosts else []
    if not folder or not (is_fleet or kept):
        return {}
    fleet = fleet_report([*summaries, *kept], datetime.now(timezone.utc))
    return {"report_files": write_fleet_reports(fleet, folder, formats_of(params))}


def _from_ledger(entries: dict[str, Entry], params: Json, task_vars: Json) -> list[Json]:
    """A host with no report is unknown, and must not keep the files of an earlier run."""
    errors = {host: entry.summary["error"] for host, entry in entries.items() if not entry.reported}
    later_batches = set(task_vars["ansible_play_hosts"]) - set(task_vars["ansible_play_batch"])
    for host in set(play_hosts(task_vars)) - set(entries) - later_batches:
        errors[host] = f"its {params['results_of']} task did not start: see Ansible's output"
    summaries = {host: entry.summary for host, entry in entries.items()}
    for host, error in errors.items():
        report = unknown_report(host, error, live=True)
        report = against_baseline(report, params["baseline"]) if params["baseline"] else report
        summaries[host] = summary_of(report, host, summaries.get(host, {}).get("outcome", ""))
        if params["report_dir"]:
            write_reports(report, params["report_dir"], formats_of(params))
    return list(summaries.values())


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
