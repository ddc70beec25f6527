"""The operation that rolls a change out canary first, and takes it back if a node fails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.errors import Refusal, WaitTimeout
from .._base.options import Options
from .._base.text import listing
from .._diagnosis.diagnose import Judge
from .._engine.engine import Outcome
from .._engine.giving_up import is_outage
from .._engine.run import Waiting
from .._engine.undoing import UndoEngine
from .._kube.api import Api, ApiError
from .._kube.objects import Json
from .._mco.render.manifests import Manifest
from .._planning.plan import Plan
from .._reports.report_types import RolloutState
from .._reports.rollout import failure_json, rollout_json
from .._sources.manifest_files import read_change
from .._sources.runs import RunState
from .._subjects.catalogue import performers, repair_kit
from .._subjects.rollouts.performers.engine import RolloutEngine, rollout_entry
from .._subjects.rollouts.performers.trials import Stopped
from .._subjects.rollouts.steps import Progress
from .._subjects.rollouts.troubles import Trouble
from .._subjects.rollouts.writing import why_not_applied
from .arguments import NAMES, NODE_WORK, REPAIRING, TRIAGE
from .diagnosis import plan_for
from .operation import Call, Operation
from .preflight import CHANGE, LIMITS
from .reading import judge_of
from .repairing import is_due, on_cluster, outcome_of, result_of, triaged

_STAGING: Json = {
    "canary_nodes": NAMES,
    "canary_only": {"type": "bool", "default": Options.canary_only},
    "soak": {"type": "int", "default": Options.soak},
    "on_failure": {"type": "str", "choices": ["revert", "stop"], "default": Options.on_failure},
}
# With these the role runs a user's own tasks between two calls.
GATE_TALK: Json = {
    "has_gate": {"type": "bool", "default": Options.has_gate},
    "gate_passed": {"type": "str", "no_log": False},
    "gate_failed": {"type": "str"},
}


def _rollout(call: Call) -> Json:
    judge, manifests = judge_of(call.params), read_change(call.params["manifests"], call.params["deletions"])
    result = on_cluster(call, lambda api: _Rollout(call, api, judge, manifests).result())
    # Whatever mco_fail_on says, a change that was not rolled out must not look as if it had been.
    return {**result, "failed": True, "msg": error} if (error := result["report"]["error"]) else result


class _Rollout:
    def __init__(self, call: Call, api: Api, judge: Judge, manifests: Sequence[Manifest]) -> None:
        self.call, self.api, self.judge, self.manifests = call, api, judge, manifests
        self.previews = call.check_mode or call.params["triage"]
        self.engine = RolloutEngine(api, judge, repair_kit(), performers(), manifests, call.show)

    def result(self) -> Json:
        if run_id := self.engine.taking_back():
            start = replace(self.engine.outcome, journal=self.engine.store.load(run_id), run_id=run_id)
            return self._take_back(start, Trouble("", f"run {run_id} was being taken back when it was cut short"))
        if self.call.params["triage"] and not self.manifests and not self.engine.outcome.snapshot.open_runs:
            # So it is when the role verifies a rollout that it has finished. Only a call that is to act refuses.
            return triaged(self.call, self.engine.outcome, (), due=True)
        outcome = outcome_of(self.engine, self.previews)
        trouble = self._trouble(outcome)
        if trouble and trouble.blames_change and self.judge.options.on_failure == "revert":
            return self._take_back(outcome, trouble)
        if trouble and outcome.journal and isinstance(outcome.stopped_by, Waiting):
            outcome.error = f"the rollout has stopped: {trouble.words}. {_ways_on(outcome)}"
            outcome.plan = Plan()
        return self._told(outcome, self._state(outcome), trouble)

    def _trouble(self, outcome: Outcome) -> Trouble | None:
        """Why the run stopped with its change written. Until a node has moved, any refusal is worth a way back."""
        error = outcome.stopped_by
        if isinstance(error, Stopped):
            return error.trouble
        refused = isinstance(error, (Refusal, WaitTimeout, ApiError)) and not is_outage(error)
        unfinished = outcome.journal is not None and outcome.journal.open_batch is not None
        return Trouble("", str(error)) if refused and unfinished and not _progress(outcome).moved else None

    def _state(self, outcome: Outcome) -> RolloutState:
        unfinished = outcome.journal is not None and outcome.journal.open_batch is not None
        if outcome.error:
            return RolloutState.STOPPED if unfinished and outcome.stopped_by else RolloutState.REFUSED
        if outcome.plan.repairs and not outcome.plan.runnable:
            return RolloutState.REFUSED
        if self.previews and outcome.done:
            return RolloutState.PLANNED
        if unfinished:
            return RolloutState.WAITING
        return RolloutState.DONE if outcome.changed else RolloutState.UNCHANGED

    def _take_back(self, failed: Outcome, trouble: Trouble) -> Json:
        progress, run_id = _progress(failed), failed.journal.id if failed.journal else ""
        carriers = progress.carriers(failed.snapshot)
        self.call.show(f"taking run {run_id} back: {trouble.words}")
        judge = Judge(_way_back(self.judge.options, progress, carriers), self.judge.rules)
        back = outcome_of(
            UndoEngine(self.api, judge, repair_kit(), performers(), run_id, self.call.show), self.previews
        )
        if self.previews:
            return self._told(back, RolloutState.PLANNED)
        reverted = run_id not in self.engine.store.run_ids(RunState.OPEN) and not (
            back.journal and back.journal.open_batch
        )
        left = [back.error, *(hold.reason for repair in back.plan.repairs for hold in repair.holds)]
        found = rollout_entry(failed.journal)
        culprits = listing(failure_json(found[0], trouble, "")["culprits"]) if found else "the change"
        error = f"the rollout of {culprits} failed: {trouble.words}. "
        if reverted:
            moved = f"only {listing(carriers)} had it" if carriers else "no node had it"
            error += f"The change was taken back, and {moved}"
            error += f". Still to mend: {'; '.join(filter(None, left))}" if any(left) else ""
        else:
            error += f"It was not taken back: {'; '.join(filter(None, left))}. {_ways_on(failed)}"
        forward = _reboots(failed)
        outcome = replace(
            back,
            plan=plan_for(self.call, back.snapshot, self.judge) if reverted else Plan(),
            run_id=run_id,
            reboots=forward + back.reboots,
            reboots_released=len(progress.moved) + back.reboots_released,
            changed=failed.changed or back.changed,
            error=error,
            journal=failed.journal,
        )
        state = RolloutState.TAKEN_BACK if reverted else RolloutState.STOPPED
        return self._told(outcome, state, trouble, back.run_id)

    def _told(self, outcome: Outcome, state: RolloutState, trouble: Trouble | None = None, back: str = "") -> Json:
        call, journal, due = self.call, outcome.journal, is_due(self.call, outcome)
        if state is RolloutState.REFUSED and not outcome.error:
            outcome.error = _refusal(outcome.plan, call.check_mode)
        if state is RolloutState.UNCHANGED and self.engine.has_steps():
            state, outcome.error = RolloutState.REFUSED, "the change reaches no pool or node of mco_pools and mco_nodes"
        if state in (RolloutState.DONE, RolloutState.WAITING) and outcome.changed:
            outcome.reboots = _reboots(outcome)
        result = triaged(call, outcome, (), due) if call.params["triage"] else result_of(call, outcome, ())
        snapshot, found = outcome.snapshot, rollout_entry(journal)
        left_out = [(item, why) for item in self.manifests if (why := why_not_applied(snapshot, item))]
        told = rollout_json(state, snapshot, journal.id if journal else "", _progress(outcome), left_out)
        if trouble and found:
            told["failure"] = failure_json(found[0], trouble, back)
        result["report"]["rollout"] = told
        return {**result, "state": state, "at_gate": told["at_gate"] if state is RolloutState.WAITING else ""}


def _progress(outcome: Outcome) -> Progress:
    found = rollout_entry(outcome.journal)
    return Progress.of(found[1].notes) if found else Progress()


def _reboots(outcome: Outcome) -> int:
    """Over all the calls of one rollout."""
    nodes = outcome.snapshot.nodes
    return sum(name in nodes and nodes[name].boot_id != boot for name, boot in _progress(outcome).moved.items())


def _way_back(options: Options, progress: Progress, carriers: Sequence[str]) -> Options:
    """The consent for taking a change back. That of the canaries is always covered, whatever the time.
    Past them, the way back must fit in what the rollout has left of mco_max_reboots.
    """
    only_canaries = set(progress.moved) <= set(progress.canaries)
    return replace(
        options,
        max_reboots=len(carriers) if only_canaries else max(0, options.max_reboots - len(progress.moved)),
        finish_by="" if only_canaries else options.finish_by,
        approved_plan="",
        only=(),
    )


def _ways_on(outcome: Outcome) -> str:
    journal = outcome.journal
    pools = listing(journal.open_batch.targets, 20) if journal and journal.open_batch else ""
    return (
        f"The change is still applied, and {pools or 'its pools'} must stay paused. To go on, run rollout again; "
        f"to go back, run unstick.mco.undo with -e mco_run_id={journal.id if journal else ''}"
    )


def _refusal(plan: Plan, check_mode: bool) -> str:
    """A preview that only lacks consent has not failed: its screen gives the command."""
    holds = [hold for repair in plan.repairs for hold in repair.holds]
    if check_mode and all(hold.variable for hold in holds):
        return ""
    return f"the change was not applied: {'; '.join(hold.reason for hold in holds[:3])}"


ROLLING_OUT: Json = {**REPAIRING, **CHANGE, **LIMITS, **_STAGING, **GATE_TALK, **NODE_WORK, **TRIAGE}
ROLLOUT = Operation(ROLLING_OUT, _rollout)
