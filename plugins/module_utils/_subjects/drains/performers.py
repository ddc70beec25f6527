"""Frees a pod from a draining node, and waits for the drain."""

from __future__ import annotations

from dataclasses import replace

from ..._base.errors import Conflict, Refusal, WaitTimeout
from ..._diagnosis.diagnose import Judge
from ..._engine.journal import StepEntry
from ..._engine.run import Held, Performers, Run
from ..._engine.writes import compare_and_swap, replace_values
from ..._kube import kinds
from ..._kube.objects import Json, KubeObject, dig
from ..._mco.daemon.drain import drain_blockers
from ..._mco.snapshot import Snapshot
from ..._planning.repair import Hold, PlanInput
from ..._planning.steps import with_value
from .repairs import DELETE, RESTART, RESTARTED_AT, DeletePod, FreePod, RestartWorkload, unblocking
from .rules import stuck_in_drain


def _restart(step: RestartWorkload, entry: StepEntry, run: Run) -> None:
    def attempt(current: Json | None) -> bool:
        if current is None:
            raise Conflict(f"{step.ref} was deleted after the plan was made")
        if entry.written and dig(current, *RESTARTED_AT) == entry.notes["stamp"]:
            return False
        _admit(step, entry, run)
        run.begin(entry, stamp=run.api.now().isoformat(timespec="microseconds"), before=dig(current, *RESTARTED_AT))
        replace_values(run, step.ref, current, with_value(current, RESTARTED_AT, entry.notes["stamp"]), RESTARTED_AT)
        return True

    if _is_there(step, run) and compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, f"restart {step.ref}")
    try:
        _await_departure(step, run)
    except WaitTimeout as error:
        _call_off(step, entry, run)
        raise Refusal(
            f"{error}. No new pod became ready, so the restart is called off, and the old pod stays"
        ) from None
    _await_drain(step, run)


def _call_off(step: RestartWorkload, entry: StepEntry, run: Run) -> None:
    """With its earlier template, the Deployment goes back to the ReplicaSet that still has the old pod."""

    def attempt(current: Json | None) -> bool:
        if current is None or dig(current, *RESTARTED_AT) != entry.notes.get("stamp", ""):
            return False
        replace_values(run, step.ref, current, with_value(current, RESTARTED_AT, entry.notes["before"]), RESTARTED_AT)
        return True

    if compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, f"call off the restart of {step.ref}")


def _delete(step: DeletePod, entry: StepEntry, run: Run) -> None:
    def attempt(current: Json | None) -> bool:
        pod = KubeObject(current or {})
        if pod.uid != step.pod_uid or pod.deleting:
            return False
        _admit(step, entry, run)
        run.begin(entry, object=with_value(pod.raw, ["metadata", "managedFields"], None))
        run.api.request("DELETE", step.ref.path, {"preconditions": {"uid": step.pod_uid}})
        return True

    if compare_and_swap(run, step.ref, attempt):
        run.wrote(step.ref, f"delete {step.ref}", step.pod_uid)
    _await_drain(step, run)


def _admit(step: FreePod, entry: StepEntry, run: Run) -> None:
    """Checks the plan's guards and its consent once more. A run that was cut short had the object's name."""
    snapshot = run.watcher.read()
    variable, node = (RESTART if isinstance(step, RestartWorkload) else DELETE), snapshot.nodes.get(step.node)
    named: Json = {variable.removeprefix("mco_"): (f"{step.ref.namespace}/{step.ref.name}",)} if entry.written else {}
    judge = Judge(replace(run.options, **named), run.judge.rules)
    repairs = unblocking(PlanInput(snapshot, judge(snapshot), judge), node) if node else []
    repair = next((item for item in repairs if item.steps[0].touches() == step.touches()), None)
    if repair is None:
        raise Held(Hold(f"{step.ref} no longer blocks the drain of {step.node} as it did"))
    if repair.holds:
        raise Held(*repair.holds)
    run.spend(repair.cost, snapshot)


def _is_there(step: FreePod, run: Run) -> bool:
    pod = KubeObject(run.api.get(kinds.POD.path(step.pod, step.ref.namespace)) or {})
    return pod.uid == step.pod_uid and not pod.deleting


def _await_departure(step: FreePod, run: Run) -> None:
    waiting = [f"{step.pod} is still on {step.node}"]
    run.watcher.wait(
        f"a new pod of {step.ref}", lambda _: waiting if _is_there(step, run) else [], run.options.settle_timeout
    )


def _await_drain(step: FreePod, run: Run) -> None:
    """Until the node has gone on, or another pod blocks it, which is then the next repair's."""

    def unmet(snapshot: Snapshot) -> list[str]:
        node = snapshot.nodes.get(step.node)
        if node is None or not stuck_in_drain(snapshot, node, run.options):
            return []
        others = [item for item in drain_blockers(snapshot, [node]) if not item.pod.deleting]
        return [] if others else [f"{node.name} awaits the controller's next try"]

    run.watcher.wait(f"the drain of {step.node}", unmet, run.options.timeout)


PERFORMERS: Performers = {RestartWorkload: _restart, DeletePod: _delete}
