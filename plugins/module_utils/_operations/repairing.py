"""The operations that repair. They differ only in which planners they give the engine."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Callable

from .._base.errors import Refusal, UnstickError
from .._base.options import NotGiven
from .._base.redaction import scrub
from .._engine.engine import Engine, Outcome
from .._kube.api import Api
from .._kube.objects import Json
from .._mco.runs import runs_in_order
from .._mco.topology import identity_of
from .._planning.offers import with_offers
from .._planning.repair import Planner, Repair, Stage
from .._reports.report import build_report, repair_json, unknown_report
from .._reports.verdict import failure_of
from .._subjects.catalogue import performers, repair_kit
from .._subjects.proxy import repairs as daemon_env
from .._subjects.registries import repairs as registries
from .arguments import (
    REGISTRY_CHOICES,
    REMEDIATING,
    REPAIRING,
    TRIAGE,
)
from .diagnosis import judged
from .operation import Call, Operation
from .reading import cluster_name, judge_of, options_of


def repair_operation(planners: Sequence[Planner], rules: Sequence[str] = (), choices: Json | None = None) -> Operation:
    """`rules` are the ones that this module answers for: what others find does not fail it. Empty means all."""
    return Operation({**REPAIRING, **(choices or {}), **TRIAGE}, lambda call: _repair_or_triage(call, planners, rules))


def run_repairs(
    call: Call,
    planners: Sequence[Planner],
    rules: Sequence[str] = (),
    conclude: Callable[[Outcome], Json] | None = None,
) -> Json:
    judge, kit = judge_of(call.params), repair_kit().with_planners(planners)

    def repair(api: Api) -> Json:
        outcome = outcome_of(Engine(api, judge, kit, performers(), call.show), call.check_mode)
        return conclude(outcome) if conclude else result_of(call, outcome, rules)

    return on_cluster(call, repair)


def on_cluster(call: Call, work: Callable[[Api], Json]) -> Json:
    """The result of the work, or the status `unknown` where the cluster could not be read."""
    if call.params["source"]:
        raise Refusal(
            "a dump can only be diagnosed: unset mco_source to repair a cluster, or run health_check for the plan"
        )
    server = ""
    try:
        with Api(call.params) as api:
            server = api.server
            return work(api)
    except UnstickError as error:
        report = unknown_report(cluster_name(call.params), str(error), live=True, server=server)
        return judged(report, failure_of(report, call.params["fail_on"]))


def outcome_of(engine: Engine, check_mode: bool) -> Outcome:
    """Runs the engine. A refusal becomes the outcome's error."""
    try:
        outcome = engine.preview() if check_mode else engine.repair()
    except UnstickError as error:
        outcome = replace(engine.outcome, error=str(error))
    plan = with_offers(outcome.plan, outcome.snapshot, engine.judge, engine.kit)
    seen = engine.watcher.as_others_see(outcome.snapshot)
    return replace(outcome, plan=plan, snapshot=seen, diagnosis=engine.judge(seen))


def result_of(call: Call, outcome: Outcome, rules: Sequence[str]) -> Json:
    report = build_report(cluster_name(call.params), outcome.snapshot, outcome.diagnosis, outcome.plan)
    report["run"] = {
        "id": outcome.run_id,
        "check_mode": call.check_mode,
        "repairs": [repair_json(repair) for repair in outcome.done],
        "reboots": outcome.reboots,
        "reboots_released": outcome.reboots_released,
        "error": outcome.error,
        "waits_for": _waits_for(outcome),
        "node_times": [times._asdict() for times in outcome.journal.node_times] if outcome.journal else [],
    }
    # A preview cannot know how the cluster will be judged after its repairs.
    verdict = "" if call.check_mode and outcome.done else _verdict(call, report, rules)
    result = {**judged(report, outcome.error or verdict), "changed": outcome.changed, "run_id": outcome.run_id}
    if call.diff:
        held = [repair for repair in outcome.plan.repairs if repair.holds] if call.check_mode else []
        result["diff"] = [part for repair in (*outcome.done, *held) for part in _diffs(repair)]
    return result


def _waits_for(outcome: Outcome) -> str:
    reason = runs_in_order(outcome.snapshot).get(outcome.journal.id) if outcome.journal else None
    return reason.value if reason else ""


def _verdict(call: Call, report: Json, rules: Sequence[str]) -> str:
    counted = [finding for finding in report["findings"] if not rules or finding["rule"] in rules]
    return failure_of(report, call.params["fail_on"], counted)


def _diffs(repair: Repair) -> Iterator[Json]:
    held = " (held)" if repair.holds else ""
    if repair.stage == Stage.CONFIG and repair.pools and (repair.steps or repair.resumes):
        yield {"prepared": f"pause, and afterwards restore, the pools {', '.join(repair.pools)}{held}\n"}
    for step in repair.steps:
        values = step.diff()
        if values is None:
            yield {"prepared": f"{step.describe()}{held}\n"}
            continue
        before, after = (
            "" if value is None else json.dumps(scrub(value), indent=2, sort_keys=True) + "\n" for value in values
        )
        yield {
            "before_header": step.describe() + held,
            "after_header": step.describe() + held,
            "before": before,
            "after": after,
        }
    if repair.reboots:
        yield {"prepared": f"drain or reboot {', '.join(repair.details.get('order') or repair.reboots)}{held}\n"}


def _repair_or_triage(call: Call, planners: Sequence[Planner], rules: Sequence[str]) -> Json:
    if not call.params["triage"]:
        return run_repairs(call, planners, rules)
    preview = call._replace(check_mode=True)
    return run_repairs(preview, planners, conclude=lambda outcome: triaged(call, outcome, rules, is_due(call, outcome)))


def is_due(call: Call, outcome: Outcome) -> bool:
    """A cluster that is not as approved is due too: it must stop the waves."""
    options = options_of(call.params)
    left_out = any(isinstance(value, NotGiven) for value in (options.approved_plan, options.cluster_id))
    return bool(outcome.done or outcome.unfinished or (outcome.error and not left_out))


def triaged(call: Call, outcome: Outcome, rules: Sequence[str], due: bool) -> Json:
    """A cluster that is due is judged in its wave."""
    result = result_of(call._replace(check_mode=call.check_mode or due, diff=call.diff and not due), outcome, rules)
    kept, report = result, result["report"]
    if due:
        # The action plugin takes `failure` out, and fails the task with it where no repair follows.
        kept = {**judged(report, ""), "failure": outcome.error or _verdict(call, report, rules)}
    return {**kept, "due": due, "identity": identity_of(outcome.snapshot)}


def _remediate(call: Call) -> Json:
    return _repair_or_triage(call, repair_kit().planners, ())


REMEDIATE = Operation(REMEDIATING, _remediate)
CLEAN_REGISTRY_SOURCES = repair_operation([registries.plan_registry_sources], registries.RULES, REGISTRY_CHOICES)
CLEAN_DAEMON_ENV = repair_operation([daemon_env.plan_daemon_env], daemon_env.RULES)
