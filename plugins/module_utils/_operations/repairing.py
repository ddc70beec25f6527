"""The operations that repair. They differ only in which planners they give the engine."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Callable

from .._base.errors import Refusal, UnstickError
from .._base.options import NotGiven
from .._base.redaction import scrub
from .._engine.engine import Engine, Outcome
from .._kube.api import Api
from .._kube.objects import Json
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
    if call.params["source"]:
        raise Refusal(
            "a dump can only be diagnosed: unset mco_source to repair a cluster, or run health_check for the plan"
        )
    judge, engine, server = judge_of(call.params), None, ""
    try:
        with Api(call.params) as api:
            server = api.server
            engine = Engine(api, judge, repair_kit().with_planners(planners), performers(), call.show)
            outcome = engine.preview() if call.check_mode else engine.repair()
    except UnstickError as error:
        if engine is None:
            report = unknown_report(cluster_name(call.params), str(error), live=True, server=server)
            return judged(report, failure_of(report, call.params["fail_on"]))
        outcome = engine.outcome
        outcome.error = str(error)
    outcome.plan = with_offers(outcome.plan, outcome.snapshot, judge, repair_kit().with_planners(planners))
    return conclude(outcome) if conclude else result_of(call, outcome, rules)


def result_of(call: Call, outcome: Outcome, rules: Sequence[str]) -> Json:
    report = build_report(cluster_name(call.params), outcome.snapshot, outcome.diagnosis, outcome.plan)
    report["run"] = {
        "id": outcome.run_id,
        "check_mode": call.check_mode,
        "repairs": [repair_json(repair) for repair in outcome.done],
        "reboots": outcome.reboots,
        "reboots_released": outcome.reboots_released,
        "error": outcome.error,
    }
    # A preview cannot know how the cluster will be judged after its repairs.
    verdict = "" if call.check_mode and outcome.done else _verdict(call, report, rules)
    result = {**judged(report, outcome.error or verdict), "changed": outcome.changed, "run_id": outcome.run_id}
    if call.diff:
        held = [repair for repair in outcome.plan.repairs if repair.holds] if call.check_mode else []
        result["diff"] = [part for repair in (*outcome.done, *held) for part in _diffs(repair)]
    return result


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
        yield {"prepared": f"drain or reboot {', '.join(repair.reboots)}{held}\n"}


def _repair_or_triage(call: Call, planners: Sequence[Planner], rules: Sequence[str]) -> Json:
    if not call.params["triage"]:
        return run_repairs(call, planners, rules)
    preview = call._replace(check_mode=True)
    return run_repairs(preview, planners, conclude=lambda outcome: _triaged(call, outcome, rules))


def _triaged(call: Call, outcome: Outcome, rules: Sequence[str]) -> Json:
    """A cluster that is due is judged in its wave. One that is not as approved is due too: it must stop the waves."""
    options = options_of(call.params)
    left_out = any(isinstance(value, NotGiven) for value in (options.approved_plan, options.cluster_id))
    due = bool(outcome.done or outcome.unfinished or (outcome.error and not left_out))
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
