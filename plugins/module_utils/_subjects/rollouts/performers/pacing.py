"""Takes a rendered change to the nodes of paused pools, by writing each node's desiredConfig in its turn."""

from __future__ import annotations

import time
from dataclasses import asdict, replace

from ...._base.text import count, duration, listing
from ...._engine import pausing
from ...._engine.batches import settle
from ...._engine.journal import Batch, StepEntry, StepState
from ...._engine.run import Held, Performers, Run, Waiting
from ...._engine.writes import compare_and_swap, replace_values
from ...._kube import kinds
from ...._kube.objects import Json, Ref
from ...._mco.nodes import Node
from ...._mco.pools import PausedFor, Pool
from ...._mco.render.forecast import nodes_to_update
from ...._mco.snapshot import Snapshot, remembered
from ...._planning.budget import rollout_cost
from ...._planning.consent import consent_holds
from ...._planning.gate import rollout_hold
from ...._planning.repair import Stage
from ...._planning.steps import Write, with_value
from ...._sources.live import with_obstacles
from ...nodes.guards import blocked_drain, update_holds
from ...nodes.performers.context import phase_of, plan_input_now
from ..order import Order, lasting_blockers, order_of, seconds_left
from ..steps import Progress, RecordApplied, RollOut, still_stands
from ..troubles import Trouble, is_failing, troubles_of
from .trials import Stopped, Trial, ready_daemon_sets

# A daemon retries a failed pull or write, and a finding may only report a moment's state.
_GRACE_SECONDS = 120
_DESIRED = ["metadata", "annotations", f"{kinds.MCO_PREFIX}desiredConfig"]


class _Pacer:
    def __init__(self, step: RollOut, entry: StepEntry, run: Run, batch: Batch) -> None:
        self.step, self.entry, self.run, self.batch = step, entry, run, batch
        self.options, self.progress = run.options, Progress.of(entry.notes)
        self.trials: dict[str, Trial] = {}
        # When each trouble that still stands was first seen.
        self._troubles: dict[str, float] = {}
        self._last_turn, self._finished = time.monotonic(), False

    def roll_out(self) -> None:
        self._hear_gate()
        self._judge_rendering()
        options = self.options
        while not self._finished:
            # Each turn has limits of its own. This one is for an API that stays away.
            self.run.watcher.wait(
                "the nodes", self._turn, 2 * options.timeout + options.soak + 2 * options.settle_timeout
            )
            self._last_turn = time.monotonic()

    def _judge_rendering(self) -> None:
        """Waits for what the controller really renders, and puts that before the gate and the consent."""
        snapshot = settle(self.run, self.batch, list(self.batch.targets))
        if undone := self._undone_writes(snapshot):
            raise _obstacle(f"{listing(undone)} is no longer as this rollout wrote it, so only undo can end the run")
        if is_failing(snapshot, self.run.judge(snapshot), self.step, self.progress):
            # If the node recovers, each further one still meets the gate and the consent as it starts.
            return
        pools = [pool for pool in snapshot.pools.values() if pool.name in self.batch.targets and pool.paused_by_run]
        if holds := list(filter(None, (rollout_hold(snapshot, self.run.judge, pool) for pool in pools))):
            raise Held(*holds)
        nodes = (node.name for pool in pools for node in nodes_to_update(snapshot, pool))
        self.run.spend(rollout_cost(snapshot, nodes), snapshot)
        targets = {pool.name: pool.target for pool in pools}
        if targets != self.progress.targets:
            # What the canaries proved was another config.
            self.progress = replace(self.progress, targets=targets, passed=[], at_gate="")

    def _undone_writes(self, snapshot: Snapshot) -> list[Ref]:
        steps = [step for repair in self.batch.repairs for step in repair.steps if isinstance(step, Write)]
        last = {(step.ref, *getattr(step, "path", ())): step for step in steps if not isinstance(step, RecordApplied)}
        return list(dict.fromkeys(step.ref for step in last.values() if not still_stands(step, snapshot)))

    def _hear_gate(self) -> None:
        progress, options = self.progress, self.options
        if progress.at_gate and options.gate_failed:
            name, progress.at_gate = progress.at_gate, ""
            self._save()
            words = f"{name} failed your gate: {options.gate_failed}"
            raise Stopped(Trouble("gate", words, objects=(Ref(kinds.NODE.name, name),)))

    def _begin_trials(self, snapshot: Snapshot) -> None:
        """For each node that has its instruction. Only a read can tell, after a kill or a lost answer."""
        progress = self.progress
        for name in sorted(progress.moved.keys() - {*progress.passed, *self.trials}):
            if name in snapshot.nodes and snapshot.nodes[name].desired == self._target_of(snapshot, name):
                soak = self.options.soak if name in progress.canaries and not self._passed_gate(name) else 0
                self.trials[name] = Trial(
                    self.run, name, soak, progress.daemon_sets.get(name, ()), name in progress.canaries
                )

    def _passed_gate(self, name: str) -> bool:
        return name == self.progress.at_gate == self.options.gate_passed

    def _target_of(self, snapshot: Snapshot, name: str) -> str:
        pool = snapshot.pool_of(snapshot.nodes[name]) if name in snapshot.nodes else None
        return self.progress.targets.get(pool.name, "") if pool else ""

    def _turn(self, snapshot: Snapshot) -> list[str]:
        """Passes a node or starts one, and then returns nothing. Otherwise it returns what is waited for."""
        pausing.require_own_pauses(self.run, snapshot, self.progress.targets)
        if moved := [name for name, target in self.progress.targets.items() if _target(snapshot, name) != target]:
            raise _obstacle(f"another change has reached {listing(moved)}. The next run begins with a canary again")
        self._begin_trials(snapshot)
        troubles = self._watch_troubles(snapshot)
        unmet = {name: trial.unmet(snapshot, self._target_of(snapshot, name)) for name, trial in self.trials.items()}
        if troubles:
            return troubles
        for name in (name for name, missing in unmet.items() if not missing):
            self._pass(snapshot, name)
            return []
        if any(name in self.progress.canaries for name in self.trials):
            return list(unmet.values())
        obstacles = self._start_next(snapshot)
        return [] if obstacles is None else list(unmet.values()) or obstacles

    def _watch_troubles(self, snapshot: Snapshot) -> list[str]:
        """The troubles that may yet pass. One that lasts stops the rollout."""
        troubles, now = (
            list(troubles_of(snapshot, self.run.judge(snapshot), self.step, self.progress)),
            time.monotonic(),
        )
        self._troubles = {trouble.key: self._troubles.get(trouble.key, now) for trouble in troubles}
        grace = min(_GRACE_SECONDS, self.options.stuck_after)
        if lasting := [trouble for trouble in troubles if now - self._troubles[trouble.key] >= grace]:
            first = max(lasting, key=lambda trouble: trouble.blames_change)
            # With no node on trial, the rollout has only just been taken up, and the fault may be days old.
            raise Stopped(first if self.trials else first._replace(blames_change=False))
        return [trouble.words for trouble in troubles]

    def _pass(self, snapshot: Snapshot, name: str) -> None:
        progress = self.progress
        if name in progress.canaries and self.options.has_gate and not self._passed_gate(name):
            progress.at_gate = name
            self._save()
            raise Waiting(PausedFor.GATE, f"the canary {name} has soaked, and waits for your gate")
        del self.trials[name]
        progress.passed.append(name)
        progress.daemon_sets.pop(name, None)
        progress.at_gate = ""
        self._save()
        order = self._order(snapshot)
        total = len(progress.passed) + len(self.trials) + len(order.canaries) + len(order.rest)
        left = f", about {duration(seconds_left(snapshot, order, self.run.timetable))} left" if any(order) else ""
        self.run.show(f"{name} has passed: {len(progress.passed)} of {count(total, 'node')}{left}")

    def _order(self, snapshot: Snapshot) -> Order:
        return order_of(snapshot, self.progress.targets, self.step.canaries, self.progress.canaries)

    def _start_next(self, snapshot: Snapshot) -> list[str] | None:
        """Starts a node, or finds that none is left. Otherwise it returns why no node can be started now."""
        if self.trials and not any(self._has_room(snapshot, node) for node in self._candidates(self._order(snapshot))):
            return []
        # Only now are the pods worth reading.
        with_pods = with_obstacles(self.run.api, snapshot)
        order = self._order(with_pods)
        if not order.canaries and order.rest and self.options.canary_only:
            return self._wait_for(PausedFor.APPROVAL, "the canaries have passed, and the rest waits for the next run")
        candidates, obstacles = self._candidates(order), []
        in_time = [node for node in candidates if self.run.timetable.fits(snapshot, [node])]
        for node in in_time:
            if why := self._why_not_now(snapshot, with_pods, node):
                obstacles.append(why)
            else:
                self._start(snapshot, node, is_canary=bool(order.canaries))
                return None
        if candidates and not in_time:
            return self._wait_for(PausedFor.WINDOW, f"no further node is expected back by {self.options.finish_by}")
        if not candidates and not self.trials:
            self._finished = True
            return None
        hopeless = all(any(item.certain for item in lasting_blockers(with_pods, node)) for node in in_time)
        if not self.trials and (hopeless or time.monotonic() - self._last_turn >= self.options.timeout):
            raise _obstacle(f"no further node can be started: {listing(dict.fromkeys(obstacles), 3)}")
        return obstacles

    def _wait_for(self, reason: PausedFor, message: str) -> list[str]:
        """Ends the run, once the nodes that are on their way have passed."""
        if not self.trials:
            raise Waiting(reason, message)
        return []

    def _candidates(self, order: Order) -> list[Node]:
        """A node that someone else has taken out of service is left to the controller, as in any rollout."""
        rest = [node for node in order.rest if not node.unavailable]
        return order.canaries[:1] or rest

    def _has_room(self, snapshot: Snapshot, node: Node) -> bool:
        if node.control_plane and self.trials:
            return False
        pool = snapshot.pool_of(node)
        out = self._out_of_service(snapshot, pool) if pool else frozenset()
        return pool is not None and len(out) < pool.max_unavailable(len(snapshot.nodes_of(pool)))

    def _out_of_service(self, snapshot: Snapshot, pool: Pool) -> frozenset[str]:
        return unavailable_in(snapshot, pool).union(
            name for name in self.trials if snapshot.pool_of(snapshot.nodes[name]) is pool
        )

    def _why_not_now(self, snapshot: Snapshot, with_pods: Snapshot, node: Node) -> str:
        pool = snapshot.pool_of(node)
        if pool is None or node.unavailable or not node.at_rest:
            return phase_of(node)
        if not self._has_room(snapshot, node):
            return f"pool {pool.name} has no room beside {listing(sorted(self._out_of_service(snapshot, pool)))}"
        if blockers := lasting_blockers(with_pods, node):
            return blocked_drain(node, blockers)
        cost = rollout_cost(snapshot, [node.name])._replace(stage=Stage.NODE, nodes=(node.name,), pools=(pool.name,))
        holds = [
            *update_holds(plan_input_now(self.run, snapshot), node, pool, pool.target),
            *consent_holds(cost, snapshot, self.options, self.run.budget),
        ]
        return holds[0].reason if holds else ""

    def _start(self, snapshot: Snapshot, node: Node, is_canary: bool) -> None:
        run, progress, target = self.run, self.progress, self._target_of(snapshot, node.name)
        run.budget = run.budget.after(snapshot, [node.name])
        progress.moved.setdefault(node.name, node.boot_id)
        progress.daemon_sets[node.name] = ready_daemon_sets(run.api, node.name)
        if is_canary and node.name not in progress.canaries:
            progress.canaries.append(node.name)
        self._save()

        def attempt(current: Json | None) -> bool:
            found = Node(current or {})
            if (found.uid, found.desired) != (node.uid, node.desired) or found.unavailable:
                return False
            replace_values(run, node.ref, found.raw, with_value(found.raw, _DESIRED, target), _DESIRED)
            return True

        if compare_and_swap(run, node.ref, attempt):
            run.wrote(node.ref, f"send {'the canary ' if is_canary else ''}{node.name} to {target}", node.uid)

    def _save(self) -> None:
        self.entry.state, self.entry.notes = StepState.BEGUN, asdict(self.progress)
        self.run.save()


@remembered
def unavailable_in(snapshot: Snapshot, pool: Pool) -> frozenset[str]:
    return frozenset(node.name for node in snapshot.nodes_of(pool) if node.unavailable or not node.at_rest)


def _target(snapshot: Snapshot, pool: str) -> str:
    return snapshot.pools[pool].target if pool in snapshot.pools else ""


def _obstacle(words: str) -> Stopped:
    return Stopped(Trouble("obstacle", words, blames_change=False))


def _roll_out(step: RollOut, entry: StepEntry, run: Run) -> None:
    batch = run.journal.open_batch
    if batch:
        _Pacer(step, entry, run, batch).roll_out()


PERFORMERS: Performers = {RollOut: _roll_out}
